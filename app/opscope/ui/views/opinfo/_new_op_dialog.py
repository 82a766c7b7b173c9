"""Asks for a new op's type and template."""

from collections.abc import Collection

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from opscope.base import InputError
from opscope.opinfo import TEMPLATES, op_from_template
from opscope.ui.widgets import label

Button = QDialogButtonBox.StandardButton


class NewOpDialog(QDialog):
    """Signal: `text_chosen(text)` with the op's .ini lines."""

    text_chosen = Signal(str)

    def __init__(self, parent: QWidget, taken: Collection[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("New op")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._taken = taken
        self.name = QLineEdit(placeholderText="AddCustom")
        self.name.setMinimumWidth(260)
        self.template = QComboBox()
        self.template.addItems(list(TEMPLATES))
        self.complaint = label(role="error", wrap=True)
        buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        layout = QFormLayout(self)
        layout.addRow("&Op type", self.name)
        layout.addRow("&Template", self.template)
        layout.addRow(self.complaint)
        layout.addRow(buttons)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def accept(self) -> None:
        name = self.name.text().strip()
        try:
            if name in self._taken:
                raise InputError(f"this file already has an op {name}")
            text = op_from_template(self.template.currentText(), name)
        except InputError as error:
            self.complaint.setText(error.message)
            return
        super().accept()
        self.text_chosen.emit(text)
