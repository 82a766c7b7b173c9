"""What the panel's plots share, and the plot of op counts across stages."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from opscope.ui import theme
from opscope.ui.widgets import column

_SNAP_PIXELS = 6


class Plot(QWidget):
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
        self.canvas.getPlotItem().layout.setContentsMargins(
            6, 2, 2, 6
        )  # for the titles
        self._draw(colours)

    def _draw(self, colours: theme.Colours) -> None:
        raise NotImplementedError

    def _clicked_at(self, point: QPointF) -> None:
        raise NotImplementedError

    def _on_clicked(self, event: Any) -> None:
        box = self.canvas.getViewBox()
        if box.sceneBoundingRect().contains(event.scenePos()):
            self._clicked_at(box.mapSceneToView(event.scenePos()))


class OpCountPlot(Plot):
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
