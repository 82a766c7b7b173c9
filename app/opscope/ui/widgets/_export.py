"""Copy and CSV export for any item view."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QApplication, QFileDialog

from opscope.base import csv_text, write_csv


class _TableActions(QObject):
    def __init__(self, view: QAbstractItemView) -> None:
        super().__init__(view)
        self._view = view
        copy = QAction("Copy", view)
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(self._copy)
        export = QAction("Export as CSV…", view)
        export.triggered.connect(self._export)
        view.addActions([copy, export])
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def _copy(self) -> None:
        lines: dict[int, list[object]] = {}
        chosen = self._view.selectionModel().selectedIndexes()
        for index in sorted(chosen, key=lambda i: (i.row(), i.column())):
            lines.setdefault(index.row(), []).append(index.data())
        QApplication.clipboard().setText(csv_text(lines.values(), "excel-tab").rstrip())

    def _export(self) -> None:
        name, _ = QFileDialog.getSaveFileName(
            self._view, "Export as CSV", "table.csv", "CSV (*.csv)"
        )
        if name:
            export_csv(self._view, Path(name))


def export_csv(view: QAbstractItemView, path: Path) -> None:
    model = view.model()
    columns, rows = range(model.columnCount()), range(model.rowCount())
    if hasattr(model, "texts"):  # our own model: no need to ask Qt cell by cell
        lines = model.texts()
    else:
        lines = [[model.index(r, c).data() for c in columns] for r in rows]
    header = [model.headerData(c, Qt.Orientation.Horizontal) for c in columns]
    names = [model.headerData(r, Qt.Orientation.Vertical) for r in rows[:1]]
    if names and isinstance(names[0], str):  # a matrix, whose rows have names too
        header = ["", *header]
        lines = [
            [model.headerData(r, Qt.Orientation.Vertical), *lines[r]] for r in rows
        ]
    write_csv(path, [header, *lines])


def add_table_actions(view: QAbstractItemView) -> None:
    """Give `view` a context menu with Copy and Export as CSV."""
    _TableActions(view)
