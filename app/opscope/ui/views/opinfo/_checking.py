"""Runs a file's lint as a job, without getting in the way of typing."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from opscope.base import Problem, Task, call_in_child
from opscope.opinfo import BOM, lint_text
from opscope.ui.views import TextView

T = TypeVar("T")

# Longer work would make each keystroke wait for the interpreter lock.
_MAX_IN_THREAD = 60_000  # characters
_MAX_PROBLEMS = 2_000
_BOM = "CANN takes this file's byte-order mark for text, and so loses the first line."


def run(function: Callable[..., T], text: str, path: Path, task: Task) -> T:
    if len(text) <= _MAX_IN_THREAD:
        return function(text, path, task=task)
    return call_in_child(function, text, path, task=task, label="the lint")


def start_lint(view: TextView, on_done: Callable[[Sequence[Problem]], object]) -> None:
    """`on_done` is skipped if the text has changed since: the places would be off."""
    text, path, has_bom = view.text(), view.path, view.file_text().startswith(BOM)

    def work(task: Task) -> list[Problem]:
        found = _most_important(run(lint_text, text, path, task), path)
        return [Problem("warning", _BOM, path, 1, rule="bom")] * has_bom + found

    def finish(problems: list[Problem]) -> None:
        if view.text() == text:
            on_done(problems)

    view.services.jobs.start(
        f"Lint {path.name}", work, owner=view, key="lint", on_done=finish, quiet=True
    )


def offer_to_drop_bom(view: TextView) -> None:
    """The editor hides the mark, so no edit of its text can remove it."""

    def drop() -> None:
        view.drop_bom()
        view.banner.hide()

    if view.file_text().startswith(BOM):
        view.banner.show_message(_BOM, "warning", [("Remove it", drop)])


def _most_important(problems: Sequence[Problem], path: Path) -> list[Problem]:
    if len(problems) <= _MAX_PROBLEMS:
        return list(problems)
    ranked = sorted(problems, key=lambda problem: problem.severity != "error")
    rest = f"{len(problems) - _MAX_PROBLEMS:,} more problems; `opscope ops` lists all"
    return [*ranked[:_MAX_PROBLEMS], Problem("note", rest, path)]
