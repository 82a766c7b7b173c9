"""The first screen: a card for each example, and the Examples dock."""

import functools
import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from opscope.ui.shell._examples import examples
from opscope.ui.shell._view import View
from opscope.ui.widgets import button, column, label, row, tooltip

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench

_COLUMNS = 3
_NAME = Qt.ItemDataRole.UserRole


class Card(QFrame):
    def __init__(self, title: str, summary: str, open_: Callable[[], object]) -> None:
        super().__init__()
        self._open = open_
        self.setObjectName("card")
        self.setAccessibleName(title)
        self.setAccessibleDescription(summary)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        heading, text = label(title, "heading", True), label(summary, "muted", True)
        self.setLayout(column(heading, text, None, margin=10, spacing=3))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._open()
        else:
            super().keyPressEvent(event)


class Gallery(View):
    def __init__(self, workbench: "Workbench") -> None:
        super().__init__(workbench, "Welcome")
        actions = workbench.actions_
        page = column(
            row(
                label("Opscope", "title"),
                None,
                button("Open file…", actions["file.open"].trigger, "file"),
                button("Open folder…", actions["file.folder"].trigger, "folder"),
            ),
            label(
                "Which pass, which core, and why. Pick an example, then press "
                "Compile (F7) or Check (F5). No NPU is needed.",
                "muted",
                wrap=True,
            ),
            margin=18,
        )
        self.cards: dict[str, Card] = {}
        tours = {
            n: e.action for n, e in actions.entries.items() if n.startswith("tour.")
        }
        groups = {
            "Guided tours": {
                name: Card(a.text().removeprefix("Tour: "), a.statusTip(), a.trigger)
                for name, a in tours.items()
            }
        }
        for example in examples():
            open_ = functools.partial(workbench.open_example, example.name)
            card = Card(example.title, example.summary, open_)
            groups.setdefault(example.group, {})[example.name] = card
        for title, cards in groups.items():
            if cards:
                self.cards |= cards
                page.addSpacing(8)
                page.addWidget(label(title, "heading"))
                page.addLayout(_grid(list(cards.values())))
        page.addStretch(1)
        content = QWidget()
        content.setLayout(page)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(content)
        self.setLayout(column(scroll))
        self.setFocusProxy(scroll)


def _grid(cards: list[Card]) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(8)
    for index in range(_COLUMNS):
        grid.setColumnStretch(index, 1)
    for index, card in enumerate(cards):
        grid.addWidget(card, *divmod(index, _COLUMNS))
    return grid


class ExampleList(QTreeWidget):
    def __init__(self, workbench: "Workbench") -> None:
        super().__init__()
        self._workbench = workbench
        self.setAccessibleName("Examples")
        self.setObjectName("side-list")
        self.setHeaderHidden(True)
        self.setIndentation(12)
        self.setFrameShape(QFrame.Shape.NoFrame)
        for group, members in itertools.groupby(examples(), lambda e: e.group):
            parent = QTreeWidgetItem(self, [group])
            font = parent.font(0)
            font.setBold(True)
            parent.setFont(0, font)
            for example in members:
                item = QTreeWidgetItem(parent, [example.title])
                item.setToolTip(0, tooltip(f"{example.title}\n{example.summary}"))
                item.setData(0, _NAME, example.name)
        self.expandAll()
        self.itemActivated.connect(self._on_activated)

    def _on_activated(self, item: QTreeWidgetItem) -> None:
        if name := item.data(0, _NAME):
            self._workbench.open_example(name)
