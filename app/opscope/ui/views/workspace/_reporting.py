"""Save Report: the current tab's result as HTML, CSV or JUnit XML."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from opscope.accuracy import compare
from opscope.base import InputError, Task
from opscope.case import Case, command_of
from opscope.check import Result
from opscope.reports import (
    Section,
    WorkspaceReport,
    check_section,
    compare_section,
    triage_section,
    write_report,
)
from opscope.tools.triage import Triage
from opscope.ui.shell import View, Workbench
from opscope.ui.views.accuracy import is_reinterpreted
from opscope.ui.views.check import current_result
from opscope.ui.views.workspace._view import WorkspaceView
from opscope.ui.widgets import ask

_FORMATS = {"HTML report (*.html)": ".html", "Main table (*.csv)": ".csv"}
_JUNIT = {"JUnit XML (*.xml)": ".xml"}


def save_report(workbench: Workbench) -> None:
    view = workbench.tabs.current()
    formats = _FORMATS
    write: Callable[[Path, Task], None]
    if isinstance(view, WorkspaceView):
        write, formats = (
            functools.partial(_write_cases, view.report()),
            formats | _JUNIT,
        )
    elif view and (section := _section_maker(view)):
        write = functools.partial(_write_section, section)
    else:
        raise InputError(
            "Show a result first: a check, a comparison, a model triage or a workspace."
        )
    if path := _choose_file(view, formats):
        show = functools.partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
        caveat = ". It judges the tensors as they are, not as reinterpreted."
        message = f"Saved {path}{caveat * is_reinterpreted(view)}"
        workbench.jobs.start(
            f"Writing {path.name}",
            functools.partial(write, path),
            owner=workbench,
            on_done=lambda _: workbench.banner.show_message(
                message, "note", [("Open", show)]
            ),
        )


def _section_maker(view: View) -> Callable[..., Section] | None:
    result = getattr(view, "result", None)
    if not isinstance(result, Result | Triage):
        result = current_result(view.workbench)  # from its editor or its stages
    if isinstance(result, Result):
        return functools.partial(check_section, result)
    if isinstance(result, Triage):
        return functools.partial(triage_section, result)
    if not (hasattr(view, "compared") and hasattr(view, "panel")):
        return None
    pair, found, files = view.panel.pair, view.panel.comparison, view.compared()
    if pair is None or found is None:
        return None
    names = (
        (str(files[0]), str(files[1]))
        if files
        else (pair.golden_label, pair.actual_label)
    )
    command = (
        command_of(
            Case(
                Path(files[1]),
                golden=Path(files[0]),
                criteria=files[2],
                read_options=files[3],
            )
        )
        if files
        else ""
    )
    if not is_reinterpreted(view):
        return functools.partial(compare_section, names, pair, found, command)
    criteria = view.panel.criteria

    def as_given(task: Task) -> Section:
        """The report's command could not repeat the verdict on the screen."""
        given = compare(
            pair.golden, pair.actual, criteria, context=pair.context, task=task
        )
        return compare_section(names, pair, given, command, task=task)

    return as_given


def _choose_file(view: View, formats: dict[str, str]) -> Path | None:
    stem = re.sub(r"[^\w.]+", "-", view.title).strip("-").lower()
    name, chosen = QFileDialog.getSaveFileName(
        view,
        "Save a report",
        str(view.workbench.folder() / f"{stem}.html"),
        ";;".join(formats),
    )
    if not name or Path(name).suffix.lower() in (*formats.values(), ".htm"):
        return Path(name) if name else None
    path = Path(name + formats.get(chosen, ".html"))
    # The dialog has asked only about the name as it was typed.
    if path.exists() and not ask(view, f"Replace {path.name}?", str(path), "Replace"):
        return None
    return path


def _write_section(make: Callable[..., Section], path: Path, task: Task) -> None:
    write_report(path, [make(task=task)])


def _write_cases(report: WorkspaceReport, path: Path, task: Task) -> None:
    if path.suffix.lower() == ".xml":
        report.write_junit(path)
    else:
        report.write(path)
