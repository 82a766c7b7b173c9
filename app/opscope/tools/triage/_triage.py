"""Comparing every pair of two dump folders."""

import contextlib
import functools
import time
from itertools import takewhile

from opscope.accuracy import (
    Comparison,
    Context,
    ShapeMismatchError,
    compare,
    load_pair,
    standard_of,
)
from opscope.base import OpscopeError, Task
from opscope.case import Case, Criteria, ReadOptions
from opscope.tensors import format_shape
from opscope.tools._executors import DaskExecutor, Executor, LocalExecutor
from opscope.tools.triage._blame import assign_blame, worth_explaining
from opscope.tools.triage._drift import Drift, measure_drift
from opscope.tools.triage._pairing import TensorPair, pair_folders
from opscope.tools.triage._result import Triage
from opscope.tools.triage._rows import PairResult, Status
from opscope.tools.triage._statistics import describe, meets, shared, statistics_drift

_Outcome = tuple[Comparison, Drift | None] | OpscopeError

_STATUS_OF: dict[str, Status] = {"pass": "passed", "fail": "failed"}
_BLAMING_SHARE = 0.05  # of the time, for rows that are shown before the end


def triage(request: Case, *, scheduler: str = "", task: Task) -> Triage:
    """Publishes the `Pairing`, then tuples of `PairResult` that are new or revised."""
    assert request.golden
    standard_of(request.criteria)
    pairing = pair_folders(request.golden, request.source, task=task)
    task.publish(pairing)
    pairs = pairing.pairs
    rows: dict[int, PairResult] = {}
    for index, pair in enumerate(pairs):
        task.check()
        if pair.statistics or not pair.comparable:
            rows[index] = _row_without_values(index, pair, request.criteria)
    shown: dict[int, tuple[object, ...]] = {}

    def blame() -> list[PairResult]:
        known = takewhile(rows.__contains__, range(len(pairs)))
        judged = assign_blame([rows[i] for i in known], ordered=pairing.ordered)
        if new := [row for row in judged if shown.get(row.index) != _state(row)]:
            shown.update((row.index, _state(row)) for row in new)
            task.publish(tuple(new))
        return judged

    executor: Executor = LocalExecutor()
    if scheduler:
        executor = DaskExecutor(scheduler, (pairing.golden, pairing.actual))

    def measure(todo: list[int], *, explain: bool) -> None:
        specs = [(pairs[index].golden, pairs[index].actual) for index in todo]
        work = functools.partial(
            _compare, request.criteria, request.read_options, explain
        )
        text, done, due = "Finding causes" if explain else "Comparing", 0, 0.0
        with contextlib.closing(executor.map(work, specs, task=task)) as arrivals:
            for arrived in arrivals:
                for at, outcome in arrived:
                    rows[todo[at]] = _row(todo[at], pairs[todo[at]], outcome)
                if arrived and (started := time.monotonic()) > due:
                    blame()
                    due = started + (time.monotonic() - started) / _BLAMING_SHARE
                task.progress(done := done + len(arrived), len(todo), text)

    measure([i for i in range(len(pairs)) if i not in rows], explain=False)
    # Causes cost ten times what metrics do, and most rows have none of their own.
    judged = blame()
    if suspects := [row.index for row in worth_explaining(judged)]:
        measure(suspects, explain=True)
        judged = blame()
    return Triage(request, tuple(judged), pairing.notes)


def _state(row: PairResult) -> tuple[object, ...]:
    return row.status, row.origin, row.comparison and row.comparison.causes


def _compare(
    criteria: Criteria, options: ReadOptions, explain: bool, specs: tuple[str, str]
) -> _Outcome:
    try:
        pair = load_pair(*specs, options)
        context = pair.extend(Context())
        found = compare(
            pair.golden,
            pair.actual,
            criteria,
            context=context,
            explain=explain,
            task=Task(),
        )
        if criteria != Criteria():  # the user's rule makes no allowance for noise
            return found, None
        equal = not (found.max_abs_error or found.non_finite)
        return found, measure_drift(pair.golden, pair.actual, equal=equal)
    except OpscopeError as error:
        return error
    except MemoryError:
        return OpscopeError("needs more memory than is free", specs[1])


def _row(index: int, pair: TensorPair, outcome: _Outcome) -> PairResult:
    if isinstance(outcome, OpscopeError):
        differs = isinstance(outcome, ShapeMismatchError)
        return PairResult(
            index, pair, "failed" if differs else "unreadable", None, str(outcome)
        )
    found, drift = outcome
    status = _STATUS_OF.get(found.verdict, "unchecked")
    return PairResult(index, pair, status, found, drift=drift)


def _row_without_values(index: int, pair: TensorPair, criteria: Criteria) -> PairResult:
    row = functools.partial(PairResult, index, pair)
    if pair.problem:
        return row("unreadable", problem=pair.problem)
    if not pair.statistics:
        side = "golden" if pair.golden else "actual"
        return row("unpaired", problem=f"only in the {side} folder")
    golden, actual = pair.statistics
    if golden.shape != actual.shape:
        shapes = map(format_shape, (actual.shape, golden.shape))
        return row("failed", problem="shape {} for {}".format(*shapes))
    if not shared(golden, actual):
        if golden.checksum and golden.checksum == actual.checksum:
            return row("passed")
        return row("unchecked", problem="no finite statistics or equal checksums")
    if criteria != Criteria():
        passed = meets(golden, actual, criteria)
        return row("passed" if passed else "failed", problem=describe(golden, actual))
    drift = statistics_drift(golden, actual)
    return row(
        "failed" if drift.rms else "passed", None, describe(golden, actual), drift
    )
