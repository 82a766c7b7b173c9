"""Opens the output of a stage, or a real device's, in the accuracy panel."""

import functools
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from opscope.accuracy import Comparison, Context, compare, load_like
from opscope.base import Task
from opscope.check import CheckResult
from opscope.simulate import Simulation, locate_device_fault, simulate_stage
from opscope.tensors import Array
from opscope.ui.accuracy import show_arrays
from opscope.ui.shell import Workbench
from opscope.ui.simulate._provenance import provenance_details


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

        def work(task: Task) -> tuple[Simulation, Context]:
            simulation = simulate_stage(
                run,
                result.golden.inputs,
                stage,
                launch=result.request.launch,
                entry=result.golden.entry,
                settings=settings,
                task=task,
            )
            return simulation, _context(result, simulation, output)

        self._workbench.jobs.start(
            f"Simulating stage {stage}",
            work,
            owner=self,
            key="output",
            on_done=functools.partial(self._show_stage, result, output),
        )

    def _show_stage(
        self, result: CheckResult, output: int, found: tuple[Simulation, Context]
    ) -> None:
        simulation, context = found
        assert result.run
        assert simulation.stage is not None
        stage = result.run.stages[simulation.stage]
        trace = simulation.provenance[output]
        show_arrays(
            self._workbench,
            result.golden.outputs[output],
            simulation.outputs[output],
            key="stage output",
            title=f"Stage {stage.index} output",
            golden_label=result.golden.label,
            actual_label=f"{stage.label}, {simulation.label}",
            criteria=result.request.criteria,
            context=context,
            describe=trace and provenance_details(self._workbench, trace),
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
            describe=trace and provenance_details(self._workbench, trace),
            activate=False,
        )
        side = locate_device_fault(result.stages, comparison.passed)
        self.device_judged.emit(f"{path.name}: {side}", comparison.passed)


def _context(result: CheckResult, simulation: Simulation, output: int) -> Context:
    trace = simulation.provenance[output]
    tiling = trace.tiling(simulation.label) if trace else None
    return Context(tiling=tiling, inputs=result.golden.inputs)
