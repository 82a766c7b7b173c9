"""Opens the output of a stage, edited or not, or a device's in the accuracy panel."""

import functools
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from opscope.accuracy import Comparison, Context, compare, load_like
from opscope.base import Problem, Task
from opscope.check import CheckResult
from opscope.devices.simulator import (
    StageCheck,
    check_edited_stage,
    locate_device_fault,
    simulate_stage,
)
from opscope.simulate import Simulation
from opscope.tensors import Array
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

    def open_stage(self, result: CheckResult, stage: int, output: int) -> None:
        """Outputs are not kept for every stage, so this one runs again."""
        run, settings = result.run, self._workbench.settings
        assert run

        def work(task: Task) -> Simulation:
            return simulate_stage(
                run,
                result.golden.inputs,
                stage,
                launch=result.request.launch,
                entry=result.golden.entry,
                settings=settings,
                task=task,
            )

        self._workbench.jobs.start(
            f"Simulating stage {stage}",
            work,
            owner=self,
            key="output",
            on_done=functools.partial(self._show, result, output, f"Stage {stage}"),
        )

    def check_edited(
        self, result: CheckResult, stage: int, editor: TextView, output: int
    ) -> None:
        run, golden, request = result.run, result.golden, result.request
        text, path, settings = editor.text(), editor.path, self._workbench.settings
        assert run
        self._workbench.jobs.start(
            f"Simulating {path.name}",
            lambda task: check_edited_stage(
                run,
                golden.inputs,
                golden.outputs,
                stage,
                text,
                path,
                launch=request.launch,
                entry=golden.entry,
                criteria=request.criteria,
                settings=settings,
                task=task,
            ),
            owner=editor,
            key="edited stage",
            on_done=functools.partial(self._show_edited, result, editor, text, output),
        )

    def _show_edited(
        self,
        result: CheckResult,
        editor: TextView,
        text: str,
        output: int,
        check: StageCheck,
    ) -> None:
        verdict = check.verdicts[-1]
        hazards = editor.findChild(_EditedHazards) or _EditedHazards(editor)
        hazards.show(text, [problem_of(hazard) for hazard in verdict.hazards])
        show = functools.partial(self._show, result, output, "Edited stage", check.last)
        editor.banner.show_message(
            f"As stage {verdict.index}. {mark_for(verdict).tooltip}",
            "error" if verdict.is_wrong else "note",
            [("Show its output", show)] * (output >= 0),
        )

    def _show(
        self, result: CheckResult, output: int, name: str, simulation: Simulation
    ) -> None:
        trace = simulation.provenance[output]
        show_arrays(
            self._workbench,
            result.golden.outputs[output],
            simulation.outputs[output],
            key="stage output",
            title=f"{name} output",
            golden_label=result.golden.label,
            actual_label=f"{name}, {simulation.label}",
            criteria=result.request.criteria,
            context=_context(result, simulation, output),
            describe=provenance_details(self._workbench, trace) if trace else None,
        )

    def open_device(self, result: CheckResult, path: Path, output: int) -> None:
        assert result.stages
        last, golden = result.stages.last, result.golden.outputs[output]

        def work(task: Task) -> tuple[Array, Context, Comparison]:
            actual, context = load_like(path, golden), _context(result, last, output)
            criteria = result.request.criteria
            found = compare(golden, actual, criteria, context=context, task=task)
            return actual, context, found

        self._workbench.jobs.start(
            f"Comparing {path.name}",
            work,
            owner=self,
            key="output",
            on_done=functools.partial(self._show_device, result, path, output),
        )

    def _show_device(
        self,
        result: CheckResult,
        path: Path,
        output: int,
        found: tuple[Array, Context, Comparison],
    ) -> None:
        actual, context, comparison = found
        assert result.stages
        trace = result.stages.last.provenance[output]
        show_arrays(
            self._workbench,
            result.golden.outputs[output],
            actual,
            key="device output",
            title=path.name,
            golden_label=result.golden.label,
            actual_label=path.name,
            criteria=result.request.criteria,
            context=context,
            comparison=comparison,
            describe=provenance_details(self._workbench, trace) if trace else None,
            activate=False,
        )
        side = locate_device_fault(result.stages, comparison.passed)
        self.device_judged.emit(f"{path.name}: {side}", comparison.passed)


def _context(result: CheckResult, simulation: Simulation, output: int) -> Context:
    trace = simulation.provenance[output]
    tiling = trace.tiling(simulation.label) if trace else None
    return Context(tiling=tiling, inputs=result.golden.inputs)
