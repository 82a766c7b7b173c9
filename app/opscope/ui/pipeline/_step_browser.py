"""A list of steps beside each step's diff, for texts that are in memory."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter

from opscope.ui.pipeline._ir_page import IrPage, Side
from opscope.ui.shell import Workbench
from opscope.ui.widgets import Column, Table


class _Step(NamedTuple):
    number: int
    title: str
    text: str


class StepBrowser(QSplitter):
    """Signal: `step_selected(index)`."""

    step_selected = Signal(int)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(childrenCollapsible=False)
        self._steps: list[_Step] = []
        self.table: Table[_Step] = Table(
            [
                Column("#", lambda step: step.number),
                Column("Step", lambda step: step.title, stretch=True),
            ],
            filterable=False,
        )
        self.page = IrPage(workbench, "Changes of the step")
        self.page.add_shortcuts(self)
        self.addWidget(self.table)
        self.addWidget(self.page)
        self.setStretchFactor(1, 1)
        self.setSizes([240, 700])
        self.table.selected.connect(self._on_selected)

    def set_steps(self, steps: Sequence[tuple[str, str]]) -> None:
        """Each is a title and the IR after it; the first is the input."""
        self._steps = [_Step(number, *step) for number, step in enumerate(steps)]
        self.table.set_rows(self._steps)
        self.page.clear("Select a step to see what it changed.")
        if self._steps:
            self.select_step(0)

    def select_step(self, index: int) -> None:
        self.table.select(self._steps[index])

    def _on_selected(self, step: _Step) -> None:
        before = self._steps[step.number - 1].text
        left = Side("Before", lambda: before) if step.number else None
        caption = "After" if left else step.title
        self.page.show_sides(left, Side(caption, lambda: step.text))
        self.step_selected.emit(step.number)
