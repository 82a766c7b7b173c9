"""The option of every command that runs a device: its log, live."""

import contextlib
import functools

import click

from opscope.base import Task
from opscope.cli._output import terminal_task

verbose_option = click.option(
    "-v", "--verbose", is_flag=True, help="Show the device's log as it comes."
)


def logging_task(verbose: bool) -> contextlib.AbstractContextManager[Task]:
    """The log takes the place of the progress line."""
    if not verbose:
        return terminal_task()
    return contextlib.nullcontext(Task(on_log=functools.partial(click.echo, err=True)))
