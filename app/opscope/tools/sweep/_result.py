"""What a sweep found, and how much it covered."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from opscope.base import Verdict
from opscope.tools.sweep._failures import Failure
from opscope.tools.sweep._records import Point, Tiled, Trial
from opscope.tools.sweep._request import Sweep
from opscope.tools.sweep._space import Space

Ending = Literal["running", "done", "budget", "cancelled"]

_MAX_LISTED = 12
_UNPROVEN = {"unsupported": "Could not be run", "unchecked": "Proved too little"}


class FileCoverage(NamedTuple):
    """`unrun` has the first and last line of each stretch of statements."""

    path: Path
    statements: int
    ran: int
    unrun: tuple[tuple[int, int], ...]

    @property
    def spans(self) -> list[str]:
        return [f"{a}-{b}" if b > a else str(a) for a, b in self.unrun]


class KeyCoverage(NamedTuple):
    key: str
    runs: int
    failed: int


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(words: list[str]) -> str:
    more = len(words) - _MAX_LISTED
    return ", ".join(words[:_MAX_LISTED]) + f" and {more:,} more" * (more > 0)


@dataclass(frozen=True, eq=False)
class SweepResult:
    """`keys` are those that the kernel builds. `doubts` decide nothing."""

    request: Sweep
    space: Space
    ending: Ending
    seconds: float
    trials: tuple[Trial, ...] = ()
    tilings: tuple[tuple[Point, Tiled], ...] = ()
    failures: tuple[Failure, ...] = ()
    doubts: tuple[Failure, ...] = ()
    keys: frozenset[str] = frozenset()
    files: tuple[FileCoverage, ...] = ()

    @functools.cached_property
    def runs(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.outcome.ran]

    @functools.cached_property
    def _runs_by_key(self) -> Counter[str]:
        return Counter(trial.tiled.key for trial in self.runs if trial.tiled.key)

    @property
    def reached(self) -> list[str]:
        picked = self._runs_by_key.keys()  # tiling may pick one that is not built
        return sorted(picked & self.keys if self.keys else picked, key=int)

    @property
    def unreached(self) -> list[str]:
        return sorted(self.keys - self._runs_by_key.keys(), key=int)

    @functools.cached_property
    def key_coverage(self) -> list[KeyCoverage]:
        """Those that were reached come first."""
        failed = Counter(t.tiled.key for t in self.runs if t.outcome.status == "fail")
        keys = *self.reached, *self.unreached
        return [KeyCoverage(key, self._runs_by_key[key], failed[key]) for key in keys]

    @property
    def values_checked(self) -> bool:
        return any(trial.outcome.values_checked for trial in self.runs)

    @functools.cached_property
    def _refusals(self) -> list[tuple[Point, str]]:
        later = (
            (t.point, t.outcome.reason)
            for t in self.trials
            if t.outcome.status == "refused"
        )
        return [
            *later,
            *((p, tiled.refusal) for p, tiled in self.tilings if tiled.refusal),
        ]

    @functools.cached_property
    def reason(self) -> str:
        """Why it is inconclusive, if it is."""
        if self.failures:
            return ""
        if self.ending in ("running", "cancelled"):
            state = "cancelled" if self.ending == "cancelled" else "still going"
            return f"{state} after {_counted(len(self.runs), 'run')} with no failure"
        passed = [t for t in self.runs if t.outcome.status == "pass"]
        options = self.space.case.golden_options
        unproven = [
            t for t in self.trials if t.outcome.status in ("unsupported", "unchecked")
        ]
        if not passed or (
            options.expect and not any(t.outcome.has_reference for t in passed)
        ):
            causes = [t.outcome.reason for t in unproven if self._has_work(t)]
            causes += (f"in doubt: {doubt.headline}" for doubt in self.doubts)
            causes += (why for _, why in self._refusals)
            return f"nothing was checked: {[*causes, 'no size gave an output'][0]}"
        keys = {trial.tiled.key for trial in passed}
        for point, tiled, outcome in unproven:
            is_own = not any(point.setting) and self.space.elements(point)
            if is_own and tiled.key not in keys:
                return f"no run of key {tiled.key} could be checked: {outcome.reason}"
        return ""

    def _has_work(self, trial: Trial) -> bool:
        return self.space.elements(trial.point) > 0

    @property
    def verdict(self) -> Verdict:
        return "fail" if self.failures else "inconclusive" if self.reason else "pass"

    @property
    def coverage(self) -> str:
        parts = [_counted(len(self.runs), "run")]
        if keys := self.keys or self.reached:
            parts.append(f"{len(self.reached):,} of {_counted(len(keys), 'key')}")
        if statements := sum(file.statements for file in self.files):
            ran = sum(file.ran for file in self.files)
            parts.append(f"{ran:,} of {_counted(statements, 'statement')}")
        return ", ".join(parts)

    @property
    def headline(self) -> str:
        if self.failures:
            first, more = self.failures[0], len(self.failures) - 1
            rule = f" ({first.rule})" * bool(first.rule)
            others = f"; and {_counted(more, 'other cause')}" * bool(more)
            what = f"{first.fault.kind} at {first.where}{rule}"
            return f"{what}: {first.fault.summary}{others}"
        values = "; values not checked" * (not self.values_checked)
        doubts = f"; {len(self.doubts)} in doubt" * bool(self.doubts)
        return self.reason or f"no failure in {self.coverage}{values}{doubts}"

    @functools.cached_property
    def notes(self) -> tuple[str, ...]:
        return (*self.space.notes, *self._notes())

    def _notes(self) -> Iterator[str]:
        space = self.space
        if self.ending == "budget":
            yield f"The budget of {self.request.budget:g} s ended the search."
        if self.ending == "cancelled" and self.failures:
            yield "It was cancelled, so there may be smaller cases and other failures."
        groups = {"Refused, which is no failure": self._refusals}
        for status, words in _UNPROVEN.items():
            own = (t for t in self.trials if t.outcome.status == status)
            groups[words] = [
                (t.point, t.outcome.reason) for t in own if self._has_work(t)
            ]
        for words, calls in groups.items():
            if calls:
                point, why = min(calls, key=lambda call: space.weight(call[0]))
                count = _counted(len(calls), "call")
                yield f"{words}: {count}, such as {space.describe(point)}: {why}"
        if blind := [t.point for t in self.runs if not t.outcome.has_reference]:
            labels = dict.fromkeys(w for p in blind for w in space.conditions(p)[:1])
            yield (
                f"The reference does not suit {_counted(len(blind), 'run')} "
                f"({_listed([*labels])}), so only hazards were looked for in those."
            )
        largest = max((space.elements(t.point) for t in self.runs), default=0)
        if 0 < 4 * largest < (most := space.elements(space.largest)):
            yield f"No run had over {largest:,} elements; the ranges reach {most:,}."

    @property
    def tried(self) -> list[str]:
        """The dtypes, attributes, core counts and values of its runs."""
        kinds = {trial.point[1:]: trial.point for trial in self.runs}
        words = (self.space.conditions(point) for _, point in sorted(kinds.items()))
        return [*dict.fromkeys(itertools.chain(*words))]

    def report(self) -> str:
        clean = self.verdict == "pass" and not self.values_checked
        what = f"{_counted(len(self.failures), 'failure')} in {self.coverage}"
        lines = [
            f"{'CLEAN' if clean else self.verdict.upper()} {self.request.case.source}: "
            f"{what if self.failures else self.headline}, in {self.seconds:.1f} s"
        ]
        for failure in self.failures:
            path, line = failure.place
            place = f"{path}:{line}: " if path and line else ""
            seen = (
                f"in {_counted(len(failure.trials), 'run')}"
                + ", and not fully shrunk" * (not failure.is_shrunk)
            )
            lines += [
                "",
                place + failure.headline,
                f"  {'; '.join(filter(None, (failure.rule, seen)))}",
                f"  {failure.command}",
            ]
        for doubt in self.doubts:
            lines += ["", f"in doubt: {doubt.headline}", f"  {doubt.command}"]
        lines += [""] * (len(lines) > 1)
        if self.keys or self.reached:
            lines.append(f"keys reached: {_listed(self.reached) or 'none'}")
            lines += [f"keys not reached: {_listed(self.unreached)}"] * bool(
                self.unreached
            )
        lines += [f"tried: {_listed(self.tried)}"] * bool(self.tried)
        lines += (
            f"never ran: {f.path}: {_listed(f.spans)}" for f in self.files if f.unrun
        )
        return "\n".join([*lines, *(f"note: {note}" for note in self.notes)])

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "passed": self.verdict == "pass",
            "reason": self.reason,
            "message": self.headline,
            "runs": len(self.runs),
            "refused": len(self._refusals),
            "values_checked": self.values_checked,
            "ending": self.ending,
            "ranges": dict(self.request.ranges),
            "tried": self.tried,
            "keys": {"reached": self.reached, "unreached": self.unreached},
            "failures": [failure.to_json() for failure in self.failures],
            "doubts": [doubt.to_json() for doubt in self.doubts],
            "coverage": [
                {
                    "file": str(f.path),
                    "statements": f.statements,
                    "ran": f.ran,
                    "never_ran": [list(span) for span in f.unrun],
                }
                for f in self.files
            ],
            "notes": list(self.notes),
        }
