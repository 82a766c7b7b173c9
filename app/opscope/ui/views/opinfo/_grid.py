"""One table of the form, with its buttons. It edits nothing itself: it asks."""

import functools
from collections.abc import Sequence

from PySide6.QtCore import (
    QModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QPushButton,
    QTableView,
    QWidget,
)

from opscope.opinfo import Sheet, SheetCommand
from opscope.ui.views.opinfo._sheet_model import (
    ChoiceDelegate,
    ProblemsByLine,
    SheetModel,
)
from opscope.ui.widgets import add_table_actions, button, column, label, row

_MEASURED = 60  # rows and columns
_MAX_WIDTH = 260


class Grid(QWidget):
    """Signals: `change_requested(change)`, and `cell_selected(cell, column)`."""

    change_requested = Signal(object)
    cell_selected = Signal(object, int)

    def __init__(self, name: str, read_only: bool, *extra: QWidget) -> None:
        super().__init__()
        self._model = SheetModel(self)
        self._model.read_only = read_only
        self._waiting: Sheet | None = None
        self._resetting = False
        self.view = QTableView(wordWrap=False)
        self.view.setAccessibleName(name)
        self.view.setModel(self._model)
        self.view.setItemDelegate(delegate := ChoiceDelegate(self._model))
        self.view.setFrameShape(QTableView.Shape.NoFrame)
        self.view.setTabKeyNavigation(False)
        self.view.setCornerButtonEnabled(False)
        self.view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.view.verticalHeader().setDefaultSectionSize(
            self.fontMetrics().height() + 8
        )
        add_table_actions(self.view)
        delete = QShortcut(QKeySequence.StandardKey.Delete, self.view, self._clear_cell)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.buttons: list[QPushButton] = []
        self._button_row = row()
        self._empty = label(role="muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._empty.setMargin(16)
        bar = row(self._button_row, None, *extra, margin=4)
        self.setLayout(layout := column(self.view, self._empty, bar, spacing=0))
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setFocusProxy(self.view)
        self._model.change_requested.connect(self.change_requested)
        self.view.selectionModel().currentChanged.connect(self._on_current)
        delegate.closeEditor.connect(
            self._on_editor_closed, Qt.ConnectionType.QueuedConnection
        )

    def show_sheet(self, sheet: Sheet) -> None:
        """The current cell stays. While a cell is being edited, this waits."""
        self._waiting = sheet
        if self.view.state() == QTableView.State.EditingState:
            return
        self._waiting, old = None, self._model.sheet
        current = self.view.currentIndex()
        bars = self.view.horizontalScrollBar(), self.view.verticalScrollBar()
        scrolled = [bar.value() for bar in bars]
        self._resetting = True
        self._model.beginResetModel()
        self._model.sheet = sheet
        self._model.endResetModel()
        self._fit_columns()
        if current.isValid():
            self.select(current.row(), current.column())
        self._resetting = False
        for bar, value in zip(bars, scrolled, strict=True):
            bar.setValue(value)
        self.view.setVisible(bool(sheet.rows))
        self._empty.setVisible(not sheet.rows)
        self._empty.setText(sheet.empty)
        if [c.title for c in sheet.commands] != [c.title for c in old.commands]:
            self._make_buttons(sheet.commands)
        self._enable_buttons()
        if self.view.hasFocus():  # its cell has just been edited
            self._on_current(self.view.currentIndex())

    def show_problems(self, by_line: ProblemsByLine) -> None:
        self._model.by_line = by_line
        self.view.viewport().update()

    def select(self, row: int, column: int) -> None:
        """Make that cell current, or the nearest one."""
        rows, columns = self._model.rowCount(), self._model.columnCount()
        index = self._model.index(min(row, rows - 1), min(column, columns - 1))
        self.view.setCurrentIndex(index)

    def _fit_columns(self) -> None:
        sheet, metrics = self._model.sheet, self.fontMetrics()
        header, rows = self.view.horizontalHeader(), range(len(sheet.rows))[:_MEASURED]
        header.setDefaultSectionSize(metrics.horizontalAdvance("FRACTAL_NZ") + 24)
        for index, title in enumerate(sheet.columns[:_MEASURED]):
            texts = {title, "bfloat16", *(sheet.cell(r, index).text[:99] for r in rows)}
            width = max(map(metrics.horizontalAdvance, texts)) + 24
            header.resizeSection(index, min(width, _MAX_WIDTH))

    def _make_buttons(self, commands: Sequence[SheetCommand]) -> None:
        for old in self.buttons:
            old.hide()
            old.deleteLater()
        self.buttons = [
            button(command.title, functools.partial(self._run, index), tip=command.help)
            for index, command in enumerate(() if self._model.read_only else commands)
        ]
        previous: QWidget = self.view
        for new in self.buttons:
            self._button_row.addWidget(new)
            self.setTabOrder(previous, previous := new)

    def _enable_buttons(self) -> None:
        has_cell = self.view.currentIndex().isValid()
        for widget, command in zip(
            self.buttons, self._model.sheet.commands, strict=False
        ):
            widget.setEnabled(has_cell or not command.needs_cell)

    def _run(self, index: int) -> None:
        change = self._model.sheet.commands[index].change
        current = self.view.currentIndex()
        row, column = current.row(), current.column()
        rows, columns = self._model.rowCount(), self._model.columnCount()
        titles = set(self._model.sheet.rows)
        self.change_requested.emit(lambda section: change(section, row, column))
        if self._model.columnCount() > columns:
            is_copy = self._model.sheet.commands[index].needs_cell
            self.select(max(row, 0), column + 1 if is_copy else columns)
        elif self._model.rowCount() > rows:
            now = enumerate(self._model.sheet.rows)
            self.select(next((r for r, title in now if title not in titles), rows), 0)

    def _clear_cell(self) -> None:
        index = self.view.currentIndex()
        if index.flags() & Qt.ItemFlag.ItemIsEditable:
            self._model.setData(index, "")

    def _on_editor_closed(self) -> None:
        if self._waiting:
            self.show_sheet(self._waiting)

    def _on_current(self, index: QModelIndex) -> None:
        self._enable_buttons()
        if index.isValid() and not self._resetting:
            self.cell_selected.emit(self._model.cell(index), index.column())
