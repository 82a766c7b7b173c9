"""The options that choose a kernel's inputs and golden, for all that compute one."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from opscope.case import GoldenOptions
from opscope.golden import DISTRIBUTIONS

_SKIP = "-"


class GoldenCommand(click.Command):
    """Lets ``--inputs`` take all the values that follow it, which click cannot."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        listing = False
        for arg in args:
            if arg.startswith("-") and arg != _SKIP:
                listing = arg == "--inputs" or arg.startswith("--inputs=")
            elif arg.endswith(".mlir"):  # the kernel, given after the tensors
                listing = False
            elif listing and spelt_out[-1] != "--inputs":
                spelt_out.append("--inputs")
            spelt_out.append(arg)
        return super().parse_args(ctx, spelt_out)


_OPTIONS = (
    click.option(
        "--inputs",
        multiple=True,
        metavar="TENSOR...",
        help="Files for the first inputs; the others, and any '-', are generated.",
    ),
    click.option("--seed", default=0, show_default=True, help="For generated inputs."),
    click.option(
        "--dim",
        "dims",
        multiple=True,
        type=click.IntRange(0),
        metavar="SIZE",
        help="Once for all dynamic dimensions, or once for each, in order.",
    ),
    click.option(
        "--distribution",
        "distributions",
        multiple=True,
        type=click.Choice(list(DISTRIBUTIONS)),
        help="Once for each input, in order; inputs after the last are 'auto'.",
    ),
    click.option("--entry", metavar="FUNCTION", help="The function to evaluate."),
    click.option(
        "--float64", is_flag=True, help="Compute in float64, not rounded after each op."
    ),
    click.option(
        "--golden-script",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE.py",
        help="Run this script for the golden, as: FILE.py INPUT.npy... --out DIR",
    ),
)


def golden_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options, and passes them on as ``golden_options``."""

    @functools.wraps(command)
    def collect(
        *args: Any,
        inputs: tuple[str, ...],
        seed: int,
        dims: tuple[int, ...],
        distributions: tuple[str, ...],
        entry: str | None,
        float64: bool,
        golden_script: Path | None,
        **others: Any,
    ) -> Any:
        files = tuple("" if spec == _SKIP else spec for spec in inputs)
        options = GoldenOptions(
            entry, seed, dims, files, distributions, float64, golden_script
        )
        return command(*args, golden_options=options, **others)

    decorated: Callable[..., Any] = collect
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
