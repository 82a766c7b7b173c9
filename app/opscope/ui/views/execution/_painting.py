"""Paints the lanes: as bars and arrows if there is room, else by how busy each is."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen

from opscope.chip import EventKind, Hazard
from opscope.tensors import Array
from opscope.tools.trace import Execution
from opscope.ui import theme
from opscope.ui.views.execution._lanes import HUES, Lanes

_MAX_BARS = 150  # in a lane
_MAX_ARROWS = 250
_READABLE = 10  # pixels of a lane's height
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class Camera(NamedTuple):
    """`start` and `stop` are in cycles, the rest in pixels; `lane` is one's height."""

    start: float
    stop: float
    left: int
    top: int
    width: int
    height: int
    lane: float
    scrolled: int

    @property
    def scale(self) -> float:
        return max(self.width - self.left, 1) / (self.stop - self.start)

    def x(self, time: Any) -> Any:
        return np.clip(self.left + (time - self.start) * self.scale, -9999, 9999)

    def y(self, row: Any) -> Any:
        return self.top + row * self.lane - self.scrolled

    def time(self, x: float) -> float:
        return self.start + (x - self.left) / self.scale


@dataclass
class Marks:
    """The current step, those of the selected line, and a hazard."""

    step: int | None = None
    lit: Array | None = None
    hazard: Hazard | None = None


