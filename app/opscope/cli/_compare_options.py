"""Options that every command which compares tensors takes."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import click

from opscope.accuracy import STANDARDS
from opscope.base import InputError
from opscope.case import Criteria, ReadOptions
from opscope.tensors import LAYOUTS, Shape, parse_shape

Command = Callable[..., Any]


def shape_callback(
    _: click.Context, __: click.Parameter, text: str | None
) -> Shape | None:
    try:
        return None if text is None else parse_shape(text)
    except InputError as error:
        raise click.BadParameter(error.message) from None


def _bundled(
    record: type[Any], name: str, *options: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    """A decorator that adds `options`, and passes them on as one `record`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_record(**values: Any) -> Any:
            fields = {f.name: values.pop(f.name) for f in dataclasses.fields(record)}
            return command(**values, **{name: record(**fields)})

        decorated: Command = with_record
        for add in reversed(options):
            decorated = add(decorated)
        return decorated

    return decorate


criteria_options = _bundled(
    Criteria,
    "criteria",
    click.option(
        "--standard",
        type=click.Choice(list(STANDARDS), case_sensitive=False),
        default="default",
        metavar="NAME",
        help=f"The accuracy standard: {', '.join(STANDARDS)}.",
    ),
    click.option("--rtol", type=float, metavar="X", help="Relative tolerance."),
    click.option("--atol", type=float, metavar="X", help="Absolute tolerance."),
)

read_options = _bundled(
    ReadOptions,
    "options",
    click.option("--dtype", metavar="T", help="The dtype of whichever side is raw."),
    click.option(
        "--shape",
        metavar="D,D",
        callback=shape_callback,
        help="The logical shape of whichever side is raw.",
    ),
    click.option(
        "--actual-layout",
        metavar="L",
        help=f"How the actual is stored: ND, {', '.join(LAYOUTS)}.",
    ),
    click.option("--golden-layout", metavar="L", help="How the golden is stored."),
    click.option("--golden-dtype", metavar="T", help="--dtype for the golden alone."),
    click.option("--actual-dtype", metavar="T", help="--dtype for the actual alone."),
)
