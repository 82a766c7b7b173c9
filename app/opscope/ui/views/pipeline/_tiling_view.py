"""The Tiling view: each kernel's tiling data by name, and how that cuts the work."""

import importlib
import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from opscope.base import Task
from opscope.pipeline import KernelFacts, TiledAxis, TilingItem, tiling_facts
from opscope.ui import theme
from opscope.ui.model import KernelSubject
from opscope.ui.views import View
from opscope.ui.views._core_map import CoreMap
from opscope.ui.views.pipeline._page import over_runs
from opscope.ui.widgets import Column, Table, column, explain, label, row

_TYPES = {"AIV": "AIV_ONLY", "AIC": "AIC_ONLY", "MIX": "MIX_AIC_1_2"}
_MOST_DRAWN = 64  # tiles along one axis


def _known(value: int | None) -> str:
    return "at run time" if value is None else f"{value:,}"


class TileMap(QWidget):
    """The first and the last loop axis, cut into tiles that are coloured by block."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Tiles by block")
        self.setMinimumSize(220, 130)
        self._axes: tuple[TiledAxis, ...] = ()
        self._per_block = 1

    def show_kernel(self, kernel: KernelFacts) -> str:
        """Returns the picture in words."""
        known = kernel.axes and all(axis.tiles for axis in kernel.axes)
        self._axes = kernel.axes if known and kernel.block_dim else ()
        self.setVisible(bool(self._axes))
        self.update()
        if not (self._axes and kernel.block_dim):
            return ""
        tiles = math.prod(a.tiles or 1 for a in self._axes if not a.reduced)
        self._per_block = -(-tiles // kernel.block_dim)
        whole = "×".join(str(axis.extent) for axis in self._axes)
        tile = "×".join(str(min(a.tile or 0, a.extent or 0)) for a in self._axes)
        cut = f"{whole} is cut into tiles of {tile}"
        if tiles == 1:
            fits = f"{whole} fits into one tile" if tile == whole else cut
            return f"{fits}. One block does all the work."
        if (blocks := -(-tiles // self._per_block)) == 1:
            return f"{cut}. One block takes all {tiles:,}."
        share = f"up to {self._per_block:,}" if self._per_block > 1 else "one"
        return (
            f"{cut}. {tiles:,} are shared out, {share} for each of {blocks} blocks. "
            "The colours, a block each, assume that they are dealt in order."
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._axes:
            return
        colours, area = theme.colours(), QRectF(self.rect()).adjusted(1, 1, -1, -1)
        *outer, last = self._axes
        first = outer[0] if outer else TiledAxis(1, 1, False)
        stride = math.prod(a.tiles or 1 for a in self._axes[1:] if not a.reduced)
        with QPainter(self) as painter:
            for down, top, height in _cuts(first, area.height()):
                for across, left, width in _cuts(last, area.width()):
                    tile = down * stride * (not first.reduced)
                    block = (tile + across * (not last.reduced)) // self._per_block
                    fill = QColor(colours.series[block % (len(colours.series) - 1)])
                    fill.setAlpha(120)
                    box = QRectF(area.left() + left, area.top() + top, width, height)
                    painter.setPen(colours["base"])
                    painter.setBrush(fill)
                    painter.drawRect(box)
                    painter.setPen(colours["text"])
                    if width > 50 and height > self.fontMetrics().height() - 3:
                        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(block))


def _cuts(axis: TiledAxis, length: float) -> list[tuple[int, float, float]]:
    """The number, start and length of each tile, or of each group of very many."""
    extent, step = axis.extent or 1, -(-(axis.tiles or 1) // _MOST_DRAWN)
    size, scale = (axis.tile or 1) * step, length / extent
    return [
        (n * step, start * scale, min(size, extent - start) * scale)
        for n, start in enumerate(range(0, extent, size))
    ]


class TilingView(View):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        self.kernels: Table[KernelFacts] = Table(
            [
                Column("Kernel", lambda k: k.function),
                Column(
                    "Tiling key", lambda k: k.tiling_key, help=explain("tiling key")
                ),
                Column("Core", lambda k: k.core_type, help=explain("AIC", "AIV")),
                Column("Blocks", lambda k: k.block_dim, help=explain("block")),
            ],
            filterable=False,
            empty="Reading the stages…",
        )
        self.data: Table[TilingItem] = Table(
            [
                Column("Tiling data", lambda item: item.name, help=explain("tiling")),
                Column("Value", lambda item: item.value, lambda i: _known(i.value)),
                Column("Meaning", lambda item: item.meaning, stretch=True),
            ],
            filterable=False,
            empty="This kernel takes no tiling data: its source fixes the tiles.",
        )
        self.heading, self.cut = label(role="heading", wrap=True), label(wrap=True)
        self.cores, self.tiles = CoreMap(), TileMap()
        self.cores.setMaximumHeight(150)
        tables = column(self.kernels, self.data)
        tables.setStretch(1, 2)
        pictures = column(self.heading, self.cores, self.cut, self.tiles, None)
        pictures.setStretch(3, 1000)
        layout = row(tables, pictures, margin=6, spacing=12)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        self.setFocusProxy(self.kernels)
        self.kernels.selected.connect(self._on_selected)
        subject.run_changed.connect(self._load)
        self._load()

    def _load(self) -> None:
        if (run := self.subject.run) is None or self.subject.growing:
            return

        def work(task: Task) -> tuple[KernelFacts, ...]:
            importlib.import_module("opscope.ascendc")  # which would stall the window
            return over_runs(tiling_facts, run)(task)

        self.services.jobs.start(
            "Reading tiling facts",
            work,
            owner=self,
            key="facts",
            on_done=self._on_facts,
            quiet=True,
        )

    def _on_facts(self, kernels: tuple[KernelFacts, ...]) -> None:
        self.kernels.empty = "This compile made no device function."
        self.kernels.set_rows(kernels)
        self.data.set_rows(())
        for widget in (self.heading, self.cores, self.cut, self.tiles):
            widget.setVisible(bool(kernels))
        if kernels:
            self.kernels.select(kernels[0])

    def _on_selected(self, kernel: KernelFacts) -> None:
        from opscope.ascendc import TYPE_BY_NAME

        kind = TYPE_BY_NAME.get(f"KERNEL_TYPE_{_TYPES.get(kernel.core_type)}")
        blocks, soc = kernel.block_dim, self.subject.soc
        count = f"{blocks} block{'s' * (blocks != 1)}" if blocks else "Blocks"
        summary = kind.summary if kind else "the IR names no core type"
        self.heading.setText(f"{count} on {soc.name}: {summary}")
        self.data.set_rows(kernel.tiling_data)
        self.cores.show_cores(soc, kind, blocks)
        self.cut.setText(self.tiles.show_kernel(kernel))
