"""The ave ops that fill, store and rearrange registers."""

import re
from typing import Any

import numpy as np

from opscope.interpret._numbers import unsigned
from opscope.interpret._registry import Step, keyword, unsupported
from opscope.interpret.vector._registers import (
    REGISTER_BYTES,
    SPACINGS,
    Lanes,
    fit,
    is_laid_out,
    joined,
    lanes_of,
    predicate_slot,
    register,
    slot_of,
    spread,
    unknown_layout,
)
from opscope.interpret.vector._unit import VectorUnit, builds, runs
from opscope.interpret.vector._vector import gathered, interleaved, reshaped, size_of
from opscope.interpret.vector._views import ONE, Pattern, View, widen
from opscope.mlir.ir import Operation
from opscope.tensors import Array

_BLOCK_BYTES = 32
_UNALIGNED = "ave.unaligned_ub_access"
_PATTERNS = {"UNPK": 2, "UNPK4": 4, "PK": 2, "PK4": 4, "NORM": 1}


def _spacing(op: Operation) -> int:
    """What the layout asks of an op, until the compiler has made that explicit."""
    return SPACINGS.get(keyword(op, "functionType"), 1)


def _spacings(op: Operation) -> tuple[int, int]:
    """Of the elements in the predicate, and in the register that is loaded or stored.

    An unaligned access cannot space them out, so the compiler adds ops that do.
    """
    name = keyword(op, "pattern").partition("_")[0]
    if name not in _PATTERNS:
        raise unsupported(op, f"with the pattern {keyword(op, 'pattern')}")
    if name == "NORM":
        return _spacing(op), _spacing(op)
    return _PATTERNS[name], 1 if _UNALIGNED in op.attributes else _PATTERNS[name]


def _run_of(count: int) -> Pattern:
    return Pattern((count,), (1,))


@builds("ave.hir.vload")
def _load(op: Operation) -> Step:
    """It takes a register's worth from an address, whatever the memref's shape."""
    dtype, pattern = op.results[0].type.dtype, keyword(op, "pattern")
    lanes = lanes_of(dtype)

    def load(u: VectorUnit, view: View, at: Any, count: int) -> Array:
        return u.load(op, view, view.start(at), _run_of(count))

    if pattern.startswith("BRC"):
        return lambda u, op, view, *at: np.repeat(load(u, view, at, 1), lanes, -1)
    if pattern.startswith("DINTLV"):
        return lambda u, op, view, *at: _parted(load(u, view, at, 2 * lanes))
    spacing = predicate_slot(op) if dtype.kind == "b" else _spacings(op)[1]
    count = lanes // spacing
    return lambda u, op, view, *at: spread(load(u, view, at, count), spacing, lanes)


@builds("ave.hir.masked_store")
def _store(op: Operation) -> Step:
    dtype = op.operands[0].type.dtype
    if keyword(op, "pattern").startswith("ONEPT"):
        return lambda u, op, view, *rest: u.store(
            op, view, view.start(rest[:-2]), ONE, rest[-1][..., 0]
        )
    if dtype.kind == "b":
        return _predicate_store(op)
    in_predicate, spacing = _spacings(op)
    lanes = Lanes(op, slot_of(dtype) * in_predicate)

    def step(u: VectorUnit, op: Operation, view: View, *rest: Any) -> None:
        *at, predicate, values = rest
        if values.dtype != dtype:  # a packing store is given the wider type
            values = np.ascontiguousarray(values).view(dtype)
        values, active = (
            fit(values[..., ::spacing], lanes.count),
            lanes.active(predicate),
        )
        u.store(op, view, view.start(at), _run_of(lanes.count), values, active)

    return step


def _predicate_store(op: Operation) -> Step:
    """The instruction has no mask, but only the vector's own bits are meant."""
    slot, count = predicate_slot(op), size_of(op.operands[-1])

    def step(u: VectorUnit, op: Operation, view: View, *rest: Any) -> None:
        values = fit(rest[-1][..., ::slot], count)
        room = 8 * view.storage.data.size  # which no view has more of
        inside = np.arange(count) < widen(view.shape[-1] if view.shape else room, 1)
        u.store(op, view, view.start(rest[:-2]), _run_of(count), values, inside)

    return step


@builds("ave.hir.store_with_stride")
def _strided_store(op: Operation) -> Step:
    """Each 32-byte block of the register goes a stride further."""
    dtype, spacing = op.operands[0].type.dtype, _spacing(op)
    lanes = Lanes(op, slot_of(dtype))
    shape = REGISTER_BYTES // _BLOCK_BYTES, _BLOCK_BYTES // dtype.itemsize

    def step(u: VectorUnit, op: Operation, view: View, *rest: Any) -> None:
        *at, stride, predicate, values = rest
        values = reshaped(register(values[..., ::spacing]), 1, shape)
        active = reshaped(lanes.active(predicate), 1, shape)
        pattern = Pattern(shape, (int(u.common(stride)), 1))
        u.store(op, view, view.start(at), pattern, values, active)

    return step


