"""Gathers the evidence for a kernel: its golden, the device's run and the stages."""

import math
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from opscope.accuracy import Context, load_like
from opscope.base import (
    CompileError,
    InputError,
    OpscopeError,
    Settings,
    Task,
    UnsupportedError,
)
from opscope.case import Case, Criteria
from opscope.check._compiler_limits import as_compilers_limit
from opscope.check._judge import judge
from opscope.check._outputs import CheckedOutput, Reference
from opscope.check._repeats import run_repeatedly
from opscope.check._result import Result
from opscope.check._stages import StageCheck, StageVerdict
from opscope.chip import Recording
from opscope.devices import (
    Call,
    Device,
    Run,
    StagedDevice,
    StageRun,
    TensorSpec,
    WatchedDevice,
    compile_failure,
    default_device,
    device_names,
    open_device,
    staged_device,
)
from opscope.golden import Golden, golden_of
from opscope.pipeline import compile_source
from opscope.sources import Kernel
from opscope.tensors import Array


def check_kernel(
    case: Case, kernel: Kernel, *, settings: Settings, task: Task
) -> Result:
    device = (
        open_device(case.device, settings)
        if case.device
        else default_device(kernel, settings)
    )
    if device.takes is not type(kernel):
        fitting = ", ".join(device_names(settings, type(kernel)))
        message = f"cannot run on the device {device.name}; use {fitting}"
        raise InputError(message, case.source)
    task.progress(0, None, "Computing the golden")
    inner = task.subtask(on_progress=task.progress)
    golden = golden_of(kernel, case.golden_options, settings=settings, task=inner)
    reference = Reference(kernel, golden, settings)
    witness = reference.hear_witness(task.subtask())
    result = Result(case, kernel, device, reference, witness=witness)
    if kernel.failure:
        return judge(replace(result, failure=kernel.failure))
    try:
        if not isinstance(device, StagedDevice):
            has_work = golden.is_blank or any(output.size for output in golden.outputs)
            if golden.finished and has_work:
                result = _with_run(result, task)
            if not (case.all_stages and kernel.text):
                return judge(result)
            task.publish(judge(result))
        result = _compiled(result, task)
        if case.all_stages:
            task.publish(result.compiled)
            result = _with_stages(result, task)
        if not isinstance(device, StagedDevice):
            if result.run and not result.outputs_passed:  # now that the tiles are known
                result = _with_outputs(result, result.run, None, task)
        elif result.failure or (result.stages and result.stages.hidden_end):
            pass  # there is no last stage to stand for the device
        elif result.stages and case.repeat == 1:
            result = _with_outputs(result, result.stages.last, None, task)
        else:
            result = _with_run(result, task)
    except OpscopeError as error:
        # What cannot be done must not hide what has been found.
        # A launch's script goes on with the golden's outputs.
        if not (result.run or kernel.pointers) and judge(result).verdict != "fail":
            raise
        result = replace(result, refusal=error)
    return judge(result)


def judge_again(result: Result, criteria: Criteria, *, task: Task) -> Result:
    """The device's outputs by another standard.

    Stages and repeated runs are left out, since their outputs were not kept.
    """
    case = replace(result.case, criteria=criteria, all_stages=False, repeat=1)
    result = replace(result, case=case, stages=None, repeats=None)
    outputs = (
        _compare(result, result.device, index, output.actual, result.simulation, task)
        for index, output in enumerate(result.outputs)
    )
    return judge(replace(result, outputs=tuple(outputs)))


def check_stage(
    result: Result, index: int, edited: Kernel | None = None, *, task: Task
) -> Result:
    """One stage, or an `edited` text in its place, on an earlier check's inputs."""
    device = _stage_runner(result)
    run = device.run_stage(
        result.kernel, _call(result.golden), index, edited, task=task
    )
    golden = replace(result.golden, hazards=())
    reference = Reference(result.kernel, golden, device.settings)
    alone = Result(result.case, result.kernel, device, reference)
    name = (
        result.kernel.compiled.stages[index].pass_name
        if result.kernel.compiled
        else None
    )
    found = _stage_verdict(alone, device, run, task)
    stages = StageCheck((found.of(StageRun(index, name, run)),), run)
    return judge(_with_outputs(replace(alone, stages=stages), run, None, task))


