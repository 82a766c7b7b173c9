"""``opscope new``: start an Ascend C operator."""

import shlex
from pathlib import Path

import click

from opscope.cli._output import finish, json_option
from opscope.project import NEW_OPERATORS, new_operator


@click.command("new")
@click.argument("op_type")
@click.argument("parent", type=click.Path(path_type=Path), default=".")
@click.option(
    "--inputs",
    type=click.IntRange(1, len(NEW_OPERATORS)),
    default=1,
    metavar="1|2",
    help="How many tensors it takes.",
)
@json_option
def command(op_type: str, parent: Path, inputs: int, as_json: bool) -> None:
    """Write a small element-wise operator in a new folder of PARENT."""
    folder = new_operator(parent, op_type, inputs).source
    expect = f"y={NEW_OPERATORS[inputs]}"
    check = shlex.join(["opscope", "check", str(folder), "--expect", expect])
    result = {"path": folder, "command": check}
    finish(result, f"Wrote {folder}. Check it with:\n  {check}", as_json=as_json)
