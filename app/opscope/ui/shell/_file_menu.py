"""The File menu."""

import contextlib
import functools
import itertools
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QMenu

from opscope.base import (
    InputError,
    OpscopeError,
    resource_path,
    user_dir,
    write_atomically,
)
from opscope.ui.model import Services
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.shell._tabs import Tabs
from opscope.ui.shell._window_state import WindowState
from opscope.ui.views import TextView, load, openers_for


class FileMenu(QObject):
    def __init__(
        self, services: Services, tabs: Tabs, nav: Navigator, state: WindowState
    ) -> None:
        super().__init__(tabs)
        self._services, self._tabs, self._nav, self._state = services, tabs, nav, state
        self._recent = QMenu(tabs)
        self._recent.aboutToShow.connect(self._fill_recent)
        partial = functools.partial
        add, op = partial(services.commands.add, "File"), partial(partial, self._on_op)
        # fmt: off
        add(0, "file.new", "&New Kernel", self._new, "Ctrl+N")
        add(0, "new_operator", "New Operator…", self._new_operator, "",
            "Write a small Ascend C operator to start from, and check it")
        add(0, "file.open", "&Open File…", self._open, "Ctrl+O", icon="file")
        add(0, "file.folder", "Open &Folder…", self._open_folder, "Ctrl+Shift+O", "",
            "folder")
        add(0, "file.recent", "Open &Recent", self._fill_recent)
        add(1, "file.save", "&Save", self._save, "Ctrl+S", icon="save")
        add(1, "file.save_as", "Save &As…", self._save_as, "Ctrl+Shift+S")
        add(1, "file.save_all", "Save A&ll", self._save_all)
        add(2, "workspace.add", "Add to &Workspace", self._add, "Ctrl+Shift+A",
            "Keep this check or comparison as a case in opscope.toml", "add")
        add(2, "report.save", "Save Re&port…", self._report, "Ctrl+Shift+R",
            "Save this result as one self-contained HTML file", "export")
        add(3, "new_op", "N&ew Op…", op("new_op"), "",
            "Add an op to this op .ini, or start a new file")
        add(3, "import_msopgen", "&Import msopgen JSON…", op("import_msopgen"), "",
            "Add the ops of an msopgen file")
        add(3, "export_ops_info", "E&xport Ops-Info JSON…", op("export_ops_info"), "",
            "Write what CANN's converter would")
        add(8, "file.settings", "Se&ttings…", self._settings, "Ctrl+,", icon="settings")
        add(9, "file.close", "&Close", self._close, "Ctrl+W",
            "Close this file or view if it is a guest in its tab, and else the tab")
        add(9, "file.quit", "&Quit", self._quit, "Ctrl+Q")
        services.commands.add("Run", 8, "check.devices", "&Devices…",
            partial(self._settings, "Devices"), "",
            "Add a device of your own, here or through ssh, and test the connection")
        services.commands.add("", 0, "file.tools", "Set Tool Paths…",
            partial(self._settings, "Tools"))
        # fmt: on
        services.commands["file.recent"].setMenu(self._recent)

    def _new(self) -> None:
        folder = user_dir("data") / "kernels"
        names = (folder / f"kernel_{n}.mlir" for n in itertools.count(1))
        path = next(name for name in names if not name.exists())
        write_atomically(path, resource_path("new_kernel.mlir").read_bytes())
        self._nav.open_path(path)

    def _new_operator(self) -> None:
        load("repository._new_dialog:NewOperatorDialog")(
            self._services, self._tabs
        ).open()

    def _open(self) -> None:
        start = str(self._nav.folder())
        names, _ = QFileDialog.getOpenFileNames(self._tabs, "Open", start)
        self._nav.open_paths([Path(name) for name in names])

    def _open_folder(self) -> None:
        start = str(self._nav.folder())
        if name := QFileDialog.getExistingDirectory(self._tabs, "Open", start):
            self._nav.open_path(Path(name))

    def _fill_recent(self) -> None:
        self._recent.clear()
        for path in self._state.paths("recent"):
            open_ = functools.partial(self._nav.open_path, path)
            self._recent.addAction(str(path).replace("&", "&&"), open_)
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)

    def _save(self) -> None:
        """From a view of a kernel, that is the kernel."""
        if (tab := self._tabs.current()) and tab.current:
            hosted = tab.editor and tab.kind.hosts and not tab.current.is_modified()
            (tab.editor if hosted and tab.editor else tab.current).save()

    def _save_all(self) -> None:
        for tab in self._tabs.all():
            for view in tab.views():
                if view.is_modified():
                    view.save()

    def _save_as(self) -> None:
        tab = self._tabs.current()
        if not (tab and (view := tab.editor)):
            raise InputError("Save As is for text files; this tab holds none")
        name, _ = QFileDialog.getSaveFileName(tab, "Save as", str(view.path))
        if not name:
            return
        if (path := Path(name).resolve()) == view.path:
            view.save()
            return
        holder = self._tabs.with_file(path)
        replaced = holder.file(path) if holder else None
        if replaced is None or replaced.confirm_close():
            write_atomically(path, view.file_text().encode(), editing=True)
            if replaced:
                replaced.reload()
            self._turn_to_copy(tab, view, path)

    def _turn_to_copy(self, tab: SubjectTab, view: TextView, path: Path) -> None:
        """Only `view` may go: the tab's other files, its answer and its runs stay."""
        subject, page = tab.subject, tab.panes.pages[view.path]
        is_new = self._tabs.with_file(path) is None
        is_kernel = any(opener.kind == "kernel" for opener in openers_for(path))
        if subject.kind == "kernel" and is_kernel and is_new and not page.closable:
            subject.change(source=path)
        stays = subject.path == view.path and not page.closable
        if (copy := self._nav.open_file(path, None if stays else tab)) is None:
            return
        copy.go_to(view.editor.line())
        self._tabs.opened.emit(path)
        if not stays:
            tab.close_page(page, confirm=False)
            return
        if is_new and copy.subject.case.source == path:
            copy.subject.set_case(subject.case.changed(source=path))
        if subject.answer or len(tab.files()) > 1:
            with contextlib.suppress(OpscopeError):  # the original may be gone
                view.reload()
        else:
            self._tabs.close_tab(tab, confirm=False)

    def _close(self) -> None:
        if (tab := self._tabs.current()) is None:
            return
        if (page := tab.panes.current) and page.closable and len(tab.panes.pages) > 1:
            tab.close_page(page)
        else:
            self._tabs.close_tab(tab)

    def _add(self) -> None:
        from opscope.ui.shell._adding import add_current

        add_current(self._tabs)

    def _report(self) -> None:
        from opscope.ui.shell._reporting import save_report

        save_report(self._tabs)

    def _on_op(self, command: str) -> None:
        tab = self._tabs.current()
        editor = tab.editor if tab else None
        load(f"opinfo._commands:{command}")(self._services, editor, self._tabs)

    def _settings(self, page: str = "") -> None:
        from opscope.ui.shell._settings_dialog import SettingsDialog

        SettingsDialog(self._services, self._tabs, page).open()

    def _quit(self) -> None:
        self._tabs.window().close()
