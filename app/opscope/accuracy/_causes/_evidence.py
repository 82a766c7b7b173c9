"""The evidence that every test of a cause works from: bounded samples of a pair."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from opscope.accuracy._causes._tuning import (
    COHESIVE,
    FAINT,
    FEWEST_CONSTANT,
    NEARLY_ALL,
    POSITIONS,
    RUN,
    SLIGHT,
    VALUES,
)
from opscope.accuracy._context import Context, Tiling
from opscope.accuracy._elements import distinct, spread, take, widen
from opscope.accuracy._mask import Mask
from opscope.accuracy._region import Region
from opscope.accuracy._scale import sampled_elements
from opscope.accuracy._systematic import SystematicError, systematic_error
from opscope.accuracy._tolerance import Tolerance
from opscope.base import Task
from opscope.tensors import Array, dtype_of

if TYPE_CHECKING:
    from opscope.accuracy._causes._readings import Reading

Plot = Literal["mask", "actual", "relative", "ulp", "density"]

PLACES = ("tail", "core", "short-copy", "overrun", "index-wrap")


@dataclass(frozen=True)
class Cause:
    """`summary` gives the evidence; the other fields say how to show it.

    `strength` orders causes, on the scale of `_tuning`. `region` holds the fault.
    """

    kind: str
    summary: str
    strength: float = 0.0
    plot: Plot = "mask"
    tiling: Tiling | None = field(default=None, hash=False)
    reading: "Reading | None" = None
    region: Region | None = None


class Band(NamedTuple):
    """Some `indices` of an axis with `step` elements to each; or all others.

    It may be cut from an `outer` band along another axis.
    """

    length: int
    step: int
    indices: range
    inside: bool = True
    outer: "Band | None" = None

    def holds(self, flat: Array) -> Array:
        index = flat // self.step % self.length
        within = (index >= self.indices.start) & (index < self.indices.stop)
        if self.outer:
            within &= self.outer.holds(flat)
        return np.asarray(within == self.inside)


class Elements(NamedTuple):
    """Flat indices, and the golden's and the actual's values there."""

    flat: Array
    g: Array
    a: Array

    def where(self, keep: Array) -> "Elements":
        return Elements(self.flat[keep], self.g[keep], self.a[keep])

    def thinned(self, count: int) -> "Elements":
        return self.where(spread(self.flat.size, count))

    def finite(self) -> "Elements":
        return self.where(np.isfinite(self.g) & np.isfinite(self.a))


@dataclass(eq=False)
class Evidence:
    """`tolerance` made the `mask`. `found` holds the causes named so far.

    With a `band`, only the elements that it holds are looked at.
    """

    golden: Array
    actual: Array
    tolerance: Tolerance
    mask: Mask
    context: Context
    task: Task
    band: Band | None = None
    found: list[Cause] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.shape, self.size = self.golden.shape, self.golden.size
        self.count = self.mask.count
        if self.band and self.count:
            sampled = min(self.count, POSITIONS)
            self.count = self.count * self.positions.size // sampled
        self.dtype = self.tolerance.dtype
        self.element_bytes = dtype_of(self.actual).bits / 8
        self.tiling = self.context.tiling or Tiling()

    def _within(self, flat: Array) -> Array:
        return flat[self.band.holds(flat)] if self.band else flat

    def is_wrong(self, flat: Array) -> Array:
        wrong = self.mask.contains(flat)
        return np.asarray(wrong & self.band.holds(flat)) if self.band else wrong

    def sample(self, flat: Array) -> Elements:
        return Elements(
            flat, *(widen(take(x, flat)) for x in (self.golden, self.actual))
        )

    @cached_property
    def positions(self) -> Array:
        """The mismatches' flat indices, evenly thinned if there are very many."""
        return self._within(self.mask.sample(POSITIONS))

    @cached_property
    def wrong(self) -> Elements:
        """Mismatches; if very many, in short runs, so that neighbours are kept."""
        if self.count <= VALUES:
            return self.sample(self.positions)
        anchors = self.positions[spread(self.positions.size, VALUES // RUN)]
        flat = distinct(np.add.outer(anchors, np.arange(RUN)).reshape(-1))
        flat = flat[flat < self.size]
        return self.sample(flat[self.is_wrong(flat)])

    @cached_property
    def overall(self) -> Elements:
        is_inside = self.band and self.band.inside  # too few for a sample of its own
        flat = spread(self.size, VALUES)
        return self.sample(flat if is_inside else self._within(flat))

    @cached_property
    def right(self) -> Elements:
        flat = self._within(self.overall.flat)
        return self.sample(flat[~self.mask.contains(flat)])

    @cached_property
    def filler(self) -> float | None:
        """The one value that nearly all mismatches hold, if there is one."""
        values, counts = np.unique(self.wrong.a, return_counts=True)
        if not self.count or counts.max() < NEARLY_ALL * counts.sum():
            return None
        value = complex(values[counts.argmax()]).real + 0.0  # never -0
        if self.count >= FEWEST_CONSTANT or value == 0 or np.isnan(value):
            return value
        held = take(self.actual, self.wrong.flat[:1]).tobytes()
        return value if len(held) > 1 and len(set(held)) == 1 else None  # as by memset

    @cached_property
    def cohesion(self) -> float:
        """The chance that a mismatch's neighbour, along the best axis, is one too."""
        flat, best, stride = self.wrong.thinned(4096).flat, 0.0, 1
        for length in reversed(self.shape):
            inside = flat[flat + stride < self.size]
            if length > 1 and inside.size:
                best = max(best, self.is_wrong(inside + stride).sum() / flat.size)
            stride *= length
        return best

    @cached_property
    def is_slight(self) -> bool:
        """Whether the mismatches, if any, are but little beyond their limits."""
        flat, g, a = self.wrong
        near = np.abs(a - g) <= SLIGHT * self.tolerance.limit(g, flat)
        return bool(self.tolerance.noise) and (not flat.size or mostly(near, 0.95))

    @cached_property
    def is_faint(self) -> bool:
        """Whether an ill-conditioned computation in float32 might err as much."""
        _, g, a = self.wrong if self.is_regional else self.overall.finite()
        is_wide = self.dtype.is_float and self.dtype.bits > 16
        knows_less = self.context.noise is None and self.is_slight
        return is_wide and knows_less and rms(a - g) < FAINT * rms(g)

    @cached_property
    def systematic(self) -> SystematicError | None:
        """Not sought among gross errors, of which it would see a skewed part."""
        if not self.is_slight:
            return None
        flat = self._within(sampled_elements(self.golden))
        return systematic_error(self.golden, self.actual, self.tolerance, flat)

    @cached_property
    def region(self) -> Region:
        """Where the fault is: the whole tensor, if the mismatches lie about singly."""
        whole = Region(self.shape, tuple(map(range, self.shape)))
        if self.systematic and (self.systematic.region or not self.is_regional):
            return self.systematic.region or whole
        if self.count == 1 or (self.count and self.is_regional):
            return Region.around(self.positions, self.shape)
        return whole

    @property
    def is_regional(self) -> bool:
        """Whether the mismatches form regions, rather than lying about singly."""
        return self.is_located or (self.cohesion >= COHESIVE and self.count >= 4)

    @property
    def is_located(self) -> bool:
        return self.has(*PLACES)

    def has(self, *kinds: str, strength: float = 0.0) -> bool:
        return any(c.kind in kinds and c.strength >= strength for c in self.found)

    def same(self, wanted: Array, got: Array) -> Array:
        return self.tolerance.accepts(wanted, got)

    def beyond_chance(self, wanted: Array, got: Array) -> bool:
        """Whether so many pairs would hardly match if they were paired at random."""
        shuffled = np.random.default_rng(0).permutation(got)
        chance = (self.same(wanted, shuffled).sum() + 1) / (got.size + 2)
        return bool(chance < 0.75 and got.size * -np.log2(chance) >= 8)


Test = Callable[[Evidence], Iterable[Cause]]


def mostly(flags: Array, share: float = NEARLY_ALL) -> bool:
    return bool(flags.size and flags.mean() >= share)


def rms(values: Array) -> float:
    """A NumPy float, so that dividing by it gives Inf or NaN, and never raises."""
    return np.float64(np.sqrt(np.mean(np.abs(values) ** 2)) if values.size else 0)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
