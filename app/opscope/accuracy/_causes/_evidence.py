"""The evidence that every test of a cause works from: bounded samples of a pair."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from opscope.accuracy._context import Context, Tiling
from opscope.accuracy._elements import spread, take, widen
from opscope.accuracy._mask import Mask
from opscope.accuracy._tolerance import Tolerance
from opscope.base import Task
from opscope.tensors import Array, dtype_of

if TYPE_CHECKING:
    from opscope.accuracy._causes._readings import Reading

Plot = Literal["mask", "actual", "relative", "ulp", "density"]

PLACES = ("tail", "core", "short-copy", "overrun", "index-wrap")
NEARLY_ALL = 0.9  # of the mismatches, for a cause to be named
_POSITIONS = 1 << 17
_VALUES = 1 << 15
_WINDOW = 32


@dataclass(frozen=True)
class Cause:
    """`summary` gives the evidence; the other fields say how to show it.

    `strength` orders causes: 1 if undoing it makes the whole result pass, about 0.9
    for a signature that fits exactly, and under 0.7 for one that others share.
    """

    kind: str
    summary: str
    strength: float = 0.0
    plot: Plot = "mask"
    tiling: Tiling | None = field(default=None, hash=False)
    reading: "Reading | None" = None


class Sample(NamedTuple):
    """Flat indices, and the golden's and the actual's values there."""

    flat: Array
    g: Array
    a: Array

    def where(self, keep: Array) -> "Sample":
        return Sample(self.flat[keep], self.g[keep], self.a[keep])

    def thinned(self, count: int) -> "Sample":
        return self.where(spread(self.flat.size, count))

    def finite(self) -> "Sample":
        return self.where(np.isfinite(self.g) & np.isfinite(self.a))


@dataclass(eq=False)
class Evidence:
    """`tolerance` made the `mask`. `found` holds the causes named so far."""

    golden: Array
    actual: Array
    tolerance: Tolerance
    mask: Mask
    context: Context
    task: Task
    found: list[Cause] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.shape, self.size = self.golden.shape, self.golden.size
        self.count = self.mask.count
        self.dtype = self.tolerance.dtype
        self.element_bytes = dtype_of(self.actual).bits / 8
        self.tiling = self.context.tiling or Tiling()

    def sample(self, flat: Array) -> Sample:
        return Sample(flat, *(widen(take(x, flat)) for x in (self.golden, self.actual)))

    @cached_property
    def positions(self) -> Array:
        """The mismatches' flat indices, evenly thinned if there are very many."""
        return self.mask.sample(_POSITIONS)

    @cached_property
    def wrong(self) -> Sample:
        """Mismatches; if very many, in short runs, so that neighbours are kept."""
        if self.count <= _VALUES:
            return self.sample(self.positions)
        anchors = self.positions[spread(self.positions.size, _VALUES // _WINDOW)]
        flat = distinct(np.add.outer(anchors, np.arange(_WINDOW)).reshape(-1))
        flat = flat[flat < self.size]
        return self.sample(flat[self.mask.contains(flat)])

    @cached_property
    def overall(self) -> Sample:
        return self.sample(spread(self.size, _VALUES))

    @cached_property
    def right(self) -> Sample:
        return self.overall.where(~self.mask.contains(self.overall.flat))

    @cached_property
    def filler(self) -> float | None:
        """The one value that nearly all mismatches hold, if there is one."""
        values, counts = np.unique(self.wrong.a, return_counts=True)
        if counts.max() < NEARLY_ALL * counts.sum():
            return None
        return complex(values[counts.argmax()]).real + 0.0  # never -0

    @cached_property
    def cohesion(self) -> float:
        """The chance that a mismatch's neighbour, along the best axis, is one too."""
        flat, best, stride = self.wrong.thinned(4096).flat, 0.0, 1
        for length in reversed(self.shape):
            inside = flat[flat + stride < self.size]
            if length > 1 and inside.size:
                best = max(best, self.mask.contains(inside + stride).sum() / flat.size)
            stride *= length
        return best

    @property
    def is_regional(self) -> bool:
        """Whether the mismatches form regions, rather than lying about singly."""
        return self.is_located or (self.cohesion >= 0.4 and self.count >= 4)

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


def distinct(indices: Array) -> Array:
    """`np.unique`, which hashes, takes ten times as long on nearly sorted indices."""
    ordered = np.sort(indices)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
