"""The Execution view. The kernel runs again for it, once it is looked at."""

import functools
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QMenu,
    QPushButton,
    QSplitter,
    QStackedLayout,
    QTabWidget,
    QWidget,
)

from opscope.base import OpscopeError, Task
from opscope.check import Result
from opscope.chip import Hazard
from opscope.tools.trace import (
    STEP_UNITS,
    Execution,
    Region,
    chain_of,
    next_of,
    trace_check,
    write_perfetto,
)
from opscope.ui.model import KernelSubject
from opscope.ui.views import View
from opscope.ui.views._sites import OutputElement
from opscope.ui.views.execution._buffers import BuffersPage
from opscope.ui.views.execution._instruction import InstructionPage
from opscope.ui.views.execution._lanes import Lanes
from opscope.ui.views.execution._time import TimePage
from opscope.ui.views.execution._timeline import Timeline
from opscope.ui.views.execution._why import WhyPage
from opscope.ui.widgets import ElidedLabel, EmptyState, button, column, icon_button, row


class ExecutionView(View):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        self.run: Execution | None = None
        self.step = 0
        self._result: Result | None = None  # that was last asked to be traced
        self.timeline, self.caption = Timeline(), ElidedLabel(role="muted")
        self.instruction, self.buffers = InstructionPage(subject), BuffersPage(subject)
        self.why, self.time, self.pages = WhyPage(), TimePage(subject), QTabWidget()
        self.pages.setDocumentMode(True)
        self.pages.setAccessibleName("About the step")
        for title, page in (
            ("Instruction", self.instruction),
            ("Buffers", self.buffers),
            ("Why", self.why),
            ("Time", self.time),
        ):
            self.pages.addTab(page, title)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.timeline)
        splitter.addWidget(self.pages)
        splitter.setSizes([900, 1100])
        content, self.empty = QWidget(), EmptyState("")
        content.setLayout(column(self._controls(), self.caption, splitter, spacing=2))
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.empty)
        self._stack.addWidget(content)
        self.setFocusProxy(self.timeline)
        self.timeline.picked.connect(self.go_to)
        self.timeline.stepped.connect(self.move_by)
        self.pages.currentChanged.connect(self._show_page)
        for page in (self.buffers, self.why, self.time):
            page.step_wanted.connect(self.go_to)
        self.buffers.why_wanted.connect(self._explain_buffer)
        subject.result_changed.connect(self._catch_up)
        self.selection.line_changed.connect(self._on_line)
        subject.step_wanted.connect(self._catch_up)

    def _controls(self) -> Any:
        self.unit = QComboBox()
        self.unit.addItems([f"by {unit}" for unit in STEP_UNITS])
        self.unit.setAccessibleName("How far a step goes")
        self.targets = QMenu(self)
        self.targets.addAction(
            "The Selected Line's Next Turn", lambda: self.run_to_line(1)
        )
        self.targets.addAction(
            "The Selected Line's Last Turn", lambda: self.run_to_line(-1)
        )
        self.targets.addAction("The Next Hazard", self.run_to_hazard)
        if self.subject.kind != "operator":
            self.targets.addSeparator()
            self.targets.addAction(
                "The Stage Selected in Passes",
                lambda: self._trace(self.selection.stage),
            )
            self.targets.addAction("The Last Stage", self._trace)
        run_to = QPushButton("Run to")
        run_to.setMenu(self.targets)
        return row(
            button(
                "Back",
                lambda: self.move_by(-1),
                tip="One step back on this core (Left)",
            ),
            button(
                "Step", lambda: self.move_by(1), tip="One step on, on this core (Right)"
            ),
            self.unit,
            run_to,
            None,
            button("All cores", self.timeline.show_all_cores),
            button("This core", self._show_core),
            icon_button("export", self._export, "Save the timeline for Perfetto"),
            margin=2,
            spacing=4,
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    # Moving

    def go_to(self, step: int, shows_line: bool = True) -> None:
        assert self.run
        self.step = self.timeline.marks.step = step
        site = self.run.steps.place(step)
        if shows_line and site.path and site.line and not self.subject.edited:
            self.selection.select_line(site.path, site.line, self)
        self._light((site.path, site.line))
        self.timeline.reveal(step)
        self._show_page()

    def move_by(self, way: int) -> None:
        if self.run:
            unit = STEP_UNITS[self.unit.currentIndex()]
            self._go_if(
                self.run.steps.after(self.step, unit, way),
                f"This core has no other {unit} that way.",
            )

    def run_to_line(self, way: int) -> None:
        self._go_if(
            next_of(self._of_line(), self.step, way),
            "The selected line does not run again that way.",
        )

    def run_to_hazard(self) -> None:
        assert self.run
        if hazards := [hazard for hazard, own in self.run.hazards.items() if own]:
            shown = self.timeline.marks.hazard
            at = hazards.index(shown) + 1 if shown else 0
            self._show_hazard(hazards[at % len(hazards)])
        else:
            self.services.notify("No step of this run has a hazard.")

    def _go_if(self, step: int | None, otherwise: str) -> None:
        if step is None:
            self.services.notify(otherwise)
        else:
            self.go_to(step)

    def _of_line(self) -> Any:
        """The selected line's steps: on this core, if it has any."""
        assert self.run
        steps = self.run.steps
        found = steps.at_line(self.selection.line)
        own = found[steps.core[found] == steps.core[self.step]]
        return own if own.size else found

    def _on_line(self, origin: object) -> None:
        if origin is self or not (self.run and self.isVisible()) or self.subject.edited:
            return
        own = self._of_line()
        self._light(self.selection.line)
        if own.size and self.step not in own:
            self.go_to(int(own[np.abs(own - self.step).argmin()]), shows_line=False)

    def _light(self, place: object) -> None:
        assert self.run
        lit = self.timeline.marks.lit = np.zeros(len(self.run.steps), bool)
        lit[self.run.steps.at_line(place)] = True
        self.timeline.viewport().update()

    def _show_core(self) -> None:
        if self.run:
            self.timeline.show_core(int(self.run.steps.core[self.step]))

    def _show_hazard(self, hazard: Hazard) -> None:
        assert self.run
        own = self.run.hazards[hazard]
        self.timeline.marks.hazard = hazard
        self.pages.setCurrentWidget(self.instruction)
        self.timeline.frame([*self.run.plan.cycle(own[-1]), *own])
        self.go_to(own[-1])

    def _show_page(self) -> None:
        page: Any = self.pages.currentWidget()
        if self.run and page is not self.why:
            page.show_step(self.run, self.step, self.timeline.marks.hazard)

    # Tracing

    def _catch_up(self) -> None:
        """With the check's result, and with what another view has asked to see."""
        if not (self.isVisible() and self.subject.result):
            return
        focus: Any = self.subject.wanted_step
        self.subject.wanted_step = None
        run = self.run if self._result is self.subject.result else None
        if isinstance(focus, OutputElement):
            then = functools.partial(self._explain_output, focus)
            cores = run.recording.trace.cores if run else ()
            traced = (
                {cores[at].block for at in np.unique(run.steps.core)} if run else ()
            )
            if (
                run
                and run.recording.stage == focus.stage
                and focus.block in (None, *traced)
            ):
                then()
            else:
                self._trace(focus.stage, [focus.block or 0], then)
        elif focus and run:
            self._find(focus)
        elif self._result is not self.subject.result:
            hazard = focus or next(iter(self.subject.result.hazards), None)
            self._trace(then=functools.partial(self._find, hazard) if hazard else None)

    def _find(self, hazard: Hazard) -> None:
        """In the stage that first has it, if this one has not."""
        assert self.run
        stage = self.run.recording.stage
        if own := self.run.like(hazard):
            self._show_hazard(own)
        elif stage not in (None, hazard.stage or 0):
            self._trace(hazard.stage or 0, then=functools.partial(self._find, hazard))
        else:
            self.services.notify(f"This {hazard.kind} is at no step of the run.")

    def _trace(
        self,
        stage: int | None = None,
        blocks: Collection[int] = (),
        then: Callable[[], object] | None = None,
    ) -> None:
        result = self._result = self.subject.result
        assert result

        def work(task: Task) -> tuple[Execution, Lanes]:
            run = trace_check(result, stage, blocks, task=task)
            return run, Lanes(run)

        def show(found: tuple[Execution, Lanes]) -> None:
            self.show_run(*found)
            if then:
                then()

        def fail(error: OpscopeError) -> None:
            self.empty.set_text("It cannot be traced", error.message)

        def end() -> None:
            if not self.run:  # so that it is tried again when next shown
                self._result = None

        self.run = None
        self.services.jobs.abandon(self.why)
        self.empty.set_text("Tracing…", "The kernel runs again, with every value kept.")
        self._stack.setCurrentWidget(self.empty)
        self.services.jobs.start(
            "Tracing",
            work,
            owner=self,
            key="trace",
            on_done=show,
            on_error=fail,
            on_finished=end,
        )

    def show_run(self, run: Execution, lanes: Lanes) -> None:
        self.run = run
        self.why.show_chain(run, [])
        self.timeline.show_run(run, lanes)
        self._stack.setCurrentIndex(1)
        name = self.subject.path.name
        timed = [each for each in run.estimates if each.microseconds is not None]
        self.services.estimates.extend(
            (f"{each.kernel} in {name}", each) for each in timed
        )
        facts = [f"{each.kernel}: {each.summary}." for each in timed[:1]]
        facts += (
            [] if timed else [note for each in run.estimates[:1] for note in each.notes]
        )
        compiled, stage = self.subject.run, run.recording.stage
        if (
            compiled
            and stage is not None
            and stage < len(compiled.stages)
            and not run.has_times
        ):
            facts.insert(0, f"After {compiled.stages[stage].label}.")
        self.caption.setText(" ".join([" Simulated.", *facts, *run.limits]))
        first = min(
            lanes.all, key=lambda lane: not run.recording.trace.cores[lane.core].launch
        ).core
        own = np.flatnonzero(run.steps.is_access & (run.steps.core == first))
        self.go_to(int(own[0]) if own.size else 0, shows_line=False)

    # Why

    def _explain_buffer(self, region: Region, element: int) -> None:
        self._explain(
            region.memory, region.address(element), region.form.dtype, self.step
        )

    def _explain_output(self, element: OutputElement) -> None:
        assert self.run
        outputs = self.run.recording.outputs
        if not (tensor := element.output < len(outputs) and outputs[element.output]):
            self.services.notify("This output is in no memory at this stage.")
            return
        address = Region(*tensor).address(element.flat)
        self._explain(tensor.memory, address, tensor.form.dtype, None)

    def _explain(self, memory: int, address: int, dtype: Any, step: int | None) -> None:
        run = self.run
        assert run
        self.pages.setCurrentWidget(self.why)
        self.services.jobs.start(
            "Following an element",
            lambda task: chain_of(run.replay, memory, address, dtype, step, task=task),
            owner=self.why,
            key="why",
            on_done=functools.partial(self.why.show_chain, run),
        )

    def _export(self) -> None:
        run, start = self.run, self.services.nav.folder() / "timeline.json"
        name, _ = QFileDialog.getSaveFileName(
            self, "Save for Perfetto", str(start), "*.json"
        )
        if run and name:
            self.services.jobs.start(
                "Saving the timeline",
                lambda task: write_perfetto(Path(name), [run], task),
                owner=self,
                on_done=lambda _: self.services.notify(f"Saved {name}"),
            )
