"""The options that say how a kernel on raw buffers is launched."""

import functools
from collections.abc import Callable
from typing import Any

import click

from opscope.case import Launch

_OPTIONS = (
    click.option(
        "--grid",
        metavar="X[,Y[,Z]]",
        default="1",
        help="A Triton kernel's grid, or the number of blocks of a HIVM kernel.",
    ),
    click.option(
        "--scalar",
        "scalars",
        metavar="N=VALUE",
        multiple=True,
        help="The value of scalar argument N, counted from 0.",
    ),
    click.option(
        "--buffer",
        "buffers",
        metavar="N=ELEMENTS",
        multiple=True,
        help="The length of buffer argument N; by default, what the kernel touches.",
    ),
)


def launch_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options, and passes them on as one `launch` argument."""

    @functools.wraps(function)
    def command(
        *args: Any,
        grid: str,
        scalars: tuple[str, ...],
        buffers: tuple[str, ...],
        **kwargs: Any,
    ) -> Any:
        launch = Launch.parse(grid, " ".join(scalars), " ".join(buffers))
        return function(*args, launch=launch, **kwargs)

    decorated: Callable[..., Any] = command
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