def record_run(
    result: Result, stage: int | None, blocks: Collection[int], *, task: Task
) -> Recording:
    """The checked kernel once more, on the same inputs, to be stepped through."""
    device = result.device
    if not isinstance(device, WatchedDevice):
        device = _stage_runner(result)
    if isinstance(device, StagedDevice):
        result = _compiled(result, task)
    if result.failure and stage is None:
        raise result.failure
    return device.record(result.kernel, _call(result.golden), stage, blocks, task=task)


def changed_by_a_rerun(result: Result, *, task: Task) -> list[str]:
    """The outputs of a launch that differ if it runs again on what it has left."""
    golden, pointers, first = result.golden, result.kernel.pointers, result.simulation
    if not (first and first.finished):
        return []
    held = zip(golden.held_by, first.outputs, strict=True)
    left = {pointers[at or 0].storage: output for at, output in held}
    inputs = tuple(
        left[pointers[at].storage].view(x.dtype)
        if at in pointers and pointers[at].storage in left
        else x
        for at, x in enumerate(golden.inputs)
    )
    call = replace(_call(golden), inputs=inputs)
    (again,) = result.device.run(result.kernel, [call], task=task).results
    runs = zip(golden.output_names, first.outputs, again.outputs, strict=False)
    return [name for name, one, other in runs if one.tobytes() != other.tobytes()]


def check_file(result: Result, output: int, path: Path, *, task: Task) -> CheckedOutput:
    """What some NPU made of the inputs of an earlier check."""
    actual = load_like(path, result.golden.outputs[output])
    last = result.stages.last if result.stages else result.simulation
    return _compare(result, _stage_runner(result), output, actual, last, task)


def _stage_runner(result: Result) -> StagedDevice:
    device = result.device
    return (
        device if isinstance(device, StagedDevice) else staged_device(device.settings)
    )


def _call(golden: Golden) -> Call:
    outputs = tuple(map(TensorSpec.of, golden.declared_outputs or golden.outputs))
    names = tuple(name.lstrip("%") for name in golden.input_names)
    return Call(
        golden.inputs, golden.entry, outputs, names, golden.guessed, golden.held_by
    )


def _compiled(result: Result, task: Task) -> Result:
    kernel = result.kernel
    if kernel.is_simt:
        message = f"SIMT kernels are not supported; on {kernel.soc}, only SIMD ones are"
        raise UnsupportedError(message, result.case.source)
    task.progress(0, None, "Compiling")
    run = kernel.compiled or compile_source(
        kernel.text,
        kernel.path,
        kernel.options,
        settings=result.device.settings,
        task=task.subtask(),
    )
    failure = None if run.ending == "cut" else compile_failure(run)
    kernel = replace(kernel, compiled=run)
    if failure and kernel.capture and not kernel.takes_buffers:
        failure = as_compilers_limit(failure, run)
    return replace(result, kernel=kernel, failure=result.failure or failure)


def _with_run(result: Result, task: Task) -> Result:
    device, reference = result.device, result.reference

    def is_right(run: Run) -> bool:
        return _stage_verdict(result, device, run, task).verdict == "match"

    call, count = _call(reference.golden), result.case.repeat
    try:
        runs = run_repeatedly(device, result.kernel, call, count, is_right, task=task)
    except CompileError as failure:
        return replace(result, failure=failure)
    result = replace(result, repeats=runs.repeats)
    return _with_outputs(result, runs.shown, runs.other, task)