@builds("ave.hir.vgather")
def _gather(op: Operation) -> Step:
    dtype, index_slot = op.result.type.dtype, slot_of(op.operands[-2].type.dtype)
    lanes, spacing = Lanes(op, index_slot), _spacing(op)
    if is_laid_out(op):  # each element lands in the lane of its index
        spacing *= max(index_slot // slot_of(dtype), 1)

    def step(u: VectorUnit, op: Operation, view: View, *rest: Any) -> Array:
        *at, offsets, predicate = rest
        places = widen(view.start(at), 1) + unsigned(register(offsets)).astype(np.int64)
        values = gathered(u, op, view, places, lanes.active(predicate), 1)
        return spread(lanes.masked(values, predicate), spacing, lanes_of(dtype))

    return step


@builds("ave.hir.vci")
def _count(op: Operation) -> Step:
    lanes, spacing = lanes_of(op.result.type.dtype), _spacing(op)
    steps = np.arange(lanes) * (-1 if keyword(op, "increase_p") == "DECREASE" else 1)
    return lambda u, op, first: spread(
        u.round(widen(first, 1) + steps, op.result.type), spacing, lanes
    )


def _parted(values: Array) -> tuple[Array, Array]:
    return values[..., ::2], values[..., 1::2]


@builds("ave.hir.vintlv", "ave.hir.vdintlv")
def _shuffle(op: Operation) -> Step:
    lanes, spacing = lanes_of(op.results[0].type.dtype), _spacing(op)
    # These only close or open the gaps that the vectors will have once laid out.
    change = "" if is_laid_out(op) else keyword(op, "layout_change")
    half = min(size_of(op.operands[0]), lanes // 2)

    def step(u: VectorUnit, op: Operation, first: Array, second: Array) -> Any:
        first, second = register(first), register(second)
        if change == "DENSE":
            parts = joined(first[..., :half], second[..., :half]), first[..., :0]
        elif change == "SPARSE":
            parts = first[..., :half], first[..., half:]
        elif op.name == "ave.hir.vdintlv":
            parts = _parted(joined(first, second))
        else:
            whole = interleaved(first, second)
            parts = whole[..., :lanes], whole[..., lanes:]
        return tuple([spread(part, spacing, lanes) for part in parts])

    return step


@runs("ave.hir.vslide")
def _slide(u: VectorUnit, op: Operation, first: Array, second: Array, by: Any) -> Array:
    whole = joined(register(first), register(second))
    return register(whole[..., int(u.common(by)) :])


@builds("ave.hir.pge", "ave.hir.plt", "ave.hir.pltm")
def _predicate(op: Operation) -> Step:
    slot = predicate_slot(op)
    lanes = REGISTER_BYTES // slot
    size = min(size_of(op.results[0]), lanes)

    def first(count: Any, limit: int) -> Array:
        active = np.arange(limit) < widen(count, 1)
        return spread(active, slot, REGISTER_BYTES)

    # Laid out, the instruction counts the register's lanes, whatever the type says.
    limit = lanes if is_laid_out(op) else size
    if op.name == "ave.hir.plt":
        return lambda u, op, n: (first(n, limit), np.maximum(n - size, 0))
    if op.name == "ave.hir.pltm":
        return lambda u, op, done, total: first(total - done, limit)
    pattern = keyword(op, "pattern")
    if found := re.fullmatch(r"VL(\d+)", pattern):
        fixed = first(int(found[1]), lanes)
    elif pattern in ("M3", "M4"):
        fixed = spread(np.arange(size) % int(pattern[1]) == 0, slot, REGISTER_BYTES)
    else:
        counts = {"ALL": size, "ALLF": 0, "H": limit // 2, "Q": limit // 4}
        fixed = first(counts[pattern], lanes)
    return lambda u, op: fixed


@builds("ave.hir.preg.cast")
def _respace(op: Operation) -> Step:
    name = keyword(op, "preg_cast_mode").partition("_")[0]
    spacing = _PATTERNS[name] if is_laid_out(op) else 1
    if name.startswith("PK"):
        return lambda u, op, bits: register(bits[..., ::spacing])
    return lambda u, op, bits: spread(bits, spacing, REGISTER_BYTES)


runs("ave.hir.membar")(lambda *_: ())

_SPACED = ("vload", "masked_store", "store_with_stride", "vgather", "vci")


def require_layout(op: Operation) -> None:
    """The compiler can note a change of spacing on any op, and leave it to the last."""
    name = op.name.removeprefix("ave.hir.")
    if _spacing(op) > 1 and name not in (*_SPACED, "vintlv", "vdintlv"):
        raise unknown_layout(op, f"with {keyword(op, 'functionType')}")
