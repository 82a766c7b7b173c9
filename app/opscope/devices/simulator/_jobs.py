"""The simulator's entry points. Simulating holds the GIL, so a child does it."""

from collections.abc import Sequence
from pathlib import Path

from opscope.base import Settings, Task, call_in_child
from opscope.case import Criteria, Launch
from opscope.devices.simulator._reference import Reference, make_reference
from opscope.devices.simulator._sweep import Trial, run_all, run_edited, run_one
from opscope.devices.simulator._verdicts import StageCheck
from opscope.mlir.ir import parse
from opscope.pipeline import PipelineRun
from opscope.simulate import Signature, Simulation
from opscope.tensors import Array

_LABEL = "the simulator"


def reference_run(
    text: str,
    *,
    inputs: Sequence[Array | None] = (),
    seed: int = 0,
    dims: Sequence[int] = (),
    launch: Launch | None = None,
    entry: str | None = None,
    path: Path | None = None,
    settings: Settings,
    task: Task,
) -> Reference:
    """Generate the inputs that are not given, and take what `text` makes as golden."""
    arguments = (entry, inputs, seed, dims, launch or Launch())
    return call_in_child(
        _reference, text, path, settings, arguments, task=task, label=_LABEL
    )


def _reference(
    text: str,
    path: Path | None,
    settings: Settings,
    arguments: tuple[str | None, Sequence[Array | None], int, Sequence[int], Launch],
    *,
    task: Task,
) -> Reference:
    module = parse(text, path=path, settings=settings, task=task)
    return make_reference(module, *arguments, task=task)


def read_signature(
    text: str, *, path: Path | None = None, settings: Settings, task: Task
) -> Signature:
    """The arguments for which a `Launch` may give values."""
    return Signature.of(parse(text, path=path, settings=settings, task=task))


def simulate_stage(
    run: PipelineRun,
    inputs: Sequence[Array],
    index: int | None = None,
    *,
    launch: Launch | None = None,
    entry: str | None = None,
    settings: Settings,
    task: Task,
) -> Simulation:
    """Run one stage; without `index`, the last that is not library calls."""
    trial = Trial(run, inputs, None, launch or Launch(), entry)
    return call_in_child(
        run_one, trial, index, settings=settings, task=task, label=_LABEL
    )


def check_stages(
    run: PipelineRun,
    inputs: Sequence[Array],
    golden: Sequence[Array],
    *,
    launch: Launch | None = None,
    entry: str | None = None,
    criteria: Criteria | None = None,
    settings: Settings,
    task: Task,
) -> StageCheck:
    """Judge every changed stage, and publish each `StageVerdict` as it is reached."""
    trial = Trial(run, inputs, golden, launch or Launch(), entry)
    return call_in_child(
        run_all,
        trial,
        criteria or Criteria(),
        settings=settings,
        task=task,
        label=_LABEL,
    )


def check_edited_stage(
    run: PipelineRun,
    inputs: Sequence[Array],
    golden: Sequence[Array],
    index: int,
    text: str,
    path: Path,
    *,
    launch: Launch | None = None,
    entry: str | None = None,
    criteria: Criteria | None = None,
    settings: Settings,
    task: Task,
) -> StageCheck:
    """Judge `text` as if a stage read so. Its verdict is the last of the result."""
    trial = Trial(run, inputs, golden, launch or Launch(), entry)
    arguments = (trial, index, text, path, criteria or Criteria())
    return call_in_child(
        run_edited, *arguments, settings=settings, task=task, label=_LABEL
    )
