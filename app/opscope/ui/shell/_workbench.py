"""The main window: what every panel is given to work with."""

import dataclasses
import functools
import hashlib
import traceback
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TypeVar, cast

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from opscope.base import (
    CustomDevice,
    InputError,
    OpscopeError,
    Problem,
    Settings,
    Task,
    Theme,
    load_settings,
    read_text,
    save_settings,
    user_dir,
    write_atomically,
)
from opscope.ui.jobs import InternalError, JobManager, JobStatus
from opscope.ui.shell._actions import Actions
from opscope.ui.shell._docks import Docks
from opscope.ui.shell._edit_menu import add_edit_menu
from opscope.ui.shell._examples import example_named
from opscope.ui.shell._file_menu import FileMenu
from opscope.ui.shell._gallery import Gallery
from opscope.ui.shell._openers import Opener, Openers
from opscope.ui.shell._problems import Problems
from opscope.ui.shell._recovery import Recovery
from opscope.ui.shell._run_bar import RunBar
from opscope.ui.shell._tabs import Tabs
from opscope.ui.shell._text_view import TextView
from opscope.ui.shell._view import Source, View
from opscope.ui.shell._view_menu import add_view_menu
from opscope.ui.shell._window_state import WindowState
from opscope.ui.theme import apply_theme
from opscope.ui.widgets import Banner, Debounce, Table, column

V = TypeVar("V", bound=View)


