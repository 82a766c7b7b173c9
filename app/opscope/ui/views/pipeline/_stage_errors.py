"""The largest error of each stage, on a logarithmic axis with both of its ends."""

import math
from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from opscope.check import StageVerdict
from opscope.ui import theme
from opscope.ui.views.pipeline._marks import SYMBOLS, colour_role
from opscope.ui.widgets import column


class StageErrorPlot(QWidget):
    """Signal: `stage_clicked(index)`."""

    stage_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.canvas = pg.PlotWidget(enableMenu=False)
        self.canvas.setAccessibleName("Largest error of each stage")
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setMouseEnabled(y=False)
        self.canvas.scene().sigMouseClicked.connect(self._on_clicked)
        self.setLayout(column(self.canvas))
        self.points: Any = pg.ScatterPlotItem()
        self._line: Any = pg.PlotCurveItem()
        self._cursor: Any = pg.InfiniteLine()
        self.canvas.addItem(self._line)
        self.canvas.addItem(self._cursor, ignoreBounds=True)
        self.canvas.addItem(self.points)
        self._verdicts: Sequence[StageVerdict] = ()
        self._stages = 1
        theme.on_theme_change(self._draw)

    def set_verdicts(self, verdicts: Sequence[StageVerdict], stages: int) -> None:
        self._verdicts = [v for v in verdicts if v.verdict != "unsupported"]
        self._stages = stages
        self._draw()

    def set_stage(self, index: int) -> None:
        self._cursor.setValue(index)

    def _draw(self) -> None:
        colours, verdicts = theme.colours(), self._verdicts
        self.canvas.setBackground(colours.base)
        for side in ("bottom", "left"):
            axis = self.canvas.getAxis(side)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
        heights, ticks = _scale([verdict.error for verdict in verdicts])
        self.canvas.getAxis("left").setTicks([ticks])
        indices = [verdict.index for verdict in verdicts]
        self._line.setData(indices, heights, pen=colours.border, stepMode="right")
        self.points.setData(
            indices,
            heights,
            symbol=[SYMBOLS[verdict.verdict] for verdict in verdicts],
            brush=[colours[colour_role(verdict)] for verdict in verdicts],
            size=[10 if verdict.is_wrong else 7 for verdict in verdicts],
            pen=None,
        )
        self._cursor.setPen(pg.mkPen(colours.text, style=Qt.PenStyle.DashLine))
        self.canvas.setXRange(0, self._stages, padding=0.02)
        self.canvas.setYRange(ticks[0][0], ticks[-1][0], padding=0.18)

    def _on_clicked(self, event: Any) -> None:
        box = self.canvas.getViewBox()
        if self._verdicts and box.sceneBoundingRect().contains(event.scenePos()):
            x = box.mapSceneToView(event.scenePos()).x()
            nearest = min(self._verdicts, key=lambda verdict: abs(verdict.index - x))
            self.stage_clicked.emit(nearest.index)


def _scale(
    errors: Sequence[float | None],
) -> tuple[list[float], list[tuple[float, str]]]:
    """Heights and ticks. No error lies below the decades, and NaN or inf above."""
    logs = [math.log10(error) for error in errors if error]
    low, high = math.floor(min(logs, default=-7)), math.ceil(max(logs, default=-7))
    step = max(1, math.ceil((high - low) / 2))
    high = low + math.ceil((high - low) / step) * step
    ticks: list[tuple[float, str]] = [(low - step, "0")]
    ticks += [(power, f"1e{power}") for power in range(low, high + 1, step)]
    if None in errors:
        ticks.append((high + step, "NaN"))
    heights = [
        high + step if error is None else math.log10(error) if error else low - step
        for error in errors
    ]
    return heights, ticks
