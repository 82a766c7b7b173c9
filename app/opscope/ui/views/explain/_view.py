"""The Explain view: a log's failures, root cause first, each with its next step."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QSplitter, QStackedWidget, QWidget

from opscope.base import OpscopeError, Settings, Task, call_in_child
from opscope.errorlog import LogLine, is_error_log
from opscope.tools.explain import Explained, Explanation, explain
from opscope.ui.model import Answer, OperatorSubject, Subject
from opscope.ui.views import View
from opscope.ui.views.explain._lines import LinesPane
from opscope.ui.widgets import (
    Column,
    Details,
    DetailsView,
    ElidedLabel,
    EmptyState,
    Table,
    button,
    column,
    row,
    tooltip,
)

if TYPE_CHECKING:
    from opscope.reports import Section

_VISIBLE_ROWS = 4


class ExplainView(View):
    """`source` is the operator or repository that the log is held against."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        log = subject.path
        self.source = log.parent if (log.parent / "op_kernel").is_dir() else None
        self.found: Explanation | None = None
        self.source_label = ElidedLabel(role="muted")
        self.run_case = button(
            "Check these shapes",
            self._run_case,
            "check",
            "Run the operator on the CPU with the log's dtypes and shapes. The log "
            "gives no values and no attributes: those are generated, or the defaults.",
        )
        self.open_operator = button("Open the operator", self._open_operator)
        choose = button("Source…", self._choose_source, "folder")
        bar = row(choose, self.source_label, self.open_operator, self.run_case)
        bar.setStretch(1, 1)
        self.table: Table[Explained] = Table(
            [
                Column("Failure", lambda f: f.event.kind, icon=self._icon),
                Column("Line", lambda f: f.event.at.number),
                Column("Reports", lambda f: f.event.reports),
                Column("What happened", lambda f: f.event.summary, stretch=True),
            ],
            filterable=False,
        )
        self.details, self.stated = DetailsView(), DetailsView()
        self.stated.setAccessibleName("What the log states")
        self.lines = LinesPane()
        beside = QSplitter(childrenCollapsible=False)
        beside.addWidget(self.details)
        beside.addWidget(self.stated)
        beside.setSizes([1100, 900])
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(beside)
        splitter.addWidget(self.lines)
        splitter.setSizes([1150, 850])
        results = QWidget()
        results.setLayout(layout := column(bar, self.table, splitter))
        layout.setStretch(2, 1)
        self.empty = EmptyState(
            "Reading the log…", "", [("Open as text", self._open_text)]
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(results)
        self.setLayout(column(self._pages, margin=6))
        self.setFocusProxy(self.table)
        self.setAcceptDrops(True)

        self.table.selected.connect(self._inspect)
        self.table.activated.connect(self._on_activated)
        self.lines.activated.connect(self._open_line)
        self.check()

    def set_source(self, source: Path | None) -> None:
        self.source = source
        self.check()

    def check(self) -> bool:
        """Read the log again, as it may have grown."""
        hint = "No source yet. Choose or drop the operator's folder, or its repository."
        self.source_label.setText(self.source.name if self.source else hint)
        self.source_label.setToolTip(tooltip(str(self.source or hint)))
        work = functools.partial(
            _explain_in_child, self.subject.path, self.source, self.services.settings
        )
        self.subject.start("Read the log", work, self._show, self._show, self._on_error)
        return True

    def section(self) -> "Callable[[Task], Section] | None":
        from opscope.reports import log_section

        found, source = self.found, self.source
        log = self.subject.path
        return (lambda _: log_section(found, log, source)) if found else None

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """A folder is the source; anything else is left to the window."""
        urls = [url for url in event.mimeData().urls() if url.isLocalFile()]
        if len(urls) == 1 and _is_source(Path(urls[0].toLocalFile())):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.set_source(Path(event.mimeData().urls()[0].toLocalFile()))

    def _on_error(self, error: OpscopeError) -> None:
        self.subject.say(Answer.of_error(error))
        self.empty.set_text("This could not be read", str(error))
        if self.source and error.path == self.source:
            self.set_source(None)

    def _show(self, found: Explanation) -> None:
        current = self.table.current()
        self.found, failures, reading = found, found.failures, found.reading
        self._pages.setCurrentIndex(bool(failures))
        self.table.set_rows(failures)
        self.table.setVisible(len(failures) > 1)
        header = self.table.view.verticalHeader().defaultSectionSize()
        self.table.setFixedHeight((min(len(failures), _VISIBLE_ROWS) + 1) * header + 6)
        if failures:
            kept = [f for f in failures if current and f.event.at == current.event.at]
            self.table.select(chosen := (kept or failures)[0])
            self._inspect(chosen)
            others = f"{len(failures) - 1} more below"
            notes = (*[others] * (len(failures) > 1), *reading.notes)
            answer = Answer("fail", failures[0].event.summary, notes, "explain")
        elif why := reading.why_unknown:
            self.empty.set_text(
                "No known failure is in this log", f"{why[:1].upper()}{why[1:]}"
            )
            at = reading.suspect
            answer = Answer("inconclusive", "No failure was recognised", view="explain")
            answer = replace(answer, path=at.path, line=at.number) if at else answer
        else:
            hint = (
                "It is a log of CANN, a build or pytest, and no line of it is an error."
            )
            self.empty.set_text("No failure is in this log", hint)
            answer = Answer("note", "No failure is in this log", view="explain")
        self.subject.say(answer)

    def _icon(self, failure: Explained) -> str:
        is_first = self.found and failure is self.found.failures[0]
        return "warning" if failure.event.follows and not is_first else "error"

    def _inspect(self, failure: Explained) -> None:
        event, nav = failure.event, self.services.nav
        links: dict[str, Callable[[], object]] = {
            f"Go to {f.place}": functools.partial(nav.open_source, f.path, f.line)
            for f in failure.findings
            if f.path and f.place
        }
        links[f"Go to {event.at.path.name}:{event.at.number}"] = functools.partial(
            self._open_line, event.at
        )
        rows = [("Source", str(finding)) for finding in failure.findings]
        self.inspect(
            Details(
                event.summary, [*rows, ("Next", event.next)], links=[*links.items()]
            )
        )
        self.stated.show_details(Details("The log states", event.stated()))
        self.lines.show_event(event, self.subject.path.is_dir())
        self.run_case.setVisible(bool(failure.case))
        self.open_operator.setVisible(bool(failure.operator))

    def _on_activated(self, failure: Explained) -> None:
        self._open_line(failure.event.at)

    def _open_line(self, line: LogLine) -> None:
        self.services.nav.open_source(line.path, line.number)

    def _open_text(self) -> None:
        reading = self.found and self.found.reading
        self.services.nav.open_source(
            reading.paths[0] if reading else self.subject.path
        )

    def _choose_source(self) -> None:
        title = "The operator's folder, or its repository"
        start = str(self.source or self.services.nav.folder())
        if name := QFileDialog.getExistingDirectory(self, title, start):
            self.set_source(Path(name))

    def _open_operator(self) -> None:
        if (failure := self.table.current()) and failure.operator:
            self.services.nav.open_path(failure.operator)

    def _run_case(self) -> None:
        if (failure := self.table.current()) and failure.case:
            subject = self.services.nav.open_case(failure.case)
            if isinstance(subject, OperatorSubject):
                subject.check()


def _is_source(path: Path) -> bool:
    return path.is_dir() and not is_error_log(path)


def _explain_in_child(
    log: Path, source: Path | None, settings: Settings, task: Task
) -> Explanation:
    return call_in_child(explain, [log], source, settings=settings, task=task)
