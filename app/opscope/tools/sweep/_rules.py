"""The rule of a failure: fitted to the runs, and then tried on what it predicts."""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opscope.tools.sweep._edges import aimed
from opscope.tools.sweep._failures import Failure
from opscope.tools.sweep._guide import CORES, KEY, PATH, Guide, Measures
from opscope.tools.sweep._records import Point

_ATTEMPTS = 5
_PROBES = 4  # for each end of each term
_MIN_FOR_TWO = 8  # failures; fewer would fit some pair of terms by chance
_MAX_PROBED = 1 << 20  # elements


class Term(NamedTuple):
    """A measure, or its remainder, lies from `low` to `high`. A remainder may wrap."""

    name: str
    low: int | None
    high: int | None
    modulus: int = 0

    @property
    def ends(self) -> list[tuple[int, int]]:
        """Each with the way out."""
        ends = (self.low, -1), (self.high, 1)
        return [(end, out) for end, out in ends if end is not None]

    @property
    def intricacy(self) -> float:
        is_stretch = len(self.ends) > 1 and self.low != self.high
        return self.modulus.bit_length() / 16 if self.modulus else is_stretch

    def holds(self, measures: Measures) -> bool:
        if (value := measures.get(self.name)) is None:
            return False
        low = value if self.low is None else self.low
        high = value if self.high is None else self.high
        if self.modulus:
            return (value - low) % self.modulus <= (high - low) % self.modulus
        return low <= value <= high

    def __str__(self) -> str:
        name, low, high, modulus = self
        if modulus and (low, high) in ((0, 0), (1, modulus - 1)):
            return f"{name} is {'not ' * bool(low)}a multiple of {modulus}"
        if modulus:
            name += f", mod {modulus}," if " " in name else f" mod {modulus}"
        if low is None or high is None:
            return (
                f"{name} is {f'at most {high}' if low is None else f'at least {low}'}"
            )
        if low > high:
            return f"{name} is not {high + 1}{f' to {low - 1}' * (low > high + 2)}"
        return f"{name} is {low}{f' to {high}' * (low < high)}"


@dataclass(frozen=True)
class Rule:
    """With a `scope`, it says nothing of the points outside that."""

    terms: tuple[Term, ...]
    scope: Term | None = None

    def __str__(self) -> str:
        when = f"when {' and '.join(map(str, self.terms))}"
        where = f"where {self.scope}, " if self.scope else ""
        return f"{where}fails {when if self.terms else 'at every size'}"


