"""The whole panel: verdict, causes and plots, and the details of an element."""

import dataclasses
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QStackedWidget, QWidget

from opscope.accuracy import Cause, Comparison, Tiling
from opscope.accuracy.plots import Projection
from opscope.base import OpscopeError, write_atomically
from opscope.case import Criteria
from opscope.tensors import Array, Shape, dtype_of, format_shape
from opscope.ui.model import ArrayPair, Subject
from opscope.ui.views import View
from opscope.ui.views.accuracy._findings import CauseList
from opscope.ui.views.accuracy._header import MetricsHeader
from opscope.ui.views.accuracy._judging import Judged, Judging
from opscope.ui.views.accuracy._pages import Pages
from opscope.ui.views.accuracy._reading import FILE_FILTER, read_further
from opscope.ui.views.accuracy._words import briefly, exactly, trouble
from opscope.ui.widgets import Details, EmptyState, column

# By their names in `Context`.
_FURTHER = {
    "second_run": "a second run, to tell races apart",
    "previous": "what the output buffer held before",
    "third": "a third output, for three-way standards",
    "exact": "the golden in float64",
}


class AccuracyPanel(QWidget):
    """Signals: `criteria_changed(Criteria)` when the user changes them, and
    `element_selected(index)`."""

    criteria_changed = Signal(object)
    element_selected = Signal(object)

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._view = view
        self._selected: tuple[Shape, int] | None = None  # in which shape, and where
        self.session = Judging(view.services.jobs, self)
        self.menu = QMenu(self)
        self.header, self.findings = MetricsHeader(self.menu), CauseList()
        self.pages = Pages(self.session)
        self.message = EmptyState("Nothing to compare yet")
        self._body = QStackedWidget()
        self._body.addWidget(self.message)
        self._body.addWidget(self.pages)
        layout = column(self.header, self.findings, self._body, spacing=0)
        layout.setStretchFactor(self._body, 1)
        self.setLayout(layout)
        self._fill_menu()
        self.session.started.connect(self._on_started)
        self.session.judged.connect(self._on_judged)
        self.session.stopped.connect(self._on_stopped)
        self.header.criteria_edited.connect(self._on_criteria_edited)
        self.findings.shown.connect(self._show_cause)
        self.findings.applied.connect(self._apply_cause)
        self.findings.undone.connect(self.session.apply)
        self.findings.third_wanted.connect(partial(self._ask_for, "third"))
        self.pages.picked.connect(self._select)
        self.pages.standard_chosen.connect(self._on_standard_chosen)
        self.pages.map.grid.tiling_entered.connect(self.set_tiling)

    @property
    def criteria(self) -> Criteria:
        return self.session.criteria

    @property
    def comparison(self) -> Comparison | None:
        """What the panel shows now; None while it is being worked out."""
        return self.session.result.comparison if self.session.result else None

    @property
    def pair(self) -> ArrayPair | None:
        """As given, whatever reinterpretation the user is trying."""
        return self.session.given

    def show_pair(self, pair: ArrayPair) -> None:
        """Zoom and selection stay for the same shape, and criteria if it has none."""
        is_known = pair.criteria or self.criteria == Criteria()
        self.set_criteria(pair.criteria)
        self.session.show(pair, pair.comparison if is_known else None)

    def set_criteria(self, criteria: Criteria | None) -> None:
        """For the next pair; None keeps them."""
        if criteria and criteria != self.criteria:
            self.session.criteria = criteria
            self.header.set_criteria(criteria)

    def set_tiling(self, tiling: Tiling | None) -> None:
        self.session.tiling = tiling
        self.session.judge()

    def show_message(self, title: str, hint: str = "") -> None:
        """In place of a result."""
        self.header.say("", "muted")
        self.header.metrics.setText("")
        self.findings.show_result(None)
        self.pages.map.clear()
        self.message.set_text(title, hint)
        self._body.setCurrentWidget(self.message)
        self._selected = None
        self._view.inspect(None)

    def load_further(self, role: str, spec: str) -> None:
        """Read one more tensor into the `Context` field named `role`."""
        if (pair := self.pair) is None:
            return

        def use(array: Array) -> None:
            if self.pair and self.pair.actual is pair.actual:
                changes: dict[str, Any] = {role: array}
                self.session.set_context(
                    dataclasses.replace(self.pair.context, **changes)
                )

        self._view.services.jobs.start(
            f"Read {Path(spec).name}",
            lambda task: read_further(spec, pair.actual, role == "exact", task),
            owner=self,
            key=role,
            on_done=use,
        )

    def export_png(self, path: Path) -> None:
        buffer = QBuffer()
        self.pages.picture().grab().save(buffer, "PNG")
        write_atomically(path, bytes(buffer.data().data()))
        self._view.services.notify(f"Saved {path}")

    def _fill_menu(self) -> None:
        menu, commands = self.menu, self._view.services.commands
        for role, what in _FURTHER.items():
            menu.addAction(f"Load {what}…", partial(self._ask_for, role))
        menu.addAction("Compare again", self._judge_again)
        menu.addSeparator()
        menu.addAction("Export this page as PNG…", self._ask_for_png)
        menu.addAction("Copy the summary", self._copy_summary)
        menu.addActions([commands["report.save"], commands["workspace.add"]])

    def _judge_again(self) -> None:
        self.session.judge()

    def _ask_for(self, role: str) -> None:
        folder = str(self._view.services.nav.folder())
        name, _ = QFileDialog.getOpenFileName(
            self, f"Load {_FURTHER[role]}", folder, FILE_FILTER
        )
        if name:
            self.load_further(role, name)

    def _ask_for_png(self) -> None:
        start = str(self._view.services.nav.folder() / "accuracy.png")
        name, _ = QFileDialog.getSaveFileName(
            self, "Export as PNG", start, "PNG (*.png)"
        )
        if name:
            self.export_png(Path(name))

    def _copy_summary(self) -> None:
        if self.session.result:
            note = "After reinterpreting:\n" * bool(self.session.result.applied)
            QApplication.clipboard().setText(
                note + self.session.result.comparison.report()
            )

    def _on_started(self) -> None:
        self.header.say("Comparing…", "muted")
        self.message.set_text("Comparing…")
        self.findings.setEnabled(False)

    def _on_judged(self, result: Judged) -> None:
        shape = result.comparison.shape
        if result.survey is None:
            self.show_message(
                "No elements", f"Both have the shape {format_shape(shape)}."
            )
        else:
            self._body.setCurrentWidget(self.pages)
            self.pages.show_result(result)
        self.header.show_result(result)
        self.findings.show_result(result)
        self.findings.setEnabled(True)
        if self._selected and self._selected[0] == shape:
            self._select(self._selected[1])
        elif self._selected:
            self._selected = None
            self._view.inspect(None)

    def _on_stopped(self, error: OpscopeError | None) -> None:
        if error:
            self.show_message("These cannot be compared", trouble(error))
        else:
            self.show_message(
                "The comparison was cancelled", "More > Compare again starts it anew."
            )

    def _on_criteria_edited(self, criteria: Criteria) -> None:
        self.session.criteria = criteria
        self.session.judge()
        self.criteria_changed.emit(criteria)

    def _on_standard_chosen(self, name: str) -> None:
        self.header.set_criteria(Criteria(name))
        self._on_criteria_edited(Criteria(name))

    def _show_cause(self, cause: Cause) -> None:
        if cause.plot == "density":
            self.pages.bring_up(self.pages.density)
        elif cause.plot == "ulp":
            self.pages.bring_up(self.pages.histograms)
        else:
            self.pages.bring_up(self.pages.map)
        self.pages.map.show_cause(cause)

    def _apply_cause(self, cause: Cause) -> None:
        self.session.apply(*self.session.applied, cause)

    def _select(self, flat: int) -> None:
        if not (result := self.session.result) or not (survey := result.survey):
            return
        self._selected = (survey.shape, flat)
        element = survey.element(flat)
        # A reinterpretation moves elements away from where they were written.
        known = result.pair.describe if not result.applied else None
        more = known(element.index) if known else Details("")
        rows = [
            ("Verdict", "mismatch" if element.wrong else "within the tolerance"),
            ("Golden", exactly(element.golden, dtype_of(survey.golden))),
            ("Actual", exactly(element.actual, dtype_of(survey.actual))),
            *more.rows,
            ("Error", briefly(element.absolute, 5)),
            ("Relative", briefly(element.relative, 5)),
            ("ULP", briefly(element.ulps, 5)),
            ("Golden bits", element.golden_bits.replace("  ", "\n")),
            ("Actual bits", element.actual_bits.replace("  ", "\n")),
            ("Offset", f"element {flat:,}\nbyte {int(flat * survey.element_bytes):,}"),
        ]
        title = f"Element {format_shape(element.index)}"
        self._view.inspect(Details(title, rows, more.text, more.links))
        self.element_selected.emit(element.index)


class PanelView(View):
    """A view around one panel."""

    details_beside = True

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.panel = AccuracyPanel(self)
        self.panel.session.tiling = self.selection.tiling
        self.selection.tiling_changed.connect(self._use_tiling)

    @property
    def axes(self) -> Projection:
        return self.panel.pages.map.axes.projection

    def caveat(self) -> str:
        return "its reinterpretation" * bool(self.panel.session.applied)

    def closed(self) -> None:
        self.panel.session.clear()

    def _use_tiling(self) -> None:
        self.panel.set_tiling(self.selection.tiling)
