"""The Model triage tab: a plot and a table that fill in as pairs are compared."""

import functools
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from opscope.base import OpscopeError, Task
from opscope.case import Case
from opscope.tools.triage import Pairing, PairResult, Triage, first_divergence, triage
from opscope.ui.jobs import Job
from opscope.ui.shell import View, Workbench
from opscope.ui.views.accuracy import show_files
from opscope.ui.views.triage._form import TriageForm
from opscope.ui.views.triage._plot import PairErrorPlot
from opscope.ui.views.triage._rows import COLUMNS, Row, details_of
from opscope.ui.widgets import (
    Banner,
    Debounce,
    Details,
    ElidedLabel,
    EmptyState,
    Table,
    button,
    column,
    row,
    set_role,
)

_REDRAW_MS = 250
_ROWS_PER_MS = 20  # longer lists are redrawn less often


class TriageView(View):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench, "Model triage")
        self.result: Triage | None = None
        self._request: Case | None = None
        self._rows: list[Row] = []
        self._first: Row | None = None
        self._job: Job | None = None
        self._redraw = Debounce(self, _REDRAW_MS, self._show_progress)

        self.form = TriageForm()
        self.banner = Banner()
        self.headline = ElidedLabel(role="heading")
        self.tally = ElidedLabel(role="muted")
        self.open_first = button("Open first divergence", self._open_first)
        self.plot = PairErrorPlot()
        self.table = Table(COLUMNS)
        self.table.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        trigger = workbench.actions_.trigger
        self._keep = (
            button("Add to workspace", functools.partial(trigger, "workspace.add")),
            button("Save report…", functools.partial(trigger, "report.save"), "export"),
        )
        summary = row(self.tally, self.open_first, *self._keep)
        summary.setStretch(0, 1)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.plot)
        splitter.addWidget(self.table)
        splitter.setSizes([165, 270])
        results = QWidget()
        results.setLayout(column(self.headline, summary, splitter, spacing=4))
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

    def set_folders(self, golden: Path, actual: Path) -> None:
        self.form.set_request(Case(actual, golden=golden))

    def offer_folder(self, path: Path) -> None:
        """The first folder that is opened is the golden, and the next the actual."""
        if self.form.golden.text() in ("", str(path)):
            self.form.golden.setText(str(path))
            self.banner.show_message("This is the golden. Now open the actual folder.")
        else:
            self.form.actual.setText(str(path))
            self.start()

    def start(self) -> None:
        self.banner.hide()
        try:
            request = self.form.request()
        except OpscopeError as error:
            self._on_error(error)
            return
        self.result, self._request = None, request
        scheduler = self.form.scheduler.text().strip()
        self._set_rows([])
        self.headline.setText("Listing the folders…")

        def work(task: Task) -> Triage:
            return triage(request, scheduler=scheduler, task=task)

        self._job = self.workbench.jobs.start(
            f"Triage of {request.source.name}",
            work,
            owner=self,
            key="triage",
            on_partial=self._on_partial,
            on_done=self.show_result,
            on_error=self._on_error,
            on_finished=self._on_finished,
        )

    def show_result(self, result: Triage) -> None:
        if self._job and self._job.running:
            self._job.abandon()
        self._redraw.stop()
        if result.request is not self._request:
            self._request = result.request
            self.form.set_request(result.request)
            self._set_rows([Row(r.index, r.pair, r) for r in result.rows])
        self.result = result
        self._show_rows(result.first_divergence)
        self.headline.setText(result.headline)
        set_role(self.headline, "ok" if result.passed else "error")
        self.tally.setText(result.tally)
        for widget in self._keep:
            widget.setEnabled(True)
        self.inspect(Details("Model triage", text="\n".join(result.notes)))
        if len(result.notes) > 1:
            self.banner.show_message(" ".join(result.notes[1:]))
        if (wrong := result.first_divergence or result.first_mismatch) and (
            self.table.current() is None
        ):
            self.table.select(self._rows[wrong.index])

    def open_pair(self, chosen: Row) -> None:
        pair, request = chosen.pair, self._request
        if request and pair.golden and pair.actual:
            show_files(
                self.workbench,
                pair.golden,
                pair.actual,
                key="triage-pair",
                title=pair.name.rpartition("/")[2],
                criteria=request.criteria,
                options=request.read_options,
            )

    def _set_rows(self, rows: list[Row]) -> None:
        self._rows, self._first = rows, None
        self._redraw.setInterval(max(_REDRAW_MS, len(rows) // _ROWS_PER_MS))
        self.table.set_rows(rows)
        self.plot.set_rows(rows)
        self.tally.setText("")
        set_role(self.headline, "heading")
        self.inspect(None)
        for widget in (self.open_first, *self._keep):
            widget.setEnabled(False)
        self._pages.setCurrentIndex(1)
        self.setFocusProxy(self.table)

    def _on_partial(self, partial: Pairing | tuple[PairResult, ...]) -> None:
        if isinstance(partial, Pairing):
            self._set_rows([Row(*numbered) for numbered in enumerate(partial.pairs)])
            self.headline.setText("Comparing…")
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
                self.headline.setText(f"First divergence so far: {first.pair.op_name}")

        self.workbench.jobs.start(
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
        self.banner.show_message(str(error), "error")

    def _on_finished(self) -> None:
        if self.result is None:
            self._redraw.stop()
            self._show_progress()
            if not self._first:
                self.headline.setText("Stopped before all pairs were compared")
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
