"""Tensors and memrefs as views, whose offsets and sizes may differ between iterations.

A value that differs has an axis in front for each loop, the innermost first, so that
NumPy's broadcasting joins the values of inner and outer loops.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from opscope.interpret._memory import POISON, Fault, dense_strides
from opscope.tensors import Array


class Storage:
    """Bytes. In a `packed` one, as in the unified buffer, masks take a bit each."""

    def __init__(self, data: Array, *, packed: bool = False) -> None:
        self.data = data
        self.packed = packed

    def bits(self, dtype: np.dtype[Any]) -> int:
        return 1 if self.packed and dtype.kind == "b" else 8 * dtype.itemsize

    def _bytes(self, dtype: np.dtype[Any]) -> Array:
        if self.bits(dtype) == 1:
            return np.unpackbits(self.data, bitorder="little")
        return self.data

    def gather(self, dtype: np.dtype[Any], starts: Array, pattern: "Pattern") -> Array:
        """What lies outside the storage reads as unwritten memory does."""
        data = self._bytes(dtype)
        if (windows := _windows(data, dtype, starts, pattern)) is not None:
            return np.asarray(
                windows[starts] if starts.ndim else windows[starts].copy()
            )
        return self.take(dtype, pattern.at(starts))

    def take(self, dtype: np.dtype[Any], places: Array) -> Array:
        cells = np.append(self._bytes(dtype), poison((1,), dtype).view("u1")).view(
            dtype
        )
        inside = (places >= 0) & (places < cells.size)
        return np.asarray(cells[np.where(inside, places, -1)])

    def scatter(
        self, starts: Array, pattern: "Pattern", values: Array, mask: Array | None
    ) -> None:
        dtype = values.dtype
        data = self._bytes(dtype)
        windows = _windows(data, dtype, starts, pattern) if mask is None else None
        if windows is not None:
            windows[starts] = values
        else:
            wanted = True if mask is None else mask
            places, values, mask = np.broadcast_arrays(
                pattern.at(starts), values, wanted
            )
            places, cells = places[mask], data.view(dtype)
            if places.size and not 0 <= places.min() <= places.max() < cells.size:
                raise Fault("writes far outside its buffer")
            cells[places] = values[mask]
        if data is not self.data:
            self.data = np.packbits(data, bitorder="little")


class Pattern(NamedTuple):
    """Where the elements of one access lie, from its start."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def offsets(self) -> Array:
        return _offsets(self)[0]

    @property
    def span(self) -> tuple[int, int]:
        return _offsets(self)[1:]

    @property
    def runs(self) -> tuple[int, int]:
        """The stride of its outer axis and the span of the others; zeros for a row."""
        axes = sorted(
            (s, n) for s, n in zip(self.strides, self.shape, strict=True) if n > 1
        )
        if len(axes) < 2 or axes[0][0] < 0:
            return 0, 0
        return axes[-1][0], 1 + sum(stride * (size - 1) for stride, size in axes[:-1])

    def at(self, starts: Array) -> Array:
        return np.asarray(widen(starts, len(self.shape)) + self.offsets)


ONE = Pattern((), ())


@functools.lru_cache(256)
def _offsets(pattern: Pattern) -> tuple[Array, int, int]:
    axes = zip(np.indices(pattern.shape, sparse=True), pattern.strides, strict=True)
    offsets = np.asarray(sum(index * stride for index, stride in axes))
    return offsets, int(offsets.min(initial=0)), int(offsets.max(initial=0)) + 1


def _windows(
    data: Array, dtype: np.dtype[Any], starts: Array, pattern: Pattern
) -> Array | None:
    """The pattern at every start; None if one of `starts` does not fit."""
    size, (low, high) = dtype.itemsize, pattern.span
    count = data.size // size - high + 1
    if low < 0 or starts.min() < 0 or starts.max() >= count:
        return None
    steps = [size * stride for stride in (1, *pattern.strides)]
    return np.ndarray((count, *pattern.shape), dtype, data, 0, steps)


class Usage:
    """What was done to one buffer of the caller's. Places count from the storage."""

    def __init__(self, cells: int, end: Array) -> None:
        self.end = end
        self.written = Storage(np.zeros(cells, np.uint8))
        self.is_written = False
        self.reads_first = False
        self.read: tuple[int, int] | None = None  # the span

    def note_read(self, low: int, high: int) -> None:
        self.reads_first |= not self.is_written
        before = self.read or (low, high)
        self.read = min(low, before[0]), max(high, before[1])


@dataclass(slots=True)
class View:
    """A view that is `in_place` is written like a memref; any other never changes."""

    storage: Storage
    dtype: np.dtype[Any]
    offset: Array
    shape: tuple[Any, ...]
    strides: tuple[int, ...]
    in_place: bool = False
    usage: Usage | None = None

    @classmethod
    def of(cls, values: Array, rank: int, shape: Sequence[Any] | None = None) -> "View":
        """Of a copy of `values`, whose last `rank` axes are at least `shape` long."""
        batch, own = split(values.shape, rank)
        data = np.array(values, order="C").reshape(-1).view(np.uint8)
        offset = np.asarray(np.arange(math.prod(batch)).reshape(batch) * math.prod(own))
        sizes = own if shape is None else tuple(shape)
        return cls(Storage(data), values.dtype, offset, sizes, dense_strides(own))

    def shaped(
        self, offset: Any, shape: Sequence[Any], strides: Sequence[int]
    ) -> "View":
        return View(
            self.storage,
            self.dtype,
            np.asarray(offset),
            tuple(shape),
            tuple(strides),
            self.in_place,
            self.usage,
        )

    def start(self, indices: Sequence[Any]) -> Array:
        offset = self.offset
        for index, stride in zip(indices, self.strides, strict=True):
            if np.ndim(index) or index:
                offset = offset + np.asarray(index, np.int64) * stride
        return np.asarray(offset)

    @property
    def pattern(self) -> Pattern:
        """Large enough for every iteration."""
        sizes = [n if type(n) is int else int(n.max()) for n in self.shape]
        if min(sizes, default=0) < 0:
            raise Fault(f"takes the negative size {sizes}")
        return Pattern(tuple(sizes), self.strides)

    @property
    def end(self) -> Any:
        axes = zip(self.shape, self.strides, strict=True)
        return self.offset + 1 + sum([(size - 1) * stride for size, stride in axes])

    @property
    def mask(self) -> Array | None:
        """Which elements of `pattern` an iteration has; None for all."""
        return below(self.pattern.shape, self.shape)


def below(shape: Sequence[int], limits: Sequence[Any]) -> Array | None:
    """True where each index is less than its axis's limit; None if everywhere."""
    mask = None
    for axis, (size, limit) in enumerate(zip(shape, limits, strict=True)):
        if (limit if type(limit) is int else limit.min()) < size:
            index = np.arange(size).reshape(-1, *[1] * (len(shape) - axis - 1))
            mask = both(mask, index < widen(limit, len(shape)))
    return mask


def both(first: Array | None, second: Array | None) -> Array | None:
    if first is None or second is None:
        return second if first is None else first
    return np.asarray(first & second)


def widen(scalars: Any, rank: int) -> Array:
    """So that they broadcast against vectors of that rank."""
    return np.asarray(scalars)[..., *[None] * rank]


def split(shape: tuple[int, ...], rank: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The loops' axes, and the value's own."""
    return shape[: max(len(shape) - rank, 0)], shape[max(len(shape) - rank, 0) :]


def poison(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    byte = 1 if dtype.kind == "b" else POISON
    one = np.full(dtype.itemsize, byte, np.uint8).view(dtype)[0]
    return np.full(shape, one, dtype)
