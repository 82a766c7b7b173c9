"""Runs stages of one compile on the same inputs."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import replace

from opscope.base import OpscopeError, Settings, Task, UnsupportedError
from opscope.chip import Breach, Recording
from opscope.devices._interface import Call, Run, StageRun
from opscope.devices.simulator._stages import (
    base_conditions,
    conditions_at,
    read_stages,
    readable_stages,
)
from opscope.mlir.ir import Module, parse
from opscope.pipeline import Stage
from opscope.simulate import Output, Signature, record, simulate
from opscope.sources import Kernel
from opscope.tensors import Array

# Once one stage has shown that a loop does not end, the others need not wait as long.
_KNOWN_ENDLESS_LIMIT = 1000
_CLOSED = "func.call into the vendor's binary library is not supported"
_UNDEFINED = "the source's own run stops at a hazard"


class _Runner:
    """The first stage that it is given says what the arguments and outputs are."""

    def __init__(self, kernel: Kernel, call: Call, task: Task) -> None:
        assert kernel.compiled
        self.compiled = kernel.compiled
        self.signature: Signature | None = None
        self._call, self._task = call, task
        conditions = base_conditions(kernel.compiled, kernel.launch)
        self._conditions = replace(
            conditions, guessed=call.guessed, pointers=kernel.pointers
        )

    def learn(self, first: Module) -> Signature:
        if self.signature is None:
            self.signature = Signature.of(first, self._call.function or None)
            specs, held = self._call.outputs, self._call.held_by
            if held or (specs and not self.signature.takes_buffers):
                pairs = itertools.zip_longest(specs, held)
                outputs = tuple(Output(y.shape, y.dtype, at) for y, at in pairs)
                self.signature = replace(self.signature, outputs=outputs)
        return self.signature

    def run(self, stage: Stage, module: Module | OpscopeError, provenance: bool) -> Run:
        if isinstance(module, OpscopeError):
            raise module
        result, self.signature = simulate(
            module,
            self.learn(module),
            self._call.inputs,
            conditions_at(self.compiled, stage, module, self._conditions),
            provenance=provenance,
            task=self._task,
        )
        if any(hazard.breach is Breach.ENDLESS for hazard in result.hazards):
            self._conditions = replace(
                self._conditions, open_loop_limit=_KNOWN_ENDLESS_LIMIT
            )
        return Run(
            result.outputs,
            hazards=tuple(replace(h, stage=stage.index) for h in result.hazards),
            notes=tuple(replace(h, stage=stage.index) for h in result.notes),
            provenance=result.provenance,
            finished=result.finished,
            stage=stage.index,
        )

    def record(
        self, stage: Stage, module: Module, blocks: Collection[int]
    ) -> Recording:
        conditions = conditions_at(self.compiled, stage, module, self._conditions)
        inputs, signature = self._call.inputs, self.learn(module)
        found = record(
            module,
            signature,
            inputs,
            conditions,
            blocks,
            self._call.input_names,
            task=self._task,
        )
        return replace(found, stage=stage.index)

    def placed(self, error: OpscopeError, stage: Stage) -> OpscopeError:
        """An error of a stage, placed in the user's file."""
        if error.path and error.line:
            place = self.compiled.locate(str(error.path), error.line)
            return type(error)(error.message, *place)
        line = f", line {error.line}" if error.line else ""
        where = f"stage {stage.index} ({stage.label}){line}"
        return type(error)(f"{where}: {error.message}", self.compiled.source)


def run_one(
    kernel: Kernel,
    call: Call,
    index: int | None,
    edited: Kernel | None,
    *,
    settings: Settings,
    task: Task,
) -> Run:
    """Without `index` the last stage, after any hazards that the first has too."""
    runner = _Runner(kernel, call, task)
    compiled, stages = runner.compiled, readable_stages(runner.compiled)[0]
    stage, chosen = stages[0], stages[-1] if index is None else compiled.stages[index]
    first, module = read_stages(compiled, [stage, chosen], settings=settings, task=task)
    if edited:
        module = parse(edited.text, path=edited.path, settings=settings, task=task)
    try:
        source = Run()
        if isinstance(first, OpscopeError) or runner.learn(first).outputs is None:
            source = runner.run(stage, first, provenance=stage is chosen)
        if index is None and (source.stage == chosen.index or not source.finished):
            return source
        stage = chosen
        run = runner.run(stage, module, provenance=True)
    except OpscopeError as error:
        raise (error if edited else runner.placed(error, stage)) from None
    earlier = source.hazards if index is None else ()
    kinds = {hazard.kind for hazard in earlier}
    later = (hazard for hazard in run.hazards if hazard.kind not in kinds)
    return replace(run, hazards=(*earlier, *later))


def record_one(
    kernel: Kernel,
    call: Call,
    index: int | None,
    blocks: Collection[int],
    *,
    settings: Settings,
    task: Task,
) -> Recording:
    runner = _Runner(kernel, call, task)
    compiled, stages = runner.compiled, readable_stages(runner.compiled)[0]
    chosen = stages[-1] if index is None else compiled.stages[index]
    first, module = read_stages(
        compiled, [stages[0], chosen], settings=settings, task=task
    )
    try:
        if isinstance(first, OpscopeError):
            raise first
        if isinstance(module, OpscopeError):
            raise module
        runner.learn(first)
        return runner.record(chosen, module, blocks)
    except OpscopeError as error:
        raise runner.placed(error, chosen) from None


def run_each(
    kernel: Kernel, call: Call, share: slice, *, settings: Settings, task: Task
) -> None:
    """Publishes a `StageRun` for each of its share, without outputs that repeat."""
    runner = _Runner(kernel, call, task.subtask())
    stages, closed = readable_stages(runner.compiled)
    mine = {stage.index for stage in (stages + closed)[share]}
    needed = [stage for stage in stages if stage.index in mine or stage is stages[0]]
    modules = read_stages(
        runner.compiled, needed, settings=settings, task=task.subtask()
    )
    before: tuple[Array, ...] = ()
    defined = True
    for stage in needed:
        try:
            if not defined:
                raise UnsupportedError(_UNDEFINED)
            run = runner.run(stage, next(modules), provenance=stage is stages[-1])
        except OpscopeError as error:
            run = Run(error=error)
        else:
            defined = run.finished or stage is not stages[0] or not kernel.takes_buffers
        if stage.index in mine:
            if same_bytes(before, run.outputs):
                run = replace(run, outputs=())
            before = run.outputs or before
            task.publish(StageRun(stage.index, stage.pass_name, run))
    for stage in (stage for stage in closed if stage.index in mine):
        run = Run(error=UnsupportedError(_CLOSED))
        task.publish(StageRun(stage.index, stage.pass_name, run, closed=True))


def same_bytes(first: Sequence[Array], second: Sequence[Array]) -> bool:
    return first is second or (
        len(first) == len(second)
        and all(
            a.shape == b.shape and a.tobytes() == b.tobytes()
            for a, b in zip(first, second, strict=True)
        )
    )
