"""Comparing every pair of two dump folders."""

import contextlib
import functools

from opscope.accuracy import Comparison, ShapeMismatchError, compare_files, standard_of
from opscope.base import OpscopeError, Task
from opscope.case import Case, Criteria, ReadOptions
from opscope.tools.triage._executors import DaskExecutor, Executor, LocalExecutor
from opscope.tools.triage._pairing import TensorPair, pair_folders
from opscope.tools.triage._result import PairResult, Triage


def triage(request: Case, *, scheduler: str = "", task: Task) -> Triage:
    """Publishes the `Pairing`, then tuples of `PairResult` as they arrive."""
    assert request.golden
    standard_of(request.criteria)
    pairing = pair_folders(request.golden, request.source, task=task)
    task.publish(pairing)
    pairs = pairing.pairs
    rows = {i: _not_compared(i, p) for i, p in enumerate(pairs) if not p.comparable}
    task.publish(tuple(rows.values()))

    executor: Executor = LocalExecutor()
    if scheduler:
        executor = DaskExecutor(scheduler, (pairing.golden, pairing.actual))
    todo = [index for index in range(len(pairs)) if index not in rows]
    specs = [(pairs[index].golden, pairs[index].actual) for index in todo]
    work = functools.partial(_compare, request.criteria, request.read_options)
    with contextlib.closing(executor.map(work, specs, task=task)) as arrivals:
        for arrived in arrivals:
            new = [_row(todo[at], pairs[todo[at]], outcome) for at, outcome in arrived]
            rows.update((row.index, row) for row in new)
            if new:
                task.publish(tuple(new))
            task.progress(len(rows), len(pairs), "Comparing")
    return Triage(request, tuple(rows[i] for i in range(len(pairs))), pairing.notes)


def _compare(
    criteria: Criteria, options: ReadOptions, specs: tuple[str, str]
) -> Comparison | OpscopeError:
    try:
        return compare_files(*specs, criteria, options, task=Task())
    except OpscopeError as error:
        return error
    except MemoryError:
        return OpscopeError("needs more memory than is free", specs[1])


def _not_compared(index: int, pair: TensorPair) -> PairResult:
    if pair.problem:
        return PairResult(index, pair, "unreadable", problem=pair.problem)
    side = "golden" if pair.golden else "actual"
    return PairResult(index, pair, "unpaired", problem=f"only in the {side} folder")


def _row(
    index: int, pair: TensorPair, outcome: Comparison | OpscopeError
) -> PairResult:
    if isinstance(outcome, Comparison):
        return PairResult(
            index, pair, "passed" if outcome.passed else "failed", outcome
        )
    differs = isinstance(outcome, ShapeMismatchError)
    return PairResult(
        index, pair, "failed" if differs else "unreadable", None, str(outcome)
    )
