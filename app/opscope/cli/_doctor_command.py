"""``opscope doctor``: the tools and libraries found."""

import dataclasses
import importlib.metadata
import itertools
from collections.abc import Iterator, Sequence

import click

from opscope.cli._output import finish, json_option, terminal_task
from opscope.tools.doctor import Item, examine

_HEADINGS = {"system": "System", "tool": "Tools", "library": "Libraries"}


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List the tools and libraries found, and how to get the rest.

    Exits with 1 if something that Opscope needs is missing or broken.
    """
    with terminal_task() as task:
        items = examine(task)
    version = importlib.metadata.version("opscope")
    lacking = [item.name for item in items if item.required and not item.found]
    verdict = (
        f"Needed, but missing or broken: {', '.join(lacking)}"
        if lacking
        else "All that Opscope needs is here."
    )
    finish(
        {
            "passed": not lacking,
            "version": version,
            "items": [dataclasses.asdict(item) for item in items],
        },
        "\n".join([f"Opscope {version}", *_lines(items), "", verdict]),
        as_json=as_json,
        finding=bool(lacking),
    )


def _lines(items: Sequence[Item]) -> Iterator[str]:
    for kind, group in itertools.groupby(items, lambda item: item.kind):
        yield f"\n{_HEADINGS[kind]}"
        for item in group:
            state = "ok" if item.found else "MISSING" if item.required else "absent"
            need = (
                f"used for: {item.purpose}" if item.purpose and not item.found else ""
            )
            first, *rest = [t for t in (item.version, need, item.detail) if t] or [""]
            yield f"  {state:8}{item.name:22}{first}".rstrip()
            yield from (f"{'':32}{text}" for text in rest)
