"""The Accuracy view of a check: each of its outputs against the golden."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabBar

from opscope.base import Task
from opscope.tensors import dtype_of, format_shape
from opscope.ui import theme
from opscope.ui.model import KernelSubject
from opscope.ui.views._sites import output_pair
from opscope.ui.views.accuracy._panel import PanelView
from opscope.ui.widgets import column

if TYPE_CHECKING:
    from opscope.reports import Section


class OutputsView(PanelView):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        self.outputs = QTabBar(expanding=False)
        self.outputs.setAccessibleName("Output")
        self.setLayout(column(self.outputs, self.panel, spacing=0))
        self.outputs.currentChanged.connect(self._show_output)
        self.panel.criteria_changed.connect(subject.judge_by)
        subject.result_changed.connect(self._list_outputs)
        self._list_outputs()

    def section(self) -> "Callable[[Task], Section] | None":
        from opscope.reports import check_section

        result, axes = self.subject.result, {self.outputs.currentIndex(): self.axes}
        if result is None:
            return None
        return lambda task: check_section(result, axes=axes, task=task)

    def _list_outputs(self) -> None:
        """Chooses a wrong output if there is one, and else keeps the choice."""
        if not ((result := self.subject.result) and result.outputs):
            return
        outputs, tabs = result.outputs, self.outputs
        wrong = [i for i, output in enumerate(outputs) if not output.comparison.passed]
        chosen, fitting = tabs.currentIndex(), wrong or range(len(outputs))
        with QSignalBlocker(tabs):
            while tabs.count():
                tabs.removeTab(0)
            for index, output in enumerate(outputs):
                kind = f"{dtype_of(output.golden)}{format_shape(output.golden.shape)}"
                name = result.golden.output_names[index].replace("&", "&&")
                icon = theme.icon("error" if index in wrong else "ok")
                tabs.addTab(icon, f"{name} {kind}")
            tabs.setCurrentIndex(chosen if chosen in fitting else fitting[0])
        tabs.setVisible(len(outputs) > 1)
        self._show_output()

    def _show_output(self) -> None:
        if result := self.subject.result:
            index = self.outputs.currentIndex()
            self.panel.show_pair(output_pair(self.subject, result, index))
