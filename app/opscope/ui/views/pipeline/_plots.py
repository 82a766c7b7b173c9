"""What the panel's plots share, and the plot of op counts across stages."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from opscope.ui import theme
from opscope.ui.widgets import column

_SNAP_PIXELS = 6
_MAX_STEPS = 1000  # about one for each pixel; Qt is slow to draw many more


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
        self._curves: list[Any] = []
        self.canvas.sigXRangeChanged.connect(self._refine)

    def set_counts(self, counts: Mapping[str, np.ndarray]) -> None:
        self._counts = dict(counts)
        self._steps = np.flatnonzero(np.any([*map(_jumps, counts.values())], axis=0))
        self.redraw()

    def set_stage(self, index: int) -> None:
        self._stage = index
        if self._cursor:
            self._cursor.setValue(index)

    def _draw(self, colours: theme.Colours) -> None:
        self._curves = []
        for number, series in enumerate(self._counts.values()):
            edges, values = outline(series, 0, len(series))
            # Qt draws wide lines slowly, which shows only with very many corners.
            pen = pg.mkPen(series_colour(number), width=2 if len(values) < 500 else 1)
            curve = self.canvas.plot(edges, values, stepMode="center", pen=pen)
            self._curves.append(curve)
        pen = pg.mkPen(colours.text, style=Qt.PenStyle.DashLine)
        self._cursor = pg.InfiniteLine(self._stage, pen=pen)
        self.canvas.addItem(self._cursor, ignoreBounds=True)
        self.canvas.enableAutoRange()

    def _refine(self, _: object, view: tuple[float, float]) -> None:
        if len(self._steps) > _MAX_STEPS:
            for curve, series in zip(self._curves, self._counts.values(), strict=False):
                curve.setData(*outline(series, *view))

    def _clicked_at(self, point: QPointF) -> None:
        """A click near a step means the pass that made it."""
        if not self._counts:
            return
        stages = len(next(iter(self._counts.values())))
        nearest = int(self._steps[np.abs(self._steps - point.x()).argmin()])
        reach = _SNAP_PIXELS * self.canvas.getViewBox().viewPixelSize()[0]
        index = nearest if abs(nearest - point.x()) <= reach else round(point.x())
        self.stage_clicked.emit(max(0, min(index, stages - 1)))


def outline(
    series: np.ndarray, left: float, right: float
) -> tuple[np.ndarray, np.ndarray]:
    """The edges and heights of a series' steps, for a view of those stages.

    If there are too many, neighbours are merged and keep their highest and lowest.
    """
    count = len(series)
    starts = np.flatnonzero(_jumps(series))
    values = series[starts]
    if len(starts) > _MAX_STEPS:
        seen = np.linspace(max(left, 0), min(right + 1, count), _MAX_STEPS)
        around = np.linspace(0, count, _MAX_STEPS // 10)  # for the automatic range
        starts = np.sort(np.append(seen, around).clip(0, count - 1).astype(int))
        ends = [
            np.maximum.reduceat(series, starts),
            np.minimum.reduceat(series, starts),
        ]
        starts, values = starts.repeat(2), np.ravel(ends, order="F")
    return np.append(starts, count) - 0.5, values


def _jumps(series: np.ndarray) -> np.ndarray:
    return np.append(True, series[1:] != series[:-1])


def series_colour(number: int) -> QColor:
    series = theme.colours().series
    return QColor(series[number % len(series)])
