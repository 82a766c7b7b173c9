"""``opscope serve``: the other end of the pytest plugin."""

from pathlib import Path

import click

from opscope.base import load_settings
from opscope.case import Case
from opscope.check import serve_launches
from opscope.cli._case_options import choice_options


@click.command(hidden=True)
@click.argument("descriptor", type=int)
@choice_options("soc")
def command(descriptor: int, soc: str) -> None:
    """Simulate the launches that come over an inherited socket."""
    case = Case(Path.cwd()).changed(soc=soc)
    serve_launches(descriptor, case, settings=load_settings())
