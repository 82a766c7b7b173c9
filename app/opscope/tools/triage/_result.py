"""What a triage found: its verdict, and the op where the two runs first part."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from opscope.base import Verdict
from opscope.case import Case
from opscope.tools.triage._rows import STATUSES, PairResult, first_divergence

_MAX_LINES = 10
# Of the outputs, so many may go unchecked in a pass, such as gradients that are 0.
_NEGLIGIBLE = 0.1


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
            lone = next(row.pair.name for row in actual if not row.pair.golden)
            reason = (
                f"only {paired:,} of the {len(actual):,} actual tensors have a golden "
                f"of the same name; the first without is '{lone}'"
            )
            if missing := self._missing:
                reason += f", and the golden {missing[0].pair.name} has no actual"
            return "inconclusive", reason
        if self._missing:
            return "fail", ""
        if bad := [r for r in self.rows if r.status == "unreadable" and r.pair.golden]:
            return "inconclusive", f"{len(bad):,} cannot be compared: {bad[0].problem}"
        outputs = [row for row in actual if row.pair.role == "output"] or actual
        few = max(_NEGLIGIBLE * len(outputs), 1)
        tail = list(takewhile(lambda row: not row.pair.golden, reversed(outputs)))
        if len(tail) > few:
            early = f"{len(tail):,} outputs early, before {tail[-1].pair.name}"
            return "inconclusive", f"the golden ends {early}"
        outputs = [row for row in outputs if row.pair.golden]
        blind = [row for row in outputs if row.status == "unchecked"]
        if not outputs:
            return "inconclusive", "only inputs have a golden"
        if blind and (len(blind) > few or blind[-1] is outputs[-1]):
            first = f"'{blind[0].pair.name}' ({blind[0].finding})"
            count = f"{len(blind):,} of {len(outputs):,}"
            return "inconclusive", f"{count} outputs say nothing, first {first}"
        return "pass", ""

    @property
    def _missing(self) -> list[PairResult]:
        return [r for r in self.rows if r.status == "unpaired" and r.pair.golden]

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

    @cached_property
    def statistics_only(self) -> bool:
        """Whether some pairs were compared by their statistics alone."""
        return any(row.pair.statistics for row in self.rows)

    @property
    def tally(self) -> str:
        counts = Counter(row.status for row in self.rows)
        return ", ".join(f"{counts[s]:,} {s}" for s in STATUSES if counts[s])

    @property
    def headline(self) -> str:
        caveat = "; statistics were compared, not values" * self.statistics_only
        return self._answer + caveat

    @property
    def _answer(self) -> str:
        if found := self.first_divergence:
            return f"First divergence: {found.pair.op_name} ({self._why(found)})"
        if wrong := self.first_mismatch:
            return (
                "No op turns agreeing inputs into a wrong output: the runs already "
                f"differ at {wrong.pair.name}"
            )
        if self.reason:
            return f"Nothing is known to be wrong, but {self.reason}"
        if missing := self._missing:
            return f"No pair differs, but the actual run lacks {missing[0].pair.name}"
        noise = [r.relative_error or 0 for r in self.rows if r.origin == "noise"]
        if noise:
            return (
                f"No op adds more than rounding noise (up to {max(noise):.2g} relative)"
            )
        return "All pairs agree"

    def _why(self, found: PairResult) -> str:
        op = found.pair.op_name
        inputs = [
            r for r in self.rows if r.pair.role == "input" and r.pair.op_name == op
        ]
        if not inputs:
            return (
                "the first tensor that differs beyond noise; no inputs are known for it"
            )
        if not any(row.origin for row in inputs):
            if all(row.status == "passed" for row in inputs):
                return "its inputs agree and its output does not"
            return "its output differs; some of its inputs could not be compared"
        before = max(row.relative_error or 0 for row in inputs)
        drift = found.drift
        if not drift:
            return "its output has another shape"
        if math.isinf(drift.rms):
            return "its output has NaN or Inf, and its inputs do not"
        return (
            f"a relative error of {before:.2g} in its inputs does not explain "
            f"{drift.rms:.2g} in its output, {drift.peak:.2g} at worst"
        )

    def report(self) -> str:
        lines = [f"{self.verdict.upper()}: {self.tally}", self.headline]
        if (found := self.first_divergence) and found.comparison:
            lines.append(f"{found.pair.name} {found.comparison.report()}")
        groups: dict[str, list[PairResult]] = {}
        label: str
        for row in self.rows:
            label = "inherited" if row.origin == "inherited" else row.status
            groups.setdefault(label, []).append(row)
        for label in ("failed", "inherited", *STATUSES[2:]):
            rows = groups.get(label, [])
            shown = rows[: 3 if label == "inherited" else _MAX_LINES]
            for row in shown:
                detail = row.comparison.summary if row.comparison else row.problem
                lines.append(f"{label:<11}{row.pair.name}: {detail}")
            if len(rows) > len(shown):
                lines.append(f"{label:<11}and {len(rows) - len(shown):,} more")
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
            "statistics_only": self.statistics_only,
            "pairs": [row.to_json() for row in self.rows if row.status != "unpaired"],
            "unpaired": [r.pair.name for r in self.rows if r.status == "unpaired"],
            "notes": list(self.notes),
        }
