"""``opscope matmul``: generate a matmul test suite and run it."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from opscope.base import load_settings
from opscope.case import CompileOptions
from opscope.cli._output import (
    OutputFile,
    finish,
    finish_judged,
    json_option,
    terminal_task,
)
from opscope.devices import open_device
from opscope.reports import matmul_junit_case, write_junit
from opscope.tools.matmul import (
    ACCUMULATE,
    RHS_LAYOUTS,
    STATUS_WORDS,
    TILINGS,
    MatmulResult,
    Suite,
    describe_case,
    emit_cases,
    load_suite,
    run_cases,
    run_on_operator,
    tally,
)

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option(
    "--types",
    multiple=True,
    metavar="IN:ACC",
    help="A pair such as bf16:f32 or mxf4E2M1FN:f32; or all, plain, mx. "
    "Default: f32:f32.",
)
@click.option(
    "--shapes",
    multiple=True,
    metavar="SHAPES",
    help="small (the default), large, MxKxN, or around:MxKxN for shapes near a tile "
    "size. A + after the sizes accumulates.",
)
@click.option(
    "--dynamic",
    multiple=True,
    metavar="DIMS",
    help="Sizes left as ? in the source: none (the default), all, or letters of mkn.",
)
@click.option(
    "--accumulate",
    type=click.Choice(list(ACCUMULATE)),
    help="Add the product to a given C. Default: as each shape is listed.",
)
@click.option("--transpose-rhs", is_flag=True, help="Short for --rhs transposed.")
@click.option(
    "--rhs",
    type=click.Choice(list(RHS_LAYOUTS)),
    help="Store the right-hand side KxN (plain, the default), NxK, or try both.",
)
@click.option(
    "--tiling",
    "tilings",
    multiple=True,
    metavar="TILING",
    help=f"{', '.join(TILINGS)}, or workgroup and vector sizes as MxN/MxKxN.",
)
@click.option("--seed", type=click.IntRange(0), help="Seed of the inputs. Default: 0.")
@click.option(
    "--suite", "suite_file", type=_FILE, help="Take the options not given from a file."
)
@click.option(
    "--device",
    default="iree",
    metavar="NAME",
    help="iree (the default), simulator, or one from Settings.",
)
@click.option(
    "--operator",
    type=click.Path(exists=True, path_type=Path),
    metavar="FOLDER",
    help="Run the cases on this Ascend C matmul, in the place of a device.",
)
@click.option(
    "--soc",
    default="",
    metavar="SOC",
    help="The target of a device that compiles for Ascend.",
)
@click.option(
    "--emit",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write each case's function, inputs and expected output.",
)
@click.option("--no-run", is_flag=True, help="Only list the cases, or --emit them.")
@click.option("--junit", type=OutputFile(), help="Write the results as JUnit XML.")
@json_option
def command(
    transpose_rhs: bool,
    suite_file: Path | None,
    device: str,
    operator: Path | None,
    soc: str,
    emit: Path | None,
    no_run: bool,
    junit: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Generate matmul tests and run them on a device.

    --types, --shapes, --dynamic and --tiling can be repeated; every combination is a
    case. Sizes are always in M, K, N order.
    """
    if no_run and junit:
        raise click.UsageError("--junit needs results, so it cannot go with --no-run")
    if transpose_rhs:
        if choices["rhs"] not in (None, "transposed"):
            raise click.UsageError(
                f"--transpose-rhs contradicts --rhs {choices['rhs']}"
            )
        choices["rhs"] = "transposed"
    given = {name: value for name, value in choices.items() if value not in (None, ())}
    suite = load_suite(suite_file) if suite_file else Suite()
    cases = dataclasses.replace(suite, **given).cases()
    target = open_device(device, load_settings())
    options = CompileOptions(soc=soc)
    with terminal_task() as task:
        if emit:
            emit_cases(cases, emit, task=task)
        if no_run:
            results: Sequence[MatmulResult] = ()
        elif operator:
            results = run_on_operator(
                cases, operator, options, settings=target.settings, task=task
            )
        else:
            results = run_cases(cases, target, options, task=task)
    written = [f"Wrote {len(cases):,} cases to {emit}"] if emit else []
    if no_run:
        listed = [{**describe_case(case), "passed": None} for case in cases]
        lines = written or [case.name for case in cases]
        finish({"passed": None, "cases": listed}, "\n".join(lines), as_json=as_json)
    if left_out := len(cases) - len(results):
        written.append(
            f"Left out {left_out:,} cases that add to a given C or transpose the right "
            "side, which the operator cannot be told to do"
        )
    if junit:
        write_junit(junit, "matmul", map(matmul_junit_case, results))
    passed = all(result.passed for result in results)
    finish_judged(
        "pass" if passed else "fail",
        {
            "device": results[0].device,
            "cases": [_result_json(result) for result in results],
            "left_out": left_out,
        },
        "\n".join([*_report(results), *written]),
        as_json=as_json,
    )


def _result_json(result: MatmulResult) -> dict[str, Any]:
    return {
        **describe_case(result.case),
        "passed": result.passed,
        "status": result.status,
        "message": result.message,
        "compile_seconds": result.compile_seconds,
        "run_seconds": result.run_seconds,
    }


def _report(results: Sequence[MatmulResult]) -> list[str]:
    by_types: dict[str, list[MatmulResult]] = {}
    for result in results:
        by_types.setdefault(str(result.case.types), []).append(result)
    lines = []
    for types, group in by_types.items():
        compiling = sum(result.compile_seconds for result in group)
        running = sum(result.run_seconds for result in group)
        times = f" (compile {compiling:.1f} s, run {running * 1000:,.1f} ms)"
        lines.append(f"{types}: {tally(group)}{times if compiling or running else ''}")
        lines += (
            f"  {result.case.name}: {STATUS_WORDS[result.status]}: {result.message}"
            for result in group
            if not result.passed
        )
    verdict = "PASS" if all(result.passed for result in results) else "FAIL"
    return [*lines, f"{verdict} on {results[0].device}: {tally(results)}"]