def paint_timeline(
    painter: QPainter, run: Execution, lanes: Lanes, camera: Camera, marks: Marks
) -> None:
    colours = theme.colours()
    painter.fillRect(0, 0, camera.width, camera.height, colours["base"])
    first = int(camera.scrolled // camera.lane)
    count = int((camera.height - camera.top) // camera.lane) + 2
    rows = range(first, min(first + count, len(lanes.all)))
    _paint_axis(painter, run, camera)
    painter.setClipRect(0, camera.top, camera.width, camera.height)
    _paint_names(painter, run, lanes, camera, rows)
    painter.setClipRect(camera.left, camera.top, camera.width, camera.height)
    times = np.linspace(
        camera.start, camera.stop, max(camera.width - camera.left, 1) + 1
    )
    pixels = np.zeros((len(rows), times.size - 1, 4), np.uint8)
    detailed = []
    for at, row in enumerate(rows):
        lane = lanes.all[row]
        own = lane.within(camera.start, camera.stop)
        if camera.lane >= _READABLE and own.size <= _MAX_BARS:
            detailed.append((row, own))
            continue
        shares = lane.shares(times)
        pixels[at, :, :3] = QColor(colours.series[HUES[lane.pipe]]).getRgb()[:3]  # type: ignore[index]
        pixels[at, :, 3] = np.where(shares > 1e-9, 70 + 185 * shares.clip(0, 1), 0)
    if len(detailed) < len(rows):
        image = QImage(
            pixels.data, times.size - 1, len(rows), QImage.Format.Format_RGBA8888
        )
        area = QRectF(
            camera.left, camera.y(first), times.size - 1, len(rows) * camera.lane
        )
        painter.drawImage(area, image)
    for row, own in detailed:
        _paint_bars(painter, run, camera, marks, row, own, lanes.all[row].pipe)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if detailed:
        _paint_flags(
            painter, run, lanes, camera, np.concatenate([s for _, s in detailed])
        )
    _paint_marks(painter, run, lanes, camera, marks)


def _paint_axis(painter: QPainter, run: Execution, camera: Camera) -> None:
    colours = theme.colours()
    painter.setPen(colours["muted"])
    title = "µs, estimated" if run.has_times else "order only"
    painter.drawText(QRectF(4, 0, camera.left, camera.top), _LEFT, title)
    if not run.has_times:
        return
    unit = run.timings.microseconds(1)
    least = 90 / camera.scale * unit
    power = 10.0 ** math.floor(math.log10(least))
    gap = next(n * power for n in (1, 2, 5, 10) if n * power >= least)
    digits = max(0, -math.floor(math.log10(gap)))
    for tick in range(
        math.ceil(camera.start * unit / gap), int(camera.stop * unit / gap) + 1
    ):
        x = float(camera.x(tick * gap / unit))
        painter.setPen(colours["border"])
        painter.drawLine(QLineF(x, 2, x, camera.height))
        painter.setPen(colours["muted"])
        painter.drawText(
            QRectF(x + 3, 0, 90, camera.top), _LEFT, f"{tick * gap:,.{digits}f}"
        )


def _paint_names(
    painter: QPainter, run: Execution, lanes: Lanes, camera: Camera, rows: range
) -> None:
    colours, text, free = theme.colours(), painter.fontMetrics(), -math.inf
    is_roomy = camera.lane >= text.height()
    room = camera.left - 8 - text.horizontalAdvance("MTE2") * is_roomy
    for row in rows:
        lane, y = lanes.all[row], camera.y(row)
        box = QRectF(4, y, camera.left - 8, max(camera.lane, text.height()))
        is_first = not row or lanes.all[row - 1].core != lane.core
        if is_first and camera.lane > 3:
            painter.setPen(colours["border"])
            painter.drawLine(QLineF(0, y, camera.width, y))
        if is_first and y >= free:
            name, part = run.core_words(lane.core)
            painter.setPen(colours["text"])
            for line, words in enumerate((name, part)[: 1 + is_roomy]):
                words = text.elidedText(words, Qt.TextElideMode.ElideLeft, room)
                painter.drawText(box.translated(0, line * camera.lane), _LEFT, words)
            free = y + text.height()
        if is_roomy:
            painter.setPen(QColor(colours.series[HUES[lane.pipe]]))
            painter.drawText(box, _RIGHT, lane.pipe)


def _box(camera: Camera, row: int, start: float, stop: float) -> QRectF:
    left, right = float(camera.x(start)), float(camera.x(stop))
    inset = 2 * (camera.lane >= _READABLE)
    return QRectF(
        left, camera.y(row) + inset, max(right - left, 2), camera.lane - 2 * inset
    )


def _paint_bars(
    painter: QPainter,
    run: Execution,
    camera: Camera,
    marks: Marks,
    row: int,
    own: Array,
    pipe: str,
) -> None:
    colours, steps, plan = theme.colours(), run.steps, run.plan
    y, height = camera.y(row) + 2, camera.lane - 4
    is_work = steps.is_access[own]
    lefts = camera.x(np.where(is_work, plan.start[own], plan.ready[own])).tolist()
    rights = camera.x(plan.end[own]).tolist()
    hue = QColor(colours.series[HUES[pipe]])
    faded = QColor(hue)
    faded.setAlpha(60)
    grey = colours["muted"]
    grey.setAlpha(90)
    stall = QBrush(grey, Qt.BrushStyle.BDiagPattern)
    endless = QBrush(colours["error"], Qt.BrushStyle.BDiagPattern)
    for step, works, left, right in zip(
        own.tolist(), is_work, lefts, rights, strict=True
    ):
        if not works and right - left < 2:
            continue
        box = QRectF(left, y, max(right - left - 1, 1), height)
        waiting = endless if step in plan.stuck else stall
        painter.fillRect(
            box, (faded if plan.never[step] else hue) if works else waiting
        )
        if works and marks.lit is not None and marks.lit[step]:
            painter.fillRect(
                QRectF(left, y + height - 3, box.width(), 3), colours["mark"]
            )
        box.setLeft(max(left, camera.left) + 3)
        if box.width() > 28:
            words = steps.op(step) if works else _stall_words(run, step)
            words = painter.fontMetrics().elidedText(
                words, Qt.TextElideMode.ElideRight, int(box.width())
            )
            painter.setPen(
                colours["base" if works and not plan.never[step] else "muted"]
            )
            painter.drawText(box, _LEFT, words)


def _stall_words(run: Execution, step: int) -> str:
    cause, steps = run.plan.cause[step], run.steps
    if cause < 0:
        return "waits for ever" if step in run.plan.stuck else "barrier"
    if steps.core[cause] != steps.core[step]:
        return f"waits for {run.core_name(steps.core[cause])}"
    return f"waits for {steps.pipe_name(cause)}"


def _arrow(painter: QPainter, line: QLineF) -> None:
    painter.drawLine(line)
    for angle in (155, 205):
        barb = QLineF.fromPolar(6, line.angle() + angle).translated(line.p2())
        painter.drawLine(barb)


def _link(camera: Camera, rows: Array, start: float, stop: float) -> QLineF:
    """From the middle of one lane to that of another."""
    ys = camera.y(rows + 0.5).tolist()
    return QLineF(float(camera.x(start)), ys[0], float(camera.x(stop)), ys[1])


def _paint_flags(
    painter: QPainter, run: Execution, lanes: Lanes, camera: Camera, shown: Array
) -> None:
    plan, colours = run.plan, theme.colours()
    is_wait = np.isin(run.steps.kind[shown], (EventKind.WAIT, EventKind.AWAIT))
    waits = shown[is_wait & (plan.cause[shown] >= 0)]
    for step in waits.tolist() if waits.size <= _MAX_ARROWS else ():
        cause = plan.cause[step]
        colour = colours["error" if step in plan.stuck else "text"]
        # One that holds nothing up is only hinted at.
        colour.setAlpha(220 if plan.start[step] > plan.ready[step] else 60)
        painter.setPen(QPen(colour, 1))
        _arrow(
            painter,
            _link(camera, lanes.row[[cause, step]], plan.end[cause], plan.start[step]),
        )


def _paint_marks(
    painter: QPainter, run: Execution, lanes: Lanes, camera: Camera, marks: Marks
) -> None:
    plan, colours = run.plan, theme.colours()
    guilty = run.hazards.get(marks.hazard, []) if marks.hazard else []

    def outline(step: int, role: str) -> None:
        start = (plan.start if run.steps.is_access[step] else plan.ready)[step]
        painter.setPen(QPen(colours[role], 2))
        painter.drawRect(_box(camera, lanes.row[step], start, plan.end[step]))

    if marks.step is not None and lanes.row[marks.step] >= 0:
        x = float(camera.x(plan.end[marks.step]))
        painter.setPen(QPen(colours["accent"], 1, Qt.PenStyle.DotLine))
        painter.drawLine(QLineF(x, camera.top, x, camera.height))
        outline(marks.step, "text")
    for step in guilty:
        outline(step, "error")
    if len(guilty) == 2 and marks.hazard and marks.hazard.remedy:
        line = _link(
            camera, lanes.row[guilty], plan.end[guilty[0]], plan.start[guilty[1]]
        )
        painter.setPen(QPen(colours["error"], 2, Qt.PenStyle.DashLine))
        _arrow(painter, line)
        words = f" missing: {marks.hazard.remedy} "
        box = QRectF(painter.fontMetrics().boundingRect(words)).adjusted(0, 0, 6, 0)
        below = min(
            max(line.y1(), line.y2()) + camera.lane / 2, camera.height - box.height()
        )
        box.moveTopLeft(QPointF(min(line.x2(), camera.width - box.width()), below))
        painter.fillRect(box, colours["base"])
        painter.drawText(box, _LEFT, words)
