"""``opscope run``."""

import functools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from opscope.base import InputError, OpscopeError, load_settings, note_input, printable
from opscope.cli._output import OutputFile, finish_judged, json_option, terminal_task
from opscope.cli._report_option import report_option
from opscope.cli._verbose_option import logging_task, verbose_option
from opscope.project import (
    POLL_SECONDS,
    SavedCase,
    Watcher,
    Workspace,
    fingerprint,
    load_workspace,
)
from opscope.reports import CaseSummary, WorkspaceReport
from opscope.tools.run_workspace import CaseResult, run_case

_WORDS = {"passed": "PASS", "failed": "FAIL"}


@click.command("run")
@click.argument("workspace", type=click.Path(path_type=Path))
@click.option("--case", "names", metavar="NAME", multiple=True, help="Only this case.")
@click.option(
    "--junit",
    metavar="FILE",
    type=OutputFile(),
    help="Write JUnit XML.",
)
@report_option
@click.option("--watch", is_flag=True, help="Rerun cases as their files change.")
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    default="",
    help="A Dask cluster, for dump folders.",
)
@click.option(
    "--trust",
    is_flag=True,
    help="Run cases that hold code: flags, scripts, expressions.",
)
@verbose_option
@json_option
def command(
    workspace: Path,
    names: tuple[str, ...],
    junit: Path | None,
    report: Path | None,
    watch: bool,
    scheduler: str,
    trust: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Run the cases of WORKSPACE, an opscope.toml or its folder."""
    loaded = load_workspace(workspace)
    for path in (path for case in loaded.cases for path in case.paths):
        note_input(path)
    cases = _chosen(loaded, names)
    run = functools.partial(_run, loaded.path, scheduler, trust, verbose, as_json)
    if watch:
        if junit or report or as_json:
            raise click.UsageError("--watch never ends, so it writes no JSON or file")
        _watch(loaded, names, run)
    summaries = []
    objects: list[dict[str, Any]] = []
    for case in cases:
        result = run(case)
        objects += [result.to_json()] if as_json else []
        with terminal_task() as task:
            summaries.append(CaseSummary.of(result, plots=bool(report), task=task))
    summary = WorkspaceReport(loaded.path, summaries)
    if junit:
        summary.write_junit(junit)
    if report:
        summary.write(report)
    reason = summary.headline if summary.verdict == "inconclusive" else ""
    judged = {"reason": reason, "cases": objects}
    finish_judged(summary.verdict, judged, summary.headline, as_json=as_json)


def _chosen(workspace: Workspace, names: Sequence[str]) -> list[SavedCase]:
    known = [case.name for case in workspace.cases]
    if not known:
        raise InputError("has no [[case]] to run", workspace.path)
    for name in names:
        if name not in known:
            listed = ", ".join(known)
            raise InputError(f"has no case {name!r}; it has {listed}", workspace.path)
    return [case for case in workspace.cases if not names or case.name in names]


def _run(
    workspace: Path,
    scheduler: str,
    trust: bool,
    verbose: bool,
    quiet: bool,
    case: SavedCase,
) -> CaseResult:
    with logging_task(verbose) as task:
        result = run_case(
            case,
            workspace,
            settings=load_settings(),
            task=task,
            scheduler=scheduler,
            trust=trust,
        )
    if not quiet:
        word = _WORDS.get(result.verdict, result.verdict.upper())
        if result.verdict == "passed" and not result.values_checked:
            word = "CLEAN"
        lines = [f"{word:<5} {case.name}: {result.message}", *result.remarks]
        click.echo(printable("\n      ".join(lines)))
    return result


def _watch(
    workspace: Workspace, names: Sequence[str], run: Callable[[SavedCase], CaseResult]
) -> NoReturn:
    """Until Ctrl+C. Edits to the workspace itself are followed too."""
    watcher, stamp = Watcher(), fingerprint([workspace.path])
    cases = _chosen(workspace, names)
    runs: dict[str, tuple[SavedCase, int]] = {}
    while True:
        if stamp != (stamp := fingerprint([workspace.path])):
            try:
                cases = _chosen(load_workspace(workspace.path), names)
            except OpscopeError as error:
                click.echo(f"Error: {error}", err=True)
        stale = watcher.poll(runs.values())
        for case in cases:
            ran, _ = runs.get(case.name, (None, 0))
            if ran is None or ran in stale or ran.request != case.request:
                runs[case.name] = case, run(case).stamp
        time.sleep(POLL_SECONDS)
