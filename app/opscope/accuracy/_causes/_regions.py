"""Where the mismatches are, when they form one run: a tail, a core or a threshold."""

import dataclasses
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from opscope.accuracy._causes._contents import is_junk
from opscope.accuracy._causes._evidence import Cause, Evidence, plural
from opscope.accuracy._causes._lines import AxisRuns
from opscope.accuracy._causes._tuning import (
    CONFIDENT,
    COPY_BYTES,
    MAX_CORES,
    REPEAT_BYTES,
    USUAL_CORES,
)
from opscope.accuracy._context import Tiling
from opscope.tensors import Array


class Placement(NamedTuple):
    """A cause, and the share of the elements that it blames that are wrong."""

    cause: Cause
    fill: float


def tiling_along(line: AxisRuns, rank: int, tile: int = 0, block: int = 0) -> Tiling:
    """Inferred boundaries, for the plots."""
    axis, scale = (line.axis, 1) if line.axis is not None else (None, line.step)

    def edges(size: int) -> dict[int | None, tuple[int, ...]]:
        if not size or line.length // size > 4096:
            return {}
        return {axis: tuple(range(0, line.length * scale, size * scale))}

    if tile and line.step == 1:
        return Tiling((tile,), core_edges=edges(block), source="inferred")
    return Tiling(tile_edges=edges(tile), core_edges=edges(block), source="inferred")


def one_run(case: Evidence, line: AxisRuns) -> Iterator[Placement]:
    if line.starts.size != 1 or (
        line.could_start_at(0) and line.could_stop_at(line.length)
    ):
        return
    fill = line.weight / (line.stops[0] - line.starts[0])
    causes = [*_slabs(case, line)]
    if line.is_suffix:
        causes += [*_tails(case, line), *_short_copy(case, line), *_wraps(case, line)]
    for cause in causes:
        if line.breadth < 0.9:  # a run in part of the tensor is weaker evidence
            strength = cause.strength - (0.12 if case.count >= 16 else 0.6)
            cause = dataclasses.replace(cause, strength=strength)
        yield Placement(cause, fill)


def _start_on(line: AxisRuns, unit: int) -> int | None:
    start = int(line.starts[0]) // unit * unit
    return start if start and line.could_start_at(start) else None


def _tails(case: Evidence, line: AxisRuns) -> Iterator[Cause]:
    rank, length = len(case.shape), line.length

    def tail(tile: int, start: int, strength: float) -> Cause:
        summary = (
            f"only the last {length - start:,} of {length:,} {line.noun}, after "
            f"{plural(start // tile, 'whole tile')} of {tile:,}"
        )
        return Cause("tail", summary, strength, tiling=tiling_along(line, rank, tile))

    given = case.tiling.tile_along(line.axis, rank)
    if line.is_flat:
        given = given or case.tiling.tile_along(None, rank)
    if edges := line.edges(case.tiling.tile_edges):
        given = max(np.diff([*edges, length]).tolist())
        if line.could_start_at(edges[-1]) and length - edges[-1] < given:
            summary = (
                f"only the last {length - edges[-1]:,} of {length:,} {line.noun}: the "
                f"short piece after tiles of {given:,}"
            )
            yield Cause("tail", summary, 0.94)
            return
    if given and (start := _start_on(line, given)) and length - start <= given:
        yield tail(given, start, 0.94)
    start = int(line.starts[0])
    rest = length - start
    summary = f"only the last {rest:,} of {length:,} {line.noun}"
    if given or case.tiling.tile_edges:  # no other size is guessed
        if rest < start and case.count > 1:
            yield Cause("tail", summary, 0.6)
        return
    powers = [1 << n for n in range(length.bit_length(), 1, -1)]
    usual = [t for t in powers if t <= 256] + [t for t in reversed(powers) if t > 256]
    # Some odd size fits nearly any run, so whole rows are left to their own axis.
    in_rows = (
        line.axis is None and line.step == 1 and line.starts[0] % case.shape[-1] == 0
    )
    odd = range(8, 0 if in_rows else min(length, 8192), 8)
    for tiles, strength in ((usual, 0.9), (odd, 0.8)):
        fits = [
            (tile, edge)
            for tile in tiles
            if (edge := _start_on(line, tile)) and length - edge < tile
        ]
        if fits:  # prefer a size of which there are several
            yield tail(*min(fits, key=lambda fit: fit[0] == fit[1]), strength)
            return
    if start % rest == 0 and rest >= 4 and start > rest:
        yield tail(rest, start, 0.7)
    elif rest < start and case.count > 1:
        yield Cause("tail", f"{summary}, though no usual tile size fits", 0.68)


