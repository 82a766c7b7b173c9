"""The main window, which puts the parts together. Nothing else refers to it."""

import functools
import importlib
import traceback
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeyEvent,
    QKeySequence,
)
from PySide6.QtWidgets import QMainWindow, QToolButton, QWidget

from opscope.base import OpscopeError, Settings, Task, load_settings
from opscope.ui.jobs import InternalError, JobStatus
from opscope.ui.model import Services, briefly, problem_of, scratch_file
from opscope.ui.shell._docks import Docks
from opscope.ui.shell._edit_menu import add_edit_menu
from opscope.ui.shell._file_menu import FileMenu
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell._palette import Palette
from opscope.ui.shell._run_menu import RunMenu
from opscope.ui.shell._stored_tabs import StoredTabs
from opscope.ui.shell._tabs import Tabs
from opscope.ui.shell._view_menu import add_view_menu
from opscope.ui.shell._window_state import WindowState
from opscope.ui.shell.tours import Tours
from opscope.ui.theme import apply_theme, icon
from opscope.ui.views import TextView, View
from opscope.ui.widgets import Banner, Debounce, Table, button, column, row

_MENUS = ("File", "Edit", "View", "Run", "Tools", "Help")
_BUTTONS = ("compile", "build", "check.run", "cancel")
# Importing these competes for the GIL; better at once than at the first keystroke.
_PRELOADED = ("opscope.mlir.ir", "opscope.check")


