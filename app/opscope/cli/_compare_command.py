"""``opscope compare``."""

import os
from pathlib import Path

import click

from opscope.accuracy import Context, Tiling, compare, load_like, load_pair
from opscope.case import Criteria, ReadOptions, command_line
from opscope.cli._case_options import part_options
from opscope.cli._output import (
    finish_judged,
    json_option,
    terminal_task,
)
from opscope.cli._report_option import RememberingCommand, report_option, typed_words
from opscope.tensors import Array, Shape, dtype_of, load_array, parse_shape


@click.command("compare", cls=RememberingCommand)
@click.argument("golden")
@click.argument("actual")
@part_options(ReadOptions, "options")
@part_options(Criteria, "criteria")
@click.option("--all-standards", is_flag=True, help="List every standard's verdict.")
@click.option("--third", metavar="TENSOR", help="A third output, for three-way ratios.")
@click.option("--second-run", metavar="TENSOR", help="The same run again: finds races.")
@click.option("--previous", metavar="TENSOR", help="The output buffer before the run.")
@click.option(
    "--input", "inputs", metavar="TENSOR", multiple=True, help="An input of the kernel."
)
@click.option("--tile", metavar="D[,D]", type=parse_shape, help="The tile size.")
@click.option("--cores", type=click.IntRange(1, 1 << 16), help="The number of cores.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask cluster, for two folders.")
@report_option
@json_option
def command(
    golden: str,
    actual: str,
    options: ReadOptions,
    criteria: Criteria,
    all_standards: bool,
    third: str | None,
    second_run: str | None,
    previous: str | None,
    inputs: tuple[str, ...],
    tile: Shape | None,
    cores: int | None,
    scheduler: str | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Say where ACTUAL differs from GOLDEN, and why.

    A tensor is a .npy, .npz, .pt, .safetensors, raw or ATB .bin file, a CANN dump or
    a DumpTensor log. FILE:NAME picks one of several. Given two dump folders, it pairs
    their tensors and names the first op whose inputs agree and whose output does not.
    """
    if scheduler or os.path.isdir(golden) or os.path.isdir(actual):  # noqa: PTH112
        from opscope.cli._compare_folders import compare_folders

        if any((all_standards, third, second_run, previous, inputs, tile, cores)):
            raise click.UsageError("one of these options is for two tensors only")
        compare_folders(golden, actual, criteria, options, scheduler, report, as_json)
    if tile and not all(tile):
        raise click.BadParameter("a size must be at least 1", param_hint="--tile")
    pair = load_pair(golden, actual, options)

    def like_actual(spec: str | None, layout: str | None) -> Array | None:
        return load_like(spec, pair.actual, layout) if spec else None

    context = Context(
        Tiling(tile or (), cores, source="given") if tile or cores else None,
        tuple(load_array(spec, dtype=dtype_of(pair.actual)) for spec in inputs),
        like_actual(previous, options.actual_layout),
        like_actual(second_run, options.actual_layout),
        like_actual(third, None),
    )
    with terminal_task() as task:
        result = compare(
            pair.golden,
            pair.actual,
            criteria,
            context=pair.extend(context),
            all_standards=all_standards,
            task=task,
        )
        if report:
            from opscope.reports import compare_section, write_report

            typed = command_line(*typed_words())
            section = compare_section((golden, actual), pair, result, typed, task=task)
            write_report(report, [section])
    finish_judged(result.verdict, result.to_json(), result.report(), as_json=as_json)
