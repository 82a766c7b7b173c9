"""The Check tab of one kernel: runs the job, and shows each output as plots."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QInputDialog, QStackedWidget

from opscope.base import OpscopeError, Problem
from opscope.case import MAX_REPEATS, Case, Criteria
from opscope.check import Result, check, judge_again
from opscope.devices import PipelineDevice
from opscope.sources import Kernel
from opscope.ui.jobs import Job
from opscope.ui.shell import TextView, View, Workbench
from opscope.ui.views.accuracy import make_panel
from opscope.ui.views.check._findings import banner_of, problems_of, status_of
from opscope.ui.views.check._header import CheckHeader
from opscope.ui.views.check._request import set_window_choices, window_request
from opscope.ui.views.pipeline import pipeline_panel
from opscope.ui.views.simulate import (
    follow_check,
    provenance_details,
    show_stages,
    stop_following,
)
from opscope.ui.widgets import Banner, EmptyState, column

_Button = tuple[str, Callable[[], object]]


class CheckView(View):
    def __init__(self, workbench: Workbench, path: Path) -> None:
        super().__init__(workbench, f"Check: {path.stem}")
        self.path = self.source_path = path
        self.result: Result | None = None
        self._criteria = Criteria()
        self._job: Job | None = None
        self._checked_text: str | None = None
        self._stages_chosen = False  # else the box follows the device
        self._has_early_result = False

        self.header = CheckHeader(workbench)
        self.edited = Banner()
        self.banner = Banner()
        self.empty = EmptyState("Not checked yet", "Press Check, or F5.")
        self.panel = make_panel(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self.panel)
        layout = column(self.header, self.edited, self.banner, self._pages, spacing=0)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.setFocusProxy(self._pages)

        self.header.outputs.currentIndexChanged.connect(self._show_output)
        self.header.all_stages.clicked.connect(self._on_stages_chosen)
        self.panel.criteria_changed.connect(self._on_criteria)
        workbench.text_edited.connect(self._on_text_edited)

    def start(self, request: Case | None = None) -> None:
        """The plots of the last check stay, with their zoom, until new ones arrive."""
        workbench, settings = self.workbench, self.workbench.settings
        request = request or self.request()
        self._begin(request)
        self.header.set_status("Checking…")
        self.empty.set_text(f"Checking {self.path.name}…")
        self._job = workbench.jobs.start(
            f"Checking {self.path.name}",
            lambda task: check(request, settings=settings, task=task),
            owner=self,
            key="check",
            on_partial=self._on_partial,
            on_done=self._on_done,
            on_error=self._on_error,
            on_finished=self._on_finished,
        )
        self._job.changed.connect(self._show_progress)

    def ask_for_runs(self) -> None:
        before = self.header.runs.value()
        runs, accepted = QInputDialog.getInt(
            self, "Check N times", "Runs:", before if before > 1 else 10, 1, MAX_REPEATS
        )
        if accepted:
            self.header.runs.setValue(runs)
            self.start()

    def take_choices(self, request: Case) -> None:
        set_window_choices(self.workbench, request)
        self._criteria, self._stages_chosen = request.criteria, True
        self.header.runs.setValue(request.repeat)
        self.header.all_stages.setChecked(request.all_stages)

    def show_result(self, result: Result) -> None:
        self._begin(result.case)
        self._on_done(result)

    def closed(self) -> None:
        self._abandon()

    def request(self) -> Case:
        request, box = window_request(self.workbench, self.path), self.header.all_stages
        if not self._stages_chosen:
            box.setChecked(request.all_stages)
        return dataclasses.replace(
            request,
            criteria=self._criteria,
            all_stages=box.isChecked(),
            repeat=self.header.runs.value(),
        )

    def _abandon(self) -> None:
        if self._job and self._job.running:
            self._job.abandon()
            stop_following(self.workbench)
        self._job = None

    def _begin(self, request: Case) -> None:
        self._abandon()
        self._checked_text, self._has_early_result = request.text, False
        self.edited.hide()
        self.banner.hide()
        self.workbench.problems.set(self, ())
        if editor := self.workbench.text_view(self.path):
            self._on_text_edited(editor)
        self.header.launch.setVisible(Kernel(self._checked_text or "").takes_buffers)

    def _show_progress(self) -> None:
        if self._job and self._job.running:
            done, total, text = self._job.progress
            count = f" ({done + 1} of {total})" if total and done < total > 1 else ""
            self.header.set_status(f"{text or 'Checking'}{count}…")

    def _on_partial(self, partial: object) -> None:
        if isinstance(partial, Result):
            self._has_early_result = True
            self._show(partial)
        else:
            follow_check(self.workbench, partial)

    def _on_done(self, result: Result) -> None:
        self._show(result)
        if result.stages:
            # The user may have gone back to the editor, and be typing.
            in_front = self.workbench.tabs.current() is self
            show_stages(self.workbench, result, in_front and not result.stages.passed)

    def _on_error(self, error: OpscopeError) -> None:
        if self._has_early_result and self.result:
            self._show(self.result)
            message = f"The stages could not be simulated: {error.message}"
            self.banner.show_message(message, "warning")
            return
        self._show_nothing("Not checked", "Mend what is named above, and press Check.")
        self.header.set_status(f"{self.path.name} could not be checked", "error")
        self._show_error(error)
        problem = Problem("error", error.message, error.path, error.line, error.column)
        self.workbench.problems.set(self, [problem])

    def _on_finished(self) -> None:
        stop_following(self.workbench)
        if self._job and self._job.state == "cancelled":
            if self._has_early_result and self.result:
                self._show(self.result)
                self.banner.show_message("Cancelled before all stages were simulated.")
            else:
                self._show_nothing("Cancelled", "Press Check, or F5, to start again.")
                self.header.set_status("Cancelled")

    def _show_nothing(self, title: str, hint: str) -> None:
        self.result = None
        self.header.list_outputs(None)
        self.empty.set_text(title, hint)
        self._pages.setCurrentWidget(self.empty)
        self.inspect(None)

    def _show(self, result: Result) -> None:
        if not result.outputs:
            self._show_nothing(
                "No output", "Mend what is named above, and press Check."
            )
        self.result = result
        self.header.list_outputs(result)
        self.header.set_status(status_of(result), "ok" if result.passed else "error")
        self.workbench.problems.set(self, problems_of(result))
        self.banner.hide()
        stages = [("Show the stages", self._show_run)] if result.compiled else []
        if result.failure:
            self._show_error(result.failure, *stages)
        elif found := banner_of(result):
            self.banner.show_message(*found, stages if not result.passed else [])
        elif (
            not result.passed
            and not result.stages
            and isinstance(result.device, PipelineDevice)
        ):
            self.banner.show_message(
                "Simulating the stages tells a wrong pass from a fault after them.",
                buttons=[("Check with all stages", self._start_with_stages)],
            )
        self._show_output()

    def _show_error(self, error: OpscopeError, *buttons: _Button) -> None:
        path, workbench = error.path, self.workbench
        if path and error.line:
            jump = functools.partial(
                workbench.open_source, path, error.line, error.column
            )
            buttons = (("Go to line", jump), *buttons)
        if workbench.run_bar.options().device in workbench.settings.devices:
            edit = functools.partial(workbench.open_settings, "Devices")
            buttons = (*buttons, ("Devices…", edit))
        if self._criteria != Criteria():  # its chooser goes with the plots
            buttons = (*buttons, ("Use the default standard", self._start_by_default))
        name = path.name if path else None
        brief = OpscopeError(error.message, name or None, error.line, error.column)
        self.banner.show_message(str(brief), "error", buttons)

    def _show_output(self) -> None:
        result, index = self.result, self.header.outputs.currentIndex()
        if result is None or index < 0:
            return
        output, trace = result.outputs[index], result.provenance(index)
        self._pages.setCurrentWidget(self.panel)
        self.panel.show_pair(
            output.golden,
            output.actual,
            golden_label=result.golden.label,
            actual_label=result.device_label,
            criteria=result.case.criteria,
            context=output.context,
            comparison=output.comparison,
            describe=provenance_details(self.workbench, trace) if trace else None,
        )

    def _show_run(self) -> None:
        if self.result and self.result.stages:
            show_stages(self.workbench, self.result, True)
        elif self.result and self.result.compiled:
            pipeline_panel(self.workbench).show_run(self.result.compiled)

    def _start_with_stages(self) -> None:
        self.header.all_stages.setChecked(True)
        self._stages_chosen = True
        self.start()

    def _start_by_default(self) -> None:
        self._criteria = Criteria()
        self.start()

    def _on_stages_chosen(self) -> None:
        self._stages_chosen = True

    def _on_criteria(self, criteria: Criteria) -> None:
        self._criteria, result = criteria, self.result
        if self._job and self._job.running:
            self.start()
        elif result:
            self.workbench.jobs.start(
                "Judging the outputs",
                lambda task: judge_again(result, criteria, task=task),
                owner=self,
                key="check",
                on_done=self._on_judged,
                on_error=self._show_error,
                quiet=True,
            )

    def _on_judged(self, result: Result) -> None:
        self._show(result)
        more = self.header.all_stages.isChecked() or self.header.runs.value() > 1
        if more and not result.failure:
            self.banner.show_message(
                "This verdict covers only the outputs shown. Stages and repeated runs "
                "need a new check.",
                "warning",
                [("Check again", self.start)],
            )

    def _on_text_edited(self, editor: TextView) -> None:
        if editor.path != self.path:
            return
        if self._checked_text is None and not editor.is_modified():
            self._checked_text = editor.text()
        if editor.text() == self._checked_text:
            self.edited.hide()
        else:
            self.workbench.problems.set(self, ())  # their lines no longer fit the text
            again = functools.partial(self.workbench.actions_.trigger, "check.run")
            self.edited.show_message(
                "The kernel has been edited since this check.",
                "warning",
                [("Check again", again)],
            )
