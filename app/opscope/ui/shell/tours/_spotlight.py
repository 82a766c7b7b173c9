"""A frame around the widget that a step talks about."""

import shiboken6
from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import QWidget

from opscope.ui.theme import colours

_WIDTH = 2


class Spotlight(QWidget):
    """A child of the window, since a splitter would lay out a child of its own."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.target: QWidget | None = None
        # Any ancestor can move or hide the target, without an event for the target.
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._follow)
        self.hide()

    def point_at(self, target: QWidget | None) -> None:
        self.target = target
        self._timer.start()
        self._follow()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QPen(colours()["accent"], 2 * _WIDTH))
            painter.drawRect(self.rect())

    def _follow(self) -> None:
        target = self.target
        if target is None or not shiboken6.isValid(target):
            self._timer.stop()
            self.hide()
        elif target.isVisible() and target.window() is self.window():
            area = QRect(target.mapTo(self.window(), QPoint()), target.size())
            # Around the target, so that it covers none of its text.
            area = area.adjusted(-_WIDTH, -_WIDTH, _WIDTH, _WIDTH)
            area &= self.window().rect()
            if area != self.geometry() or self.isHidden():
                self.setGeometry(area)
                inside = self.rect().adjusted(_WIDTH, _WIDTH, -_WIDTH, -_WIDTH)
                self.setMask(QRegion(self.rect()) - QRegion(inside))
                self.show()
                self.raise_()
        else:
            self.hide()