class Workbench(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        settings, unreadable = Settings(), None
        try:
            settings = load_settings()
        except OpscopeError as error:
            unreadable = error
        apply_theme(settings.theme, settings.font_size)
        self.setWindowTitle("Opscope")
        self.setAcceptDrops(True)
        self.setIconSize(QSize(16, 16))
        self.resize(self.screen().availableSize().boundedTo(QSize(1920, 1080)))

        self.services = services = Services(settings, self)
        self.jobs, self.commands = services.jobs, services.commands
        self.banner, self.tabs = Banner(), Tabs()
        self.nav = nav = Navigator(services, self.tabs)
        self.state = WindowState(self)
        self.stored = StoredTabs(services, self.tabs, nav)
        self.docks = Docks(self, services, self.tabs, nav)
        FileMenu(services, self.tabs, nav, self.state)
        add_edit_menu(services.commands, self.tabs)
        keys = "Ctrl+Shift+P; Ctrl+P"
        self.commands.add(
            "View", 0, "view.palette", "&Command Palette…", self._ask, keys
        )
        add_view_menu(services, self.tabs, self.docks, nav)
        RunMenu(services, self.tabs, nav)
        self.tours = Tours(self, services, nav, self.at_rest)
        self._build_menus()
        self._build_bars()

        services.failed.connect(self.report)
        services.told.connect(self.banner.show_message)
        services.notified.connect(self._notify)
        services.settings_changed.connect(self._apply_settings)
        services.problems.changed.connect(self._count_problems)
        self.commands.starting.connect(self._clear_report)
        self.commands.starting.connect(self.tabs.follow_torn_off)
        self.tabs.changed.connect(self._on_tabs_changed)
        self.tabs.opened.connect(self.state.add_recent)
        nav.folder_opened.connect(self._on_folder_opened)
        if unreadable:
            self.report(unreadable)

    @property
    def view(self) -> View | None:
        """The one that the user is in."""
        tab = self.tabs.current()
        return tab.current if tab else None

    def start(self, paths: Sequence[Path] = ()) -> None:
        """Show the window; the rest follows once it is painted."""
        self.state.restore()
        self._count_problems()
        self.nav.open_kind("welcome")
        self.show()
        Debounce(self, 30, functools.partial(self._finish_starting, paths)).poke()

    def at_rest(self) -> bool:
        """Whether no job runs or waits for a pause in typing, and no table sorts."""
        return (
            self.jobs.idle
            and not any(timer.isActive() for timer in Debounce.within(self))
            and not any(table.busy for table in self.findChildren(Table))
        )

    def shut_down(self) -> None:
        for tab in self.tabs.all():
            for view in tab.views():
                if isinstance(view, TextView):
                    view.keep_recoverable()
        self.jobs.shut_down()
        self.services.recovery.close()

    def report(self, error: OpscopeError) -> None:
        self.services.problems.set(self, [problem_of(error)])
        buttons = []
        if (path := error.path) and error.line and self.tabs.with_file(path.resolve()):
            jump = functools.partial(
                self.nav.open_source, path, error.line, error.column
            )
            buttons.append(("Go to line", jump))
        self.banner.show_message(briefly(error), "error", buttons)

    def report_exception(self, error: BaseException) -> None:
        """For what escapes a slot."""
        if isinstance(error, OSError):
            error = OpscopeError(error.strerror or str(error), error.filename)
        if not isinstance(error, OpscopeError):
            self.docks.log.add_lines(traceback.format_exception(error))
            error = InternalError.of(error)
        self.report(error)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        is_text = data.hasText() and not data.hasUrls() and event.source() is None
        if is_text or any(url.isLocalFile() for url in data.urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._clear_report()
        self.nav.open_data(event.mimeData())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A paste that no field or editor has taken."""
        if event.matches(QKeySequence.StandardKey.Paste):
            self.commands.trigger("log.paste")
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(self.tabs.confirm(tab) for tab in self.tabs.all()):
            event.ignore()
            return
        self.tours.end()
        self.docks.put_away(False)
        self.state.save(self.docks.files.root)
        for timer in Debounce.within(self):
            timer.stop()
        self.jobs.shut_down()
        self.stored.close()
        for tab in self.tabs.by_recency()[::-1]:
            self.tabs.close_tab(tab, confirm=False)
        self.shut_down()

    def _build_menus(self) -> None:
        for title in _MENUS:
            menu, section = self.menuBar().addMenu(f"&{title}"), None
            own = (c for c in self.commands.by_name.values() if c.menu == title)
            for command in sorted(own, key=lambda command: command.section):
                if section not in (None, command.section):
                    menu.addSeparator()
                menu.addAction(command.action)
                section = command.section

    def _build_bars(self) -> None:
        self.buttons = {name: QToolButton(autoRaise=True) for name in _BUTTONS}
        for name, each in self.buttons.items():
            each.setDefaultAction(self.commands[name])
            each.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        corner = QWidget()
        corner.setLayout(row(*self.buttons.values(), margin=1, spacing=2))
        self.tabs.setCornerWidget(corner)
        centre = QWidget()
        centre.setLayout(column(self.banner, self.tabs, spacing=0))
        self.setCentralWidget(centre)
        self.dock_buttons = {
            name: button(name, functools.partial(self.docks.toggle, name, True))
            for name in self.docks.by_name
        }
        self.statusBar().addPermanentWidget(JobStatus(self.jobs))
        for name, toggle in self.dock_buttons.items():
            toggle.setFlat(True)
            toggle.setToolTip(self.commands[f"view.{name.lower()}"].toolTip())
            self.statusBar().addPermanentWidget(toggle)

    def _finish_starting(self, paths: Sequence[Path]) -> None:
        for folder in self.state.paths("folder"):
            self.docks.files.set_root(folder)
        self.stored.restore(paths)
        for orphan in self.services.recovery.orphans():
            self._recover(*orphan)
        self.jobs.start(
            "Look for the compilers",
            functools.partial(_preload, self.services.settings),
            owner=self,
            on_done=self._on_preloaded,
            quiet=True,
        )

    def _on_preloaded(self, lacking: str) -> None:
        if lacking and not self.banner.text():
            self.banner.show_message(lacking)

    def _recover(self, path: Path, text: str, base: str) -> None:
        view = self.nav.open_file(path) if path.is_file() else None
        if view is None or not view.recover(text, base):
            # The file is gone, newer or taken, so the text gets a file of its own.
            why = " That file has changed since, so this is a copy." if view else ""
            if copy := self.nav.open_file(scratch_file(path.name, text, kept=True)):
                message = f"Recovered unsaved edits to {path}.{why}"
                copy.banner.show_message(message, "warning")

    def _ask(self) -> None:
        Palette(self.services, self.tabs, self.nav, self.state.paths("recent")).show()

    def _notify(self, text: str) -> None:
        self.statusBar().showMessage(text, 8000)

    def _clear_report(self) -> None:
        self.banner.hide()
        self.services.problems.set(self, ())

    def _apply_settings(self) -> None:
        apply_theme(self.services.settings.theme, self.services.settings.font_size)

    def _count_problems(self) -> None:
        problems, toggle = self.services.problems.all(), self.dock_buttons["Problems"]
        count, levels = len(problems), {problem.severity for problem in problems}
        toggle.setText(f"{count or 'No':} problem{'s' * (count != 1)}")
        toggle.setIcon(
            icon(next((n for n in ("error", "warning") if n in levels), "dot"))
        )
        if not count and not self.docks.by_name["Problems"].isFloating():
            self.docks.by_name["Problems"].hide()

    def _on_folder_opened(self, folder: Path, asked: bool) -> None:
        self.docks.files.set_root(folder)
        if asked:
            self.docks.reveal("Files")

    def _on_tabs_changed(self) -> None:
        tab = self.tabs.current()
        title = tab.title.replace("[*]", "[*][*]") if tab else ""
        self.setWindowTitle(f"{title} – Opscope" if title else "Opscope")
        for name, each in self.buttons.items():
            each.setVisible(name == "cancel" or bool(tab and name in tab.kind.commands))
        if tab is None:
            self._notify("Open a file with Ctrl+O, or an example from Help > Welcome")


def _preload(settings: Settings, _: Task) -> str:
    """Says which pipeline cannot run here, if any."""
    from opscope.pipeline import pipeline_names, why_unavailable

    for name in _PRELOADED:
        importlib.import_module(name)
    for name in pipeline_names(settings):
        if reason := why_unavailable(name, settings):
            return f"The {name} pipeline is not available, but the rest works. {reason}"
    return ""
