"""The toolbar's choice of pipeline, SoC, block count, device and flags."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QSpinBox, QWidget

from opscope.ui.widgets import explain, label, row, tooltip


@dataclass(frozen=True)
class RunOptions:
    """An empty name leaves the choice to the first that is available."""

    pipeline: str = ""
    soc: str = ""
    block_dim: int = 8
    device: str = ""
    flags: str = ""


@dataclass(frozen=True)
class Choice:
    name: str
    tip: str = ""
    unavailable: str = ""  # the reason, if it cannot be chosen


class ChoiceBox(QComboBox):
    """Filled on demand, so that start-up does not wait for a panel's imports."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaximumWidth(190)
        self.choices: Sequence[Choice] = ()
        self._source: Callable[[], Sequence[Choice]] = tuple
        self._filled = False
        self._wanted = ""
        self._items = QStandardItemModel(self)
        self.setModel(self._items)

    def set_source(self, source: Callable[[], Sequence[Choice]]) -> None:
        self._source, self._filled = source, False

    def name(self) -> str:
        if not self._filled:
            self.refill()
        return self.currentText()

    def choose(self, name: str) -> None:
        self._wanted = name
        if self._filled:
            usable = [c.name for c in self.choices if not c.unavailable]
            chosen = name if name in usable else next(iter(usable), "")
            self.setCurrentIndex(self.findText(chosen))

    def refill(self) -> None:
        wanted = self.currentText() if self._filled else self._wanted
        self.choices, self._filled = self._source(), True
        self.blockSignals(True)
        self._items.clear()
        for choice in self.choices:
            item = QStandardItem(choice.name)
            item.setEnabled(not choice.unavailable)
            tip = tooltip(choice.unavailable or choice.tip)
            item.setData(tip, Qt.ItemDataRole.ToolTipRole)
            self._items.appendRow(item)
        self.choose(wanted)
        self.blockSignals(False)


class RunBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.pipeline, self.soc, self.device = ChoiceBox(), ChoiceBox(), ChoiceBox()
        self.block_dim = QSpinBox(minimum=1, maximum=65535, value=RunOptions.block_dim)
        self.flags = QLineEdit(placeholderText="Extra compiler flags")
        self.flags.setAccessibleName("Extra compiler flags")
        self.flags.setMaximumWidth(260)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        layout = row()
        for title, term, field in (
            ("Pipeline", "pipeline", self.pipeline),
            ("SoC", "SoC", self.soc),
            ("Blocks", "block", self.block_dim),
            ("Device", "device", self.device),
        ):
            caption = label(title, "muted")
            caption.setBuddy(field)
            field.setAccessibleName(title)
            layout.addSpacing(4)
            for widget in (caption, field):
                widget.setToolTip(explain(term))
                layout.addWidget(widget)
        layout.addSpacing(4)
        layout.addWidget(self.flags, 10)
        layout.addStretch(1)
        self.setLayout(layout)
        self.setFocusProxy(self.pipeline)
        for box in self.boxes():
            box.currentIndexChanged.connect(self._on_changed)
        self.block_dim.valueChanged.connect(self._on_changed)
        self.flags.editingFinished.connect(self._on_changed)

    def boxes(self) -> tuple[ChoiceBox, ...]:
        return self.pipeline, self.soc, self.device

    def refill(self) -> None:
        for box in self.boxes():
            box.refill()

    def options(self) -> RunOptions:
        return RunOptions(
            self.pipeline.name(),
            self.soc.name(),
            self.block_dim.value(),
            self.device.name(),
            self.flags.text().strip(),
        )

    def set_options(self, options: RunOptions) -> None:
        self.pipeline.choose(options.pipeline)
        self.soc.choose(options.soc)
        self.device.choose(options.device)
        self.block_dim.setValue(options.block_dim)
        self.flags.setText(options.flags)

    def _on_changed(self) -> None:
        self.changed.emit()
