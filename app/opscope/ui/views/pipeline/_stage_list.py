"""The list of a run's stages, in phases that fold, with its filters."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QComboBox

from opscope.pipeline import Phase, Stage, group_phases
from opscope.ui.views.pipeline._marks import StageMark
from opscope.ui.widgets import Column, Compound, Table, column, row, tooltip

_MAX_FUNCTIONS = 2000
_MAX_GROUPED = 20_000  # stages; a longer log holds many compiles
_WIDTH_FOR_VERDICTS = 56  # characters; in less, the icon must do, and names come first
_WORST_FIRST = ("error", "ok", "note")

Row = Stage | Phase


class StageList(Compound):
    """Signals: `selected(Stage)`, `phase_selected(Phase)`, and `function_changed()`."""

    selected = Signal(object)
    phase_selected = Signal(object)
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
        self._phases: tuple[Phase, ...] = ()
        self._unfolded: set[Phase] = set()
        self.table: Table[Row] = Table(self._columns(), empty="No stages yet.")
        self.table.view.horizontalHeader().hide()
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
        self.table.selected.connect(self._on_selected)
        self.table.clicked.connect(self._toggle)
        self.table.activated.connect(self._toggle)
        self.table.filter.textChanged.connect(self._on_text)

    @property
    def function(self) -> str:
        return str(self.functions.currentData())

    def mark(self, stage: Stage) -> StageMark | None:
        return self._marks.get(stage.index)

    def phase_of(self, stage: Stage) -> Phase | None:
        return next((p for p in self._phases if stage.index in p.stages), None)

    def clear(self) -> None:
        self._phases, self._unfolded = (), set()
        self._stages, self._notable, self._marks, self._changing = (), [], {}, None
        self._extra, self._names = set(), set()
        self.functions.clear()
        self.functions.addItem("All functions", "")
        self.table.set_columns(self._columns())

    def set_stages(self, stages: Sequence[Stage], finished: bool) -> None:
        """While a run grows, only its new stages are added."""
        old, self._stages = self._stages, stages
        count = len(old)
        self._main_function = next((s.function for s in stages[:500] if s.function), "")
        grew = count <= len(stages) and (not old or stages[count - 1] is old[-1])
        new = stages[count:] if grew else stages
        notable = _notable(new)
        self._notable = self._notable + notable if grew else notable
        if finished and len(stages) <= _MAX_GROUPED:
            phases = group_phases(stages)
            self._phases = phases * (len(phases) > 2)  # more than input and the rest
            current = self.table.current()
            self._unfolded |= {p for p in phases if _is_in(current, p)}
        if grew and not self._phases:
            self.table.add_rows(self._filtered(new, notable))
        else:
            self._refill()
        self.add_functions(map(attrgetter("function"), new))
        self._fit_columns()

    def _fit_columns(self) -> None:
        view, metrics = self.table.view, self.fontMetrics()
        digits = len(str(len(self._stages)))
        view.setColumnWidth(0, metrics.horizontalAdvance("0" * digits) + 14)
        view.setColumnWidth(2, metrics.horizontalAdvance("mismatch") + 14)
        narrow = self.width() < _WIDTH_FOR_VERDICTS * metrics.averageCharWidth()
        view.setColumnHidden(2, narrow or not self._marks)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()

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
        self._marks = dict(marks)
        self._fit_columns()
        self.table.refresh()

    def select(self, stage: Stage) -> None:
        hidden = not self._filtered([stage], _notable([stage]))
        phase = self.phase_of(stage)
        if hidden or (phase and phase not in self._unfolded):
            self._extra.update([stage.index] * hidden)
            self._unfolded = {phase} if phase else set()
            self._refill()
        self.table.select(stage)

    def _on_selected(self, chosen: Row) -> None:
        signal = self.phase_selected if isinstance(chosen, Phase) else self.selected
        signal.emit(chosen)

    def _toggle(self, chosen: Row) -> None:
        if isinstance(chosen, Phase):
            self._unfolded ^= {chosen}
            self._refill()

    def _on_text(self) -> None:
        if self._phases:
            self._refill()

    def _on_filter(self) -> None:
        current = self.table.current()
        self._extra = {current.index} if isinstance(current, Stage) else set()
        self._refill()
        self.table.view.scrollTo(self.table.view.currentIndex())

    def _refill(self) -> None:
        stages = self._filtered(self._stages, self._notable)
        rows: list[Row] = []
        # What is typed is sought in folded phases too.
        for phase in () if self.table.filter.text() else self._phases:
            if own := [stage for stage in stages if stage.index in phase.stages]:
                rows += [phase, *own * (phase in self._unfolded)]
        self.table.set_rows(rows or stages)
        self._fit_columns()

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

    def _columns(self) -> list[Column[Row]]:
        return [
            Column("#", self._number, colour=lambda _: "muted"),
            Column(
                "Pass",
                self._name,
                icon=self._icon,
                colour=_colour,
                tip=self._tip,
                stretch=True,
            ),
            Column(
                "Verdict",
                lambda each: mark.text if (mark := self._mark(each)) else None,
                tip=lambda each: mark.tooltip if (mark := self._mark(each)) else "",
            ),
        ]

    def _number(self, each: Row) -> int | str:
        return "▸▾"[each in self._unfolded] if isinstance(each, Phase) else each.index

    def _name(self, each: Row) -> str:
        """Most passes run on the kernel itself; only other functions are named."""
        if isinstance(each, Phase):
            return each.name
        other = each.function not in ("", self._main_function)
        return f"{each.label}  @{each.function}" if other else each.label

    def _mark(self, each: Row) -> StageMark | None:
        """A phase has that of its worst stage, or of the last of the like."""
        if isinstance(each, Stage):
            return self.mark(each)
        marks = filter(None, map(self._marks.get, reversed(each.stages)))
        return min(marks, key=lambda mark: _WORST_FIRST.index(mark.level), default=None)

    def _tip(self, each: Row) -> str:
        mark = self._mark(each)
        return f"{_describe(each)}\n{mark.tooltip}" if mark else _describe(each)

    def _icon(self, each: Row) -> str | None:
        last = self._stages[each.stages[-1]] if isinstance(each, Phase) else each
        mark = self._mark(each)
        return "error" if last.failed else mark.level if mark else None


def _is_in(each: Row | None, phase: Phase) -> bool:
    return isinstance(each, Stage) and each.index in phase.stages


def _notable(stages: Sequence[Stage]) -> list[Stage]:
    return [stage for stage in stages if stage.changed or stage.failed]


def _colour(stage: Row) -> str | None:
    if isinstance(stage, Phase):
        return "accent"
    return "error" if stage.failed else None if stage.changed else "muted"


def stage_result(stage: Stage) -> str:
    if stage.failed:
        return "failed"
    if not stage.has_input:
        return "unknown, as the log lacks its input"
    return "changed the IR" if stage.changed else "no change"


def _describe(stage: Row) -> str:
    if isinstance(stage, Phase):
        return stage.summary
    if not stage.pass_name:
        return "The input"
    where = f" on @{stage.function}" if stage.function else ""
    return f"{stage.label}{where}: {stage_result(stage)}"
