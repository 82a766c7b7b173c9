"""What the panel says about a run and a stage, and what it offers to do with them."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog

from opscope.base import OpscopeError, Problem
from opscope.pipeline import PipelineRun, Reproducer, Stage, save_reproducer
from opscope.ui.views.pipeline._marks import StageMark
from opscope.ui.views.pipeline._stage_list import stage_result
from opscope.ui.widgets import Details

if TYPE_CHECKING:
    from opscope.ui.views.pipeline._panel import PipelinePanel

_BRIEF = 160


class StageActions(QObject):
    def __init__(self, panel: "PipelinePanel") -> None:
        super().__init__(panel)
        self._panel = panel
        for text, slot in (
            ("Open IR in an editor", self.open_in_editor),
            ("Pin as left side", self._pin),
        ):
            action = QAction(text, self)
            action.triggered.connect(slot)
            panel.add_stage_action(action)

    def show_status(self, run: PipelineRun, edited: bool = False) -> None:
        text, icon = run.summary(), "ok"
        if run.status in ("failed", "timeout"):
            icon = "error"
        elif run.status == "running":
            text, icon = f"{run.message}; {text}", "cancel"
        elif run.status == "stopped":
            text += "; normal end (hivmc needs CANN)"
        if edited:
            text, icon = f"Edited since this run. {text}", "warning"
        self._panel.header.set_status(text, icon)

    def show_outcome(self, run: PipelineRun) -> None:
        self.show_status(run)
        banner = self._panel.banner
        if run.status not in ("failed", "timeout"):
            if run.notes:
                banner.show_message(" ".join(run.notes))
            return
        problem = run.problems[0]
        buttons = self._go_to(problem)
        if run.failed_pass == "hivm-plan-memory":
            self._panel.tabs.setCurrentWidget(self._panel.tabs.memory)
        else:
            self._panel.tabs.show_code()
        if run.failed_stage or run.commands:
            buttons.append(("Save reproducer…", self._save_reproducer))
        # The Problems dock and the Inspector have the whole message.
        message = run.message.partition(" (possible reason")[0]
        brief = message if len(message) <= _BRIEF else message[:_BRIEF] + "…"
        banner.show_message("\n".join([brief, *run.notes[-1:]]), "error", buttons)
        if problem.path and problem.line:
            self._panel.show_overview(self._panel.source)
            self._panel.source.select_line(problem.path, problem.line)

    def show_error(self, error: OpscopeError) -> None:
        problem = Problem("error", error.message, error.path, error.line, error.column)
        self._panel.workbench.problems.set(self._panel, [problem])
        name = error.path.name if error.path else None
        brief = OpscopeError(error.message, name or None, error.line, error.column)
        self._panel.banner.show_message(str(brief), "error", self._go_to(problem))

    def details(
        self, run: PipelineRun, stage: Stage, mark: StageMark | None
    ) -> Details:
        rows = [("Stage", f"{stage.index} of {len(run.stages) - 1}")]
        if stage.pass_name:
            rows += [
                ("Class", stage.title),
                ("Ran on", f"@{stage.function}" if stage.function else "the module"),
                ("Result", stage_result(stage)),
            ]
        if stage.pass_options:
            rows.append(("Options", stage.pass_options.strip("{}")))
        if tools := [c.tool.name for c in run.commands if c.first_stage <= stage.index]:
            rows.append(("Tool", tools[-1]))
        if mark:
            rows.append(("Verdict", mark.text))
        is_last = stage.index == len(run.stages) - 1
        texts = [run.message] if stage.failed or is_last else []
        texts += [mark.tooltip] if mark else []
        texts += run.notes if stage.failed else []
        links = [("Open this IR in an editor", self.open_in_editor)]
        if stage.failed:
            links.append(("Save reproducer…", self._save_reproducer))
        return Details(stage.label, rows, "\n\n".join(filter(None, texts)), links)

    def open_in_editor(self) -> None:
        """With its locations, so that it can be compiled or checked in turn."""
        panel = self._panel
        if panel.run and (stage := panel.current_stage):
            read = panel.run.text_before if stage.failed else panel.run.text
            name = f"{panel.run.source.stem[:80]}.{stage.index}.mlir"
            panel.workbench.jobs.start(
                "Reading a stage",
                lambda _: read(stage.index),
                owner=self,
                on_done=functools.partial(panel.workbench.open_scratch, name),
                quiet=True,
            )

    def _go_to(self, problem: Problem) -> list[tuple[str, Callable[[], object]]]:
        if not (problem.path and problem.line and problem.path.is_file()):
            return []
        place = problem.path, problem.line, problem.column
        jump = functools.partial(self._panel.workbench.open_source, *place)
        return [(f"Go to line {problem.line}", jump)]

    def _pin(self) -> None:
        self._panel.tabs.pin.setChecked(False)  # it may be on another stage
        self._panel.tabs.pin.setChecked(True)

    def _save_reproducer(self) -> None:
        run, workbench = self._panel.run, self._panel.workbench
        assert run
        suggestion = run.source.with_name(f"{run.source.stem}.reproducer.mlir")
        name, _ = QFileDialog.getSaveFileName(
            self._panel, "Save reproducer", str(suggestion), "MLIR (*.mlir)"
        )
        settings = workbench.settings
        if name:
            workbench.jobs.start(
                "Checking the reproducer",
                lambda task: save_reproducer(
                    run, Path(name), settings=settings, task=task
                ),
                owner=self,
                key="reproducer",
                on_done=self._on_saved,
            )

    def _on_saved(self, saved: Reproducer) -> None:
        copy = functools.partial(QApplication.clipboard().setText, saved.command)
        show = functools.partial(self._panel.workbench.open_source, saved.path)
        self._panel.banner.show_message(
            f"Saved {saved.path.name}, with the command at its top. {saved.describe()}",
            "note" if saved.confirmed else "warning",
            [("Copy command", copy), ("Open", show)],
        )
