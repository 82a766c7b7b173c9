"""Golden against device: the same inputs through both, and the outputs compared."""

import dataclasses
import functools
from collections.abc import Sequence

from opscope._default_device import default_device
from opscope.accuracy import Context, compare, standard_of
from opscope.base import (
    InputError,
    OpscopeError,
    Settings,
    Task,
    UnsupportedError,
    read_text,
)
from opscope.case import MAX_REPEATS, Case, Criteria
from opscope.check._reference import Reference, compute_reference
from opscope.check._repeats import RepeatedRun, run_repeatedly
from opscope.check._result import CheckResult
from opscope.devices import (
    Call,
    CallResult,
    CompileError,
    Device,
    Kernel,
    TensorSpec,
    open_device,
)
from opscope.devices.simulator import check_stages
from opscope.pipeline import (
    PipelineRun,
    compile_source,
    is_dump,
    load_run,
)
from opscope.simulate import Simulation
from opscope.tensors import Array, format_shape

_SIMULATOR = "simulator"


def check(request: Case, *, settings: Settings, task: Task) -> CheckResult:
    """With `all_stages`, this publishes a real device's `CheckResult` as soon as it is
    known, then the `PipelineRun`, then each `StageVerdict`.
    """
    standard_of(request.criteria)
    if not 1 <= request.repeat <= MAX_REPEATS:
        raise InputError(f"a check can be repeated 1 to {MAX_REPEATS:,} times")
    result = _check(request, settings, task)
    # Only now: the simulator may find a hazard that comes before any store.
    if result.passed and not result.outputs:
        raise _no_output(result)
    return result


def _no_output(result: CheckResult) -> InputError:
    message = f"@{result.golden.entry} has no output to compare"
    return InputError(message, result.request.source)


def _check(request: Case, settings: Settings, task: Task) -> CheckResult:
    quiet = task.subtask()
    kernel = _kernel(request, settings, quiet)
    name = request.device or (
        _SIMULATOR
        if request.all_stages or kernel.compiled
        else default_device(kernel.options, settings)
    )
    device = open_device(name, settings)
    simulated = name == _SIMULATOR and name not in settings.devices
    task.progress(0, None, "Computing the golden")
    reference = compute_reference(kernel, request.golden_options, settings, quiet)
    result = CheckResult(request, name, device.label(kernel), reference.golden)
    if not reference.golden.outputs and not (simulated or request.all_stages):
        raise _no_output(result)

    runs = None
    if not simulated:
        try:
            runs = _run(device, kernel, result, reference, task)
            result = _judged(result, runs, reference, task)
        except CompileError as failure:
            result = dataclasses.replace(result, failure=failure)
        if not request.all_stages:
            return result
        task.publish(result)

    task.progress(0, None, "Compiling")
    run = kernel.compiled or compile_source(
        kernel.text, request.source, kernel.options, settings=settings, task=quiet
    )
    result = dataclasses.replace(
        result, run=run, failure=result.failure or _compile_failure(run)
    )
    if request.all_stages:
        task.publish(run)
        result = _with_stages(result, settings, task)

    if simulated and not result.failure and (request.repeat > 1 or not result.stages):
        runs = _run(
            device, dataclasses.replace(kernel, compiled=run), result, reference, task
        )
    elif simulated and result.stages:
        last = result.stages.last
        runs = RepeatedRun(CallResult(last.outputs, details=last))
    elif result.outputs_passed:
        return result
    # A real device's mismatches are explained again, now that the tiles are known.
    return _judged(result, runs, reference, task) if runs else result


def judge_again(result: CheckResult, criteria: Criteria, *, task: Task) -> CheckResult:
    """The same outputs by another standard.

    Stages and repeated runs are left out, since their outputs were not kept.
    """
    outputs = tuple(
        dataclasses.replace(
            output,
            comparison=compare(
                output.golden,
                output.actual,
                criteria,
                context=output.context,
                task=task,
            ),
        )
        for output in result.outputs
    )
    request = dataclasses.replace(
        result.request, criteria=criteria, all_stages=False, repeat=1
    )
    return dataclasses.replace(
        result, request=request, outputs=outputs, stages=None, repeats=None
    )


