"""Which values of a function are computed from which, and how."""

from collections import defaultdict
from collections.abc import Iterator

from opscope.base import UnsupportedError
from opscope.mlir.ir import Block, Operation, Value
from opscope.tools.fusion import _linalg, _torch
from opscope.tools.fusion._access import (
    UNKNOWN,
    UNRANKED,
    Access,
    Matmul,
    Pointwise,
    captures,
    is_ranked,
)

_SHAPE_QUERIES = _torch.SHAPE_QUERIES | _linalg.SHAPE_QUERIES
_CONTAINERS = ("torch.prim.ListConstruct", "torch.prim.TupleConstruct")


class Dataflow:
    """The live values of one block: those that reach an op without results.

    Such an op is a terminator or a store; what it reads is `leaving` the block, in the
    order of its operands.
    """

    def __init__(self, block: Block, used_elsewhere: set[Value]) -> None:
        self.values = [value for op in block.operations for value in op.results]
        self.position = {value: number for number, value in enumerate(self.values)}
        self._access: dict[Value, Access] = {}
        self.sources = {value: self._sources(value) for value in self.values}

        self.after_matmul: set[Value] = set()
        for value, sources in self.sources.items():
            is_product = isinstance(self.access(value), Matmul)
            if is_product or not self.after_matmul.isdisjoint(sources):
                self.after_matmul.add(value)

        sinks = (op for op in block.operations if not op.results)
        self.leaving = dict.fromkeys(v for op in sinks for v in _data_operands(op))
        self.leaving.update((v, None) for v in self.values if v in used_elsewhere)
        self.users: defaultdict[Value, list[Value]] = defaultdict(list)
        for value in reversed(self.values):
            if self.is_live(value):
                for source in self.sources[value]:
                    self.users[source].append(value)

    def is_live(self, value: Value) -> bool:
        return value in self.leaving or bool(self.users[value])

    def access(self, value: Value) -> Access:
        """Also for the values of enclosing blocks."""
        if value not in self._access:
            self._access[value] = _access(value)
        return self._access[value]

    def _sources(self, value: Value) -> tuple[Value, ...]:
        access = self.access(value)
        if isinstance(access, Pointwise):
            return (*(read.value for read in access.reads), *access.scalars)
        return tuple(_data_operands(owner(value)))


def owner(value: Value) -> Operation:
    assert isinstance(value.owner, Operation)
    return value.owner


def find_matmuls(function: Operation) -> Iterator[tuple[Value, Dataflow]]:
    """Each matmul's result with the dataflow of its block, nested blocks included."""
    for region in (region for op in function.walk() for region in op.regions):
        for block in region.blocks:
            if matmuls := list(filter(_is_matmul, block.operations)):
                others = (b.operations for b in region.blocks if b is not block)
                used = {v for ops in others for op in ops for v in captures(op)}
                flow = Dataflow(block, used)
                yield from ((op.results[0], flow) for op in matmuls)


def _is_matmul(op: Operation) -> bool:
    if op.dialect == "torch":
        found = isinstance(_torch.torch_access(op), Matmul)
    else:
        found = _linalg.is_matmul(op)
    if found and not op.results:
        raise UnsupportedError(
            f"{op.name} writes to a buffer; epilogues are read from IR on tensors",
            *op.location,
        )
    if found and not is_ranked(op.results[0]):
        raise UnsupportedError(
            f"the rank of this {op.name}'s result is unknown; refine shapes first",
            *op.location,
        )
    return found


def _access(result: Value) -> Access:
    op = result.owner
    if not isinstance(op, Operation):
        return UNKNOWN
    if op.dialect == "torch":
        access = _torch.torch_access(op)
    else:
        access = _linalg.linalg_access(op, result)
    if isinstance(access, Pointwise):
        tensors = (result, *(read.value for read in access.reads))
        return access if all(map(is_ranked, tensors)) else UNRANKED
    return access


def _data_operands(op: Operation) -> Iterator[Value]:
    """A list is looked through, so that the op that takes it is the reader."""
    if op.name in _SHAPE_QUERIES:
        return
    pending = list(captures(op))[::-1]
    while pending:
        value = pending.pop()
        if isinstance(value.owner, Operation) and value.owner.name in _CONTAINERS:
            pending += reversed(value.owner.operands)
        else:
            yield value
