"""The controls for the options that concern a whole kernel."""

import dataclasses
import re
from collections.abc import Sequence

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QSpinBox, QWidget

from opscope.case import GoldenOptions
from opscope.ui.widgets import label, row, tooltip

_SIZES = QRegularExpression(r"(\d{1,12}[ ,，x×]+)*\d{0,12}")


def captioned(text: str, widget: QWidget, tip: str) -> tuple[QLabel, QWidget]:
    caption = label(text)
    caption.setBuddy(widget)
    widget.setAccessibleName(text)
    widget.setToolTip(tooltip(tip))
    return caption, widget


class OptionsForm(QWidget):
    """Signals: `edited()`, for the user's changes only."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.function = QComboBox(minimumContentsLength=14)
        self.function.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.seed.setKeyboardTracking(False)
        self.sizes = QLineEdit()
        self.sizes.setValidator(QRegularExpressionValidator(_SIZES, self))
        self.precision = QComboBox()
        self.precision.addItems(["As declared", "float64 throughout"])
        self.setLayout(
            row(
                *captioned("Function", self.function, "The function to evaluate"),
                *captioned("Seed", self.seed, "The same seed gives the same inputs"),
                *captioned(
                    "Dynamic sizes",
                    self.sizes,
                    "One size for all dynamic dimensions, or one for each: 128, 50",
                ),
                *captioned(
                    "Precision",
                    self.precision,
                    "Round each op's result to its declared type, or to none",
                ),
            )
        )
        self._entry: str | None = None
        self.function.activated.connect(self._on_function)
        self.seed.valueChanged.connect(self.edited)
        self.sizes.textEdited.connect(self.edited)
        self.precision.activated.connect(self.edited)

    def show_options(self, options: GoldenOptions) -> None:
        self._entry = options.entry
        self.seed.blockSignals(True)
        self.seed.setValue(min(options.seed, self.seed.maximum()))
        self.seed.blockSignals(False)
        self.sizes.setText(", ".join(map(str, options.dims)))
        self.precision.setCurrentIndex(options.float64)

    def show_kernel(
        self, functions: Sequence[str], entry: str, is_dynamic: bool
    ) -> None:
        self.function.clear()
        self.function.addItems(list(functions))
        self.function.setCurrentText(entry)
        self.sizes.setEnabled(is_dynamic or bool(self.sizes.text()))
        self.sizes.setPlaceholderText("default" if is_dynamic else "none")

    def applied_to(self, options: GoldenOptions) -> GoldenOptions:
        if self._entry != options.entry:  # another function has other inputs
            options = GoldenOptions(self._entry)
        return dataclasses.replace(
            options,
            seed=self.seed.value(),
            dims=tuple(map(int, re.findall(r"\d+", self.sizes.text()))),
            float64=bool(self.precision.currentIndex()),
        )

    def _on_function(self) -> None:
        self._entry = self.function.currentText()
        self.edited.emit()
