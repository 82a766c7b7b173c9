"""Two runs aligned pass by pass, with the first difference marked."""

import functools
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QSplitter, QWidget

from opscope.base import Task
from opscope.pipeline import PipelineRun, Stage, StagePair, align_runs
from opscope.ui.shell import View, Workbench
from opscope.ui.views.pipeline._ir_page import DiffSide, IrPage
from opscope.ui.views.pipeline._page import over_runs
from opscope.ui.widgets import Column, Details, ElidedLabel, Table, column, label, row


class _Rows(NamedTuple):
    every: tuple[StagePair, ...] = ()
    changed: tuple[StagePair, ...] = ()
    first_difference: StagePair | None = None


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
    return _Rows(alignment.pairs, changed, first)


class ComparisonView(View):
    def __init__(
        self,
        workbench: Workbench,
        runs: tuple[PipelineRun, PipelineRun],
        names: tuple[str, str],
    ) -> None:
        super().__init__(workbench, "Compare runs")
        self._runs, self._names = runs, names
        self._rows = _Rows()
        self._first: StagePair | None = None
        self.source_path = runs[1].source if runs[1].options else None
        self.verdict = label("Aligning the two runs…", "heading", wrap=True)
        sides = ElidedLabel("Left: run {}.   Right: run {}.".format(*names), "muted")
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
        self.page = IrPage(workbench, "Differences between the runs")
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
            column(self.verdict, sides, margin=6, spacing=2), splitter, spacing=0
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.table)
        self.changed_only.toggled.connect(self._fill)
        self.table.selected.connect(self._on_selected)
        workbench.jobs.start(
            "Aligning two runs",
            functools.partial(_aligned, *runs),
            owner=self,
            on_done=self._on_aligned,
        )

    def _on_aligned(self, rows: _Rows) -> None:
        self._rows, self._first = rows, rows.first_difference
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
