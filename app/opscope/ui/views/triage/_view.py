"""The Triage view: a plot and a table that fill in as pairs are compared."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from opscope.base import OpscopeError, Task
from opscope.case import Case
from opscope.tools.triage import Pairing, PairResult, Triage, first_divergence, triage
from opscope.ui.model import (
    NOTHING,
    Answer,
    Subject,
)
from opscope.ui.views import View
from opscope.ui.views.triage._form import TriageForm
from opscope.ui.views.triage._plot import PairErrorPlot
from opscope.ui.views.triage._rows import COLUMNS, Row, details_of
from opscope.ui.widgets import (
    Banner,
    Debounce,
    ElidedLabel,
    EmptyState,
    Table,
    button,
    column,
    row,
)

if TYPE_CHECKING:
    from opscope.reports import Section

_REDRAW_MS = 250
_ROWS_PER_MS = 20  # longer lists are redrawn less often


class TriageView(View):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.result: Triage | None = None
        self._request: Case | None = None
        self._rows: list[Row] = []
        self._first: Row | None = None
        self._redraw = Debounce(self, _REDRAW_MS, self._show_progress)

        self.form = TriageForm()
        self.banner = Banner()
        self.tally = ElidedLabel(role="muted")
        self.open_first = button("Open first divergence", self._open_first)
        self.plot = PairErrorPlot()
        self.table = Table(COLUMNS)
        self.table.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        summary = row(self.tally, self.open_first)
        summary.setStretch(0, 1)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.plot)
        splitter.addWidget(self.table)
        splitter.setSizes([165, 270])
        results = QWidget()
        results.setLayout(column(summary, splitter, spacing=4))
        self._empty = EmptyState(
            "Find the op where two runs of a model part",
            "Choose a golden and an actual folder, and press Compare. They may be "
            "msprobe dumps, CANN offline dumps or plain folders of tensors.",
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self._empty)
        self._pages.addWidget(results)
        self.setLayout(column(self.form, self.banner, self._pages, margin=8))
        self.setFocusProxy(self.form)

        self.form.submitted.connect(self.start)
        self.table.selected.connect(self._on_selected)
        self.table.clicked.connect(self.open_pair)
        self.table.activated.connect(self.open_pair)
        self.plot.picked.connect(self._on_picked)
        subject.case_changed.connect(self._follow)
        subject.result_changed.connect(self._show_result)
        self._follow()

    def check(self) -> bool:
        self.start()
        return True

    def section(self) -> "Callable[[Task], Section] | None":
        from opscope.reports import triage_section

        if (result := self.result) is None:
            return None
        return lambda task: triage_section(result, task=task)

    def start(self) -> None:
        self.banner.hide()
        try:
            request = self.form.request()
        except OpscopeError as error:
            self.banner.show_message(str(error), "error")
            return
        self.result, self._request = None, request
        self.subject.set_case(request)
        scheduler = self.form.scheduler.text().strip()
        self._set_rows([])
        self.subject.start(
            f"Triage of {request.source.name}",
            lambda task: triage(request, scheduler=scheduler, task=task),
            self.subject.show_result,
            self._on_partial,
            self._on_error,
            self._on_stopped,
        )

    def open_pair(self, chosen: Row) -> None:
        pair, request = chosen.pair, self._request
        if request and pair.golden and pair.actual:
            sides = {"golden": Path(pair.golden), "source": Path(pair.actual)}
            self.subject.show_pair(request.changed(**sides))

    def _follow(self) -> None:
        case = self.subject.case
        if case == self._request or case.golden is None:
            return
        self.form.set_request(case)
        if case.source == NOTHING:
            self.form.actual.clear()
            self.banner.show_message("This is the golden. Now open the actual folder.")
        else:
            self.start()

    def _show_result(self) -> None:
        result: Triage = self.subject.result
        self._redraw.stop()
        if result.request is not self._request:
            self.subject.abandon()
            self._request = result.request
            self.form.set_request(result.request)
            self._set_rows([Row(r.index, r.pair, r) for r in result.rows])
        self.result = result
        self._show_rows(result.first_divergence)
        self.tally.setText(result.tally)
        notes = tuple(result.notes)
        self.subject.say(Answer(result.verdict, result.headline, notes, "triage"))
        if len(notes) > 1:
            self.banner.show_message(" ".join(notes[1:]))
        if (wrong := result.first_divergence or result.first_mismatch) and (
            self.table.current() is None
        ):
            self.table.select(self._rows[wrong.index])

    def _set_rows(self, rows: list[Row]) -> None:
        self._rows, self._first = rows, None
        self._redraw.setInterval(max(_REDRAW_MS, len(rows) // _ROWS_PER_MS))
        self.table.set_rows(rows)
        self.plot.set_rows(rows)
        self.tally.setText("")
        self.inspect(None)
        self.open_first.setEnabled(False)
        self._pages.setCurrentIndex(1)
        self.setFocusProxy(self.table)

    def _on_partial(self, partial: Pairing | tuple[PairResult, ...]) -> None:
        if isinstance(partial, Pairing):
            self._set_rows([Row(*numbered) for numbered in enumerate(partial.pairs)])
            return
        for result in partial:
            self._rows[result.index].result = result
        self.plot.take(self._rows[result.index] for result in partial)
        if not self._redraw.isActive():
            self._redraw.poke()

    def _show_progress(self) -> None:
        rows, results = self._rows, [row.result for row in self._rows]
        done = sum(result is not None for result in results)
        self.tally.setText(f"{done:,} of {len(results):,} compared")

        def show(first: PairResult | None) -> None:
            if self.result or rows is not self._rows:
                return
            self._show_rows(first)
            if first:
                so_far = f"First divergence so far: {first.pair.op_name}"
                self.subject.say(Answer("note", so_far, view="triage"))

        self.services.jobs.start(
            "Find the first divergence",
            lambda _: first_divergence(results),
            owner=self,
            key="divergence",
            on_done=show,
            quiet=True,
        )

    def _show_rows(self, first: PairResult | None) -> None:
        self._first = self._rows[first.index] if first else None
        self.open_first.setEnabled(first is not None)
        self.plot.mark(first.index if first else None)
        self.plot.redraw()
        header = self.table.view.horizontalHeader()
        if (
            self.result
            or self.table.filter.text()
            or header.sortIndicatorSection() >= 0
        ):
            self.table.set_rows(self._rows)
        else:
            self.table.refresh()

    def _on_error(self, error: OpscopeError) -> None:
        self._on_stopped()
        self.subject.say(Answer.of_error(error))

    def _on_stopped(self) -> None:
        self._redraw.stop()
        self._show_progress()
        self.subject.say(Answer("note", "Stopped before all pairs were compared"))
        self._pages.setCurrentIndex(int(bool(self._rows)))

    def _on_selected(self, chosen: Row) -> None:
        self.plot.show_cursor(chosen.index)
        self.inspect(details_of(chosen, functools.partial(self.open_pair, chosen)))

    def _on_picked(self, index: int) -> None:
        self.table.select(self._rows[index])
        self.open_pair(self._rows[index])

    def _open_first(self) -> None:
        if self._first:
            self._on_picked(self._first.index)
