"""Puts a check of all stages into the Pipeline tab: marks, plot, hazards and banner."""

import functools
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QFileDialog, QLabel, QWidget

from opscope.check import Result, StageVerdict, locate_device_fault
from opscope.pipeline import PipelineRun
from opscope.ui import theme
from opscope.ui.shell import TextView, Workbench
from opscope.ui.views.pipeline import PipelinePanel, pipeline_panel
from opscope.ui.views.simulate._hazards_page import HazardsPage
from opscope.ui.views.simulate._marks import legend, mark_for
from opscope.ui.views.simulate._outputs import Outputs
from opscope.ui.views.simulate._stage_errors import StageErrorPlot
from opscope.ui.widgets import Debounce, ElidedLabel, button, column, row

_MODEL = (
    "Largest |error| by stage. Simulated: the meaning of the IR, not timing or the "
    "hardware's last bit."
)
_IDLE = "Press Check to simulate every stage of this run."


def find_page(workbench: Workbench) -> "VerdictsPage | None":
    panel = workbench.tabs.find("pipeline")
    return panel.findChild(VerdictsPage) if panel else None


def verdicts_page(workbench: Workbench) -> "VerdictsPage":
    return find_page(workbench) or VerdictsPage(pipeline_panel(workbench, False))


class VerdictsPage(QWidget):
    def __init__(self, panel: PipelinePanel) -> None:
        super().__init__()
        self.panel = panel
        self.result: Result | None = None
        self._run: PipelineRun | None = None
        self._verdicts: list[StageVerdict] = []
        self._outputs = Outputs(panel.workbench, self)
        self._redraw = Debounce(self, 0, self._refresh)
        self.plot = StageErrorPlot()
        self.hazards = HazardsPage(panel)
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText)
        self.note = ElidedLabel(role="muted")
        self.output = QComboBox()
        self.output.setAccessibleName("Output")
        tip = "Open the selected stage's output in the accuracy panel"
        self.open_button = button("Stage output", self._open_output, tip=tip)
        tip = (
            "Load what a real device made of this check's inputs, to learn on which "
            "side of the last simulated stage the fault is"
        )
        self.device_button = button("Device output…", self._choose_device_file, tip=tip)
        self._action = QAction("Open this stage's output", self)
        top = row(self.legend, None, self.output, self.open_button, self.device_button)
        top.setContentsMargins(6, 2, 4, 2)
        self.note.setContentsMargins(6, 0, 4, 2)
        layout = column(top, self.plot, self.note, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        panel.add_overview("Verdicts", self)
        panel.add_overview("Hazards", self.hazards)
        panel.add_stage_action(self._action)
        self._action.triggered.connect(self._open_output)
        self._outputs.device_judged.connect(self._on_device_judged)
        self.plot.stage_clicked.connect(panel.select_stage)
        panel.stage_selected.connect(self._on_stage)
        panel.run_changed.connect(self._refresh)
        theme.on_theme_change(self._refresh)

    def begin(self, run: PipelineRun) -> None:
        self.result, self._run, self._verdicts = None, run, []
        self.panel.show_run(run)
        self.panel.show_overview(self)
        self._refresh()

    def add(self, verdict: StageVerdict) -> None:
        self._verdicts.append(verdict)
        self._redraw.poke()

    def stop(self) -> None:
        if self.result is None and self._verdicts and self._is_shown:
            count = len(self._verdicts)
            self.panel.banner.show_message(f"The check ended after {count} stages.")

    def show_result(self, result: Result) -> None:
        stages, panel = result.stages, self.panel
        assert stages
        assert result.compiled
        self.begin(result.compiled)
        self.result, self._verdicts = result, list(stages.verdicts)
        self.output.clear()
        self.output.addItems([f"Output {n}" for n in range(len(result.golden.outputs))])
        self._refresh()
        wrong = stages.first_wrong
        on_device = bool(result.outputs) and result.simulation is not result.run
        side = [locate_device_fault(stages, result.outputs_passed)] * on_device
        if wrong:
            self.output.setCurrentIndex(wrong.output)
            panel.select_stage(wrong.index)
            lines = [f"{stages.headline}. {wrong.message}.", *stages.caveats, *side]
            panel.banner.show_message("\n".join(lines), "error", self._ways_on(wrong))
            if wrong.hazards:
                panel.show_overview(self.hazards)
                self.hazards.point_at(wrong.hazards[0])
        elif not result.failure:  # whose banner stays
            lines = [f"{stages.headline}.", *side]
            text = "\n".join(lines)
            panel.banner.show_message(text, "note" if result.passed else "error")

    def check_edited(self, editor: TextView) -> bool:
        """False if there is no checked stage for the text to stand in for."""
        stage = self.panel.current_stage
        if not (self.result and self._is_shown and stage):
            return False
        output = self.output.currentIndex()
        self._outputs.check_edited(self.result, stage.index, editor, output)
        return True

    def _ways_on(self, wrong: StageVerdict) -> list[tuple[str, Callable[[], object]]]:
        if not self.output.count():
            return []
        return [("Show its output", functools.partial(self._open_stage, wrong.index))]

    @property
    def _is_shown(self) -> bool:
        return self.panel.run is self._run and self._run is not None

    def _refresh(self) -> None:
        panel, shown = self.panel, self._is_shown
        verdicts = self._verdicts if shown else []
        stages = self.result.stages if self.result and shown else None
        panel.set_marks({verdict.index: mark_for(verdict) for verdict in verdicts})
        self.plot.set_verdicts(verdicts, len(panel.run.stages) if panel.run else 1)
        self.legend.setText(legend(verdicts))
        self.note.setText(_MODEL if shown else _IDLE)
        self.hazards.show_hazards(stages.hazards if stages else (), bool(stages))
        count = f" ({len(stages.hazards)})" if stages and stages.hazards else ""
        tabs = panel.overviews
        tabs.setTabText(tabs.indexOf(self.hazards), f"Hazards{count}")
        self.output.setVisible(bool(stages) and self.output.count() > 1)
        self.device_button.setEnabled(bool(stages and self.output.count()))
        self._on_stage(panel.current_stage.index if panel.current_stage else 0)

    def _on_stage(self, index: int) -> None:
        self.plot.set_stage(index)
        ran = self.device_button.isEnabled() and self._verdict_at(index) is not None
        self.open_button.setEnabled(ran)
        self._action.setEnabled(ran)

    def _verdict_at(self, index: int) -> StageVerdict | None:
        """A stage that changed nothing has the verdict of the one before it."""
        last = next((v for v in reversed(self._verdicts) if v.index <= index), None)
        return last if last and last.verdict != "unsupported" else None

    def _open_output(self) -> None:
        stage = self.panel.current_stage
        if stage and (verdict := self._verdict_at(stage.index)):
            self._open_stage(verdict.index)

    def _open_stage(self, index: int) -> None:
        assert self.result
        self._outputs.open_stage(self.result, index, self.output.currentIndex())

    def _choose_device_file(self) -> None:
        assert self.result
        name, _ = QFileDialog.getOpenFileName(
            self,
            f"The device's output {self.output.currentIndex()} for this check's inputs",
            str(self.result.case.source.parent),
        )
        if name:
            output = self.output.currentIndex()
            self._outputs.open_device(self.result, Path(name), output)

    def _on_device_judged(self, sentence: str, passed: bool) -> None:
        self.panel.banner.show_message(sentence, "note" if passed else "error")
