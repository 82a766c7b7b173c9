"""The vector dialect."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opscope.interpret._memory import Fault
from opscope.interpret._numbers import identity, reduce, unsigned, widened
from opscope.interpret._registry import Step, groups, keyword, results, unsupported
from opscope.interpret.vector._slices import writable
from opscope.interpret.vector._unit import (
    VectorUnit,
    batch_of,
    builds,
    kind_of,
    runs,
    shape_of,
)
from opscope.interpret.vector._views import Pattern, View, below, both, split, widen
from opscope.mlir.ir import Operation, Value
from opscope.tensors import Array

_REDUCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
    **dict.fromkeys(("maximumf", "maxsi", "maxui"), np.maximum),
    **dict.fromkeys(("minimumf", "minsi", "minui"), np.minimum),
}


def reshaped(values: Any, rank: int, shape: Sequence[int]) -> Array:
    """A vector of that rank in another shape."""
    array: Array = np.asarray(values)
    return array.reshape((*split(array.shape, rank)[0], *shape))


def _filling(values: Array, shape: tuple[int, ...]) -> Array:
    return np.broadcast_to(values, split(values.shape, len(shape))[0] + shape)


class _Transfer:
    """A transfer's mask, and so its pattern, has its axes in the order of memory."""

    def __init__(self, op: Operation, vector: Value) -> None:
        self.shape = shape_of(vector)
        self._axes = op.attributes["permutation_map"].positions
        self._moved = sorted(axis for axis in self._axes if axis is not None)
        places = [self._axes.index(axis) for axis in self._moved]
        self._sizes = tuple(self.shape[place] for place in places)
        inside = op.attributes.get("in_bounds") or [False] * len(self.shape)
        self._unchecked = [inside[place] for place in places]
        self._order = [place - len(places) for place in np.argsort(places).tolist()]
        self._own = list(range(-len(places), 0))

    def pattern(self, view: View) -> Pattern:
        return Pattern(self._sizes, tuple([view.strides[a] for a in self._moved]))

    def inside(self, view: View, indices: Sequence[Any], *, all_axes: bool) -> Any:
        limits = [
            size if unchecked and not all_axes else view.shape[axis] - indices[axis]
            for axis, size, unchecked in zip(
                self._moved, self._sizes, self._unchecked, strict=True
            )
        ]
        return below(self._sizes, limits)

    def mask(self, u: VectorUnit, view: View, at: Sequence[Any], own: list[Any]) -> Any:
        given = own[0] if own else u.mask
        if given is not None and not self._sizes:  # of one element, for a broadcast
            given = given[..., 0]
        return both(given, self.inside(view, at, all_axes=False))

    def to_vector(self, values: Array) -> Array:
        if self._order != self._own:
            values = np.moveaxis(values, self._order, self._own)
        if len(self._sizes) == len(self.shape):
            return values
        spread = [slice(None) if axis is not None else None for axis in self._axes]
        return _filling(values[..., *spread], self.shape)

    def to_memory(self, values: Array) -> Array:
        if self._order == self._own:
            return values
        return np.moveaxis(values, self._own, self._order)


@builds("vector.transfer_read")
def _read(op: Operation) -> Step:
    transfer = _Transfer(op, op.result)

    def step(u: VectorUnit, op: Operation, *operands: Any) -> Array:
        (view,), indices, (padding,), own = groups(op, operands)
        pattern, mask = transfer.pattern(view), transfer.mask(u, view, indices, own)
        values = u.load(op, view, view.start(indices), pattern, mask)
        if mask is not None and not mask.all():
            values = np.where(mask, values, widen(padding, len(pattern.shape)))
        return transfer.to_vector(values)

    return step


@builds("vector.transfer_write")
def _write(op: Operation) -> Step:
    transfer = _Transfer(op, op.operands[0])

    def step(u: VectorUnit, op: Operation, *operands: Any) -> View:
        (vector,), (view,), indices, own = groups(op, operands)
        values = transfer.to_memory(np.asarray(vector))
        mask, rank = transfer.mask(u, view, indices, own), len(transfer.shape)
        if op.results:
            inside = transfer.inside(view, indices, all_axes=True)
            if inside is not None and np.any(both(mask, ~inside)):
                size = list(view.pattern.shape)
                raise Fault(f"writes beyond a tensor of {size} elements")
            is_whole = mask is None and inside is None and not view.in_place
            if is_whole and view.pattern.shape == transfer.pattern(view).shape:
                return View.of(values, rank)
            moves = map(np.shape, indices)
            view = writable(u, op, view, batch_of(rank, values, mask), *moves)
        u.store(op, view, view.start(indices), transfer.pattern(view), values, mask)
        target: View = view
        return target

    return step


def _row(view: View, vector: Value) -> Pattern:
    shape = shape_of(vector)
    return Pattern(shape, view.strides[-len(shape) :] if view.strides else (1,))


@runs("vector.load", "vector.maskedload")
def _load(u: VectorUnit, op: Operation, view: View, *rest: Any) -> Array:
    rank = len(view.shape)
    mask, other = rest[rank:] or (None, None)
    values = u.load(op, view, view.start(rest[:rank]), _row(view, op.result), mask)
    return values if mask is None else np.where(mask, values, other)


@runs("vector.store")
def _store(u: VectorUnit, op: Operation, values: Array, view: View, *at: Any) -> None:
    u.store(op, view, view.start(at), _row(view, op.operands[0]), values)


@runs("vector.maskedstore")
def _masked_store(u: VectorUnit, op: Operation, view: View, *rest: Any) -> None:
    *at, mask, values = rest
    u.store(op, view, view.start(at), _row(view, op.operands[-1]), values, mask)


