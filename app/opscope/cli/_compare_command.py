"""``opscope compare``."""

from dataclasses import replace

import click

from opscope.accuracy import Context, Criteria, ReadOptions, Tiling, compare, load_pair
from opscope.cli._compare_options import criteria_options, read_options, shape_callback
from opscope.cli._output import finish, json_option, terminal_task
from opscope.tensors import Array, Shape, dtype_of, load_array


@click.command("compare")
@click.argument("golden")
@click.argument("actual")
@read_options
@criteria_options
@click.option("--all-standards", is_flag=True, help="List every standard's verdict.")
@click.option("--third", metavar="TENSOR", help="A third output, for three-way ratios.")
@click.option("--second-run", metavar="TENSOR", help="The same run again: finds races.")
@click.option("--previous", metavar="TENSOR", help="The output buffer before the run.")
@click.option(
    "--input", "inputs", metavar="TENSOR", multiple=True, help="An input of the kernel."
)
@click.option("--tile", metavar="D[,D]", callback=shape_callback, help="The tile size.")
@click.option("--cores", type=click.IntRange(1, 1 << 16), help="The number of cores.")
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
    as_json: bool,
) -> None:
    """Say where ACTUAL differs from GOLDEN, and why.

    A tensor is a .npy, .npz, .pt, .safetensors, raw or ATB .bin file, a CANN dump or
    a DumpTensor log. FILE:NAME picks one of several.
    """
    pair = load_pair(golden, actual, options)

    def like_actual(spec: str | None) -> Array | None:
        return load_pair(golden, spec, options).actual if spec else None

    context = Context(
        Tiling(tile or (), cores, source="given") if tile or cores else None,
        tuple(load_array(spec, dtype=dtype_of(pair.actual)) for spec in inputs),
        like_actual(previous),
        like_actual(second_run),
        load_pair(golden, third, replace(options, actual_layout=None)).actual
        if third
        else None,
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
    finish(
        result.to_json(), result.report(), as_json=as_json, finding=not result.passed
    )
