"""Runs the stages of a compile on the same inputs, and judges each against a golden."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from opscope.accuracy import Comparison, compare
from opscope.base import OpscopeError, Settings, Task, UnsupportedError
from opscope.case import Criteria, Launch
from opscope.devices.simulator._drift import Spread
from opscope.devices.simulator._stages import (
    base_conditions,
    conditions_at,
    label_of,
    read_stages,
    readable_stages,
)
from opscope.devices.simulator._verdicts import StageCheck, StageVerdict
from opscope.mlir.ir import Module, parse
from opscope.pipeline import PipelineRun, Stage
from opscope.simulate import Output, Signature, Simulation, simulate
from opscope.tensors import Array

# Once one stage has shown that a loop does not end, the others need not wait as long.
_KNOWN_ENDLESS_LIMIT = 1000
_OPAQUE = "func.call into the vendor's binary library is not supported"


@dataclass(frozen=True, eq=False)
class Trial:
    """A compile, and the inputs on which to try its stages."""

    run: PipelineRun
    inputs: Sequence[Array]
    golden: Sequence[Array] | None = None
    launch: Launch = field(default_factory=Launch)
    entry: str | None = None


class _Runner:
    def __init__(self, trial: Trial, first: Module, task: Task) -> None:
        self.trial = trial
        self.task = task
        self.conditions = base_conditions(trial.run, trial.launch)
        self.signature = Signature.of(first, trial.entry or None)
        if trial.golden is not None and not self.signature.takes_buffers:
            outputs = tuple(Output(array.shape, array.dtype) for array in trial.golden)
            self.signature = replace(self.signature, outputs=outputs)

    def run(self, stage: Stage, module: Module, *, provenance: bool) -> Simulation:
        run = self.trial.run
        result, self.signature = simulate(
            module,
            self.signature,
            self.trial.inputs,
            conditions_at(run, stage, module, self.conditions),
            provenance=provenance,
            task=self.task,
        )
        if any("still looping" in hazard.message for hazard in result.hazards):
            self.conditions = replace(
                self.conditions, open_loop_limit=_KNOWN_ENDLESS_LIMIT
            )
        hazards = [
            replace(hazard, pass_name=stage.pass_name, stage=stage.index)
            for hazard in result.hazards
        ]
        label = label_of(run)
        return replace(result, hazards=tuple(hazards), label=label, stage=stage.index)


def _located(error: OpscopeError, run: PipelineRun, stage: Stage) -> OpscopeError:
    """An error of a stage, placed in the user's file."""
    if error.path and error.line:
        return type(error)(error.message, *run.locate(str(error.path), error.line))
    line = f", line {error.line}" if error.line else ""
    where = f"stage {stage.index} ({stage.label}){line}"
    return type(error)(f"{where}: {error.message}", run.source)


def run_one(
    trial: Trial, index: int | None, *, settings: Settings, task: Task
) -> Simulation:
    """The stage with that index, or else the last."""
    run, stages = trial.run, readable_stages(trial.run)[0]
    chosen = stages[-1] if index is None else run.stages[index]
    first, module = read_stages(run, [stages[0], chosen], settings=settings, task=task)
    stage = stages[0]
    try:
        if isinstance(first, OpscopeError):
            raise first
        runner = _Runner(trial, first, task)
        if runner.signature.outputs is None:
            runner.run(stage, first, provenance=False)
        stage = chosen
        if isinstance(module, OpscopeError):
            raise module
        return runner.run(stage, module, provenance=True)
    except OpscopeError as error:
        raise _located(error, run, stage) from None


