"""The Passes view: a run's stages by phase, beside what the selected one changed."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from opscope.base import Task
from opscope.pipeline import Phase, PipelineRun, Stage, stages_changing
from opscope.ui.model import KernelSubject
from opscope.ui.views import View
from opscope.ui.views.pipeline import _stage_actions as actions
from opscope.ui.views.pipeline._code_tabs import CodeTabs
from opscope.ui.views.pipeline._errors_page import ErrorsPage
from opscope.ui.views.pipeline._lineage import Lineage
from opscope.ui.views.pipeline._marks import mark_for
from opscope.ui.views.pipeline._op_counts_page import OpCountsPage
from opscope.ui.views.pipeline._page import over_runs
from opscope.ui.views.pipeline._run_chooser import RunChooser
from opscope.ui.views.pipeline._search_page import SearchPage
from opscope.ui.views.pipeline._stage_list import StageList
from opscope.ui.widgets import Debounce, Details, DetailsView, button, column

if TYPE_CHECKING:
    from opscope.reports import Section

_LOOKED_THROUGH = 20_000  # stages; more than any one compile has


class PassesView(View):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        self.run: PipelineRun | None = None
        self.current_stage: Stage | None = None
        self._last_seen: Stage | None = None
        self._run_count = -1
        self.details = DetailsView()
        self.runs, self.stages = RunChooser(subject), StageList()
        self.tabs = CodeTabs(self.services)
        self.lineage = Lineage(subject, self.tabs)
        self.errors = ErrorsPage(subject)
        self.op_counts = OpCountsPage(self.services)
        self.searching = SearchPage(self.services)
        self.overviews = QStackedWidget()
        self.overviews.hide()
        self.toggles = {
            self.errors: self._toggle("Errors", self.errors),
            self.op_counts: self._toggle("Op counts", self.op_counts),
            self.searching: self._toggle("Search", self.searching),
        }
        self._arrange()
        self._connect()
        self._show_run()

    def _toggle(self, title: str, page: QWidget) -> QWidget:
        tip = f"Show or hide the {title.lower()} of all stages, below the IR"
        toggle = button(title, functools.partial(self._on_toggled, page), tip=tip)
        toggle.setFlat(True)
        self.tabs.corner.addWidget(toggle)
        self.overviews.addWidget(page)
        return toggle

    def _arrange(self) -> None:
        stages, code = QWidget(), QWidget()
        stages.setLayout(column(self.runs, self.stages, spacing=0))
        stages.setMinimumWidth(260)
        code.setLayout(column(self.tabs, self.tabs.caption, spacing=0))
        splitter = QSplitter(childrenCollapsible=False)
        for parts, sizes in (
            ((stages, self.details), [3000, 1000]),
            ((code, self.overviews), [2000, 1000]),
        ):
            half = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
            for part in parts:
                half.addWidget(part)
            half.setSizes(sizes)
            splitter.addWidget(half)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([310, 600])
        self.setLayout(column(splitter))
        self.setFocusProxy(self.stages)

    def _connect(self) -> None:
        self.stages.selected.connect(self._on_stage)
        self.stages.phase_selected.connect(self._on_phase)
        self.stages.function_changed.connect(self._on_function)
        self.op_counts.stage_clicked.connect(self.selection.select_stage)
        self.searching.stage_chosen.connect(self._on_found)
        self.searching.pattern_changed.connect(self.tabs.highlight)
        self.tabs.times.pass_activated.connect(self.stages.table.filter.setText)
        self.tabs.diff.loaded.connect(self._offer_functions)
        self.tabs.ir.loaded.connect(self._offer_functions)
        self.tabs.diff.add_shortcuts(self)
        for text, slot in (
            ("Open IR in an editor", self._open_in_editor),
            ("Pin as left side", self.tabs.pin_shown),
        ):
            action = QAction(text, self)
            action.triggered.connect(slot)
            self.stages.table.view.addAction(action)
        self.subject.run_changed.connect(self._show_run)
        self.subject.verdicts_changed.connect(Debounce(self, 0, self._show_marks).poke)
        self.selection.stage_changed.connect(self._follow_selection)

    def show_overview(self, page: QWidget) -> None:
        self.overviews.setCurrentWidget(page)
        self.overviews.show()

    def search(self) -> bool:
        self.show_overview(self.searching)
        self.searching.query.setFocus()
        self.searching.query.selectAll()
        return True

    def section(self) -> "Callable[[Task], Section] | None":
        from opscope.reports import compile_section

        run, case, settings = self.run, self.subject.case, self.services.settings
        if self.subject.result or run is None or self.subject.growing:
            return None
        return lambda task: compile_section(run, case, settings=settings, task=task)

    def _on_toggled(self, page: QWidget) -> None:
        if page.isVisible():
            self.overviews.hide()
        else:
            self.show_overview(page)
            page.setFocus()

    def _show_run(self) -> None:
        subject = self.subject
        self._last_seen = self.current_stage or self._last_seen
        run = self.run = subject.run
        if subject.run_count != self._run_count:
            self._run_count, self.current_stage = subject.run_count, None
            self.stages.clear()
            self.tabs.clear_stage()
        finished = None if subject.growing else run
        for page in (self.tabs.times, self.op_counts, self.searching):
            page.set_run(finished)
        self.runs.refresh()
        self.stages.set_stages(run.stages if run else (), finished is not None)
        self._show_marks()
        if finished and self.selection.stage is not None:
            self._follow_selection()
        elif finished and finished.stages:
            chosen = finished.failed_stage or self.current_stage
            self.stages.select(chosen or _likely_choice(finished, self._last_seen))

    def _show_marks(self) -> None:
        verdicts = self.subject.verdicts
        self.stages.set_marks({each.index: mark_for(each) for each in verdicts})
        self.toggles[self.errors].setVisible(bool(verdicts))
        self._inspect_stage()

    def _follow_selection(self) -> None:
        index = self.selection.stage
        if self.run and index is not None and index < len(self.run.stages):
            self.tabs.show_code()
            self.stages.select(self.run.stages[index])

    def _on_stage(self, stage: Stage) -> None:
        assert self.run
        self.current_stage = stage
        self.tabs.show_stage(self.run, stage, self.stages.function)
        self.op_counts.set_stage(stage.index)
        if self.selection.stage != stage.index:
            self.selection.select_stage(stage.index)
        self._inspect_stage()

    def _on_phase(self, phase: Phase) -> None:
        stages = f"{phase.stages[0]} to {phase.stages[-1]}"
        self.inspect(Details(phase.name, [("Stages", stages)], phase.summary))

    def _inspect_stage(self) -> None:
        if self.run and (stage := self.current_stage):
            links = [
                ("Open this IR in an editor", self._open_in_editor),
                *self.errors.links(stage.index),
            ]
            phase, mark = self.stages.phase_of(stage), self.stages.mark(stage)
            self.inspect(actions.details(self.run, stage, phase, mark, links))
        else:
            self.inspect(None)

    def _open_in_editor(self) -> None:
        if self.run and self.current_stage:
            actions.open_in_editor(self.subject, self.run, self.current_stage)

    def _on_found(self, index: int) -> None:
        self.selection.select_stage(index)
        self.tabs.show_code(seek_match=True)

    def _offer_functions(self) -> None:
        for page in (self.tabs.diff, self.tabs.ir):
            self.stages.add_functions(page.view.document.listings[-1].functions)

    def _on_function(self) -> None:
        self.services.jobs.abandon(self.stages)
        self.stages.set_changing(None)
        if self.run and self.stages.function:
            self.services.jobs.start(
                f"Following @{self.stages.function}",
                over_runs(stages_changing, self.run, self.stages.function),
                owner=self.stages,
                on_done=self.stages.set_changing,
            )
        if self.current_stage:
            self._on_stage(self.current_stage)


def _likely_choice(run: PipelineRun, last: Stage | None) -> Stage:
    """After an edit, the pass that was being looked at; else the first change."""
    changed = [s for s in run.stages[:_LOOKED_THROUGH] if s.changed and s.pass_name]
    if last and (same := [stage for stage in changed if stage.label == last.label]):
        return min(same, key=lambda stage: abs(stage.index - last.index))
    return next(iter(changed), run.stages[0])
