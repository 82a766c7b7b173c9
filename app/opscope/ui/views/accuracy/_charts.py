"""How the errors are spread: along each axis, by size, and over the golden's values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor

from opscope.accuracy.plots import Distributions, PairErrors
from opscope.tensors import Array
from opscope.ui import theme
from opscope.ui.views.accuracy import _colours
from opscope.ui.views.accuracy._items import (
    LARGEST,
    Axis,
    Canvas,
    Caption,
    IndexAxis,
    Legend,
)
from opscope.ui.views.accuracy._words import briefly

_PROFILE_HEIGHT = 84


class _CountAxis(Axis):
    """Logarithmic, so that one element shows beside millions."""

    def tickValues(self, low: float, high: float, size: float) -> Any:
        return [(1, list(range(max(math.ceil(low), 0), math.floor(high) + 1)))]

    def tickStrings(self, values: Sequence[float], *_: object) -> list[str]:
        return [
            f"{10 ** (int(v) % 3)}{['', 'k', 'M', 'G'][int(v) // 3 % 4]}"
            for v in values
        ]


class _PowerAxis(Axis):
    """Bar p ends at p + 1/2, and holds the errors up to 2 ** p."""

    def tickValues(self, low: float, high: float, size: float) -> Any:
        step = max(math.ceil((high - low) * 64 / max(size, 1)), 1)
        first = math.ceil(low / step) * step
        return [(step, [at + 0.5 for at in range(first, math.floor(high), step)])]

    def tickStrings(self, values: Sequence[float], *_: object) -> list[str]:
        powers = (min(math.floor(value), 1023) for value in values)
        return [briefly(2.0**p, 4 if 0 <= p <= 13 else 2) for p in powers]


class Chart(Canvas):
    """Drawn from scratch whenever its data or the theme changes."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._shown: tuple[PairErrors, Distributions] | None = None
        self.captions: list[Caption] = []
        self.boxes: list[Any] = []
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def show_data(self, survey: PairErrors, data: Distributions) -> None:
        self._shown = survey, data
        self.restyle()

    def restyle(self) -> None:
        super().restyle()
        if self._shown:
            self.clear()
            self.captions, self.boxes = [], []
            self.draw(*self._shown)

    def draw(self, survey: PairErrors, data: Distributions) -> None:
        raise NotImplementedError

    def add_plot(
        self, row: int, column: int, caption: Caption, left: Axis, bottom: Axis
    ) -> Any:
        box = pg.ViewBox(enableMenu=False)
        box.setMouseEnabled(y=False)
        left.setWidth(62)
        for axis in (left, bottom):
            axis.linkToView(box)
        self.addItem(caption, 3 * row, 2 * column + 1)
        self.addItem(left, 3 * row + 1, 2 * column)
        self.addItem(box, 3 * row + 1, 2 * column + 1)
        self.addItem(bottom, 3 * row + 2, 2 * column + 1)
        self.ci.layout.setHorizontalSpacing(0)
        self.captions.append(caption)
        self.boxes.append(box)
        return box


def _fix(box: Any, x: tuple[float, float], y: tuple[float, float]) -> None:
    box.setLimits(xMin=x[0], xMax=x[1])
    box.setRange(xRange=x, yRange=y, padding=0)


def _steps(edges: Array, heights: Array, colour: QColor) -> Any:
    """With an outline, so that a bar narrower than a pixel is still seen."""
    fill = QColor(colour)
    fill.setAlpha(110)
    return pg.PlotCurveItem(
        edges,
        heights,
        stepMode="center",
        fillLevel=0,
        fillOutline=True,
        pen=colour,
        brush=fill,
    )


