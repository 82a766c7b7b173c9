"""The Pipeline tab: runs a compile or opens a log, and links all that shows it."""

import dataclasses
import functools
import gc
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QWidget

from opscope.base import OpscopeError, Task
from opscope.pipeline import PipelineRun, Stage, stages_changing
from opscope.ui.jobs import Job
from opscope.ui.shell import TextView, View, Workbench
from opscope.ui.views.pipeline._comparison import ComparisonView
from opscope.ui.views.pipeline._lineage import LineagePage
from opscope.ui.views.pipeline._marks import StageMark
from opscope.ui.views.pipeline._op_counts_page import OpCountsPage
from opscope.ui.views.pipeline._page import over_runs
from opscope.ui.views.pipeline._run_header import RunHeader
from opscope.ui.views.pipeline._search_page import SearchPage
from opscope.ui.views.pipeline._stage_actions import StageActions
from opscope.ui.views.pipeline._stage_list import StageList
from opscope.ui.views.pipeline._stage_tabs import StageTabs
from opscope.ui.widgets import Banner, Details, EmptyState, column

_MANY_STAGES = 20_000  # more than any one compile has


class PipelinePanel(View):
    """Signals: `run_changed(run)` and `stage_selected(index)`.

    The run is one that has ended, or None as soon as the one on show is taken away.
    """

    run_changed = Signal(object)
    stage_selected = Signal(int)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench, "Pipeline")
        self.run: PipelineRun | None = None
        self.current_stage: Stage | None = None
        self._job: Job | None = None
        self._last_choice: tuple[Path, Stage] | None = None
        self._source_edited = False
        self._details: Details | None = None
        self.header = RunHeader()
        self.banner = Banner()
        self.stages = StageList()
        self.tabs = StageTabs(workbench)
        self.source = LineagePage(workbench, (self.tabs.diff, self.tabs.ir))
        self.op_counts = OpCountsPage(workbench)
        self.search = SearchPage(workbench)
        self.overviews = QTabWidget(documentMode=True)
        self.overviews.addTab(self.source, "Source")
        self.overviews.addTab(self.op_counts, "Op counts")
        self.overviews.addTab(self.search, "Search")
        self._actions = StageActions(self)
        self._arrange()
        self._connect()
        self._clear()

    def _arrange(self) -> None:
        self._right = QSplitter(Qt.Orientation.Vertical)
        self._right.addWidget(self.tabs)
        self._right.addWidget(self.overviews)
        self._right.setCollapsible(0, False)
        self._right.setSizes([2000, 1000])
        splitter = QSplitter()
        splitter.addWidget(self.stages)
        splitter.addWidget(self._right)
        splitter.setCollapsible(1, False)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([265, 600])
        self._empty = EmptyState(
            "No stages yet", "Open an MLIR file and press Compile, or open a dump log."
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self._empty)
        self._stack.addWidget(splitter)
        layout = column(self.header, self.banner, self._stack, spacing=0)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.stages)

    def _connect(self) -> None:
        self.header.run_chosen.connect(self.show_run)
        self.header.comparison_chosen.connect(self._compare_with)
        self.stages.selected.connect(self._on_stage)
        self.stages.table.clicked.connect(self._on_stage_clicked)
        self.stages.function_changed.connect(self._on_function)
        self.op_counts.stage_clicked.connect(self.select_stage)
        self.search.stage_chosen.connect(self._on_found)
        self.search.pattern_changed.connect(self.tabs.highlight)
        self.tabs.memory.line_selected.connect(self.source.select_line)
        self.tabs.memory.line_activated.connect(self.workbench.open_source)
        self.tabs.times.pass_activated.connect(self.stages.table.filter.setText)
        self.tabs.memory.inspected.connect(self.inspect)
        self.tabs.diff.loaded.connect(self._offer_functions)
        self.tabs.ir.loaded.connect(self._offer_functions)
        self.tabs.diff.add_shortcuts(self)
        self.workbench.text_edited.connect(self._on_text_edited)
        self.workbench.cursor_line_changed.connect(self._on_cursor_line)
        self.workbench.actions_["edit.find"].triggered.connect(self._on_find)

    def start(
        self, title: str, path: Path, work: Callable[[Task], PipelineRun]
    ) -> None:
        """Show the stages of `work` as they arrive."""
        self._clear()
        self.header.show_pending(path.name)
        self.header.set_status(f"{title}…")
        self._stack.setCurrentIndex(1)
        self._job = self.workbench.jobs.start(
            title,
            work,
            owner=self,
            key="run",
            on_partial=self._grow,
            on_done=self._finish,
            on_error=self._on_error,
            on_finished=self._on_job_ended,
        )
        self._job.changed.connect(self._show_progress)

    def show_run(self, run: PipelineRun) -> None:
        """Show a finished run, in place of any that is under way."""
        if self._job:
            self._job.abandon()
        self._job = None
        if run is not self.run:
            self._clear()
            self._finish(run)

    def select_stage(self, index: int) -> None:
        if self.run:
            self.tabs.show_code()
            self.stages.select(self.run.stages[index])

    def show_lineage(self, path: Path, line: int) -> None:
        self.tabs.show_code()
        self.show_overview(self.source)
        self.source.select_line(path, line)

    def follows(self, view: TextView) -> bool:
        """Whether the lines of an editor are those that the run's locations mean."""
        run = self.run
        return bool(run and run.options and run.source == view.path) and (
            not self._source_edited
        )

    def set_marks(self, marks: Mapping[int, StageMark]) -> None:
        self.stages.set_marks(marks)
        if self.inspected is self._details:
            self._inspect_stage()

    def add_overview(self, title: str, widget: QWidget) -> None:
        self.overviews.addTab(widget, title)

    def show_overview(self, widget: QWidget) -> None:
        self.overviews.setCurrentWidget(widget)
        if not self._right.sizes()[1]:
            self._right.setSizes([2000, 1000])

    def add_stage_action(self, action: QAction) -> None:
        """For the stage list's context menu; it acts on `current_stage`."""
        self.stages.table.view.addAction(action)

    def closed(self) -> None:
        self.header.forget_runs()
        self._clear()

    def _clear(self) -> None:
        if self.run and self.current_stage:
            self._last_choice = self.run.source, self.current_stage
        self.run = self.current_stage = None
        self._source_edited = False
        self.banner.hide()
        self.stages.clear()
        self.tabs.clear_stage()
        self.source.set_run(None)
        self._set_pages(None)
        self.workbench.problems.set(self, ())
        self.inspect(None)
        self.run_changed.emit(None)

    def _set_pages(self, run: PipelineRun | None) -> None:
        for page in (self.tabs, self.op_counts, self.search):
            page.set_run(run)

    def _grow(self, run: PipelineRun) -> None:
        if self.run is None:
            self.source.set_run(run)
            self.source_path = run.source if run.options else None
        self.run = run
        self._stack.setCurrentIndex(1)
        self.stages.set_stages(run.stages)

    def _show_progress(self) -> None:
        if self._job and self._job.running and self.run:
            running = self._job.progress[2] if self.run.options else "reading the log"
            self.header.set_status(
                f"{len(self.run.stages):,} stages so far: {running}…"
            )

    def _finish(self, run: PipelineRun) -> None:
        if len(run.stages) > _MANY_STAGES:
            gc.freeze()  # a collection that visits them all would stall the window
        self._grow(run)
        self.header.show_run(run)
        self._set_pages(run)
        self.workbench.problems.set(self, run.problems)
        self._actions.show_outcome(run)
        if run.stages and (run.failed_stage or not self.stages.table.current()):
            self.stages.select(run.failed_stage or self._likely_choice(run))
        self._inspect_stage()
        self.run_changed.emit(run)

    def _likely_choice(self, run: PipelineRun) -> Stage:
        """After an edit, the pass that was being looked at; else the first change."""
        first = run.stages[:_MANY_STAGES]
        changed = [stage for stage in first if stage.changed and stage.pass_name]
        if self._last_choice and self._last_choice[0] == run.source:
            last = self._last_choice[1]
            if same := [stage for stage in changed if stage.label == last.label]:
                return min(same, key=lambda stage: abs(stage.index - last.index))
        return next(iter(changed), run.stages[0])

    def _on_error(self, error: OpscopeError) -> None:
        self._clear()
        self._stack.setCurrentIndex(0)
        self.header.set_status("")
        self._actions.show_error(error)

    def _on_job_ended(self) -> None:
        job, self._job = self._job, None
        if job and job.state == "cancelled":
            running = f" in {job.progress[2]}" if self.run and self.run.options else ""
            if self.run:
                self._finish(
                    dataclasses.replace(self.run, message=f"Cancelled{running}")
                )
            else:
                self.header.set_status("Cancelled", "cancel")

    def _on_stage(self, stage: Stage) -> None:
        assert self.run
        self.current_stage = stage
        self.tabs.show_stage(self.run, stage, self.stages.function)
        self.op_counts.set_stage(stage.index)
        self._inspect_stage()
        self.stage_selected.emit(stage.index)

    def _on_stage_clicked(self) -> None:
        self.tabs.show_code()
        self._inspect_stage()

    def _inspect_stage(self) -> None:
        if self.run and (stage := self.current_stage):
            mark = self.stages.mark(stage)
            self._details = self._actions.details(self.run, stage, mark)
            self.inspect(self._details)

    def _on_found(self, index: int) -> None:
        self.select_stage(index)
        self.tabs.show_code(seek_match=True)

    def _on_find(self) -> None:
        if self.isVisible():
            self.show_overview(self.search)
            self.search.query.setFocus()
            self.search.query.selectAll()

    def _offer_functions(self) -> None:
        for page in (self.tabs.diff, self.tabs.ir):
            self.stages.add_functions(page.view.document.listings[-1].functions)

    def _on_function(self) -> None:
        self.workbench.jobs.abandon(self.stages)
        self.stages.set_changing(None)
        if self.run and self.stages.function:
            self.workbench.jobs.start(
                f"Following @{self.stages.function}",
                over_runs(stages_changing, self.run, self.stages.function),
                owner=self.stages,
                on_done=self.stages.set_changing,
            )
        if self.current_stage:
            self._on_stage(self.current_stage)

    def _compare_with(self, other: PipelineRun) -> None:
        assert self.run
        runs = other, self.run
        names = self.header.name_of(other), self.header.name_of(self.run)
        view = functools.partial(ComparisonView, self.workbench, runs, names)
        self.workbench.show_view(("comparison", *runs), view)

    def _on_text_edited(self, view: TextView) -> None:
        if self.run and self.run.options and self.run.source == view.path:
            edited = view.text() != self.run.source_text
            if edited != self._source_edited and not self._job:
                self._actions.show_status(self.run, edited)
                # Their lines no longer fit the text.
                self.workbench.problems.set(self, () if edited else self.run.problems)
            self._source_edited = edited

    def _on_cursor_line(self, view: TextView, line: int) -> None:
        if self.follows(view):
            self.source.select_line(view.path, line)
