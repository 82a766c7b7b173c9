"""A table of records that sorts, filters and copies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

from opscope.ui import theme
from opscope.ui.widgets._arranging import Steps, matching, ordered
from opscope.ui.widgets._basics import Compound, column, tooltip
from opscope.ui.widgets._debounce import Debounce
from opscope.ui.widgets._export import add_table_actions

R = TypeVar("R")
Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_MAX_WIDTH = 380
_MEASURED_ROWS = 40
_MAX_CELL = 1000


@dataclass(frozen=True)
class Column(Generic[R]):
    """`value` is sorted by, and shown unless there is a `text`.

    `icon` gives an icon's name and `colour` a colour role. `help` is the header's
    tooltip, as made by `tooltip` or `explain`.
    """

    title: str
    value: Callable[[R], Any]
    text: Callable[[R], str] | None = None
    icon: Callable[[R], str | None] | None = None
    colour: Callable[[R], str | None] | None = None
    tip: Callable[[R], str] | None = None
    help: str = ""
    stretch: bool = False

    def shown(self, record: R) -> str:
        value = (self.text or self.value)(record)
        if isinstance(value, float):
            return f"{value:.6g}"
        return "" if value is None else str(value)


class _Model(QAbstractTableModel):
    """Sorts and filters plain lists: a proxy model calls Python per comparison."""

    def __init__(self, columns: Sequence[Column[Any]], parent: QWidget) -> None:
        super().__init__(parent)
        self.columns = columns
        self.records: list[Any] = []
        self.visible: list[Any] = []
        self.words: list[str] = []
        self.order = (-1, Qt.SortOrder.AscendingOrder)
        self.search_texts: list[str] = []

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.visible)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.columns):
            if role == Role.DisplayRole:
                return self.columns[section].title
            if role == Role.ToolTipRole:
                return self.columns[section].help or None
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        spec, record = self.columns[index.column()], self.visible[index.row()]
        if role == Role.DisplayRole:
            return spec.shown(record)[:_MAX_CELL].replace("\n", " ")
        if role == Role.ToolTipRole:
            return tooltip((spec.tip or spec.shown)(record))
        if role == Role.DecorationRole and spec.icon and (name := spec.icon(record)):
            return theme.icon(name)
        if role == Role.ForegroundRole and spec.colour and (c := spec.colour(record)):
            return theme.colours()[c]
        return None

    def texts(self, row: int) -> list[str]:
        return [c.shown(self.visible[row]) for c in self.columns]

    def arranged(self) -> Steps[Any]:
        records = list(self.records)
        if self.words:
            texts = self.search_texts
            records = yield from matching(records, self.words, self._text, texts)
        index, order = self.order
        if 0 <= index < len(self.columns):
            reverse = order == Qt.SortOrder.DescendingOrder
            records = yield from ordered(records, self.columns[index].value, reverse)
        return records

    def _text(self, record: Any) -> str:
        return "\t".join([c.shown(record) for c in self.columns]).casefold()


class _View(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAlternatingRowColors(True)
        self.empty_text = ""
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setSectionsClickable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Qt leaves Enter to the editor on macOS, and passes it on to a dialog.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.currentIndex().isValid():
                self.activated.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.model().rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colours()["muted"])
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                area = self.viewport().rect().adjusted(8, 0, -8, 0)
                painter.drawText(area, flags, self.empty_text)


class Table(Compound, Generic[R]):
    """Signals: `selected(record)` as the current row moves, `clicked(record)`, and
    `activated(record)` on Enter or a double click.

    A very long table keeps its old rows while it is `busy` filtering or sorting.
    """

    selected = Signal(object)
    clicked = Signal(object)
    activated = Signal(object)

    def __init__(
        self, columns: Sequence[Column[R]], filterable: bool = True, empty: str = ""
    ) -> None:
        super().__init__()
        self.empty = empty
        self._rearranging = False
        self._steps: Steps[R] | None = None
        self._wanted: R | None = None  # to be selected after the last step
        self._stepper = QTimer(self, singleShot=True, interval=1)
        self._stepper.timeout.connect(self._step)
        self._model = _Model(columns, self)
        self.view = _View()
        self.view.empty_text = empty
        self.view.setModel(self._model)
        # With the view's selection, the header visits every selected row as it paints.
        unselected = QItemSelectionModel(self._model, self)
        self.view.horizontalHeader().setSelectionModel(unselected)
        self.view.setAccessibleName(", ".join(c.title for c in columns))
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter")
        self.setLayout(column(self.filter, self.view, spacing=2))
        self.filter.setVisible(filterable)
        self.setFocusProxy(self.view)
        add_table_actions(self.view)
        self._fit_columns()
        self.filter.textChanged.connect(Debounce(self, 120, self._rearrange).poke)
        self.view.horizontalHeader().sortIndicatorChanged.connect(self._on_sort)
        self.view.selectionModel().currentRowChanged.connect(self._on_current)
        self.view.clicked.connect(self._on_clicked)
        self.view.activated.connect(self._on_activated)

    @property
    def busy(self) -> bool:
        return self._steps is not None

    def rows(self) -> list[R]:
        """The records that pass the filter, in the order shown."""
        return list(self._model.visible)

    def set_rows(self, records: Iterable[R]) -> None:
        self._model.records, self._model.search_texts = list(records), []
        self._rearrange()
        self._fit_columns()

    def set_columns(self, columns: Sequence[Column[R]]) -> None:
        """Also empties the table."""
        self.view.setAccessibleName(", ".join(c.title for c in columns))
        self._wanted = None
        self._model.beginResetModel()
        self._model.columns = columns
        self._model.records, self._model.visible = [], []
        self._model.endResetModel()
        self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.set_rows([])

    def add_rows(self, records: Iterable[R]) -> None:
        model, new = self._model, list(records)
        count = len(model.records)
        model.records += new
        if model.words or model.order[0] >= 0:
            self._rearrange()
        elif new:
            model.beginInsertRows(_ROOT, count, count + len(new) - 1)
            model.visible += new
            model.endInsertRows()
        if count < _MEASURED_ROWS:
            self._fit_columns()

    def refresh(self) -> None:
        """Repaint after records have changed in place."""
        self._model.search_texts = []
        self.view.viewport().update()

    def current(self) -> R | None:
        index = self.view.currentIndex()
        return self._model.visible[index.row()] if index.isValid() else None

    def select(self, record: R) -> None:
        """Make `record` current, clearing a filter that hides it."""
        self._wanted = record if self.busy else None
        if self.busy:
            return
        try:
            index = self._model.index(self._model.visible.index(record), 0)
        except ValueError:
            if self._model.words:
                self.filter.clear()
                self._rearrange()
                self.select(record)
            return
        self.view.setCurrentIndex(index)
        self.view.scrollTo(index)

    def _on_sort(self, index: int, order: Qt.SortOrder) -> None:
        self._model.order = (index, order)
        self._rearrange()

    def _rearrange(self) -> None:
        self._model.words = self.filter.text().casefold().split()
        self._steps = self._model.arranged()
        self._step()

    def _step(self) -> None:
        if self._steps is None:
            return
        try:
            next(self._steps)
        except StopIteration as end:
            self._steps = None
            self._show(end.value)
            if self._wanted is not None:
                self.select(self._wanted)
        else:
            self._stepper.start()

    def _show(self, visible: list[R]) -> None:
        model, current = self._model, self.current()
        scrolled = self.view.verticalScrollBar().value()
        model.beginResetModel()
        model.visible = visible
        model.endResetModel()
        self.view.empty_text = "Nothing matches." if model.records else self.empty
        if current is not None:
            self._rearranging = True
            for row, record in enumerate(model.visible):
                if record is current:
                    self.view.setCurrentIndex(model.index(row, 0))
            self._rearranging = False
        self.view.verticalScrollBar().setValue(scrolled)

    def _fit_columns(self) -> None:
        header, metrics = self.view.horizontalHeader(), self.fontMetrics()
        records = self._model.records
        sample = records[:_MEASURED_ROWS] + records[-5:]
        header.setStretchLastSection(not any(c.stretch for c in self._model.columns))
        for index, spec in enumerate(self._model.columns):
            widths = [metrics.horizontalAdvance(spec.shown(r)[:99]) for r in sample]
            content = max(widths, default=0) + (40 if spec.icon else 18)
            title = metrics.horizontalAdvance(spec.title) + 30
            mode = header.ResizeMode
            header.setSectionResizeMode(
                index, mode.Stretch if spec.stretch else mode.Interactive
            )
            if not spec.stretch:
                header.resizeSection(index, min(_MAX_WIDTH, max(content, title)))

    def _on_current(self, index: QModelIndex) -> None:
        if index.isValid() and not self._rearranging:
            self._wanted = None
            self.selected.emit(self._model.visible[index.row()])

    def _on_clicked(self, index: QModelIndex) -> None:
        self.clicked.emit(self._model.visible[index.row()])

    def _on_activated(self, index: QModelIndex) -> None:
        self.activated.emit(self._model.visible[index.row()])
