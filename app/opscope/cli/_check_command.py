"""``opscope check``."""

from pathlib import Path

import click

from opscope.base import load_settings
from opscope.case import (
    MAX_REPEATS,
    Case,
    CompileOptions,
    Criteria,
    GoldenOptions,
    Launch,
)
from opscope.check import CheckResult, check
from opscope.cli._compare_options import criteria_options
from opscope.cli._compile_options import compile_options
from opscope.cli._golden_options import GoldenCommand, golden_options
from opscope.cli._launch_options import launch_options
from opscope.cli._output import finish, json_option, refuse_overwrite
from opscope.cli._report_option import report_option
from opscope.cli._verbose_option import logging_task, verbose_option
from opscope.reports import check_section, write_report
from opscope.tensors import save_npy


@click.command("check", cls=GoldenCommand)
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "--device",
    metavar="NAME",
    default="",
    help="simulator (the default for Ascend), iree or one from Settings.",
)
@click.option("--all-stages", is_flag=True, help="Simulate every changed stage too.")
@click.option(
    "--repeat",
    metavar="N",
    type=click.IntRange(1, MAX_REPEATS),
    default=1,
    help="Run the device N times, to expose races.",
)
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write input_N.npy, golden_N.npy and actual_N.npy there.",
)
@verbose_option
@compile_options
@golden_options
@launch_options
@criteria_options
@report_option
@json_option
def command(
    source: Path,
    device: str,
    all_stages: bool,
    repeat: int,
    out: Path | None,
    verbose: bool,
    compile_options: CompileOptions,
    golden_options: GoldenOptions,
    launch: Launch,
    criteria: Criteria,
    report: Path | None,
    as_json: bool,
) -> None:
    """Run SOURCE on a device, and compare its outputs with the golden.

    SOURCE is an MLIR kernel, or a dump log whose first stage is the reference.
    """
    refuse_overwrite(report, source)
    request = Case(
        source,
        device=device,
        compile_options=compile_options,
        golden_options=golden_options,
        launch=launch,
        criteria=criteria,
        all_stages=all_stages,
        repeat=repeat,
    )
    with logging_task(verbose) as task:
        result = check(request, settings=load_settings(), task=task)
        if out:
            _save_tensors(result, out)
        if report:
            write_report(report, [check_section(result, task=task)])
    finish(
        result.to_json(), result.report(), as_json=as_json, finding=not result.passed
    )


def _save_tensors(result: CheckResult, folder: Path) -> None:
    for index, array in enumerate(result.golden.inputs):
        save_npy(folder / f"input_{index}.npy", array)
    for index, array in enumerate(result.golden.outputs):
        save_npy(folder / f"golden_{index}.npy", array)
        # An earlier run's output must not pass for this one's.
        (folder / f"actual_{index}.npy").unlink(missing_ok=True)
    for index, output in enumerate(result.outputs):
        save_npy(folder / f"actual_{index}.npy", output.actual)
