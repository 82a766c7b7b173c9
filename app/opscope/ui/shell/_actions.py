"""Every command is registered once, for its menu, the toolbar and the palette."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QToolBar

from opscope.base import OpscopeError
from opscope.ui import theme
from opscope.ui.widgets import tooltip

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench

MENUS = ("File", "Edit", "View", "Run", "Tools", "Help")
PANEL_SECTION = 5


@dataclass(frozen=True)
class Entry:
    action: QAction
    slot: Callable[[], object]
    menu: str
    section: int
    toolbar: int | None


class Actions(QObject):
    def __init__(self, workbench: "Workbench") -> None:
        super().__init__(workbench)
        self._workbench = workbench
        self.entries: dict[str, Entry] = {}
        self.toolbar = QToolBar("Toolbar", movable=False)
        self.toolbar.setObjectName("toolbar")
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.toggleViewAction().setVisible(False)
        workbench.addToolBar(self.toolbar)
        self.add(
            "cancel",
            "Cancel",
            workbench.jobs.cancel_all,
            shortcut="Shift+F5",
            icon="cancel",
            toolbar=90,
            tip="Stop all running jobs",
            section=9,
        )
        workbench.jobs.started.connect(self._update_cancel)
        workbench.jobs.changed.connect(self._update_cancel)
        self._update_cancel()

    def add(
        self,
        name: str,
        text: str,
        slot: Callable[[], object],
        menu: str = "Run",
        shortcut: str = "",
        icon: str = "",
        toolbar: int | None = None,
        tip: str = "",
        section: int = PANEL_SECTION,
    ) -> QAction:
        """`toolbar` and `section` give the order; lines divide a menu's sections.

        `shortcut` may list alternatives, divided by "; ".
        """
        action = QAction(text, self)
        action.setObjectName(name)
        action.setShortcuts(QKeySequence.listFromString(shortcut) if shortcut else [])
        if icon:
            action.setIcon(theme.icon(icon))
        keys = f" ({shortcut.partition('; ')[0]})" if shortcut else ""
        action.setToolTip(tooltip((tip or text.replace("&", "")) + keys))
        action.setStatusTip(tip)
        action.triggered.connect(self._on_triggered)
        self.entries[name] = Entry(action, slot, menu, section, toolbar)
        return action

    def __getitem__(self, name: str) -> QAction:
        return self.entries[name].action

    def trigger(self, name: str) -> None:
        self._workbench.banner.hide()
        self._workbench.problems.set(self._workbench, ())
        try:
            self.entries[name].slot()
        except OpscopeError as error:
            self._workbench.report(error)

    def build_menus(self) -> None:
        """Call once, after all panels have added their commands."""
        entries = self.entries.values()
        for title in MENUS:
            items = [entry for entry in entries if entry.menu == title]
            items.sort(key=lambda entry: (entry.section, entry.toolbar or 1000))
            menu = self._workbench.menuBar().addMenu(f"&{title}")
            for index, entry in enumerate(items):
                if index and entry.section != items[index - 1].section:
                    menu.addSeparator()
                menu.addAction(entry.action)
        on_bar = [entry for entry in entries if entry.toolbar is not None]
        for entry in sorted(on_bar, key=lambda entry: entry.toolbar or 0):
            self.toolbar.addAction(entry.action)
        self.toolbar.addSeparator()
        self.toolbar.addWidget(self._workbench.run_bar)

    def _update_cancel(self) -> None:
        self["cancel"].setEnabled(bool(self._workbench.jobs.running()))

    def _on_triggered(self) -> None:
        self.trigger(self.sender().objectName())
