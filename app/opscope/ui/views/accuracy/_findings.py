"""Causes and warnings, a line each, with what a click can do about them."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from opscope.accuracy import Cause
from opscope.ui import theme
from opscope.ui.views.accuracy._judging import Judged
from opscope.ui.views.accuracy._words import sentence, worth_reading
from opscope.ui.widgets import button, column, label, row

Action = tuple[str, str, Callable[[], object]]


class Finding(QWidget):
    """A click on its text does what its first button does."""

    def __init__(
        self, icon: str, kind: str, text: str, actions: Sequence[Action] = ()
    ) -> None:
        super().__init__()
        self.kind, self.text = label(kind, "heading"), label(sentence(text), wrap=True)
        self.buttons: list[QPushButton] = [
            button(title, slot, tip=tip) for title, tip, slot in actions
        ]
        for each in self.buttons:  # each line is taken from the height of the plots
            each.setFixedHeight(self.fontMetrics().height() + 5)
        mark = QLabel()
        mark.setPixmap(theme.icon(icon).pixmap(14, 14))
        layout = row(mark, *[self.kind] * bool(kind), self.text, *self.buttons)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.text.setMinimumWidth(120)
        if actions:
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.buttons and event.button() == Qt.MouseButton.LeftButton:
            self.buttons[0].click()


class CauseList(QWidget):
    """Signals: `shown(Cause)`, `applied(Cause)`, `undone()`, `third_wanted()`."""

    shown = Signal(object)
    applied = Signal(object)
    undone = Signal()
    third_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Finding] = []
        self._layout = column(spacing=1)
        self._layout.setContentsMargins(8, 0, 4, 2)
        self.setLayout(self._layout)
        self.hide()

    def show_result(self, result: Judged | None) -> None:
        for line in self.lines:
            line.hide()
            line.deleteLater()
        self.lines = self._lines_of(result) if result else []
        for line in self.lines:
            self._layout.addWidget(line)
        self.setVisible(bool(self.lines))

    def _lines_of(self, result: Judged) -> list[Finding]:
        found, lines = result.comparison, []
        if error := result.refusal:
            text = f"{error.message}. The plots and causes use Opscope's default."
            load = (
                "Load it…",
                "Choose the third output's file",
                self.third_wanted.emit,
            )
            lines.append(
                Finding("warning", "", text, [load] * ("third" in error.message))
            )
        if result.applied:
            changes = ", and ".join(
                f"the {cause.reading.side} is {cause.reading.title}"
                for cause in result.applied
                if cause.reading
            )
            undo = ("Undo", "Show the tensors as they are", self.undone.emit)
            lines.append(Finding("note", "reinterpreted", f"here {changes}", [undo]))
        lines += map(self._cause_line, found.causes)
        lines += (Finding("warning", "", warning) for warning in found.warnings)
        if notes := worth_reading(found.notes):
            lines.append(Finding("note", "", " ".join(notes)))
        return lines

    def _cause_line(self, cause: Cause) -> Finding:
        actions: list[Action] = [
            ("Show", "Show the evidence in the plots", partial(self.shown.emit, cause))
        ]
        if reading := cause.reading:
            tip = f"Compare again with the {reading.side} {reading.title}"
            actions.append(("Apply", tip, partial(self.applied.emit, cause)))
        return Finding("dot", cause.kind, cause.summary, actions)
