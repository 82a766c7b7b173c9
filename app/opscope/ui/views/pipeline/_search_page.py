"""Searching all stages: where something first appears, and where it vanishes."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit

from opscope.pipeline import PipelineRun, SearchResult, search_pattern, search_stages
from opscope.ui.model import (
    Services,
)
from opscope.ui.views.pipeline._page import RunPage, over_runs
from opscope.ui.widgets import Column, Debounce, Table, column, label, row

_Step = tuple[int, int, int]  # the stage, and the count before and after it


class SearchPage(RunPage):
    """Signals: `pattern_changed(pattern or None)` and `stage_chosen(index)`."""

    pattern_changed = Signal(object)
    stage_chosen = Signal(int)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.query = QLineEdit(
            placeholderText="An op or any text", clearButtonEnabled=True
        )
        self.query.setAccessibleName("Search all stages")
        self.whole_word = QCheckBox("Whole words")
        self.answer = label(wrap=True)
        self.table: Table[_Step] = Table(
            [
                Column("#", lambda step: step[0]),
                Column("Pass", self._pass_name, stretch=True),
                Column("Matches", lambda step: step[2], text=_change),
            ],
            filterable=False,
            empty="The stages that change the number of matches are listed here.",
        )
        form = column(row(self.query, self.whole_word), self.answer, None, margin=6)
        layout = row(form, self.table)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.query)
        pause = Debounce(self, 250, self._search)
        self.query.textChanged.connect(pause.poke)
        self.query.returnPressed.connect(self._on_return)
        self.whole_word.toggled.connect(self._search)
        self.table.selected.connect(self._on_step)

    def clear(self) -> None:
        self.table.set_rows([])
        self.answer.setText("")

    def load(self, run: PipelineRun) -> None:
        self._search()

    def _search(self) -> None:
        query, whole_word = self.query.text().strip(), self.whole_word.isChecked()
        self.services.jobs.abandon(self)
        self.clear()
        self.pattern_changed.emit(search_pattern(query, whole_word) if query else None)
        if query and self.run:
            self.answer.setText("Searching…")
            self.services.jobs.start(
                "Searching the stages",
                over_runs(search_stages, self.run, query, whole_word),
                owner=self,
                on_done=self._on_found,
                key="search",
            )

    def _on_found(self, found: SearchResult) -> None:
        assert self.run
        self.answer.setText(found.describe(self.run))
        self.table.set_rows(found.steps)

    def _on_return(self) -> None:
        if steps := self.table.rows():
            current = self.table.current()
            at = steps.index(current) + 1 if current else 0
            self.table.select(steps[at % len(steps)])

    def _on_step(self, step: _Step) -> None:
        self.stage_chosen.emit(step[0])

    def _pass_name(self, step: _Step) -> str:
        return self.run.stages[step[0]].label if self.run else ""


def _change(step: _Step) -> str:
    _, old, new = step
    event = ", appears" if not old else ", vanishes" if not new else ""
    return f"{old:,} → {new:,}{event}"
