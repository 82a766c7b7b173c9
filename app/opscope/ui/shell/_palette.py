"""The command palette: any command, example, tab or recent file by typing."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from opscope.ui.shell._examples import examples
from opscope.ui.widgets import Column, Table, column

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench


@dataclass(frozen=True)
class _Command:
    title: str
    keys: str
    run: Callable[[], object]


def _commands(workbench: "Workbench") -> Iterator[_Command]:
    partial = functools.partial
    for entry in workbench.actions_.entries.values():
        action = entry.action
        if action.isEnabled() and not action.menu():
            title = f"{entry.menu}: {action.text().replace('&', '')}"
            yield _Command(title, action.shortcut().toString(), action.trigger)
    for view in workbench.tabs.views():
        yield _Command(f"Tab: {view.title}", "", partial(workbench.activate, view))
    for example in examples():
        run = partial(workbench.open_example, example.name)
        yield _Command(f"Example: {example.title}", "", run)
    for path in workbench.session.recent():
        yield _Command(f"Recent: {path}", "", partial(workbench.open_path, path))


class Palette(QDialog):
    def __init__(self, workbench: "Workbench") -> None:
        super().__init__(workbench, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._commands = list(_commands(workbench))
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
        top = workbench.mapToGlobal(workbench.rect().topLeft())
        self.move(top.x() + (workbench.width() - 600) // 2, top.y() + 60)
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
