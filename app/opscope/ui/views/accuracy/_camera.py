"""Which part of a plane is in view, and the cells that there are to show for it."""

import math
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from opscope.accuracy.plots import Plane, Raster, Window
from opscope.base import Task
from opscope.ui.views.accuracy._judging import Judging
from opscope.ui.widgets import Debounce

# In pixels, as (height, width) like everything here.
_SMALLEST_CELL = 1.5
_READABLE_CELL = (22, 58)
_LARGEST_CELL = 2.5  # times the readable one
_MOST_CELLS = 50_000
_INSTANT = 1 << 17  # elements that can be reduced between two frames


class Span(NamedTuple):
    """Element i lies from i to i + 1."""

    start: float
    length: float

    @property
    def stop(self) -> float:
        return self.start + self.length


class Camera(QObject):
    """Signal: `changed()`, when there is something else to draw."""

    changed = Signal()

    def __init__(self, session: Judging, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.plane: Plane | None = None
        self.overview: Raster | None = None
        self._detail: Raster | None = None
        self.spans = (Span(0, 1), Span(0, 1))
        self.pixels = (200.0, 200.0)
        self._pause = Debounce(self, 60, self._refine)

    @property
    def _extent(self) -> tuple[int, int]:
        return (self.plane.height, self.plane.width) if self.plane else (1, 1)

    @property
    def _room(self) -> list[float]:
        """How many rows and columns fit if each cell is to hold a number."""
        return [p / c for p, c in zip(self.pixels, _READABLE_CELL, strict=True)]

    @property
    def whole(self) -> list[Span]:
        return [Span(0, length) for length in self._extent]

    @property
    def window(self) -> Window:
        return Window(
            *(
                range(int(span.start), min(math.ceil(span.stop), length))
                for span, length in zip(self.spans, self._extent, strict=True)
            )
        )

    def set_plane(self, plane: Plane | None, overview: Raster | None) -> None:
        before = self._extent
        self.plane, self.overview, self._detail = plane, overview, None
        if self._extent == before:
            self.changed.emit()
        else:
            self.fit()

    def look_at(self, *spans: Span) -> None:
        kept = []
        for axis, (span, whole) in enumerate(zip(spans, self._extent, strict=True)):
            length = min(max(span.length, self._shortest(axis)), whole)
            start = span.start + (span.length - length) / 2
            kept.append(Span(min(max(start, 0), whole - length), length))
        self.spans = (kept[0], kept[1])
        self.changed.emit()

    def _shortest(self, axis: int) -> float:
        return max(self._room[axis] / _LARGEST_CELL, 1)

    def fit(self) -> None:
        self.look_at(*self.whole)

    def frame(self, window: Window) -> None:
        """Show `window` with some of its surroundings."""
        spans = []
        for wanted, room in zip(window, self._room, strict=True):
            margin = max(2 * len(wanted), int(room) // 2)
            spans.append(Span(wanted.start - margin, len(wanted) + 2 * margin))
        self.look_at(*spans)

    def close_in(self, position: tuple[int, int]) -> None:
        """Come near enough to one element for its value to be written in its cell."""
        counts = (max(int(n), 1) for n in self._room)
        self.look_at(
            *(Span(at - n // 2, n) for at, n in zip(position, counts, strict=True))
        )

    def reveal(self, position: tuple[int, int]) -> None:
        """Move no further than it takes to have an element in view."""
        self.look_at(
            *(
                Span(min(max(span.start, at + 1 - span.length), at), span.length)
                for span, at in zip(self.spans, position, strict=True)
            )
        )

    def pan(self, *pixels: float) -> None:
        self.look_at(
            *(
                Span(span.start - moved * span.length / size, span.length)
                for span, moved, size in zip(
                    self.spans, pixels, self.pixels, strict=True
                )
            )
        )

    def zoom(self, factor: float, around: tuple[float, float]) -> None:
        """The more crowded axis opens up first, so cells tend to a number's shape."""
        room = self._room
        crowding = [span.length / n for span, n in zip(self.spans, room, strict=True)]
        if factor > 1:
            wanted = [min(each, max(crowding) / factor) for each in crowding]
        else:
            partial = [
                each
                for each, span, whole in zip(
                    crowding, self.spans, self._extent, strict=True
                )
                if span.length < whole
            ]
            wanted = [max(each, min(partial, default=0) / factor) for each in crowding]
        spans = []
        for axis, (span, at) in enumerate(zip(self.spans, around, strict=True)):
            length = max(wanted[axis] * room[axis], self._shortest(axis))
            spans.append(Span(at - (at - span.start) * length / span.length, length))
        self.look_at(*spans)

    def _cell(self) -> tuple[int, int]:
        """In elements. A large screen gets larger cells, not slower frames."""
        smallest = max(_SMALLEST_CELL, math.sqrt(math.prod(self.pixels) / _MOST_CELLS))
        rows, columns = (
            math.ceil(span.length * smallest / size)
            for span, size in zip(self.spans, self.pixels, strict=True)
        )
        return rows, columns

    def raster(self) -> Raster:
        """At once. If it is coarser than the screen allows, a finer one follows."""
        assert self.plane
        assert self.overview
        window, cell = self.window, self._cell()
        known = [r for r in (self.overview, self._detail) if r and r.covers(window)]
        for raster in known:
            if raster.cell[0] <= cell[0] and raster.cell[1] <= cell[1]:
                return raster.coarsened(window, cell)
        if self.plane.elements_in(window) <= _INSTANT:
            return self.plane.raster(self._aligned(0), cell, task=Task())
        self._pause.poke()
        return min(known, key=lambda r: math.prod(r.cell)).coarsened(window, cell)

    def _aligned(self, margin: float) -> Window:
        """The window, widened by a share of itself and then to whole cells."""
        ranges = []
        for seen, size, whole in zip(
            self.window, self._cell(), self._extent, strict=True
        ):
            more = int(len(seen) * margin)
            start = max(seen.start - more, 0) // size * size
            ranges.append(
                range(start, min(-(-(seen.stop + more) // size) * size, whole))
            )
        return Window(*ranges)

    def _refine(self) -> None:
        if (plane := self.plane) is None:
            return
        window, cell = self._aligned(0.5), self._cell()

        def keep(raster: Raster) -> None:
            if plane is self.plane:
                self._detail = raster
                self.changed.emit()

        self._session.derive(
            "Draw in detail",
            lambda task: plane.raster(window, cell, task=task),
            keep,
            quiet=True,
        )
