"""All that a sweep has tiled and run. Nothing is asked twice."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from opscope.tools.sweep._pool import Pool
from opscope.tools.sweep._records import Point, Question, Reply, Tiled, Trial
from opscope.tools.sweep._space import Space

_MAX_CHUNK = 16


class OutOfTime(Exception):
    pass


class Trials:
    """They are kept in the order of asking, so that workers' speeds change nothing."""

    def __init__(self, space: Space, pool: Pool, on_tick: Callable[[], None]) -> None:
        self.space, self._pool, self._on_tick = space, pool, on_tick
        self.deadline = math.inf
        self.tilings: dict[Point, Tiled] = {}
        self.by_point: dict[Point, Trial] = {}
        self.keys: set[str] = set()
        self.lines: dict[tuple[str, int], bool] = {}
        self.tiles = Counter[int]()

    def tile(self, points: Sequence[Point]) -> list[Tiled]:
        if not self.space.has_tiling:
            return [Tiled()] * len(points)
        new = [point for point in dict.fromkeys(points) if point not in self.tilings]
        size = max(min(-(-len(new) // self._pool.size), _MAX_CHUNK), 1)
        chunks = (new[at : at + size] for at in range(0, len(new), size))
        self._ask([Question("tile", chunk) for chunk in chunks])
        return [self.tilings[point] for point in points]

    def accepted(self, points: Iterable[Point]) -> list[Point]:
        """Those in the ranges that tiling takes."""
        inside = [*filter(self.space.holds, dict.fromkeys(points))]
        pairs = zip(inside, self.tile(inside), strict=True)
        return [point for point, tiled in pairs if not tiled.refusal]

    def run(self, points: Iterable[Point]) -> list[Trial]:
        taken = self.accepted(points)
        new = (
            p
            for p in zip(taken, self.tile(taken), strict=True)
            if p[0] not in self.by_point
        )
        questions = [Question("run", [point], tiled) for point, tiled in new]
        if not self.by_point:  # all workers start and build now, before the clock does
            self._ask(questions[:1] * self._pool.size)
        self._ask([each for each in questions if each.points[0] not in self.by_point])
        return [self.by_point[point] for point in taken]

    def _go_on(self) -> bool:
        self._on_tick()
        return time.monotonic() < self.deadline

    def _ask(self, questions: Sequence[Question]) -> None:
        early: dict[int, Reply] = {}
        done = 0
        try:
            for at, reply in self._pool.answers(questions, self._go_on):
                early[at] = reply
                while done in early:
                    self._keep(questions[done], early.pop(done))
                    done += 1
        finally:
            for at in sorted(early):
                self._keep(questions[at], early[at])
        if done < len(questions):
            raise OutOfTime

    def _keep(self, question: Question, reply: Reply) -> None:
        self.keys.update(reply.keys)
        for file, line, has_run in reply.lines:
            self.lines[file, line] = has_run or self.lines.get((file, line), False)
        if question.step == "tile":
            self.tilings |= zip(question.points, reply.tilings, strict=True)
            return
        (point,), (outcome,) = question.points, reply.outcomes
        if point not in self.by_point:
            tiled = self.tilings.get(point, Tiled())
            self.by_point[point] = Trial(point, tiled, outcome)
            self.tiles.update(set(outcome.tiles))
