"""Whether an output is right. A device's and a stage's are asked in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from opscope.accuracy import Comparison, Context, compare
from opscope.base import Settings, Task, call_off_gil
from opscope.case import Criteria
from opscope.golden import (
    APPROXIMATIONS,
    Allowance,
    Budget,
    Golden,
    allowance_of,
    error_budgets,
)
from opscope.sources import Kernel
from opscope.tensors import Array, dtype_of, format_shape, to_numbers

# An output this close to the golden needs no budget, which costs a dozen runs.
_CLOSE_ULPS = 1.0
_WIDER = (
    "compared with the float64 result: the golden rounds after each op, and this "
    "output is more precise"
)


@dataclass(frozen=True, eq=False)
class CheckedOutput:
    """`approximations` are those of the toolchain without which it would fail."""

    golden: Array
    actual: Array
    context: Context
    comparison: Comparison
    approximations: tuple[str, ...] = ()


class Reference:
    """A golden, and what it takes to hold an output against it."""

    def __init__(self, kernel: Kernel, golden: Golden, settings: Settings) -> None:
        self.golden = golden
        self._kernel, self._settings = replace(kernel, compiled=None), settings
        self._budgets: tuple[Budget, ...] | None = None
        self._allowances: dict[str, Allowance] = {}

    def misfit(self, actual: Sequence[Array]) -> str:
        """Why these outputs cannot even be compared."""
        golden = self.golden.outputs
        if len(actual) != len(golden):
            return f"gave {len(actual)} outputs, but the golden has {len(golden)}"
        for index, (wanted, got) in enumerate(zip(golden, actual, strict=True)):
            if got.shape != wanted.shape:
                return (
                    f"gave output {index} the shape {format_shape(got.shape)}, but the "
                    f"golden's is {format_shape(wanted.shape)}"
                )
        return ""

    def compare(
        self,
        index: int,
        actual: Array,
        criteria: Criteria,
        toolchain: str,
        context: Context | None,
        task: Task,
        golden: Array | None = None,
    ) -> CheckedOutput:
        """Without a `context`, no cause is looked for. That never changes a verdict."""
        golden = self.golden.outputs[index] if golden is None else golden
        known = context or Context()

        def against(known: Context, explain: bool = False) -> Comparison:
            return compare(
                golden, actual, criteria, context=known, explain=explain, task=task
            )

        found = against(known)
        used: tuple[str, ...] = ()
        # A named standard or a tolerance says for itself what is harmless.
        if criteria == Criteria() and found.verdict != "inconclusive":
            if self._needs_budget(index, found) and (
                budget := self._budget(index, task)
            ):
                known = _with_budget(known, budget, golden, actual, found)
                found = against(known)
            allowance = None if found.passed else self._allowance(toolchain, task)
            if allowance and allowance.errors:
                jumps = 0 if known.allowance is None else known.allowance
                known = replace(known, allowance=allowance.errors[index] + jumps)
                known = replace(known, notes=(*known.notes, *allowance.summaries))
                found, used = against(known), allowance.summaries
        if context and not found.passed:
            found = against(known, explain=True)
        return CheckedOutput(golden, actual, known, found, used * found.passed)

    def hear_witness(self, task: Task) -> tuple[CheckedOutput, ...]:
        """What the Python itself computes, against what its IR does."""
        golden = self.golden
        own = Reference(
            self._kernel, replace(golden, given=frozenset()), self._settings
        )
        pairs = zip(golden.witnessed, golden.declared_outputs, strict=False)
        heard = tuple(
            own.compare(at, python, Criteria(), "", Context(), task, ir)
            for at, (python, ir) in enumerate(pairs)
            if python.shape == ir.shape and not golden.hazards
        )
        self._budgets = own._budgets
        return heard

    def _needs_budget(self, index: int, found: Comparison) -> bool:
        # Against the user's reference the kernel is on trial, and sets no tolerance.
        if index in self.golden.given or not self.golden.declared_outputs:
            return False
        # Two tensors must allow for 16-bit intermediates; the kernel knows better.
        is_narrow = dtype_of(self.golden.declared_outputs[index]).bits <= 16
        return not found.passed or (is_narrow and found.max_ulp_error > _CLOSE_ULPS)

    def _budget(self, index: int, task: Task) -> Budget | None:
        if self._budgets is None:
            self._budgets = call_off_gil(
                error_budgets,
                self._kernel,
                self.golden,
                settings=self._settings,
                task=task,
            )
        return self._budgets[index] if self._budgets else None

    def _allowance(self, toolchain: str, task: Task) -> Allowance | None:
        if toolchain not in APPROXIMATIONS or not self.golden.declared_outputs:
            return None
        if toolchain not in self._allowances:
            arguments = self._kernel, self.golden, toolchain
            self._allowances[toolchain] = call_off_gil(
                allowance_of, *arguments, settings=self._settings, task=task
            )
        return self._allowances[toolchain]


def _with_budget(
    context: Context, budget: Budget, golden: Array, actual: Array, plain: Comparison
) -> Context:
    exact, wanted, got = budget.exact, to_numbers(golden), to_numbers(actual)
    with np.errstate(all="ignore"):
        if dtype_of(golden).is_float:
            # An overflow of the declared type is as right as the finite number.
            special = ~(np.isfinite(exact) & np.isfinite(wanted))
            same = (wanted == got) | (np.isnan(wanted) & np.isnan(got))
            exact = np.where(special & same, wanted.astype(exact.dtype), exact)
            errors = [
                np.nansum(np.abs(y.astype(exact.dtype) - exact)) for y in (wanted, got)
            ]
            if not plain.passed and errors[1] < errors[0] / 2:
                context = replace(context, notes=(*context.notes, _WIDER))
    return replace(context, exact=exact, noise=budget.noise, allowance=budget.jumps)
