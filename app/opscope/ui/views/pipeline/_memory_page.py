"""The memory plan: each on-chip memory's buffers, as a plot and as a table."""

import functools
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QSplitter, QStackedLayout, QWidget

from opscope.base import Task
from opscope.pipeline import MemoryPlan, PipelineRun, PlannedBuffer, memory_plans
from opscope.ui.shell import Workbench
from opscope.ui.views.pipeline._op_counts_page import import_plotting
from opscope.ui.views.pipeline._page import RunPage, over_runs
from opscope.ui.widgets import (
    Column,
    Details,
    ElidedLabel,
    EmptyState,
    Table,
    column,
    explain,
    label,
    row,
    set_role,
)

if TYPE_CHECKING:
    from opscope.ui.views.pipeline._memory_plot import MemoryPlot

_BASES = {
    "report": "",
    "ir": "Addresses are the compiler's; lifetimes are estimated from the IR.",
    "error": "The peak is the compiler's; addresses and lifetimes are estimates.",
    "estimate": "The dumps lack the compiler's error, so all of this is an estimate.",
}


class MemoryPage(RunPage):
    """Signals: `line_selected(path, line)`, `line_activated(path, line)` and
    `inspected(Details)`."""

    inspected = Signal(object)
    line_selected = Signal(object, int)
    line_activated = Signal(object, int)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.plans: tuple[MemoryPlan, ...] = ()
        self.plot: MemoryPlot | None = None
        self.chooser = QComboBox()
        self.chooser.setAccessibleName("Memory")
        self.chooser.setToolTip(explain("UB", "L1", "L0C"))
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.setMaximumWidth(240)
        self.summary = ElidedLabel()
        self.basis = label(role="muted", wrap=True)
        self.basis.setContentsMargins(6, 0, 6, 2)
        self.table: Table[PlannedBuffer] = Table(
            [
                Column("Written by", self._source, tip=self._tip),
                Column("Bytes", lambda b: b.size, text=lambda b: f"{b.size:,}"),
                Column("Address", lambda b: b.offsets, text=_addresses),
            ],
            filterable=False,
        )
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(self.table)
        bar = row(self.chooser, self.summary, margin=4)
        bar.setStretch(1, 1)
        content = QWidget()
        layout = column(bar, self._splitter, self.basis, spacing=0)
        layout.setStretch(1, 1)
        content.setLayout(layout)
        self._empty = EmptyState("")
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._empty)
        self._stack.addWidget(content)
        self.chooser.currentIndexChanged.connect(self._show_plan)
        self.table.selected.connect(self._on_selected)
        self.table.activated.connect(self._on_activated)
        self.clear()

    def clear(self) -> None:
        self.plans = ()
        self.chooser.clear()
        self.table.set_rows([])
        self._empty.set_text(
            "No memory plan",
            "It appears once the Ascend pipeline has reached hivm-plan-memory.",
        )
        self._stack.setCurrentIndex(0)

    def load(self, run: PipelineRun) -> None:
        def work(task: Task) -> tuple[MemoryPlan, ...]:
            plans = over_runs(memory_plans, run)(task)
            if plans:
                import_plotting()
            return plans

        self._empty.set_text("Reading the memory plan…")
        self.workbench.jobs.start(
            "Reading the memory plan",
            work,
            owner=self,
            on_done=self._on_plans,
            quiet=True,
        )

    def _on_plans(self, plans: tuple[MemoryPlan, ...]) -> None:
        self.clear()
        if not plans:
            return
        if self.plot is None:
            from opscope.ui.views.pipeline._memory_plot import MemoryPlot

            self.plot = MemoryPlot()
            self.plot.buffer_clicked.connect(self.table.select)
            self._splitter.insertWidget(0, self.plot)
            self._splitter.setSizes([max(self.width() - 255, 200), 255])
            self._splitter.setStretchFactor(0, 1)
        self.plans = plans
        self.chooser.addItems([f"{plan.name} in @{plan.function}" for plan in plans])
        self._stack.setCurrentIndex(1)

    def _show_plan(self, index: int) -> None:
        if index < 0 or self.plot is None:
            return
        plan = self.plans[index]
        self.summary.setText(plan.describe())
        set_role(self.summary, "error" if plan.overflows else None)
        note = _BASES[plan.basis]
        if len(plan.buffers) > self.plot.MAX_BUFFERS:
            note += f" The plot has the first {self.plot.MAX_BUFFERS:,} buffers."
        self.basis.setText(note.strip())
        self.basis.setVisible(bool(note))
        self.table.set_rows(plan.buffers)
        self.plot.set_plan(plan, [self._source(buffer) for buffer in plan.buffers])

    def _source(self, buffer: PlannedBuffer) -> str:
        writer = buffer.writer.rpartition(".")[2] or buffer.name
        if self.run and buffer.location:
            return f"line {self.run.locate(*buffer.location[:2])[1]}, {writer}"
        return writer

    def _tip(self, buffer: PlannedBuffer) -> str:
        if not (self.run and buffer.location):
            return "The compiler gave this buffer no source location."
        return "{}:{}".format(*self.run.locate(*buffer.location[:2]))

    def _on_selected(self, buffer: PlannedBuffer) -> None:
        if self.plot:
            self.plot.select(buffer)
        if self.run and buffer.location:
            self.line_selected.emit(*self.run.locate(*buffer.location[:2]))
        self.inspected.emit(self._details(buffer))

    def _details(self, buffer: PlannedBuffer) -> Details:
        plan = self.plans[self.chooser.currentIndex()]
        rows = [
            ("Memory", plan.name),
            ("Bytes", f"{buffer.size:,}"),
            ("Address", _addresses(buffer)),
            ("Lifetime", f"{buffer.first} to {buffer.last}"),
            ("Written by", self._source(buffer)),
        ]
        notes = ["A temporary buffer of its op."] * buffer.temporary
        if plan.capacity and buffer.end > plan.capacity:
            notes.append(
                f"It ends {buffer.end - plan.capacity:,} bytes past the capacity."
            )
        jump = functools.partial(self._on_activated, buffer)
        links = [("Go to its line", jump)] if buffer.location else []
        return Details(f"Buffer {buffer.name}", rows, " ".join(notes), links)

    def _on_activated(self, buffer: PlannedBuffer) -> None:
        if self.run and buffer.location:
            self.line_activated.emit(*self.run.locate(*buffer.location[:2]))


def _addresses(buffer: PlannedBuffer) -> str:
    return " and ".join(f"{offset:,}" for offset in buffer.offsets)
