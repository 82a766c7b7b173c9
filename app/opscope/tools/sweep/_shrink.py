"""Looks for a plainer case of a failure, until there is none nearby."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator

from opscope.tools.sweep._edges import Edges, Line
from opscope.tools.sweep._failures import Failure
from opscope.tools.sweep._guide import CORES, KEY, PATH, Guide
from opscope.tools.sweep._records import Point

_MAX_RUNS = 300
_BATCH = 6
_EDGES = 8
_MAX_FACTOR = 256


def shrink(guide: Guide, failure: Callable[[], Failure]) -> None:
    """`failure` gives it as it stands, with its smallest case so far."""
    trials, weight = guide.trials, guide.space.weight
    limit = len(trials.by_point) + _MAX_RUNS

    def improves(best: Point, candidates: Iterable[Point]) -> bool:
        inside = filter(guide.space.holds, set(candidates) - trials.by_point.keys())
        plainer = sorted((p for p in inside if weight(p) < weight(best)), key=weight)
        for start in range(0, len(plainer), _BATCH):
            if len(trials.by_point) < limit:
                trials.run(plainer[start : start + _BATCH])
            if failure().smallest.point != best:
                return True
        return False

    while len(trials.by_point) < limit:
        best = failure().smallest.point
        if not any(improves(best, way(guide, best)) for way in _WAYS):
            return


def _plainer_settings(guide: Guide, best: Point) -> Iterator[Point]:
    yield guide.space.smallest._replace(sizes=best.sizes)
    yield best._replace(values=())
    yield from (best.chosen(axis, 0) for axis in range(len(best.setting)))


def _least_sizes(guide: Guide, best: Point) -> Iterator[Point]:
    """Also with one size's factor moved to another, which keeps the element count."""
    ranges = guide.space.ranges
    yield best._replace(sizes=guide.space.smallest.sizes)
    for axis, of in enumerate(ranges):
        yield from (best.moved(axis, of.least + more) for more in range(3))
    for first, second in itertools.combinations(range(len(ranges)), 2):
        whole = best.sizes[first] * best.sizes[second]
        factors = range(
            max(ranges[first].least, 1), min(best.sizes[first], _MAX_FACTOR)
        )
        fitting = (
            f for f in factors if not whole % f and whole // f <= ranges[second].high
        )
        for factor in itertools.islice(fitting, 2):
            yield best.moved(first, factor).moved(second, whole // factor)


def _same_tails(guide: Guide, best: Point) -> Iterator[Point]:
    measures, block = guide.measures(best), guide.space.block(best)
    fields = (
        v for name, v in measures.items() if name not in (KEY, PATH, *guide.sizes)
    )
    lengths = {
        *fields,
        *guide.tiles,
        *guide.constants(best),
        block,
        block * measures.get(CORES, 1),
    }
    for axis, size in enumerate(best.sizes):
        for length in (n for n in lengths if 1 < n < size):
            sizes = size % length, size % length + length, size - length
            yield from (best.moved(axis, each) for each in sizes)


def _first_edges(guide: Guide, best: Point) -> Iterator[Point]:
    """Below it on each line through it, and on each line through the least sizes."""
    space, edges = guide.space, Edges(guide, random.Random(0))
    least = best._replace(sizes=space.smallest.sizes)
    for axis, of in enumerate(space.ranges):
        reach = min(of.high, max(space.elements(best), best.sizes[axis]))
        for anchor, high in {best: best.sizes[axis], least: reach}.items():
            for edge in edges.along(Line(anchor, axis, of.low, high), _EDGES):
                yield from (edge.line.at(edge.low + offset) for offset in (0, 1))


def _steps_down(guide: Guide, best: Point) -> Iterator[Point]:
    for axis, size in enumerate(best.sizes):
        room = size - guide.space.ranges[axis].low
        yield from (best.moved(axis, size - (1 << n)) for n in range(room.bit_length()))


_WAYS = (_plainer_settings, _least_sizes, _first_edges, _same_tails, _steps_down)
