"""The first screen: the questions that Opscope answers, then tours and examples."""

import functools
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
)
from PySide6.QtWidgets import QFrame, QGridLayout, QLayout, QScrollArea, QWidget

from opscope.base import resource_path
from opscope.ui import theme
from opscope.ui.model import Subject, examples
from opscope.ui.views import View
from opscope.ui.widgets import Debounce, button, column, label, row

_COLUMNS = 3
_PICTURE_HEIGHT = 150

# By the example that shows each: what to open for it, and the command that does.
QUESTIONS = {
    "row_softmax": ("Which line of my operator is wrong?", "its folder", "file.folder"),
    "triton_missing_mask": ("Is my Triton kernel right?", "a script", "file.open"),
    "planted_miscompile": ("Which pass broke my kernel?", "MLIR or a log", "file.open"),
    "ub_overflow": ("What overflows the UB?", "a kernel", "file.open"),
    "attention_head": ("Why is my output wrong?", "two tensors", "accuracy.compare"),
    "model_triage": ("Where does my model diverge?", "two dumps", "triage.open"),
}


class _Picture(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self.setFixedHeight(_PICTURE_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        look = "dark" if theme.colours().dark else "light"
        picture = QPixmap(str(resource_path("pictures", f"{self._name}-{look}.png")))
        height = picture.height() * self.width() // max(picture.width(), 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(0, 0, self.width(), height, picture)


class Card(QFrame):
    def __init__(
        self, title: str, body: QWidget | QLayout, open_: Callable[[], object]
    ) -> None:
        super().__init__()
        self._open = open_
        self.setObjectName("card")
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        heading = label(title, "heading", True)
        self.setLayout(column(heading, body, None, margin=10, spacing=3))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._open()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt scrolls to the focus only when that comes from inside the page."""
        parent = self.parentWidget()
        while parent and not isinstance(parent, QScrollArea):
            parent = parent.parentWidget()
        if isinstance(parent, QScrollArea):
            parent.ensureWidgetVisible(self)
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._open()
        else:
            super().keyPressEvent(event)


class WelcomeView(View):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        commands = self.services.commands
        self.cards: dict[str, Card] = {}
        self._page = column(
            row(
                label("What do you want to know?", "title"),
                None,
                label("Or drop any file here. No NPU is needed.", "muted"),
                button("Paste an error log", commands["log.paste"].trigger),
                button("Open file…", commands["file.open"].trigger, "file"),
                button("Open folder…", commands["file.folder"].trigger, "folder"),
            ),
            _grid([self._question(name) for name in QUESTIONS]),
            margin=14,
        )
        content = QWidget()
        content.setLayout(column(self._page, None))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(content)
        self.setLayout(column(scroll))
        self.setFocusProxy(scroll)
        Debounce(self, 20, self._add_gallery).poke()  # after the first paint

    def _question(self, name: str) -> Card:
        question, what, command = QUESTIONS[name]
        show = functools.partial(self.services.nav.open_example, name)
        own = button(f"Open {what}…", self.services.commands[command].trigger)
        more = column(_Picture(name), row(button("See an example", show), own, None))
        return Card(question, more, show)

    def _add_gallery(self) -> None:
        groups: dict[str, dict[str, tuple[str, str, Callable[[], object]]]] = {}
        for name, command in self.services.commands.by_name.items():
            if name.startswith("tour."):
                title, action = command.title.removeprefix("Tour: "), command.action
                tours = groups.setdefault("Guided tours", {})
                tours[name] = title, action.statusTip(), action.trigger
        for each in examples():
            show = functools.partial(self.services.nav.open_example, each.name)
            group = groups.setdefault(each.group, {})
            group[each.name] = each.title, each.summary, show
        for heading, members in groups.items():
            for name, (title, summary, open_) in members.items():
                self.cards[name] = Card(title, label(summary, "muted", True), open_)
                self.cards[name].setAccessibleDescription(summary)
            self._page.addSpacing(8)
            self._page.addWidget(label(heading, "heading"))
            self._page.addLayout(_grid([self.cards[name] for name in members]))


def _grid(cards: list[Card]) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(8)
    for index in range(_COLUMNS):
        grid.setColumnStretch(index, 1)
    for index, card in enumerate(cards):
        grid.addWidget(card, *divmod(index, _COLUMNS))
    return grid
