"""The two plots: op counts across stages, and buffers in an on-chip memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor
from PySide6.QtWidgets import QGraphicsRectItem, QWidget

from opscope.pipeline import Buffer, MemoryPlan
from opscope.ui import theme
from opscope.ui.widgets import column, tooltip

_KIB = 1024
_MAX_BUFFERS = 2000
_SNAP_PIXELS = 6


class _Plot(QWidget):
    """Drawn from scratch whenever its data or the theme changes."""

    def __init__(self, name: str, x_label: str, y_label: str) -> None:
        super().__init__()
        self._labels = {"bottom": x_label, "left": y_label}
        self.canvas = pg.PlotWidget(enableMenu=False)
        self.canvas.setAccessibleName(name)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.scene().sigMouseClicked.connect(self._on_clicked)
        self.setLayout(column(self.canvas))
        theme.on_theme_change(self.redraw)

    def redraw(self) -> None:
        colours = theme.colours()
        self.canvas.clear()
        self.canvas.setBackground(colours.base)
        for side, text in self._labels.items():
            axis = self.canvas.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            if text:
                axis.setLabel(text, color=colours.muted)
        self._draw(colours)

    def _draw(self, colours: theme.Colours) -> None:
        raise NotImplementedError

    def _clicked_at(self, point: QPointF) -> None:
        raise NotImplementedError

    def _on_clicked(self, event: Any) -> None:
        box = self.canvas.getViewBox()
        if box.sceneBoundingRect().contains(event.scenePos()):
            self._clicked_at(box.mapSceneToView(event.scenePos()))


class OpCountPlot(_Plot):
    """Signal: `stage_clicked(index)`."""

    stage_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Op counts per dialect", "", "Ops")
        self.canvas.setMouseEnabled(y=False)
        self._counts: dict[str, np.ndarray] = {}
        self._steps = np.zeros(0, int)  # the stages at which any count changes
        self._stage = 0
        self._cursor: Any = None

    def set_counts(self, counts: Mapping[str, Sequence[int]]) -> None:
        self._counts = {name: np.array(series) for name, series in counts.items()}
        jumps = [np.diff(series, prepend=-1) for series in self._counts.values()]
        self._steps = np.flatnonzero(np.any(jumps, axis=0))
        self.redraw()

    def set_stage(self, index: int) -> None:
        self._stage = index
        if self._cursor:
            self._cursor.setValue(index)

    def _draw(self, colours: theme.Colours) -> None:
        for number, series in enumerate(self._counts.values()):
            steps = np.flatnonzero(np.diff(series, prepend=-1))
            edges = np.append(steps, len(series)) - 0.5
            # Qt draws wide lines slowly, which shows only with very many corners.
            pen = pg.mkPen(series_colour(number), width=2 if len(steps) < 500 else 1)
            self.canvas.plot(edges, series[steps], stepMode="center", pen=pen)
        pen = pg.mkPen(colours.text, style=Qt.PenStyle.DashLine)
        self._cursor = pg.InfiniteLine(self._stage, pen=pen)
        self.canvas.addItem(self._cursor, ignoreBounds=True)
        self.canvas.enableAutoRange()

    def _clicked_at(self, point: QPointF) -> None:
        """A click near a step means the pass that made it."""
        if not self._counts:
            return
        stages = len(next(iter(self._counts.values())))
        nearest = int(self._steps[np.abs(self._steps - point.x()).argmin()])
        reach = _SNAP_PIXELS * self.canvas.getViewBox().viewPixelSize()[0]
        index = nearest if abs(nearest - point.x()) <= reach else round(point.x())
        self.stage_clicked.emit(max(0, min(index, stages - 1)))


def series_colour(number: int) -> QColor:
    series = theme.colours().series
    return QColor(series[number % len(series)])


class MemoryPlot(_Plot):
    """Signal: `buffer_clicked(Buffer)`."""

    buffer_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__(
            "Buffers by address and lifetime",
            "Lifetime (order in the IR)",
            "Address (KiB)",
        )
        self._plan: MemoryPlan | None = None
        self._captions: Sequence[str] = ()
        self._selected: Buffer | None = None
        self._boxes: list[tuple[Buffer, QGraphicsRectItem]] = []

    def set_plan(self, plan: MemoryPlan, captions: Sequence[str]) -> None:
        """`captions` says what writes each buffer, and from which source line."""
        self._plan, self._captions, self._selected = plan, captions, None
        self.redraw()

    def select(self, buffer: Buffer | None) -> None:
        self._selected = buffer
        colours = theme.colours()
        for each, box in self._boxes:
            chosen = each is buffer
            outline = colours.text if chosen else box.brush().color().name()
            box.setPen(pg.mkPen(outline, width=3 if chosen else 1))
            box.setZValue(int(chosen))

    def _draw(self, colours: theme.Colours) -> None:
        plan, self._boxes = self._plan, []
        if plan is None:
            return
        groups = list(dict.fromkeys(self._captions))
        left = min((buffer.first for buffer in plan.buffers), default=0)
        right = max((buffer.last + 1 for buffer in plan.buffers), default=1)
        top = max(plan.required, plan.capacity or 0, 1)
        labelled: list[QRectF] = []
        for buffer, caption in zip(
            plan.buffers[:_MAX_BUFFERS], self._captions, strict=False
        ):
            fill = series_colour(groups.index(caption))
            fill.setAlpha(120)
            for offset in buffer.offsets:
                span = buffer.last + 1 - buffer.first
                area = QRectF(buffer.first, offset / _KIB, span, buffer.size / _KIB)
                box = QGraphicsRectItem(area)
                box.setBrush(QBrush(fill))
                box.setToolTip(
                    tooltip(f"{buffer.name}: {buffer.size:,} bytes, {caption}")
                )
                self.canvas.addItem(box)
                self._boxes.append((buffer, box))
                roomy = span > (right - left) / 4 and buffer.size > top / 14
                if roomy and not any(
                    other.contains(area.center()) for other in labelled
                ):
                    labelled.append(area)
                    text = pg.TextItem(caption, colours.text, anchor=(0.5, 0.5))
                    text.setPos(area.center())
                    text.setZValue(2)
                    self.canvas.addItem(text)
        peak_colour = colours.error if plan.overflows else colours.muted
        self._add_level("peak", plan.required, peak_colour, Qt.PenStyle.DashLine, 0.98)
        if plan.capacity:
            self._add_level(
                "capacity", plan.capacity, colours.text, Qt.PenStyle.SolidLine, 0.02
            )
        self.canvas.setRange(
            xRange=(left, right), yRange=(0, 1.1 * top / _KIB), padding=0.02
        )
        self.select(self._selected)

    def _add_level(
        self, name: str, size: int, colour: str, style: Qt.PenStyle, position: float
    ) -> None:
        above = [(round(position), 1)] * 2
        line = pg.InfiniteLine(
            size / _KIB,
            angle=0,
            pen=pg.mkPen(colour, width=2, style=style),
            label=f"{name} {size:,} B",
            labelOpts={"position": position, "color": colour, "anchors": above},
        )
        line.setZValue(3)
        self.canvas.addItem(line)

    def _clicked_at(self, point: QPointF) -> None:
        """Buffers that are reused in place overlap; each click takes the next."""
        hit = [buffer for buffer, box in self._boxes if box.rect().contains(point)]
        if hit:
            at = hit.index(self._selected) + 1 if self._selected in hit else 0
            self.buffer_clicked.emit(hit[at % len(hit)])
