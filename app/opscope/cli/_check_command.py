"""``opscope check``."""

from pathlib import Path
from typing import Any

import click

from opscope.base import Task, load_settings
from opscope.case import (
    Case,
)
from opscope.check import Result, ScriptResult, SideBySide, check, check_side_by_side
from opscope.cli._case_options import InputsCommand, check_options
from opscope.cli._output import finish_judged, json_option
from opscope.cli._report_option import report_option
from opscope.cli._verbose_option import logging_task, verbose_option
from opscope.reports import check_section, write_report


def save_tensors(result: Result, folder: Path, task: Task) -> None:
    shown = result.in_depth(task=task) if isinstance(result, ScriptResult) else result
    shown.golden.save(folder, "golden", [y.actual for y in shown.outputs])


@click.command("check", cls=InputsCommand)
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write input_N.npy, golden_N.npy and actual_N.npy there.",
)
@click.option(
    "--beside",
    metavar="SOC",
    help="Check on this SoC too, and show the two results side by side.",
)
@verbose_option
@check_options
@report_option
@json_option
def command(
    out: Path | None,
    beside: str | None,
    verbose: bool,
    report: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Run SOURCE on a device, and compare its outputs with the golden.

    SOURCE is an Ascend C operator's folder, a Triton script or pytest file
    (FILE.py, FILE.py::TEST), a PyTorch module (FILE.py, FILE.py:NAME), an MLIR kernel,
    or a dump log whose first stage is the reference.
    """
    with logging_task(verbose) as task:
        case, settings = Case(**choices), load_settings()
        result: Result | SideBySide
        if beside:
            result = check_side_by_side(case, beside, settings=settings, task=task)
            checked = {side.soc: side.result for side in result.sides if side.result}
        else:
            result = check(case, settings=settings, task=task)
            checked = {"": result}
        for folder, each in checked.items() if out else ():
            save_tensors(each, Path(out or "", folder), task)
        if report:
            write_report(
                report, [check_section(r, task=task) for r in checked.values()]
            )
    finish_judged(result.verdict, result.to_json(), result.report(), as_json=as_json)
