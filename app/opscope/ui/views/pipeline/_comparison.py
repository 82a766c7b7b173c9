"""Two runs aligned pass by pass, with the first difference marked."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QSplitter, QWidget

from opscope.base import Task
from opscope.pipeline import (
    MemoryPlan,
    PipelineRun,
    Stage,
    StagePair,
    align_runs,
    memory_plans,
)
from opscope.ui.model import (
    KernelSubject,
)
from opscope.ui.views import View
from opscope.ui.views.pipeline._ir_page import DiffSide, IrPage
from opscope.ui.views.pipeline._page import over_runs
from opscope.ui.views.pipeline._run_chooser import run_name
from opscope.ui.widgets import Column, Details, ElidedLabel, Table, column, label, row


class _Rows(NamedTuple):
    every: tuple[StagePair, ...] = ()
    changed: tuple[StagePair, ...] = ()
    first_difference: StagePair | None = None
    memory: str = ""


def _aligned(left: PipelineRun, right: PipelineRun, task: Task) -> _Rows:
    alignment = over_runs(align_runs, left, right)(task)
    at = alignment.first_difference
    first = None if at is None else alignment.pairs[at]
    changed = tuple(
        pair
        for pair in alignment.pairs
        if pair is first
        or (pair.in_left and left.stages[pair.left].changed)
        or (pair.in_right and right.stages[pair.right].changed)
    )
    plans = [over_runs(memory_plans, run)(task) for run in (left, right)]
    return _Rows(alignment.pairs, changed, first, _memory_change(*plans))


def _memory_change(*sides: Sequence[MemoryPlan]) -> str:
    """Of each memory, the fullest plan in either run."""
    left, right = ({plan.name: plan for plan in reversed(side)} for side in sides)

    def need(plan: MemoryPlan | None) -> str:
        if plan is None:
            return "no plan"
        over = ", too many" * plan.overflows
        return f"{plan.required:,} bytes in {len(plan.buffers):,} buffers{over}"

    return "\n".join(
        f"{name}: {need(left.get(name))} → {need(right.get(name))}"
        for name in left | right
    )


class ComparisonView(View):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        services = self.services
        self._rows = _Rows()
        self._first: StagePair | None = None
        self.verdict = label(role="heading", wrap=True)
        self.sides, self.memory = ElidedLabel(role="muted"), label(wrap=True)
        self.changed_only = QCheckBox("Changed only")
        self.changed_only.setChecked(True)
        self.table: Table[StagePair] = Table(
            [
                Column(
                    "Pass",
                    lambda p: self._stage(p).label,
                    icon=self._icon,
                    stretch=True,
                ),
                Column("IR", self._state, colour=lambda p: "muted" if p.same else None),
            ]
        )
        self.table.filter.setPlaceholderText("Filter passes")
        self.page = IrPage(services, "Differences between the runs")
        self.page.add_shortcuts(self)
        stages = QWidget()
        stages.setLayout(
            column(row(self.changed_only, margin=3), self.table, spacing=2)
        )
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(stages)
        splitter.addWidget(self.page)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([300, 700])
        layout = column(
            column(self.verdict, self.sides, self.memory, margin=6, spacing=2),
            splitter,
            spacing=0,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.table)
        self.changed_only.toggled.connect(self._fill)
        self.table.selected.connect(self._on_selected)
        self.selection.other_run_changed.connect(self._align)
        self._align()

    def _align(self) -> None:
        left, right = self.selection.other_run, self.subject.run
        assert left
        assert right
        self.table.set_rows(())
        self._runs = left, right
        self._names = [run_name(self.subject, run) for run in self._runs]
        self.verdict.setText("Aligning the two runs…")
        self.sides.setText("Left: run {}.   Right: run {}.".format(*self._names))
        self.services.jobs.start(
            "Aligning two runs",
            functools.partial(_aligned, left, right),
            owner=self,
            key="align",
            on_done=self._on_aligned,
        )

    def _on_aligned(self, rows: _Rows) -> None:
        self._rows, self._first = rows, rows.first_difference
        self.memory.setText(rows.memory)
        self.memory.setVisible(bool(rows.memory))
        self._fill()
        if self._first:
            stage = self._stage(self._first)
            place = f"after {stage.label}" if stage.pass_name else "in their input"
            self.verdict.setText(f"The runs first differ {place}.")
            self.table.select(self._first)
        else:
            self.verdict.setText("The runs have the same IR after every pass.")

    def _fill(self) -> None:
        changed_only = self.changed_only.isChecked()
        self.table.set_rows(self._rows.changed if changed_only else self._rows.every)

    def _stage(self, pair: StagePair) -> Stage:
        left, right = self._runs
        return right.stages[pair.right] if pair.in_right else left.stages[pair.left]

    def _state(self, pair: StagePair) -> str:
        if not (pair.in_left and pair.in_right):
            return "left only" if pair.in_left else "right only"
        return "same" if pair.same else "differs"

    def _icon(self, pair: StagePair) -> str | None:
        return "warning" if pair is self._first else None

    def _on_selected(self, pair: StagePair) -> None:
        indexes = pair.left, pair.right
        sides = zip(self._names, self._runs, indexes, strict=True)
        left, right = (
            DiffSide(
                f"Run {name.partition('.')[0]}, stage {at}",
                functools.partial(run.text, at),
            )
            for name, run, at in sides
        )
        self.page.show_sides(left, right)
        rows = [
            ("Left", self._names[0]),
            ("Right", self._names[1]),
            ("IR", self._state(pair)),
        ]
        note = "This is the first difference." if pair is self._first else ""
        self.inspect(Details(self._stage(pair).label, rows, note))
