"""Golden against device: the same inputs through both, and the outputs compared."""

import dataclasses
import functools
from collections.abc import Sequence

from opscope.accuracy import Context, Criteria, compare
from opscope.base import (
    InputError,
    OpscopeError,
    Settings,
    Task,
    UnsupportedError,
    read_text,
)
from opscope.check._reference import Reference, compute_reference
from opscope.check._repeats import MAX_REPEATS, RepeatedRun, run_repeatedly
from opscope.check._result import CheckedOutput, CheckRequest, CheckResult
from opscope.devices import (
    Call,
    CallResult,
    CompileError,
    Device,
    Kernel,
    TensorSpec,
    open_device,
)
from opscope.pipeline import (
    PipelineRun,
    compile_source,
    is_dump,
    load_run,
    pipeline_names,
)
from opscope.simulate import Simulation, check_stages
from opscope.socs import find_soc
from opscope.tensors import Array, format_shape

_SIMULATOR = "simulator"
_SIMULATED_SOCS = ("ascend910b", "ascend910_93")


def check(request: CheckRequest, *, settings: Settings, task: Task) -> CheckResult:
    """With `all_stages`, each stage's verdict is published as it arrives."""
    request.criteria.validate()
    if not 1 <= request.repeat <= MAX_REPEATS:
        raise InputError(f"a check can be repeated 1 to {MAX_REPEATS:,} times")
    quiet = task.subtask()
    kernel = _kernel(request, settings, quiet)
    name = request.device or _default_device(request, kernel, settings)
    device = open_device(name, settings)
    simulated = name == _SIMULATOR and name not in settings.devices
    task.progress(0, None, "Computing the golden")
    reference = compute_reference(kernel, request.golden_options, settings, quiet)
    result = CheckResult(request, name, device.label(kernel), reference.golden)

    if request.all_stages or simulated:
        task.progress(0, None, "Compiling")
        run = kernel.compiled or compile_source(
            kernel.text, request.path, kernel.options, settings=settings, task=quiet
        )
        kernel = dataclasses.replace(kernel, compiled=run)
        result = dataclasses.replace(result, run=run, failure=_compile_failure(run))
    if request.all_stages:
        result = _with_stages(result, settings, task)

    if simulated and result.stages:
        last = result.stages.last
        runs = RepeatedRun(CallResult(last.outputs, details=last))
    elif simulated and result.failure:
        return result
    else:
        try:
            runs = _run(device, kernel, result, task)
        except CompileError as failure:
            return dataclasses.replace(result, failure=failure)
    return _judged(result, runs, reference, task)


def _kernel(request: CheckRequest, settings: Settings, task: Task) -> Kernel:
    """A dump log's kernel is its first stage."""
    path, options, run = request.path, request.compile_options, None
    if request.text is None and is_dump(path):
        run = load_run(path, options, settings=settings, task=task)
        text = run.text(0)
    else:
        text = read_text(path) if request.text is None else request.text
    return Kernel(text, path, options=options, compiled=run, launch=request.launch)


def _default_device(request: CheckRequest, kernel: Kernel, settings: Settings) -> str:
    pipeline = kernel.options.pipeline or pipeline_names(settings)[0]
    ascend = pipeline == "ascend" and (
        find_soc(kernel.options.soc).short_name in _SIMULATED_SOCS
    )
    return _SIMULATOR if ascend or request.all_stages or kernel.compiled else "iree"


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
    device: Device, kernel: Kernel, result: CheckResult, task: Task
) -> RepeatedRun:
    golden, request = result.golden, result.request
    call = Call(
        golden.inputs,
        golden.entry,
        tuple(map(TensorSpec.of, golden.outputs)),
        tuple(name.lstrip("%") for name in golden.input_names),
    )
    is_right = functools.partial(_is_right, golden.outputs, request.criteria, task)
    return run_repeatedly(device, kernel, call, request.repeat, is_right, task=task)


def _is_right(
    golden: Sequence[Array], criteria: Criteria, task: Task, run: CallResult
) -> bool:
    return not _misfit(golden, run.outputs) and all(
        compare(wanted, got, criteria, explain=False, task=task.subtask()).passed
        for wanted, got in zip(golden, run.outputs, strict=True)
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
        failure = OpscopeError(f"{label} {misfit}", result.request.path)
        return dataclasses.replace(result, failure=failure)
    # The simulated tiles and cores are the real device's too, as the compile is one.
    traced = simulation or (result.stages.last if result.stages else None)
    traces = dict(enumerate(traced.provenance if traced else ()))
    second = runs.other.outputs if runs.other else ()
    second_runs = {} if _misfit(golden.outputs, second) else dict(enumerate(second))
    outputs = []
    for index, (wanted, got) in enumerate(zip(golden.outputs, actual, strict=True)):
        task.progress(index, len(actual), "Comparing")
        trace = traces.get(index)
        context = Context(
            tiling=trace.tiling(traced.label) if traced and trace else None,
            inputs=golden.inputs,
            second_run=second_runs.get(index),
        )
        judge = functools.partial(
            compare, wanted, got, result.request.criteria, task=task.subtask()
        )
        found = judge(context=context)
        if not found.passed and reference.exact:  # how much is only the dtype's doing?
            context = dataclasses.replace(context, exact=reference.exact[index])
            found = judge(context=context)
        outputs.append(CheckedOutput(wanted, got, context, found))
    return dataclasses.replace(result, outputs=tuple(outputs))
