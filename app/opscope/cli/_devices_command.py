"""``opscope devices``."""

from typing import Any

import click

from opscope.base import InputError, ToolError, load_settings, settings_path
from opscope.cli._output import finish, json_option
from opscope.cli._verbose_option import logging_task, verbose_option
from opscope.devices import check_connection, device_names


@click.command("devices")
@click.option("--test", "name", metavar="NAME", help="Test this device's connection.")
@verbose_option
@json_option
def command(name: str | None, verbose: bool, as_json: bool) -> None:
    """List the devices, or test one of your own without running its command."""
    settings = load_settings()
    if name is None:
        listed: list[dict[str, Any]] = []
        lines = []
        for each in device_names(settings):
            own = settings.devices.get(each)
            host, run = (own.host or None, own.command) if own else (None, None)
            listed.append({"name": each, "host": host, "command": run})
            what = f"{host or 'this machine'}$ {run}" if own else "built in"
            lines.append(f"{each:<11} {what}")
        lines.append(f"Your own are the [devices.NAME] tables of {settings_path()}")
        finish({"devices": listed}, "\n".join(lines), as_json=as_json)
    if name not in settings.devices:
        raise InputError(f"has no device of your own named {name!r}", settings_path())
    try:
        with logging_task(verbose) as task:
            said = check_connection(
                settings.devices[name], settings=settings, task=task
            )
        passed = True
    except ToolError as error:
        said, passed = f"{name}: {error}", False
    finish(
        {"passed": passed, "message": said}, said, as_json=as_json, finding=not passed
    )
