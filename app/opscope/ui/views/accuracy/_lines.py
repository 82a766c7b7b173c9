"""The flat tensor as lines: golden and actual above, their error below."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from opscope.accuracy.plots import MEASURES, Plane, Raster, grid_lines
from opscope.tensors import Array
from opscope.ui import theme
from opscope.ui.views.accuracy import _colours
from opscope.ui.views.accuracy._camera import Camera
from opscope.ui.views.accuracy._grid_menu import GRID_NAMES
from opscope.ui.views.accuracy._items import LARGEST, Axis, Caption, IndexAxis, Legend
from opscope.ui.views.accuracy._plane_canvas import Box, PlaneCanvas


class Lines(PlaneCanvas):
    def __init__(self, camera: Camera) -> None:
        super().__init__("Line plots of the golden, the actual and the error", camera)
        self._captions, self._legend = [Caption(), Caption()], Legend()
        for at, caption in enumerate(self._captions):
            box, axis = Box(self), Axis("left")
            axis.linkToView(box)
            axis.setWidth(60)
            self.addItem(caption, 2 * at, 1)
            self.addItem(axis, 2 * at + 1, 0)
            self.add_box(box, 2 * at + 1, 1)
        bottom = IndexAxis("bottom")
        bottom.linkToView(self.boxes[1])
        self.addItem(bottom, 4, 1)
        self.addItem(self._legend, 5, 1)
        self.ci.layout.setRowStretchFactor(1, 2)
        self.ci.layout.setRowStretchFactor(3, 1)
        self.ci.layout.setHorizontalSpacing(0)
        self.golden, self.actual, self.error = (pg.PlotCurveItem() for _ in range(3))
        self.marks = pg.ScatterPlotItem(size=7, pen=None)
        self._grids = {grid: pg.PlotCurveItem() for grid in GRID_NAMES}
        self._cursor = pg.InfiniteLine()
        for item in (*self._grids.values(), self.golden, self.actual, self._cursor):
            self.boxes[0].addItem(item)
        for item in (self.error, self.marks):
            self.boxes[1].addItem(item)

    def draw(self, raster: Raster) -> None:
        plane, colours = self.camera.plane, theme.colours()
        assert plane
        values = plane.survey.values(raster.flat[0], plane.measure)
        x, wrong = raster.flat[0] + 0.5, raster.wrong[0]
        error = wrong * 1.0 if plane.measure == "mask" else values.error
        low, high = _range(np.concatenate(values[:2]))
        top = max(_range(np.append(error, 0))[1], 0)
        for curve, y, colour, width in (
            (self.golden, values.golden, colours.series[5], 3),
            (self.actual, values.actual, colours.text, 1),
            (self.error, error, colours.muted, 1),
        ):
            y = np.where(np.isfinite(y), y.clip(-LARGEST, LARGEST), np.nan)
            curve.setData(x, y, connect="finite", pen=pg.mkPen(colour, width=width))
        # An unmatched NaN or infinity has no height, and goes along the top.
        broken = np.isinf(values.error)[wrong]
        brushes = [
            pg.mkBrush(_colours.mismatch_colour()),
            pg.mkBrush(_colours.SPECIALS["NaN"]),
        ]
        heights = np.minimum(error[wrong], top)
        self.marks.setData(
            x[wrong], heights, brush=[brushes[b] for b in broken.tolist()]
        )
        self._draw_grids(plane, raster, low, high)
        self._cursor.setVisible(self.selected is not None)
        self._cursor.setPen(colours.text)
        self._cursor.setPos(self.selected[1] + 0.5 if self.selected else 0)
        columns = self.camera.spans[1]
        for box, span in zip(
            self.boxes, ((low, high), (-top / 20, top * 1.1)), strict=True
        ):
            box.setRange(xRange=(columns.start, columns.stop), yRange=span)
        each = raster.cell[1]
        note = f"the worst of every {each:,} elements" if each > 1 else ""
        self._captions[0].set_text("Values", note)
        self._captions[1].set_text(MEASURES[plane.measure])
        swatches = {
            "mismatch": _colours.mismatch_colour(),
            **({"NaN, Inf": QColor(_colours.SPECIALS["NaN"])} if broken.any() else {}),
            self.labels[0]: QColor(colours.series[5]),
            self.labels[1] + " ": QColor(colours.text),  # the two may be the same
        }
        self._legend.set_key(swatches=swatches)

    def _draw_grids(
        self, plane: Plane, raster: Raster, low: float, high: float
    ) -> None:
        cell = self.boxes[0].area(0, 0, *raster.cell)
        self.too_fine = []
        for grid, curve in self._grids.items():
            found = None
            if grid in self.grids:
                found = grid_lines(plane, raster, grid, self.tiling, (1, cell.width()))
            x = np.zeros(0) if found is None else found[:, 0]
            x = raster.origin[1] + x * raster.cell[1]
            curve.setPen(_colours.grid_pen(grid, on_values=False))
            curve.setData(x.repeat(2), np.tile([low, high], x.size), connect="pairs")
            self.too_fine += [grid] * (grid in self.grids and found is None)


def _range(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)].clip(-LARGEST, LARGEST)
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
    margin = max((high - low) / 20 or max(abs(low), 1.0), 1 / LARGEST)
    return low - margin, high + margin
