"""The page that lists every tensor between a kernel's inputs and its outputs."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from opscope.case import GoldenOptions
from opscope.golden import ValueSummary, survey
from opscope.mlir import ir
from opscope.ui.views import View
from opscope.ui.views.golden._columns import STATISTICS
from opscope.ui.views.golden._values import open_line
from opscope.ui.widgets import (
    Column,
    Details,
    ElidedLabel,
    Table,
    button,
    column,
    row,
    tooltip,
)


def _drift(value: ValueSummary) -> str:
    return "" if value.drift is None else f"{value.drift:.1e}" if value.drift else "0"


_COLUMNS: list[Column[ValueSummary]] = [
    Column("Line", lambda v: v.line),
    Column("Name", lambda v: v.name),
    Column("Op", lambda v: v.op.removeprefix("torch.aten."), stretch=True),
    Column("Shape and type", lambda v: v.type),
    *STATISTICS,
    Column(
        "Rounding error (est.)",
        lambda v: v.drift,
        _drift,
        help=tooltip(
            "The relative RMS distance from the same value with float64 throughout, "
            "estimated on up to 4,096 elements"
        ),
    ),
]


class IntermediatesPage(QWidget):
    """It runs the kernel twice more, so it fills itself only when it is looked at."""

    def __init__(self, view: View, path: Path) -> None:
        super().__init__()
        self._view, self._path = view, path
        self._kernel: tuple[ir.Module, GoldenOptions] | None = None
        self._stale = False
        self.table = Table(_COLUMNS, empty="No values yet.")
        self.line_button = button("Go to line", self._go_to_line)
        self.plot_button = button(
            "Plot", self._plot, tip="Open the selected value beside its float64 twin"
        )
        hint = ElidedLabel(
            "Shift+F6 plots the value of a line from the editor.", "muted"
        )
        footer = row(hint, self.line_button, self.plot_button)
        footer.setStretch(0, 1)
        self.setLayout(column(self.table, footer, margin=6))
        self.table.selected.connect(self._inspect)
        self.table.activated.connect(self._plot)
        self._show_rows(())

    def follow(self, kernel: tuple[ir.Module, GoldenOptions] | None) -> None:
        self._kernel, self._stale = kernel, True
        self._show_rows(())
        if self.isVisible():
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self._refresh()

    def _refresh(self) -> None:
        if not (kernel := self._kernel):
            return

        def show(values: tuple[ValueSummary, ...]) -> None:
            if kernel is self._kernel:
                self._stale = False
                self._show_rows(values)

        self._view.services.jobs.start(
            f"Values of {self._path.name}",
            lambda task: survey(*kernel, task=task),
            owner=self._view,
            key="survey",
            on_done=show,
        )

    def _show_rows(self, values: tuple[ValueSummary, ...]) -> None:
        self.table.set_rows(values)
        for control in (self.line_button, self.plot_button):
            control.setEnabled(bool(values))
        if values:
            self.table.select(values[0])

    def _inspect(self, value: ValueSummary) -> None:
        facts = [("Op", value.op), ("Type", value.type), ("Line", str(value.line))]
        links = [("Plot", self._plot), ("Go to line", self._go_to_line)]
        self._view.inspect(Details(value.name, facts, links=links))

    def _go_to_line(self) -> None:
        if value := self.table.current():
            self._view.services.nav.open_source(self._path, value.line)

    def _plot(self) -> None:
        if self._kernel and (value := self.table.current()):
            open_line(self._view.subject, value.line, value.name)
