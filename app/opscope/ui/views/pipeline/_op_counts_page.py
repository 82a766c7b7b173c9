"""The number of ops of each dialect, across the stages."""

import html
import importlib
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel

from opscope.base import Task
from opscope.pipeline import PipelineRun, count_ops
from opscope.ui import theme
from opscope.ui.model import (
    Services,
)
from opscope.ui.views.pipeline._page import RunPage, over_runs
from opscope.ui.widgets import column

if TYPE_CHECKING:
    import numpy as np

    from opscope.ui.views.pipeline._plots import OpCountPlot


def import_plotting() -> None:
    """Called in a job, because it would stall the window."""
    importlib.import_module("pyqtgraph")


class OpCountsPage(RunPage):
    """Signal: `stage_clicked(index)`."""

    stage_clicked = Signal(int)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.plot: OpCountPlot | None = None
        self.counts: dict[str, np.ndarray] = {}
        self._stage = 0
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.legend.setContentsMargins(6, 2, 6, 0)
        self._layout = column(self.legend, spacing=0)
        self.setLayout(self._layout)
        theme.on_theme_change(self._show_legend)
        self.clear()

    def clear(self) -> None:
        self.counts = {}
        self.legend.setText("Ops are counted once all stages are there.")
        if self.plot:
            self.plot.hide()

    def load(self, run: PipelineRun) -> None:
        most = len(theme.colours().series) - 1  # the last colour, grey, is for the rest

        def work(task: Task) -> "dict[str, np.ndarray]":
            import numpy as np

            import_plotting()
            found = over_runs(count_ops, run)(task)
            counts = [(name, np.array(series)) for name, series in found.items()]
            if rest := [series for _, series in counts[most:]]:
                counts[most:] = [("the rest", np.sum(rest, axis=0))]
            return dict(counts)

        self.legend.setText("Counting ops…")
        self.services.jobs.start(
            "Counting ops", work, owner=self, on_done=self._on_counted, key="count"
        )

    def set_stage(self, index: int) -> None:
        self._stage = index
        if self.plot and self.counts:
            self.plot.set_stage(index)
            self._show_legend()

    def _on_counted(self, counts: "dict[str, np.ndarray]") -> None:
        from opscope.ui.views.pipeline._plots import OpCountPlot

        if not counts:
            self.legend.setText("This run has no ops to count.")
            return
        if self.plot is None:
            self.plot = OpCountPlot()
            self.plot.stage_clicked.connect(self.stage_clicked)
            self._layout.addWidget(self.plot, 1)
        self.counts = counts
        self.plot.set_counts(counts)
        self.plot.show()
        self.set_stage(self._stage)

    def _show_legend(self) -> None:
        if not self.counts:
            return
        from opscope.ui.views.pipeline._plots import series_colour

        entries = (
            f'<span style="color:{series_colour(number).name()}">■</span>&nbsp;'
            f"{html.escape(name)}&nbsp;{series[min(self._stage, len(series) - 1)]:,}"
            for number, (name, series) in enumerate(self.counts.items())
        )
        self.legend.setText(f"Stage {self._stage}: &nbsp;" + " &nbsp; ".join(entries))
