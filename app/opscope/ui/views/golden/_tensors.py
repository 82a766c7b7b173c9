"""The table of a kernel's inputs and outputs, and the choice of each input's values."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QInputDialog, QWidget

from opscope.case import GoldenOptions
from opscope.tensors import DISTRIBUTIONS
from opscope.ui.views.golden._columns import STATISTICS
from opscope.ui.views.golden._form import captioned
from opscope.ui.views.golden._report import TensorRow
from opscope.ui.widgets import Column, Table, button, column, row, tooltip

_COLUMNS: list[Column[TensorRow]] = [
    Column("Tensor", lambda t: (not t.is_input, t.position), lambda t: t.label),
    Column("Name", lambda t: t.name),
    Column("Shape and type", lambda t: t.type),
    Column("Values", lambda t: t.source, stretch=True),
    *STATISTICS,
]


def _with(values: tuple[str, ...], position: int, value: str) -> tuple[str, ...]:
    padded = [*values, *[""] * (position + 1 - len(values))]
    padded[position] = value
    return tuple(padded)


class TensorsPage(QWidget):
    """Signals: `edited(options)`, `file_picked(name)`, and `opened(row)` to plot it."""

    edited = Signal(object)
    file_picked = Signal(str)
    opened = Signal(object)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._options = GoldenOptions()
        self.table = Table(_COLUMNS, filterable=False, empty="No tensors yet.")
        self.distribution = QComboBox(placeholderText="from a file")
        for index, (name, distribution) in enumerate(DISTRIBUTIONS.items()):
            self.distribution.addItem(name)
            self.distribution.setItemData(
                index, tooltip(distribution.summary), Qt.ItemDataRole.ToolTipRole
            )
        self.file_button = button(
            "From a file…", self._choose_file, "folder", "Read this input from a file"
        )
        self.open_button = button(
            "Plot", self._open, tip="Open the selected tensor as a heatmap"
        )
        chooser = captioned(
            "Values of the selected input", self.distribution, "How to generate it"
        )
        self.buttons = row(*chooser, self.file_button, None, self.open_button)
        self.setLayout(column(self.table, self.buttons, margin=6))
        self.table.selected.connect(self._show_choice)
        self.table.activated.connect(self.opened)
        self.distribution.textActivated.connect(self._on_distribution)
        self._show_choice()

    def show_options(self, options: GoldenOptions) -> None:
        self._options = options
        self._show_choice()

    def show_rows(self, rows: Sequence[TensorRow]) -> None:
        before = self.table.current()
        self.table.set_rows(rows)
        same = [tensor for tensor in rows if before and tensor.label == before.label]
        if rows:
            self.table.select((same or rows)[0])
        self._show_choice()

    def _show_choice(self) -> None:
        tensor = self.table.current()
        self.open_button.setEnabled(bool(tensor and tensor.source))
        for control in (self.distribution, self.file_button):
            control.setEnabled(bool(tensor and tensor.is_input))
        if tensor and tensor.is_input:
            own = slice(tensor.position, tensor.position + 1)
            name = "".join(self._options.distributions[own]) or "auto"
            from_file = any(self._options.inputs[own])
            index = -1 if from_file else self.distribution.findText(name)
            self.distribution.setCurrentIndex(index)

    def _choose(self, file: str, distribution: str) -> None:
        if tensor := self.table.current():
            options, at = self._options, tensor.position
            self.edited.emit(
                dataclasses.replace(
                    options,
                    inputs=_with(options.inputs, at, file),
                    distributions=_with(options.distributions, at, distribution),
                )
            )

    def _on_distribution(self, name: str) -> None:
        self._choose("", name)

    def _choose_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Input tensor", str(self._folder))
        if name:
            self.file_picked.emit(name)

    def use_file(self, name: str, members: Sequence[str]) -> None:
        if len(members) > 1:
            member, chosen = QInputDialog.getItem(
                self, "Input tensor", "The file holds several:", members, editable=False
            )
            if not chosen:
                return
            name = f"{name}:{member}"
        self._choose(name, "")

    def _open(self) -> None:
        self.opened.emit(self.table.current())
