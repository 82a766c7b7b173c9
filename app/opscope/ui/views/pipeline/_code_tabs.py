"""The tabs beside the stage list: a stage's diff and IR, and the passes' times."""

import functools
import re

from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from opscope.pipeline import PipelineRun, Stage
from opscope.ui.model import Services
from opscope.ui.views.pipeline._ir_page import DiffSide, IrPage
from opscope.ui.views.pipeline._times_page import TimesPage
from opscope.ui.widgets import ElidedLabel, row, tooltip


class CodeTabs(QTabWidget):
    def __init__(self, services: Services) -> None:
        super().__init__(documentMode=True)
        self._shown: tuple[PipelineRun, Stage, str] | None = None
        self._pinned: Stage | None = None
        self._stale: set[IrPage] = set()
        self._pattern: re.Pattern[str] | None = None
        self._seek_match = False
        self.diff = IrPage(services, "Changes of the stage")
        self.ir = IrPage(services, "IR of the stage")
        self.times = TimesPage(services)
        self.addTab(self.diff, "Diff")
        self.addTab(self.ir, "IR")
        self.addTab(self.times, "Times")
        self.caption = ElidedLabel(role="muted")  # too long for the corner
        self.caption.setContentsMargins(6, 2, 6, 2)
        self.pin = QCheckBox("Pin")
        self.pin.setToolTip(
            tooltip("Keep this stage on the left, and compare any other with it")
        )
        self.corner = row(self.pin, margin=1, spacing=0)
        holder = QWidget()
        holder.setLayout(self.corner)
        self.setCornerWidget(holder)
        self.pin.toggled.connect(self._on_pin)
        self.currentChanged.connect(self._load_current)
        for page in (self.diff, self.ir):
            page.loaded.connect(self._on_loaded)

    def clear_stage(self) -> None:
        self._shown = None
        self.pin.setChecked(False)
        self.pin.setEnabled(False)
        self.caption.setText("")
        for page in (self.diff, self.ir):
            page.clear("Select a stage to see its IR and what its pass changed.")

    def pin_shown(self) -> None:
        self.pin.setChecked(False)  # it may be on another stage
        self.pin.setChecked(True)

    def show_stage(self, run: PipelineRun, stage: Stage, function: str) -> None:
        self._shown, self._stale = (run, stage, function), {self.diff, self.ir}
        self.pin.setEnabled(True)
        self._load_current()

    def show_code(self, seek_match: bool = False) -> None:
        """Bring the diff to the front, unless the IR is."""
        self._seek_match = seek_match
        if self.currentWidget() is not self.ir:
            self.setCurrentWidget(self.diff)
        if seek_match and self._shown:  # also if that stage is on show already
            self.show_stage(*self._shown)

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        self._pattern = pattern
        for page in (self.diff, self.ir):
            page.view.highlight(pattern)

    def _on_pin(self, pinned: bool) -> None:
        self._pinned = self._shown[1] if pinned and self._shown else None
        number = f" (stage {self._pinned.index})" if self._pinned else ""
        self.pin.setText(f"Pin{number}")
        if self._shown:
            self.setCurrentWidget(self.diff)
            self.show_stage(*self._shown)

    def _load_current(self) -> None:
        page = self.currentWidget()
        if not (self._shown and isinstance(page, IrPage) and page in self._stale):
            return
        self._stale.remove(page)
        run, stage, function = self._shown
        before = functools.partial(run.text_before, stage.index)
        left: DiffSide | None = None
        right = _after(run, stage)
        if stage.failed and (page is self.ir or not stage.changed):
            if stage.has_input:
                right = DiffSide(f"Input of {stage.label}", before)
        elif page is self.diff and stage.pass_name:
            left = DiffSide("Before" if run.shows_inputs else "Previous dump", before)
            right = (
                DiffSide("After (failed)" if stage.failed else "After", right.read)
                if stage.changed
                else right
            )
        if page is self.diff and self._pinned:
            left, right = (
                DiffSide(f"Stage {each.index}", functools.partial(run.text, each.index))
                for each in (self._pinned, stage)
            )
        renamed = stage.changed and not (function or self._pinned)
        same = "only names differ" if renamed else "no change"
        page.show_sides(left, right, function, same)

    def _on_loaded(self) -> None:
        page = self.currentWidget()
        if self._seek_match and self._pattern and isinstance(page, IrPage):
            page.go_to_match(self._pattern)
        self._seek_match = False


def _after(run: PipelineRun, stage: Stage) -> DiffSide:
    where = f" on @{stage.function}" if stage.function else ""
    when = "As left by the failed" if stage.failed else "After"
    caption = f"{when} {stage.label}{where}" if stage.pass_name else "Input"
    return DiffSide(caption, functools.partial(run.text, stage.index))
