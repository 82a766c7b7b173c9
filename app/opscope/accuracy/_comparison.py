"""The result of a comparison, as data, as JSON and as text."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

from opscope.accuracy._causes import Cause
from opscope.accuracy._rules import StandardVerdict, percent
from opscope.base import Verdict
from opscope.tensors import Shape, format_shape


@dataclass(frozen=True)
class ErrorBudget:
    """RMS errors against the golden computed in float64."""

    rounded_once: float
    golden: float
    actual: float

    @property
    def dtype_share(self) -> float:
        """How much of the actual's error a correct run in this dtype has too."""
        explained = max(self.golden, self.rounded_once)
        return min(explained / self.actual, 1.0) if self.actual else 1.0

    def __str__(self) -> str:
        return (
            f"the dtype alone explains {percent(self.dtype_share)} of the error: "
            f"against float64, the RMSE is {self.actual:.3g} for this output, "
            f"{self.golden:.3g} for the golden and {self.rounded_once:.3g} for "
            "rounding once"
        )


@dataclass(frozen=True)
class Comparison:
    """Metrics cover pairs of finite values; `non_finite` counts unmatched others.

    `reason` says why a verdict is not a pass, where the mismatches alone do not.
    """

    verdict: Verdict
    reason: str
    standard: str
    rule: str
    shape: Shape
    golden_dtype: str
    actual_dtype: str
    mismatches: int
    non_finite: int
    max_abs_error: float
    max_rel_error: float
    max_ulp_error: float
    rmse: float
    cosine: float
    first_mismatch: Shape | None
    causes: tuple[Cause, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    error_budget: ErrorBudget | None = None
    verdicts: tuple[StandardVerdict, ...] = ()

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def summary(self) -> str:
        if not self.mismatches:
            return self.reason or f"no mismatch in {self.elements:,} elements"
        share = percent(self.mismatches / self.elements)
        count = f"{self.mismatches:,} of {self.elements:,} elements mismatch ({share})"
        return f"{count}; {self.reason}" if self.reason else count

    @property
    def headline(self) -> str:
        return f"{self.verdict.upper()}: {self.summary}"

    def report(self) -> str:
        types = " against ".join(dict.fromkeys([self.actual_dtype, self.golden_dtype]))
        rows = [
            ("tensor", f"{format_shape(self.shape)} {types}"),
            ("standard", f"{self.standard}: {self.rule}"),
            (
                "error",
                f"largest {self.max_abs_error:.4g} (relative {self.max_rel_error:.3g}, "
                f"{self.max_ulp_error:.3g} ULP), RMSE {self.rmse:.3g}, "
                f"cosine {self.cosine:.7g}",
            ),
        ]
        if self.non_finite:
            rest = "the other figures are those of the finite elements"
            rows.append(("NaN, Inf", f"{self.non_finite:,} unmatched; {rest}"))
        if self.first_mismatch is not None:
            rows.append(("first at", format_shape(self.first_mismatch)))
        if self.error_budget:
            rows.append(("float64", str(self.error_budget)))
        rows += [("cause", f"{cause.kind}: {cause.summary}") for cause in self.causes]
        rows += [("warning", warning) for warning in self.warnings]
        rows += [("note", note) for note in self.notes]
        lines = [self.headline, *(f"  {label:<9} {text}" for label, text in rows)]
        words = {True: "pass", False: "FAIL", None: "-"}
        lines += [""] * bool(self.verdicts)
        lines += [
            f"  {words[v.passed]:<5} {v.standard:<24} {v.detail}" for v in self.verdicts
        ]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        result = {"passed": self.passed, "elements": self.elements} | vars(self)
        result["causes"] = [{"kind": c.kind, "summary": c.summary} for c in self.causes]
        result["regions"] = [c.region and c.region.to_json() for c in self.causes]
        result["verdicts"] = [dataclasses.asdict(v) for v in self.verdicts]
        if budget := self.error_budget:
            result["error_budget"] = vars(budget) | {"dtype_share": budget.dtype_share}
        return result
