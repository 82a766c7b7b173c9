"""The golden, the actual and their error side by side, zoomed together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen, qGray

from opscope.accuracy import Region
from opscope.accuracy.plots import MEASURES, Plane, Raster, Values, grid_lines
from opscope.tensors import Array, dtype_of, is_complex
from opscope.ui import theme
from opscope.ui.views.accuracy import _colours
from opscope.ui.views.accuracy._camera import Camera
from opscope.ui.views.accuracy._items import Caption, IndexAxis, Legend, small_font
from opscope.ui.views.accuracy._plane_canvas import Box, PlaneCanvas
from opscope.ui.views.accuracy._words import briefly, digits_of, fitted

_MOST_RINGS = 24
_RING_RADIUS = 7
_TINY_CELL = 4
_FEWEST_CHARACTERS = 4
_CELL_BORDER = QColor(128, 128, 128, 50)


@dataclass(frozen=True, eq=False)
class Picture:
    """A raster's numbers and colours, and what is drawn over them."""

    raster: Raster
    numbers: Array
    digits: int
    pixels: Array
    lines: dict[str, list[QLineF]]
    rings: list[QPointF]
    regions: list[tuple[int, int, int, int]]  # top, left, height and width


class _Heatmap(Box):
    def __init__(self, canvas: "Heatmaps") -> None:
        super().__init__(canvas)
        self.picture: Picture | None = None
        self.remark = ""  # why the map is blank
        self.invertY()

    def paint(self, painter: QPainter, *_: Any) -> None:
        if (picture := self.picture) is None:
            return
        raster, frame = picture.raster, QRectF(0, 0, self.width(), self.height())
        painter.setPen(theme.colours()["border"])
        painter.drawRect(frame.adjusted(-1, -1, 0, 0))
        painter.setClipRect(frame)
        whole = self._area_of(raster)
        painter.drawImage(whole, _colours.to_image(picture.pixels))
        self._write_numbers(painter, picture)
        if self.remark and not self.cell_texts():
            painter.setPen(theme.colours()["muted"])
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(frame, flags, self.remark)
        shows_values = self is not self._canvas.boxes[-1]
        for grid, lines in picture.lines.items():
            painter.setPen(_colours.grid_pen(grid, shows_values))
            painter.drawLines(lines)
        if picture.lines and not shows_values and self._has_tiny_cells(raster):
            # Faults like to lie along boundaries, where a line would cover them.
            painter.drawImage(whole, _colours.to_image(picture.pixels * raster.wrong))
        painter.setPen(QPen(theme.colours()["accent"], 2, Qt.PenStyle.DashLine))
        for box in picture.regions:
            painter.drawRect(self.area(*box).adjusted(-2, -2, 2, 2) & frame)
        if selected := self._canvas.selected:
            cell = self.area(*selected, 1, 1)
            wider, taller = (max(9 - n, 0) / 2 for n in (cell.width(), cell.height()))
            for colour, width in ((Qt.GlobalColor.black, 4), (Qt.GlobalColor.white, 2)):
                painter.setPen(QPen(colour, width))
                painter.drawRect(cell.adjusted(-wider, -taller, wider, taller))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(_colours.mismatch_colour(), 2))
        for centre in picture.rings:
            painter.drawEllipse(centre, _RING_RADIUS, _RING_RADIUS)

    def _area_of(self, raster: Raster) -> QRectF:
        """Squeezed to end with the plane. Its last cell may hold a single row, which
        at its true size would be too thin to see."""
        ends = (span.stop for span in self._camera.whole)
        room = np.subtract([*ends], raster.origin)
        size = np.minimum(np.multiply(raster.keys.shape, raster.cell), room)
        return self.area(*raster.origin, *size.tolist())

    def first_cell(self, raster: Raster) -> QRectF:
        area, (rows, columns) = self._area_of(raster), raster.keys.shape
        return QRectF(area.x(), area.y(), area.width() / columns, area.height() / rows)

    def _has_tiny_cells(self, raster: Raster) -> bool:
        cell = self.first_cell(raster)
        return min(cell.width(), cell.height()) < _TINY_CELL

    def cell_texts(self) -> dict[tuple[int, int], str]:
        """By row and column; none until the cells are large enough."""
        if (picture := self.picture) is None or picture.raster.cell != (1, 1):
            return {}
        cell, metrics = self.area(0, 0, 1, 1), QFontMetrics(small_font())
        characters = int((cell.width() - 7) / metrics.horizontalAdvance("0"))
        if characters < _FEWEST_CHARACTERS or cell.height() < metrics.height() - 1:
            return {}
        (top, left), numbers = picture.raster.origin, picture.numbers.tolist()
        return {
            (top + y, left + x): fitted(numbers[y][x], characters, picture.digits)
            for y, x in np.argwhere(picture.raster.exists).tolist()
        }

    def _write_numbers(self, painter: QPainter, picture: Picture) -> None:
        top, left = picture.raster.origin
        painter.setFont(small_font())
        metrics = painter.fontMetrics()
        for (row, column), text in self.cell_texts().items():
            cell = self.area(row, column, 1, 1)
            painter.setPen(_CELL_BORDER)
            painter.drawPolyline([cell.bottomLeft(), cell.topLeft(), cell.topRight()])
            half = metrics.horizontalAdvance(text) / 2
            # Cut off at the edge, a number would read as another.
            if half <= cell.center().x() <= self.width() - half:
                is_light = qGray(int(picture.pixels[row - top, column - left])) > 125
                painter.setPen(
                    Qt.GlobalColor.black if is_light else Qt.GlobalColor.white
                )
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, text)


