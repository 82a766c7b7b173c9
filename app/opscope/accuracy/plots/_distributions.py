"""How the errors are spread: along each axis, by size, and over the golden's values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opscope.accuracy._chunk import Chunk
from opscope.accuracy._elements import map_blocks, spread
from opscope.accuracy.plots._errors import (
    WRONG,
    Box,
    Element,
    PairErrors,
    boxes,
    flat_indices,
    flat_of,
)
from opscope.base import Task
from opscope.tensors import Array

_PROFILE_BINS = 1024
_WORST = 200
_DENSITY_BINS = 112
_DENSITY_SAMPLE = 1 << 20
_EXPONENTS = 2049  # of float64, after the bin for 0
_EXPONENT_OF_ONE = 1023


class Profile(NamedTuple):
    """For each `step` indices of an axis: the mismatches, and the largest error."""

    step: int
    mismatches: Array
    largest: Array


class Histogram(NamedTuple):
    """`counts[i]` errors lie above half of ``2 ** powers[i]``, and up to it."""

    exact: int
    non_finite: int
    powers: Array
    counts: Array
    mismatches: Array


class Density(NamedTuple):
    """Counts by [actual, golden] in a sample, both from `low` to `high`.

    `wrong` has the golden's and the actual's row of values for the worst mismatches,
    which the sample may have missed.
    """

    low: float
    high: float
    counts: Array
    sampled: int
    wrong: Array


@dataclass(frozen=True, eq=False)
class Distributions:
    profiles: tuple[Profile, ...]
    absolute: Histogram
    ulps: Histogram
    density: Density
    worst: tuple[Element, ...]


class _Totals:
    def __init__(self, survey: PairErrors) -> None:
        self._survey = survey
        self.profiles = []
        for length in survey.shape or (1,):
            step = -(-length // _PROFILE_BINS)
            bins = -(-length // step)
            self.profiles.append(Profile(step, np.zeros(bins, int), np.zeros(bins)))
        self.histograms = np.zeros((2, 2, _EXPONENTS), int)  # measure, all or wrong
        self.worst = np.zeros(0, np.int64)

    def add_box(self, box: Box) -> None:
        survey = self._survey
        golden, actual = np.atleast_1d(survey.golden, survey.actual)
        chunk = Chunk(golden[box], actual[box], place=flat_indices(box, golden.shape))
        keys = survey.keys(chunk, "absolute")
        wrong = keys >= WRONG
        for axis, (step, mismatches, largest) in enumerate(self.profiles):
            others = tuple(other for other in range(keys.ndim) if other != axis)
            start = box[axis].start
            cuts = np.arange(-(start % step), keys.shape[axis], step).clip(0)
            bins = slice(start // step, start // step + cuts.size)
            mismatches[bins] += np.add.reduceat(wrong.sum(others), cuts)
            found = np.maximum.reduceat(chunk.d.max(others), cuts)
            np.maximum(largest[bins], found, out=largest[bins])
        for counts, measure in zip(self.histograms, ("absolute", "ulp"), strict=True):
            # One less, so that an exact power of two falls in the bin that it ends.
            bits = np.ravel(survey.errors(chunk, measure)).view(np.int64) - 1
            exponents = (bits >> 52) + 1
            counts[0] += np.bincount(exponents, minlength=_EXPONENTS)
            counts[1] += np.bincount(exponents[wrong.ravel()], minlength=_EXPONENTS)
        self._keep_worst(keys[(keys > flat_of(keys))])

    def add(self, other: "_Totals") -> None:
        for mine, theirs in zip(self.profiles, other.profiles, strict=True):
            np.add(mine.mismatches, theirs.mismatches, out=mine.mismatches)
            np.maximum(mine.largest, theirs.largest, out=mine.largest)
        self.histograms += other.histograms
        self._keep_worst(other.worst)

    def _keep_worst(self, keys: Array) -> None:
        if self.worst.size == _WORST:
            keys = keys[keys > self.worst[0]]
        self.worst = np.sort(np.concatenate([self.worst, keys]))[-_WORST:]


def distributions(survey: PairErrors, *, task: Task) -> Distributions:
    """For a tensor that is not empty."""
    work = boxes([range(length) for length in survey.shape or (1,)])

    def total_block(start: int, stop: int) -> _Totals:
        totals = _Totals(survey)
        for box in work[start:stop]:
            totals.add_box(box)
        return totals

    totals = _Totals(survey)
    for block in map_blocks(total_block, len(work), task, "Counting", 32):
        totals.add(block)
    absolute, ulps = map(_histogram, totals.histograms)
    worst = tuple(map(survey.element, flat_of(totals.worst[::-1]).tolist()))
    density = _density(survey, flat_of(totals.worst[totals.worst >= WRONG]))
    return Distributions(tuple(totals.profiles), absolute, ulps, density, worst)


def _histogram(counts: Array) -> Histogram:
    finite, wrong = counts[:, 1:-2]  # infinity, less one, falls in the last but one
    used = np.flatnonzero(finite)
    kept = np.arange(used[0], used[-1] + 1) if used.size else used
    powers = kept - _EXPONENT_OF_ONE + 1
    exact, non_finite = int(counts[0, 0]), int(counts[0, -2:].sum())
    return Histogram(exact, non_finite, powers, finite[kept], wrong[kept])


def _finite_pairs(survey: PairErrors, flat: Array) -> Array:
    pairs = np.stack(survey.values(flat, "absolute")[:2])
    return np.asarray(pairs[:, np.isfinite(pairs).all(0)])


def _density(survey: PairErrors, worst: Array) -> Density:
    pairs = _finite_pairs(survey, spread(survey.golden.size, _DENSITY_SAMPLE))
    wrong = _finite_pairs(survey, worst)
    low, high = survey.value_range
    # Follow the values beyond the usual range, but not as far as junk goes.
    reach = 2 * (high - low)
    seen = np.concatenate([pairs.ravel(), wrong.ravel(), [low, high]])
    low, high = (
        max(float(seen.min()), low - reach),
        min(float(seen.max()), high + reach),
    )
    shares = (pairs.clip(low, high) - low) / (high - low)
    column, row = np.minimum(shares * _DENSITY_BINS, _DENSITY_BINS - 1).astype(int)
    counts = np.bincount(row * _DENSITY_BINS + column, minlength=_DENSITY_BINS**2)
    counts = counts.reshape(_DENSITY_BINS, -1)
    return Density(low, high, counts, row.size, wrong.clip(low, high))
