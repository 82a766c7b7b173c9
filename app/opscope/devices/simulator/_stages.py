"""The stages of a compile as modules, each with the conditions under which it runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from opscope.base import OpscopeError, Settings, Task, UnsupportedError, has_tool
from opscope.case import Launch
from opscope.mlir.ir import Module, parse, parse_many
from opscope.pipeline import FIRST_OPAQUE_PASS, PipelineRun, Stage
from opscope.simulate import Conditions, has_flags, word
from opscope.socs import SOCS, find_soc, socs_named_in

_SYNC_PASSES = ("hivm-graph-sync-solver", "hivm-inject-sync")
_BIND_PASS = "hivm-bind-sub-block"
_ASCEND_PASSES = ("hivm-", "hfusion-", "hacc-")
# Stages go through the tool together, which saves starting it for each.
_BATCH_BYTES = 4 << 20


def readable_stages(run: PipelineRun) -> tuple[list[Stage], list[Stage]]:
    """The changed stages: those that can be simulated, and the library calls after."""
    changed = [stage for stage in run.stages if stage.changed and not stage.failed]
    if not changed:
        raise UnsupportedError("has no stage to simulate", run.source)
    names = [stage.pass_name for stage in changed]
    end = names.index(FIRST_OPAQUE_PASS) if FIRST_OPAQUE_PASS in names else len(names)
    if not end:
        raise UnsupportedError("has only library calls to simulate", run.source)
    target = run.options.soc if run.options and is_ascend(run) else ""
    named = (
        [find_soc(target)]
        if target
        else socs_named_in(run.text(changed[end - 1].index))
    )
    if unknown := [soc.name for soc in named if not soc.simulated]:
        known = " and ".join(dict.fromkeys(s.short_name for s in SOCS if s.simulated))
        raise UnsupportedError(
            f"the simulator knows {known} targets, not {unknown[0]}", run.source
        )
    return changed[:end], changed[end:]


def is_ascend(run: PipelineRun) -> bool:
    return run.reader.startswith("bishengir") or any(
        stage.label.startswith(_ASCEND_PASSES) for stage in run.stages
    )


def read_stages(
    run: PipelineRun, stages: Sequence[Stage], *, settings: Settings, task: Task
) -> Iterator[Module | OpscopeError]:
    tool = run.reader or ("bishengir-opt" if is_ascend(run) else "")
    if not tool or not has_tool(tool, settings):
        for stage in stages:
            try:
                text = run.text(stage.index)
                yield parse(text, settings=settings, task=task, keep_locations=True)
            except OpscopeError as error:
                yield error
        return
    batch: list[str] = []
    for count, stage in enumerate(stages, 1):
        batch.append(run.text(stage.index))
        if count == len(stages) or sum(map(len, batch)) > _BATCH_BYTES:
            yield from parse_many(batch, tool=tool, settings=settings, task=task)
            batch = []


def base_conditions(run: PipelineRun, launch: Launch) -> Conditions:
    blocks = run.options.block_dim if run.options else 1
    return Conditions(launch, default_blocks=blocks, locate=run.locate)


def conditions_at(
    run: PipelineRun, stage: Stage, module: Module, base: Conditions
) -> Conditions:
    """Ops mean program order until their function has been given its flags."""
    syncs = [s for s in run.stages if s.pass_name in _SYNC_PASSES]
    done = {s.function for s in syncs if s.index <= stage.index}
    # A log may not say which function a pass ran on; after the last, it ran on all.
    everywhere = "" in done and syncs[-1].index <= stage.index
    is_final = run.synchronised and stage.index > 0
    pipelined = {
        name
        for name, function in module.functions.items()
        if word(function, "hacc.function_kind") != "HOST"
        and (everywhere or is_final or name in done or has_flags(function))
    }
    bound = any(s.pass_name == _BIND_PASS for s in run.stages[: stage.index + 1])
    return replace(base, pipelined=pipelined, sub_blocks_bound=bound or is_final)
