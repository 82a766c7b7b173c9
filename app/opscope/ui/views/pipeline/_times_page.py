"""How long each pass took."""

from collections import Counter

from PySide6.QtCore import Signal

from opscope.pipeline import PipelineRun
from opscope.ui.model import (
    Services,
)
from opscope.ui.views.pipeline._page import RunPage
from opscope.ui.widgets import Column, Table, column, label

_Time = tuple[str, int, float]  # the pass, how often it ran, and its seconds


def _times(run: PipelineRun) -> list[_Time]:
    runs = Counter(stage.title for stage in run.stages)
    names = {stage.title: stage.label for stage in run.stages}
    return [
        (names.get(time.title, time.title), runs[time.title], time.seconds)
        for time in run.pass_times
    ]


class TimesPage(RunPage):
    """Signal: `pass_activated(name)`."""

    pass_activated = Signal(str)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.table: Table[_Time] = Table(
            [
                Column("Pass", lambda time: time[0], stretch=True),
                Column("Runs", lambda time: time[1] or None),
                Column(
                    "Total ms", lambda t: t[2], text=lambda t: f"{t[2] * 1000:,.1f}"
                ),
            ],
            filterable=False,
            empty="This run has no times: its tool gave no --mlir-timing report.",
        )
        self.note = label(role="muted", wrap=True)
        self.note.setContentsMargins(4, 4, 4, 4)
        self.setLayout(column(self.table, self.note, spacing=0))
        self.table.activated.connect(self._on_activated)

    def clear(self) -> None:
        self.table.set_rows([])
        self.note.setText("")

    def load(self, run: PipelineRun) -> None:
        self.services.jobs.start(
            "Counting the runs of passes",
            lambda _: _times(run),
            owner=self,
            on_done=self.table.set_rows,
            quiet=True,
        )
        untimed = any("bishengir-compile" in c.tool.name for c in run.commands)
        self.note.setText(
            "bishengir-compile reports no times, so its passes are missing here."
            if untimed
            else "Wall times. For a pass that runs others, they include printing dumps."
        )

    def _on_activated(self, time: _Time) -> None:
        self.pass_activated.emit(time[0])
