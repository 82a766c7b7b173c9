"""What a triage found: a row per pair, and the op where the two runs first part."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from opscope.accuracy import Comparison
from opscope.base import Verdict
from opscope.case import Case
from opscope.tools.triage._pairing import TensorPair

Status = Literal["passed", "failed", "unreadable", "unpaired"]

_MAX_LINES = 10
_RANK = re.compile(r"(?:^|/)rank\d+(?=/|$)")


@dataclass(frozen=True, slots=True)
class PairResult:
    """`index` is the place in execution order. A pair of unequal shapes has failed
    with a `problem` and no `comparison`.
    """

    index: int
    pair: TensorPair
    status: Status
    comparison: Comparison | None = None
    problem: str = ""

    @property
    def error(self) -> float | None:
        """The largest absolute error; infinite for unmatched NaN, Inf or shapes."""
        if self.comparison is None:
            return math.inf if self.status == "failed" else None
        return math.inf if self.comparison.non_finite else self.comparison.max_abs_error

    @property
    def finding(self) -> str:
        if self.comparison is None:
            return self.problem
        causes = self.comparison.causes
        return f"{causes[0].kind}: {causes[0].summary}" if causes else ""

    def to_json(self) -> dict[str, Any]:
        pair = self.pair
        measured = self.comparison.to_json() if self.comparison else _NOT_MEASURED
        return {
            "name": pair.name,
            **measured,
            "status": self.status,
            "error": self.problem or None,
            "op": pair.op_name,
            "role": pair.role,
            "golden": pair.golden,
            "actual": pair.actual,
        }


_NOT_MEASURED: dict[str, Any] = {
    "passed": False,
    **dict.fromkeys(("standard", "elements", "mismatches", "max_abs_error", "cosine")),
    "causes": [],
}


def first_divergence(rows: Sequence[PairResult | None]) -> PairResult | None:
    """The wrong output of the first op whose inputs agree.

    Rows that are not in yet are None, and nothing after one of them is judged.
    """
    ops: dict[tuple[str, str], list[PairResult]] = {}
    for row in rows:
        if row is None:
            if ops:
                ops.popitem()  # may be incomplete
            break
        ops.setdefault((row.pair.scope, row.pair.op), []).append(row)

    def wrong(members: list[PairResult], role: str) -> list[PairResult]:
        return [r for r in members if r.pair.role == role and r.status == "failed"]

    tainted = False
    for members in _side_by_side(ops):
        inputs = {r.status for r in members if r.pair.role == "input"}
        outputs = wrong(members, "output")
        # Once something is wrong upstream, an input that was not compared is suspect.
        if outputs and (inputs == {"passed"} or not (tainted or "failed" in inputs)):
            return outputs[0]
        tainted = tainted or bool(outputs) or "failed" in inputs
    return None


def _side_by_side(
    ops: dict[tuple[str, str], list[PairResult]],
) -> list[list[PairResult]]:
    """Ranks run together: else rank 0's all_reduce would take rank 1's blame."""
    steps: dict[str, int] = {}
    done = Counter[str]()
    keyed = []
    for position, ((scope, _), members) in enumerate(ops.items()):
        step = _RANK.sub("/rank", scope)
        done[scope] += 1
        key = (
            (position, 0)
            if step == scope
            else (steps.setdefault(step, position), done[scope])
        )
        keyed.append((key, members))
    return [members for _, members in sorted(keyed, key=lambda item: item[0])]


@dataclass(frozen=True)
class Triage:
    request: Case
    rows: tuple[PairResult, ...]
    notes: tuple[str, ...]

    @cached_property
    def _judged(self) -> tuple[Verdict, str]:
        if self.first_mismatch:
            return "fail", ""
        actual = [row for row in self.rows if row.pair.actual]
        paired = sum(bool(row.pair.golden) for row in actual)
        if 2 * paired < len(actual):
            share = f"{paired:,} of the {len(actual):,}"
            return "inconclusive", f"only {share} actual tensors have a golden one"
        if any(row.status == "unpaired" and row.pair.golden for row in self.rows):
            return "fail", ""
        if bad := [row for row in self.rows if row.status == "unreadable"]:
            return "inconclusive", f"{len(bad):,} cannot be read: {bad[0].problem}"
        return "pass", ""

    @property
    def verdict(self) -> Verdict:
        return self._judged[0]

    @property
    def reason(self) -> str:
        """Why the verdict is inconclusive; else empty."""
        return self._judged[1]

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @cached_property
    def first_divergence(self) -> PairResult | None:
        return first_divergence(self.rows)

    @cached_property
    def first_mismatch(self) -> PairResult | None:
        return next((row for row in self.rows if row.status == "failed"), None)

    @property
    def tally(self) -> str:
        counts = Counter(row.status for row in self.rows)
        statuses: tuple[Status, ...] = ("passed", "failed", "unreadable", "unpaired")
        return ", ".join(f"{counts[s]:,} {s}" for s in statuses if counts[s])

    @property
    def headline(self) -> str:
        if found := self.first_divergence:
            op = (found.pair.scope, found.pair.op)
            inputs = {
                row.status
                for row in self.rows
                if (row.pair.scope, row.pair.op) == op and row.pair.role == "input"
            }
            if inputs == {"passed"}:
                why = "its inputs agree and its output does not"
            elif inputs:
                why = "its output differs; some of its inputs could not be compared"
            else:
                why = "the first tensor that differs; no inputs are known for it"
            return f"First divergence: {found.pair.op_name} ({why})"
        if wrong := self.first_mismatch:
            return (
                "No op turns agreeing inputs into a wrong output: the runs already "
                f"differ at {wrong.pair.name}"
            )
        if self.reason:
            return f"No pair differs, but {self.reason}"
        if self.passed:
            return "All pairs agree"
        return "No pair differs, but some golden tensors could not be compared"

    def report(self) -> str:
        lines = [f"{self.verdict.upper()}: {self.tally}", self.headline]
        if (found := self.first_divergence) and found.comparison:
            lines.append(f"{found.pair.name} {found.comparison.report()}")
        for status in ("failed", "unreadable", "unpaired"):
            rows = [row for row in self.rows if row.status == status]
            for row in rows[:_MAX_LINES]:
                detail = (
                    row.comparison.headline.partition(": ")[2]
                    if row.comparison
                    else row.problem
                )
                lines.append(f"{status:<11}{row.pair.name}: {detail}")
            if len(rows) > _MAX_LINES:
                lines.append(f"{status:<11}and {len(rows) - _MAX_LINES:,} more")
        return "\n".join([*lines, *self.notes])

    def to_json(self) -> dict[str, Any]:
        found, wrong = self.first_divergence, self.first_mismatch
        return {
            "verdict": self.verdict,
            "passed": self.passed,
            "reason": self.reason or None,
            "first_divergence": found and found.pair.name,
            "first_divergence_op": found and found.pair.op_name,
            "first_mismatch": wrong and wrong.pair.name,
            "message": self.headline,
            "pairs": [row.to_json() for row in self.rows if row.status != "unpaired"],
            "unpaired": [r.pair.name for r in self.rows if r.status == "unpaired"],
            "notes": list(self.notes),
        }
