"""The editor of a case's status and notes."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QWidget

from opscope.ui.widgets import column, label, row

_SUGGESTED = ("", "open", "investigating", "reported", "fixed")


class NotesEditor(QWidget):
    """Signal: `edited(key, text)`, for the user's own edits only."""

    edited = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.status = QComboBox(editable=True)
        self.status.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.status.addItems(_SUGGESTED)
        self.status.setAccessibleName("Status")
        self.status.setMinimumWidth(150)
        self.notes = QPlainTextEdit(tabChangesFocus=True)
        self.notes.setPlaceholderText("Notes for your colleagues; saved as you type")
        self.notes.setAccessibleName("Notes")
        header = row(
            label("Notes", "muted"), None, label("Status", "muted"), self.status
        )
        self.setLayout(column(header, self.notes, spacing=4))
        self.status.currentTextChanged.connect(self._on_status)
        self.notes.textChanged.connect(self._on_notes)

    def show_texts(self, status: str, notes: str) -> None:
        self.blockSignals(True)
        # Setting the same text again would move the cursor under the user's hands.
        if self.status.currentText() != status:
            self.status.setCurrentText(status)
        if self.notes.toPlainText() != notes:
            self.notes.setPlainText(notes)
        self.blockSignals(False)

    def _on_status(self, text: str) -> None:
        self.edited.emit("status", text)

    def _on_notes(self) -> None:
        self.edited.emit("notes", self.notes.toPlainText())
