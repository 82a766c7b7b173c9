from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from opscope.case import Case
from opscope.ui.model import ArrayPair


@pytest.fixture
def pair():
    """A float32 golden and its float16 rounding, which passes."""

    def make(*shape):
        golden = np.random.default_rng(0).uniform(1, 2, shape).astype(np.float32)
        return golden, golden.astype(np.float16)

    return make


@pytest.fixture
def show(workbench, settle):
    def show_(golden, actual, wait=True, **options):
        pairs = (tab for tab in workbench.tabs.all() if tab.subject.kind == "pair")
        tab = next(pairs, None) or workbench.nav.new_tab("pair", Case(Path("a.npy")))
        workbench.tabs.activate(tab)
        tab.subject.show_pair(ArrayPair(golden, actual, **options))
        if wait:
            settle()
        return workbench.view.panel

    return show_


@pytest.fixture
def click(qtbot, settle):
    def click_(widget):
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)
        settle()

    return click_


@pytest.fixture
def open_page(qtbot, settle):
    def open_(panel, title):
        bar = panel.pages.tabBar()
        (at,) = (i for i in range(bar.count()) if bar.tabText(i) == title)
        qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(at).center())
        settle()

    return open_


class Pointer:
    """The mouse and the eye, over the heatmaps or lines of a panel."""

    def __init__(self, qtbot, panel):
        self._qtbot, self._page = qtbot, panel.pages.map

    def at(self, row, column, box=-1):
        canvas = self._page.canvas
        inside = canvas.boxes[box].area(row, column, 1, 1).center()
        return canvas.mapFromScene(canvas.boxes[box].mapToScene(inside))

    def click(self, point):
        viewport = self._page.canvas.viewport()
        self._qtbot.mouseClick(viewport, Qt.MouseButton.LeftButton, pos=point)

    def move(self, point):
        self._qtbot.wait(15)  # pyqtgraph drops moves that follow each other closely
        self._qtbot.mouseMove(self._page.canvas.viewport(), point)

    def drag(self, start, end, button=Qt.MouseButton.LeftButton):
        viewport = self._page.canvas.viewport()
        self.move(start)
        self._qtbot.mousePress(viewport, button, pos=start)
        self.move((start + end) / 2)
        self.move(end)
        self._qtbot.mouseRelease(viewport, button, pos=end)

    def scroll(self, point, notches):
        viewport = self._page.canvas.viewport()
        event = QWheelEvent(
            QPointF(point),
            QPointF(viewport.mapToGlobal(point)),
            QPoint(),
            QPoint(0, 120 * notches),
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(viewport, event)

    def colour(self, point):
        return self._page.canvas.grab().toImage().pixelColor(point).name()

    def oranges(self):
        """The screen's pixels in the error heatmap that have a mismatch's colour."""
        canvas = self._page.canvas
        frame = canvas.mapFromScene(canvas.boxes[-1].sceneBoundingRect()).boundingRect()
        image = canvas.grab().toImage().copy(frame)
        pixels = np.frombuffer(image.constBits(), np.uint8).astype(int)
        blue, _, red, _ = pixels.reshape(image.height(), -1, 4).transpose(2, 0, 1)
        rows, columns = np.nonzero(red > blue + 80)
        return np.stack([columns + frame.left(), rows + frame.top()], axis=1)


@pytest.fixture
def pointer(qtbot):
    return lambda panel: Pointer(qtbot, panel)
