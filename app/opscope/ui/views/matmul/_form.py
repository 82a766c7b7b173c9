"""The fields that choose a suite."""

import re
from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QLineEdit,
    QMenu,
    QSpinBox,
    QToolButton,
    QWidget,
)

from opscope.tools.matmul import (
    ACCUMULATE,
    KNOWN_TYPES,
    MAX_SEED,
    RHS_LAYOUTS,
    TILINGS,
    Suite,
)
from opscope.ui.theme import icon
from opscope.ui.widgets import label, row, tooltip

_TYPES = {
    "all": "every pair below",
    "plain": "those without block scales",
    "mx": "the block-scaled kinds",
    **dict.fromkeys(KNOWN_TYPES, ""),
}
_SHAPES = {
    "small": "14 cases, up to 81x19x41",
    "large": "12 cases, up to 1000x1000x1",
    "around:16x16x16": "28 shapes near this tile size",
    "64x128x32": "M x K x N; type any sizes",
    "64x128x32+": "the same, added to a given C",
}
_DYNAMIC = {"none": "all sizes static", "all": "", "m": "", "k": "", "n": "", "mn": ""}
_TILINGS = {
    **{name: tiling.summary for name, tiling in TILINGS.items()},
    "64x64/4x8x16": "Workgroup MxN / vector MxKxN; type any sizes",
}


class WordsField(QWidget):
    """Words to type, with a menu that ticks the usual ones on and off."""

    def __init__(self, name: str, usual: Mapping[str, str], tip: str) -> None:
        super().__init__()
        self.edit = QLineEdit()
        self.edit.setAccessibleName(name)
        self.edit.setToolTip(tooltip(f"{tip} Separate several with spaces."))
        self.menu = QMenu(self)
        for word, meaning in usual.items():
            action = self.menu.addAction(f"{word}\t{meaning}")
            action.setData(word)
            action.setCheckable(True)
        self.menu.aboutToShow.connect(self._tick)
        self.menu.triggered.connect(self._toggle)
        opener = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        opener.setIcon(icon("down"))
        opener.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        opener.setMenu(self.menu)
        opener.setAccessibleName(f"Choose {name.lower()}")
        opener.setToolTip(opener.accessibleName())
        self.setLayout(row(self.edit, opener, spacing=0))
        self.setFocusProxy(self.edit)

    def words(self) -> tuple[str, ...]:
        return tuple(re.findall(r"[^\s,，]+", self.edit.text()))

    def set_words(self, words: tuple[str, ...]) -> None:
        self.edit.setText(" ".join(words))
        self.edit.setCursorPosition(0)

    def _tick(self) -> None:
        for action in self.menu.actions():
            action.setChecked(action.data() in self.words())

    def _toggle(self, action: QAction) -> None:
        word, words = action.data(), self.words()
        others = tuple(each for each in words if each != word)
        self.set_words(others if word in words else (*others, word))


class SuiteForm(QWidget):
    """Signals: `changed` after any edit, and `submitted` on Enter."""

    changed = Signal()
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.types = WordsField("Types", _TYPES, "Input and accumulator, as IN:ACC.")
        self.shapes = WordsField("Shapes", _SHAPES, "A set, MxKxN or around:MxKxN.")
        self.dynamic = WordsField("Dynamic", _DYNAMIC, "Sizes left as ? in the source.")
        self.tilings = WordsField("Tiling", _TILINGS, "Tile sizes for IREE.")
        self.accumulate = _combo(ACCUMULATE, "Add the product to a given C.")
        self.rhs = _combo(RHS_LAYOUTS, "Store the right-hand side KxN, or NxK.")
        self.device = _combo({}, "What runs the cases.")
        self.seed = QSpinBox(maximum=MAX_SEED)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        lines = (
            {
                "Types": self.types,
                "Dynamic": self.dynamic,
                "Accumulate": self.accumulate,
                "Seed": self.seed,
            },
            {
                "Shapes": self.shapes,
                "Tiling": self.tilings,
                "Right side": self.rhs,
                "Device": self.device,
            },
        )
        for line, fields in enumerate(lines):
            for place, (name, field) in enumerate(fields.items()):
                field.setAccessibleName(name)
                grid.addWidget(label(name), line, 2 * place)
                grid.addWidget(field, line, 2 * place + 1)
        grid.setColumnStretch(1, 2)
        grid.setColumnStretch(3, 1)

        for words in (self.types, self.shapes, self.dynamic, self.tilings):
            words.edit.textChanged.connect(self.changed)
            words.edit.returnPressed.connect(self.submitted)
        for combo in (self.accumulate, self.rhs):
            combo.currentIndexChanged.connect(self.changed)
        self.seed.valueChanged.connect(self.changed)

    def suite(self) -> Suite:
        return Suite(
            self.types.words(),
            self.shapes.words(),
            self.dynamic.words(),
            self.accumulate.currentText(),
            self.rhs.currentText(),
            self.tilings.words(),
            self.seed.value(),
        )

    def set_suite(self, suite: Suite) -> None:
        self.types.set_words(suite.types)
        self.shapes.set_words(suite.shapes)
        self.dynamic.set_words(suite.dynamic)
        self.tilings.set_words(suite.tilings)
        self.accumulate.setCurrentText(suite.accumulate)
        self.rhs.setCurrentText(suite.rhs)
        self.seed.setValue(suite.seed)

    def set_devices(self, names: tuple[str, ...]) -> None:
        chosen = self.device.currentText() or "iree"
        self.device.clear()
        self.device.addItems(names)
        self.device.setCurrentText(chosen)


def _combo(choices: Mapping[str, object], tip: str) -> QComboBox:
    combo = QComboBox()
    combo.addItems(list(choices))
    combo.setToolTip(tooltip(tip))
    return combo
