"""One page of a tab."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from opscope.base import Task
from opscope.case import Case
from opscope.ui.model import Subject
from opscope.ui.widgets import Compound, Details, DetailsView, ask

if TYPE_CHECKING:
    from opscope.reports import Section


class View(Compound):
    """It shows its subject, and reaches other views only through that.

    Its `details` go below it or `details_beside` it, unless it places them itself.
    """

    title_changed = Signal()
    details_beside = False

    def __init__(self, subject: Subject) -> None:
        super().__init__()
        self.subject, self.services = subject, subject.services
        self.selection = subject.selection
        self.title = ""  # else that of its entry in the table
        self.inspected: Details | None = None
        self.details = DetailsView(inline=not self.details_beside)
        self.details.hide()

    def set_title(self, title: str) -> None:
        self.title = title
        self.title_changed.emit()

    def inspect(self, details: Details | None) -> None:
        """Once there have been details, their room is kept, so that nothing jumps."""
        self.inspected = details
        self.details.show_details(details or Details(""))
        if details:
            self.details.setVisible(True)

    def check(self) -> bool:
        """Do what Check means here. False leaves that to the subject."""
        return False

    def search(self) -> bool:
        """Do what Find means here. False leaves that to the source's editor."""
        return False

    def shown_case(self) -> Case | None:
        """What a workspace should keep, if that is not the subject's Case."""
        return None

    def section(self) -> "Callable[[Task], Section] | None":
        """Makes the part of a report that shows what is on screen here."""
        return None

    def caveat(self) -> str:
        """What is on screen that no Case can hold."""
        return ""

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
            f"Save the changes to {self.title or self.subject.path.name}?",
            "They are lost if you discard them.",
            "Save",
            "Discard",
        )
        return answer == "Discard" or (answer == "Save" and self.save())

    def closed(self) -> None:
        """Called once, after its jobs are cancelled."""
