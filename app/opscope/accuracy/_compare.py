"""Comparing an output with its golden: the verdict, the metrics and the causes."""

# ruff: noqa: B008 (the defaults are frozen records)

import math
from pathlib import Path

import numpy as np

from opscope.accuracy._causes import Cause, Evidence, find_causes
from opscope.accuracy._comparison import Comparison, ErrorBudget
from opscope.accuracy._context import Context
from opscope.accuracy._elements import spread, take, widen
from opscope.accuracy._pair import load_pair, require_same_shape
from opscope.accuracy._rules import Rule, StandardVerdict, Totals, percent, total_up
from opscope.accuracy._scan import scan
from opscope.accuracy._standards import STANDARDS, rule_of
from opscope.accuracy._tolerance import Tolerance, default_tolerance, hidden_share
from opscope.base import Task, UnsupportedError, Verdict
from opscope.case import Criteria, ReadOptions
from opscope.tensors import Array, dtype_of, round_to

_SAMPLE = 1 << 14


def compare(
    golden: Array,
    actual: Array,
    criteria: Criteria = Criteria(),
    *,
    context: Context = Context(),
    explain: bool = True,
    all_standards: bool = False,
    task: Task,
) -> Comparison:
    """`explain` looks for causes; `all_standards` fills in `verdicts`."""
    golden, actual = np.asarray(golden), np.asarray(actual)
    _check_shapes(golden, actual, context)
    default = default_tolerance(golden, actual, context.resolution)
    rule = rule_of(criteria, default, has_third=context.third is not None)
    # Causes need a sound idea of which elements are wrong, and many named standards
    # lack one. Only the user's own tolerance replaces the default for them.
    own = criteria.is_custom or criteria.standard in ("default", "exact", "quantized")
    tolerance = rule.tolerance if own else default
    metrics, mask = scan(golden, actual, tolerance, task)
    totals: Totals = {"wrong": mask.count}
    if rule != Rule(tolerance):
        (totals,) = total_up([rule], _tensors(golden, actual, context), task)
    passed, detail = rule.decide(totals) if golden.size else (True, "no elements")

    verdict: Verdict = "pass" if passed else "fail"
    reason = ""
    if passed and golden.size and not metrics.finite:
        verdict = "fail" if metrics.broken else "inconclusive"
        reason = "the golden holds only NaN or Inf, so no value was checked"

    warnings, notes = [], list(context.notes)
    if metrics.finite and (
        idle := _idle_pass(golden, actual, rule, default, context, task)
    ):
        warnings.append(f"{idle} output would also pass ({criteria.name})")
    if passed and mask.count and not own:
        warnings.append(f"{mask.count:,} elements fail the default tolerance")
    if passed and metrics.max_rel > 1 / 16 and tolerance == default and default.atol:
        hidden = hidden_share(golden, actual, default)
        if hidden >= 0.01:
            notes.append(
                f"about {percent(hidden)} of the elements are far off for their size, "
                f"but within atol {default.atol:.3g}; lower it if small values matter"
            )
    if not passed and not mask.count:
        notes.append("the default tolerance passes this result as correctly rounded")
    if context.second_run is not None:
        _, unstable = scan(actual, context.second_run, default, task)
        if unstable.count:
            warnings.append(f"the second run differs in {unstable.count:,} elements")
        else:
            notes.append("the second run gave the same result, so a race is unlikely")

    causes: tuple[Cause, ...] = ()
    if explain and golden.size and not (passed and own and tolerance != default):
        causes = find_causes(Evidence(golden, actual, tolerance, mask, context, task))
        causes = tuple(c for c in causes if not passed or c.kind != "unexplained")
    first = mask.first
    return Comparison(
        verdict,
        reason,
        criteria.name,
        detail,
        golden.shape,
        dtype_of(golden).name,
        dtype_of(actual).name,
        int(totals["wrong"]),
        metrics.broken,
        metrics.max_abs,
        metrics.max_rel,
        metrics.max_ulp,
        metrics.rmse,
        metrics.cosine,
        None
        if first is None
        else tuple(map(int, np.unravel_index(first, golden.shape))),
        causes,
        tuple(warnings),
        tuple(notes),
        None if metrics.broken else _error_budget(golden, actual, context.exact),
        judge_all(golden, actual, context=context, task=task) if all_standards else (),
    )


