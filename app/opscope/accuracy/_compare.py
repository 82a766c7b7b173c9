"""Comparing an output with its golden: the verdict, the metrics and the causes."""

# ruff: noqa: B008 (the defaults are frozen records)

import math
from pathlib import Path

import numpy as np

from opscope.accuracy._causes import Cause, Evidence, find_causes
from opscope.accuracy._causes._integers import integer_remark
from opscope.accuracy._comparison import Comparison, ErrorBudget
from opscope.accuracy._context import Context
from opscope.accuracy._elements import spread, take, widen
from opscope.accuracy._judge import Judge
from opscope.accuracy._pair import load_pair, require_same_shape
from opscope.accuracy._rules import Rule, StandardVerdict, Totals, total_up
from opscope.accuracy._scan import scan
from opscope.accuracy._standards import STANDARDS, rule_of
from opscope.accuracy._systematic import SystematicError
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
    judge = Judge(golden, actual, criteria, context)
    reference, rule, tolerance = judge.reference, judge.rule, judge.tolerance
    metrics, mask = scan(reference, actual, tolerance, task)
    totals: Totals = {"wrong": mask.count}
    if rule != Rule(tolerance):
        (totals,) = total_up([rule], _tensors(reference, actual, context), task)
    passed, detail = rule.decide(totals) if golden.size else (True, "no elements")
    verdict: Verdict = "pass" if passed else "fail"
    reason = ""
    if passed and golden.size and not metrics.finite:
        verdict = "fail" if metrics.broken else "inconclusive"
        reason = "the golden holds only NaN or Inf, so no value was checked"
    evidence = Evidence(reference, actual, tolerance, mask, context, task)
    with np.errstate(all="ignore"):
        error = evidence.systematic if metrics.max_abs and not mask.count else None
        if mask.count and not passed:
            reason = integer_remark(evidence)
    if error and judge.is_default:
        verdict, reason = "fail", _each_is_close(error)

    warnings, notes = [], list(context.notes)
    if metrics.finite and (idle := _idle_pass(judge, actual, context, task)):
        warnings.append(f"{idle} output would also pass ({criteria.name})")
    if passed and mask.count:
        warnings.append(f"{mask.count:,} elements fail the default tolerance")
    if error and verdict == "pass":
        warnings.append(f"the default standard fails this result: {error}")
    if not passed and not mask.count and not error:
        notes.append("the default tolerance passes this result as correctly rounded")
    if reference is not golden:
        notes.append("compared with the float64 result, within the kernel's own noise")
    if context.second_run is not None:
        _, unstable = scan(actual, context.second_run, judge.default, task)
        if unstable.count:
            warnings.append(f"the second run differs in {unstable.count:,} elements")
        else:
            notes.append("the second run gave the same result, so a race is unlikely")

    causes: tuple[Cause, ...] = ()
    if (
        explain
        and (metrics.max_abs or mask.count)
        and (not passed or tolerance is judge.default)
    ):
        causes = find_causes(evidence)
        causes = tuple(
            c for c in causes if verdict == "fail" or c.kind != "unexplained"
        )
    # The finite elements' error would understate a result that is wrong only in others.
    largest = math.inf if 0 < metrics.broken == mask.count else metrics.max_abs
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
        largest,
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
    """The default's verdict, and from one more pass every named standard's."""
    own = compare(golden, actual, context=context, explain=False, task=task)
    passed = None if own.verdict == "inconclusive" else own.passed
    detail = own.rule if own.mismatches or own.passed else own.reason
    verdicts = {"default": StandardVerdict("default", passed, detail, own.mismatches)}
    default = Judge(golden, actual, Criteria("exact"), context).default
    rules = {}
    for name in (name for name in STANDARDS if name != "default"):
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


def _each_is_close(error: SystematicError) -> str:
    where = f" ({error.region.words})" if error.region and error.region.words else ""
    return f"each element is close, but {error}{where}"


def _tensors(golden: Array, actual: Array, context: Context) -> list[Array]:
    return [golden, actual] + ([] if context.third is None else [context.third])


def _check_shapes(golden: Array, actual: Array, context: Context) -> None:
    require_same_shape(golden, actual, "the actual output")
    for name in ("previous", "second_run", "third", "exact"):
        if (other := getattr(context, name)) is not None:
            require_same_shape(golden, other, f"the {name.replace('_', ' ')} tensor")


def _idle_pass(judge: Judge, actual: Array, context: Context, task: Task) -> str:
    """Which output that took no computing would pass, if any."""
    golden, rule = judge.reference, judge.rule
    flat = spread(golden.size, _SAMPLE)
    # One wrong element fails the default, whose scale is measured for each row sampled.
    samples = [spread(golden.size, 32)] * judge.is_default + [flat]

    def passes(tensors: list[Array], flat: Array | None = None) -> bool:
        return bool(rule.decide(total_up([rule], tensors, task, flat)[0])[0])

    def passes_with(value: Array) -> bool:
        tensors = _tensors(golden, np.broadcast_to(value, actual.shape), context)
        # A sample nearly always fails, which saves the second pass.
        sampled = (passes([take(x, at) for x in tensors], at) for at in samples)
        return all(sampled) and passes(tensors)

    if passes_with(np.zeros((), actual.dtype)):
        return "an all-zero"
    values = np.sort(widen(take(golden, flat)).real)
    middle = values[values.size // 2]
    varies = not judge.default.accepts(values, middle).all()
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
