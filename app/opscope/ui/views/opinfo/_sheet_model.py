"""A `Sheet` as a Qt table model, and the editors of its cells."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtWidgets import (
    QComboBox,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from opscope.base import Problem
from opscope.opinfo import Cell, Sheet
from opscope.ui.theme import colours
from opscope.ui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ProblemsByLine = Mapping[int | None, Sequence[Problem]]

_ROOT = QModelIndex()
_TINTS = {"error": "removed", "warning": "mark"}


class SheetModel(QAbstractTableModel):
    change_requested = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.sheet = Sheet()
        self.read_only = False
        self.by_line: ProblemsByLine = {}

    def cell(self, index: Index) -> Cell:
        return self.sheet.cell(index.row(), index.column())

    def problems(self, cell: Cell) -> list[Problem]:
        """Those of its line, unless they are about another item there."""
        return [
            problem
            for problem in self.by_line.get(cell.line or 0, ())
            if not (cell.span and problem.column and problem.end_column)
            or problem.column <= cell.span[0] + 1 <= problem.end_column
        ]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.sheet.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.sheet.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        titles = self.sheet.columns if across else self.sheet.rows
        if role == Role.DisplayRole and 0 <= section < len(titles):
            return titles[section][:48]
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        if index.isValid() and not self.read_only and self.cell(index).edit:
            flags |= Qt.ItemFlag.ItemIsEditable
        return flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return self.cell(index).text
        if role == Role.ToolTipRole:
            cell = self.cell(index)
            messages = (problem.message for problem in self.problems(cell))
            return tooltip("\n\n".join([*messages, cell.help]))
        if role == Role.BackgroundRole:
            found = {problem.severity for problem in self.problems(self.cell(index))}
            return next((colours()[t] for s, t in _TINTS.items() if s in found), None)
        if role == Role.ForegroundRole and not self.cell(index).edit:
            return colours()["muted"]
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        cell, text = self.cell(index), str(value).strip()
        if (edit := cell.edit) and text != cell.text:
            self.change_requested.emit(lambda section: edit(section, text))
        return True


class ChoiceDelegate(QStyledItemDelegate):
    """A cell with known values gets a list of them; any other can still be typed."""

    def __init__(self, model: SheetModel) -> None:
        super().__init__(model)
        self._model = model

    def createEditor(
        self, parent: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> QWidget:
        choices = self._model.cell(index).choices
        if not choices:
            return super().createEditor(parent, option, index)
        box = QComboBox(parent, editable=True, maxVisibleItems=16)
        box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        box.setCompleter(None)  # type: ignore[arg-type]
        box.addItems(choices)
        box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)
        box.activated.connect(self._on_picked, Qt.ConnectionType.QueuedConnection)
        return box

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if not isinstance(editor, QComboBox):
            super().setEditorData(editor, index)
        elif field := editor.lineEdit():
            text = self._model.cell(index).text
            editor.setCurrentIndex(editor.findText(text))
            field.setText(text)
            field.selectAll()

    def setModelData(
        self, editor: QWidget, model: QAbstractItemModel, index: Index
    ) -> None:
        if isinstance(editor, QComboBox):
            model.setData(index, editor.currentText())
        else:
            super().setModelData(editor, model, index)

    def _on_picked(self) -> None:
        # Enter on typed text also activates; by now Qt has closed that editor itself.
        if isinstance(editor := self.sender(), QWidget) and editor.isVisible():
            self.commitData.emit(editor)
            self.closeEditor.emit(editor)
