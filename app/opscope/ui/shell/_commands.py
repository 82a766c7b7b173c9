"""The shell's own commands: the File, Edit, View and Help menus."""

import functools
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu

from opscope.base import InputError, resource_path, user_dir, write_atomically
from opscope.ui.editor import EditorPane
from opscope.ui.shell._palette import Palette
from opscope.ui.shell._text_view import TextView
from opscope.ui.theme import colours

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench


class Commands(QObject):
    def __init__(self, workbench: "Workbench") -> None:
        super().__init__(workbench)
        self._workbench = workbench
        self._recent = QMenu(workbench)
        self._recent.aboutToShow.connect(self._fill_recent)
        self._add_file_menu()
        self._add_edit_menu()
        self._add_view_menu()
        add = workbench.actions_.add
        self._cancel = add(
            "cancel",
            "Cancel",
            workbench.jobs.cancel_all,
            "Run",
            "Shift+F5",
            "cancel",
            90,
            "Stop all running jobs",
            section=9,
        )
        workbench.jobs.started.connect(self._update_cancel)
        workbench.jobs.changed.connect(self._update_cancel)
        self._update_cancel()
        add(
            "help.welcome",
            "&Welcome and Examples",
            workbench.show_gallery,
            "Help",
            section=0,
        )

    def _adder(self, menu: str, section: int) -> Callable[..., object]:
        return functools.partial(
            self._workbench.actions_.add, menu=menu, section=section
        )

    def _add_file_menu(self) -> None:
        window = self._workbench
        add = self._adder("File", 0)
        add("file.new", "&New Kernel", self._new, shortcut="Ctrl+N")
        add("file.open", "&Open File…", self._open, shortcut="Ctrl+O", icon="file")
        add(
            "file.folder",
            "Open &Folder…",
            self._open_folder,
            shortcut="Ctrl+Shift+O",
            icon="folder",
        )
        add("file.recent", "Open &Recent", self._fill_recent)
        window.actions_["file.recent"].setMenu(self._recent)
        add = self._adder("File", 1)
        add("file.save", "&Save", self._save, shortcut="Ctrl+S", icon="save")
        add("file.save_as", "Save &As…", self._save_as, shortcut="Ctrl+Shift+S")
        add("file.save_all", "Save A&ll", self._save_all)
        add = self._adder("File", 8)
        add(
            "settings",
            "Se&ttings…",
            window.open_settings,
            shortcut="Ctrl+,",
            icon="settings",
        )
        add = self._adder("File", 9)
        add("file.close", "&Close Tab", self._close_tab, shortcut="Ctrl+W")
        add("file.quit", "&Quit", window.close, shortcut="Ctrl+Q")

    def _add_edit_menu(self) -> None:
        commands: list[tuple[int, str, str, str, Callable[[EditorPane], object]]] = [
            (0, "undo", "&Undo", "Ctrl+Z", lambda p: p.editor.undo()),
            (0, "redo", "&Redo", "Ctrl+Shift+Z; Ctrl+Y", lambda p: p.editor.redo()),
            (1, "find", "&Find…", "Ctrl+F", lambda p: p.find_bar.open()),
            (1, "replace", "R&eplace…", "Ctrl+H", lambda p: p.find_bar.open(True)),
            (1, "next", "Find &Next", "F3", lambda p: p.find_bar.find_next()),
            (
                1,
                "previous",
                "Find &Previous",
                "Shift+F3",
                lambda p: p.find_bar.find_next(False),
            ),
            (2, "line", "Go to &Line…", "Ctrl+G", self._go_to_line),
            (
                2,
                "definition",
                "Go to &Definition",
                "F12",
                lambda p: p.editor.definition_requested.emit(),
            ),
            (
                3,
                "comment",
                "Toggle &Comment",
                "Ctrl+/",
                lambda p: p.editor.toggle_comment(),
            ),
            (3, "fold", "Toggle F&old", "Ctrl+[", lambda p: p.editor.toggle_fold()),
            (3, "complete", "Co&mplete", "Ctrl+Space", lambda p: p.editor.complete()),
            (3, "fix", "&Quick Fix", "Ctrl+.", lambda p: p.editor.quick_fix()),
        ]
        for section, name, text, keys, work in commands:
            slot = functools.partial(self._in_editor, work)
            self._adder("Edit", section)(f"edit.{name}", text, slot, shortcut=keys)

    def _add_view_menu(self) -> None:
        window, partial = self._workbench, functools.partial
        add = self._adder("View", 0)
        add(
            "view.palette",
            "&Command Palette…",
            self._palette,
            shortcut="Ctrl+Shift+P; Ctrl+P",
        )
        add("view.next", "&Next Tab", partial(self._step, 1), shortcut="Ctrl+Tab")
        add(
            "view.previous",
            "Pre&vious Tab",
            partial(self._step, -1),
            shortcut="Ctrl+Shift+Tab",
        )
        add = self._adder("View", 1)
        add("view.tab", "Current &Tab", partial(self._step, 0), shortcut="Alt+0")
        for number, name in enumerate(window.docks.by_name, 1):
            toggle = partial(window.docks.toggle, name)
            add(f"view.{name.lower()}", f"&{name}", toggle, shortcut=f"Alt+{number}")
        add("view.options", "Run Option&s", window.run_bar.setFocus, shortcut="Alt+8")
        add = self._adder("View", 9)
        add(
            "view.maximise",
            "&Hide or Show All Docks",
            window.docks.toggle_all,
            shortcut="F11",
        )
        add("view.theme", "Switch Between Light and &Dark", self._switch_theme)
        add("view.reset", "&Reset Layout", window.docks.reset)

    def _in_editor(self, work: Callable[[EditorPane], object]) -> None:
        """Act on the editor with the focus, else on the current tab's."""
        view = self._workbench.tabs.current()
        panes = view.findChildren(EditorPane) if view else []
        focused = self._workbench.focusWidget()
        chosen = [p for p in panes if focused and p.isAncestorOf(focused)]
        chosen += [p for p in panes if p.isVisible()]
        if isinstance(view, TextView):
            chosen.append(view.pane)
        if chosen:
            work(chosen[0])

    def _go_to_line(self, pane: EditorPane) -> None:
        editor = pane.editor
        last = editor.text().count("\n") + 1
        line, accepted = QInputDialog.getInt(
            pane, "Go to line", f"Line (1 to {last:,}):", editor.line(), 1, last
        )
        if accepted:
            editor.go_to(line)
            editor.setFocus()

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
            write_atomically(Path(name), view.file_text().encode())
            window.tabs.close_view(view, confirm=False)
            window.open_source(Path(name), view.editor.line())

    def _close_tab(self) -> None:
        if view := self._workbench.tabs.current():
            self._workbench.tabs.close_view(view)

    def _step(self, by: int) -> None:
        self._workbench.tabs.step(by)
        if view := self._workbench.tabs.current():
            self._workbench.activate(view)

    def _palette(self) -> None:
        Palette(self._workbench).show()

    def _switch_theme(self) -> None:
        self._workbench.set_theme("light" if colours().dark else "dark")

    def _update_cancel(self) -> None:
        self._cancel.setEnabled(bool(self._workbench.jobs.running()))
