"""Opens the output of a stage, edited or not, or a device's in the accuracy panel."""

import functools
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from opscope.base import Problem
from opscope.check import (
    CheckedOutput,
    Result,
    check_file,
    check_stage,
    locate_device_fault,
)
from opscope.sources import Kernel
from opscope.ui.shell import TextView, Workbench
from opscope.ui.views.accuracy import show_arrays
from opscope.ui.views.simulate._marks import mark_for, problem_of
from opscope.ui.views.simulate._provenance import provenance_details


class _EditedHazards(QObject):
    """Lists the hazards of an editor's text for as long as their lines fit it."""

    def __init__(self, editor: TextView) -> None:
        super().__init__(editor)
        self._editor, self._text = editor, ""
        self._problems: list[Problem] = []
        editor.edited.connect(self._update)

    def show(self, text: str, problems: list[Problem]) -> None:
        self._text, self._problems = text, problems
        self._update()

    def _update(self) -> None:
        editor = self._editor
        problems = self._problems if editor.text() == self._text else []
        # The verifier reports as the editor itself, and would replace these.
        editor.workbench.problems.set(editor.banner, problems)


class Outputs(QObject):
    """Signal: `device_judged(sentence, passed)`."""

    device_judged = Signal(str, bool)

    def __init__(self, workbench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._workbench = workbench

    def open_stage(self, result: Result, stage: int, output: int) -> None:
        """Outputs are not kept for every stage, so this one runs again."""
        self._workbench.jobs.start(
            f"Simulating stage {stage}",
            lambda task: check_stage(result, stage, task=task),
            owner=self,
            key="output",
            on_done=functools.partial(self._show, output, f"Stage {stage}"),
        )

    def check_edited(
        self, result: Result, stage: int, editor: TextView, output: int
    ) -> None:
        edited = Kernel(editor.text(), editor.path)
        self._workbench.jobs.start(
            f"Simulating {edited.path.name}",
            lambda task: check_stage(result, stage, edited, task=task),
            owner=editor,
            key="edited stage",
            on_done=functools.partial(self._show_edited, editor, edited.text, output),
        )

    def _show_edited(
        self, editor: TextView, text: str, output: int, found: Result
    ) -> None:
        assert found.stages
        (verdict,) = found.stages.verdicts
        hazards = editor.findChild(_EditedHazards) or _EditedHazards(editor)
        hazards.show(text, [problem_of(hazard) for hazard in verdict.hazards])
        show = functools.partial(self._show, output, "Edited stage", found)
        editor.banner.show_message(
            f"As stage {verdict.index}. {mark_for(verdict).tooltip}",
            "error" if verdict.is_wrong else "note",
            [("Show its output", show)] * (0 <= output < len(found.outputs)),
        )

    def _show(self, output: int, name: str, found: Result) -> None:
        trace, checked = found.provenance(output), found.outputs[output]
        show_arrays(
            self._workbench,
            checked.golden,
            checked.actual,
            key="stage output",
            title=f"{name} output",
            golden_label=found.golden.label,
            actual_label=f"{name}, {found.device_label}",
            criteria=found.case.criteria,
            context=checked.context,
            describe=provenance_details(self._workbench, trace) if trace else None,
        )

    def open_device(self, result: Result, path: Path, output: int) -> None:
        self._workbench.jobs.start(
            f"Comparing {path.name}",
            lambda task: check_file(result, output, path, task=task),
            owner=self,
            key="output",
            on_done=functools.partial(self._show_device, result, path, output),
        )

    def _show_device(
        self, result: Result, path: Path, output: int, found: CheckedOutput
    ) -> None:
        assert result.stages
        trace = result.stages.last.provenance[output]
        show_arrays(
            self._workbench,
            found.golden,
            found.actual,
            key="device output",
            title=path.name,
            golden_label=result.golden.label,
            actual_label=path.name,
            criteria=result.case.criteria,
            context=found.context,
            comparison=found.comparison,
            describe=provenance_details(self._workbench, trace) if trace else None,
            activate=False,
        )
        side = locate_device_fault(result.stages, found.comparison.passed)
        self.device_judged.emit(f"{path.name}: {side}", found.comparison.passed)
