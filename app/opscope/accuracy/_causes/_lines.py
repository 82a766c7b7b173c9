"""The mismatches projected onto one dimension, where they form runs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opscope.accuracy._causes._evidence import Evidence
from opscope.accuracy._context import Edges
from opscope.accuracy._region import axis_nouns
from opscope.tensors import Array, Shape


@dataclass(frozen=True, eq=False)
class AxisRuns:
    """One axis, or neighbouring axes taken as one; `axis` is None if it is not one.

    `step` is the number of elements per index. A wrong value may match by chance,
    so a run can reach `slack` indices further than is seen. `weight` is the number
    of mismatches per unit of the other dimensions that they span.
    """

    axis: int | None
    noun: str
    length: int
    step: int
    is_outermost: bool
    positions: Array
    starts: Array
    stops: Array
    slack: int
    weight: float
    breadth: float  # the share of the other dimensions that the mismatches span

    @property
    def is_flat(self) -> bool:
        return self.is_outermost and self.step == 1

    def edges(self, known: Edges) -> tuple[int, ...]:
        """Those of the `known` boundaries that lie along this line."""
        own = () if self.axis is None else known.get(self.axis, ())
        edges = own or (known.get(None, ()) if self.is_flat else ())
        return tuple(
            sorted({0, *(e for e in edges if 0 < e < self.length)}) * bool(edges)
        )

    def could_start_at(self, index: int | Array) -> Array:
        return np.asarray(
            (index <= self.starts[0]) & (index >= self.starts[0] - self.slack)
        )

    def could_stop_at(self, index: int | Array) -> Array:
        return np.asarray(
            (index >= self.stops[-1]) & (index <= self.stops[-1] + self.slack)
        )

    @property
    def is_suffix(self) -> bool:
        """One run that reaches the end, but not the beginning."""
        return bool(
            self.starts.size == 1
            and self.could_stop_at(self.length)
            and not self.could_start_at(0)
        )


def lines_of(case: Evidence) -> Iterator[AxisRuns]:
    """For each axis, each group of leading axes and each group of trailing ones."""
    rank = len(case.shape)
    spans = [(axis, axis + 1) for axis in range(rank)]
    spans += [(0, n) for n in range(2, rank + 1)] + [(n, rank) for n in range(rank)]
    seen = set()
    extents = [
        int(np.ptp(i)) + 1 for i in np.unravel_index(case.positions, case.shape or 1)
    ]
    for first, last in spans:
        length, step = math.prod(case.shape[first:last]), math.prod(case.shape[last:])
        if length > 1 and (length, step) not in seen:
            seen.add((length, step))
            axis = first if last == first + 1 else None
            box = math.prod(extents[:first] + extents[last:])
            yield _line(case, axis, _noun(case.shape, first, last), length, step, box)


def _noun(shape: Shape, first: int, last: int) -> str:
    if last == first + 1:
        return axis_nouns(shape, first)[1]
    if last == len(shape):
        return "slice elements" if first else "elements"
    return f"stacked {axis_nouns(shape, last - 1)[1]}"


def _line(
    case: Evidence, axis: int | None, noun: str, length: int, step: int, box: int
) -> AxisRuns:
    """`box` is the mismatches' extent in all the other axes."""
    rest, inner = np.divmod(case.positions, step)
    outer, index = np.divmod(rest, length)
    positions, counts = np.unique(index, return_counts=True)
    positions = positions[_significant(counts)] if counts.max() > 1 else positions
    starts, stops, slack = runs_of(positions)
    keep = _significant(stops - starts) | (counts.max() > 1)
    if not keep.all():
        starts, stops = starts[keep], stops[keep]
        positions = positions[(positions >= starts[0]) & (positions < stops[-1])]
        slack = _slack(positions.size / (stops - starts).sum())
    spanned = min(int(np.ptp(outer) + 1) * int(np.ptp(inner) + 1), box)
    return AxisRuns(
        axis,
        noun,
        length,
        step,
        length * step == case.size,
        positions,
        starts,
        stops,
        slack,
        case.count / spanned,
        spanned * length / case.size,
    )


def _significant(sizes: Array) -> Array:
    """All but a few strays: each far smaller than the largest, and 5% in all."""
    stray = sizes < 0.1 * sizes.max()
    if sizes[stray].sum() > 0.05 * sizes.sum():
        return np.ones(sizes.size, np.bool_)
    return np.asarray(~stray)


def runs_of(positions: Array) -> tuple[Array, Array, int]:
    """Runs, bridging the gaps that chance matches would leave at this density."""
    gaps = np.diff(positions) - 1
    bridged = 0.0
    if gaps.size >= 8:
        # Holes are geometric, so the share of gaps of 0 tells how long they can get.
        density = float(np.mean(gaps == 0))
        if 0.02 < density < 1:
            bridged = math.log(0.01 / gaps.size) / math.log1p(-density)
        if not np.any(gaps == 1):  # the commonest hole is missing, so there are none
            bridged = 0.0
    breaks = np.flatnonzero(gaps > bridged)
    starts = positions[np.concatenate([[0], breaks + 1])]
    stops = positions[np.concatenate([breaks, [-1]])] + 1
    return starts, stops, _slack(positions.size / (stops - starts).sum())


def _slack(density: float) -> int:
    return 0 if density >= 1 else int(math.log(0.001) / math.log1p(-density))
