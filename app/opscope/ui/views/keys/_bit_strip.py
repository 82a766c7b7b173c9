"""A key's bits, field by field, in as many rows as the width needs."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QComboBox, QWidget

from opscope.ascendc import FieldValue
from opscope.ui import theme
from opscope.ui.widgets import tooltip

_PADDING = 4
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
            picker.setToolTip(tooltip(f"{field.name}, in bits {field.bit_range}"))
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
        bits = QFontMetrics(theme.mono_font()).horizontalAdvance("0" * field.bits)
        picker = max(map(text, ("invalid", *labels))) + 36
        widths = text(field.name) + bits + 2 * _PADDING, text(field.bit_range) + picker
        return max(widths) + 2 * _PADDING

    def _arrange(self) -> None:
        """A field has two lines: its name and bits, then their place and its value."""
        metrics = self.fontMetrics()
        drawn = metrics.height() + _PADDING
        self._cells, left, top = [], 0, 0
        for decoded, picker in zip(self._fields[::-1], self.pickers[::-1], strict=True):
            width, height = self._width_of(decoded), picker.sizeHint().height()
            if left and left + width > self.width():
                left, top = 0, top + drawn + height + _PADDING
            self._cells.append(QRect(left, top, width, drawn + height))
            place = metrics.horizontalAdvance(decoded.field.bit_range) + 2 * _PADDING
            picker.setGeometry(left + place, top + drawn, width - place, height)
            left += width + _PADDING
        self.setMinimumHeight(self._cells[-1].bottom() + 1 if self._cells else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.colours(), self.fontMetrics().height()
        middle = Qt.AlignmentFlag.AlignVCenter
        cells = zip(self._fields[::-1], self._cells, strict=True)
        with QPainter(self) as painter:
            for index, (decoded, cell) in enumerate(cells):
                field = decoded.field
                hue = QColor(colours.series[index % len(colours.series)])
                edge = colours["error"] if decoded.value is None else QColor(hue)
                hue.setAlpha(70)
                box = QRect(cell.x(), cell.y(), cell.width() - 1, line + _PADDING - 2)
                painter.fillRect(box, hue)
                painter.setPen(edge)
                painter.drawRect(box)
                painter.setFont(theme.mono_font())
                painter.setPen(colours["text"])
                inner = box.adjusted(_PADDING, 0, -_PADDING, 0)
                code = f"{decoded.code:0{field.bits}b}"
                painter.drawText(inner, middle | Qt.AlignmentFlag.AlignRight, code)
                painter.setFont(self.font())
                painter.drawText(inner, middle, field.name)
                painter.setPen(colours["muted"])
                below = cell.adjusted(_PADDING, line + _PADDING, 0, 0)
                painter.drawText(below, middle, field.bit_range)
