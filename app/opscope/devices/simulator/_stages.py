"""The stages of a compile as modules, each with the conditions under which it runs."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from opscope.base import OpscopeError, Settings, Task, UnsupportedError, has_tool
from opscope.case import Launch
from opscope.mlir.ir import Module, parse, parse_many
from opscope.pipeline import FIRST_OPAQUE_PASS, PipelineRun, Stage
from opscope.simulate import Conditions, has_flags, word
from opscope.socs import DEFAULT_SOC, SOCS, find_soc, socs_named_in

_SYNC_PASSES = ("hivm-graph-sync-solver", "hivm-inject-sync")
_BIND_PASS = "hivm-bind-sub-block"
_LATE_SYNC_PASS = "hivm-delayed-cross-core-gss"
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
    # Ascend950's reader has no torch dialect, so the tool that lowered that reads it.
    lowered = run.commands[-1].first_stage if run.commands else 0
    tools = (run.commands[0].tool.name if s.index < lowered else tool for s in stages)
    for name, pairs in itertools.groupby(
        zip(tools, stages, strict=True), itemgetter(0)
    ):
        batch, own = list[str](), [stage for _, stage in pairs]
        for stage in own:
            batch.append(run.text(stage.index))
            if stage is own[-1] or sum(map(len, batch)) > _BATCH_BYTES:
                yield from parse_many(batch, tool=name, settings=settings, task=task)
                batch = []


def base_conditions(run: PipelineRun, launch: Launch) -> Conditions:
    blocks = run.options.block_dim if run.options else 1
    soc = find_soc(run.options.soc) if run.options and run.options.soc else DEFAULT_SOC
    return Conditions(launch, default_blocks=blocks, soc=soc, locate=run.locate)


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
    is_early = any(
        s.pass_name == _LATE_SYNC_PASS for s in run.stages[stage.index + 1 :]
    )
    return replace(
        base,
        pipelined=pipelined,
        sub_blocks_bound=bound or is_final,
        cores_ordered=not is_early,
    )
