"""``opscope trace``."""

from pathlib import Path
from typing import Any

import click

from opscope.base import load_settings
from opscope.case import (
    Case,
)
from opscope.check import check
from opscope.cli._case_options import InputsCommand, check_options
from opscope.cli._output import OutputFile, finish, json_option
from opscope.cli._verbose_option import logging_task, verbose_option
from opscope.tools.trace import trace_launches, write_perfetto


@click.command("trace", cls=InputsCommand)
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "--perfetto",
    metavar="FILE.json",
    type=OutputFile(),
    help="Write the timeline there, for Perfetto to open.",
)
@verbose_option
@check_options
@json_option
def command(
    perfetto: Path | None, verbose: bool, as_json: bool, **choices: Any
) -> None:
    """Estimate where the time of each of SOURCE's launches goes.

    SOURCE is anything that `opscope check` takes. No NPU is involved, so every time is
    an estimate. It exits with 1 if the check finds a fault.
    """
    launches, reports, runs = [], [], []
    with logging_task(verbose) as task:
        result = check(Case(**choices), settings=load_settings(), task=task)
        for run in trace_launches(result, task=task):
            launches += run.to_json()
            reports.append(run.report())
            runs += [run] * bool(perfetto)
        if perfetto:
            write_perfetto(perfetto, runs, task)
    if result.verdict != "pass":
        reports.append(f"The check's verdict is {result.verdict}: {result.headline}")
    found = {
        "launches": launches,
        "verdict": result.verdict,
        "message": result.headline,
    }
    finish(found, "\n".join(reports), as_json=as_json, finding=result.verdict == "fail")
