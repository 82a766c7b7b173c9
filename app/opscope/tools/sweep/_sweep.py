"""A whole sweep: search, shrink each new failure at once, and find the rules last."""

import contextlib
import functools
import math
import time
from dataclasses import replace

from opscope.ascendc.cpu import keys_of, operator_source
from opscope.base import Cancelled, OpscopeError, Settings, Task
from opscope.sources import is_operator
from opscope.tools.sweep._coverage import file_coverage
from opscope.tools.sweep._failures import Failure, failures_of
from opscope.tools.sweep._guide import Guide
from opscope.tools.sweep._plan import space_of
from opscope.tools.sweep._pool import Pool, open_pool
from opscope.tools.sweep._records import Cause, Point
from opscope.tools.sweep._request import Sweep
from opscope.tools.sweep._result import Ending, SweepResult
from opscope.tools.sweep._rules import RuleFinder
from opscope.tools.sweep._search import Search
from opscope.tools.sweep._shrink import shrink
from opscope.tools.sweep._space import Space
from opscope.tools.sweep._trials import OutOfTime, Trials

# A worker does more than this, so that a count ends the search and not the clock.
RUNS_A_SECOND = 12
_SEARCH_SHARE = 0.75  # of the budget, once there is a failure to explain
_GRACE = 1.25  # for one that is found at the very end
_PUBLISH_SECONDS = 0.5
_MAX_FRUITLESS = 100  # calls, while not one has run


class _Sweeper:
    def __init__(self, request: Sweep, space: Space, pool: Pool, task: Task) -> None:
        self._request, self._space, self._task = request, space, task
        self._limit = request.runs or max(
            round(RUNS_A_SECOND * request.budget * pool.size), 1
        )
        self._trials = Trials(space, pool, self._tick)
        self._guide = Guide(self._trials)
        self._shrunk: dict[Cause, Point] = {}
        self._rules: dict[Cause, str] = {}
        self._doing = "Building"
        self._started = self._due = time.monotonic()

    def run(self) -> SweepResult:
        ending: Ending = "done"
        try:
            try:
                self._search()
            except OutOfTime:
                ending = "budget"
            with contextlib.suppress(OutOfTime):
                self._shrink()
                self._find_rules()
        except Cancelled:
            ending = "cancelled"
        result, case = self._result(ending), self._space.case
        with contextlib.suppress(OpscopeError):  # which the runs have told of
            if is_operator(case) and self._trials.lines:
                files = file_coverage(case, self._trials.lines, Task())
                result = replace(result, files=tuple(files))
            if self._space.has_tiling and not result.keys:
                keys = keys_of(operator_source(case), Task()).keys
                result = replace(result, keys=frozenset(str(key.value) for key in keys))
        return result

    def _allow(self, share: float) -> None:
        """The clock starts after the first run, which may have much to build."""
        if self._trials.by_point:
            if self._trials.deadline == math.inf:
                self._started = time.monotonic()
            self._trials.deadline = self._started + share * self._request.budget

    def _search(self) -> None:
        trials, searched = self._trials, 0
        for batch in Search(
            self._guide, self._space.case.golden_options.seed
        ).batches():
            searched += len(trials.run(batch[: self._limit - searched]))
            self._shrink()
            is_fruitless = not any(t.outcome.ran for t in trials.by_point.values())
            is_broken = any(
                f.fault.kind == "compile" and not f.keys for f in self._failures()
            )
            if (
                searched >= self._limit
                or is_broken
                or (is_fruitless and searched > _MAX_FRUITLESS)
            ):
                return
            self._doing = "Searching"
            self._allow(_SEARCH_SHARE if self._shrunk else 1)
            # While tiling refuses all, there has been no run to start the clock.
            is_idle = not trials.by_point
            end = self._started + self._request.budget if is_idle else trials.deadline
            if time.monotonic() > end:
                raise OutOfTime

    def _failures(self) -> list[Failure]:
        return failures_of(self._space, self._trials.by_point.values())

    def _now(self, failure: Failure) -> Failure:
        """With the runs since, which may have put it under another cause."""
        known = self._failures()
        same = (each for each in known if each.cause == failure.cause)
        holding = (each for each in known if failure.smallest.point in each.points)
        return next(same, None) or next(holding, failure)

    def _shrink(self) -> None:
        self._allow(_GRACE)
        while failure := next(
            (f for f in self._failures() if not self._is_shrunk(f)), None
        ):
            self._doing = "Shrinking"
            now = functools.partial(self._now, failure)
            shrink(self._guide, now)
            self._shrunk[now().cause] = now().smallest.point
            self._task.log(now().headline)

    def _is_shrunk(self, failure: Failure) -> bool:
        return self._shrunk.get(failure.cause) == failure.smallest.point

    def _find_rules(self) -> None:
        self._doing = "Testing rules"
        for failure in self._failures():
            point = failure.smallest.point
            if (
                self._space.ranges
                and not point.values
                and failure.fault.kind != "compile"
            ):
                rule = RuleFinder(
                    self._guide, functools.partial(self._now, failure)
                ).find()
                words = ", ".join(self._space.conditions(point))
                self._rules[failure.cause] = (
                    f"{f'with {words}, ' * bool(words)}{rule}" * bool(rule)
                )
        self._shrink()

    def _tick(self) -> None:
        done = min(len(self._trials.by_point), self._limit)
        self._task.progress(done, self._limit if done else None, self._doing)
        if time.monotonic() > self._due and done:
            started = time.monotonic()
            self._task.publish(self._result("running"))
            self._due = time.monotonic() + max(
                _PUBLISH_SECONDS, 20 * (time.monotonic() - started)
            )

    def _result(self, ending: Ending) -> SweepResult:
        trials = tuple(self._trials.by_point.values())
        failures = (
            replace(f, is_shrunk=self._is_shrunk(f), rule=self._rules.get(f.cause, ""))
            for f in self._failures()
        )
        return SweepResult(
            self._request,
            self._space,
            ending,
            time.monotonic() - self._started,
            trials,
            tuple(self._trials.tilings.items()),
            tuple(
                sorted(failures, key=lambda f: self._space.weight(f.smallest.point)[:2])
            ),
            tuple(failures_of(self._space, trials, "doubt")),
            frozenset(self._trials.keys),
        )


def sweep(
    request: Sweep, *, scheduler: str = "", settings: Settings, task: Task
) -> SweepResult:
    """Publishes the result as it grows, and last of all whole.

    Once it has begun to run, Cancel ends it with what it has found.
    """
    request, space = space_of(request, settings, task)
    with open_pool(space, scheduler, settings, task) as pool:
        result = _Sweeper(request, space, pool, task).run()
    task.publish(result)
    return result
