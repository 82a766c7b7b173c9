"""What an op reads for each element of its result: the terms both dialects map to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from opscope.mlir.ir import DenseElements, Operation, ShapedType, Value
from opscope.tools.fusion._index import Index, Shape

# Puts an expression of a given element type in a register, and names the register.
Emit = Callable[[str, str], str]
# From the operands' registers and the element's coordinates to the result's register.
Body = Callable[[Sequence[str], Sequence[str], Emit], str]


@dataclass(frozen=True)
class Read:
    value: Value
    index: Index


@dataclass(frozen=True)
class Pointwise:
    """Each element comes from one element of each of `reads`, and from `scalars`.

    With no `body`, it is a copy of its one read.
    """

    reads: tuple[Read, ...]
    body: Body | None = None
    scalars: tuple[Value, ...] = ()


@dataclass(frozen=True)
class Opaque:
    """Any other access, and why it cannot be part of an epilogue."""

    reason: str


@dataclass(frozen=True)
class Matmul:
    """`product` is the op's result, unless the op goes on to add a `bias` to it."""

    product: Value
    bias: Pointwise | None = None


Access = Pointwise | Opaque | Matmul

REDUCES = Opaque("it combines many elements of its operand into each result")
MOVES = Opaque("it moves elements to other coordinates")
RESHAPES = Opaque("it changes the shape, and with it every element's coordinate")
GATHERS = Opaque("it reads at addresses that do not follow from the coordinate alone")
UNRANKED = Opaque("the rank of one of its tensors is not known")
UNKNOWN = Opaque("this model does not know it to be elementwise")


def constant(text: str, *scalars: Value) -> Pointwise:
    return Pointwise((), lambda *_: text, scalars)


def is_tensor(value: Value) -> bool:
    return isinstance(value.type, ShapedType) and "tensor" in value.type.kind


def is_ranked(value: Value) -> bool:
    return not isinstance(value.type, ShapedType) or value.type.shape is not None


def shape_of(value: Value) -> Shape:
    return (value.type.shape or ()) if isinstance(value.type, ShapedType) else ()


def element_of(value: Value) -> str:
    element = value.type.element if isinstance(value.type, ShapedType) else value.type
    return str(element or "unknown")


def constant_of(value: Value) -> Any:
    """The Python value of a scalar constant; the `Value` itself for anything else."""
    op = value.owner
    if isinstance(op, Operation):
        if op.name == "torch.constant.none":
            return None
        if op.name == "arith.constant" or op.name.startswith("torch.constant."):
            return op.attributes["value"]
    return value


def scalar_text(value: Value) -> str:
    """A constant's literal, or the name of a scalar that is known at run time."""
    known = constant_of(value)
    return value.name if known is value else repr(known)


def splat(elements: object) -> Pointwise | Opaque:
    """A literal is a constant if it holds one value, and else an input."""
    if isinstance(elements, DenseElements):
        array = elements.array
        if array.size == 1 or (array.size and not any(array.strides)):
            return constant(str(array.flat[0]))
    return UNKNOWN


def captures(op: Operation) -> Iterator[Value]:
    """The op's operands, and what its regions use from outside."""
    inside: set[Value] = set()
    for inner in op.walk():
        yield from (value for value in inner.operands if value not in inside)
        inside.update(inner.results)
        for region in inner.regions:
            for block in region.blocks:
                inside.update(block.arguments)
