"""The machine for vector code, and the table of the ops that it runs in its own way."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from opscope.interpret._lanes import Diverged
from opscope.interpret._machine import Machine
from opscope.interpret._program import Program
from opscope.interpret._registry import Builder, Step
from opscope.interpret.vector import _dependences
from opscope.interpret.vector._dependences import Touch, Touches
from opscope.interpret.vector._views import ONE, Pattern, View, split
from opscope.mlir.ir import Operation, ShapedType, Value
from opscope.tensors import Array

VECTOR_BUILDERS: dict[str, Builder] = {}


def builds(*names: str) -> Callable[[Builder], Builder]:
    def add(builder: Builder) -> Builder:
        VECTOR_BUILDERS.update(dict.fromkeys(names, builder))
        return builder

    return add


def runs(*names: str) -> Callable[[Step], Step]:
    def add(step: Step) -> Step:
        builds(*names)(lambda op: step)
        return step

    return add


def kind_of(value: Value) -> str:
    """``vector``, ``tensor`` or ``memref``; empty for a scalar."""
    return value.type.kind if isinstance(value.type, ShapedType) else ""


def shape_of(value: Value) -> tuple[int, ...]:
    """Of a vector or a scalar."""
    return tuple(getattr(value.type, "shape", ()))


class InOrder(Exception):
    """Starts the code afresh, with this loop's iterations one after another."""

    def __init__(self, loop: Operation) -> None:
        self.loop = loop


class VectorUnit(Machine):
    """`batch` has the trips of the loops that run at once, the innermost first.

    If blocks run in lockstep, their lanes are its last axis, which has no loop.
    """

    def __init__(self, program: Program, host: Machine, in_order: set[Operation]):
        super().__init__(program, host.task, float64=host.float64)
        self.in_order = in_order
        self.batch: tuple[int, ...] = (host.lanes,) if host.lanes else ()
        self.mask: Array | None = None  # of the enclosing ``vector.mask``
        self._batched: list[tuple[Operation, Touches]] = []  # the innermost first
        self._clock = itertools.count()

    @contextmanager
    def at_once(self, loop: Operation, trips: int) -> Iterator[None]:
        touches: Touches = {}
        self.batch = trips, *self.batch
        self._batched.insert(0, (loop, touches))
        yield
        depth = len(self.batch)
        if not _dependences.are_independent(touches, depth):
            raise InOrder(loop)
        self.batch = self.batch[1:]
        del self._batched[0]
        if self._batched:
            _dependences.hand_up(touches, depth, self._batched[0][1])

    def forget(self, view: View) -> None:
        """A tensor that an iteration has made for itself bears on no other."""
        if self._batched:
            self._batched[0][1].pop(view.storage, None)

    def common(self, values: Any, rank: int = 0) -> Array:
        """A value that must be the same in all the iterations that run together."""
        values = np.asarray(values)
        while (axes := values.ndim - rank) > 0:
            if len(values) > 1 and values.tobytes() != values[0].tobytes() * len(
                values
            ):
                position = len(self.batch) - axes
                if position < len(self._batched):
                    raise InOrder(self._batched[position][0])
                raise Diverged(None if rank else values)
            values = values[0, ...]
        return np.asarray(values)

    def load(
        self,
        op: Operation,
        view: View,
        starts: Array,
        pattern: Pattern,
        mask: Array | None = None,
    ) -> Array:
        """The elements outside `mask` are read too, but count for nothing."""
        if view.in_place:
            self.note_read(op, view, *_span(starts, pattern, mask), pattern)
        return view.storage.gather(view.dtype, starts, pattern)

    def note_read(
        self, op: Operation, view: View, low: Array, high: Array, pattern: Pattern = ONE
    ) -> None:
        if view.usage:  # what a register takes in from beyond the buffer is junk anyway
            low, high = np.broadcast_arrays(low, np.minimum(high, view.usage.end))
            view.usage.note_read(int(low.min()), int(np.minimum(high, view.end).max()))
        self._touch(op, view, low, high, pattern, writes=False)

    def store(
        self,
        op: Operation,
        view: View,
        starts: Array,
        pattern: Pattern,
        values: Array,
        mask: Array | None = None,
    ) -> None:
        mask = None if mask is None or mask.all() else mask
        batch = batch_of(len(pattern.shape), values, mask)
        if batch and batch != starts.shape:
            starts = np.broadcast_to(starts, np.broadcast_shapes(starts.shape, batch))
        view.storage.scatter(
            starts, pattern, values.astype(view.dtype, copy=False), mask
        )
        if view.usage:
            view.usage.is_written = True
            view.usage.written.scatter(starts, pattern, np.ones((), bool), mask)
        if view.in_place:
            self._touch(op, view, *_span(starts, pattern, mask), pattern, writes=True)

    def _touch(
        self,
        op: Operation,
        view: View,
        low: Array,
        high: Array,
        pattern: Pattern,
        *,
        writes: bool,
    ) -> None:
        if self._batched:
            bits, now = view.storage.bits(view.dtype), next(self._clock)
            period, run = pattern.runs
            low, high, end = (np.asarray(x * bits) for x in (low, high, low + run))
            touch = Touch(low, high, now, now, end, period * bits)
            _dependences.add(self._batched[0][1], view.storage, (op, writes), touch)

    def elements(self, op: Operation, view: View) -> Array:
        return self.load(op, view, view.offset, view.pattern, view.mask)

    def copy(self, op: Operation, view: View, batch: Sequence[int] = ()) -> View:
        """With storage of its own for each iteration along the axes of `batch`."""
        values, rank = self.elements(op, view), len(view.shape)
        found, own = split(values.shape, rank)
        sizes = [np.shape(size) for size in view.shape]
        shape = np.broadcast_shapes(found, tuple(batch), *sizes) + own
        return View.of(np.broadcast_to(values, shape), rank, view.shape)


def batch_of(rank: int, *values: Array | None) -> tuple[int, ...]:
    """The loops' axes along which any of these vectors differs."""
    shapes = [split(v.shape, rank)[0] for v in values if v is not None]
    return np.broadcast_shapes(*shapes) if len(shapes) > 1 else shapes[0]


def _span(starts: Array, pattern: Pattern, mask: Array | None) -> tuple[Array, Array]:
    low, high = pattern.span
    if mask is None:
        return starts + low, starts + high
    axes = tuple(range(-len(pattern.shape), 0))
    ends = starts + np.where(mask, pattern.offsets + 1, low).max(axes, initial=low)
    return np.broadcast_to(starts + low, ends.shape), ends
