"""The tiling key, tiling data and cores of each function in compiled MLIR."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from opscope.ascendc import TYPE_BY_NAME
from opscope.socs import DEFAULT_SOC, find_soc
from opscope.ui.shell import View, Workbench
from opscope.ui.views.keys._core_map import CoreMap
from opscope.ui.widgets import Column, Table, column, explain, label, row

if TYPE_CHECKING:
    from opscope.ui.views.keys import CompiledEntry

_TYPES = {"AIV": "AIV_ONLY", "AIC": "AIC_ONLY", "MIX": "MIX_AIC_1_2"}


def _known(value: int | None) -> str:
    return "at run time" if value is None else str(value)


class CompiledView(View):
    def __init__(self, workbench: Workbench, title: str) -> None:
        super().__init__(workbench, title)
        self._soc = DEFAULT_SOC
        self.entries: Table[CompiledEntry] = Table(
            [
                Column("Function", lambda e: e.name),
                Column(
                    "Tiling key", lambda e: e.tiling_key, help=explain("tiling key")
                ),
                Column("Core type", lambda e: e.core_type, help=explain("AIC", "AIV")),
                Column("Blocks", lambda e: e.block_count, help=explain("block")),
            ],
            filterable=False,
            empty="This compile made no device function.",
        )
        self.data: Table[tuple[str, int | None]] = Table(
            [
                Column("Tiling data", lambda field: field[0], help=explain("tiling")),
                Column(
                    "Value", lambda field: field[1], text=lambda field: _known(field[1])
                ),
            ],
            filterable=False,
            empty="This function takes no tiling data.",
        )
        self.heading = label(role="heading", wrap=True)
        self.cores = CoreMap()
        lower = QWidget()
        lower.setLayout(row(self.data, column(self.heading, self.cores), spacing=12))
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.entries)
        splitter.addWidget(lower)
        splitter.setSizes([300, 700])
        self.setLayout(column(splitter, margin=6))
        self.entries.selected.connect(self._on_selected)

    def show_entries(self, soc: str, entries: Sequence["CompiledEntry"]) -> None:
        self._soc = find_soc(soc) if soc else DEFAULT_SOC
        self.entries.set_rows(entries)
        self.data.set_rows([])
        self.heading.setText(self._soc.name)
        self.cores.show_cores(self._soc, None)
        if entries:
            self.entries.select(entries[0])
            self._on_selected(entries[0])

    def _on_selected(self, entry: "CompiledEntry") -> None:
        kind = TYPE_BY_NAME.get(f"KERNEL_TYPE_{_TYPES.get(entry.core_type.upper())}")
        blocks = entry.block_count
        count = (
            "The launch sets the blocks"
            if blocks is None
            else f"{blocks} block{'s' * (blocks != 1)}"
        )
        summary = kind.summary if kind else "the IR names no core type"
        self.heading.setText(f"{count} on {self._soc.name}: {summary}")
        self.data.set_rows(entry.tiling_data)
        self.cores.show_cores(self._soc, kind, blocks)
