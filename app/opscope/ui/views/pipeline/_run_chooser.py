"""This tab's recent runs to choose from, and those of all tabs to compare with."""

import functools

from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QWidget

from opscope.pipeline import PipelineRun
from opscope.ui.model import KernelSubject
from opscope.ui.widgets import row, tooltip


def run_name(subject: KernelSubject, run: PipelineRun) -> str:
    """With what tells it from other runs of a file of that name."""
    recent = subject.services.runs
    name, number = recent.name_of(run), recent.number_of(run)
    namesakes = [other for other in recent.of() if other.source.name == run.source.name]
    if any(other.source != run.source for other in namesakes):
        name += f", in {run.source.parent}"
    for other in namesakes:  # the newest first
        if other.source == run.source and (earlier := recent.number_of(other)) < number:
            if other.source_text != run.source_text:
                return f"{name}, edited since run {earlier}"
            if other.options == run.options:
                return f"{name}, a repeat of run {earlier}"
            break
    return name


class RunChooser(QWidget):
    def __init__(self, subject: KernelSubject) -> None:
        super().__init__()
        self._subject, self._recent = subject, subject.services.runs
        self._runs: list[PipelineRun] = []
        self.chooser = QComboBox()
        self.chooser.setAccessibleName("Run")
        self.chooser.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.compare = QPushButton("Compare")
        self.compare.setToolTip(tooltip("Align this run with another, pass by pass"))
        self.compare_menu = QMenu(self)
        self.compare.setMenu(self.compare_menu)
        layout = row(self.chooser, self.compare, margin=4)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.chooser.activated.connect(self._on_chosen)
        self.compare_menu.aboutToShow.connect(self._fill_menu)

    def refresh(self) -> None:
        run, self._runs = self._subject.run, self._recent.of(self._subject)
        self.chooser.clear()
        self.chooser.setPlaceholderText(
            "Running…" if self._subject.growing else "No recent run"
        )
        self.chooser.addItems([run_name(self._subject, each) for each in self._runs])
        view = self.chooser.view()
        view.setMinimumWidth(min(view.sizeHintForColumn(0) + 30, 800))
        self.chooser.setCurrentIndex(self._runs.index(run) if run in self._runs else -1)
        self.chooser.setToolTip(tooltip(self.chooser.currentText()))
        self.compare.setEnabled(run in self._runs)

    def _on_chosen(self, index: int) -> None:
        self._subject.abandon()
        self._subject.show_run(self._runs[index])

    def _fill_menu(self) -> None:
        self.compare_menu.clear()
        for run in self._recent.of():
            if run is not self._subject.run:
                name = run_name(self._subject, run).replace("&", "&&")
                self.compare_menu.addAction(name, functools.partial(self._compare, run))
        if self.compare_menu.isEmpty():
            hint = "Compile again, or open a log, to have a second run"
            self.compare_menu.addAction(hint).setEnabled(False)

    def _compare(self, other: PipelineRun) -> None:
        self._subject.selection.select_other_run(other)
        self._subject.show("comparison")
