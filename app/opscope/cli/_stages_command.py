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
    problem_json,
    problem_line,
    terminal_task,
)
from opscope.pipeline import (
    NO_LINE,
    KernelFacts,
    MemoryPlan,
    PipelineRun,
    SearchResult,
    Stage,
    diff_listings,
    load_run,
    make_listing,
    memory_plans,
    save_reproducer,
    search_stages,
    tiling_facts,
)

_CONTEXT_LINES = 2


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
        result["diff"] = "\n".join(_changes(run, _stage(run, diff)))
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
        "message": run.message,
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
        "memory": [
            {
                "scope": plan.scope,
                "required_bytes": plan.required,
                "capacity_bytes": plan.capacity,
                "function": plan.function,
                "basis": plan.basis,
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
            }
            for kernel in kernels
        ],
        "pass_seconds": {time.title: time.seconds for time in run.pass_times},
        "problems": [problem_json(problem) for problem in run.problems],
        "notes": run.notes,
    }


def _report(
    run: PipelineRun, plans: tuple[MemoryPlan, ...], kernels: tuple[KernelFacts, ...]
) -> Iterator[str]:
    for stage in run.stages:
        if stage.changed or stage.failed:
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
    for plan in plans:
        yield f"@{plan.function}: {plan.describe()}"
    yield from (problem_line(p) for p in run.problems if p.severity == "error")
    yield from run.notes
    yield f"{run.status}: {run.summary()}"
    if run.status == "stopped":
        yield run.message


def _search_report(run: PipelineRun, found: SearchResult) -> Iterator[str]:
    yield found.describe(run)
    for index, old, new in found.steps:
        yield f"{index:5}  {run.stages[index].label}: {old} -> {new}"


def _changes(run: PipelineRun, stage: Stage) -> Iterator[str]:
    diff = diff_listings(
        make_listing(run.text_before(stage.index)), make_listing(run.text(stage.index))
    )
    for rows in diff.hunks(_CONTEXT_LINES):
        yield f"@@ {stage.label} @@"
        added: list[str] = []
        for row in rows:
            left, right = diff.left_rows[row], diff.right_rows[row]
            if not diff.changed[row]:
                yield from (*added, f" {diff.right.lines[right]}")
                added = []
                continue
            if left != NO_LINE:
                yield f"-{diff.left.lines[left]}"
            if right != NO_LINE:
                added.append(f"+{diff.right.lines[right]}")
        yield from added
