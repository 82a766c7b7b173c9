"""The command palette: any command, example, tab or recent file by typing."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from opscope.ui.model import Services, examples
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell._tabs import Tabs
from opscope.ui.widgets import Column, Table, column


@dataclass(frozen=True)
class _Command:
    title: str
    keys: str
    run: Callable[[], object]


def _commands(
    services: Services, tabs: Tabs, nav: Navigator, recent: list[Path]
) -> Iterator[_Command]:
    partial = functools.partial
    for command in services.commands.by_name.values():
        action = command.action
        if command.menu and action.isEnabled() and not action.menu():
            title = f"{command.menu}: {command.title}"
            yield _Command(title, action.shortcut().toString(), action.trigger)
    if tab := tabs.current():
        for page in tab.panes.pages.values():
            yield _Command(f"Show: {page.title}", "", partial(tab.panes.bring_up, page))
    for tab in tabs.all():
        yield _Command(f"Tab: {tab.title}", "", partial(tabs.activate, tab))
    for example in examples():
        run = partial(nav.open_example, example.name)
        yield _Command(f"Example: {example.title}", "", run)
    for path in recent:
        yield _Command(f"Recent: {path}", "", partial(nav.open_path, path))


class Palette(QDialog):
    def __init__(
        self, services: Services, tabs: Tabs, nav: Navigator, recent: list[Path]
    ) -> None:
        super().__init__(tabs, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._commands = list(_commands(services, tabs, nav, recent))
        self.query = QLineEdit(placeholderText="Type a command, example or file")
        self.table: Table[_Command] = Table(
            [
                Column("Command", lambda c: c.title, stretch=True),
                Column("Keys", lambda c: c.keys, colour=lambda _: "muted"),
            ],
            filterable=False,
            empty="Nothing matches.",
        )
        self.table.view.horizontalHeader().hide()
        self.table.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.query, self.table, margin=6))
        self.query.textChanged.connect(self._narrow)
        self.table.clicked.connect(self._run)
        self._narrow()
        self.resize(600, 380)
        top = tabs.mapToGlobal(tabs.rect().topLeft())
        self.move(top.x() + (tabs.width() - 600) // 2, top.y() + 30)
        self.query.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = Qt.Key
        if event.key() in (
            keys.Key_Up,
            keys.Key_Down,
            keys.Key_PageUp,
            keys.Key_PageDown,
        ):
            QApplication.sendEvent(self.table.view, event)
            event.accept()
        elif event.key() in (keys.Key_Return, keys.Key_Enter):
            if command := self.table.current():
                self._run(command)
        else:
            super().keyPressEvent(event)

    def _narrow(self) -> None:
        words = self.query.text().casefold().split()
        found = [
            c for c in self._commands if all(w in c.title.casefold() for w in words)
        ]
        if words:
            found.sort(key=lambda command: len(command.title))
        self.table.set_rows(found)
        if found:
            self.table.select(found[0])

    def _run(self, command: _Command) -> None:
        self.accept()
        command.run()
