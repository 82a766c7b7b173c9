"""The op .ini editor. The form only edits the text, so both share its undo history."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton

from opscope.base import InputError, OpscopeError, Problem
from opscope.opinfo import (
    Change,
    IniDocument,
    append_ops,
    complete,
    explain_at,
    is_generated,
    ops_from_msopgen,
    remove_op,
    socs_of,
)
from opscope.ui.editor import Completion
from opscope.ui.model import (
    Subject,
)
from opscope.ui.views.opinfo._checking import offer_to_drop_bom, start_lint
from opscope.ui.views.opinfo._new_op_dialog import NewOpDialog
from opscope.ui.views.opinfo._op_view import OpView

_MAX_OP_LINES = 2_000  # how far completion looks for the ends of an op
_FOREIGN = (
    "This is not an op .ini",
    "It has no key such as input0.name or opInfo.engine, so it is only shown as text.",
)
_EMPTY = (
    "No ops yet",
    "Type [OpType] in the text, or use the Ops button above to add one from a template "
    "or from msopgen's JSON.",
)


class IniView(OpView):
    def __init__(self, subject: Subject, path: Path) -> None:
        super().__init__(subject, path, editable=True)
        self._shown_text: str | None = None
        menu = QMenu(self)
        menu.addActions(
            [self.services.commands["new_op"], self.services.commands["import_msopgen"]]
        )
        self.remove_action = menu.addAction("Remove this op", self._remove_op)
        self.ops_button = QPushButton("Ops")
        self.ops_button.setMenu(menu)
        self.tools.addWidget(self.ops_button)
        self.setTabOrder(self.modes, self.ops_button)
        self.editor.completions = self._complete
        self.editor.hover = self._explain
        for soc in socs_of(path):
            self.form.build.soc.setCurrentText(soc)
        if is_generated(path):
            self.banner.show_message(
                "The build regenerates the files under autogen/, so edits here will be "
                "overwritten. Change the OpDef in op_host/ instead.",
                "warning",
            )
        offer_to_drop_bom(self)
        self._read_text()
        self.edited.connect(self._on_edited)
        self.editor.line_changed.connect(self._follow_cursor)
        for grid in self.form.grids.values():
            grid.change_requested.connect(self._apply)
        self.lint()

    def show_problems(self, problems: Sequence[Problem]) -> None:
        super().show_problems(problems)
        self.form.show_problems(problems)

    def ask_for_op(self) -> None:
        dialog = NewOpDialog(self, {section.name for section in self.document.sections})
        dialog.text_chosen.connect(self.add_ops)
        dialog.open()

    def ask_for_msopgen(self) -> None:
        name, _ = QFileDialog.getOpenFileName(
            self, "Import msopgen JSON", str(self.path.parent), "*.json"
        )
        if name:
            self.services.jobs.start(
                f"Import {Path(name).name}",
                lambda task: ops_from_msopgen(Path(name)),
                owner=self,
                on_done=self.add_ops,
            )

    def add_ops(self, text: str) -> None:
        self._read_text()
        if self.document.is_foreign:
            raise InputError("not an op .ini, so nothing was added to it", self.path)
        count = len(self.document.sections)
        self.editor.apply_edits(append_ops(self.document, text))
        self._read_text()
        self.form.select(count)
        self._on_op_picked()

    def _start_check(self) -> None:
        if self.text().strip():
            start_lint(self, self.show_problems)
        else:  # a file that has only just been started
            self.show_problems(())

    def _read_text(self) -> bool:
        """Bring the form up to date; False if it was."""
        if (text := self.text()) == self._shown_text:
            return False
        self._shown_text = text
        self.show_document(IniDocument(text))
        is_foreign = self.document.is_foreign
        self.form.empty.set_text(*(_FOREIGN if is_foreign else _EMPTY))
        self.ops_button.setEnabled(not is_foreign)
        self.remove_action.setEnabled(self.form.section is not None)
        return True

    def _apply(self, change: Change) -> None:
        # A change names rows and columns of the form, which must show this very op.
        shown = self.form.section
        self._read_text()
        section = self.form.section
        if section is None or shown is None or shown.own_lines != section.own_lines:
            self.services.notify("The text had changed; the form shows it now")
            return
        try:
            self.editor.apply_edits(change(section))
        except OpscopeError as error:
            self.services.tell(f"Not changed: {error}", "warning")
        self._read_text()

    def _remove_op(self) -> None:
        self._apply(remove_op)

    def _on_edited(self) -> None:
        if self._read_text() and self.editor.hasFocus():
            self._follow_cursor(self.editor.line())
        self.lint()

    def _follow_cursor(self, line: int) -> None:
        if self.problems is None and self.text() != self._shown_text:
            return  # the lines have moved; the next pause catches up
        section = self.document.section_at(line)
        if section and self.form.section not in (None, section):
            self.form.select(self.document.sections.index(section))

    def _op_around(self, line: int) -> tuple[IniDocument, int]:
        """Only that op's lines, so that a keystroke costs the same in any file."""
        editor = self.editor

        def is_header(number: int) -> bool:
            return editor.line_text(number).lstrip().startswith("[")

        above = range(line, max(line - _MAX_OP_LINES, 0), -1)
        below = range(line + 1, min(line + _MAX_OP_LINES, editor.blockCount() + 1))
        first = next(filter(is_header, above), line)
        end = next(filter(is_header, below), below.stop)
        text = "\n".join(map(editor.line_text, range(first, end)))
        return IniDocument(text), line - first + 1

    def _complete(self, before: str, line: int) -> Completion | None:
        if self.document.is_foreign and len(self.document.lines) > 3:
            return None
        return Completion(*complete(*self._op_around(line), before))

    def _explain(self, line: int, column: int) -> str | None:
        return explain_at(*self._op_around(line), column)
