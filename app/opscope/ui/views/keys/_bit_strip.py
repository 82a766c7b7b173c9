"""A key's bits, field by field, in as many rows as the width needs."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QComboBox, QWidget

from opscope.ascendc import FieldValue
from opscope.ui import theme

_PADDING = 6
_MAX_CHOICES = 1024


class BitStrip(QWidget):
    """Signal: `picked()`. The highest bits come first, as in a written number."""

    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Bit fields of the key")
        self._fields: Sequence[FieldValue] = ()
        self._cells: list[QRect] = []
        self.pickers: list[QComboBox] = []  # the lowest field's first

    def reset(self, fields: Sequence[FieldValue]) -> None:
        for picker in self.pickers:
            picker.hide()
            picker.deleteLater()
        self.pickers = []
        for decoded in fields[::-1]:  # which is the order of the Tab key
            field, picker = decoded.field, QComboBox(self, placeholderText="invalid")
            picker.setAccessibleName(f"Value of {field.name}")
            picker.addItems([field.label(v) for v in field.values[:_MAX_CHOICES]])
            picker.activated.connect(self.picked)
            picker.show()
            self.pickers.insert(0, picker)
        self._fields = fields
        self._arrange()

    def show_values(self, fields: Sequence[FieldValue]) -> None:
        self._fields = fields
        for decoded, picker in zip(fields, self.pickers, strict=True):
            picker.setPlaceholderText(decoded.label)
            picker.setCurrentIndex(picker.findText(decoded.label))
        self.setAccessibleDescription(
            ", ".join(f"{f.field.name} is {f.label}" for f in fields[::-1])
        )
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, self.minimumHeight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _width_of(self, decoded: FieldValue) -> int:
        """Enough for any value, so that the fields keep their places."""
        field, text = decoded.field, self.fontMetrics().horizontalAdvance
        labels = [field.label(v) for v in (*field.values[:50], field.values[-1])]
        widths = (
            max(map(text, ("invalid", *labels))) + 24,
            text(field.name),
            text(f"bits {field.bit_range}"),
            QFontMetrics(theme.mono_font()).horizontalAdvance("0" * field.bits),
        )
        return max(widths) + 2 * _PADDING

    def _arrange(self) -> None:
        drawn = 3 * self.fontMetrics().height() + 2 * _PADDING
        self._cells, left, top = [], 0, 0
        for decoded, picker in zip(self._fields[::-1], self.pickers[::-1], strict=True):
            width, height = self._width_of(decoded), picker.sizeHint().height()
            if left and left + width > self.width():
                left, top = 0, top + drawn + height + _PADDING
            self._cells.append(QRect(left, top, width, drawn + height))
            picker.setGeometry(left, top + drawn, width, height)
            left += width
        self.setMinimumHeight(self._cells[-1].bottom() + 1 if self._cells else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.colours(), self.fontMetrics().height()
        centre = Qt.AlignmentFlag.AlignCenter
        cells = zip(self._fields[::-1], self._cells, strict=True)
        with QPainter(self) as painter:
            for index, (decoded, cell) in enumerate(cells):
                field, (left, top, width) = (
                    decoded.field,
                    (cell.x(), cell.y(), cell.width()),
                )
                hue = QColor(colours.series[index % len(colours.series)])
                edge = colours["error"] if decoded.value is None else QColor(hue)
                hue.setAlpha(70)
                box = QRect(left + 1, top + line, width - 3, line + _PADDING)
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
                above = QRect(left, top, width, line)
                painter.drawText(above, centre, f"{unit} {field.bit_range}")
