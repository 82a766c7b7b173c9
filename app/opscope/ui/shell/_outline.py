"""The Outline dock, which follows the current tab's file."""

from PySide6.QtWidgets import QWidget

from opscope.ui.shell._tabs import Tabs
from opscope.ui.widgets import Column, Table, column

_Entry = tuple[str, int]


class Outline(QWidget):
    def __init__(self, tabs: Tabs) -> None:
        super().__init__()
        self._tabs = tabs
        self._shown: tuple[_Entry, ...] = ()
        self.table: Table[_Entry] = Table(
            [
                Column("Name", lambda e: e[0], stretch=True),
                Column("Line", lambda e: e[1]),
            ],
            empty="The functions or ops of the open file are listed here.",
        )
        self.setLayout(column(self.table))
        self.setFocusProxy(self.table)
        self.table.clicked.connect(self._jump)
        self.table.activated.connect(self._jump)
        tabs.changed.connect(self._refresh)

    def _refresh(self) -> None:
        tab = self._tabs.current()
        outline = tab.editor.outline if tab and tab.editor else ()
        if outline is not self._shown:
            self._shown = outline
            self.table.set_rows(outline)

    def _jump(self, entry: _Entry) -> None:
        if (tab := self._tabs.current()) and tab.editor:
            tab.services.nav.open_source(tab.editor.path, entry[1])