def _kernel(request: Case, settings: Settings, task: Task) -> Kernel:
    """A dump log's kernel is its first stage."""
    path, options, run = request.source, request.compile_options, None
    if request.text is None and is_dump(path):
        run = load_run(path, options, settings=settings, task=task)
        text = run.text(0)
    else:
        text = read_text(path) if request.text is None else request.text
    return Kernel(text, path, options=options, compiled=run, launch=request.launch)


def _compile_failure(run: PipelineRun) -> CompileError | None:
    if run.status not in ("failed", "timeout"):
        return None
    placed = next((p for p in run.problems if p.severity == "error" and p.line), None)
    if placed:
        return CompileError(run.message, placed.path, placed.line, placed.column)
    return CompileError(run.message, run.source)


def _with_stages(result: CheckResult, settings: Settings, task: Task) -> CheckResult:
    assert result.run
    request, golden = result.request, result.golden
    try:
        stages = check_stages(
            result.run,
            golden.inputs,
            golden.outputs,
            launch=request.launch,
            entry=golden.entry,
            criteria=request.criteria,
            settings=settings,
            task=task,
        )
    except UnsupportedError:
        if result.failure:  # the better explanation of why no stage ran
            return result
        raise
    return dataclasses.replace(result, stages=stages)


def _run(
    device: Device,
    kernel: Kernel,
    result: CheckResult,
    reference: Reference,
    task: Task,
) -> RepeatedRun:
    golden, request = result.golden, result.request
    call = Call(
        golden.inputs,
        golden.entry,
        tuple(map(TensorSpec.of, golden.outputs)),
        tuple(name.lstrip("%") for name in golden.input_names),
    )
    is_right = functools.partial(_is_right, reference, request.criteria, task)
    return run_repeatedly(device, kernel, call, request.repeat, is_right, task=task)


def _is_right(
    reference: Reference, criteria: Criteria, task: Task, run: CallResult
) -> bool:
    return not _misfit(reference.golden.outputs, run.outputs) and all(
        reference.judge(
            index, got, criteria, Context(), task.subtask(), explain=False
        ).comparison.passed
        for index, got in enumerate(run.outputs)
    )


def _misfit(golden: Sequence[Array], actual: Sequence[Array]) -> str:
    if len(actual) != len(golden):
        return f"gave {len(actual)} outputs, but the golden has {len(golden)}"
    for index, (wanted, got) in enumerate(zip(golden, actual, strict=True)):
        if got.shape != wanted.shape:
            return (
                f"gave output {index} the shape {format_shape(got.shape)}, but the "
                f"golden's is {format_shape(wanted.shape)}"
            )
    return ""


def _judged(
    result: CheckResult, runs: RepeatedRun, reference: Reference, task: Task
) -> CheckResult:
    golden, actual, details = result.golden, runs.shown.outputs, runs.shown.details
    simulation = details if isinstance(details, Simulation) else None
    label = simulation.label if simulation else result.device_label
    result = dataclasses.replace(
        result, device_label=label, simulation=simulation, repeats=runs.repeats
    )
    if misfit := _misfit(golden.outputs, actual):
        failure = OpscopeError(f"{label} {misfit}", result.request.source)
        return dataclasses.replace(result, failure=failure)
    traced = simulation or result.simulated_twin
    second = runs.other.outputs if runs.other else ()
    second_runs = {} if _misfit(golden.outputs, second) else dict(enumerate(second))
    outputs = []
    for index, got in enumerate(actual):
        task.progress(index, len(actual), "Comparing")
        trace = result.provenance(index)
        context = Context(
            tiling=trace.tiling(traced.label) if traced and trace else None,
            inputs=golden.inputs,
            second_run=second_runs.get(index),
            notes=reference.ascend_notes if traced else (),
        )
        criteria = result.request.criteria
        outputs.append(reference.judge(index, got, criteria, context, task.subtask()))
    return dataclasses.replace(result, outputs=tuple(outputs))