class _Judge:
    def __init__(
        self, golden: Sequence[Array], criteria: Criteria, spread: Spread, task: Task
    ) -> None:
        self._golden = golden
        self._criteria = criteria
        self._spread = spread
        self._task = task
        # Most passes leave the outputs as they were, bit for bit.
        self._previous: tuple[list[bytes], StageVerdict] | None = None

    def verdict(self, stage: Stage, result: Simulation) -> StageVerdict:
        data = [output.tobytes() for output in result.outputs]
        if not self._previous or self._previous[0] != data:
            self._previous = data, self._compare(result.outputs)
        verdict = replace(
            self._previous[1], index=stage.index, pass_name=stage.pass_name
        )
        if result.hazards:
            message = result.hazards[0].summary
            return replace(
                verdict, verdict="fault", message=message, hazards=result.hazards
            )
        return verdict

    def _compare(self, outputs: Sequence[Array]) -> StageVerdict:
        error, mismatches, messages = 0.0, 0, {}
        for index, (golden, actual) in enumerate(
            zip(self._golden, outputs, strict=True)
        ):
            name = f"output {index}: " if len(outputs) > 1 else ""
            if golden.shape != actual.shape:
                messages[index] = f"{name}shape {actual.shape}, not {golden.shape}"
                continue
            found = self._measure(golden, actual)
            error = max(error, found.max_abs_error or 0.0)
            if not found.passed and not self._is_drift(index, actual):
                mismatches += found.mismatches
                messages[index] = name + found.headline.removeprefix("FAIL: ")
        return StageVerdict(
            0,
            None,
            "mismatch" if messages else "match",
            "; ".join(messages.values()),
            error if math.isfinite(error) and (error or not messages) else None,
            mismatches,
            output=min(messages, default=0),
        )

    def _measure(self, golden: Array, actual: Array) -> Comparison:
        return compare(golden, actual, self._criteria, explain=False, task=self._task)

    def _is_drift(self, index: int, actual: Array) -> bool:
        if self._criteria.rtol is not None or self._criteria.atol is not None:
            return False  # the user has said what is harmless
        return self._measure(self._spread.nearest(index, actual), actual).passed


def run_all(
    trial: Trial, criteria: Criteria, *, settings: Settings, task: Task
) -> StageCheck:
    stages, opaque = readable_stages(trial.run)
    task.progress(0, len(stages), "Reading the stages")
    modules = read_stages(trial.run, stages, settings=settings, task=task.subtask())
    check = _judge_each(trial, stages, modules, criteria, task)
    skipped = [
        StageVerdict(stage.index, stage.pass_name, "unsupported", _OPAQUE)
        for stage in opaque
    ]
    for verdict in skipped:
        task.publish(verdict)
    return replace(check, verdicts=(*check.verdicts, *skipped))


def run_edited(
    trial: Trial,
    index: int,
    text: str,
    path: Path,
    criteria: Criteria,
    *,
    settings: Settings,
    task: Task,
) -> StageCheck:
    """The first stage, and then `text` in place of the stage with that index."""
    edited = parse(text, path=path, settings=settings, task=task)
    stages = [readable_stages(trial.run)[0][0], trial.run.stages[index]]
    (first,) = read_stages(trial.run, stages[:1], settings=settings, task=task)
    check = _judge_each(trial, stages, [first, edited], criteria, task)
    if check.verdicts[-1].verdict == "unsupported":
        raise UnsupportedError(check.verdicts[-1].message, path)
    return check


def _judge_each(
    trial: Trial,
    stages: Sequence[Stage],
    modules: Iterable[Module | OpscopeError],
    criteria: Criteria,
    task: Task,
) -> StageCheck:
    run, inner = trial.run, task.subtask()
    verdicts: list[StageVerdict] = []
    runner = judge = last = refusal = None
    for stage, module in zip(stages, modules, strict=True):
        task.progress(len(verdicts), len(stages), stage.label)
        try:
            if isinstance(module, OpscopeError):
                raise module
            runner = runner or _Runner(trial, module, inner)
            result = runner.run(stage, module, provenance=stage is stages[-1])
        except OpscopeError as error:
            refusal = refusal or _located(error, run, stage)
            verdict = StageVerdict(
                stage.index, stage.pass_name, "unsupported", error.message
            )
        else:
            if judge is None:
                golden = result.outputs if trial.golden is None else trial.golden
                spread = Spread(
                    module,
                    runner.signature,
                    trial.inputs,
                    golden,
                    runner.conditions,
                    inner,
                )
                judge = _Judge(golden, criteria, spread, inner)
            verdict, last = judge.verdict(stage, result), result
        verdicts.append(verdict)
        task.publish(verdict)
    if last is None:
        assert refusal
        message = f"no stage could be simulated: {refusal.message}"
        raise UnsupportedError(message, refusal.path, refusal.line)
    return StageCheck(tuple(verdicts), last)
