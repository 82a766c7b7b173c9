"""The buffers of one on-chip memory, as address against lifetime."""

import html
import itertools
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from opscope.pipeline import MemoryPlan, PlannedBuffer
from opscope.ui import theme
from opscope.ui.views.pipeline._plots import Plot, series_colour
from opscope.ui.widgets import tooltip

_KIB = 1024
_MOST_IN_LEGEND = 16
_LEAST_SHARE = 0.25  # of the capacity; a smaller plan gets the axis to itself


class _Box(QGraphicsRectItem):
    """Buffers that are reused in place have the same area, and so share one box."""

    def __init__(self, area: QRectF) -> None:
        super().__init__(area)
        self.buffers: list[PlannedBuffer] = []
        self.captions: list[str] = []

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionGraphicsItem,
        widget: QWidget | None = None,
    ) -> None:
        """With the longest caption that fits at this zoom."""
        super().paint(painter, option, widget)
        area = painter.transform().mapRect(self.rect())
        metrics = painter.fontMetrics()
        if area.height() < metrics.height():
            return
        captions = list(dict.fromkeys(self.captions))
        more = " …" * (len(captions) > 1)
        line = captions[0].partition(",")[0]
        choices = (
            "; ".join(captions),
            captions[0] + more,
            line,
            line.removeprefix("line "),
        )
        for text in choices:
            if metrics.horizontalAdvance(text) + 2 < area.width():
                painter.save()
                painter.resetTransform()
                painter.setPen(theme.colours()["text"])
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
                painter.restore()
                return


class MemoryPlot(Plot):
    """Signal: `buffer_clicked(Buffer)`."""

    MAX_BUFFERS = 2000

    buffer_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__(
            "Buffers by address and lifetime",
            "Lifetime (order in the IR)",
            "Address (KiB)",
        )
        self._plan: MemoryPlan | None = None
        self._captions: Sequence[str] = ()
        self._selected: PlannedBuffer | None = None
        self._boxes: dict[tuple[int, ...], _Box] = {}
        self.legend = ""  # rich text

    def set_plan(self, plan: MemoryPlan, captions: Sequence[str]) -> None:
        """`captions` says what writes each buffer, and from which source line."""
        self._plan, self._captions, self._selected = plan, captions, None
        self.redraw()

    def select(self, buffer: PlannedBuffer | None) -> None:
        self._selected = buffer
        colours = theme.colours()
        thick = pg.mkPen(colours.text, width=3)
        thin = pg.mkPen(colours.muted)
        for box in self._boxes.values():
            chosen = any(each is buffer for each in box.buffers)
            box.setPen(thick if chosen else thin)
            box.setZValue(int(chosen))

    def _draw(self, colours: theme.Colours) -> None:
        plan, self._boxes = self._plan, {}
        if plan is None:
            return
        self._add_boxes(plan)
        left = min((buffer.first for buffer in plan.buffers), default=0)
        right = max((buffer.last + 1 for buffer in plan.buffers), default=1)
        peak_colour = colours.error if plan.overflows else colours.muted
        self._add_level("peak", plan.required, peak_colour, Qt.PenStyle.DashLine, 0.99)
        top = max(plan.required, 1)
        if plan.capacity and plan.required >= _LEAST_SHARE * plan.capacity:
            top = max(top, plan.capacity)
            self._add_level(
                "capacity", plan.capacity, colours.text, Qt.PenStyle.SolidLine, 0.01
            )
        self.canvas.setRange(
            xRange=(left, right), yRange=(0, 1.12 * top / _KIB), padding=0.02
        )
        self.select(self._selected)

    def _add_boxes(self, plan: MemoryPlan) -> None:
        group = pg.ItemGroup()  # the plot would rescan its items as each is added
        lines: dict[str, int] = {}
        shown = plan.buffers[: self.MAX_BUFFERS]
        for buffer, caption in zip(shown, self._captions, strict=False):
            line = caption.partition(",")[0]
            fill = series_colour(lines.setdefault(line, len(lines)))
            fill.setAlpha(110)
            span = buffer.last + 1 - buffer.first
            for offset in buffer.offsets:
                key = (buffer.first, span, offset, buffer.size)
                if key not in self._boxes:
                    area = QRectF(buffer.first, offset / _KIB, span, buffer.size / _KIB)
                    self._boxes[key] = _Box(area)
                    self._boxes[key].setBrush(fill)
                    group.addItem(self._boxes[key])
                box = self._boxes[key]
                box.buffers.append(buffer)
                box.captions.append(caption)
        for box in self._boxes.values():
            size = f"{box.buffers[0].size:,} bytes"
            box.setToolTip(tooltip("\n".join([size, *box.captions])))
        self.canvas.addItem(group)
        entries = (
            f'<span style="color:{series_colour(n).name()}">■</span>&nbsp;'
            + html.escape(line).replace(" ", "&nbsp;")
            for line, n in itertools.islice(lines.items(), _MOST_IN_LEGEND)
        )
        self.legend = "First written by: " + " &nbsp;".join(entries)

    def _add_level(
        self, name: str, size: int, colour: str, style: Qt.PenStyle, position: float
    ) -> None:
        backing = theme.colours()["base"]
        backing.setAlpha(190)
        above = [(round(position), 1)] * 2
        line = pg.InfiniteLine(
            size / _KIB,
            angle=0,
            pen=pg.mkPen(colour, width=2, style=style),
            label=f"{name} {size:,} B",
            labelOpts={
                "position": position,
                "color": colour,
                "anchors": above,
                "fill": backing,
            },
        )
        line.setZValue(3)
        self.canvas.addItem(line)

    def _clicked_at(self, point: QPointF) -> None:
        """Of several buffers there, each click takes the next."""
        boxes = [box for box in self._boxes.values() if box.rect().contains(point)]
        if hit := [buffer for box in boxes for buffer in box.buffers]:
            at = hit.index(self._selected) + 1 if self._selected in hit else 0
            self.buffer_clicked.emit(hit[at % len(hit)])
