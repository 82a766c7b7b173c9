"""``opscope run``."""

import functools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from opscope.base import InputError, OpscopeError, load_settings
from opscope.cli._output import finish, json_option, refuse_overwrite, terminal_task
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

_WORDS = {"passed": "PASS", "failed": "FAIL", "error": "ERROR"}


@click.command("run")
@click.argument("workspace", type=click.Path(path_type=Path))
@click.option("--case", "names", metavar="NAME", multiple=True, help="Only this case.")
@click.option(
    "--junit",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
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
@verbose_option
@json_option
def command(
    workspace: Path,
    names: tuple[str, ...],
    junit: Path | None,
    report: Path | None,
    watch: bool,
    scheduler: str,
    verbose: bool,
    as_json: bool,
) -> None:
    """Run the cases of WORKSPACE, an opscope.toml or its folder."""
    loaded = load_workspace(workspace)
    for out in (junit, report):
        refuse_overwrite(out, loaded.path)
    cases = _chosen(loaded, names)
    run = functools.partial(_run, scheduler, verbose, as_json)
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
    finish(
        {"passed": summary.passed, "cases": objects},
        summary.headline,
        as_json=as_json,
        finding=not summary.passed,
    )


def _chosen(workspace: Workspace, names: Sequence[str]) -> list[SavedCase]:
    known = [case.name for case in workspace.cases]
    if not known:
        raise InputError("has no [[case]] to run", workspace.path)
    for name in names:
        if name not in known:
            listed = ", ".join(known)
            raise InputError(f"has no case {name!r}; it has {listed}", workspace.path)
    return [case for case in workspace.cases if not names or case.name in names]


def _run(scheduler: str, verbose: bool, quiet: bool, case: SavedCase) -> CaseResult:
    with logging_task(verbose) as task:
        result = run_case(
            case, settings=load_settings(), task=task, scheduler=scheduler
        )
    if not quiet:
        click.echo(f"{_WORDS[result.verdict]:<6}{case.name}: {result.message}")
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
