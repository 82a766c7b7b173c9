"""Maps the tiling along one size, and finds by bisection where it changes."""

import itertools
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from opscope.tools.sweep._guide import CORES, KEY, PATH, Guide, Measures
from opscope.tools.sweep._records import Point

_RUNGS = 14
_COSTLY = 1 << 19  # elements at which a run takes about twice as long


class Feature(NamedTuple):
    """A measure; or with a `divisor`, the number of such tiles that it fills."""

    name: str
    divisor: str | int = 1

    def length(self, measures: Measures) -> int:
        divisor = self.divisor
        return measures.get(divisor, 0) if isinstance(divisor, str) else divisor

    def of(self, measures: Measures) -> int | None:
        length = self.length(measures)
        return (
            -(-measures[self.name] // length)
            if length > 0 and self.name in measures
            else None
        )


@dataclass(frozen=True)
class Line:
    """The points that differ from `anchor` in one size, a multiple of `step`."""

    anchor: Point
    axis: int
    low: int
    high: int
    step: int = 1

    def at(self, position: int) -> Point:
        return self.anchor.moved(self.axis, position * self.step)


@dataclass
class Edge:
    """The feature changes between two positions, which bisection brings together."""

    line: Line
    feature: Feature
    low: int
    high: int
    label: tuple[object, ...]
    is_drop: bool = False  # as when a tail starts again
    is_new: bool = True


def _rungs(line: Line, chance: random.Random) -> list[int]:
    """Evenly spread on a log scale. Some are round, since those may have own keys."""
    span, positions = line.high - line.low, {line.low, line.low + 1, line.high}
    for rung in range(_RUNGS):
        position = line.low + int((span + 1) ** ((rung + chance.random()) / _RUNGS))
        if position > 0 and chance.random() < 0.3:
            unit = 1 << max(position.bit_length() - chance.choice((1, 2, 3)), 0)
            position -= position % unit
        positions.add(position)
    positions.update(chance.randint(line.low, line.high) for _ in range(2))
    return sorted(at for at in positions if line.low <= at <= line.high)


class Edges:
    """Takes the kinds of edge in turn, so that none is left out for a commoner one."""

    def __init__(self, guide: Guide, chance: random.Random) -> None:
        self._guide, self._chance = guide, chance
        self._visits = Counter[tuple[object, ...]]()

    def along(self, line: Line, count: int) -> list[Edge]:
        """The `count` edges of the line that are least like those found so far."""
        line, rungs = self._ladder(line)
        self._guide.learn()
        measures = [self._guide.measures(line.at(at)) for at in rungs]
        features = dict(self._features(line, measures))
        costs = [1 + self._guide.space.elements(line.at(at)) / _COSTLY for at in rungs]
        scored = []
        for feature, weight in features.items():
            for at, (below, above) in enumerate(itertools.pairwise(measures)):
                low, high = rungs[at : at + 2]
                if edge := self._between(line, feature, low, high, below, above):
                    scored.append((weight / costs[at], self._chance.random(), edge))
        chosen: list[Edge] = []
        taken = Counter[object]()
        while scored and len(chosen) < count:
            best = max(
                scored,
                key=lambda s: (
                    s[0]
                    * (1 + s[1] / 4 * bool(self._visits[s[2].label]))
                    / (
                        1
                        + self._visits[s[2].label]
                        + 2 * taken[s[2].label]
                        + taken[s[2].low] / 2
                    )
                ),
            )
            scored.remove(best)
            chosen.append(edge := best[2])
            taken.update((edge.label, edge.low))
        self._bisect(chosen)
        for edge in chosen:
            edge.is_new = not self._visits[edge.label]
            below, above = (
                self._guide.measures(line.at(p)) for p in (edge.low, edge.high)
            )
            alike = (
                self._between(line, f, edge.low, edge.high, below, above)
                for f in features
            )
            self._visits.update({edge.label, *(e.label for e in alike if e)})
        return chosen

    def _ladder(self, line: Line) -> tuple[Line, list[int]]:
        """If tiling takes only multiples of a number, the line goes in such steps."""
        rungs = _rungs(line, self._chance)
        taken = self._guide.trials.accepted(map(line.at, rungs))
        sizes = {point.sizes[line.axis] for point in taken} - {0}
        if line.step > 1 or len(taken) == len(rungs) or (step := math.gcd(*sizes)) < 2:
            return line, rungs
        low, high = -(-line.low // step), line.high // step
        return self._ladder(replace(line, low=low, high=high, step=step))

    def _features(
        self, line: Line, measures: Sequence[Measures]
    ) -> Iterator[tuple[Feature, float]]:
        """Each with its weight; of those that are equal along the line, the first."""
        guide, seen = self._guide, set()
        names = [*dict.fromkeys(name for each in measures for name in each)]
        values = {name: [m[name] for m in measures if name in m] for name in names}
        sizes = [*guide.sizes, *guide.shares]
        fields = [name for name in names if name not in (*sizes, KEY, PATH, CORES)]
        lengths = [
            f
            for f in fields
            if 2 * len({*values[f]}) <= len(values[f]) and max(values[f]) > 1
        ]
        divisors: list[tuple[str | int, float]] = [(tile, 4) for tile in guide.tiles]
        divisors += ((name, 4 if max(values[name]) > 32 else 2) for name in lengths)
        divisors += [(CORES, 2), *((n, 2) for n in guide.constants(line.anchor))]
        divisors += ((name, 1) for name in fields if name not in lengths)
        weighted = [(Feature(KEY), 16.0), (Feature(PATH), 8), (Feature(CORES), 8)]
        weighted += ((Feature(name), 4) for name in fields)
        for name in (n for n in (*sizes, *fields) if len({*values.get(n, ())}) > 2):
            share = 1 if name in sizes else 0.5
            weighted += (
                (Feature(name, divisor), share * weight)
                for divisor, weight in divisors
                if share * weight >= 1
            )
        for feature, weight in weighted:
            lengths_of = (feature.length(m) for m in measures)
            signature = *(m.get(feature.name) for m in measures), *lengths_of
            if signature not in seen:
                seen.add(signature)
                yield feature, weight

    @staticmethod
    def _between(
        line: Line,
        feature: Feature,
        low: int,
        high: int,
        below: Measures,
        above: Measures,
    ) -> Edge | None:
        first, second = feature.of(below), feature.of(above)
        if first is None or second is None or first == second:
            return None
        if feature.name in (KEY, PATH):
            return Edge(line, feature, low, high, (feature, line.axis, first, second))
        is_plain = feature.divisor == 1 and feature.name != CORES
        # A field that keeps pace with the size changes everywhere, which is no edge.
        if is_plain and high > low + 1 and 2 * (second - first) > high - low:
            return None
        if feature.divisor != 1 and feature.length(below) < 2:
            return None
        is_drop, cores = second < first, min(below.get(CORES, 1), 2)
        stage = -1 if is_drop else min(first, 3)
        label = feature, line.axis, below.get(KEY), cores, stage
        return Edge(line, feature, low, high, label, is_drop)

    def _bisect(self, edges: Sequence[Edge]) -> None:
        guide, is_first = self._guide, True
        while wide := [edge for edge in edges if edge.high - edge.low > 1]:
            probes = [self._probes(edge, is_first) for edge in wide]
            is_first = False
            guide.trials.tile(
                [e.line.at(p) for e, own in zip(wide, probes, strict=True) for p in own]
            )
            for edge, own in zip(wide, probes, strict=True):
                for position in (p for p in own if edge.low < p < edge.high):
                    start, here = (
                        edge.feature.of(guide.measures(edge.line.at(p)))
                        for p in (edge.low, position)
                    )
                    is_past = here != start
                    if edge.is_drop and here is not None and start is not None:
                        is_past = here < start
                    if is_past:
                        edge.high = position
                    else:
                        edge.low = position

    def _probes(self, edge: Edge, is_first: bool) -> list[int]:
        """A count of tiles mostly changes where a straight line says that it will."""
        below, above = (
            self._guide.measures(edge.line.at(p)) for p in (edge.low, edge.high)
        )
        feature, middle = edge.feature, [(edge.low + edge.high) // 2]
        if not is_first or feature.divisor == 1 or edge.is_drop:
            return middle
        rise = above[feature.name] - below[feature.name]
        if rise <= 0:
            return middle
        room = -below[feature.name] % feature.length(below)
        last = edge.low + room * (edge.high - edge.low) // rise
        return [p for p in (last, last + 1) if edge.low < p < edge.high] or middle


def aimed(
    guide: Guide, point: Point, axis: int, name: str, target: int, modulus: int = 0
) -> Point | None:
    """A point on the line where a measure is `target`, if it goes on as it starts."""
    beside = point.moved(axis, point.sizes[axis] + 1)
    if not (guide.space.holds(point) and guide.space.holds(beside)):
        return None
    here, there = (guide.measures(p).get(name) for p in (point, beside))
    if here is None or there is None or here == there:
        return None
    slope, gap = there - here, target - here
    if gap % (common := math.gcd(slope, modulus)):
        return None
    if not modulus:
        return point.moved(axis, point.sizes[axis] + gap // slope)
    period = modulus // common
    size = point.sizes[axis] + gap // common * pow(slope // common, -1, period) % period
    return point.moved(axis, size - period * (size > guide.space.ranges[axis].high))
