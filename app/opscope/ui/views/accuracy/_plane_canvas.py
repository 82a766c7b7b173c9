"""What heatmaps and line plots share: one camera, moved by mouse and keyboard."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent

from opscope.accuracy import Tiling
from opscope.accuracy.plots import Raster
from opscope.ui.views.accuracy._camera import Camera, Span
from opscope.ui.views.accuracy._colours import ErrorScale
from opscope.ui.views.accuracy._items import Canvas

Key = Qt.Key

_ARROWS = {
    Key.Key_Up: (-1, 0),
    Key.Key_Down: (1, 0),
    Key.Key_Left: (0, -1),
    Key.Key_Right: (0, 1),
}
_ZOOMS = {Key.Key_Plus: 2.0, Key.Key_Equal: 2.0, Key.Key_Minus: 0.5}
_ZOOM_PER_NOTCH = 1.4


class Box(pg.ViewBox):  # type: ignore[misc]
    """Leaves its range to the camera, so that all boxes of a canvas move as one."""

    def __init__(self, canvas: "PlaneCanvas") -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self._camera, self._canvas = canvas.camera, canvas
        self.disableAutoRange()
        self.setCursor(Qt.CursorShape.CrossCursor)

    def place(self, point: QPointF) -> tuple[float, float]:
        """The row and column under a point of this box."""
        rows, columns = self._camera.spans
        down = min(max(point.y() / self.height(), 0), 1 - 1e-9)
        across = min(max(point.x() / self.width(), 0), 1 - 1e-9)
        return rows.start + down * rows.length, columns.start + across * columns.length

    def area(self, top: float, left: float, height: float, width: float) -> QRectF:
        """Where some elements are drawn."""
        rows, columns = self._camera.spans
        down, across = self.height() / rows.length, self.width() / columns.length
        return QRectF(
            (left - columns.start) * across,
            (top - rows.start) * down,
            width * across,
            height * down,
        )

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        around = self.place(self.mapFromScene(event.scenePos()))
        self._camera.zoom(_ZOOM_PER_NOTCH ** (event.delta() / 120), around)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        first, now = map(
            self.mapFromScene, (event.buttonDownScenePos(), event.scenePos())
        )
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if not shifted and event.button() != Qt.MouseButton.RightButton:
            self.rbScaleBox.hide()
            moved = event.scenePos() - event.lastScenePos()
            self._camera.pan(moved.y(), moved.x())
        elif event.isFinish():
            self.rbScaleBox.hide()
            ends = zip(self.place(first), self.place(now), strict=True)
            self._camera.look_at(*(Span(min(a, b), abs(a - b)) for a, b in ends))
        else:
            self.updateScaleBox(first, now)

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        place = self.place(self.mapFromScene(event.scenePos()))
        if (flat := self._canvas.element_at(place)) is not None:
            self._canvas.picked.emit(flat, event.double())

    def hoverEvent(self, event: Any) -> None:
        place = None if event.isExit() else self.place(event.pos())
        self._canvas.hovered.emit(place and self._canvas.element_at(place))


class PlaneCanvas(Canvas):
    """Signals, with flat indices: `hovered(flat | None)`, `picked(flat, close_in)`."""

    hovered = Signal(object)
    picked = Signal(object, bool)

    def __init__(self, name: str, camera: Camera) -> None:
        super().__init__(name)
        self.camera = camera
        self.boxes: list[Box] = []
        self.raster: Raster | None = None
        self.labels = ("", "")
        self.error_scale = ErrorScale()
        self.tiling = Tiling()
        self.grids: list[str] = []
        self.too_fine: list[str] = []  # the grids that cannot be drawn at this zoom
        self.selected: tuple[int, int] | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def add_box(self, box: Box, row: int, column: int) -> None:
        self.addItem(box, row, column)
        self.boxes.append(box)
        box.sigResized.connect(self._on_resized)

    def redraw(self) -> None:
        """Show what the camera sees."""
        box = self.boxes[0]
        self.camera.pixels = (max(box.height(), 8), max(box.width(), 8))
        self.raster = self.camera.raster() if self.camera.plane else None
        if self.raster:
            self.draw(self.raster)

    def draw(self, raster: Raster) -> None:
        raise NotImplementedError

    def restyle(self) -> None:
        super().restyle()
        self._on_resized()

    def element_at(self, place: tuple[float, float]) -> int | None:
        """The worst element of the cell there. A mismatch close by is preferred
        while cells are too small to be hit."""
        if self.raster is None:
            return None
        cell = self.boxes[0].area(0, 0, *self.raster.cell)
        return self.raster.pick(place, (int(5 / cell.height()), int(5 / cell.width())))

    def _on_resized(self) -> None:
        if not self.isHidden():
            self.redraw()
            self.hovered.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        camera, key = self.camera, Key(event.key())
        rows, columns = camera.spans
        middle = (
            int(rows.start + rows.length / 2),
            int(columns.start + columns.length / 2),
        )
        row, column = self.selected or middle
        if camera.plane is None:
            event.ignore()
        elif key in _ZOOMS:
            seen = row in camera.window.rows and column in camera.window.columns
            row, column = (row, column) if seen else middle
            camera.zoom(_ZOOMS[key], (row + 0.5, column + 0.5))
        elif key in (Key.Key_0, Key.Key_Home):
            camera.fit()
        elif key in _ARROWS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            steps = zip(_ARROWS[key], camera.pixels, strict=True)
            camera.pan(*(-step * size / 4 for step, size in steps))
        elif key in (*_ARROWS, Key.Key_Return, Key.Key_Enter):
            down, across = _ARROWS.get(key, (0, 0))
            if (flat := camera.plane.worst_at(row + down, column + across)) is not None:
                self.picked.emit(flat, key not in _ARROWS)
        else:
            event.ignore()
