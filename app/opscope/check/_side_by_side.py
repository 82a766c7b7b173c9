"""One Case, checked on two SoCs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from opscope.base import (
    InputError,
    OpscopeError,
    Settings,
    Task,
    Verdict,
    worst_verdict,
)
from opscope.case import Case
from opscope.check._check import check
from opscope.check._result import Result
from opscope.check._script_result import ScriptResult
from opscope.pipeline import MemoryPlan, memory_plans
from opscope.socs import find_soc


@dataclass(frozen=True, eq=False)
class Side:
    """`error` is why there is no result."""

    case: Case
    soc: str
    result: Result | None = None
    error: OpscopeError | None = None
    plans: tuple[MemoryPlan, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict if self.result else "inconclusive"

    @property
    def word(self) -> str:
        """A pass that held no values against a reference is only clean."""
        is_clean = self.result and self.result.passed and not self.result.values_checked
        return "clean" if is_clean else self.verdict

    @property
    def headline(self) -> str:
        return self.result.headline if self.result else str(self.error)

    def report(self) -> str:
        return self.result.report() if self.result else f"NOT CHECKED {self.error}"


class Fact(NamedTuple):
    name: str
    values: tuple[str, ...]  # one for each side


@dataclass(frozen=True, eq=False)
class SideBySide:
    sides: tuple[Side, Side]
    facts: tuple[Fact, ...]

    @property
    def verdict(self) -> Verdict:
        return worst_verdict(side.verdict for side in self.sides)

    @property
    def headline(self) -> str:
        words = {
            "pass": "passes",
            "clean": "is clean",
            "fail": "fails",
            "inconclusive": "is not checked",
        }
        first, second = self.sides
        if first.word == second.word:
            return f"It {words[first.word]} on both {first.soc} and {second.soc}"
        return "It " + ", and ".join(f"{words[s.word]} on {s.soc}" for s in self.sides)

    def report(self) -> str:
        head = Fact("", tuple(side.soc for side in self.sides))
        rows = [(f.name, *f.values) for f in (head, *self.facts) if f.name != "Finding"]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        reports = (side.report() for side in self.sides)
        return "\n\n".join([*reports, "\n".join([self.headline, *table])])

    def to_json(self) -> dict[str, Any]:
        unchecked = (s for s in self.sides if s.verdict == "inconclusive")
        return {
            "reason": "; ".join(f"{side.soc}: {side.headline}" for side in unchecked),
            "message": self.headline,
            "socs": {
                side.soc: side.result.to_json()
                if side.result
                else {"verdict": side.verdict, "passed": False, "reason": side.headline}
                for side in self.sides
            },
        }


def check_side_by_side(
    case: Case, other: str, *, settings: Settings, task: Task
) -> SideBySide:
    """On the Case's own SoC and on `other`. What neither can do is raised."""
    name = find_soc(other).name
    first = _side(case, settings, task)
    if first.soc == name:
        raise InputError(f"both sides would be {name}; choose another SoC for one")
    second = _side(case.changed(soc=name), settings, task)
    if first.error and second.error:
        raise first.error
    for side in (first, second):
        run = side.result and side.result.compiled
        if run and (run.as_is or not run.options):
            raise InputError("has been compiled already, for one SoC", case.source)
    return SideBySide((first, second), tuple(_facts(first, second)))


def _side(case: Case, settings: Settings, task: Task) -> Side:
    chosen, inner = case.compile_options.soc, task.subtask(on_progress=task.progress)
    soc = find_soc(chosen).name if chosen else "the source's SoC"
    try:
        result = check(case, settings=settings, task=inner)
    except OpscopeError as error:
        return Side(case, soc, error=error)
    plans = memory_plans(result.compiled, task=inner) if result.compiled else ()
    return Side(case, soc if chosen else result.kernel.soc, result, plans=plans)


def _stages(result: Result) -> str:
    stages = result.stages
    return f"{len(stages.ran)} of {len(stages.verdicts)}" if stages else ""


def _blamed(result: Result) -> str:
    wrong = result.stages and result.stages.first_wrong
    failed = result.compiled and result.compiled.failed_pass
    return wrong.label if wrong else failed or "none" * bool(result.stages)


def _error(result: Result, index: int) -> str:
    if index >= len(result.outputs):
        return ""
    found = result.outputs[index].comparison
    return f"{found.mismatches:,} mismatches; errors up to {found.max_abs_error:.3g}"


def _facts(*sides: Side) -> Iterator[Fact]:
    def told(name: str, tell: Callable[[Result], str]) -> Iterator[Fact]:
        values = [tell(side.result) if side.result else "" for side in sides]
        if any(values):
            yield Fact(name, tuple(value or "-" for value in values))

    results = [side.result for side in sides if side.result]
    yield Fact("Verdict", tuple(side.word for side in sides))
    yield Fact("Finding", tuple(side.headline for side in sides))
    yield from told("Stages simulated", _stages)
    yield from told("First wrong pass", _blamed)
    yield from told(
        "Hazards",
        lambda r: ", ".join(dict.fromkeys(h.kind for h in r.hazards)) or "none",
    )
    yield from told(
        "Launches",
        lambda r: str(len(r.launches)) if isinstance(r, ScriptResult) else "",
    )
    for index in range(max(len(result.outputs) for result in results)):
        yield from told(f"Output {index}", lambda r, at=index: _error(r, at))  # type: ignore[misc]
        pair = [r.outputs[index].actual for r in results if index < len(r.outputs)]
        if len(pair) == 2 and pair[0].shape == pair[1].shape:
            same = (pair[0] == pair[1]) | ((pair[0] != pair[0]) & (pair[1] != pair[1]))
            text = f"{np.count_nonzero(~same):,} of {same.size:,} elements differ"
            yield Fact(f"Output {index}, across", (text, text))
    for name in dict.fromkeys(plan.name for side in sides for plan in side.plans):
        fullest = (next((p for p in s.plans if p.name == name), None) for s in sides)
        yield Fact(name, tuple(p.describe() if p else "-" for p in fullest))
