"""How the ave dialect's vectors lie in registers.

At first, lane i of each register and predicate is element i. Once the compiler has
chosen layouts, which it notes as ``functionType``, a value is the register itself: a
predicate has a bit for each byte, and narrow elements may take every second or fourth
lane, so as to stay in line with the wider ones that they are converted from or to.
"""

import functools
from typing import Any

import numpy as np

from opscope.base import UnsupportedError
from opscope.interpret._registry import Step, keyword, results, unsupported
from opscope.interpret.vector._unit import VectorUnit, builds, kind_of, shape_of
from opscope.interpret.vector._vector import reshaped, size_of
from opscope.interpret.vector._views import poison, widen
from opscope.mlir.ir import Operation, Value
from opscope.tensors import Array

REGISTER_BYTES = 256
# By ``functionType``: the lanes that each element has, and the bytes of a predicate's.
SPACINGS = {"pk": 2, "pk4": 4, "intlv2": 2, "intlv4": 4, "dintlv2": 2, "dintlv4": 4}
_PREDICATE_SLOTS = {"pb8": 1, "pb16": 2, "pb32": 4}


@functools.lru_cache(16)
def _survey(function: Operation) -> tuple[bool, bool]:
    ops = [op for op in function.walk() if op.dialect == "ave"]
    return bool(ops), any("functionType" in op.attributes for op in ops)


def _function_of(op: Operation) -> Operation:
    while op.name != "func.func" and op.parent:
        op = op.parent
    return op


def has_registers(op: Operation) -> bool:
    return _survey(_function_of(op))[0]


def is_laid_out(op: Operation) -> bool:
    return _survey(_function_of(op))[1]


def unknown_layout(op: Operation, form: str = "") -> UnsupportedError:
    return unsupported(
        op, f"{form or 'in this place'}, whose lane layout is not known,"
    )


def slot_of(dtype: np.dtype[Any]) -> int:
    """In bytes. Vectors of 64-bit integers take two registers, a half in each."""
    return min(dtype.itemsize, 4)


def lanes_of(dtype: np.dtype[Any]) -> int:
    return REGISTER_BYTES // slot_of(dtype)


def predicate_slot(op: Operation) -> int:
    """How many bits apart the elements of the op's predicate are."""
    if not is_laid_out(op):
        return 1
    if slot := _PREDICATE_SLOTS.get(keyword(op, "functionType")):
        return slot
    if (bits := op.attributes.get("element_alignment_bit_width")) in (8, 16, 32):
        return int(bits) // 8
    if op.name == "ave.hir.pltm":  # the layout analysis passes it over
        return REGISTER_BYTES // size_of(op.result)
    raise unknown_layout(op, "without a predicate width")


def fit(values: Array, lanes: int) -> Array:
    """Lanes beyond a vector's own hold junk, and a predicate's are off."""
    count = values.shape[-1]
    if count >= lanes:
        return values if count == lanes else values[..., :lanes]
    shape = (*values.shape[:-1], lanes)
    if values.dtype.kind == "b":
        result = np.zeros(shape, bool)
    else:
        result = poison(shape, values.dtype)
    result[..., :count] = values
    return result


def register(values: Array) -> Array:
    return fit(values, lanes_of(values.dtype))


def spread(values: Array, spacing: int, lanes: int, first: int = 0) -> Array:
    """Into every `spacing`-th of so many lanes, with zeros between."""
    values = fit(values, lanes // spacing)
    if spacing == 1:
        return values
    result = np.zeros((*values.shape[:-1], lanes), values.dtype)
    result[..., first::spacing] = values
    return result


def joined(*parts: Array) -> Array:
    return np.concatenate(np.broadcast_arrays(*parts), -1)


class Lanes:
    """The lanes in which an op works on elements of `slot` bytes."""

    def __init__(self, op: Operation, slot: int) -> None:
        self.count = REGISTER_BYTES // slot
        self._step = slot if is_laid_out(op) else 1

    def active(self, predicate: Array) -> Array:
        return fit(predicate[..., :: self._step], self.count)

    def predicate(self, active: Array) -> Array:
        return spread(active, self._step, REGISTER_BYTES)

    def masked(self, values: Array, predicate: Array) -> Array:
        """Lanes that are off become zero, as the compiler takes them to."""
        active = self.active(predicate)
        if active.all():
            return values
        return np.where(active, values, np.zeros((), values.dtype))


def _flat(values: Any, value: Value) -> Array:
    rank = len(shape_of(value))
    return reshaped(values, rank, [-1]) if rank else widen(values, 1)


def as_declared(values: Any, value: Value) -> Any:
    """A register as the vector that an op of another dialect expects."""
    if kind_of(value) != "vector" or values.shape[-1:] == shape_of(value):
        return values
    return reshaped(fit(_flat(values, value), size_of(value)), 1, shape_of(value))


def _regroup(u: VectorUnit, op: Operation, *parts: Any) -> Any:
    """Between a long vector and the registers that hold it."""
    pairs = zip(parts, op.operands, strict=True)
    whole = joined(*[fit(_flat(part, value), size_of(value)) for part, value in pairs])
    pieces = zip(np.split(whole, len(op.results), -1), op.results, strict=True)
    return results([reshaped(piece, 1, shape_of(value)) for piece, value in pieces])


@builds(
    "vector.shape_cast",
    "builtin.unrealized_conversion_cast",
    "ave.hir.vector.layout_cast",
)
def _retype(op: Operation) -> Step:
    """The compiler uses these to give one register another length, or none."""
    is_one = len(op.operands) == len(op.results) == 1
    if "functionType" in op.attributes or (is_laid_out(op) and not is_one):
        raise unknown_layout(op)
    if not is_one:
        return _regroup
    source, result = op.operands[0], op.result
    if {kind_of(source), kind_of(result)} & {"tensor", "memref"}:
        return lambda u, op, view: view
    shape, keeps = shape_of(result), has_registers(op)

    given = shape_of(source)
    is_row = all(s and s[-1] > 1 and set(s[:-1]) <= {1} for s in (given, shape))
    if (
        is_row
        and source.type.dtype == result.type.dtype
        and (keeps or given[-1] == shape[-1])
    ):
        # By far the commonest, and often in the one part of a loop that is serial.
        index = ..., *[0] * (len(given) - 1), *[None] * (len(shape) - 1), slice(None)
        return lambda u, op, values: values[index]

    def step(u: VectorUnit, op: Operation, values: Any) -> Any:
        values = u.round(_flat(values, source), result.type)
        if not shape:
            return values[..., 0]
        if values.shape[-1] == 1:
            lanes = lanes_of(values.dtype) if keeps else size_of(result)
            values = np.repeat(values, lanes, -1)
        if keeps and size_of(result) == shape[-1]:
            return reshaped(values, 1, (*shape[:-1], -1))
        return reshaped(fit(values, size_of(result)), 1, shape)

    return step


@builds("vector.bitcast", "llvm.bitcast")
def _bitcast(op: Operation) -> Step:
    dtype = op.result.type.dtype
    if "b" in (dtype.kind, op.operands[0].type.dtype.kind):
        raise unsupported(op, "of a mask")
    return lambda u, op, values: np.array(values, order="C").view(dtype)