def _short_copy(case: Evidence, line: AxisRuns) -> Iterator[Cause]:
    size = line.length * case.element_bytes
    lost = size % COPY_BYTES
    start = int((size - lost) / case.element_bytes)
    if line.step == 1 and lost and line.could_start_at(start):
        yield Cause(
            "short-copy",
            f"exactly the last {lost:g} of {size:,.0f} bytes"
            f"{'' if line.is_flat else ' in each row'}, which a copy loses when its "
            f"length is rounded down to {COPY_BYTES}-byte blocks",
            0.89,
        )
    elif line.step == 1 and line.axis and case.count >= 4:
        missing = size - line.starts[0] * case.element_bytes
        if missing < COPY_BYTES:
            yield Cause(
                "short-copy", f"only the last {missing:g} bytes of each row", 0.69
            )


def _wraps(case: Evidence, line: AxisRuns) -> Iterator[Cause]:
    width = line.step * case.element_bytes
    limits = {}
    for power in (15, 24, 32, 31, 16):
        limits[2**power / width] = f"2^{power} bytes"
        limits[2**power / line.step] = f"2^{power} elements"
    repeats = f"repeats of {REPEAT_BYTES} bytes, as an 8-bit repeat count allows"
    limits[255 * REPEAT_BYTES / width] = f"255 {repeats}"
    if line.step > 1:  # a repeat per row
        limits.setdefault(255, "all that an 8-bit repeat count allows")
    if (needed := math.ceil(line.length * width / REPEAT_BYTES)) > 255:
        wrapped = f"{needed:,} mod 256 {repeats}"
        limits.setdefault(needed % 256 * REPEAT_BYTES / width, wrapped)
    for start, name in limits.items():
        if start >= 255 and start == int(start) and line.could_start_at(int(start)):
            # A signed 16-bit byte offset is rare, and many core splits fall there too.
            yield Cause(
                "index-wrap",
                f"right for the first {start:,.0f} {line.noun} and wrong from there "
                f"on: that is {name}",
                0.72 if name == "2^15 bytes" or "mod" in name else 0.95,
            )