def _with_outputs(result: Result, run: Run, again: Run | None, task: Task) -> Result:
    result, reference = replace(result, run=run), result.reference
    if not reference.golden.finished or reference.golden.idle:
        return result  # there is nothing to hold them against
    if not (run.finished or run.outputs):
        return result
    if (golden := reference.golden).is_blank:
        pairs = enumerate(zip(golden.outputs, run.outputs, strict=True))
        own = tuple(given if at in golden.given else y for at, (given, y) in pairs)
        reference = Reference(
            result.kernel, replace(golden, outputs=own), result.device.settings
        )
        result = replace(result, reference=reference)
    if misfit := reference.misfit(run.outputs):
        failure = OpscopeError(f"{result.device_label} {misfit}", result.case.source)
        return replace(result, failure=failure)
    seconds: list[Array | None] = [y.context.second_run for y in result.outputs]
    if again and not reference.misfit(again.outputs):
        seconds = list(again.outputs)
    outputs = []
    for index, actual in enumerate(run.outputs):
        task.progress(index, len(run.outputs), "Comparing")
        second = seconds[index] if seconds else None
        outputs.append(
            _compare(
                result, result.device, index, actual, result.simulation, task, second
            )
        )
    return replace(result, outputs=tuple(outputs))


def _compare(
    result: Result,
    device: Device,
    index: int,
    actual: Array,
    traced: Run | None,
    task: Task,
    second_run: Array | None = None,
) -> CheckedOutput:
    trace = traced.provenance[index] if traced and traced.provenance else None
    watcher = device if isinstance(device, WatchedDevice) else _stage_runner(result)
    label = watcher.label(result.kernel)
    golden = result.golden
    inputs = dict(zip(golden.input_names, golden.inputs, strict=True))
    # An operator's output that has an input's name is that input's memory.
    previous = inputs.pop(golden.output_names[index], None) if golden.is_blank else None
    context = Context(
        tiling=trace.tiling(label) if trace else None,
        inputs=golden.inputs if previous is None else tuple(inputs.values()),
        previous=previous,
        second_run=second_run,
    )
    criteria, toolchain = result.case.criteria, device.toolchain(result.kernel)
    return result.reference.compare(
        index, actual, criteria, toolchain, context, task.subtask()
    )


def _with_stages(result: Result, task: Task) -> Result:
    device, compiled = _stage_runner(result), result.compiled
    assert compiled
    total = sum(stage.changed for stage in compiled.stages)
    verdicts: list[StageVerdict] = []
    errors: list[OpscopeError] = []
    last: tuple[Run, StageVerdict] | None = None

    def take(stage: StageRun) -> None:
        nonlocal last
        run = stage.run
        if run.error:
            errors.append(run.error)
            found = StageVerdict(0, None, "unsupported", run.error.message)
        else:
            # Most passes leave the outputs as they were, bit for bit.
            same = last if last and last[0].outputs is run.outputs else None
            found = same[1] if same else _stage_verdict(result, device, run, task)
            last = run, found
        verdicts.append(found.of(stage))
        task.progress(len(verdicts), total, verdicts[-1].label)
        task.publish(verdicts[-1])

    task.progress(0, total, "Reading the stages")
    device.run_stages(result.kernel, _call(result.golden), take, task=task)
    if last is None:
        message = f"no stage could be simulated: {errors[0].message}"
        raise UnsupportedError(message, result.case.source)
    return replace(result, stages=StageCheck(tuple(verdicts), last[0]))


def _stage_verdict(
    result: Result, device: Device, run: Run, task: Task
) -> StageVerdict:
    """By the outputs alone."""
    reference, toolchain = result.reference, device.toolchain(result.kernel)
    if misfit := reference.misfit(run.outputs):
        return StageVerdict(0, None, "mismatch", misfit)
    found = [
        reference.compare(
            index, actual, result.case.criteria, toolchain, None, task.subtask()
        ).comparison
        for index, actual in enumerate(run.outputs)
    ]
    wrong = {at: each for at, each in enumerate(found) if each.verdict == "fail"}
    error = max((each.max_abs_error for each in found), default=0.0)
    return StageVerdict(
        0,
        None,
        "mismatch" if wrong else "match",
        "; ".join(
            f"output {at}: " * (len(found) > 1) + each.summary
            for at, each in wrong.items()
        ),
        error if math.isfinite(error) and (error or not wrong) else None,
        sum(each.mismatches for each in wrong.values()),
        output=min(wrong, default=0),
    )
