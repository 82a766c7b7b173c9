"""pyqtgraph pieces that all plots share: the canvas, axes, captions and legends."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QApplication, QFrame

from opscope.tensors import Array
from opscope.ui import theme
from opscope.ui.views.accuracy._colours import to_image

Align = Qt.AlignmentFlag

LARGEST = 1e150  # pyqtgraph squares the scale of a view, which must stay finite


def small_font() -> QFont:
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * 0.88)
    return font


class Canvas(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumSize(200, 120)
        self.ci.setContentsMargins(4, 4, 12, 2)
        self.ci.layout.setVerticalSpacing(0)
        self.setBackground(theme.colours().base)
        theme.on_theme_change(self.restyle)

    def restyle(self) -> None:
        self.setBackground(theme.colours().base)
        for item in self.scene().items():
            if isinstance(item, Axis):
                item.restyle()


class Axis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, side: str, title: str = "") -> None:
        super().__init__(side, maxTickLength=3)
        self._title = title
        self.enableAutoSIPrefix(False)
        self.setStyle(
            tickFont=small_font(), maxTickLevel=0, hideOverlappingLabels=False
        )
        self.restyle()

    def restyle(self) -> None:
        colours = theme.colours()
        self.setPen(colours.border)
        self.setTextPen(colours.muted)
        if self._title:
            self.setLabel(self._title, color=colours.muted)

    def tickSpacing(
        self, low: float, high: float, size: float
    ) -> list[tuple[float, float]]:
        room = 22 if self.orientation == "left" else 80
        least = abs(high - low) * min(room / max(size, 1), 0.35)
        unit = 10.0 ** math.floor(math.log10(least or 1))
        return [(next(n * unit for n in (1, 2, 5, 10, 20) if n * unit >= least), 0)]


class IndexAxis(Axis):
    """Element i lies from i to i + 1. Ticks fall on powers of two, as tiles do."""

    def tickValues(
        self, low: float, high: float, size: float
    ) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        room = 26 if self.orientation == "left" else 22 + 8 * len(str(int(high)))
        step = 1 << max(math.ceil(math.log2((high - low) * room / max(size, 1))), 0)
        first = math.ceil(max(low - 0.5, 0) / step) * step
        return [(step, [at + 0.5 for at in range(first, math.ceil(high - 0.5), step)])]

    def tickStrings(self, values: Sequence[float], *_: object) -> list[str]:
        return [str(int(value)) for value in values]


class _Strip(pg.GraphicsWidget):  # type: ignore[misc]
    """Paints its text itself, since pyqtgraph's labels would read it as HTML."""

    def __init__(self, lines: float) -> None:
        super().__init__()
        self.setFixedHeight(QFontMetrics(QApplication.font()).height() * lines)


class Caption(_Strip):
    def __init__(self, text: str = "", note: str = "") -> None:
        super().__init__(1.35)
        self.text, self.note = text, note

    def set_text(self, text: str, note: str = "") -> None:
        self.text, self.note = text, note
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        area, font = self.rect(), QApplication.font()
        for text, role in ((self.text, "text"), (self.note, "muted")):
            font.setBold(role == "text")
            metrics = QFontMetrics(font)
            shown = metrics.elidedText(
                text, Qt.TextElideMode.ElideMiddle, int(area.width())
            )
            painter.setFont(font)
            painter.setPen(theme.colours()[role])
            painter.drawText(
                area, Align.AlignVCenter | Qt.TextFlag.TextSingleLine, shown
            )
            area.setLeft(area.left() + metrics.horizontalAdvance(shown) + 8)


class Legend(_Strip):
    """Named colour ramps between the same two ends, and named single colours."""

    def __init__(self) -> None:
        super().__init__(2.1)
        self._ramps: Sequence[Array] = ()
        self.ends = ("", "")
        self.swatches: Mapping[str, QColor] = {}

    def set_key(
        self,
        ramps: Sequence[Array] = (),
        ends: tuple[str, str] = ("", ""),
        swatches: Mapping[str, QColor] | None = None,
    ) -> None:
        self._ramps, self.ends, self.swatches = ramps, ends, swatches or {}
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setFont(small_font())
        painter.setPen(theme.colours()["muted"])
        metrics, width = painter.fontMetrics(), self.rect().width()
        line = QRectF(0, 0, width, self.rect().height() / 2)
        if self._ramps:
            low, high = self.ends
            painter.drawText(line, Align.AlignVCenter | Align.AlignLeft, low)
            painter.drawText(line, Align.AlignVCenter | Align.AlignRight, high)
            left, right = (metrics.horizontalAdvance(end) + 6 for end in self.ends)
            height = 10 / len(self._ramps)
            for at, ramp in enumerate(self._ramps):
                top = round(line.center().y()) - 5 + at * height
                bar = QRectF(left, top, max(width - left - right, 0), height)
                painter.drawImage(bar, to_image(ramp[None]))
            line.translate(0, line.height())
        for name, colour in self.swatches.items():
            if line.width() < 40:
                break
            name = metrics.elidedText(
                name, Qt.TextElideMode.ElideMiddle, int(line.width()) - 13
            )
            needed = 13 + metrics.horizontalAdvance(name)
            painter.fillRect(QRectF(line.left(), line.center().y() - 4.5, 9, 9), colour)
            painter.drawText(line.adjusted(13, 0, 0, 0), Align.AlignVCenter, name)
            line.setLeft(line.left() + needed + 10)
