"""An MLIR file in an editor, with the verifier and its names."""

import functools
import re
from pathlib import Path

from PySide6.QtWidgets import QMenu

from opscope.base import read_text, resource_path
from opscope.ui.editor import Completion
from opscope.ui.model import Subject
from opscope.ui.views import TextView
from opscope.ui.views.mlir import _names
from opscope.ui.views.mlir._verify import verify
from opscope.ui.widgets import Debounce, Details

_TYPED_NAME = re.compile(r"[%@][\w$.-]*$")
_TYPED_OP = re.compile(r'(?:^\s*|^\s*%[^=]*=\s*)"?([a-z_][\w.]+)$')
_OP = re.compile(r'^\s*(?:%[^=]*=\s*)?"?([a-z_]\w*\.[\w.]+|return)')
_MAX_HOVER = 400
_LOOK_BACK = 100_000  # characters searched for values to offer


@functools.cache
def op_names() -> list[str]:
    lines = read_text(resource_path("mlir-ops.txt")).splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return [f"{prefix}.{name}" for prefix, *names in rows for name in names]


class MlirView(TextView):
    def __init__(self, subject: Subject, path: Path) -> None:
        super().__init__(subject, path)
        editor = self.editor
        editor.completions = self._completions
        editor.hover = self._hover
        editor.definition_requested.connect(self._go_to_definition)
        editor.menu_requested.connect(self._extend_menu)
        editor.cursorPositionChanged.connect(Debounce(self, 200, self._show_uses).poke)
        self.edited.connect(self._verify)
        self.services.settings_changed.connect(self._verify)

    def _verify(self) -> None:
        self.services.jobs.start(
            f"Verify {self.path.name}",
            functools.partial(verify, self.text(), self.path, self.services.settings),
            owner=self,
            key="verify",
            on_partial=self.set_outline,
            on_done=functools.partial(self.services.problems.set, self),
            quiet=True,
        )

    def _offset(self, line: int, column: int) -> int:
        return self.editor.offset_of(line) + column - 1

    def _places(self, offsets: tuple[int, ...]) -> list[tuple[int, int]]:
        """(line, column) of ascending offsets."""
        text, places, line, counted = self.text(), [], 1, 0
        for offset in offsets:
            line += text.count("\n", counted, offset)
            counted = offset
            places.append((line, offset - text.rfind("\n", 0, offset)))
        return places

    def _at(self, line: int, column: int) -> _names.Occurrences | None:
        if not re.search("[%@^#!]", self.editor.line_text(line)[:column]):
            return None
        return _names.occurrences(self.text(), self._offset(line, column), 200)

    def _at_cursor(self) -> _names.Occurrences | None:
        return self._at(*self.editor.place_of(self.editor.textCursor()))

    def _definition(self, found: _names.Occurrences | None) -> tuple[int, int] | None:
        if found is None or found.definition is None:
            return None
        return self._places((found.definition,))[0]

    def _show_uses(self) -> None:
        found = self._at_cursor()
        definition = self._definition(found)
        places = self._places(found.all) if found and definition else []
        width = len(found.name) if found else 0
        self.editor.mark_spans("uses", ((n, c, c + width) for n, c in places), "added")
        line = self.editor.line()
        op = _OP.match(self.editor.line_text(line)[:_MAX_HOVER])
        rows: list[tuple[str, object]] = [("Line", line)]
        links = []
        if found and definition:
            uses = sorted({n for n, c in places if (n, c) != definition})
            rows += [
                ("Name", found.name),
                ("Defined on", definition[0]),
                ("Used on", ", ".join(map(str, uses[:30])) or "no line"),
            ]
            links.append(("Go to definition", self._go_to_definition))
        title = op[1] if op else found.name if found and definition else None
        self.inspect(Details(title, rows, links=links) if title else None)

    def _go_to_definition(self) -> None:
        if place := self._definition(self._at_cursor()):
            self.go_to(*place)
        else:
            self.services.notify("No definition found for the name at the cursor")

    def _hover(self, line: int, column: int) -> str | None:
        place = self._definition(self._at(line, column))
        if place is None or place[0] == line:
            return None
        return (
            f"Line {place[0]}: {self.editor.line_text(place[0]).strip()[:_MAX_HOVER]}"
        )

    def _extend_menu(self, menu: QMenu) -> None:
        commands = self.services.commands
        menu.addAction(commands["edit.definition"])
        if self.path == self.subject.path:
            menu.addAction(commands["golden.value"])
            menu.addAction(commands["view.lineage"])

    def _completions(self, before: str, line: int) -> Completion | None:
        if "//" in before:
            return None
        if typed := _TYPED_NAME.search(before[-200:]):
            # The lines above suffice, and spare a keystroke the whole text.
            above = self.editor.text_before_cursor(_LOOK_BACK).removesuffix(typed[0])
            if typed[0][0] == "@":
                return Completion(typed[0], [name for name, _ in self.outline])
            return Completion(typed[0], _names.values_in_scope(above))
        typed = _TYPED_OP.match(before)
        # An op's name is offered only after a dot or `=`, so that `return` and other
        # bare words can be ended with Enter.
        if typed and ("." in typed[1] or "=" in before):
            return Completion(typed[1], op_names())
        return None
