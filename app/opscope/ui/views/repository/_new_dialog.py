"""Asks for a new operator's type, writes it, and checks it."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from opscope.base import InputError, OpscopeError
from opscope.cpp import operator_folder
from opscope.project import NEW_OPERATORS, new_operator
from opscope.ui.model import Services
from opscope.ui.widgets import button, label, row

Button = QDialogButtonBox.StandardButton


class NewOperatorDialog(QDialog):
    def __init__(self, services: Services, parent: QWidget) -> None:
        super().__init__(parent)
        self._services = services
        self.setWindowTitle("New operator")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.name = QLineEdit(placeholderText="RowScale")
        self.inputs = QComboBox()
        for count, expression in NEW_OPERATORS.items():
            self.inputs.addItem(f"y = {expression}", count)
        here = services.nav.folder()
        home = here if (here / "op_kernel").is_dir() else operator_folder(here / "_")
        self.folder = QLineEdit(str(home.parent if home else here))
        self.folder.setAccessibleName("Parent folder")
        self.folder.setMinimumWidth(360)
        self.complaint = label(role="error", wrap=True)
        buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        layout = QFormLayout(self)
        layout.addRow("&Op type", self.name)
        layout.addRow("&Starts as", self.inputs)
        layout.addRow("Inside", row(self.folder, button("Browse…", self._browse)))
        note = "It gets a folder of its own, which is then trusted and checked."
        layout.addRow(label(note, "muted"))
        layout.addRow(self.complaint)
        layout.addRow(buttons)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def accept(self) -> None:
        parent = Path(self.folder.text().strip()).expanduser()
        try:
            if not (parent.is_absolute() and parent.is_dir()):
                raise InputError("is not the full path of a folder", parent)
            name = self.name.text().strip()
            case = new_operator(parent.resolve(), name, self.inputs.currentData())
            self._services.trust(case.source)
        except OpscopeError as error:
            self.complaint.setText(str(error))
            return
        super().accept()
        nav = self._services.nav
        nav.open_case(case)
        nav.open_source(case.source / "op_kernel" / f"{case.source.name}.cpp")
        self._services.commands.trigger("check.run")

    def _browse(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Inside", self.folder.text()):
            self.folder.setText(name)
