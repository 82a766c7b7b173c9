"""``opscope sweep``."""

import math
import signal
from pathlib import Path
from typing import Any

import click

from opscope.base import Cancelled, Task, load_settings
from opscope.case import (
    Case,
)
from opscope.check import check
from opscope.cli._case_options import InputsCommand, check_options
from opscope.cli._check_command import save_tensors
from opscope.cli._output import OutputFile, finish_judged, json_option
from opscope.cli._report_option import report_option
from opscope.cli._verbose_option import logging_task, verbose_option
from opscope.reports import sweep_section, write_report, write_sweep_junit
from opscope.tools.sweep import DEFAULT_BUDGET, Sweep, parse_ranges, sweep


@click.command("sweep", cls=InputsCommand)
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "--range",
    "ranges",
    metavar="NAME=LOW..HIGH",
    multiple=True,
    help="A size that a SPEC or an attribute names; or a list, as in d=64,128.",
)
@click.option(
    "--budget",
    metavar="SECONDS",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=DEFAULT_BUDGET,
    help=f"The longest that it may search. Default: {DEFAULT_BUDGET:g}.",
)
@click.option(
    "--runs",
    metavar="N",
    type=click.IntRange(1),
    help="End the search after N runs, however many cores there are.",
)
@click.option("--scheduler", metavar="ADDRESS", default="", help="A Dask cluster.")
@click.option("--junit", metavar="FILE", type=OutputFile(), help="Write JUnit XML.")
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the first failure's tensors there, as check does.",
)
@verbose_option
@check_options
@report_option
@json_option
def command(
    ranges: tuple[str, ...],
    budget: float,
    runs: int | None,
    scheduler: str,
    junit: Path | None,
    out: Path | None,
    verbose: bool,
    report: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Hunt for the sizes at which SOURCE fails, and shrink each failure.

    SOURCE is as for check, and a SPEC's sizes may be names:
    --tensor 'x=float32[m,n]' --range m=1..64 --range n=1..9000.
    FILE.py:FUNCTION is called with the names as keywords.
    Ctrl+C ends it with what it has found.
    """
    if math.isnan(budget):
        raise click.BadParameter("nan is not a time", param_hint="--budget")
    request = Sweep(Case(**choices), parse_ranges(ranges), budget, runs)
    with logging_task(verbose) as task:
        before = signal.signal(signal.SIGINT, lambda *_: task.cancel())
        try:
            result = sweep(
                request, scheduler=scheduler, settings=load_settings(), task=task
            )
        except Cancelled:
            raise click.Abort from None
        finally:
            signal.signal(signal.SIGINT, before)
    if out and result.failures:
        checked = check(result.failures[0].case, settings=load_settings(), task=Task())
        save_tensors(checked, out, Task())
    if junit:
        write_sweep_junit(junit, result)
    if report:
        write_report(report, [sweep_section(result)])
    finish_judged(result.verdict, result.to_json(), result.report(), as_json=as_json)
