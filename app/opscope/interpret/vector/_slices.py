"""The tensor and memref ops that vector code uses."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opscope.interpret._memory import Fault, dense_strides
from opscope.interpret._registry import DYNAMIC, Step, groups
from opscope.interpret.dialects._views import declared_shape, kept_axes, shaped
from opscope.interpret.vector._unit import VectorUnit, batch_of, builds, kind_of, runs
from opscope.interpret.vector._views import ONE, View, poison, split
from opscope.mlir.ir import Operation, StridedLayout, Value
from opscope.tensors import Array


def _filled(static: Sequence[int | None], dynamic: Sequence[Any]) -> list[Any]:
    rest = iter(dynamic)
    return [_number(next(rest)) if n in (None, DYNAMIC) else n for n in static]


def _number(value: Any) -> Any:
    return value.astype(np.int64, copy=False) if np.ndim(value) else int(value)


def _window(
    u: VectorUnit, op: Operation, operands: Sequence[Any]
) -> tuple[list[Any], list[Any], list[int]]:
    offsets, sizes, steps = groups(op, operands)[-3:]
    return (
        _filled(op.attributes["static_offsets"], offsets),
        _filled(op.attributes["static_sizes"], sizes),
        _filled(op.attributes["static_strides"], [u.common(step) for step in steps]),
    )


def _slicer(op: Operation, small: Value) -> Step:
    """The step takes the large view, and then the op's operands."""
    kept, is_tensor = kept_axes(op, small), kind_of(small) == "tensor"
    # Only the type tells which of several axes of length 1 were dropped.
    layout = shaped(small).layout
    is_lower = len(kept) < len(op.attributes["static_sizes"])
    stated = layout.strides if is_lower and isinstance(layout, StridedLayout) else ()

    def part(u: VectorUnit, view: View, operands: Sequence[Any]) -> View:
        offsets, sizes, steps = _window(u, op, operands)
        if is_tensor:
            _check(view, offsets, sizes, steps)
        strides = [steps[axis] * view.strides[axis] for axis in kept]
        if stated:
            strides = [d or s for d, s in zip(stated, strides, strict=True)]
        return view.shaped(view.start(offsets), [sizes[a] for a in kept], strides)

    return part


def _check(view: View, *window: Sequence[Any]) -> None:
    axes = zip(*window, view.shape, strict=True)
    for axis, (start, size, step, limit) in enumerate(axes):
        last = start + (size - 1) * step
        outside = (size > 0) & ((start < 0) | (last >= limit))
        if outside if type(outside) is bool else outside.any():
            start, last, limit = (
                np.broadcast_to(x, np.shape(outside))[outside].flat[0]
                for x in (start, last, limit)
            )
            raise Fault(
                f"takes indices {start}..{last} of axis {axis}, which has {limit}"
            )


@builds("memref.subview", "tensor.extract_slice")
def _slice(op: Operation) -> Step:
    part, is_tensor = _slicer(op, op.result), kind_of(op.result) == "tensor"

    def step(u: VectorUnit, op: Operation, *operands: Any) -> View:
        view: View = part(u, operands[0], operands)
        return u.copy(op, view) if is_tensor and view.in_place else view

    return step


def writable(u: VectorUnit, op: Operation, view: View, *shapes: Sequence[int]) -> View:
    """`shapes` have the loops' axes along which the write differs."""
    return view if view.in_place else u.copy(op, view, np.broadcast_shapes(*shapes))


@builds("tensor.insert_slice")
def _insert_slice(op: Operation) -> Step:
    part = _slicer(op, op.operands[0])

    def step(u: VectorUnit, op: Operation, source: View, *rest: Any) -> View:
        values, rank = u.elements(op, source), len(source.shape)
        moves = map(np.shape, rest[1:])
        target = writable(u, op, rest[0], batch_of(rank, values), *moves)
        _assign(u, op, part(u, target, (source, *rest)), values)
        return target

    return step


def _assign(u: VectorUnit, op: Operation, target: View, values: Array) -> None:
    pattern = target.pattern
    if (given := split(values.shape, len(pattern.shape))[1]) != pattern.shape:
        raise Fault(f"puts {list(given)} elements into {list(pattern.shape)}")
    if 0 not in given:
        u.store(op, target, target.offset, pattern, values, target.mask)


@runs("memref.copy", "hivm.hir.copy")
def _copy(u: VectorUnit, op: Operation, source: View, target: View, *_: Any) -> View:
    if op.results:
        return source
    is_same = source.storage is target.storage and source.strides == target.strides
    if not (is_same and np.array_equal(source.offset, target.offset)):
        target = target.shaped(target.offset, source.shape, target.strides)
        _assign(u, op, target, u.elements(op, source))
    return target


@runs("tensor.extract", "memref.load")
def _extract(u: VectorUnit, op: Operation, view: View, *indices: Any) -> Array:
    return u.load(op, view, view.start(indices), ONE)


@runs("tensor.insert", "memref.store")
def _insert(u: VectorUnit, op: Operation, value: Any, view: View, *at: Any) -> View:
    view = writable(u, op, view, *map(np.shape, (value, *at)))
    u.store(op, view, view.start(at), ONE, np.asarray(value))
    return view


@runs("tensor.empty", "memref.alloc", "memref.alloca")
def _empty(u: VectorUnit, op: Operation, *sizes: Any) -> View:
    shape = _filled(declared_shape(op.result), sizes)
    is_memref = kind_of(op.result) == "memref"
    largest = [max(int(np.max(size)), 0) for size in shape]
    values = poison((*u.batch * is_memref, *largest), u.dtype(op.result.type))
    view = View.of(values, len(shape), shape)
    view.in_place = is_memref
    return view


@runs("tensor.cast", "memref.cast", "memref.memory_space_cast")
def _same(u: VectorUnit, op: Operation, view: View) -> View:
    return view


@runs("tensor.dim", "memref.dim")
def _dim(u: VectorUnit, op: Operation, view: View, axis: Any) -> Array:
    return np.asarray(view.shape[int(u.common(axis))], np.int64)


@runs("tensor.collapse_shape", "memref.collapse_shape")
def _collapse(u: VectorUnit, op: Operation, view: View) -> View:
    parts = op.attributes["reassociation"]
    if kind_of(op.result) == "tensor" and not all(_joins(view, g) for g in parts):
        for size in view.shape:
            u.common(size)
        view = u.copy(op, view)
    sizes = view.pattern.shape
    strides = [view.strides[max([a for a in g if sizes[a] != 1] or g)] for g in parts]
    shape = [math.prod([view.shape[axis] for axis in group]) for group in parts]
    return view.shaped(view.offset, shape, strides)


def _joins(view: View, group: Sequence[int]) -> bool:
    """Whether these axes lie as one does."""
    axes = [axis for axis in group if np.any(view.shape[axis] != 1)]
    return all(
        np.all(view.strides[outer] == view.strides[inner] * view.shape[inner])
        for outer, inner in itertools.pairwise(axes)
    )


@runs("tensor.expand_shape", "memref.expand_shape")
def _expand(u: VectorUnit, op: Operation, view: View, *sizes: Any) -> View:
    shape = _filled(op.attributes["static_output_shape"], sizes)
    strides = [1] * len(shape)
    for group, stride in zip(op.attributes["reassociation"], view.strides, strict=True):
        lengths = [1, *(int(u.common(shape[axis])) for axis in group[1:])]
        for axis, step in zip(group, dense_strides(lengths), strict=True):
            strides[axis] = stride * step
    return view.shaped(view.offset, shape, strides)
