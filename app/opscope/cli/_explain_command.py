"""``opscope explain``."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from opscope.base import InputError, load_settings
from opscope.cli._output import finish, json_option, terminal_task
from opscope.tools.explain import explain, explanation_json, explanation_text

_PATH = click.Path(path_type=Path)


@click.command("explain")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=_PATH)
@click.option("--source", type=_PATH, help="The operator's folder, or its repository.")
@click.option("--soc", default="", help="For --source, where the log names none.")
@json_option
def command(logs: Sequence[Path], source: Path | None, soc: str, as_json: bool) -> None:
    """Name the root cause in run-time, build and test logs, and the next step.

    LOG is a file, a folder of logs, or - for standard input. Exits with 1 if there is
    a failure, and with 2 if nothing is recognised.
    """
    paths = [Path("/dev/stdin") if log == Path("-") else log for log in logs]
    with terminal_task() as task:
        found = explain(paths, source, soc, settings=load_settings(), task=task)
    result, reading = explanation_json(found), found.reading
    if reading.why_unknown:
        if as_json:
            click.echo(json.dumps(result))
        at = reading.suspect
        sole = reading.paths[0] if len(reading.paths) == 1 else None
        raise InputError(reading.why_unknown, at.path if at else sole, at and at.number)
    finish(
        result, explanation_text(found), as_json=as_json, finding=bool(found.failures)
    )
