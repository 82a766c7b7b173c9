"""``opscope [PATH...]``: the window."""

from pathlib import Path

import click

from opscope.base import InputError
from opscope.base._display import check_display


@click.command("open")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
def command(paths: tuple[Path, ...]) -> None:
    """Open the window (the default command)."""
    for path in paths:
        if not path.exists():
            raise InputError(
                "no such file, folder or command; see opscope --help", path
            )
    check_display()

    from opscope.ui._app import run

    raise click.exceptions.Exit(run(paths))