def _splits(line: AxisRuns, cores: int, units: list[int]) -> Iterator[Array]:
    """The boundaries of the usual ways to deal out a length to `cores`."""
    length, ranks = line.length, np.arange(cores + 1)
    for unit in units:
        count = -(-length // unit)
        each, extra = divmod(count, cores)
        if not each:
            break
        ways = [ranks * (each + bool(extra))]
        if extra:
            ways += [
                ranks * each + np.minimum(ranks, extra),
                np.where(ranks < cores, ranks * each, count),
                ranks * count // cores,
            ]
        yield from (np.minimum(way * unit, length) for way in ways)


def _slabs(case: Evidence, line: AxisRuns) -> Iterator[Cause]:
    hint = case.tiling
    known = line.edges(hint.core_edges)
    if hint.block and line.is_flat:
        known = known or tuple(range(0, line.length, hint.block))
    if known and (cause := _slab(line, np.array([*known, line.length]), 0.96)):
        if hint.cores and len(known) > hint.cores:  # the cores take turns
            summary = f"{_span(line)}: one of the pieces of one core"
            cause = Cause("core", summary, CONFIDENT)
        yield cause
        return
    extent = int(line.stops[0] - line.starts[0])
    is_sliver = (
        extent * line.step * case.element_bytes < COPY_BYTES and not line.is_flat
    )
    if case.count < 4 or hint.core_edges or is_sliver:
        return
    # A wrong formula spoils halves and whole heads too. An idle core leaves no values.
    is_idle = case.filler is not None or is_junk(case)
    if not (is_idle or hint.cores) and (extent >= line.length / 2 or extent == 1):
        return
    if not hint.cores and line.breadth < 0.9:  # only a part of the share is wrong
        return
    units = [1, 8, 16, 32, 64, 128, 256, 512, 1024, *hint.tile]
    counts = [
        *USUAL_CORES,
        *(c for c in range(2, MAX_CORES + 1) if c not in USUAL_CORES),
    ]
    is_one_row = line.is_flat and extent == case.shape[-1]
    found = []
    for cores in [hint.cores] if hint.cores else counts:
        if not 0.4 < extent * cores / line.length < 2.5 and not line.is_suffix:
            continue
        for position, edges in enumerate(_splits(line, cores, units)):
            strength = 0.96 if hint.cores else 0.88 if cores in USUAL_CORES else 0.76
            if not hint.cores:
                # Among so many uneven splits, one fits most tails by chance.
                uneven = bool(position or line.length % cores)
                strength -= uneven * (0.1 if line.is_suffix and position < 3 else 0.02)
                strength -= 0.3 * (uneven and is_one_row)
                strength -= 0.15 * (line.is_suffix and position >= 3)
                strength -= 0.1 * (not line.is_outermost) + 0.3 * (extent == 1)
            if cause := _slab(line, edges, strength):
                found.append(cause)
                break
    if found:
        yield max(found, key=lambda cause: cause.strength)
    else:
        yield from _blocks(case, line, is_idle)


def _slab(line: AxisRuns, edges: Array, strength: float) -> Cause | None:
    fits = line.could_start_at(edges[:-1]) & line.could_stop_at(edges[1:])
    if not fits.any():
        return None
    core, edges = int(fits.argmax()), np.unique(edges)
    axis, scale = (line.axis, 1) if line.axis is not None else (None, line.step)
    return Cause(
        "core",
        f"{_only(line, edges[core], edges[core + 1])}: the share of "
        f"core {core}, if {line.length:,} are split over {edges.size - 1} cores",
        strength,
        tiling=Tiling(
            core_edges={axis: tuple((edges[:-1] * scale).tolist())}, source="inferred"
        ),
    )


def _span(line: AxisRuns) -> str:
    return _only(line, line.starts[0], line.stops[0])


def _only(line: AxisRuns, start: int, stop: int) -> str:
    if stop == start + 1:
        return f"only number {start:,} of the {line.noun}"
    return f"only {line.noun} {start:,} to {stop - 1:,}"


def _blocks(case: Evidence, line: AxisRuns, is_idle: bool) -> Iterator[Cause]:
    """One aligned block of a finer split, or the shares of several cores."""
    start, stop = int(line.starts[0]), int(line.stops[0])
    rank, span = len(case.shape), _span(line)
    size = stop - start
    is_work = size * line.step >= 64 and (is_idle or line.is_outermost)
    if start % size == 0 and is_work and not line.is_suffix:
        summary = (
            f"{span}: block {start // size:,} of blocks of {size:,}, one core's work"
        )
        yield Cause("core", summary, 0.66, tiling=tiling_along(line, rank, block=size))
        return
    for cores in (
        [case.tiling.cores] if case.tiling.cores else USUAL_CORES[:9] * is_idle
    ):
        share, rest = divmod(line.length, cores)
        if share > 1 and not rest and start % share == 0 and stop % share == 0:
            summary = (
                f"{span}: the shares of cores {start // share} to {stop // share - 1}, "
                f"if {line.length:,} are split over {cores} cores"
            )
            tiling = tiling_along(line, rank, block=share)
            yield Cause("core", summary, 0.67, tiling=tiling)
            return
