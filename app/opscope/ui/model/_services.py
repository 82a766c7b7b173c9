"""What a view may use besides its subject."""

from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import QObject, Signal

from opscope.base import OpscopeError, Settings, Severity, save_settings
from opscope.case import Case
from opscope.ui.jobs import JobManager
from opscope.ui.model._commands import Commands
from opscope.ui.model._open_files import OpenFiles
from opscope.ui.model._problems import ProblemStore
from opscope.ui.model._recovery import Recovery
from opscope.ui.model._runs import RecentRuns
from opscope.ui.widgets import Buttons

if TYPE_CHECKING:
    from opscope.accuracy import Tiling
    from opscope.tools.trace import Estimate
    from opscope.ui.model._subject import Subject


class Navigation(Protocol):
    """Going elsewhere in the window."""

    def open_path(self, path: Path) -> object:
        """In the tab that suits it."""

    def open_source(
        self, path: Path, line: int | None = None, column: int | None = None
    ) -> object:
        """As text, beside the current view."""

    def open_case(self, case: Case) -> "Subject": ...
    def open_example(self, name: str) -> None: ...
    def use_tiling(self, tiling: "Tiling") -> None: ...
    def folder(self) -> Path:
        """Where a file dialog should start."""


class Services(QObject):
    """Signals: `settings_changed()`, and those behind `notify`, `tell` and `report`."""

    settings_changed = Signal()
    notified = Signal(str)
    told = Signal(str, str, object)
    failed = Signal(object)

    nav: Navigation

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = settings
        self.jobs = JobManager(self)
        self.commands = Commands(self)
        self.problems = ProblemStore(self)
        self.files = OpenFiles(self)
        self.recovery = Recovery(self.jobs, self)
        self.runs = RecentRuns()
        self.estimates: deque[tuple[str, Estimate]] = deque(maxlen=12)  # to compare
        self.jobs.failed.connect(self.failed)
        self.commands.failed.connect(self.failed)

    def trust(self, folder: Path) -> None:
        trusted = (*self.settings.trusted_folders, str(folder))
        self.change_settings(replace(self.settings, trusted_folders=trusted))

    def change_settings(
        self, settings: Settings, before: Settings | None = None
    ) -> None:
        """Save what differs from `before`, and take up edits made in the file."""
        self.settings = save_settings(settings, before or self.settings)
        self.settings_changed.emit()

    def notify(self, text: str) -> None:
        """In the status bar, for a moment."""
        self.notified.emit(text)

    def tell(
        self, text: str, severity: Severity = "note", buttons: Buttons = ()
    ) -> None:
        """Across the window, until the next command."""
        self.told.emit(text, severity, buttons)

    def report(self, error: OpscopeError) -> None:
        self.failed.emit(error)
