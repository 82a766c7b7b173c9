"""Running cases on a device, many to a compile."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from opscope.base import CompileError, MissingToolError, OpscopeError, Task
from opscope.case import CompileOptions
from opscope.devices import Call, Device, TensorSpec
from opscope.sources import Kernel
from opscope.tools.matmul._cases import MatmulCase
from opscope.tools.matmul._data import case_data
from opscope.tools.matmul._results import MatmulResult, Status, judge
from opscope.tools.matmul._source import module_source

# Larger batches save little more compile time, and hold their results back longer.
_BATCH_FUNCTIONS = 16
_BATCH_ELEMENTS = 1 << 24
_DEFAULT_OPTIONS = CompileOptions()


def run_cases(
    cases: Sequence[MatmulCase],
    device: Device,
    options: CompileOptions = _DEFAULT_OPTIONS,
    *,
    task: Task,
) -> tuple[MatmulResult, ...]:
    """One result per case, in order. Each is also published as soon as it is known.

    `options` are for the devices that compile for Ascend.
    """
    results: dict[MatmulCase, MatmulResult] = {}
    for batch in _batches(cases):
        task.progress(len(results), len(cases), str(batch[0].types))
        for result in _run_batch(batch, device, options, task.subtask()):
            results[result.case] = result
            task.publish(result)
            task.progress(len(results), len(cases), str(result.case.types))
    return tuple(results[case] for case in cases)


def _batches(cases: Iterable[MatmulCase]) -> Iterator[list[MatmulCase]]:
    """One type pair and one tiling to a batch: these are what compilers refuse."""
    groups: defaultdict[object, list[MatmulCase]] = defaultdict(list)
    for case in cases:
        groups[case.types, case.tiling].append(case)
    for group in groups.values():
        batch: list[MatmulCase] = []
        functions: set[str] = set()
        elements = 0
        for case in (case for same in _by_function(group) for case in same):
            m, k, n = case.shape
            functions.add(case.function)
            elements += (size := m * k + k * n + m * n)
            full = len(functions) > _BATCH_FUNCTIONS or elements > _BATCH_ELEMENTS
            if batch and full:
                yield batch
                batch, functions, elements = [], {case.function}, size
            batch.append(case)
        yield batch


def _by_function(cases: Iterable[MatmulCase]) -> list[list[MatmulCase]]:
    groups = defaultdict(list)
    for case in cases:
        groups[case.function].append(case)
    return list(groups.values())


def _run_batch(
    batch: list[MatmulCase], device: Device, options: CompileOptions, task: Task
) -> Iterator[MatmulResult]:
    """One bad function fails its whole module, so each is then tried on its own."""
    flags = batch[0].tiling.iree_flags
    kernel = Kernel(module_source(batch), iree_flags=flags, options=options)
    try:
        results = _run_module(batch, kernel, device, task)
    except MissingToolError:
        raise
    except OpscopeError as error:
        parts = _by_function(batch)
        if len(parts) > 1:
            for part in parts:
                yield from _run_batch(part, device, options, task)
            return
        label, status = device.label(kernel), _failure(error)
        results = [MatmulResult(case, label, status, error.message) for case in batch]
    yield from results


def _run_module(
    batch: list[MatmulCase], kernel: Kernel, device: Device, task: Task
) -> list[MatmulResult]:
    data = [case_data(case) for case in batch]
    calls = [
        Call(values.inputs, case.function, (TensorSpec.of(values.expected),))
        for case, values in zip(batch, data, strict=True)
    ]
    run = device.run(kernel, calls, task=task)
    label, share = device.label(kernel), run.compile_seconds / len(batch)
    results = []
    for case, values, call in zip(batch, data, run.results, strict=True):
        if call.error:
            status, message, actual = _failure(call.error), call.error.message, None
        else:
            status, message, actual = judge(values, call.outputs)
        results.append(
            MatmulResult(case, label, status, message, share, call.seconds, actual)
        )
    return results


def _failure(error: OpscopeError) -> Status:
    return "cannot-compile" if isinstance(error, CompileError) else "run-error"
