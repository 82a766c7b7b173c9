"""The view of one workspace: its cases, their verdicts and the engineer's notes."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QCheckBox, QSplitter

from opscope.base import OpscopeError
from opscope.project import SavedCase, remove_case
from opscope.reports import CaseSummary, WorkspaceReport
from opscope.tools.run_workspace import CaseResult, CaseVerdict
from opscope.ui.model import (
    Subject,
)
from opscope.ui.views import View
from opscope.ui.views._trust import ask_for_trust
from opscope.ui.views.workspace._notes import NotesEditor
from opscope.ui.views.workspace._rows import COLUMNS, details_of, open_case
from opscope.ui.views.workspace._runner import CaseRow, CaseRunner
from opscope.ui.views.workspace._store import WorkspaceStore
from opscope.ui.widgets import (
    Banner,
    ElidedLabel,
    Table,
    ask,
    button,
    column,
    row,
    set_role,
    tooltip,
)

_Verdict = tuple[dict[str, Any], CaseVerdict, str, float]  # case, …, finding, seconds


class WorkspaceView(View):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.path = path = subject.path
        services = self.services
        self.store = WorkspaceStore(services.jobs, path, self)
        self.runner = CaseRunner(services, self)
        self.runner.path = path
        self._notes_path = path.with_name(f"{path.name} notes.txt")  # for recovery only
        self._wanted = ""
        self._current: CaseRow | None = None

        self.banner = Banner()
        self.headline = ElidedLabel(role="heading")
        self.table = Table(
            COLUMNS,
            empty="No cases yet. Run a check or a comparison, then choose "
            "File > Add to Workspace.",
        )
        self.editor = NotesEditor()
        self.watch = QCheckBox("Watch files")
        self.watch.setChecked(True)
        self.watch.setToolTip(tooltip("A case that has run reruns if its files change"))
        self.run_all = button("Run all", self._run_all, "run")
        self.run_one = button("Run", self._run_current, tip="Run the selected case")
        self.open_one = button("Open", self._open_current, tip="Show the case's plots")
        self.remove = button("Remove", self._remove, tip="Remove the selected case")
        self._arrange()

        self.store.changed.connect(self._on_read)
        self.store.failed.connect(self._on_failed)
        self.runner.changed.connect(self._show_entries)
        self.runner.changed.connect(self.title_changed)  # so that the tab is stored
        self.watch.toggled.connect(self.runner.set_watching)
        self.table.selected.connect(self._show_current)
        self.table.activated.connect(self._open_current)
        self.editor.edited.connect(self._on_edited)
        self._show_entries()
        self.store.refresh()

    def _arrange(self) -> None:
        report = functools.partial(self.services.commands.trigger, "report.save")
        top = row(
            self.headline,
            self.watch,
            button("Edit file", self._edit_file, tip=f"Open {self.path.name} as text"),
            button("Save report…", report, "export", "As HTML, CSV or JUnit XML"),
        )
        top.setStretch(0, 1)
        actions = row(
            self.run_all, self.run_one, self.open_one, self.remove, self.table.filter
        )
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.editor)
        splitter.setSizes([300, 120])
        layout = column(top, actions, self.banner, splitter, margin=8)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.table)

    def check(self) -> bool:
        self._run_all()
        return True

    def reveal(
        self, name: str, ran: tuple[CaseResult, CaseSummary] | None = None
    ) -> None:
        """Read the file again, and select this case, which `ran` in a tab already."""
        if ran:
            result, summary = ran
            self.runner.adopt(CaseRow(result.case, summary, result.stamp), result)
        self._wanted = name
        self.store.refresh()

    def verdicts(self) -> list[_Verdict] | None:
        """As plain data, for `recall`. None until the cases are read."""
        if not self.runner.entries:
            return None
        return [
            (
                e.case.to_table(self.path.parent),
                last.verdict,
                last.message,
                last.seconds,
            )
            for e in self.runner.entries
            if (last := e.last) and last.verdict != "skipped"
        ]

    def recall(self, verdicts: object) -> None:
        for table, verdict, message, seconds in msgspec.convert(
            verdicts, list[_Verdict]
        ):
            case = SavedCase.from_table(table, self.path.parent)
            last = CaseSummary(case, verdict, message, seconds)
            self.runner.adopt(CaseRow(case, last, stale=True))

    def is_modified(self) -> bool:
        return self.store.unsaved

    def save(self) -> bool:
        self.store.flush()
        return not self.store.unsaved

    def confirm_close(self) -> bool:
        return self.save() or super().confirm_close()

    def closed(self) -> None:
        self.runner.set_watching(False)
        self.services.recovery.forget(self._notes_path)

    def _on_read(self) -> None:
        self.banner.hide()
        if not self.store.unsaved:
            self.services.recovery.forget(self._notes_path)
        self.runner.set_cases(self.store.cases)
        entries = self.runner.entries
        current = self._current.case.name if self._current else ""
        name = self._wanted or current
        self.table.set_rows(entries)
        named = next((entry for entry in entries if entry.case.name == name), None)
        if named:
            self._wanted = ""
            self.table.select(named)
        elif shown := self.table.rows():
            self.table.select(shown[0])
        self._show_entries()
        self.title_changed.emit()

    def _on_failed(self, error: OpscopeError) -> None:
        edit = functools.partial(self._edit_file, error.line)
        text = str(OpscopeError(error.message, self.path.name, error.line))
        buttons: list[tuple[str, Callable[[], object]]] = [("Edit file", edit)]
        if self.store.unsaved:
            self.services.recovery.keep(self._notes_path, self.store.unsaved_text())
            text = f"Your notes are not saved. {text}"
            buttons += [("Try again", self.store.refresh), ("Cut notes", self._cut)]
        self.banner.show_message(text, "error", buttons)
        if not self.runner.entries:
            self.headline.setText(f"{self.path.name} cannot be used as it is")
            self.table.view.empty_text = "Mend the file, and its cases appear here."

    def _cut(self) -> None:
        QApplication.clipboard().setText(self.store.take_unsaved())
        self.services.notify("Your unsaved notes are on the clipboard")
        self.title_changed.emit()

    def _show_entries(self) -> None:
        entries = self.runner.entries
        verdicts = {entry.last.verdict if entry.last else "" for entry in entries}
        report = WorkspaceReport(self.path, [entry.summary for entry in entries])
        self.subject.show_result(report)
        stale = sum(entry.stale for entry in entries)
        if verdicts - {""}:
            self.headline.setText(report.headline + f"; {stale} stale" * bool(stale))
        else:
            count = f"{len(entries)} case{'s' * (len(entries) != 1)}"
            self.headline.setText(f"{count}, not run yet" if entries else "No cases")
        wrong, right = verdicts & {"failed", "error"}, verdicts == {"passed"}
        right &= not stale
        set_role(self.headline, "error" if wrong else "ok" if right else "heading")
        self.run_all.setEnabled(bool(entries))
        self.table.set_rows(entries)
        self._show_current()

    def _show_current(self) -> None:
        entry = self._current = self.table.current()
        for widget in (self.run_one, self.open_one, self.remove, self.editor):
            widget.setEnabled(entry is not None)
        if entry is None:
            self.editor.show_texts("", "")
            self.inspect(None)
            return
        self.editor.show_texts(entry.case.status, entry.case.notes)
        links = [("Open", self._open_current), ("Run", self._run_current)]
        self.inspect(details_of(entry, self.path.parent, links))

    def _on_edited(self, key: str, text: str) -> None:
        if entry := self._current:
            self.store.edit(entry.case.name, key, text)
            entry.case = self.store.edited(entry.case)
            self.table.refresh()
            self.title_changed.emit()

    def _run_all(self) -> None:
        if self._may_run(self.runner.entries):
            self.runner.run(self.runner.entries)

    def _run_current(self) -> None:
        if (entry := self._current) and self._may_run([entry]):
            self.runner.run([entry])

    def _may_run(self, entries: Sequence[CaseRow]) -> bool:
        cases = [entry.case.request for entry in entries]
        return ask_for_trust(self.services, cases, self.path, self)

    def _open_current(self) -> None:
        if (entry := self._current) and self._may_run([entry]):
            try:
                open_case(self.services, entry.case, self.runner.result_of(entry))
            except OpscopeError as error:
                self.banner.show_message(f"{entry.case.name}: {error}", "error")

    def _edit_file(self, line: int | None = None) -> None:
        self.store.flush()
        self.services.nav.open_source(self.path, line)

    def _remove(self) -> None:
        if self._current is None:
            return
        path, name = self.path, self._current.case.name
        if ask(self, f"Remove the case {name}?", "Its notes go with it.", "Remove"):
            self.store.flush()
            self.services.jobs.start(
                f"Removing {name}",
                lambda _: remove_case(path, name),
                owner=self,
                on_done=lambda _: self.store.refresh(),
                on_error=self._on_failed,
                quiet=True,
            )
