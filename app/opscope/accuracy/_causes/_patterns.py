"""Where the mismatches are, when they repeat: per row, per block or per 2-d tile."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from opscope.accuracy._causes._evidence import Cause, Evidence, mostly, plural
from opscope.accuracy._causes._lines import AxisRuns
from opscope.accuracy._causes._regions import (
    Placement,
    tiling_along,
)
from opscope.accuracy._causes._tuning import (
    CACHE_LINE_BYTES,
    COPY_BYTES,
    MAX_CORES,
    USUAL_CORES,
)
from opscope.accuracy._context import Tiling
from opscope.accuracy._elements import distinct, spread
from opscope.accuracy._region import Region
from opscope.tensors import Array

_TILE_SIZES = (512, 256, 128, 64, 32, 16, 8)


def periodic(case: Evidence, line: AxisRuns) -> Iterator[Placement]:
    # Any two or three computed values lie at the same place in some period.
    if line.breadth < 0.9 or (case.count < 4 and case.filler is None):
        return
    for period, is_known in _periods(case, line).items():
        positions = line.positions
        if line.length % period:  # the last block is short, so its run lies elsewhere
            positions = positions[positions < line.length - line.length % period]
        if not positions.size:
            continue
        blocks, offsets = np.divmod(positions, period)
        first, last = int(offsets.min()), int(offsets.max()) + 1
        if last - first == period:
            continue
        touched = distinct(blocks)
        share = positions.size / line.positions.size
        seen = min(
            touched.size * case.count / case.positions.size, line.length // period
        )
        fill = line.weight * share / (seen * (last - first))
        fold = _Fold(case, line, period, is_known, first, last, touched, seen)
        yield from (Placement(cause, fill) for cause in fold.causes())


def _periods(case: Evidence, line: AxisRuns) -> dict[int, bool]:
    """Lengths with which the runs may repeat, and whether each is a known one."""
    guesses = [
        line.length // cores for cores in USUAL_CORES if line.length % cores == 0
    ]
    if (runs := line.starts.size) > 1:
        for edges in (line.starts, line.stops):
            gaps, counts = np.unique(np.diff(edges), return_counts=True)
            guesses += [int(gaps[counts.argmax()]), int(np.gcd.reduce(edges[:-1]))]
        usual = float(np.median(np.diff(line.starts)))
        guesses += [round(usual / unit) * unit for unit in (8, 32, 128)]
        guesses += [-(-line.length // n) for n in (runs, runs + 1)]
    known = []
    if line.is_flat:
        known = [math.prod(case.shape[axis:]) for axis in range(1, len(case.shape))]
        hint = case.tiling
        known += [hint.block or 0, -(-line.length // (hint.cores or 1)), *hint.tile]
    if runs == 1:  # nothing is seen to repeat, so there must be room for it
        guesses = [guess for guess in guesses if 2 * guess <= line.length]
    periods = dict.fromkeys(guesses, False) | dict.fromkeys(known, True)
    return {p: is_known for p, is_known in periods.items() if 1 < p < line.length}


class _Fold:
    """The mismatches lie at `first` to `last` within each of the `touched` blocks."""

    def __init__(
        self,
        case: Evidence,
        line: AxisRuns,
        period: int,
        is_known: bool,
        first: int,
        last: int,
        touched: Array,
        seen: float,
    ) -> None:
        self.case, self.line, self.period = case, line, period
        self.first, self.last, self.run = first, last, last - first
        self.width = line.step * case.element_bytes
        self.first_is_clean = bool(touched[0] > 0)
        self.blocks, self.seen = line.length // period, seen
        self.is_regular = seen >= 2 and seen >= 0.7 * (self.blocks - 1)
        self.is_repeated = self.is_regular or seen >= (2 if is_known else 4)
        is_row = line.is_flat and period == case.shape[-1]
        self.block = "row" if is_row else f"block of {period:,} {line.noun}"
        self.tiling = tiling_along(line, len(case.shape), block=period * (not is_row))

    def causes(self) -> Iterator[Cause]:
        if self.first == 0:
            yield from self._overrun()
        if self.last == self.period and (self.blocks > 1 or self.line.starts.size > 1):
            yield from self._block_end()
        yield from self._interleaved()

    def _overrun(self) -> Iterator[Cause]:
        size = self.run * self.width
        rounded_up = size == -self.period * self.width % COPY_BYTES
        if self.run > self.period / 2 and not rounded_up:
            return
        if not self.is_repeated and not (rounded_up and self.run > 1):
            return
        is_short = size <= COPY_BYTES
        if self.first_is_clean:
            strength = 0.91 if rounded_up or is_short else 0.87 * self.is_regular
        else:
            strength = 0.84 if rounded_up else 0.8 * (size < COPY_BYTES)
        summary = f"only the first {size:,g} bytes of {self._which()}"
        summary += ", but never of the first" * self.first_is_clean
        if rounded_up:
            summary += f": what a copy adds when rounded up to {COPY_BYTES} bytes"
        else:
            summary += ", where a write that is too long would land"
        yield Cause("overrun", summary, strength, tiling=self.tiling)

    def _block_end(self) -> Iterator[Cause]:
        size = self.run * self.width
        if size == self.period * self.width % COPY_BYTES and (
            self.is_repeated or self.run > 1
        ):
            yield Cause(
                "short-copy",
                f"exactly the last {size:g} bytes of {self._which()}, which a copy "
                f"loses when its length is rounded down to {COPY_BYTES}-byte blocks",
                0.89,
                tiling=self.tiling,
            )
        elif size < COPY_BYTES and self.is_regular:
            summary = f"only the last {size:g} bytes of {self._which()}"
            yield Cause("short-copy", summary, 0.66, tiling=self.tiling)
        tile = self.first & -self.first
        if self.is_regular and tile > max(self.run, 2) and self.block != "row":
            yield Cause(
                "tail",
                f"only the last {self.run:,} of each {self.block}, after "
                f"{plural(self.first // tile, 'whole tile')} of {tile:,}",
                0.87,
                tiling=self.tiling,
            )

    def _interleaved(self) -> Iterator[Cause]:
        cores, rest = divmod(self.period, self.run)
        if rest or self.first % self.run or cores > MAX_CORES:
            return
        if self.seen < 0.9 * self.blocks or self.line.starts.size < 2:
            return
        strength = 0.86 if self.run * self.width >= COPY_BYTES else 0.6
        if self.run * self.line.step < 4 or self.block == "row":
            return
        if given := self.case.tiling.cores:
            strength += 0.1 if cores == given else -0.3
        elif self.line.starts.size == 2 and cores not in USUAL_CORES:
            return  # any two runs have some period
        elif self.case.filler is None and self.period * self.line.step in (
            math.prod(self.case.shape[axis:]) for axis in range(len(self.case.shape))
        ):
            return  # the same place in every slice, such as an image's border
        if (self.line.positions % self.period // self.run).std():
            return  # the short last block does not follow the others
        pieces = f"tiles of {self.run:,} " * (self.run > 1) + self.line.noun
        yield Cause(
            "core",
            f"only the {pieces} whose number is {self.first // self.run} modulo "
            f"{cores}: the work of one of {cores} cores",
            strength,
            tiling=tiling_along(self.line, len(self.case.shape), tile=self.run),
        )

    def _which(self) -> str:
        return f"{'each' if self.is_regular else 'a'} {self.block}"


def shared_cache_lines(case: Evidence) -> Iterator[Placement]:
    """Scalar writes go through a cache, whose lines two cores must not share."""
    per_line = int(CACHE_LINE_BYTES / case.element_bytes)
    lines = distinct(case.positions // per_line)
    if not 2 <= lines.size <= MAX_CORES:
        return
    for cores in [case.tiling.cores] if case.tiling.cores else USUAL_CORES:
        share = -(-case.size // cores)
        edges = np.arange(share, case.size, share)
        shared = edges[edges % per_line > 0] // per_line
        if share >= 2 * per_line and np.isin(lines, shared).all():
            summary = (
                f"only in {lines.size} of the {CACHE_LINE_BYTES}-byte cache lines "
                f"that neighbours among {cores} cores share: each write-back "
                "overwrites the other core's part"
            )
            tiling = Tiling(core_edges={None: (0, *edges.tolist())}, source="inferred")
            yield Placement(Cause("overrun", summary, 0.75, tiling=tiling), math.nan)
            return


def both_tails(case: Evidence) -> Iterator[Placement]:
    """An L: the partial tiles at the bottom and at the right."""
    if len(case.shape) < 2:
        return
    height, width = case.shape[-2:]
    rows, columns = np.divmod(case.positions % (height * width), width)
    best = None
    for down, across in itertools.product(_TILE_SIZES, repeat=2):
        top, left = height // down * down, width // across * across
        if 0 < top < height and 0 < left < width and (not best or top * left > best[0]):
            low, right = rows >= top, columns >= left
            if mostly(low | right, 0.98) and not mostly(low) and not mostly(right):
                best = top * left, down, across
    if best:
        clean, down, across = best
        summary = (
            f"only the last {height % down} of {height:,} rows and the last "
            f"{width % across} of {width:,} columns, beyond whole {down}×{across} tiles"
        )
        tiling = Tiling((down, across), source="inferred")
        fill = case.count / (case.size * (1 - clean / (height * width)))
        yield Placement(Cause("tail", summary, 0.9, tiling=tiling), fill)


def tile_grid(case: Evidence) -> Iterator[Placement]:
    """Whole 2-d tiles, dealt out to the cores in row-major or column-major order."""
    if len(case.shape) < 2 or case.count < 64:
        return
    width = case.shape[-1]
    height = case.size // width
    flat = case.positions[spread(case.positions.size, 1 << 14)]
    rows, columns = np.divmod(flat, width)
    sizes = sorted(itertools.product(_TILE_SIZES, repeat=2), key=math.prod)[::-1]
    if len(case.tiling.tile) >= 2:
        sizes = [(case.tiling.tile[-2], case.tiling.tile[-1])]
    for down, across in ((d, a) for d, a in sizes if d < height and a < width):
        grid = -(-height // down), -(-width // across)
        tiles = distinct(rows // down * grid[1] + columns // across)
        row, column = np.divmod(tiles, grid[1])
        area = np.minimum(height - row * down, down) @ np.minimum(
            width - column * across, across
        )
        if (fill := case.count / area) < 0.95 * case.cohesion:
            continue
        if (column.std() == 0 and tiles.size == grid[0]) or (
            row.std() == 0 and tiles.size == grid[1]
        ):
            return  # a whole band is a run along one axis
        total, size = math.prod(grid), f"{down}×{across}"
        tiling = Tiling((down, across), source="inferred")
        for order in (tiles, np.sort(column * grid[0] + row)):
            if area < 0.6 * case.size and (work := _one_cores_tiles(order, total)):
                summary = f"only {size} {work} of a {grid[0]}×{grid[1]} grid"
                summary += ": the work of one core"
                yield Placement(Cause("core", summary, 0.8, tiling=tiling), fill)
                return
        if tiles.size > 1 and _is_scattered(case):
            yield Placement(scattered_blocks(tiles.size, f"{size} tile", tiling), fill)
        return


def _one_cores_tiles(tiles: Array, total: int) -> str:
    first, steps = int(tiles[0]), np.unique(np.diff(tiles))
    if not steps.size:
        return f"tile {first}"
    step = int(steps[0])
    if steps.size == 1 and step == 1 and first % tiles.size == 0:
        return f"tiles {first} to {tiles[-1]}"
    if steps.size == 1 and first < step <= MAX_CORES and tiles[-1] + step >= total:
        return f"tiles whose number is {first} modulo {step}"
    return ""


def aligned_blocks(case: Evidence, line: AxisRuns) -> Iterator[Placement]:
    """Whole blocks here and there, in no order."""
    if line.starts.size < 2 or line.breadth < 0.9 or not line.is_outermost:
        return
    edges = np.concatenate([line.starts, line.stops[line.stops < line.length]])
    size = int(np.gcd.reduce(edges))
    is_row = size * line.step == case.shape[-1]  # a row may err for its own data
    if size * line.step >= 16 and size > 1 and not is_row and _is_scattered(case):
        covered = int((line.stops - line.starts).sum())
        tiling = tiling_along(line, len(case.shape), tile=size)
        cause = scattered_blocks(
            -(-covered // size), "block", tiling, f"{size:,} {line.noun}"
        )
        yield Placement(cause, line.weight / covered)


def _is_scattered(case: Evidence) -> bool:
    """Not most of the tensor, one solid box, or the same part of several slices."""
    flat, matrix = case.positions, math.prod(case.shape[-2:])
    area = Region.around(flat, case.shape).share * case.size
    if (slices := distinct(flat // matrix).size) > 1:
        area = min(area, slices * np.unique(flat % matrix).size)
    return bool(case.count < min(0.8 * area, case.size / 2) * case.cohesion)


def scattered_blocks(count: int, noun: str, tiling: Tiling, size: str = "") -> Cause:
    summary = (
        f"{plural(count, f'whole {noun}')}{f' of {size}' * bool(size)} in no regular "
        "order, as a missing synchronisation leaves; only a second run can prove a race"
    )
    return Cause("stale", summary, 0.6, tiling=tiling)
