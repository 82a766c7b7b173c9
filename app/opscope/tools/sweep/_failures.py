"""Failed runs, grouped by their cause."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opscope.case import Case, command_of
from opscope.tools.sweep._records import Cause, Fault, Point, Status, Trial
from opscope.tools.sweep._space import Space

_NEARLY_ALL = 0.9
# These show at any line of a loop, or at whichever buffer is one too many.
_ANYWHERE = ("endless", "ub-overflow")


@dataclass(frozen=True, eq=False)
class Failure:
    """`smallest` is the plainest of its `trials`, and `case` shows `fault` again."""

    cause: Cause
    trials: tuple[Trial, ...]
    smallest: Trial
    fault: Fault
    case: Case
    sizes: dict[str, int | str]
    where: str
    is_shrunk: bool = False
    rule: str = ""

    @property
    def points(self) -> set[Point]:
        return {trial.point for trial in self.trials}

    @property
    def keys(self) -> list[str]:
        return sorted({t.tiled.key for t in self.trials} - {""}, key=int)

    @property
    def place(self) -> tuple[Path | None, int | None]:
        cause = self.fault.cause if self.fault.cause.line else self.cause
        return (Path(cause.file), cause.line) if cause.file else (None, None)

    @property
    def command(self) -> str:
        return command_of(self.case)

    @property
    def headline(self) -> str:
        return f"{self.fault.kind} at {self.where}: {self.fault.summary}"

    def to_json(self) -> dict[str, Any]:
        path, line = self.place
        return {
            "kind": self.fault.kind,
            "sizes": self.sizes,
            "summary": "; ".join(filter(None, (self.fault.summary, self.rule))),
            "command": self.command,
            "rule": self.rule or None,
            "where": self.where,
            "file": path and str(path),
            "line": line,
            "runs": len(self.trials),
            "keys": self.keys,
            "shrunk": self.is_shrunk,
            "kinds": [*dict.fromkeys(f.kind for f in self.smallest.outcome.faults)],
        }


def _by_cause(
    trials: Iterable[Trial], status: Status
) -> dict[Cause, dict[Point, tuple[Trial, Fault]]]:
    found = [
        (t, f) for t in trials if t.outcome.status == status for f in t.outcome.faults
    ]
    # A fault that has no line goes with the first of its sort that has one.
    placed = {f.cause.what: f.cause for _, f in reversed(found) if f.cause.line}
    causes: dict[Cause, dict[Point, tuple[Trial, Fault]]] = {}
    for trial, fault in found:
        cause = fault.cause
        if not cause.line or cause.what in _ANYWHERE:
            cause = placed.get(cause.what, cause)
        causes.setdefault(cause, {}).setdefault(trial.point, (trial, fault))
    return causes


def failures_of(
    space: Space, trials: Iterable[Trial], status: Status = "fail"
) -> list[Failure]:
    """A cause that never shows without another is taken to follow from it.

    One that nearly every run of its key and dtype has explains only its own kind, so
    that it hides nothing.
    """
    ran = [trial for trial in trials if trial.outcome.ran]
    causes = _by_cause(ran, status)
    kinds = {cause: next(iter(seen.values()))[1].kind for cause, seen in causes.items()}
    runs = Counter((trial.tiled.key, trial.point.setting) for trial in ran)

    def is_everywhere(cause: Cause) -> bool:
        where = {
            (t.tiled.key, point.setting) for point, (t, _) in causes[cause].items()
        }
        return len(causes[cause]) >= _NEARLY_ALL * sum(runs[each] for each in where)

    roots: list[Cause] = []
    for cause in sorted(causes, key=lambda cause: -len(causes[cause])):
        own = causes[cause].keys()
        explained = {
            point
            for root in roots
            if kinds[root] == kinds[cause]
            or not is_everywhere(root)
            or len(own) >= _NEARLY_ALL * len(causes[root])
            for point in causes[root]
        }
        if not own <= explained:
            roots.append(cause)
    failures = []
    for cause in (cause for cause in causes if cause in roots):
        seen = causes[cause]
        trial, fault = seen[min(seen, key=space.weight)]
        case = space.case_at(trial.point)
        if not trial.outcome.has_reference:
            case = case.changed(expect={})
        failures.append(
            Failure(
                cause,
                tuple(each for each, _ in seen.values()),
                trial,
                fault,
                case.changed(timeout=fault.timeout) if fault.timeout else case,
                space.sizes(trial.point),
                space.describe(trial.point),
            )
        )
    return failures
