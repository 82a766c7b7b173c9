"""``opscope setup``: what checking Python needs."""

from pathlib import Path

import click

from opscope.base import resource_path
from opscope.cli._output import finish, json_option
from opscope.cli._verbose_option import logging_task, verbose_option
from opscope.sources.python import SUPPORT, set_up_python


@click.group()
def command() -> None:
    """Set up what checking Triton scripts and PyTorch modules needs."""


@command.command(epilog=SUPPORT)
@click.option(
    "--python",
    metavar="PATH",
    type=click.Path(path_type=Path),
    help="The Python to build it from; by default a 3.11 or 3.10 that is found.",
)
@verbose_option
@json_option
def python(python: Path | None, verbose: bool, as_json: bool) -> None:
    """Build a private environment with PyTorch, triton-ascend and torch-mlir."""
    with logging_task(verbose) as task:
        path, lack = set_up_python(python, task=task)
    result = {"python": path, "triton": not lack, "message": lack}
    finish(result, f"{path} is ready. {lack}".strip(), as_json=as_json)


@command.command()
def plugin() -> None:
    """Print the folder to put on PYTHONPATH for `pytest -p opscope_npu.plugin`."""
    click.echo(resource_path("python"))
