"""A triage's row for one pair, and the ops that the rows make up."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from opscope.accuracy import Comparison
from opscope.tools.triage._drift import Drift
from opscope.tools.triage._pairing import TensorPair

Status = Literal["passed", "failed", "unchecked", "unreadable", "unpaired"]
# Where a difference comes from: this op, a wrong tensor before it, something that the
# dump does not hold, or the rounding of right ops.
Origin = Literal["", "introduced", "inherited", "outside", "noise"]

STATUSES: tuple[Status, ...] = (
    "passed",
    "failed",
    "unchecked",
    "unreadable",
    "unpaired",
)
_RANK = re.compile(r"(?:^|/)rank\d+(?=/|$)")
_NOT_MEASURED: dict[str, Any] = {
    **dict.fromkeys(("standard", "elements", "mismatches", "max_abs_error", "cosine")),
    "causes": [],
}


@dataclass(frozen=True, slots=True)
class PairResult:
    """`index` is the place in execution order.

    `comparison` knows only the two tensors; `status` allows for the error that came in.
    Unequal shapes and statistics have a `problem` in place of a `comparison`.
    """

    index: int
    pair: TensorPair
    status: Status
    comparison: Comparison | None = None
    problem: str = ""
    drift: Drift | None = None
    origin: Origin = ""

    @property
    def error(self) -> float | None:
        """The largest absolute error; infinite for unmatched NaN, Inf or shapes."""
        if self.comparison is None:
            return math.inf if self.status == "failed" and not self.drift else None
        return math.inf if self.comparison.non_finite else self.comparison.max_abs_error

    @property
    def relative_error(self) -> float | None:
        """The error's RMS over the golden's; from statistics, an estimate.

        It is not measured under a rule of the user's.
        """
        return self.drift.rms if self.drift else None

    @property
    def finding(self) -> str:
        if self.origin == "inherited":
            return "inherits an earlier error"
        if self.origin == "noise":
            kind = "swamped by" if self.status == "unchecked" else "only"
            return f"{kind} rounding noise, {self.relative_error:.2g} of its size"
        if self.comparison is None:
            return self.problem
        if causes := self.comparison.causes:
            return f"{causes[0].kind}: {causes[0].summary}"
        return "" if self.status == "passed" else self.comparison.summary

    def to_json(self) -> dict[str, Any]:
        pair = self.pair
        measured = self.comparison.to_json() if self.comparison else _NOT_MEASURED
        verdicts = {"passed": "pass", "failed": "fail"}
        return {
            "name": pair.name,
            **measured,
            **(
                {"causes": [], "reason": self.finding} if self.origin == "noise" else {}
            ),
            "verdict": verdicts.get(self.status, "inconclusive"),
            "passed": self.status == "passed",
            "status": self.status,
            "origin": self.origin or None,
            "relative_error": self.relative_error,
            "statistics_only": bool(pair.statistics),
            "error": self.problem or None,
            "op": pair.op_name,
            "role": pair.role,
            "golden": pair.golden,
            "actual": pair.actual,
        }


def ops_in_order(rows: Iterable[PairResult]) -> list[list[PairResult]]:
    """Ranks run side by side: else rank 0's all_reduce would take rank 1's blame."""
    ops: dict[tuple[str, str], list[PairResult]] = {}
    for row in rows:
        ops.setdefault((row.pair.scope, row.pair.op), []).append(row)
    steps: dict[str, int] = {}
    done = Counter[str]()
    keyed = []
    for position, ((scope, _), members) in enumerate(ops.items()):
        step = _RANK.sub("/rank", scope)
        done[scope] += 1
        start = position if step == scope else steps.setdefault(step, position)
        keyed.append(((start, done[scope]), members))
    return [members for _, members in sorted(keyed, key=lambda item: item[0])]


def first_divergence(rows: Sequence[PairResult | None]) -> PairResult | None:
    """The first output that is more wrong than its op's inputs explain.

    Rows that are not in yet are None, and nothing after one of them counts.
    """
    known = takewhile(bool, rows)
    ops = ops_in_order(row for row in known if row)
    return next((r for op in ops for r in op if r.origin == "introduced"), None)
