"""The memory plan: each on-chip memory's buffers, as a plot and as a table."""

import functools
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLabel, QSplitter, QStackedLayout, QWidget

from opscope.base import Task
from opscope.pipeline import MemoryPlan, PipelineRun, PlannedBuffer, memory_plans
from opscope.ui.model import (
    KernelSubject,
)
from opscope.ui.views import View
from opscope.ui.views.pipeline._op_counts_page import import_plotting
from opscope.ui.views.pipeline._page import over_runs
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

_MOST_NAMED = 6
_BASES = {
    "report": "",
    "ir": "Addresses are the compiler's; lifetimes are estimated from the IR.",
    "error": "The peak is the compiler's; addresses and lifetimes are estimates.",
    "estimate": "The dumps lack the compiler's error, so all of this is an estimate.",
}


class MemoryView(View):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        self.run: PipelineRun | None = None
        self.plans: tuple[MemoryPlan, ...] = ()
        self.plot: MemoryPlot | None = None
        self.chooser = QComboBox()
        self.chooser.setAccessibleName("Memory")
        self.chooser.setToolTip(explain("UB", "L1", "L0C"))
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.setMaximumWidth(240)
        self.summary = ElidedLabel()
        self.advice, self.basis = label(wrap=True), label(role="muted", wrap=True)
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        for text in (self.advice, self.legend, self.basis):
            text.setContentsMargins(6, 0, 6, 2)
        self.table: Table[PlannedBuffer] = Table(
            [
                Column("Holds", lambda b: b.value, icon=self._icon),
                Column("Type", lambda b: b.type_text),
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
        layout = column(
            bar, self.advice, self._splitter, self.legend, self.basis, spacing=0
        )
        layout.setStretch(2, 1)
        content.setLayout(layout)
        self._empty = EmptyState("")
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._empty)
        self._stack.addWidget(content)
        self.chooser.currentIndexChanged.connect(self._show_plan)
        self.table.selected.connect(self._on_selected)
        self.table.activated.connect(self._on_activated)
        self.setFocusProxy(self.table)
        subject.run_changed.connect(self._load)
        self._clear()
        self._load()

    def _clear(self) -> None:
        self.plans = ()
        self.chooser.clear()
        self.table.set_rows([])
        self._empty.set_text(
            "No memory plan",
            "It appears once the Ascend pipeline has reached hivm-plan-memory.",
        )
        self._stack.setCurrentIndex(0)

    def _load(self) -> None:
        if (run := self.subject.run) is None or self.subject.growing:
            return

        def work(task: Task) -> tuple[MemoryPlan, ...]:
            plans = over_runs(memory_plans, run)(task)
            if plans:
                import_plotting()
            return plans

        self._empty.set_text("Reading the memory plan…")
        self.services.jobs.start(
            "Reading the memory plan",
            work,
            owner=self,
            key="plans",
            on_done=functools.partial(self._on_plans, run),
            quiet=True,
        )

    def _on_plans(self, run: PipelineRun, plans: tuple[MemoryPlan, ...]) -> None:
        self.run = run
        self._clear()
        if not plans:
            return
        if self.plot is None:
            from opscope.ui.views.pipeline._memory_plot import MemoryPlot

            self.plot = MemoryPlot()
            self.plot.buffer_clicked.connect(self.table.select)
            self._splitter.insertWidget(0, self.plot)
            self._splitter.setSizes([max(self.width() - 470, 300), 470])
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
        self.advice.setText(f"{self._fillers(plan)} {plan.advice()}")
        self.advice.setVisible(plan.overflows)
        self.table.set_rows(plan.buffers)
        self.plot.set_plan(plan, [self._source(buffer) for buffer in plan.buffers])
        self.legend.setText(self.plot.legend)

    def _fillers(self, plan: MemoryPlan) -> str:
        named = (
            f"{b.value or self._source(b)} {b.type_text} ({b.total:,})"
            for b in plan.at_peak[:_MOST_NAMED]
        )
        more = len(plan.at_peak) - _MOST_NAMED
        rest = f" and {more:,} more" * (more > 0)
        return f"At its fullest it holds, in bytes: {', '.join(named)}{rest}."

    def _icon(self, buffer: PlannedBuffer) -> str | None:
        plan = self.plans[self.chooser.currentIndex()]
        return "warning" if plan.overflows and buffer in plan.at_peak else None

    def _source(self, buffer: PlannedBuffer) -> str:
        writer = buffer.writer.rpartition(".")[2] or buffer.name
        if self.run and buffer.location:
            return f"line {self.run.locate(*buffer.location[:2])[1]}, {writer}"
        return writer

    def _tip(self, buffer: PlannedBuffer) -> str:
        if not (self.run and buffer.location):
            return "The compiler does not say which line this buffer is for."
        return "{}:{}".format(*self.run.locate(*buffer.location[:2]))

    def _on_selected(self, buffer: PlannedBuffer) -> None:
        if self.plot:
            self.plot.select(buffer)
        if self.run and buffer.location:
            self.selection.select_line(*self.run.locate(*buffer.location[:2]))
        self.inspect(self._details(buffer))

    def _details(self, buffer: PlannedBuffer) -> Details:
        plan = self.plans[self.chooser.currentIndex()]
        rows = [
            ("Holds", f"{buffer.value} {buffer.type_text}".strip() or "unknown"),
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
            self.services.nav.open_source(*self.run.locate(*buffer.location[:2]))


def _addresses(buffer: PlannedBuffer) -> str:
    return " and ".join(f"{offset:,}" for offset in buffer.offsets)
