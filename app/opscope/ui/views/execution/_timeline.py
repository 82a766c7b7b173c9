"""The timeline's window on the lanes: zooming, panning and picking a step."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from opscope.tools.trace import Execution
from opscope.ui.views.execution._lanes import Lanes
from opscope.ui.views.execution._painting import Camera, Marks, paint_timeline
from opscope.ui.widgets import tooltip

_SHORTEST = 8.0  # cycles across the whole width
_REACH = 3  # pixels by which a click may miss


class Timeline(QAbstractScrollArea):
    """Signals: `picked(step)`, and `stepped(way)` for the arrow keys."""

    picked = Signal(int)
    stepped = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Timeline")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.run: Execution | None = None
        self.lanes: Lanes | None = None
        self.marks = Marks()
        self.start, self.stop = 0.0, 1.0
        self.shows_all = False  # the cores, however thin that makes their lanes
        self._grip: tuple[QPointF, float, int] | None = None
        self._has_moved = False
        self._widest = ""

    def minimumSizeHint(self) -> QSize:
        return QSize(300, 110)

    @property
    def camera(self) -> Camera:
        text, size = self.fontMetrics(), self.viewport().size()
        top, height = text.height() + 4, float(text.height() + 6)
        if self.shows_all and self.lanes:
            height = min(height, (size.height() - top) / len(self.lanes.all))
        left = text.horizontalAdvance(f"{self._widest}   MTE2")
        scrolled = self.verticalScrollBar().value()
        return Camera(
            self.start,
            self.stop,
            left,
            top,
            size.width(),
            size.height(),
            height,
            scrolled,
        )

    def show_run(self, run: Execution, lanes: Lanes) -> None:
        self.run, self.lanes, self.marks = run, lanes, Marks()
        names = (run.core_words(lane.core)[0] for lane in lanes.all)
        self._widest, self.shows_all = max(["µs, estimate", *names], key=len), False
        self.verticalScrollBar().setValue(0)
        self.show_times(0, lanes.duration)

    def show_times(self, start: float, stop: float) -> None:
        whole = 1.02 * self.lanes.duration if self.lanes else 1.0
        length = min(max(stop - start, _SHORTEST), whole)
        self.start = min(max(start, 0.0), whole - length)
        self.stop = self.start + length
        camera, bar = self.camera, self.verticalScrollBar()
        needed = camera.lane * len(self.lanes.all) if self.lanes else 0
        bar.setRange(0, max(int(needed) - camera.height + camera.top, 0))
        bar.setPageStep(camera.height)
        bar.setSingleStep(int(camera.lane) + 1)
        self.viewport().update()

    def show_all_cores(self) -> None:
        self.shows_all = True
        self.show_times(0, np.inf)

    def show_core(self, core: int) -> None:
        assert self.lanes
        rows = self.lanes.rows_of(core)
        self.shows_all = False
        self.show_times(0, 1.02 * max(self.lanes.all[row].end[-1] for row in rows))
        self.verticalScrollBar().setValue(int(rows[0] * self.camera.lane))

    def frame(self, steps: Sequence[int]) -> None:
        """Close in on these, with room around them."""
        assert self.run
        plan = self.run.plan
        start, stop = plan.ready[list(steps)].min(), plan.end[list(steps)].max()
        self.show_core(int(self.run.steps.core[min(steps)]))
        margin = max(0.6 * (stop - start), 150)
        self.show_times(start - margin, stop + margin)
        self.reveal(steps[-1])

    def reveal(self, step: int) -> None:
        """Move no more than it takes to see it."""
        assert self.run
        assert self.lanes
        start, stop = self.run.plan.start[step], self.run.plan.end[step]
        length, camera = self.stop - self.start, self.camera
        if stop > self.stop or start < self.start:
            self.show_times(start - length / 3, start + 2 * length / 3)
        row = self.lanes.row[step]
        if row >= 0 and not camera.top <= camera.y(row) <= camera.height - camera.lane:
            first = self.lanes.rows_of(self.lanes.all[row].core)[0]
            lowest = (row + 1) * camera.lane - camera.height + camera.top
            self.verticalScrollBar().setValue(int(max(first * camera.lane, lowest)))
        self.viewport().update()

    def zoom(self, factor: float, x: float | None = None) -> None:
        centre = (self.start + self.stop) / 2 if x is None else self.camera.time(x)
        factor = max(factor, _SHORTEST / (self.stop - self.start))
        ends = (centre + (end - centre) * factor for end in (self.start, self.stop))
        self.show_times(*ends)

    def step_at(self, point: QPointF) -> int | None:
        """An instruction is preferred to a flag beside it."""
        camera = self.camera
        row = int((point.y() - camera.top + camera.scrolled) // camera.lane)
        if not (self.run and self.lanes and 0 <= row < len(self.lanes.all)):
            return None
        if point.x() < camera.left or point.y() < camera.top:
            return None
        for reach in (0, _REACH):
            ends = (camera.time(point.x() + side * reach) for side in (-1, 1))
            if (near := self.lanes.all[row].within(*ends)).size:
                return int(near[self.run.steps.is_access[near].argmax()])
        return None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.run and self.lanes:
            with QPainter(self.viewport()) as painter:
                paint_timeline(painter, self.run, self.lanes, self.camera, self.marks)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_times(self.start, self.stop)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.run:
            step = self.step_at(QPointF(event.pos()))
            text = "Drag to pan, turn the wheel to zoom, and double-click a bar."
            if step is not None:
                text = f"{self.run.steps.op(step)}\n{self.run.steps.place(step)}"
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, x = event.angleDelta(), event.position().x()
        if x < self.camera.left:
            super().wheelEvent(event)
        elif abs(turn.x()) > abs(turn.y()):
            shift = (self.start - self.stop) * turn.x() / 1200
            self.show_times(self.start + shift, self.stop + shift)
        else:
            self.zoom(0.998 ** turn.y(), x)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position(), self.start, self.verticalScrollBar().value()
        self._has_moved = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._grip:
            return
        origin, start, scrolled = self._grip
        moved = event.position() - origin
        self._has_moved |= moved.manhattanLength() > _REACH
        if self._has_moved:
            start -= moved.x() / self.camera.scale
            self.show_times(start, start + self.stop - self.start)
            self.verticalScrollBar().setValue(scrolled - int(moved.y()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click, self._grip = self._grip and not self._has_moved, None
        if is_click and (step := self.step_at(event.position())) is not None:
            self.picked.emit(step)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (step := self.step_at(event.position())) is not None:
            self.frame([step])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.stepped.emit(1 if event.key() == Qt.Key.Key_Right else -1)
        elif event.text() in ("+", "=", "-"):
            self.zoom(1.5 if event.text() == "-" else 1 / 1.5)
        else:
            super().keyPressEvent(event)