class Workbench(QMainWindow):
    """Signals: `settings_changed()`, `view_opened(view)`, `started()`, `closing()`,
    and from any file's editor `text_edited(view)`, `cursor_line_changed(view, line)`
    and `editor_menu_requested(view, menu, line)`."""

    settings_changed = Signal()
    view_opened = Signal(object)
    started = Signal()
    closing = Signal()
    text_edited = Signal(object)
    cursor_line_changed = Signal(object, int)
    editor_menu_requested = Signal(object, object, int)

    def __init__(self) -> None:
        super().__init__()
        self.settings, unreadable = Settings(), None
        try:
            self.settings = load_settings()
        except OpscopeError as error:
            unreadable = error
        apply_theme(self.settings.theme, self.settings.font_size)
        self.setWindowTitle("Opscope")
        self.setAcceptDrops(True)
        self.setIconSize(QSize(16, 16))
        self.resize(self.screen().availableSize().boundedTo(QSize(1720, 1000)))

        self.jobs = JobManager(self)
        self.recovery = Recovery(self.jobs, self)
        self.session = WindowState(self)
        self.openers = Openers()
        self.editors: dict[str, Callable[[Path], View]] = {}  # by lower-case suffix
        self.banner = Banner()
        self.tabs = Tabs()
        self.run_bar = RunBar()
        self.problems = Problems(self)
        self.actions_ = Actions(self)
        self.docks = Docks(self)
        self.device_test: Callable[[CustomDevice, Task], str] | None = None
        FileMenu(self)
        add_edit_menu(self)
        add_view_menu(self)

        centre = QWidget()
        centre.setLayout(column(self.banner, self.tabs, spacing=0))
        self.setCentralWidget(centre)
        self.statusBar().addPermanentWidget(JobStatus(self.jobs))
        self.add_opener("Text editor", Path.is_file, self._open_text, -100)
        self.jobs.failed.connect(self.report)
        self.problems.changed.connect(self._count_problems)
        self.tabs.view_closed.connect(self._on_view_closed)
        self.tabs.current_changed.connect(self._on_current_changed)
        if unreadable:
            self.report(unreadable)

    def start(self, paths: Sequence[Path] = ()) -> None:
        """Show the window; the rest follows once it is painted."""
        self.session.restore_layout()
        self.show_gallery()
        self.show()
        Debounce(self, 30, functools.partial(self._finish_starting, paths)).poke()

    def at_rest(self) -> bool:
        """Whether no job runs or waits for a pause in typing, and no table sorts."""
        return (
            self.jobs.idle
            and not any(timer.isActive() for timer in self.findChildren(Debounce))
            and not any(table.busy for table in self.findChildren(Table))
        )

    def shut_down(self) -> None:
        for view in self.tabs.views():
            if isinstance(view, TextView):
                view.keep_recoverable()
        self.jobs.shut_down()
        self.recovery.close()

    # Views

    def show_view(
        self, key: Hashable, factory: Callable[[], V], activate: bool = True
    ) -> V:
        """The tab with this key, made if need be. A text file's key is its path."""
        view = self.tabs.find(key)
        if view is None:
            view = factory()
            view.inspected_changed.connect(self.docks.inspector.refresh)
            view.outline_changed.connect(self.docks.outline.refresh)
            self.tabs.add(key, view)
            if isinstance(view, TextView):
                view.editor.set_problems(self.problems.in_file(view.path))
            self.view_opened.emit(view)
        if activate:
            self.activate(view)
        return cast(V, view)

    def activate(self, view: View) -> None:
        self.tabs.setCurrentWidget(view)
        view.setFocus()

    def show_gallery(self) -> Gallery:
        return self.show_view("welcome", lambda: Gallery(self))

    def text_view(self, path: Path) -> TextView | None:
        view = self.tabs.find(path.resolve())
        return view if isinstance(view, TextView) else None

    def source_of(self, path: Path) -> Source:
        view = self.text_view(path)
        return Source(path, view.text() if view else read_text(path))

    def current_source(self) -> Source:
        view = self.tabs.current()
        if view is None or view.source_path is None:
            raise InputError(
                "Open a kernel first: an MLIR file, or one of the examples."
            )
        return self.source_of(view.source_path)

    def folder(self) -> Path:
        """Where a file dialog should start."""
        view = self.tabs.current()
        if view and view.source_path:
            return view.source_path.parent
        return self.docks.files.root or Path.cwd()

    # Opening

    def add_opener(
        self,
        name: str,
        accepts: Callable[[Path], bool],
        open: Callable[[Path], View | None],
        priority: int = 0,
    ) -> None:
        self.openers.append(Opener(name, accepts, open, priority))

    def open_path(
        self,
        path: Path,
        line: int | None = None,
        column: int | None = None,
        opener: Opener | None = None,
    ) -> View | None:
        """Open a file or folder in the panel that suits it, or say why not."""
        path = path.resolve()
        if path.is_dir() and opener is None:
            self.docks.files.set_root(path)
            self.docks.reveal("Files")
        elif self.docks.files.root is None and path.is_file():
            self.docks.files.set_root(path.parent)
        try:
            if not path.exists():
                raise InputError("no such file or folder", path)
            opener = opener or next(iter(self.openers.accepting(path)), None)
            view = opener.open(path) if opener else None
        except OpscopeError as error:
            self.report(error, can_jump=False)
            return None
        self.session.add_recent(path)
        if view and line:
            view.go_to(line, column)
        return view

    def open_source(
        self, path: Path, line: int | None = None, column: int | None = None
    ) -> TextView | None:
        """Show a file's text, in its own panel's editor if it has one."""
        path = path.resolve()
        try:
            if not self.text_view(path) and path.suffix.lower() in self.editors:
                self.editors[path.suffix.lower()](path)
            view = self._open_text(path)
        except OpscopeError as error:
            self.report(error, can_jump=False)
            return None
        if line:
            view.go_to(line, column)
        return view

    def open_scratch(self, name: str, text: str) -> TextView:
        """Generated text as a file, so that it can be edited and compiled."""
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        path = (user_dir("cache") / "scratch" / digest / Path(name).name).resolve()
        if not self.text_view(path):
            write_atomically(path, text.encode())
        return self._open_text(path)

    def open_example(self, name: str, parent: Path | None = None) -> None:
        """Open the user's own copy of an example, kept in `parent`."""
        example = example_named(name)
        folder = example.copy_to(parent or user_dir("data") / "examples")
        self.banner.hide()
        self.docks.files.set_root(folder)
        for entry in example.open:
            view = self.open_path(folder / entry)
            if isinstance(view, TextView):
                view.offer_original(read_text(example.folder / entry))
        if example.action and not self.banner.text():  # else a file did not open
            self.actions_.trigger(example.action)

    # Messages and settings

    def notify(self, text: str) -> None:
        self.statusBar().showMessage(text, 8000)

    def report(self, error: OpscopeError, can_jump: bool = True) -> None:
        problem = Problem("error", error.message, error.path, error.line, error.column)
        self.problems.set(self, [problem])
        buttons = []
        if error.path and error.line and can_jump and error.path.is_file():
            jump = functools.partial(
                self.open_source, error.path, error.line, error.column
            )
            buttons.append(("Go to line", jump))
        name = error.path.name if error.path else None
        brief = OpscopeError(error.message, name or None, error.line, error.column)
        self.banner.show_message(str(brief), "error", buttons)

    def report_exception(self, error: BaseException) -> None:
        """For what escapes a slot."""
        if isinstance(error, OSError):
            error = OpscopeError(error.strerror or str(error), error.filename)
        if not isinstance(error, OpscopeError):
            self.docks.log.add_lines(traceback.format_exception(error))
            error = InternalError.of(error)
        self.report(error)

    def change_settings(
        self, settings: Settings, before: Settings | None = None
    ) -> None:
        """Save what differs from `before`, and take up edits made in the file."""
        self.settings = settings = save_settings(settings, before or self.settings)
        apply_theme(settings.theme, settings.font_size)
        self.run_bar.refill()
        self.settings_changed.emit()

    def set_theme(self, name: Theme) -> None:
        now = load_settings()
        self.change_settings(dataclasses.replace(now, theme=name), now)

    def open_settings(self, page: str = "") -> None:
        from opscope.ui.shell._settings_dialog import SettingsDialog

        SettingsDialog(self, page).open()

    # Qt events

    def focusNextPrevChild(self, next: bool) -> bool:
        """Skips the docks behind another's tab, which Qt only moves out of sight."""
        passed = set()
        while super().focusNextPrevChild(next):
            focused = self.focusWidget()
            if focused in passed or not (focused and self.docks.hides(focused)):
                return True
            passed.add(focused)
        return False

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.open_path(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(self.tabs.confirm(view) for view in self.tabs.views()):
            event.ignore()
            return
        self.closing.emit()
        self.session.save()
        for timer in self.findChildren(Debounce):
            timer.stop()
        self.jobs.shut_down()
        for view in self.tabs.views():
            self.tabs.close_view(view, confirm=False)
        self.shut_down()

    def _finish_starting(self, paths: Sequence[Path]) -> None:
        self.run_bar.refill()
        for choice in self.run_bar.pipeline.choices:
            if choice.unavailable and not self.banner.text():
                self.banner.show_message(
                    f"The {choice.name} pipeline is not available, but the rest works. "
                    f"{choice.unavailable}"
                )
        self.session.restore_files()
        for path in paths:
            self.open_path(path)
        for orphan in self.recovery.orphans():
            self._recover(*orphan)
        self.started.emit()

    def _recover(self, path: Path, text: str, base: str) -> None:
        view = self.open_source(path) if path.is_file() else None
        if view is None or not view.recover(text, base):
            # The file is gone, newer or taken, so the text gets a file of its own.
            data = text.encode(errors="replace")
            folder = (
                user_dir("data") / "recovered" / hashlib.sha256(data).hexdigest()[:8]
            )
            if not (copy := folder / path.name).exists():
                write_atomically(copy, data)
            why = " That file has changed since, so this is a copy." if view else ""
            self._open_text(copy.resolve()).banner.show_message(
                f"Recovered unsaved edits to {path}.{why}", "warning"
            )

    def _open_text(self, path: Path) -> TextView:
        return self.show_view(path, lambda: TextView(self, path))

    def _count_problems(self) -> None:
        count = len(self.problems.all())
        title = f"Problems ({count:,})" if count else "Problems"
        self.docks.by_name["Problems"].setWindowTitle(title)

    def _on_view_closed(self, view: View) -> None:
        self.jobs.abandon(view)
        self.problems.drop(view)
        for timer in view.findChildren(Debounce):
            timer.stop()
        if not self.tabs.count():
            self.notify("Open a file with Ctrl+O, or an example from the list")

    def _on_current_changed(self, view: View | None) -> None:
        title = view.title.replace("[*]", "[*][*]") if view else ""
        self.setWindowTitle(f"{title} – Opscope" if title else "Opscope")
