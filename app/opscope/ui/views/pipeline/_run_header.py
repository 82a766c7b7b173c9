"""The top of the panel: the recent runs to choose from, and how this one ended."""

import shlex

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QLabel, QMenu, QPushButton, QWidget

from opscope.pipeline import PipelineRun
from opscope.ui import theme
from opscope.ui.widgets import ElidedLabel, row, tooltip

MAX_RUNS = 8  # dropping a run removes its dumps from the disk


class RunHeader(QWidget):
    """Signals: `run_chosen(run)` and `comparison_chosen(other run)`."""

    run_chosen = Signal(object)
    comparison_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._runs: dict[PipelineRun, str] = {}  # newest first
        self._count = 0
        self.chooser = QComboBox(placeholderText="No run yet")
        self.chooser.setAccessibleName("Run")
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.setMinimumContentsLength(24)  # a pending run's name is no item
        self.chooser.setMaximumWidth(340)
        self._icon = QLabel()
        self.status = ElidedLabel()
        self.compare = QPushButton("Compare with")
        self.compare.setToolTip(tooltip("Align this run with another, pass by pass"))
        self.compare_menu = QMenu(self)
        self.compare.setMenu(self.compare_menu)
        layout = row(self.chooser, self._icon, self.status, self.compare, margin=4)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.chooser.activated.connect(self._on_chosen)
        self.compare_menu.aboutToShow.connect(self._fill_menu)
        self.compare_menu.triggered.connect(self._on_compare)

    def name_of(self, run: PipelineRun) -> str:
        return self._runs[run]

    def set_status(self, text: str, icon: str = "") -> None:
        self.status.setText(text)
        self._icon.setVisible(bool(icon))
        if icon:
            self._icon.setPixmap(theme.icon(icon).pixmap(16, 16))

    def show_pending(self, name: str) -> None:
        self.chooser.setPlaceholderText(name)
        self.chooser.setCurrentIndex(-1)
        self.compare.setEnabled(False)

    def show_run(self, run: PipelineRun) -> None:
        if run not in self._runs:
            self._count += 1
            kept = list(self._runs.items())[: MAX_RUNS - 1]
            self._runs = dict([(run, f"{self._count}. {_describe(run)}"), *kept])
            self.chooser.clear()
            self.chooser.addItems(list(self._runs.values()))
            view = self.chooser.view()
            view.setMinimumWidth(min(view.sizeHintForColumn(0) + 30, 800))
        self.chooser.setCurrentIndex(list(self._runs).index(run))
        self.chooser.setToolTip(tooltip(self._runs[run]))
        self.compare.setEnabled(True)

    def forget_runs(self) -> None:
        self._runs = {}

    def _on_chosen(self, index: int) -> None:
        self.run_chosen.emit(list(self._runs)[index])

    def _fill_menu(self) -> None:
        self.compare_menu.clear()
        for index, name in enumerate(self._runs.values()):
            if index != self.chooser.currentIndex():
                self.compare_menu.addAction(name.replace("&", "&&")).setData(index)
        if self.compare_menu.isEmpty():
            hint = "Compile again, or open a log, to have a second run"
            self.compare_menu.addAction(hint).setEnabled(False)

    def _on_compare(self, action: QAction) -> None:
        self.comparison_chosen.emit(list(self._runs)[action.data()])


def _describe(run: PipelineRun) -> str:
    parts = [run.source.name]
    if options := run.options:
        if options.pipeline == "ascend":
            parts += [options.soc, f"{options.block_dim} blocks"]
        else:
            parts.append(options.pipeline)
        if options.flags:
            parts.append(shlex.join(options.flags))
    return ", ".join(parts)
