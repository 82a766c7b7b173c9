"""The pages that are one table each: tiling facts and pass times."""

from collections import Counter

from PySide6.QtCore import Signal

from opscope.pipeline import KernelFacts, PipelineRun, tiling_facts
from opscope.ui.shell import Workbench
from opscope.ui.views.pipeline._page import RunPage, over_runs
from opscope.ui.widgets import Column, Table, button, column, explain, label, row

_Time = tuple[str, int, float]  # the pass, how often it ran, and its seconds


class TilingPage(RunPage):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.table: Table[KernelFacts] = Table(
            [
                Column("Kernel", lambda k: k.function),
                Column(
                    "Tiling key", lambda k: k.tiling_key, help=explain("tiling key")
                ),
                Column("Core", lambda k: k.core_type, help=explain("AIC", "AIV")),
                Column("Blocks", lambda k: k.block_dim, help=explain("block")),
                Column("Tiling data", _tiling_data, help=explain("tiling")),
            ],
            filterable=False,
            empty="Tiling facts appear once the Ascend pipeline has made a kernel.",
        )
        self.button = button(
            "Show in Keys",
            self._show_in_keys,
            tip="See the tiling data and the cores of each kernel",
        )
        hint = label(
            "? is computed at run time; an empty cell is not in the IR.", "muted", True
        )
        bar = row(hint, self.button, margin=4)
        bar.setStretch(0, 1)
        self.setLayout(column(self.table, bar, spacing=0))
        self.clear()

    def clear(self) -> None:
        self._on_facts(())

    def load(self, run: PipelineRun) -> None:
        self.workbench.jobs.start(
            "Reading tiling facts",
            over_runs(tiling_facts, run),
            owner=self,
            on_done=self._on_facts,
            quiet=True,
        )

    def _on_facts(self, kernels: tuple[KernelFacts, ...]) -> None:
        self.table.set_rows(kernels)
        self.button.setEnabled(bool(kernels))

    def _show_in_keys(self) -> None:
        from opscope.ui.views.keys import CompiledEntry, show_compiled

        assert self.run
        entries = [
            CompiledEntry(
                kernel.function,
                kernel.tiling_key,
                kernel.core_type,
                kernel.block_dim,
                tuple((item.name, item.value) for item in kernel.tiling_data),
            )
            for kernel in self.table.rows()
        ]
        soc = (self.run.options or self.workbench.run_bar.options()).soc
        show_compiled(self.workbench, self.run.source.name, soc, entries)


def _tiling_data(kernel: KernelFacts) -> str:
    values = (item.value for item in kernel.tiling_data)
    return ", ".join("?" if value is None else str(value) for value in values)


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

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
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
        self.workbench.jobs.start(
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
