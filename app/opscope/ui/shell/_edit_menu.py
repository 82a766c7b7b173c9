"""The Edit menu, which acts on whichever editor is in use."""

import functools
from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QApplication, QInputDialog, QWidget

from opscope.base import InputError
from opscope.ui.editor import EditorPane
from opscope.ui.model import Commands
from opscope.ui.shell._tabs import Tabs
from opscope.ui.views import VIEWS

Work = Callable[[EditorPane], object]


def _go_to_line(pane: EditorPane) -> None:
    editor = pane.editor
    last = editor.text().count("\n") + 1
    line, accepted = QInputDialog.getInt(
        pane, "Go to line", f"Line (1 to {last:,}):", editor.line(), 1, last
    )
    if accepted:
        editor.go_to(line)
        editor.setFocus()


def _go_to_definition(pane: EditorPane) -> None:
    pane.editor.definition_requested.emit()


def _find_previous(pane: EditorPane) -> None:
    pane.find_bar.find_next(False)


_COMMANDS: tuple[tuple[int, str, str, str, Work], ...] = (
    (0, "undo", "&Undo", "Ctrl+Z", lambda p: p.editor.undo()),
    (0, "redo", "&Redo", "Ctrl+Shift+Z; Ctrl+Y", lambda p: p.editor.redo()),
    (1, "find", "&Find…", "Ctrl+F", lambda p: p.find_bar.open()),
    (1, "replace", "R&eplace…", "Ctrl+H", lambda p: p.find_bar.open(True)),
    (1, "next", "Find &Next", "F3", lambda p: p.find_bar.find_next()),
    (1, "previous", "Find &Previous", "Shift+F3", _find_previous),
    (2, "line", "Go to &Line…", "Ctrl+G", _go_to_line),
    (2, "definition", "Go to &Definition", "F12", _go_to_definition),
    (3, "comment", "Toggle &Comment", "Ctrl+/", lambda p: p.editor.toggle_comment()),
    (3, "fold", "Toggle F&old", "Ctrl+[", lambda p: p.editor.toggle_fold()),
    (3, "complete", "Co&mplete", "Ctrl+Space", lambda p: p.editor.complete()),
    (3, "fix", "&Quick Fix", "Ctrl+.", lambda p: p.editor.quick_fix()),
)


def add_edit_menu(commands: Commands, tabs: Tabs) -> None:
    for section, name, text, keys, work in _COMMANDS:
        slot = functools.partial(_in_editor, tabs, name, work)
        commands.add("Edit", section, f"edit.{name}", text, slot, keys)
    search = functools.partial(_find_in_files, tabs)
    commands.add("Edit", 1, "edit.search", "Find in F&iles…", search, "Ctrl+Shift+F")


def _find_in_files(tabs: Tabs) -> None:
    tab = tabs.current()
    if not tab or tab.subject.kind not in VIEWS["search"].kinds:
        raise InputError("Open a source file, an operator or a repository first.")
    selected = tab.editor.editor.textCursor().selectedText() if tab.editor else ""
    view: Any = tab.show_view("search")
    view.start(selected if selected.isprintable() else "")


def _in_editor(tabs: Tabs, name: str, work: Work) -> None:
    """Act on the editor with the focus, else on the current tab's."""
    widget: QWidget | None = QApplication.focusWidget()
    while widget and not isinstance(widget, EditorPane):
        widget = widget.parentWidget()
    tab = tabs.current()
    if isinstance(widget, EditorPane):
        work(widget)
    elif name == "find" and tab and tab.current and tab.current.search():
        return
    elif tab and (view := tab.editor):
        tab.show_file(view.path, beside=True)
        work(view.pane)