def _terms(name: str, values: set[int], moduli: Sequence[int]) -> Iterator[Term]:
    """The tightest of each form that holds for all these values."""
    low, high = min(values), max(values)
    if low == high:
        yield Term(name, low, high)
    elif name != KEY:
        yield from (
            Term(name, low, None),
            Term(name, None, high),
            Term(name, low, high),
        )
    for modulus in moduli if name not in (KEY, CORES) else ():
        rests = sorted({value % modulus for value in values})
        gaps = np.diff([*rests, rests[0] + modulus])
        if gaps.max() > 1 and len({value // modulus for value in values}) > 1:
            at = int(gaps.argmax())
            yield Term(name, rests[(at + 1) % len(rests)], rests[at], modulus)


class RuleFinder:
    """`failure` gives it as it stands, since each probe may add to its runs."""

    def __init__(self, guide: Guide, failure: Callable[[], Failure]) -> None:
        self._guide, self._space, self._failure = guide, guide.space, failure
        self._start = failure().smallest.point
        self._chance = random.Random(0)

    def find(self) -> Rule | None:
        self._stretch()
        rule = self._fitted()
        for _ in range(_ATTEMPTS):
            if not rule:
                break
            self._run(self._probes(rule))
            if rule == (rule := self._fitted()):
                return rule if rule and all(map(self._is_pinned, rule.terms)) else None
        return None

    def _is_pinned(self, term: Term) -> bool:
        """Whether a run lies just outside each of its ends, if there is any room."""
        wrong, right = (
            [self._guide.measures(p).get(term.name, 0) for p in rows]
            for rows in self._rows()
        )
        step = math.gcd(*wrong, *right, term.modulus)
        wanted = {end + out * step for end, out in term.ends}
        if term.modulus:
            return {n % term.modulus for n in wanted} <= {
                n % term.modulus for n in right
            }
        seen = [*wrong, *right]
        return term.name == KEY or {
            n for n in wanted if min(seen) <= n <= max(seen)
        } <= {*right}

    def _run(self, points: Sequence[Point]) -> None:
        size = max(_MAX_PROBED, 2 * self._space.elements(self._start))
        inside = filter(self._space.holds, points)
        self._guide.trials.run(p for p in inside if self._space.elements(p) <= size)

    def _moduli(self) -> list[int]:
        guide, measures = self._guide, self._guide.measures(self._start)
        own = (
            v
            for name, v in measures.items()
            if name not in (KEY, PATH, *guide.sizes, *guide.shares)
        )
        lengths = {*own, *guide.tiles, *guide.constants(self._start)}
        blocks = self._space.block(self._start) * measures.get(CORES, 1)
        powers = (1 << n for n in range(1, 14))
        return sorted(
            {*lengths, *(2 * n for n in guide.tiles), blocks, *powers}
            - {0, 1}
            - {n for n in lengths if n < 0}
        )

    def _stretch(self) -> None:
        """Finds where the first stretch of failures ends, and if it comes again."""
        start = self._start
        for axis, low in enumerate(start.sizes):
            size, step, high = low, 1, self._space.ranges[axis].high + 1
            while high - low > 1:
                middle = low + step if low + step < high else (low + high) // 2
                self._run([point := start.moved(axis, middle)])
                if point in self._failure().points:
                    low, step = middle, 2 * step
                else:
                    high = middle
            self._run([start.moved(axis, size + modulus) for modulus in self._moduli()])

    def _rows(self) -> tuple[list[Point], list[Point]]:
        """Those with the failure and those without, where only the sizes differ."""
        start, elements = self._start, self._space.elements
        failed, trials = self._failure().points, self._guide.trials.by_point
        alike = [
            point
            for point in trials
            if point[1:] == start[1:] and (elements(point) or not elements(start))
        ]
        others = (p for p in alike if p not in failed and trials[p].outcome.is_complete)
        return [point for point in alike if point in failed], list(others)

    def _fitted(self) -> Rule | None:
        guide, first = self._guide, self._guide.measures(self._start)
        wrong, right = ([*map(guide.measures, points)] for points in self._rows())
        scopes = (Term(n, first[n], first[n]) for n in (KEY, CORES) if n in first)
        for scope in (None, *scopes):
            own = [
                [m for m in rows if not scope or scope.holds(m)]
                for rows in (wrong, right)
            ]
            if (terms := self._separating(*own)) is not None:
                return Rule(terms, scope)
        return None

    def _separating(
        self, wrong: list[Measures], right: list[Measures]
    ) -> tuple[Term, ...] | None:
        """The plainest term, or pair of terms, that tells the two apart."""
        if not right:
            return () if len(wrong) > 1 else None
        guide, moduli = self._guide, self._moduli()
        plain = [*guide.sizes, KEY, *guide.shares, CORES]
        names = [
            n
            for n in dict.fromkeys([*plain, *wrong[0]])
            if n != PATH and all(n in m for m in wrong)
        ]
        terms = [t for n in names for t in _terms(n, {m[n] for m in wrong}, moduli)]
        passes = np.array(
            [[term.holds(m) for m in right] for term in terms], np.float32
        )
        for term in (t for t, row in zip(terms, passes, strict=True) if not row.any()):
            return (term,)
        ranks = np.array([2 * names.index(t.name) + t.intricacy for t in terms])
        costs = np.where(passes @ passes.T == 0, np.add.outer(ranks, ranks), np.inf)
        if len(wrong) < _MIN_FOR_TWO or np.isinf(costs.min()):
            return None
        return tuple(terms[at] for at in np.unravel_index(costs.argmin(), costs.shape))

    def _somewhere(self, wrong: Sequence[Point]) -> Point:
        """Near a failure, far from one, or with its elements in another shape."""
        chance, ranges, point = (
            self._chance,
            self._space.ranges,
            self._chance.choice(wrong),
        )
        axis, other = chance.randrange(len(ranges)), chance.randrange(len(ranges))
        size, low, high = point.sizes[axis], ranges[axis].least, ranges[axis].high
        if axis != other and chance.random() < 0.6:
            factor = chance.choice((2, 3, 5, 7))
            shaped = point.moved(axis, size // factor + 1)
            shaped = shaped.moved(other, point.sizes[other] * factor)
            if self._space.holds(shaped):
                return shaped
        if size > 0 and chance.random() < 0.5:
            low, high = max(low, size // 2), min(high, 2 * size + 2)
        return point.moved(axis, chance.randint(low, high))

    def _at(self, term: Term, target: int, wrong: Sequence[Point]) -> Iterator[Point]:
        for _ in range(4 * _PROBES):
            point: Point | None = self._somewhere(wrong)
            axis = self._chance.randrange(len(self._space.ranges))
            for _ in range(2):  # a core's share does not go straight
                point = point and aimed(
                    self._guide, point, axis, term.name, target, term.modulus
                )
            if point and self._space.holds(point):
                yield point

    def _probes(self, rule: Rule) -> list[Point]:
        """At both sides of each end, and all over the ranges."""
        scope, measures = rule.scope, self._guide.measures
        wrong = [p for p in self._rows()[0] if not scope or scope.holds(measures(p))]
        probes = [self._somewhere(wrong) for _ in range(2 * _PROBES)]
        for term in rule.terms:
            for target in (end + step for end, out in term.ends for step in (0, out)):
                probes += itertools.islice(self._at(term, target, wrong), _PROBES)
        return probes