class Heatmaps(PlaneCanvas):
    def __init__(self, camera: Camera) -> None:
        super().__init__("Heatmaps of the golden, the actual and the error", camera)
        self.maps = [_Heatmap(self) for _ in range(3)]
        self.regions: list[Region] = []  # of the causes
        self.captions = [Caption() for _ in self.maps]
        self.legends = [Legend() for _ in self.maps]
        self._rows_axis = IndexAxis("left")
        self._rows_axis.linkToView(self.maps[0])
        self.addItem(self._rows_axis, 1, 0)
        for at, box in enumerate(self.maps):
            axis = IndexAxis("bottom")
            axis.linkToView(box)
            self.addItem(self.captions[at], 0, at + 1)
            self.add_box(box, 1, at + 1)
            self.addItem(axis, 2, at + 1)
            self.addItem(self.legends[at], 3, at + 1)
            self.ci.layout.setColumnSpacing(at, 12 if at else 0)

    def draw(self, raster: Raster) -> None:
        plane = self.camera.plane
        assert plane
        survey, (rows, columns) = plane.survey, self.camera.spans
        self._rows_axis.setWidth(14 + 7 * len(str(plane.height)))
        values = survey.values(raster.flat, plane.measure)
        pixels = [_colours.colour_values(v, *survey.value_range) for v in values[:2]]
        if plane.measure == "mask":
            pixels.append(_colours.colour_mask(raster.wrong))
        else:
            pixels.append(self.error_scale.colours(values.error, raster.wrong))
        lines, rings = self._grid_lines(plane, raster), self._rings(raster)
        digits = [*(digits_of(dtype_of(x)) for x in (survey.golden, survey.actual)), 3]
        for at, box in enumerate(self.maps):
            pixels[at][~raster.exists] = _colours.rgb(theme.colours().window)
            box.picture = Picture(
                raster,
                values[at],
                digits[at],
                pixels[at],
                lines,
                rings * (at > 0),
                self._outlines(plane) * (at > 1),
            )
            box.setRange(
                xRange=(columns.start, columns.stop), yRange=(rows.start, rows.stop)
            )
            box.update()
        self._label(plane, values)

    def _outlines(self, plane: Plane) -> list[tuple[int, int, int, int]]:
        """Of the regions that reach into the slice on show."""
        drawn, boxes = plane.projection, []
        for region in () if drawn.fold else self.regions:
            fixed = zip(drawn.fixed, region.ranges, strict=True)
            if all(index is None or index in own for index, own in fixed):
                rows, columns = region.ranges[drawn.rows], region.ranges[drawn.columns]
                boxes.append((rows[0], columns[0], len(rows), len(columns)))
        return boxes

    def _grid_lines(self, plane: Plane, raster: Raster) -> dict[str, list[QLineF]]:
        cell = self.maps[0].first_cell(raster)
        scale, offset = [cell.width(), cell.height()] * 2, [cell.x(), cell.y()] * 2
        lines = {}
        for grid in self.grids:
            found = grid_lines(
                plane, raster, grid, self.tiling, (cell.height(), cell.width())
            )
            if found is not None:
                lines[grid] = [
                    QLineF(*ends) for ends in (found * scale + offset).tolist()
                ]
        self.too_fine = [grid for grid in self.grids if grid not in lines]
        return lines

    def _rings(self, raster: Raster) -> list[QPointF]:
        """Around the mismatches, if they are few and small enough to be missed."""
        cell, wrong = self.maps[0].first_cell(raster), raster.wrong
        if (
            max(cell.width(), cell.height()) > 2 * _RING_RADIUS
            or wrong.sum() > _MOST_RINGS
        ):
            return []
        rings: list[QPointF] = []
        for row, column in np.argwhere(wrong).tolist():
            centre = cell.center() + QPointF(column * cell.width(), row * cell.height())
            if all((centre - ring).manhattanLength() > _RING_RADIUS for ring in rings):
                rings.append(centre)
        return rings

    def _label(self, plane: Plane, values: Values) -> None:
        survey = plane.survey
        low, high = map(briefly, survey.value_range)
        for at, array in enumerate((survey.golden, survey.actual)):
            note = dtype_of(array).name + " magnitude" * is_complex(array)
            self.captions[at].set_text(self.labels[at], note)
            found = _colours.specials_in(values[at])
            swatches = {name: QColor(_colours.SPECIALS[name]) for name in found}
            self.legends[at].set_key([_colours.value_ramp()], (low, high), swatches)
        is_clean = self.error_scale.is_empty and not values.wrong.any()
        self.captions[2].set_text(MEASURES[plane.measure], "none" * is_clean)
        is_exact = is_clean and not values.error.any() and plane.measure != "mask"
        self.maps[2].remark = "No error in these elements" * is_exact
        within, beyond = _colours.error_ramps()
        is_mask = plane.measure == "mask"
        swatches = {
            "mismatch": _colours.mismatch_colour(),
            "tolerated": QColor(int(within[0 if is_mask else -60])),
        }
        if not is_mask and np.isinf(values.error).any():
            swatches["NaN, Inf"] = QColor(_colours.SPECIALS["NaN"])
        scale = self.error_scale
        ramps = [] if is_mask or scale.is_empty else [beyond, within]
        self.legends[2].set_key(
            ramps, (briefly(scale.low), briefly(scale.high)), swatches
        )
