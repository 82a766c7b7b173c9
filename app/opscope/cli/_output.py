"""What all commands share: --json, progress and the exit status."""

import contextlib
import json
import math
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

import click

from opscope.base import InputError, Problem, Task, Verdict, printable, reserve_output


class OutputFile(click.Path):
    """Refused before the work if it is read-only, or as soon as it is read."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, path_type=Path)

    def convert(self, value: Any, param: Any, ctx: click.Context | None) -> Any:
        path = Path(super().convert(value, param, ctx))  # type: ignore[arg-type]
        taken = ctx.meta.setdefault(__name__, {}) if ctx else {}
        if taken.setdefault(path.resolve(), param) is not param:
            raise InputError("is named for two outputs; give each its own file", path)
        reserve_output(path)
        return path


json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object."
)


@contextlib.contextmanager
def terminal_task() -> Iterator[Task]:
    """A task whose progress is one line on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield Task()
        return

    def show(done: int, total: int | None, text: str) -> None:
        count = f"{done:,}/{total:,}" if total else f"{done:,}" if done else ""
        line = f"{count} {text}".strip()[: shutil.get_terminal_size().columns - 1]
        click.echo(f"\r\x1b[K{line}", nl=False, err=True)

    try:
        yield Task(on_progress=show)
    finally:
        click.echo("\r\x1b[K", nl=False, err=True)


def finish(
    result: Mapping[str, Any], report: str, *, as_json: bool, finding: bool = False
) -> NoReturn:
    """Print `result` or `report`, and exit with 1 if there is a `finding`."""
    click.echo(
        json.dumps(_strict(result), allow_nan=False) if as_json else printable(report)
    )
    raise click.exceptions.Exit(int(finding))


def finish_judged(
    verdict: Verdict, result: Mapping[str, Any], report: str, *, as_json: bool
) -> NoReturn:
    """As `finish`, with the verdict in the JSON and in the exit status."""
    judged = {"verdict": verdict, "passed": verdict == "pass", **result}
    click.echo(
        json.dumps(_strict(judged), allow_nan=False) if as_json else printable(report)
    )
    if verdict == "inconclusive":
        click.echo(f"Not checked: {printable(result['reason'])}", err=True)
    raise click.exceptions.Exit({"pass": 0, "fail": 1, "inconclusive": 2}[verdict])


def problem_line(problem: Problem) -> str:
    """In the compilers' format, which editors and CI systems turn into links."""
    place = "".join(f"{p}:" for p in (problem.path, problem.line, problem.column) if p)
    rule = f" [{problem.rule}]" if problem.rule else ""
    return f"{place} {problem.severity}: {problem.message}{rule}".lstrip()


def _strict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value
