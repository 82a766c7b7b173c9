"""The File menu."""

import functools
import itertools
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QMenu

from opscope.base import InputError, resource_path, user_dir, write_atomically
from opscope.ui.shell._text_view import TextView

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench


class FileMenu(QObject):
    def __init__(self, workbench: "Workbench") -> None:
        super().__init__(workbench)
        self._workbench = workbench
        self._recent = QMenu(workbench)
        self._recent.aboutToShow.connect(self._fill_recent)
        for section, name, text, slot, keys, icon in (
            (0, "new", "&New Kernel", self._new, "Ctrl+N", ""),
            (0, "open", "&Open File…", self._open, "Ctrl+O", "file"),
            (0, "folder", "Open &Folder…", self._open_folder, "Ctrl+Shift+O", "folder"),
            (0, "recent", "Open &Recent", self._fill_recent, "", ""),
            (1, "save", "&Save", self._save, "Ctrl+S", "save"),
            (1, "save_as", "Save &As…", self._save_as, "Ctrl+Shift+S", ""),
            (1, "save_all", "Save A&ll", self._save_all, "", ""),
            (8, "settings", "Se&ttings…", self._settings, "Ctrl+,", "settings"),
            (9, "close", "&Close Tab", self._close_tab, "Ctrl+W", ""),
            (9, "quit", "&Quit", workbench.close, "Ctrl+Q", ""),
        ):
            workbench.actions_.add(
                f"file.{name}", text, slot, "File", keys, icon, section=section
            )
        workbench.actions_["file.recent"].setMenu(self._recent)

    def _new(self) -> None:
        folder = user_dir("data") / "kernels"
        names = (folder / f"kernel_{n}.mlir" for n in itertools.count(1))
        path = next(name for name in names if not name.exists())
        write_atomically(path, resource_path("new_kernel.mlir").read_bytes())
        self._workbench.open_path(path)

    def _open(self) -> None:
        window = self._workbench
        names, _ = QFileDialog.getOpenFileNames(window, "Open", str(window.folder()))
        for name in names:
            window.open_path(Path(name))

    def _open_folder(self) -> None:
        window = self._workbench
        if name := QFileDialog.getExistingDirectory(
            window, "Open", str(window.folder())
        ):
            window.open_path(Path(name))

    def _fill_recent(self) -> None:
        self._recent.clear()
        for path in self._workbench.session.recent():
            open_ = functools.partial(self._workbench.open_path, path)
            self._recent.addAction(str(path).replace("&", "&&"), open_)
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)

    def _save(self) -> None:
        if view := self._workbench.tabs.current():
            view.save()

    def _save_all(self) -> None:
        for view in self._workbench.tabs.views():
            if view.is_modified():
                view.save()

    def _save_as(self) -> None:
        window, view = self._workbench, self._workbench.tabs.current()
        if not isinstance(view, TextView):
            raise InputError("Save As is for text files; this tab holds none")
        name, _ = QFileDialog.getSaveFileName(window, "Save as", str(view.path))
        if not name:
            return
        other = window.text_view(Path(name))
        if other is view:
            view.save()
        elif other is None or window.tabs.close_view(other):
            write_atomically(Path(name), view.file_text().encode(), editing=True)
            window.tabs.close_view(view, confirm=False)
            window.open_source(Path(name), view.editor.line())

    def _close_tab(self) -> None:
        if view := self._workbench.tabs.current():
            self._workbench.tabs.close_view(view)

    def _settings(self) -> None:
        self._workbench.open_settings()
