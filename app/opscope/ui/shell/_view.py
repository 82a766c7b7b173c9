"""The content of one tab."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from opscope.ui.widgets import Details, ask

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench


@dataclass(frozen=True)
class Source:
    """A file's text as the user sees it, saved or not."""

    path: Path
    text: str


class View(QWidget):
    """`source_path` is the kernel that Compile and Check act on from this tab.

    `backing_path` is the file whose opener brings the tab back at the next start.
    """

    title_changed = Signal()
    inspected_changed = Signal()
    outline_changed = Signal()

    def __init__(self, workbench: "Workbench", title: str) -> None:
        super().__init__()
        self.workbench = workbench
        self.title = title
        self.source_path: Path | None = None
        self.backing_path: Path | None = None
        self.inspected: Details | QWidget | None = None
        self.outline: tuple[tuple[str, int], ...] = ()

    def set_title(self, title: str) -> None:
        self.title = title
        self.title_changed.emit()

    def inspect(self, content: Details | QWidget | None) -> None:
        """What the Inspector shows while this tab is current."""
        self.inspected = content
        self.inspected_changed.emit()

    def set_outline(self, entries: Sequence[tuple[str, int]]) -> None:
        """(label, line) pairs for the Outline dock."""
        if tuple(entries) != self.outline:
            self.outline = tuple(entries)
            self.outline_changed.emit()

    def is_modified(self) -> bool:
        return False

    def save(self) -> bool:
        """Whether all is saved now."""
        return True

    def confirm_close(self) -> bool:
        if not self.is_modified():
            return True
        answer = ask(
            self,
            f"Save the changes to {self.title}?",
            "They are lost if you discard them.",
            "Save",
            "Discard",
        )
        return answer == "Discard" or (answer == "Save" and self.save())

    def go_to(self, line: int, column: int | None = None) -> None:
        """Views that show a file's lines move to this place."""

    def closed(self) -> None:
        """Called once, after the tab is removed and its jobs are cancelled."""