def compare_files(
    golden: str | Path,
    actual: str | Path,
    criteria: Criteria = Criteria(),
    options: ReadOptions = ReadOptions(),
    *,
    context: Context = Context(),
    explain: bool = True,
    task: Task,
) -> Comparison:
    """Each side is ``FILE`` or ``FILE:NAME``."""
    pair = load_pair(golden, actual, options)
    return compare(
        pair.golden,
        pair.actual,
        criteria,
        context=pair.extend(context),
        explain=explain,
        task=task,
    )


def judge_all(
    golden: Array, actual: Array, *, context: Context = Context(), task: Task
) -> tuple[StandardVerdict, ...]:
    """Every named standard's verdict, from one pass."""
    default = default_tolerance(golden, actual, context.resolution)
    rules, verdicts = {}, {}
    for name in STANDARDS:
        try:
            rules[name] = rule_of(
                Criteria(name), default, has_third=context.third is not None
            )
        except UnsupportedError as error:
            verdicts[name] = StandardVerdict(
                name, None, error.message.removeprefix(f"{name} ")
            )
    distinct = list(dict.fromkeys(rules.values()))
    tensors = _tensors(golden, actual, context)
    totals = dict(zip(distinct, total_up(distinct, tensors, task), strict=True))
    for name, rule in rules.items():
        passed, detail = rule.decide(totals[rule])
        verdicts[name] = StandardVerdict(
            name, bool(passed), detail, int(totals[rule]["wrong"])
        )
    return tuple(verdicts[name] for name in STANDARDS)


def _tensors(golden: Array, actual: Array, context: Context) -> list[Array]:
    return [golden, actual] + ([] if context.third is None else [context.third])


def _check_shapes(golden: Array, actual: Array, context: Context) -> None:
    require_same_shape(golden, actual, "the actual output")
    for name in ("previous", "second_run", "third", "exact"):
        if (other := getattr(context, name)) is not None:
            require_same_shape(golden, other, f"the {name.replace('_', ' ')} tensor")


def _idle_pass(
    golden: Array,
    actual: Array,
    rule: Rule,
    default: Tolerance,
    context: Context,
    task: Task,
) -> str:
    """Which output that took no computing would pass `rule`, if any."""
    flat = spread(golden.size, _SAMPLE)

    def passes(tensors: list[Array]) -> bool:
        return bool(rule.decide(total_up([rule], tensors, task)[0])[0])

    def passes_with(value: Array) -> bool:
        tensors = _tensors(golden, np.broadcast_to(value, actual.shape), context)
        # A sample nearly always fails, which saves the second pass.
        return passes([take(x, flat) for x in tensors]) and passes(tensors)

    if passes_with(np.zeros((), actual.dtype)):
        return "an all-zero"
    values = np.sort(widen(take(golden, flat)).real)
    middle = values[values.size // 2]
    varies = not default.accepts(values, middle).all()
    if varies and passes_with(round_to(middle, dtype_of(actual))):
        return "a constant"
    return ""


def _error_budget(
    golden: Array, actual: Array, exact: Array | None
) -> ErrorBudget | None:
    if exact is None or not exact.size or not dtype_of(actual).is_float:
        return None
    flat = spread(exact.size, 1 << 20)
    truth = take(exact, flat)

    def rmse(values: Array) -> float:
        with np.errstate(all="ignore"):
            errors = np.abs(widen(values) - truth)
            errors = errors[np.isfinite(errors)]
            return math.sqrt(np.mean(errors**2)) if errors.size else 0.0

    rounded = round_to(truth, dtype_of(actual))
    return ErrorBudget(*map(rmse, (rounded, take(golden, flat), take(actual, flat))))
