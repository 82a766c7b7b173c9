"""A cell for each slice that is not drawn, such as each batch and head."""

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from opscope.tensors import Array
from opscope.ui import theme
from opscope.ui.views.accuracy._colours import mismatch_colour
from opscope.ui.widgets import tooltip

_CELL, _MOST_HEIGHT = 18, 72


class SliceOverview(QWidget):
    """Signal: `picked(row, column)`. The sliders do the same by keyboard."""

    picked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(visible=False)
        self.setAccessibleName("Mismatches by slice")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.shares: Array | None = None
        self.chosen: tuple[int, ...] = ()

    def show_shares(self, shares: Array | None, names: str = "") -> None:
        self.shares = shares
        tip = f"A cell for each {names}. The stronger, the more of it is wrong."
        self.setToolTip(tooltip(tip))
        self.setVisible(shares is not None)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        rows, columns = (1, 1) if self.shares is None else self.shares.shape
        return QSize(min(columns * _CELL, 480), min(rows * _CELL, _MOST_HEIGHT))

    def _cell(self, row: int, column: int) -> QRectF:
        assert self.shares is not None
        rows, columns = self.shares.shape
        width, height = (self.width() - 1) / columns, (self.height() - 1) / rows
        return QRectF(column * width, row * height, width, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.shares is None:
            return
        colours = theme.colours()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours["base"])
            painter.setPen(colours["border"])
            for row, shares in enumerate(self.shares.tolist()):
                for column, share in enumerate(shares):
                    fill = mismatch_colour()
                    fill.setAlphaF(0.3 + 0.7 * share if share else 0)
                    painter.setBrush(fill)
                    painter.drawRect(self._cell(row, column))
            if self.chosen:
                painter.setPen(QPen(colours["text"], 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self._cell(*self.chosen).adjusted(1, 1, 0, 0))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.shares is not None and self.rect().contains(event.position().toPoint()):
            cell, at = self._cell(0, 0), event.position()
            rows, columns = self.shares.shape
            row, column = int(at.y() / cell.height()), int(at.x() / cell.width())
            self.picked.emit(min(row, rows - 1), min(column, columns - 1))
