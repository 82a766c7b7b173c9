"""The Tour dock: one step's text, with Back and Next."""

import functools
import html
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QDockWidget, QFrame, QMainWindow, QTextBrowser, QWidget

from opscope.base import OpscopeError
from opscope.ui.model import Services
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell.tours import _ascendc, _compiler, _mismatch, _operator, _pipes
from opscope.ui.shell.tours._spotlight import Spotlight
from opscope.ui.shell.tours._tour import Move, Tour
from opscope.ui.theme import colours, on_theme_change
from opscope.ui.widgets import button, column, explain, label, row

_Test = Callable[[], bool]

TOURS = {
    "ascendc": _ascendc.TOUR,
    "pipes": _pipes.TOUR,
    "compiler": _compiler.TOUR,
    "operator": _operator.TOUR,
    "mismatch": _mismatch.TOUR,
}


class Tours(QObject):
    """Offers the tours. Their dock is made when the first is played."""

    def __init__(
        self, window: QMainWindow, services: Services, nav: Navigator, at_rest: _Test
    ) -> None:
        super().__init__(window)
        self._make = functools.partial(TourPlayer, window, nav, at_rest)
        self.player: TourPlayer | None = None
        for name, tour in TOURS.items():
            play, title = functools.partial(self._play, tour), f"Tour: {tour.title}"
            services.commands.add(
                "Help", 5, f"tour.{name}", title, play, "", tour.summary
            )

    def end(self) -> None:
        if self.player:
            self.player.close()

    def _play(self, tour: Tour) -> None:
        self.player = self.player or self._make()
        self.player.play(tour)


class TourPlayer(QDockWidget):
    def __init__(self, window: QMainWindow, nav: Navigator, at_rest: _Test) -> None:
        super().__init__("Tour", window)
        self.setObjectName("Tour")
        self._nav, self._at_rest = nav, at_rest
        self.tour: Tour | None = None
        self.index = 0
        self.failure = ""
        self._move: Move[QWidget] | None = None
        self.spotlight = Spotlight(window)
        self.text = QTextBrowser()
        self.text.setAccessibleName("Tour step")
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.document().setDocumentMargin(10)
        self.back = button("Back", self._go_back, tip="Alt+Left")
        self.next = button("Next", self._go_on, tip="Alt+Right")
        self.end = button("End", self.close, tip="End the tour, and keep its tabs")
        for each in (self.back, self.next, self.end):
            each.setMinimumWidth(56)
        self.progress = label(role="muted")
        self.progress.setContentsMargins(8, 4, 8, 0)
        buttons = row(self.end, None, self.back, self.next, margin=6, spacing=4)
        content = QWidget()
        content.setLayout(column(self.text, self.progress, buttons, spacing=0))
        self.setWidget(content)
        self._keys = [
            QShortcut(QKeySequence(keys), window, slot)
            for keys, slot in (("Alt+Left", self._go_back), ("Alt+Right", self._go_on))
        ]
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._resume)
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self)
        window.resizeDocks([self], [240], Qt.Orientation.Horizontal)
        on_theme_change(self._render)

    @property
    def busy(self) -> bool:
        return self._move is not None

    def play(self, tour: Tour) -> None:
        self.tour = tour
        self.show()
        for key in self._keys:
            key.setEnabled(True)
        self._show_step(0)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.tour = self._move = None
        self._timer.stop()
        self.spotlight.point_at(None)
        for key in self._keys:
            key.setEnabled(False)

    def _go_back(self) -> None:
        if self.index:
            self._show_step(self.index - 1)

    def _go_on(self) -> None:
        if self.tour and self.index + 1 < len(self.tour.steps):
            self._show_step(self.index + 1)
        else:
            self.close()

    def _show_step(self, index: int) -> None:
        assert self.tour
        self.index, self.failure = index, ""
        self._move = self.tour.steps[index].show(self._nav)
        self.spotlight.point_at(None)
        self.back.setEnabled(index > 0)
        self.next.setText("Next" if index + 1 < len(self.tour.steps) else "Finish")
        self._render()
        self.raise_()
        self._timer.start()

    def _resume(self) -> None:
        """Carry the step on to its next wait, once the window is at rest."""
        if self._move is None or not self._at_rest():
            return
        move, self._move = self._move, None
        try:
            next(move)
            self._move = move
        except StopIteration as end:
            self.spotlight.point_at(end.value)
        except OpscopeError as error:
            self.failure = str(error)
        finally:
            self.raise_()
            self.next.setFocus()  # else Enter would edit the file that just opened
            if self._move is None:
                self._timer.stop()
                self._render()

    def _render(self) -> None:
        if self.tour is None:
            return
        step, c = self.tour.steps[self.index], colours()
        self.text.setHtml(
            f"<h3>{html.escape(step.title)}</h3>"
            f'<p style="color:{c.error}">{html.escape(self.failure)}</p>'
            f"<p>{html.escape(step.text)}</p>"
            f'<div style="color:{c.muted}">{explain(*step.terms)}</div>'
        )
        self.text.setToolTip(explain(*step.terms))
        working = ": working…" if self.busy else ""
        self.progress.setText(
            f"Step {self.index + 1} of {len(self.tour.steps)}{working}"
        )
