"""A key's bits, drawn field by field with each field's name and value."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from opscope.ascendc import FieldValue
from opscope.ui import theme

_PADDING = 6


class BitStrip(QWidget):
    """The highest bits are on the left, as in a written number."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Bit fields of the key")
        self._fields: Sequence[FieldValue] = ()

    def set_fields(self, fields: Sequence[FieldValue]) -> None:
        self._fields = fields[::-1]
        self.setAccessibleDescription(
            ", ".join(f"{f.field.name} is {f.label}" for f in self._fields)
        )
        self.updateGeometry()
        self.update()

    def widths(self) -> list[int]:
        """Wide enough for any value, so that the fields keep their places."""
        text, digit = (
            self.fontMetrics(),
            QFontMetrics(theme.mono_font()).horizontalAdvance("0"),
        )
        widths = []
        for decoded in self._fields:
            field = decoded.field
            labels = [field.label(v) for v in (*field.values[:50], field.values[-1])]
            words = (field.name, f"bits {field.bit_range}", "invalid", *labels)
            widest = max(map(text.horizontalAdvance, words)) + 24
            widths.append(max(widest, digit * field.bits) + 2 * _PADDING)
        return widths

    def sizeHint(self) -> QSize:
        return QSize(sum(self.widths()), 3 * self.fontMetrics().height() + 2 * _PADDING)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.colours(), self.fontMetrics().height()
        centre, left = Qt.AlignmentFlag.AlignCenter, 0
        with QPainter(self) as painter:
            for index, width in enumerate(self.widths()):
                decoded = self._fields[index]
                field = decoded.field
                hue = QColor(colours.series[index % len(colours.series)])
                edge = colours["error"] if decoded.value is None else QColor(hue)
                hue.setAlpha(70)
                box = QRect(left + 1, line, width - 3, line + _PADDING)
                painter.fillRect(box, hue)
                painter.setPen(edge)
                painter.drawRect(box)
                painter.setFont(theme.mono_font())
                painter.setPen(colours["text"])
                painter.drawText(box, centre, f"{decoded.code:0{field.bits}b}")
                painter.setFont(self.font())
                below = QRect(left, box.bottom() + 2, width, line + 2)
                painter.drawText(below, centre, field.name)
                painter.setPen(colours["muted"])
                unit = "bits" if field.bits > 1 else "bit"
                above = QRect(left, 0, width, line)
                painter.drawText(above, centre, f"{unit} {field.bit_range}")
                left += width
