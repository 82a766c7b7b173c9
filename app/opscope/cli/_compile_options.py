"""The options of every command that compiles."""

import functools
import math
from collections.abc import Callable
from typing import Any

import click

from opscope.case import CompileOptions
from opscope.pipeline import split_flags

_DEFAULTS = CompileOptions()
_OPTIONS = (
    click.option(
        "--pipeline",
        metavar="NAME",
        default="",
        help="ascend (the default where installed), iree, linalg or one from Settings.",
    ),
    click.option(
        "--soc",
        metavar="SOC",
        default=_DEFAULTS.soc,
        show_default=True,
        help="The Ascend target.",
    ),
    click.option(
        "--block-dim",
        metavar="N",
        type=click.IntRange(1, 65535),
        default=_DEFAULTS.block_dim,
        show_default=True,
        help="How many blocks the Ascend kernel is split into.",
    ),
    click.option(
        "--timeout",
        metavar="SECONDS",
        type=click.FloatRange(0, min_open=True),
        help="The compiler's time limit, in place of the one in Settings.",
    ),
    click.option(
        "--flag",
        "flags",
        metavar="FLAGS",
        multiple=True,
        help="Extra compiler flags, as in --flag=--enable-auto-multi-buffer.",
    ),
)


def compile_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options, and passes them on as one `compile_options` argument."""

    @functools.wraps(function)
    def command(
        *args: Any,
        pipeline: str,
        soc: str,
        block_dim: int,
        timeout: float | None,
        flags: tuple[str, ...],
        **kwargs: Any,
    ) -> Any:
        if timeout is not None and math.isnan(timeout):
            raise click.BadParameter("not a number", param_hint="--timeout")
        words = tuple(word for text in flags for word in split_flags(text))
        options = CompileOptions(pipeline, soc, block_dim, words, timeout)
        return function(*args, compile_options=options, **kwargs)

    decorated: Callable[..., Any] = command
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
