"""What an editor of C++ adds: its outline, and Go to Definition."""

import functools

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMenu

from opscope import cpp
from opscope.ui.views import TextView

_MAX_OUTLINED = 2 << 20  # characters; more would hold the GIL as the user types
_MAX_OFFERED = 30


class CppSupport(QObject):
    def __init__(self, view: TextView, outlines: bool) -> None:
        super().__init__(view)
        self._view = view
        view.editor.definition_requested.connect(self._find_definition)
        view.editor.menu_requested.connect(self._on_menu)
        if outlines:
            view.edited.connect(self._outline)

    def _outline(self) -> None:
        view, text = self._view, self._view.text()
        view.services.jobs.start(
            f"Outline {view.path.name}",
            lambda _: cpp.file_outline(text[:_MAX_OUTLINED]),
            owner=self,
            key="outline",
            on_done=view.set_outline,
            quiet=True,
        )

    def _on_menu(self, menu: QMenu) -> None:
        commands = self._view.services.commands
        menu.addActions([commands["edit.definition"], commands["edit.search"]])

    def _find_definition(self) -> None:
        view = self._view
        line, column = view.editor.place_of(view.editor.textCursor())
        path, texts = (
            view.path,
            view.services.files.unsaved() | {view.path: view.text()},
        )
        view.services.jobs.start(
            "Find the definition",
            lambda task: cpp.find_definitions(path, line, column, texts, task=task),
            owner=self,
            key="definition",
            on_done=self._on_found,
            quiet=True,
        )

    def _on_found(self, found: tuple[str, list[cpp.Match]]) -> None:
        (name, matches), editor = found, self._view.editor
        if not matches:
            missing = f"{name} is not in this operator's sources; it may be CANN's"
            self._view.services.notify(missing if name else "Put the cursor on a name")
        elif len(matches) == 1:
            self._go_to(matches[0])
        else:
            menu = QMenu(editor)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for match in matches[:_MAX_OFFERED]:
                text = f"{match.path.name}:{match.line}   {match.text[:100]}"
                go = functools.partial(self._go_to, match)
                menu.addAction(text.replace("&", "&&").replace("\t", " "), go)
            menu.setActiveAction(menu.actions()[0])
            menu.popup(editor.viewport().mapToGlobal(editor.cursorRect().bottomLeft()))

    def _go_to(self, match: cpp.Match) -> None:
        self._view.services.nav.open_source(match.path, match.line, match.column)
