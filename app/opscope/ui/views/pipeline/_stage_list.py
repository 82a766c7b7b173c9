"""The list of a run's stages, with its filters."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QComboBox, QWidget

from opscope.pipeline import Stage
from opscope.ui.views.pipeline._marks import StageMark
from opscope.ui.widgets import Column, Table, column, row, tooltip

_MAX_FUNCTIONS = 2000


class StageList(QWidget):
    """Signals: `selected(Stage)`, and `function_changed()` from its function filter."""

    selected = Signal(object)
    function_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._stages: Sequence[Stage] = ()
        self._notable: list[Stage] = []  # those of them that changed the IR or failed
        self._marks: dict[int, StageMark] = {}
        self._changing: set[int] | None = None  # the stages that change the function
        self._extra: set[int] = set()  # asked for from elsewhere, though filtered out
        self._names: set[str] = set()
        self._main_function = ""
        self.table: Table[Stage] = Table(self._columns(), empty="No stages yet.")
        self.table.filter.setPlaceholderText("Filter passes")
        self.table.view.setSelectionMode(
            QAbstractItemView.SelectionMode.SingleSelection
        )
        self.table.view.setAccessibleName("Stages")
        self.changed_only = QCheckBox("Changed only")
        self.changed_only.setChecked(True)
        self.changed_only.setToolTip(
            tooltip("Hide the passes that left the IR as it was")
        )
        self.functions = QComboBox()
        self.functions.setAccessibleName("Function")
        self.functions.setToolTip(tooltip("Show only one function, and its passes"))
        self.functions.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.functions.addItem("All functions", "")
        filters = row(self.changed_only, self.functions)
        filters.setContentsMargins(4, 2, 0, 0)
        filters.setStretch(1, 1)
        self.setLayout(column(filters, self.table, spacing=2))
        self.setFocusProxy(self.table)
        self.changed_only.toggled.connect(self._on_filter)
        self.functions.activated.connect(self.function_changed)
        self.table.selected.connect(self.selected)

    @property
    def function(self) -> str:
        return str(self.functions.currentData())

    def mark(self, stage: Stage) -> StageMark | None:
        return self._marks.get(stage.index)

    def clear(self) -> None:
        self._stages, self._notable, self._marks, self._changing = (), [], {}, None
        self._extra, self._names = set(), set()
        self.functions.clear()
        self.functions.addItem("All functions", "")
        self.table.set_columns(self._columns())

    def set_stages(self, stages: Sequence[Stage]) -> None:
        """While a run grows, only its new stages are added."""
        old, self._stages = self._stages, stages
        count = len(old)
        self._main_function = next((s.function for s in stages[:500] if s.function), "")
        grew = count <= len(stages) and (not old or stages[count - 1] is old[-1])
        new = stages[count:] if grew else stages
        notable = _notable(new)
        self._notable = self._notable + notable if grew else notable
        if grew:
            self.table.add_rows(self._filtered(new, notable))
        else:
            self._refill()
        self.add_functions(map(attrgetter("function"), new))
        self._fit_numbers()

    def _fit_numbers(self) -> None:
        digits = len(str(len(self._stages)))
        self.table.view.setColumnWidth(
            0, self.fontMetrics().horizontalAdvance("0" * digits) + 16
        )

    def add_functions(self, names: Iterable[str]) -> None:
        for name in sorted(set(names) - self._names - {""}):
            if len(self._names) < _MAX_FUNCTIONS:
                self._names.add(name)
                self.functions.addItem(f"@{name}", name)
        width = self.functions.view().sizeHintForColumn(0) + 30
        self.functions.view().setMinimumWidth(min(width, 600))

    def set_changing(self, stages: set[int] | None) -> None:
        self._changing = stages
        self._on_filter()

    def set_marks(self, marks: Mapping[int, StageMark]) -> None:
        had_column, current = bool(self._marks), self.table.current()
        self._marks = dict(marks)
        if had_column != bool(marks):
            self.table.set_columns(self._columns())
            self._refill()
            if current:
                self.table.blockSignals(True)
                self.table.select(current)
                self.table.blockSignals(False)
        self.table.refresh()

    def select(self, stage: Stage) -> None:
        if not self._filtered([stage], _notable([stage])):
            self._extra.add(stage.index)
            self._refill()
        self.table.select(stage)

    def _on_filter(self) -> None:
        current = self.table.current()
        self._extra = {current.index} if current else set()
        self._refill()
        self.table.view.scrollTo(self.table.view.currentIndex())

    def _refill(self) -> None:
        self.table.set_rows(self._filtered(self._stages, self._notable))
        self._fit_numbers()

    def _filtered(self, stages: Sequence[Stage], notable: list[Stage]) -> list[Stage]:
        """`stages` are consecutive, and may be too many to test them one by one."""
        changed_only, changing = self.changed_only.isChecked(), self._changing
        if not stages or (changing is None and not changed_only):
            return list(stages)
        kept = {stage.index for stage in notable if changing is None or stage.failed}
        kept.update(self._extra, changing or ())
        if not changed_only:
            own = "", self.function
            return [s for s in stages if s.function in own or s.index in kept]
        first, last = stages[0].index, stages[-1].index
        return [stages[n - first] for n in sorted(kept) if first <= n <= last]

    def _columns(self) -> list[Column[Stage]]:
        columns: list[Column[Stage]] = [
            Column("#", lambda stage: stage.index, colour=lambda _: "muted"),
            Column(
                "Pass",
                self._name,
                icon=self._icon,
                colour=_colour,
                tip=_describe,
                stretch=True,
            ),
        ]
        if self._marks:
            columns.append(
                Column(
                    "Verdict",
                    lambda stage: mark.text if (mark := self.mark(stage)) else None,
                    tip=lambda stage: (
                        (m.tooltip or m.text) if (m := self.mark(stage)) else ""
                    ),
                )
            )
        return columns

    def _name(self, stage: Stage) -> str:
        """Most passes run on the kernel itself; only other functions are named."""
        other = stage.function not in ("", self._main_function)
        return f"{stage.label}  @{stage.function}" if other else stage.label

    def _icon(self, stage: Stage) -> str | None:
        if stage.failed:
            return "error"
        mark = self.mark(stage)
        return mark.level if mark else None


def _notable(stages: Sequence[Stage]) -> list[Stage]:
    return [stage for stage in stages if stage.changed or stage.failed]


def _colour(stage: Stage) -> str | None:
    return "error" if stage.failed else None if stage.changed else "muted"


def stage_result(stage: Stage) -> str:
    if stage.failed:
        return "failed"
    if not stage.has_input:
        return "unknown, as the log lacks its input"
    return "changed the IR" if stage.changed else "no change"


def _describe(stage: Stage) -> str:
    if not stage.pass_name:
        return "The input"
    where = f" on @{stage.function}" if stage.function else ""
    return f"{stage.label}{where}: {stage_result(stage)}"
