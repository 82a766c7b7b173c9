"""Copy and CSV export for any item view."""

import functools
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QAbstractItemModel, QObject, Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QFileDialog,
    QProgressDialog,
)

from opscope.base import InputError, csv_text, write_csv_text

_Lines = Iterator[Sequence[object]]

STEP_CELLS = 2000  # no more than these are read at once


class _Reading(QProgressDialog):
    """Turns lines into CSV in steps: a model can be read only on the GUI thread."""

    def __init__(
        self,
        view: QAbstractItemView,
        lines: _Lines,
        count: int,
        dialect: str,
        deliver: Callable[[str], object],
    ) -> None:
        super().__init__(f"Reading {count:,} rows…", "Cancel", 0, count, view)
        self.setWindowTitle("Opscope")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumDuration(300)
        self.setAutoReset(False)
        self._lines, self._dialect, self._deliver = lines, dialect, deliver
        self._texts: list[str] = []
        self._stale = False
        self._stepper = QTimer(self, singleShot=True, interval=1)
        self._stepper.timeout.connect(self.step)
        model = view.model()
        self._size = max(1, STEP_CELLS // max(1, model.columnCount()))
        for change in (model.modelReset, model.layoutChanged, model.rowsRemoved):
            change.connect(self._on_change)

    def _on_change(self) -> None:
        self._stale = True

    def step(self) -> None:
        if self.wasCanceled():
            self._end()
            return
        if self._stale:
            self._end()
            raise InputError("The table changed while it was being read. Try again.")
        lines = list(islice(self._lines, self._size))
        self._texts.append(csv_text(lines, self._dialect))
        if len(lines) < self._size:
            self._end()
            self._deliver("".join(self._texts))
        else:
            self.setValue(min(len(self._texts) * self._size, self.maximum()))
            self._stepper.start()

    def _end(self) -> None:
        self.reset()
        self.deleteLater()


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
        model, chosen = self._view.model(), self._view.selectionModel().selection()
        parts = [chosen.at(i) for i in range(chosen.count())]
        rows = sorted({r for p in parts for r in range(p.top(), p.bottom() + 1)})
        columns = range(model.columnCount())
        lines = (
            [i.data() for c in columns if chosen.contains(i := model.index(r, c))]
            for r in rows
        )

        def deliver(text: str) -> None:
            QApplication.clipboard().setText(text.rstrip())

        _Reading(self._view, lines, len(rows), "excel-tab", deliver).step()

    def _export(self) -> None:
        name, _ = QFileDialog.getSaveFileName(
            self._view, "Export as CSV", "table.csv", "CSV (*.csv)"
        )
        if not name:
            return
        deliver = functools.partial(write_csv_text, Path(name))
        model = self._view.model()
        _Reading(self._view, _lines(model), model.rowCount(), "excel", deliver).step()


def _lines(model: QAbstractItemModel) -> _Lines:
    """The header, then every row."""
    columns, rows = range(model.columnCount()), range(model.rowCount())
    header = [model.headerData(c, Qt.Orientation.Horizontal) for c in columns]
    # A matrix's rows have names too.
    named = bool(rows) and isinstance(model.headerData(0, Qt.Orientation.Vertical), str)
    yield ["", *header] if named else header
    for r in rows:
        if hasattr(model, "texts"):  # our own model: no need to ask Qt cell by cell
            line = model.texts(r)
        else:
            line = [model.index(r, c).data() for c in columns]
        yield [model.headerData(r, Qt.Orientation.Vertical), *line] if named else line


def add_table_actions(view: QAbstractItemView) -> None:
    """Give `view` a context menu with Copy and Export as CSV."""
    _TableActions(view)
