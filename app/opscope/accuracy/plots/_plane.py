"""A tensor seen in two dimensions. Each cell stands for the worst element in it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opscope.accuracy._chunk import Chunk
from opscope.accuracy._elements import map_blocks
from opscope.accuracy.plots._errors import (
    NO_ELEMENT,
    WRONG,
    Box,
    PairErrors,
    boxes,
    error_of,
    flat_indices,
    flat_of,
)
from opscope.base import Task
from opscope.tensors import Array, Shape

_OVERVIEW_SIDE = 1024
_BOXES_PER_BLOCK = 32


@dataclass(frozen=True)
class Projection:
    """Two axes; each other one is `fixed` at an index, or reduced if that is None.

    With a `fold`, the flat tensor is cut into rows of that length instead.
    """

    rows: int = 0
    columns: int = 1
    fixed: tuple[int | None, ...] = ()
    fold: int | None = None

    @classmethod
    def default(cls, shape: Shape) -> "Projection":
        axes = [axis for axis, length in enumerate(shape) if length > 1]
        if len(axes) >= 2:
            return cls(axes[-2], axes[-1], (None,) * len(shape))
        size = max(math.prod(shape), 1)
        return cls(fold=min(size, max(32, 1 << (size.bit_length() // 2))))


class Window(NamedTuple):
    rows: range
    columns: range


@dataclass(frozen=True, eq=False)
class Raster:
    """The keys of cells of `cell` elements, the first of them at `origin`."""

    keys: Array
    origin: tuple[int, int]
    cell: tuple[int, int]

    @property
    def flat(self) -> Array:
        return np.where(self.exists, flat_of(self.keys), 0)

    @property
    def exists(self) -> Array:
        return np.asarray(self.keys != NO_ELEMENT)

    @property
    def wrong(self) -> Array:
        return self.keys >= WRONG

    @property
    def errors(self) -> Array:
        """Of the cells that exist, to about five digits."""
        return error_of(self.keys[self.exists])

    def worst(self) -> int:
        return int(flat_of(self.keys.max()))

    def pick(self, place: tuple[float, float], reach: tuple[int, int]) -> int | None:
        """The element that shows at `place`, or a mismatch within `reach` cells."""
        at = [
            int((each - start) // size)
            for each, start, size in zip(place, self.origin, self.cell, strict=True)
        ]
        if not all(0 <= i < n for i, n in zip(at, self.keys.shape, strict=True)):
            return None
        key = self.keys[at[0], at[1]]
        near = (slice(max(i - n, 0), i + n + 1) for i, n in zip(at, reach, strict=True))
        if key < WRONG <= (worst := self.keys[tuple(near)].max()):
            key = worst
        return None if key == NO_ELEMENT else int(flat_of(key))

    def starts(self, axis: int) -> Array:
        """Each cell's first row (axis 0) or column."""
        return self.origin[axis] + np.arange(self.keys.shape[axis]) * self.cell[axis]

    def covers(self, window: Window) -> bool:
        return all(
            start <= wanted.start and wanted.stop <= start + size * count
            for wanted, start, size, count in zip(
                window, self.origin, self.cell, self.keys.shape, strict=True
            )
        )

    def coarsened(self, window: Window, cell: tuple[int, int]) -> "Raster":
        """The part within `window`, in cells of at least `cell` elements."""
        keys, origin, sizes = self.keys, [], []
        for axis, wanted in enumerate(window):
            own, start = self.cell[axis], self.origin[axis]
            factor = -(-cell[axis] // own)
            # Cells keep their places while the window moves, so nothing flickers.
            first = max(wanted.start - start, 0) // (own * factor) * factor
            last = -(-(wanted.stop - start) // (own * factor)) * factor
            keys = keys[(slice(None),) * axis + (slice(first, last),)]
            origin.append(start + first * own)
            sizes.append(own * factor)
        for axis, size in enumerate(sizes):
            cuts = np.arange(0, keys.shape[axis], size // self.cell[axis])
            if 0 < cuts.size < keys.shape[axis]:
                keys = np.maximum.reduceat(keys, cuts, axis)
        return Raster(keys, (origin[0], origin[1]), (sizes[0], sizes[1]))

    def wrong_window(self) -> Window | None:
        """The smallest window that holds every mismatch."""
        found = [self.starts(axis)[self.wrong.any(1 - axis)] for axis in (0, 1)]
        if not found[0].size:
            return None
        return Window(
            *(range(f[0], f[-1] + n) for f, n in zip(found, self.cell, strict=True))
        )


class _Part(NamedTuple):
    """Arrays that show from `top` down. A fold's short last row is its own part."""

    golden: Array
    actual: Array
    top: int = 0
    offset: int = 0


class Plane:
    def __init__(
        self, survey: PairErrors, projection: Projection, measure: str
    ) -> None:
        self.survey, self.projection, self.measure = survey, projection, measure
        pair, size = (survey.golden, survey.actual), survey.golden.size
        if width := projection.fold:
            whole = size // width * width
            golden, actual = (array.reshape(-1) for array in pair)
            self._parts = [
                _Part(
                    golden[:whole].reshape(-1, width), actual[:whole].reshape(-1, width)
                ),
                _Part(
                    golden[None, whole:], actual[None, whole:], whole // width, whole
                ),
            ]
            self.height, self.width = -(-size // width), width
        else:
            self._parts = [_Part(*pair)]
            self.height = survey.shape[projection.rows]
            self.width = survey.shape[projection.columns]

    @property
    def whole(self) -> Window:
        return Window(range(self.height), range(self.width))

    @property
    def depth(self) -> int:
        """How many elements lie behind each position."""
        projection = self.projection
        return math.prod(
            self.survey.shape[axis]
            for axis, index in enumerate(projection.fixed)
            if index is None and axis not in (projection.rows, projection.columns)
        )

    def elements_in(self, window: Window) -> int:
        return len(window.rows) * len(window.columns) * self.depth

    def shows(self, flat: int) -> bool:
        index = np.unravel_index(flat, self.survey.shape)
        return all(at in (None, index[a]) for a, at in enumerate(self.projection.fixed))

    def overview(self, *, task: Task) -> Raster:
        """Everything, in at most about a million cells."""
        most = _OVERVIEW_SIDE**2
        down = most // min(self.width, _OVERVIEW_SIDE)
        across = most // min(self.height, _OVERVIEW_SIDE)
        cell = -(-self.height // down), -(-self.width // across)
        return self.raster(self.whole, cell, task=task)

    def raster(self, window: Window, cell: tuple[int, int], *, task: Task) -> Raster:
        shape = [-(-len(span) // n) for span, n in zip(window, cell, strict=True)]
        keys = np.full(shape, NO_ELEMENT, np.int64)
        work = [
            (part, box) for part in self._parts for box in self._boxes(part, window)
        ]

        def reduce(start: int, stop: int) -> list[tuple[Box, Array]]:
            return [self._cells(*each, window, cell) for each in work[start:stop]]

        for block in map_blocks(reduce, len(work), task, "Drawing", _BOXES_PER_BLOCK):
            for place, worst in block:
                np.maximum(keys[place], worst, out=keys[place])
        return Raster(keys, (window.rows.start, window.columns.start), cell)

    def _boxes(self, part: _Part, window: Window) -> list[Box]:
        projection, shape = self.projection, part.golden.shape
        ranges = [range(length) for length in shape]
        for axis, index in enumerate(projection.fixed):
            ranges[axis] = ranges[axis] if index is None else range(index, index + 1)
        rows, columns = window
        ranges[projection.rows] = range(
            max(rows.start - part.top, 0),
            min(rows.stop - part.top, shape[projection.rows]),
        )
        ranges[projection.columns] = range(
            columns.start, min(columns.stop, shape[projection.columns])
        )
        return boxes(ranges)

    def _cells(
        self, part: _Part, box: Box, window: Window, cell: tuple[int, int]
    ) -> tuple[Box, Array]:
        flat = flat_indices(box, part.golden.shape, part.offset)
        chunk = Chunk(part.golden[box], part.actual[box], place=flat)
        keys = self.survey.keys(chunk, self.measure)
        axes = self.projection.rows, self.projection.columns
        keys = np.moveaxis(keys, axes, (0, 1))
        keys = keys.max(axis=tuple(range(2, keys.ndim))) if keys.ndim > 2 else keys
        place = []
        for at, (axis, top) in enumerate(zip(axes, (part.top, 0), strict=True)):
            start, size = box[axis].start + top - window[at].start, cell[at]
            cuts = np.arange(-(start % size), keys.shape[at], size).clip(0)
            keys = np.maximum.reduceat(keys, cuts, at) if size > 1 else keys
            place.append(slice(start // size, start // size + cuts.size))
        return tuple(place), keys

    def position(self, flat: int) -> tuple[int, int]:
        """The row and column at which an element shows."""
        if self.projection.fold:
            return divmod(flat, self.projection.fold)
        index = np.unravel_index(flat, self.survey.shape)
        return int(index[self.projection.rows]), int(index[self.projection.columns])

    def worst_at(self, row: int, column: int) -> int | None:
        """The flat index of the worst element that shows at one position."""
        if not (0 <= row < self.height and 0 <= column < self.width):
            return None
        window = Window(range(row, row + 1), range(column, column + 1))
        raster = self.raster(window, (1, 1), task=Task())
        return int(raster.flat[0, 0]) if raster.exists[0, 0] else None
