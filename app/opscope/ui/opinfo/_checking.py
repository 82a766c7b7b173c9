"""Runs a file's lint as a job, without getting in the way of typing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from opscope.base import Fix, Problem, Task, TextEdit, call_in_child
from opscope.opinfo.editing import BOM, lint_text
from opscope.ui.shell import TextView

T = TypeVar("T")

# Longer work would make each keystroke wait for the interpreter lock.
_MAX_IN_THREAD = 60_000  # characters
_MAX_PROBLEMS = 2_000


def run(function: Callable[..., T], text: str, path: Path, task: Task) -> T:
    if len(text) <= _MAX_IN_THREAD:
        return function(text, path, task=task)
    return call_in_child(function, text, path, task=task, label="the lint")


def start_lint(view: TextView, on_done: Callable[[Sequence[Problem]], object]) -> None:
    """`on_done` is skipped if the text has changed since: the places would be off."""
    text, path, shown = view.file_text(), view.path, view.text()

    def work(task: Task) -> list[Problem]:
        problems = _most_important(run(lint_text, text, path, task), path)
        return list(map(_without_bom, problems)) if text.startswith(BOM) else problems

    def finish(problems: list[Problem]) -> None:
        if view.text() == shown:
            on_done(problems)

    view.workbench.jobs.start(
        f"Lint {path.name}", work, owner=view, key="lint", on_done=finish, quiet=True
    )


def offer_to_drop_bom(view: TextView) -> None:
    """The editor hides the mark, so no edit of its text can remove it."""

    def drop() -> None:
        view.drop_bom()
        view.banner.hide()

    if view.file_text().startswith(BOM):
        message = "This file starts with a byte-order mark, which CANN takes for text."
        view.banner.show_message(message, "warning", [("Remove it", drop)])


def _most_important(problems: Sequence[Problem], path: Path) -> list[Problem]:
    if len(problems) <= _MAX_PROBLEMS:
        return list(problems)
    ranked = sorted(problems, key=lambda problem: problem.severity != "error")
    rest = f"{len(problems) - _MAX_PROBLEMS:,} more problems; `opscope ops` lists all"
    return [*ranked[:_MAX_PROBLEMS], Problem("note", rest, path)]


def _without_bom(problem: Problem) -> Problem:
    """In the editor, the columns of line 1 lie one further left."""

    def moved(line: int | None, column: int) -> int:
        return max(column - (line == 1), 1)

    if problem.line == 1 and problem.rule == "bom":
        return replace(problem, fix=None)
    fix = problem.fix and Fix(
        problem.fix.title,
        tuple(
            TextEdit(
                edit.line,
                moved(edit.line, edit.column),
                edit.end_line,
                moved(edit.end_line, edit.end_column),
                edit.text.removeprefix(BOM),
            )
            for edit in problem.fix.edits
        ),
    )
    return replace(problem, fix=fix)
