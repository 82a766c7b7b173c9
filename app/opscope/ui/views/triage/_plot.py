"""Error along the model: one point per tensor, on a log scale."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from opscope.ui.theme import colours, on_theme_change
from opscope.ui.views.triage._rows import MEASURES, Row
from opscope.ui.widgets import column, label, row

_REACH_PIXELS = 12
_SPOTS_ACROSS, _SPOTS_UP = 600, 80


class PairErrorPlot(QWidget):
    """Signal: `picked(index)` when a point is clicked."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.measure = QComboBox()
        self.measure.addItems(list(MEASURES))
        self.measure.setAccessibleName("Measure to plot")
        self.canvas = pg.PlotWidget(enableMenu=False)
        self.canvas.setAccessibleName("Error along the model")
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setMinimumHeight(90)
        self.canvas.setMouseEnabled(y=False)
        self.canvas.getAxis("left").setWidth(52)
        self.passed = pg.ScatterPlotItem(symbol="o", size=6, pen=None)
        self.failed = pg.ScatterPlotItem(symbol="x", size=9, pen=None)
        self.marker = pg.InfiniteLine(
            label="first divergence",
            labelOpts={"position": 0.93, "anchors": [(0, 0.5), (1, 0.5)]},
        )
        self._cursor = pg.InfiniteLine()
        for item in (self._cursor, self.marker, self.passed, self.failed):
            self.canvas.addItem(item)
        self._rows: Sequence[Row] = ()
        self._measured = np.empty((0, 3))  # a row's number (0 if none), value, failure
        self._points = np.empty((3, 0))
        legend = label("along the model   ● passed   ✕ failed", "muted")
        self.setLayout(column(row(self.measure, legend, None), self.canvas, spacing=2))
        self.measure.currentIndexChanged.connect(self._measure_all)
        self.canvas.scene().sigMouseClicked.connect(self._on_click)
        self.canvas.getViewBox().sigXRangeChanged.connect(self._show_points)
        on_theme_change(self._restyle)
        self._restyle()
        self.set_rows(())

    def set_rows(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        end = len(rows) + 1
        self.canvas.setLimits(xMin=-0.01 * end, xMax=1.01 * end, minXRange=1)
        self.canvas.setXRange(0, end)
        self.mark(None)
        self._cursor.hide()
        self._measure_all()

    def take(self, rows: Iterable[Row]) -> None:
        """Note new results, for the next `redraw`."""
        measure = MEASURES[self.measure.currentText()]
        for r in rows:
            if (value := measure(r)) is not None:
                self._measured[r.index] = r.index + 1, value, r.status == "failed"

    def _measure_all(self) -> None:
        self._measured = np.zeros((len(self._rows), 3))
        self.take(self._rows)
        self.redraw()

    def mark(self, index: int | None) -> None:
        self.marker.setVisible(index is not None)
        self.marker.setValue((index or 0) + 1)

    def show_cursor(self, index: int) -> None:
        self._cursor.setValue(index + 1)
        self._cursor.show()

    def redraw(self) -> None:
        """Zero gets a line of its own at the bottom, and NaN and Inf one at the top."""
        x, values, wrong = self._measured[self._measured[:, 0] > 0].T
        with np.errstate(all="ignore"):
            y = np.log10(values)
        logs = y[np.isfinite(y)]
        low, high = (
            (int(np.floor(logs.min())), int(np.ceil(logs.max())))
            if logs.size
            else (-1, 0)
        )
        step = max(1, -(-(high - low) // 3))
        powers = range(low, high + step, step)
        ticks = [(low - step, "0"), *((power, f"1e{power}") for power in powers)]
        top = powers[-1] + step
        y = np.nan_to_num(y, nan=top, posinf=top, neginf=low - step)
        ticks += [(top, "NaN/Inf")] if top in y else []
        self.canvas.getAxis("left").setTicks([ticks, []])
        self.canvas.setYRange(ticks[0][0], ticks[-1][0], padding=0.1)
        self._points = np.array([x, y, wrong])
        self._show_points()

    def _show_points(self) -> None:
        """One point per spot of the visible part: more would only cost time."""
        (left, right), (bottom, top) = self.canvas.viewRange()
        x = self._points[0]
        x, y, wrong = self._points[:, (x >= left) & (x <= right)]
        across = (x - left) / (right - left) * _SPOTS_ACROSS // 1
        up = (y - bottom) / (top - bottom) * _SPOTS_UP // 1
        spots = across * (_SPOTS_UP + 1) + up
        for item, chosen in ((self.passed, wrong == 0), (self.failed, wrong == 1)):
            kept = np.unique(spots[chosen], return_index=True)[1]
            item.setData(x[chosen][kept], y[chosen][kept])

    def _restyle(self) -> None:
        theme = colours()
        self.canvas.setBackground(theme.base)
        for side in ("left", "bottom"):
            self.canvas.getAxis(side).setPen(theme.border)
            self.canvas.getAxis(side).setTextPen(theme.muted)
        self.passed.setBrush(theme.accent)
        self.failed.setBrush(theme.error)
        self.marker.setPen(theme.text, style=Qt.PenStyle.DashLine)
        self.marker.label.setColor(theme.text)
        self._cursor.setPen(theme.selection, width=5)

    def _on_click(self, event: Any) -> None:
        box = self.canvas.getViewBox()
        at = box.mapSceneToView(event.scenePos())
        offsets = (self._points[:2].T - (at.x(), at.y())) / box.viewPixelSize()
        distances = np.hypot(*offsets.T)
        if distances.size and distances.min() < _REACH_PIXELS:
            self.picked.emit(int(self._points[0, distances.argmin()]) - 1)
