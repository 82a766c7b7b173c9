"""The largest error of each simulated stage, and the ways to a stage's output."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QLabel, QWidget

from opscope.check import Result
from opscope.ui import theme
from opscope.ui.model import KernelSubject
from opscope.ui.views.pipeline._marks import legend
from opscope.ui.views.pipeline._stage_outputs import open_device, open_stage
from opscope.ui.widgets import Buttons, Debounce, ElidedLabel, button, column, row

if TYPE_CHECKING:
    from opscope.ui.views.pipeline._stage_errors import StageErrorPlot

_MODEL = (
    "Largest |error| by stage. Simulated: the meaning of the IR, not timing or the "
    "hardware's last bit."
)


class ErrorsPage(QWidget):
    def __init__(self, subject: KernelSubject) -> None:
        super().__init__()
        self._subject = subject
        self.plot: StageErrorPlot | None = None
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText)
        self.output = QComboBox()
        self.output.setAccessibleName("Output")
        tip = (
            "Load what a real device made of this check's inputs, to learn on which "
            "side of the last simulated stage the fault is"
        )
        self.device_button = button("Device output…", self._choose_device_file, tip=tip)
        note = ElidedLabel(_MODEL, "muted")
        top = row(self.legend, note, self.output, self.device_button, margin=3)
        top.setStretch(1, 1)
        self._layout = column(top, spacing=0)
        self.setLayout(self._layout)
        subject.verdicts_changed.connect(Debounce(self, 0, self._refresh).poke)
        subject.result_changed.connect(self._list_outputs)
        subject.selection.stage_changed.connect(self._refresh)
        theme.on_theme_change(self._refresh)
        self._list_outputs()

    def links(self, index: int) -> Buttons:
        """A stage that changed nothing has the output of the one before it."""
        before = [each for each in self._subject.verdicts if each.index <= index]
        if not (self._result and before) or before[-1].verdict == "unsupported":
            return []
        return [("Show its output", functools.partial(self._open, before[-1].index))]

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    @property
    def _result(self) -> Result | None:
        """If it is of the run on show, and has outputs."""
        result = self._subject.result
        fits = result and result.stages and result.compiled is self._subject.run
        return result if fits and self.output.count() else None

    def _list_outputs(self) -> None:
        result = self._subject.result
        count = len(result.golden.outputs) if result else 0
        self.output.clear()
        self.output.addItems([f"Output {n}" for n in range(count)])
        self.output.setVisible(count > 1)
        if result and result.stages and (wrong := result.stages.first_wrong):
            self.output.setCurrentIndex(wrong.output)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        subject = self._subject
        if self.plot is None:
            from opscope.ui.views.pipeline._stage_errors import StageErrorPlot

            self.plot = StageErrorPlot()
            self.plot.stage_clicked.connect(subject.selection.select_stage)
            self._layout.addWidget(self.plot, 1)
        count = len(subject.run.stages) if subject.run else 1
        self.plot.set_verdicts(subject.verdicts, count)
        self.plot.set_stage(subject.selection.stage or 0)
        self.legend.setText(legend(subject.verdicts))
        self.device_button.setEnabled(self._result is not None)

    def _open(self, index: int) -> None:
        if result := self._result:
            open_stage(self._subject, result, index, self.output.currentIndex())

    def _choose_device_file(self) -> None:
        output, folder = self.output.currentIndex(), str(self._subject.path.parent)
        title = f"The device's output {output} for this check's inputs"
        name, _ = QFileDialog.getOpenFileName(self, title, folder)
        if name and (result := self._result):
            open_device(self._subject, result, Path(name), output)
