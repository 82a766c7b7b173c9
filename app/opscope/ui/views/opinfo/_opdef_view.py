"""An OpDef's C++ beside the form of the .ini that it generates."""

import functools
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from opscope.base import OpscopeError, Problem
from opscope.opinfo import (
    Change,
    GeneratedInis,
    IniDocument,
    OpDefEdit,
    edit_opdef,
    generate_ini,
    usual_soc,
)
from opscope.ui.model import (
    Subject,
)
from opscope.ui.views.opinfo._checking import run
from opscope.ui.views.opinfo._op_view import OpView
from opscope.ui.widgets import label, tooltip


class OpDefView(OpView):
    def __init__(self, subject: Subject, path: Path) -> None:
        super().__init__(subject, path, editable=False)
        self._generated: GeneratedInis | None = None
        self._source_lines: tuple[int, ...] = ()
        self._shown_text = ""
        self.config = QComboBox(minimumContentsLength=12)
        self.config.setAccessibleName("Config")
        self.config.setToolTip(tooltip("The AddConfig whose .ini the form shows"))
        self.tools.addWidget(label("Form for", "muted"))
        self.tools.addWidget(self.config)
        self.setTabOrder(self.modes, self.config)
        self.form.empty.set_text("Reading the OpDef…")
        self.show_document(IniDocument(""))
        self.config.activated.connect(self._show_config)
        self.form.build.soc.textActivated.connect(self._on_build_soc)
        self.form.grids["Variants"].change_requested.connect(self._change)
        self.edited.connect(self.lint)
        self.lint()

    def file_line(self, line: int) -> int:
        lines = self._source_lines
        return lines[min(line, len(lines)) - 1] if lines else line

    def _start_check(self) -> None:
        self.services.jobs.start(
            f"Read {self.path.name}",
            functools.partial(run, generate_ini, self.text(), self.path),
            owner=self,
            key="lint",
            on_done=functools.partial(self._on_generated, self.text()),
            on_error=self._on_failed,
            quiet=True,
        )

    def _change(self, change: Change) -> None:
        """A change names rows and columns of the form, which must show this text."""
        text, section = self.text(), self.form.section
        if not section or text != self._shown_text:
            self.services.notify("The text had changed; the form is catching up")
            return
        arguments = text, self.path, self.config.currentText(), section.name, change
        self.services.jobs.start(
            f"Edit {self.path.name}",
            lambda task: edit_opdef(*arguments, task=task),
            owner=self,
            on_done=functools.partial(self._apply, text),
            on_error=self._on_refused,
            quiet=True,
        )

    def _apply(self, text: str, edit: OpDefEdit) -> None:
        if text != self.text():
            self.services.tell("Not changed: the text was edited meanwhile", "warning")
            return
        self.editor.apply_edits(edit.edits)
        self.lint()
        if edit.also:
            also = ", ".join(edit.also)
            self.services.tell(f"That text is shared, so this also changed {also}.")

    def _on_refused(self, error: OpscopeError) -> None:
        self.services.tell(f"Not changed: {error.message}", "warning")

    def _on_generated(self, text: str, generated: GeneratedInis) -> None:
        self._generated, self._shown_text = generated, text
        if list(generated.files) != list(
            map(self.config.itemText, range(self.config.count()))
        ):
            chosen = self.config.currentText() or usual_soc(list(generated.files))
            self.config.clear()
            self.config.addItems(list(generated.files))
            self.config.setCurrentText(chosen)
        self.form.empty.set_text("No op is generated", "Problems says why.")
        self._show_config()
        self.show_problems(generated.problems)

    def _on_failed(self, error: OpscopeError) -> None:
        self._generated = None
        self.config.clear()
        self.form.empty.set_text("No op could be read", error.message)
        self._show_config()
        self.show_problems([Problem("error", error.message, self.path, error.line)])

    def _on_build_soc(self, soc: str) -> None:
        if self.config.findText(soc) < 0:
            self.services.notify(
                f"There is no AddConfig for {soc}, so only the options follow"
            )
        else:
            self.config.setCurrentText(soc)
            self._show_config()

    def _show_config(self) -> None:
        soc = self.config.currentText()
        ini = self._generated.files.get(soc) if self._generated else None
        self._source_lines = ini.source_lines if ini else ()
        self.form.build.soc.setCurrentText(soc)
        self.show_document(IniDocument(ini.text if ini else ""))
        self.form.show_problems(ini.problems if ini else ())
