"""``opscope stages``: what each pass of a compile, or of a log, did."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from opscope.base import InputError, load_settings
from opscope.case import CompileOptions
from opscope.cli._case_options import part_options
from opscope.cli._output import (
    OutputFile,
    finish,
    json_option,
    problem_line,
    terminal_task,
)
from opscope.pipeline import (
    KernelFacts,
    MemoryPlan,
    PipelineRun,
    PlannedBuffer,
    SearchResult,
    Stage,
    group_phases,
    load_run,
    memory_plans,
    save_reproducer,
    search_stages,
    stage_changes,
    tiling_facts,
)

_MOST_BUFFERS = 12


@click.command("stages")
@click.argument("source", type=click.Path(path_type=Path))
@part_options(CompileOptions, "compile_options")
@click.option("--show", metavar="INDEX", type=int, help="Print a stage's IR instead.")
@click.option("--diff", metavar="INDEX", type=int, help="Print a stage's changes.")
@click.option("--find", metavar="TEXT", help="Say where TEXT appears and vanishes.")
@click.option(
    "--reproducer",
    metavar="FILE",
    type=OutputFile(),
    help="On a failure, save the failing input and the command that fails again.",
)
@json_option
def command(
    source: Path,
    compile_options: CompileOptions,
    show: int | None,
    diff: int | None,
    find: str | None,
    reproducer: Path | None,
    as_json: bool,
) -> None:
    """List the passes of a compile, and which changed the IR or failed.

    SOURCE is an MLIR file to compile, or a dump log or dump folder. A negative INDEX
    counts from the last stage.
    """
    settings = load_settings()
    with terminal_task() as task:
        run = load_run(source, compile_options, settings=settings, task=task)
        plans, kernels = memory_plans(run, task=task), tiling_facts(run, task=task)
        result = _json(run, plans, kernels)
        report = list(_report(run, plans, kernels))
        failed = run.status in ("failed", "timeout")
        if find:
            found = search_stages(run, find, task=task)
            result["found"] = {"first": found.first, "vanishes": found.vanishes}
            report += _search_report(run, found)
        if reproducer and failed:
            saved = save_reproducer(run, reproducer, settings=settings, task=task)
            result["reproducer"] = dataclasses.asdict(saved)
            report += [f"Saved {saved.path}. {saved.describe()}", saved.command]
    printed = []
    if show is not None:
        result["ir"] = run.text(_stage(run, show).index)
        printed.append(result["ir"].rstrip("\n"))
    if diff is not None:
        result["diff"] = "\n".join(stage_changes(run, _stage(run, diff).index))
        printed.append(result["diff"])
    if printed and failed and not as_json:
        click.echo(problem_line(run.problems[0]), err=True)
    finish(result, "\n".join(printed or report), as_json=as_json, finding=failed)


def _stage(run: PipelineRun, index: int) -> Stage:
    if not -len(run.stages) <= index < len(run.stages):
        known = f"0 to {len(run.stages) - 1}" if run.stages else "none"
        raise InputError(f"has no stage {index}; its stages are {known}", run.source)
    return run.stages[index]


def _json(
    run: PipelineRun, plans: tuple[MemoryPlan, ...], kernels: tuple[KernelFacts, ...]
) -> dict[str, Any]:
    return {
        "status": run.status,
        "failed_pass": run.failed_pass,
        "ending": run.ending or None,
        "message": run.message,
        "soc": run.options.soc
        if run.reader.startswith("bishengir") and run.options
        else None,
        "pipeline": run.options.pipeline if run.options else None,
        "stages": [
            {
                "index": stage.index,
                "pass": stage.pass_name,
                "changed": stage.changed,
                "function": stage.function or None,
            }
            for stage in run.stages
        ],
        "phases": [
            {
                "name": phase.name,
                "summary": phase.summary,
                "first": phase.stages[0],
                "last": phase.stages[-1],
            }
            for phase in group_phases(run.stages)
        ],
        "memory": [
            {
                "scope": plan.scope,
                "required_bytes": plan.required,
                "capacity_bytes": plan.capacity,
                "function": plan.function,
                "basis": plan.basis,
                "fitting_share": plan.fitting_share,
                "at_peak": [
                    {
                        "value": buffer.value or None,
                        "shape": buffer.shape,
                        "dtype": buffer.dtype or None,
                        "bytes": buffer.total,
                        "writer": buffer.writer or None,
                    }
                    for buffer in plan.at_peak
                ],
            }
            for plan in plans
        ],
        "kernels": [
            {
                "function": kernel.function,
                "tiling_key": None if (key := kernel.tiling_key) is None else str(key),
                "block_dim": kernel.block_dim,
                "core_type": kernel.core_type or None,
                "tiling_data": [item.value for item in kernel.tiling_data],
                "tiling_names": [item.name for item in kernel.tiling_data],
                "axes": [dataclasses.asdict(axis) for axis in kernel.axes],
            }
            for kernel in kernels
        ],
        "pass_seconds": {time.title: time.seconds for time in run.pass_times},
        "problems": [problem.to_json() for problem in run.problems],
        "notes": run.notes,
    }


def _report(
    run: PipelineRun, plans: tuple[MemoryPlan, ...], kernels: tuple[KernelFacts, ...]
) -> Iterator[str]:
    for phase in group_phases(run.stages):
        stages = run.stages[phase.stages.start : phase.stages.stop]
        shown = [stage for stage in stages if stage.changed or stage.failed]
        if shown and shown[0].pass_name:
            yield f"{phase.name}: {phase.summary}"
        for stage in shown:
            where = f"  @{stage.function}" if stage.function else ""
            mark = "  FAILED" if stage.failed else ""
            yield f"{stage.index:5}  {stage.label}{where}{mark}"
    for kernel in kernels:
        facts = {
            "core": kernel.core_type or None,
            "blocks": kernel.block_dim,
            "tiling key": kernel.tiling_key,
        }
        if said := [f"{k} {v}" for k, v in facts.items() if v is not None]:
            yield f"@{kernel.function}: {', '.join(said)}"
        for item in kernel.tiling_data:
            value = "dynamic" if item.value is None else f"{item.value:,}"
            yield f"  {item.name:<17}{value:>8}  {item.meaning}".rstrip()
    for plan in plans:
        yield f"@{plan.function}: {plan.describe()}"
        if plan.overflows:
            yield from (_buffer_line(run, b) for b in plan.at_peak[:_MOST_BUFFERS])
            if more := plan.at_peak[_MOST_BUFFERS:]:
                yield f"  {sum(b.total for b in more):>9,}  in {len(more):,} more"
            yield f"  {plan.advice()}"
    yield from (problem_line(p) for p in run.problems if p.severity == "error")
    yield from run.notes
    yield f"{run.status}: {run.summary()}"
    if run.status == "stopped" or (run.ending == "cut" and run.status == "ok"):
        yield run.message


def _buffer_line(run: PipelineRun, buffer: PlannedBuffer) -> str:
    copies = f"x{len(buffer.offsets)}" if buffer.total > buffer.size else ""
    place = run.locate(*buffer.location[:2]) if buffer.location else None
    parts = (
        buffer.value or ("scratch" if buffer.temporary else buffer.name),
        buffer.type_text,
        copies,
        buffer.writer and f"from {buffer.writer}",
        place and f"at {place[0].name}:{place[1]}",
    )
    return f"  {buffer.total:>9,}  {' '.join(filter(None, parts))}"


def _search_report(run: PipelineRun, found: SearchResult) -> Iterator[str]:
    yield found.describe(run)
    for index, old, new in found.steps:
        yield f"{index:5}  {run.stages[index].label}: {old} -> {new}"
