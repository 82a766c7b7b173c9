"""Save Report: the current tab's result as HTML, CSV or JUnit XML."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from opscope.base import InputError, Task
from opscope.reports import Section, WorkspaceReport, check_section, write_report
from opscope.ui.model import KernelSubject
from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.shell._tabs import Tabs
from opscope.ui.widgets import ask

_FORMATS = {"HTML report (*.html)": ".html", "Main table (*.csv)": ".csv"}
_JUNIT = {"JUnit XML (*.xml)": ".xml"}


def save_report(tabs: Tabs) -> None:
    tab, formats = tabs.current(), _FORMATS
    write: Callable[[Path, Task], None]
    if tab and isinstance(report := tab.subject.result, WorkspaceReport):
        write, formats = functools.partial(_write_cases, report), formats | _JUNIT
    elif tab and (section := _section_maker(tab)):
        write = functools.partial(_write_section, section)
    else:
        raise InputError(
            "Show a result first: a check, a comparison, a model triage or a workspace."
        )
    if path := _choose_file(tab, formats):
        show = functools.partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
        caveat = ". It judges the tensors as they are, not as reinterpreted."
        message = f"Saved {path}{caveat * any(v.caveat() for v in tab.views())}"
        services = tab.services
        services.jobs.start(
            f"Writing {path.name}",
            functools.partial(write, path),
            owner=tabs,
            on_done=lambda _: services.tell(message, "note", [("Open", show)]),
        )


def _section_maker(tab: SubjectTab) -> Callable[[Task], Section] | None:
    if tab.current and (section := tab.current.section()):
        return section
    if isinstance(tab.subject, KernelSubject) and (result := tab.subject.result):
        return lambda task: check_section(result, task=task)
    return None


def _choose_file(tab: SubjectTab, formats: dict[str, str]) -> Path | None:
    stem = re.sub(r"[^\w.]+", "-", tab.title).strip("-").lower()
    start = str(tab.services.nav.folder() / f"{stem}.html")
    name, chosen = QFileDialog.getSaveFileName(
        tab, "Save a report", start, ";;".join(formats)
    )
    if not name or Path(name).suffix.lower() in (*formats.values(), ".htm"):
        return Path(name) if name else None
    path = Path(name + formats.get(chosen, ".html"))
    # The dialog has asked only about the name as it was typed.
    if path.exists() and not ask(tab, f"Replace {path.name}?", str(path), "Replace"):
        return None
    return path


def _write_section(make: Callable[[Task], Section], path: Path, task: Task) -> None:
    write_report(path, [make(task)])


def _write_cases(report: WorkspaceReport, path: Path, task: Task) -> None:
    if path.suffix.lower() == ".xml":
        report.write_junit(path)
    else:
        report.write(path)
