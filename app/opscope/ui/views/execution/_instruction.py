"""The current step in words, and as a picture of the bytes that it touches."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSplitter, QWidget

from opscope.chip import Form, Hazard
from opscope.tensors import Array, dtype_of, format_shape
from opscope.tools.trace import Execution
from opscope.ui import theme
from opscope.ui.model import Subject
from opscope.ui.views._sites import source_links
from opscope.ui.widgets import Details, DetailsView, tooltip

_ROW = 256  # bytes, as in a repeat
_MAX_ROWS = 6
_ROW_HEIGHT = 7
_MAX_STRIPS = 12
_OUTSIDE, _SPARED, _TOUCHED, OVERRUN = range(4)


class Strip(NamedTuple):
    """`cells` has rows of `_ROW`, each of which stands for `unit` bytes."""

    lines: tuple[str, ...]
    cells: Array
    unit: int
    writes: bool


def _strip(run: Execution, event: int, writes: bool, form: Form) -> Strip:
    own = run.recording.trace.events[event]
    start, (low, high) = int(own["address"]), form.bounds
    stop, name = start + form.span, run.recording.trace.memories[own["target"]][0]
    first, last = min(start, low), max(stop, high)
    if last - first > 4 * max(form.span, _ROW):  # only what is near
        first = max(first, start - start % _ROW)
        last = min(last, stop + form.span // 4)
    unit = -(-(last - first) // (_ROW * _MAX_ROWS))
    rows = -(-(last - first) // (_ROW * unit))
    places = first + unit * np.arange(rows * _ROW)
    cells = np.where((places >= low) & (places < high), _SPARED, _OUTSIDE)
    hit = run.replay.places(event, places)[0]
    cells[hit] = np.where(cells[hit] == _SPARED, _TOUCHED, OVERRUN)
    what = f"{dtype_of(form.dtype)}{format_shape(form.shape)}"
    verb = "Writes" if writes else "Reads"
    lines = [f"{verb} {name} bytes {start:,}..{stop - 1:,}, {what}"]
    if beyond := max(stop - high, 0) + max(low - start, 0):
        lines.append(
            f"{beyond:,} bytes (red) lie outside its buffer, {low:,}..{high - 1:,}"
        )
    if repeats := form.repeats:
        lines.append(
            f"mask {repeats.mask:#x}, {-(-form.size // repeats.length)} repeats, block "
            f"stride {repeats.block_stride}, repeat stride {repeats.repeat_stride}"
        )
    elif form.span > form.size * form.dtype.itemsize:
        lines.append(f"strides {list(form.strides)} in bytes")
    return Strip(tuple(lines), cells.reshape(rows, _ROW), unit, writes)


class Picture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The bytes that it reads and writes")
        self.setToolTip(
            tooltip("Grey: the buffer. Blue: read. Green: written. Red: outside.")
        )
        self.strips: list[Strip] = []

    def show_strips(self, strips: list[Strip]) -> None:
        self.strips = strips
        self.setMinimumSize(QSize(240, sum(map(self._height, strips))))
        self.update()

    def _height(self, strip: Strip) -> int:
        text = self.fontMetrics().height() * len(strip.lines)
        return text + _ROW_HEIGHT * len(strip.cells) + 10

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, text, y = theme.colours(), self.fontMetrics(), 4
        width = self.width() - 16
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours["base"])
            for strip in self.strips:
                painter.setPen(colours["text"])
                for at, line in enumerate(strip.lines):
                    line = text.elidedText(line, Qt.TextElideMode.ElideRight, width)
                    painter.drawText(8, y + at * text.height() + text.ascent(), line)
                hue = QColor(colours.series[2 * strip.writes])
                hues = colours["base"], colours["border"], hue, colours["error"]
                pixels = np.array([each.rgb() for each in hues], np.uint32)[strip.cells]
                rows, top = len(pixels), y + text.height() * len(strip.lines) + 1
                image = QImage(pixels.data, _ROW, rows, QImage.Format.Format_RGB32)
                painter.drawImage(QRectF(8, top, width, rows * _ROW_HEIGHT), image)
                painter.setPen(colours["base"])
                for row in range(1, rows):
                    line_y = top + row * _ROW_HEIGHT
                    painter.drawLine(8, line_y, 8 + width, line_y)
                for block in range(1, 8) if strip.unit == 1 else ():
                    x = 8 + block * width // 8
                    painter.drawLine(x, top, x, top + rows * _ROW_HEIGHT)
                y += self._height(strip)


class InstructionPage(QSplitter):
    def __init__(self, subject: Subject) -> None:
        super().__init__(childrenCollapsible=False)
        self._subject = subject
        self.details, self.picture = DetailsView(), Picture()
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(self.picture)
        self.addWidget(self.details)
        self.addWidget(scroll)
        self.setSizes([1000, 1100])

    def show_step(self, run: Execution, step: int, hazard: Hazard | None) -> None:
        steps, plan, site = run.steps, run.plan, run.steps.place(step)
        rows: list[tuple[str, object]] = []
        if hazard and step in run.hazards[hazard]:
            rows.append((hazard.kind.capitalize(), hazard.summary))
        if not steps.is_access[step]:
            rows.append(("It", steps.flag(step)))
        for wait in plan.cycle(step):
            cause = plan.cause[wait]
            sets = f"is set at {steps.place(cause).place}, which is never reached"
            what = f"{steps.flag(wait)} at {steps.place(wait).place}"
            rows.append(
                (
                    steps.pipe_name(wait),
                    f"{what}; that {sets if cause >= 0 else 'is never set'}",
                )
            )
        where = (
            run.core_name(steps.core[step]),
            f"pipe {steps.pipe_name(step)}",
            site.loops,
        )
        rows.append(("On", ", ".join(filter(None, where))))
        if plan.never[step]:
            rows.append(("When", "never, because of the deadlock"))
        elif run.has_times:
            ready, start, end = (
                run.timings.microseconds(times[step])
                for times in (plan.ready, plan.start, plan.end)
            )
            stall = f", after a stall of {start - ready:.3f}" * (start - ready > 1e-6)
            rows.append(("Estimated", f"{start:,.3f} to {end:,.3f} µs{stall}"))
        self.details.show_details(
            Details(steps.op(step), rows, "", source_links(self._subject, site))
        )
        accesses = steps.accesses(step)[:_MAX_STRIPS]
        self.picture.show_strips([_strip(run, *each) for each in accesses])