def gathered(
    u: VectorUnit, op: Operation, view: View, places: Array, mask: Array, rank: int
) -> Array:
    if view.in_place:
        axes, start = tuple(range(-rank, 0)), widen(view.offset, rank)
        used = np.where(mask, places, start)
        u.note_read(op, view, used.min(axes), used.max(axes) + 1)
    return view.storage.take(view.dtype, places)


@runs("vector.gather")
def _gather(u: VectorUnit, op: Operation, view: View, *rest: Any) -> Array:
    *at, offsets, mask, other = rest
    rank = len(shape_of(op.result))
    if kind_of(op.operands[0]) == "tensor" and len(at) > 1:
        view = u.copy(op, view)  # the offsets count as if it were dense
    if "secondary_index" in op.attributes:
        raise unsupported(op, "with a secondary index")
    mask = mask if u.mask is None else mask & u.mask
    places = widen(view.start(at), rank) + offsets.astype(np.int64)
    return np.where(mask, gathered(u, op, view, places, mask, rank), other)


@runs("vector.mask")
def _mask(u: VectorUnit, op: Operation, mask: Array, *others: Any) -> Any:
    u.mask = mask
    found = u.run(op.body)
    u.mask = None
    return np.where(mask, found[0], others[0]) if others else results(found)


@runs("vector.create_mask", "vector.constant_mask")
def _make_mask(u: VectorUnit, op: Operation, *limits: Any) -> Array:
    shape = shape_of(op.result)
    limits = limits or tuple(op.attributes["mask_dim_sizes"])
    if not shape:
        return np.asarray(limits[0] > 0)
    mask = below(shape, limits)
    return np.ones(shape, bool) if mask is None else _filling(mask, shape)


@runs("vector.broadcast", "vector.splat")
def _broadcast(u: VectorUnit, op: Operation, source: Any) -> Array:
    given, shape = shape_of(op.operands[0]), shape_of(op.result)
    lifted = (1,) * (len(shape) - len(given)) + given
    return _filling(reshaped(source, len(given), lifted), shape)


@runs("vector.step")
def _step(u: VectorUnit, op: Operation) -> Array:
    return np.arange(shape_of(op.result)[0])


@runs("vector.transpose")
def _transpose(u: VectorUnit, op: Operation, source: Array) -> Array:
    order = op.attributes["permutation"]
    rank = len(order)
    return np.moveaxis(source, [axis - rank for axis in order], range(-rank, 0))


def _position(u: VectorUnit, op: Operation, dynamic: Sequence[Any]) -> list[int]:
    rest = [int(u.common(index)) for index in dynamic]
    static = op.attributes.get("static_position", [-1] * len(rest))
    return [rest.pop(0) if index < 0 else index for index in static]


@runs("vector.extract", "vector.extractelement")
def _extract(u: VectorUnit, op: Operation, source: Any, *dynamic: Any) -> Array:
    at, rank = _position(u, op, dynamic), len(shape_of(op.operands[0]))
    return np.asarray(source[..., *at, *[slice(None)] * (rank - len(at))])


@runs("vector.insert", "vector.insertelement")
def _insert(u: VectorUnit, op: Operation, part: Any, whole: Any, *rest: Any) -> Array:
    at, shape = _position(u, op, rest), shape_of(op.result)
    chosen = np.zeros(shape, bool)
    chosen[*at] = True
    lifted = (1,) * len(at) + shape[len(at) :]
    return np.where(
        chosen, reshaped(part, len(shape_of(op.operands[0])), lifted), whole
    )


@runs("vector.extract_strided_slice")
def _slice(u: VectorUnit, op: Operation, source: Any) -> Any:
    shape, starts = shape_of(op.result), [*op.attributes["offsets"]]
    starts += [0] * (len(shape) - len(starts))
    return source[..., *[slice(a, a + n) for a, n in zip(starts, shape, strict=True)]]


def interleaved(first: Array, second: Array) -> Array:
    pairs = np.stack(np.broadcast_arrays(first, second), -1)
    return reshaped(pairs, 2, [2 * first.shape[-1]])


runs("vector.interleave")(lambda u, op, first, second: interleaved(first, second))
runs("vector.deinterleave")(lambda u, op, x: (x[..., ::2], x[..., 1::2]))


@runs("vector.fma")
def _fma(u: VectorUnit, op: Operation, a: Array, b: Array, c: Array) -> Array:
    return u.round(
        widened(a).astype(np.float64) * widened(b) + widened(c), op.result.type
    )


def reduced(
    ufunc: np.ufunc, values: Array, mask: Array | None, axes: tuple[int, ...]
) -> Array:
    if mask is not None:
        values = np.where(mask, values, identity(ufunc, values.dtype))
    return reduce(ufunc, values, axes).squeeze(axes)


def is_tritons(op: Operation) -> bool:
    """Only for Triton's kernels does the compiler drop a reduction's start value."""
    while op.parent:
        op = op.parent
    return any("mix_mode" in function.attributes for function in op.body.operations)


@builds("vector.multi_reduction", "vector.reduction")
def _reduction(op: Operation) -> Step:
    kind, rank = keyword(op, "kind"), len(shape_of(op.operands[0]))
    ufunc, view = _REDUCTIONS[kind], unsigned if kind.endswith("ui") else widened
    axes = tuple(axis - rank for axis in op.attributes.get("reduction_dims", [0]))
    merges = not (
        "withoutInitMergeOp" in op.attributes and -1 in axes and is_tritons(op)
    )

    def step(u: VectorUnit, op: Operation, source: Array, *start: Any) -> Array:
        values = reduced(ufunc, view(source), u.mask, axes)
        if start and merges:
            values = ufunc(values, view(start[0]))
        return u.round(values, op.result.type)

    return step


def size_of(value: Value) -> int:
    return math.prod(shape_of(value))
