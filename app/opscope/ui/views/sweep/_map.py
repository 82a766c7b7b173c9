"""The sizes that a sweep has tried, coloured by key and marked by verdict."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QLabel, QWidget

from opscope.tools.sweep import Point, Spot, SweepResult, scales_of, spots_of
from opscope.ui.theme import colours, on_theme_change
from opscope.ui.widgets import column, label, row

_REACH_PIXELS = 10
_CELLS = 400  # along each axis; more spots than one in each would only cost time
_MAX_LEGEND = 6
_MARKS = {
    "fail": ("x", 10),
    "doubt": ("t1", 9),
    "refused": ("s", 4),
    "unsupported": ("s", 4),
}


class SizeMap(QWidget):
    """Signal: `picked(Point)` when a spot is clicked."""

    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.spots: list[Spot] = []
        self._result: SweepResult | None = None
        self._marked: Point | None = None
        self.across, self.up = QComboBox(), QComboBox()
        for box, name in ((self.across, "Size across"), (self.up, "Size up")):
            box.setAccessibleName(name)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.currentIndexChanged.connect(self._redraw)
        self.canvas = pg.PlotWidget(enableMenu=False)
        self.canvas.setAccessibleName("Sizes tried")
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setMinimumSize(200, 120)
        self.canvas.setLimits(xMin=-0.03, xMax=1.07, yMin=-0.05, yMax=1.05)
        self.canvas.setRange(xRange=(-0.03, 1.07), yRange=(-0.05, 1.05), padding=0)
        self._ring = pg.ScatterPlotItem(symbol="o", size=17, brush=None)
        self._items: list[pg.ScatterPlotItem] = []
        self.canvas.addItem(self._ring)
        self._legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        axes = label("Across", "muted"), self.across, label("Up", "muted"), self.up
        head = row(*axes, label("log scales; scroll to zoom", "muted"), None)
        layout = column(head, self.canvas, self._legend, spacing=3)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.canvas.scene().sigMouseClicked.connect(self._on_click)
        on_theme_change(self._redraw)

    def show_result(self, result: SweepResult) -> None:
        self._result, names = result, [scale.name for scale in scales_of(result)]
        if names != [self.up.itemText(at) for at in range(self.up.count())]:
            for at, box in enumerate((self.across, self.up)):
                with QSignalBlocker(box):
                    box.clear()
                    box.addItems(names)
                    box.setCurrentIndex(at)
        self._redraw()

    def mark(self, point: Point | None) -> None:
        self._marked = point
        own = [spot for spot in self.spots if spot.point == point]
        self._ring.setData([s.x for s in own], [s.y for s in own])

    def _redraw(self) -> None:
        if not (result := self._result):
            return
        theme, scales = colours(), scales_of(result)
        across, up = (scales[box.currentIndex()] for box in (self.across, self.up))
        self.canvas.setBackground(theme.base)
        for side, scale in (("bottom", across), ("left", up)):
            axis = self.canvas.getAxis(side)
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.setTicks([scale.ticks * bool(scale.name), []])
        calm = theme.series[:1] + theme.series[2:]  # the second is too like a failure's
        by_key = {key: calm[at % len(calm)] for at, key in enumerate(result.reached)}
        self.spots = list(spots_of(result, across, up))
        layers: dict[tuple[str, str], dict[object, Spot]] = {}
        for spot in self.spots:
            colour = {
                "fail": theme.error,
                "refused": theme.border,
                "unsupported": theme.border,
            }.get(spot.status, by_key.get(spot.key, calm[0]))
            cell = round(spot.x * _CELLS), round(spot.y * _CELLS)
            layers.setdefault((spot.status, colour), {})[cell] = spot
        while self._items:
            self.canvas.removeItem(self._items.pop())
        for (status, colour), cells in layers.items():
            symbol, size = _MARKS.get(status, ("o", 6))
            x, y = np.array([spot[:2] for spot in cells.values()]).T
            item = pg.ScatterPlotItem(
                x, y, symbol=symbol, size=size, pen=None, brush=colour
            )
            self._items.append(item)
            self.canvas.addItem(item)
        self._ring.setPen(theme.text, width=2)
        self.mark(self._marked)
        entries = [("●", c, f"key {k}") for k, c in by_key.items()][:_MAX_LEGEND]
        entries += [("…", theme.muted, "more keys")] * (len(by_key) > _MAX_LEGEND)
        entries = entries or [("●", calm[0], "ran")]
        entries += [("▲", theme.muted, "in doubt")] * bool(result.doubts)
        entries += [("✕", theme.error, "failed"), ("■", theme.border, "refused")]
        self._legend.setText(
            " &nbsp; ".join(
                f'<span style="color:{colour}">{mark}</span>&nbsp;'
                + html.escape(words).replace(" ", "&nbsp;")
                for mark, colour, words in entries
            )
        )

    def _on_click(self, event: Any) -> None:
        if not self.spots:
            return
        box = self.canvas.getViewBox()
        at, spots = box.mapSceneToView(event.scenePos()), self.spots[::-1]  # top first
        places = np.array([spot[:2] for spot in spots])
        distances = np.hypot(*((places - (at.x(), at.y())) / box.viewPixelSize()).T)
        if distances.min() < _REACH_PIXELS:
            self.picked.emit(spots[distances.argmin()].point)
