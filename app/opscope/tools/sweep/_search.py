"""Which points to run next: around the edges of the tiling, and some by chance."""

import itertools
import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from opscope.tools.sweep._edges import Edge, Edges, Line, aimed
from opscope.tools.sweep._guide import Guide
from opscope.tools.sweep._records import Point
from opscope.tools.sweep._space import MAX_ELEMENTS

_EDGES_A_LINE = 6
_MAX_LINES = 8  # in one batch
_RANDOM_A_LINE = 2
_SMALL, _ALLOWANCE = 1 << 18, 1 << 17  # elements; each run adds the allowance
_ORDINARY = 1 << 10  # elements of a run with odd values
_MAX_EMPTY = 3  # runs with no element, which are all much the same
_MAX_IDLE = 12
_MAX_LISTED, _LISTED_A_BATCH = 50_000, 256
_ODD_VALUES = {"special": ("float", "int", "uint"), "wide": ("float",)}


class Search:
    """The batches depend on the seed and on earlier outcomes, and on nothing else."""

    def __init__(self, guide: Guide, seed: int) -> None:
        self._guide, self._space, self._trials = guide, guide.space, guide.trials
        self._chance = random.Random(seed)
        self._edges = Edges(guide, self._chance)
        self._anchors: list[Point] = []
        self._edge_sizes: list[list[int]] = [[] for _ in self._space.ranges]
        self._regimes: set[object] = set()
        self._oddly_run: set[object] = set()
        self._empty = Counter[tuple[int, ...]]()
        self._spent = 0
        self._looked_at = 0  # tilings

    def batches(self) -> Iterator[list[Point]]:
        smallest = self._space.smallest
        yield self._worth_running([smallest])
        axes = [at for at, r in enumerate(self._space.ranges) if r.low < r.high]
        around = [self._around(smallest, axis) for axis in axes[::-1]]
        nearest = 2 * _EDGES_A_LINE
        yield self._worth_running(p for points in around for p in points[:nearest])
        yield self._worth_running(self._corners())
        yield self._worth_running([*self._odd_values(), *itertools.chain(*around)])
        ranges, idle = self._space.ranges, 0
        spans = [math.log(1 + ranges[at].high - ranges[at].low) ** 2 for at in axes]
        rest = self._all()
        for number in itertools.count(1):
            points = [*self._new_regimes(), *self._odd_values()]
            for _ in range(min(number, _MAX_LINES)):
                if axes:
                    points += self._around(
                        self._anchor(), *self._chance.choices(axes, spans)
                    )
                points += (
                    self._random(self._chance.randint) for _ in range(_RANDOM_A_LINE)
                )
                points += (self._crossing() for _ in range(_RANDOM_A_LINE))
            batch = self._worth_running(points)
            if self._size() <= _MAX_LISTED and len(batch) < len(points) / 4 + 1:
                # Its edges are nearly used up, so a small space is worked through.
                if not (more := list(itertools.islice(rest, _LISTED_A_BATCH))):
                    yield batch + self._worth_running(self._odd_values())
                    return
                batch += self._worth_running(p for p in more if p not in batch)
            elif (idle := 0 if batch else idle + 1) > _MAX_IDLE:
                return
            yield batch

    def _worth_running(self, points: Iterable[Point]) -> list[Point]:
        """Large ones only for a key of their own, or as the small ones pay for them."""
        known, batch = self._trials.by_point, list[Point]()
        for point in self._trials.accepted(p for p in points if p not in known):
            (tiled,), size = self._trials.tile([point]), self._space.elements(point)
            size, regime = size and max(size, tiled.elements), (tiled.key, tiled.path)
            is_paid = self._spent + size <= (len(known) + len(batch)) * _ALLOWANCE
            is_first = regime not in self._regimes
            self._empty[point.setting] += not size
            if not size and self._empty[point.setting] > _MAX_EMPTY:
                continue
            if size <= _SMALL or (size <= MAX_ELEMENTS and (is_paid or is_first)):
                self._regimes.add(regime)
                self._spent += size * (size > _SMALL)
                batch.append(point)
        self._anchors += (
            p for p in batch if not p.values and 0 < self._space.elements(p) <= _SMALL
        )
        return batch

    def _around(self, anchor: Point, axis: int) -> list[Point]:
        of = self._space.ranges[axis]
        edges = self._edges.along(Line(anchor, axis, of.low, of.high), _EDGES_A_LINE)
        nearest = [e.line.at(at) for e in edges for at in (e.high, e.low)]
        for edge in (edge for edge in edges if edge.is_new):
            sizes = (edge.line.at(at).sizes[axis] for at in (edge.high, edge.low))
            self._edge_sizes[axis] += sizes
        beside = (point for edge in edges for point in self._beside(edge))
        return [
            *nearest,
            *beside,
            *(p for edge in edges for p in self._elsewhere(edge)),
        ]

    def _elsewhere(self, edge: Edge) -> Iterator[Point]:
        """With the other sizes anywhere, and at edges of their own: for two tails."""
        chance, axis = self._chance, edge.line.axis
        size = edge.line.at(chance.choice((edge.high, edge.high, edge.low))).sizes[axis]
        for draw in (self._random(chance.randint), self._crossing()):
            yield draw.moved(axis, size)._replace(setting=edge.line.anchor.setting)

    def _crossing(self) -> Point:
        """The edges that were found first are the weightiest, and come up most."""
        point = self._random(self._spread)
        for axis, sizes in enumerate(self._edge_sizes):
            if sizes:
                point = point.moved(
                    axis, sizes[int(len(sizes) * self._chance.random() ** 3)]
                )
        return point

    def _beside(self, edge: Edge) -> Iterator[Point]:
        block, line = self._space.block(edge.line.anchor), edge.line
        offsets = [2, -1, block - 1, block, block + 1, 1 - block, -block]
        if not edge.is_new:
            offsets = [
                self._chance.choice(offsets),
                self._chance.randint(-block, block),
            ]
        yield from (line.at(edge.low + offset) for offset in offsets)
        # A product of sizes steps over the edge, and has a tail of 1 only elsewhere.
        start = line.at(edge.low)
        length = edge.feature.length(self._guide.measures(start))
        for tail in (1, 0, length - 1) * (length > 2 and line.step == 1):
            if point := aimed(
                self._guide, start, line.axis, edge.feature.name, tail, length
            ):
                yield point

    def _corners(self) -> Iterator[Point]:
        """Each end of each range, and each option at a small and at a middling size."""
        space, smallest = self._space, self._space.smallest
        middling = self._random(
            lambda low, high: min(low + math.isqrt(high - low) | 1, high)
        )
        for base in (smallest, middling._replace(setting=smallest.setting)):
            for axis, of in enumerate(space.ranges):
                yield from (base.moved(axis, size) for size in (of.low, 1, 2, of.high))
        yield space.largest
        plain = [p for p in self._anchors if not any(p.setting)] or [smallest]
        for base in (plain[0], max(plain, key=space.elements)):
            for axis, options in enumerate(space.axes):
                yield from (base.chosen(axis, at) for at in range(len(options)))

    def _new_regimes(self) -> list[Point]:
        """The least point of each key and path that mapping has met and no run has."""
        least: dict[object, Point] = {}
        for point, tiled in itertools.islice(
            self._trials.tilings.items(), self._looked_at, None
        ):
            if (
                not tiled.refusal
                and (regime := (tiled.key, tiled.path)) not in self._regimes
            ):
                least[regime] = min(
                    least.get(regime, point), point, key=self._space.elements
                )
        self._looked_at = len(self._trials.tilings)
        return list(least.values())

    def _odd_values(self) -> Iterator[Point]:
        """Once for each key and dtype, at a point that has passed with plain ones."""
        space = self._space
        enough = min(_ORDINARY // 16, space.elements(space.largest))
        fresh = (
            trial
            for trial in self._trials.by_point.values()
            if trial.outcome.status == "pass"
            and (trial.tiled.key, trial.point.setting) not in self._oddly_run
            and not any(
                o.attributes or "cores" in o.choices for o in space.options(trial.point)
            )
            and space.elements(trial.point) >= enough
        )
        for point, tiled, outcome in sorted(
            fresh, key=lambda t: abs(space.elements(t.point) - _ORDINARY)
        ):
            if (tiled.key, point.setting) not in self._oddly_run:
                self._oddly_run.add((tiled.key, point.setting))
                for name, suited in _ODD_VALUES.items():
                    if any(
                        values := tuple(name * (k in suited) for k in outcome.kinds)
                    ):
                        yield point._replace(values=values)

    def _setting(self) -> tuple[int, ...]:
        """Mostly the user's own, but for the ranges that are lists."""
        chance, axes = self._chance, self._space.axes
        return tuple(
            chance.randrange(len(axis))
            if axis[0].words
            or chance.random() < (0.6 if axis[0].dtypes else 0.6 / len(axes))
            else 0
            for axis in axes
        )

    def _random(self, draw: Callable[[int, int], int]) -> Point:
        return Point(
            tuple(draw(r.least, r.high) for r in self._space.ranges), self._setting()
        )

    def _spread(self, low: int, high: int) -> int:
        """Even on a log scale, and at times round."""
        size = low + int((high - low + 2) ** self._chance.random()) - 1
        rounded = 1 << max(size, 1).bit_length() - 1
        return (
            rounded if self._chance.random() < 0.25 and low <= rounded <= high else size
        )

    def _anchor(self) -> Point:
        """Often beside an edge of another size, since many faults need two tails."""
        draw = self._chance.random()
        if draw < 0.5 and self._anchors:
            return self._chance.choice(self._anchors)._replace(setting=self._setting())
        if draw < 0.65:
            return self._space.smallest._replace(setting=self._setting())
        return self._random(self._spread)

    def _size(self) -> int:
        sizes = (r.high - r.low + 1 for r in self._space.ranges)
        return math.prod(sizes) * math.prod(map(len, self._space.axes))

    def _all(self) -> Iterator[Point]:
        """In a random order, since the budget may end it anywhere."""
        sizes = itertools.product(
            *(range(r.low, r.high + 1) for r in self._space.ranges)
        )
        settings = itertools.product(*(range(len(axis)) for axis in self._space.axes))
        points = list(itertools.starmap(Point, itertools.product(sizes, settings)))
        self._chance.shuffle(points)
        yield from points
