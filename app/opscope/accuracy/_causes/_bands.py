"""Parting two faults: a solid band of mismatches, and whatever lies outside it."""

import math
from collections.abc import Iterator

import numpy as np

from opscope.accuracy._causes import _tuning as tuning
from opscope.accuracy._causes._evidence import Band, Evidence
from opscope.accuracy._causes._lines import runs_of
from opscope.tensors import Array


def bands_of(case: Evidence) -> Iterator[Band]:
    """Those of one value first, then of gross errors, then of any mismatches."""
    flat, g, a = case.sample(case.positions)
    values, counts = np.unique(a, return_counts=True)
    commonest = values[counts.argmax()]
    marks = (
        np.isnan(a) if np.isnan(commonest) else a == commonest,
        ~(np.abs(a - g) < tuning.GROSS * np.abs(g)),
        np.ones(flat.size, np.bool_),
    )
    rank, seen = len(case.shape), set()
    spans = [(0, n) for n in range(1, rank)] + [(n, n + 1) for n in range(rank)]
    for marked in marks:
        for first, last in dict.fromkeys(spans):
            length, step = (
                math.prod(case.shape[first:last]),
                math.prod(case.shape[last:]),
            )
            band = _densest(case, flat[marked], length, step)
            if band and band not in seen:
                seen.add(band)
                yield _narrowed(case, flat[marked], band, range(last, rank))


def _narrowed(case: Evidence, flat: Array, band: Band, axes: range) -> Band:
    """To a box, if the mismatches fill only a part of the band."""
    flat = flat[band.holds(flat)]
    for axis in axes:
        step = math.prod(case.shape[axis + 1 :])
        if part := _densest(case, flat, case.shape[axis], step, band):
            return part
    return band


def _densest(
    case: Evidence, flat: Array, length: int, step: int, outer: Band | None = None
) -> Band | None:
    if flat.size < tuning.FEWEST_IN_A_FAULT:
        return None
    indices, counts = np.unique(flat // step % length, return_counts=True)
    density = counts * (case.count / case.positions.size) / (case.size / length)
    if outer:
        density *= outer.length / len(outer.indices)
    dense = indices[density >= max(tuning.BAND_DENSITY, density.max() / 2)]
    if not dense.size:
        return None
    starts, stops, _ = runs_of(dense)
    longest = np.argmax(stops - starts)
    band = Band(length, step, range(starts[longest], stops[longest]), outer=outer)
    is_solid = band.holds(flat).sum() >= tuning.FEWEST_IN_A_FAULT
    return (
        band if is_solid and len(band.indices) <= tuning.WIDEST_BAND * length else None
    )
