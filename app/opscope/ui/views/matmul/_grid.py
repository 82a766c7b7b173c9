"""The grid of results: shapes down, types across."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
)

from opscope.tools.matmul import STATUS_WORDS, MatmulCase, MatmulResult
from opscope.ui.theme import colours, icon
from opscope.ui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_SEVERITY = {
    "passed": "ok",
    "mismatch": "error",
    "cannot-compile": "warning",
    "run-error": "error",
}


def times(result: MatmulResult) -> tuple[str, str]:
    """The compile and the run time."""
    milliseconds = result.run_seconds * 1000
    decimals = 2 if milliseconds < 10 else 0
    return f"{result.compile_seconds:.2f} s", f"{milliseconds:,.{decimals}f} ms"


class ResultGrid(QAbstractTableModel):
    """A cell is one case: not run, `waiting`, or with its entry in `results`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cases: Sequence[MatmulCase] = ()
        self.results: dict[MatmulCase, MatmulResult] = {}
        self.waiting: set[MatmulCase] = set()
        self._rows: list[str] = []
        self._columns: list[str] = []
        self._places: dict[MatmulCase, tuple[int, int]] = {}
        self._cells: dict[tuple[int, int], MatmulCase] = {}

    def set_cases(self, cases: Sequence[MatmulCase]) -> None:
        """The results of the cases that stay are kept."""
        self.beginResetModel()
        rows: dict[str, int] = {}
        columns: dict[str, int] = {}
        # MX is always transposed, which is no reason to give it rows of its own.
        flipped = any(case.transpose_rhs and not case.types.scaled for case in cases)
        self._places = {
            case: (
                rows.setdefault(_row_title(case, flipped), len(rows)),
                columns.setdefault(str(case.types), len(columns)),
            )
            for case in cases
        }
        self._cells = {place: case for case, place in self._places.items()}
        self.cases, self._rows, self._columns = cases, list(rows), list(columns)
        self.results = {c: r for c, r in self.results.items() if c in self._places}
        self.endResetModel()

    def set_waiting(self, cases: Sequence[MatmulCase]) -> None:
        self.waiting = set(cases)
        self.results = {c: r for c, r in self.results.items() if c not in self.waiting}
        last = self.index(self.rowCount() - 1, self.columnCount() - 1)
        self.dataChanged.emit(self.index(0, 0), last)

    def add_result(self, result: MatmulResult) -> None:
        self.waiting.discard(result.case)
        self.results[result.case] = result
        index = self.index_of(result.case)
        self.dataChanged.emit(index, index)

    def case_at(self, index: Index) -> MatmulCase | None:
        return self._cells.get((index.row(), index.column()))

    def index_of(self, case: MatmulCase) -> QModelIndex:
        return self.index(*self._places[case])

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        titles = self._columns if across else self._rows
        if role == Role.DisplayRole and 0 <= section < len(titles):
            return titles[section]
        if role == Role.ToolTipRole:
            return "Input : accumulator" if across else "M x K x N, and the variant"
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        case = self.case_at(index)
        if case is None:
            return None
        result = self.results.get(case)
        if role in (Role.DisplayRole, Role.AccessibleTextRole):
            if not result:
                return "waiting…" if case in self.waiting else "not run"
            if result.passed and role == Role.DisplayRole:
                return " · ".join(times(result))
            return STATUS_WORDS[result.status]
        if role == Role.ToolTipRole:
            return tooltip(f"{case.name}\n{result.message if result else ''}".strip())
        if role == Role.DecorationRole and result:
            return icon(_SEVERITY[result.status])
        if role == Role.ForegroundRole and not (result and result.passed):
            return colours()[_SEVERITY[result.status] if result else "muted"]
        return None


def _row_title(case: MatmulCase, flipped: bool) -> str:
    parts = (
        f"{case.shape}{' + C' * case.accumulate}",
        "transposed" * (flipped and case.transpose_rhs),
        f"dynamic {case.dynamic}" * bool(case.dynamic),
        case.tiling.name * (case.tiling.name != "default"),
    )
    return ", ".join(filter(None, parts))