class Profiles(Chart):
    """Signal: `picked(axis, index)`, on a click."""

    picked = Signal(int, object)

    def __init__(self) -> None:
        super().__init__("Mismatches and the largest error along each axis")
        self._axes: list[int] = []
        self.scene().sigMouseClicked.connect(self._on_clicked)

    def draw(self, survey: PairErrors, data: Distributions) -> None:
        shape = survey.shape or (1,)
        self._axes = [a for a, n in enumerate(shape) if n > 1] or [0]
        self.setMinimumHeight(_PROFILE_HEIGHT * len(self._axes))
        for row, axis in enumerate(self._axes):
            step, mismatches, largest = data.profiles[axis]
            edges = np.minimum(np.arange(mismatches.size + 1) * step, shape[axis])
            note = f"per {step:,} indices" if step > 1 else ""
            for column, (title, heights, colour) in enumerate(
                (
                    ("Mismatches", mismatches, _colours.mismatch_colour()),
                    (
                        "Largest finite error"
                        if data.absolute.non_finite
                        else "Largest error",
                        largest,
                        QColor(theme.colours().series[0]),
                    ),
                )
            ):
                caption = Caption(f"{title} along axis {axis}", note)
                box = self.add_plot(
                    row, column, caption, Axis("left"), IndexAxis("bottom")
                )
                heights = np.minimum(heights, LARGEST)
                box.addItem(_steps(edges, heights, colour))
                margin = shape[axis] / 200
                top = max(float(heights.max()) * 1.08 or 1, 1 / LARGEST)
                _fix(box, (-margin, shape[axis] + margin), (0, top))
            self.boxes[-1].setXLink(self.boxes[-2])

    def _on_clicked(self, event: Any) -> None:
        for at, box in enumerate(self.boxes):
            if box.sceneBoundingRect().contains(event.scenePos()):
                index = int(box.mapSceneToView(event.scenePos()).x())
                self.picked.emit(self._axes[at // 2], index)


class Histograms(Chart):
    def __init__(self) -> None:
        super().__init__("Histograms of the absolute error and of the error in ULP")

    def draw(self, survey: PairErrors, data: Distributions) -> None:
        colours = theme.colours()
        for column, (title, histogram) in enumerate(
            (("Absolute error", data.absolute), ("Error in ULP", data.ulps))
        ):
            note = f"besides {histogram.exact:,} exact"
            if histogram.exact == survey.golden.size:
                note = "none: every element is exact"
            if histogram.non_finite:
                note += f", {histogram.non_finite:,} NaN or Inf"
            axes = _CountAxis("left", "Elements"), _PowerAxis("bottom")
            box = self.add_plot(0, column, Caption(title, note), *axes)
            powers, floor = histogram.powers, -0.4
            for counts, colour in (
                (histogram.counts, QColor(colours.series[0])),
                (histogram.mismatches, _colours.mismatch_colour()),
            ):
                if (used := counts > 0).any():
                    tops = np.log10(counts[used])
                    box.addItem(
                        pg.BarGraphItem(
                            x=powers[used],
                            width=0.86,
                            y0=floor,
                            y1=tops,
                            brush=colour,
                            pen=pg.mkPen(None),
                        )
                    )
            span = (powers[0] - 2, powers[-1] + 2) if powers.size else (-4, 4)
            _fix(box, span, (floor, math.log10(histogram.counts.max(initial=1)) + 0.3))
        legend = Legend()
        legend.set_key(
            swatches={
                "all elements": QColor(colours.series[0]),
                "mismatches": _colours.mismatch_colour(),
            }
        )
        self.addItem(legend, 3, 1)


class DensityPlot(Chart):
    def __init__(self) -> None:
        super().__init__("The density of actual against golden values")

    def draw(self, survey: PairErrors, data: Distributions) -> None:
        low, high, counts, sampled, wrong = data.density
        size = survey.golden.size
        note = f"{sampled:,} of {size:,} elements; " * (sampled < size)
        caption = Caption(
            "Actual against golden", f"{note}right values lie on the line"
        )
        axes = Axis("left", "Actual"), Axis("bottom", "Golden")
        box = self.add_plot(0, 0, caption, *axes)
        box.setMouseEnabled(y=True)
        most = max(int(counts.max()), 2)
        ramp = _colours.value_ramp()[48:]  # its darkest end is lost on a dark theme
        shares = np.log(np.maximum(counts, 1)) / math.log(most)
        pixels = ramp[(shares * (ramp.size - 1)).astype(int)]
        pixels[counts == 0] = 0
        rgba = pixels.view(np.uint8).reshape(*pixels.shape, 4)[..., [2, 1, 0, 3]]
        image = pg.ImageItem(rgba, axisOrder="row-major", levels=(0, 255))
        image.setRect(QRectF(low, low, high - low, high - low))
        pen = pg.mkPen(theme.colours().muted, style=Qt.PenStyle.DashLine)
        colour = _colours.mismatch_colour()
        box.addItem(image)
        box.addItem(pg.PlotCurveItem([low, high], [low, high], pen=pen))
        box.addItem(pg.ScatterPlotItem(*wrong, size=6, pen=colour, brush=None))
        margin = (high - low) / 50
        span = (low - margin, high + margin)
        box.setLimits(yMin=span[0], yMax=span[1])
        _fix(box, span, span)
        legend = Legend()
        ends = ("1 element", f"{most:,}")
        swatches = {"the worst mismatches": colour} if wrong.size else {}
        legend.set_key([ramp], ends, swatches)
        self.addItem(legend, 3, 1)
