"""Save Report: the current tab's result as HTML, CSV or JUnit XML."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from opscope.accuracy.plots import MEASURES, PairErrors
from opscope.base import InputError, Task
from opscope.case import Criteria
from opscope.reports import (
    Section,
    WorkspaceReport,
    check_section,
    compare_section,
    write_report,
)
from opscope.ui.model import ArrayPair, KernelSubject
from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.shell._tabs import Tabs
from opscope.ui.widgets import ask

if TYPE_CHECKING:
    from opscope.ui.views.accuracy._outputs import OutputsView
    from opscope.ui.views.accuracy._panel import PanelView

_FORMATS = {"HTML report (*.html)": ".html", "Main table (*.csv)": ".csv"}
_JUNIT = {"JUnit XML (*.xml)": ".xml"}
_PLOTS = ("accuracy", "files", "values")  # the views around an accuracy panel
_CHUNK = 1 << 18


def save_report(tabs: Tabs) -> None:
    tab, formats = tabs.current(), _FORMATS
    write: Callable[[Path, Task], None]
    if tab and isinstance(report := tab.subject.result, WorkspaceReport):
        write, formats = functools.partial(_write_cases, report), formats | _JUNIT
    elif tab and (section := _section_maker(tab)):
        write = functools.partial(_write_section, section)
    elif (
        tab
        and isinstance(tab.subject, KernelSubject)
        and tab.subject.explain_recalled()
    ):
        return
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
    for page in (tab.panes.current, tab.panes.pages.get("accuracy")):
        if page and (view := page.built) and (section := view.section()):
            if page.key not in _PLOTS:
                return section
            outputs = (
                cast("OutputsView", view).outputs if page.key == "accuracy" else None
            )
            index = outputs.currentIndex() if outputs else 0
            return _with_error_of(cast("PanelView", view), index, section)
    if isinstance(tab.subject, KernelSubject) and (result := tab.subject.result):
        return lambda task: check_section(result, task=task)
    return None


def _with_error_of(
    view: "PanelView", index: int, make: Callable[[Task], Section]
) -> Callable[[Task], Section]:
    """A section plots the absolute error; this one plots the kind that `view` does."""
    pair, judged = view.panel.pair, view.panel.session.result
    measure = view.panel.pages.map.measure.currentData()
    if measure == "absolute" or not (pair and judged and judged.survey):
        return make
    # A report shows the tensors as given, not as reinterpreted.
    known, axes = (None, None) if judged.applied else (judged.survey, view.axes)

    def remake(task: Task) -> Section:
        survey = known or PairErrors(pair.golden, pair.actual, Criteria(), pair.context)
        errors = np.empty(survey.shape, np.float32)
        for start in range(0, errors.size, _CHUNK):
            task.check()
            flat = np.arange(start, min(start + _CHUNK, errors.size))
            values = survey.values(flat, measure)
            with np.errstate(over="ignore"):
                errors.flat[flat] = values.wrong if measure == "mask" else values.error
        # Against zero, their absolute error is the errors themselves.
        apart = ArrayPair(np.zeros(errors.shape, np.float32), errors)
        drawn = compare_section(
            ("", ""), apart, judged.comparison, "", axes=axes, task=task
        )
        error = replace(drawn.tensors[0].heatmaps[-1], title=MEASURES[measure])
        section = make(task)
        tensors = list(section.tensors)
        heatmaps = (*tensors[index].heatmaps[:-1], error)
        tensors[index] = replace(tensors[index], heatmaps=heatmaps)
        return replace(section, tensors=tuple(tensors))

    return remake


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
