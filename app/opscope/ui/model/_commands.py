"""Every command is registered once, for its menu, its button and the palette."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence

from opscope.base import OpscopeError
from opscope.ui import theme
from opscope.ui.widgets import tooltip


@dataclass(frozen=True)
class Command:
    """Lines divide a menu's sections. Without a `menu`, only answers offer it."""

    action: QAction
    slot: Callable[[], object]
    menu: str
    section: int

    @property
    def title(self) -> str:
        return self.action.text().replace("&", "")


class Commands(QObject):
    """Signals: `starting()` before each command, and `failed(OpscopeError)`."""

    starting = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.by_name: dict[str, Command] = {}

    def add(
        self,
        menu: str,
        section: int,
        name: str,
        text: str,
        slot: Callable[[], object],
        keys: str = "",
        tip: str = "",
        icon: str = "",
    ) -> None:
        """`keys` may list alternatives, divided by "; "."""
        action = QAction(text, self, statusTip=tip)
        action.setObjectName(name)
        action.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
        if icon:
            action.setIcon(theme.icon(icon))
        first = f" ({keys.partition('; ')[0]})" if keys else ""
        action.setToolTip(tooltip((tip or text.replace("&", "")) + first))
        action.triggered.connect(self._on_triggered)
        self.by_name[name] = Command(action, slot, menu, section)

    def __getitem__(self, name: str) -> QAction:
        return self.by_name[name].action

    def trigger(self, name: str) -> None:
        self.starting.emit()
        try:
            self.by_name[name].slot()
        except OpscopeError as error:
            self.failed.emit(error)

    def _on_triggered(self) -> None:
        self.trigger(self.sender().objectName())
