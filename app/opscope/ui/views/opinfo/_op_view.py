"""A file's text beside the form of its ops: what the .ini and OpDef editors share."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QSplitter, QTabBar, QWidget

from opscope.base import InputError, Problem, write_atomically
from opscope.opinfo import (
    Cell,
    IniDocument,
    is_cpp,
    ops_info_json,
    read_op,
    require_exportable,
)
from opscope.ui.model import (
    OperatorSubject,
    Subject,
)
from opscope.ui.views import TextView
from opscope.ui.views.opinfo._form import Form
from opscope.ui.widgets import Details, ElidedLabel, button, column, row, set_role

_MODES = {"Text": (True, False), "Both": (True, True), "Form": (False, True)}


class OpView(TextView):
    """`document` is the .ini text that the form shows."""

    def __init__(self, subject: Subject, path: Path, *, editable: bool) -> None:
        super().__init__(subject, path)
        self.document = IniDocument("")
        self.problems: Sequence[Problem] | None = None  # None while they are sought
        self._checked: str | None = None
        self.form = Form(self, read_only=not editable)
        self.modes = QTabBar(expanding=False)
        self.modes.setAccessibleName("Views")
        for mode in _MODES:
            self.modes.addTab(mode)
        self.modes.setCurrentIndex(1)
        self.status = ElidedLabel(role="muted")
        self.tools = row()
        self.export_button = button(
            "Export JSON…",
            lambda: self.services.commands.trigger("export_ops_info"),
            tip="Write the ops-info JSON, as CANN's converter would",
        )
        bar = row(self.modes, self.status, self.tools, self.export_button, spacing=8)
        bar.setStretch(1, 1)
        bar.setContentsMargins(0, 2, 4, 2)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.pane)
        splitter.addWidget(self.form)
        splitter.setSizes([4_000, 6_000] if editable else [5_000, 5_000])
        body = QWidget()
        body.setLayout(layout := column(bar, splitter, spacing=0))
        layout.setStretch(1, 1)
        self.set_body(body)

        self.modes.currentChanged.connect(self._on_mode_changed)
        self.editor.content_changed.connect(self._on_content_changed)
        self.form.op_picked.connect(self._on_op_picked)
        self.form.keys_requested.connect(self._show_keys)
        self.form.build.line_requested.connect(self._on_line_requested)
        self.form.build.variant.valueChanged.connect(self._on_variant_changed)
        for title, grid in self.form.grids.items():
            slot = self._on_variant_cell if title == "Variants" else self._on_cell
            grid.cell_selected.connect(slot)

    def file_line(self, line: int) -> int:
        """The line of the file that a line of `document` comes from."""
        return line

    def lint(self) -> None:
        """Start the search for problems, unless it has begun for this very text."""
        if (text := self.file_text()) != self._checked:
            self._checked = text
            self._start_check()

    def _start_check(self) -> None:
        raise NotImplementedError

    def show_document(self, document: IniDocument) -> None:
        self.document = document
        sections = () if document.is_foreign else document.sections
        self.form.show_sections(sections)
        self.export_button.setEnabled(bool(sections))
        self.set_outline([(s.name, self.file_line(s.line)) for s in sections])

    def show_problems(self, problems: Sequence[Problem]) -> None:
        self.problems = problems
        self.services.problems.set(self, problems)
        counts = {
            severity: sum(problem.severity == severity for problem in problems)
            for severity in ("error", "warning")
        }
        found = [f"{n:,} {name}{'s' * (n > 1)}" for name, n in counts.items() if n]
        self.status.setText(", ".join(found) or "No problems" * bool(self.form.section))
        set_role(self.status, next((name for name, n in counts.items() if n), "ok"))

    def ask_to_export(self) -> None:
        if self.problems is None:
            raise InputError("It is still being checked; try again in a moment.")
        if not self.form.section:
            raise InputError("has no ops to export", self.path)
        require_exportable(self.problems)
        data = ops_info_json(self.document.sections)
        name, _ = QFileDialog.getSaveFileName(
            self, "Export ops-info JSON", str(self.path.with_suffix(".json")), "*.json"
        )
        if name and Path(name).resolve() == self.path:
            raise InputError("is the source, and would be overwritten", self.path)
        if name:
            write_atomically(Path(name), data)
            self.services.notify(f"Wrote {name}")

    def go_to(self, line: int, column: int | None = None) -> None:
        if self.pane.isHidden():
            self.modes.setCurrentIndex(1)
        super().go_to(line, column)

    def _reveal(self, line: int | None) -> None:
        """Show a line of the form in the text, and leave the focus in the form."""
        lines = [self.file_line(line)] if line else []
        self.editor.mark_lines("form", lines, "added")
        if lines:
            self.editor.go_to(lines[0], 1)

    def _show_build(self) -> None:
        self.form.pages.setCurrentWidget(self.form.build)

    def _show_keys(self, *, raise_tab: bool = True) -> None:
        section, subject = self.form.section, self.subject
        if not (section and isinstance(subject, OperatorSubject)):
            return
        if raise_tab or subject.report:  # keys that are on show follow the form
            variant = self.form.build.variant.value()
            subject.choose_variant(variant, op_file=self.path, op_type=section.name)
        if raise_tab:
            subject.show("keys")
            if self.is_modified() and not is_cpp(self.path):
                self.services.notify("The tiling keys are those of the saved file")

    def _on_content_changed(self) -> None:
        self.problems = self._checked = None
        self.editor.mark_lines("form", ())

    def _on_mode_changed(self, index: int) -> None:
        text, form = _MODES[self.modes.tabText(index)]
        self.pane.setVisible(text)
        self.form.setVisible(form)
        self.setFocusProxy(self.editor if text else self.form)

    def _on_op_picked(self) -> None:
        self._reveal(self.form.section.line if self.form.section else None)

    def _on_line_requested(self, line: int) -> None:
        self.go_to(self.file_line(line))

    def _on_cell(self, cell: Cell) -> None:
        self._reveal(cell.line)
        title, _, text = cell.help.partition(": ")
        self.inspect(Details(title, text=text) if text else None)

    def _on_variant_changed(self, variant: int) -> None:
        grid = self.form.grids["Variants"]
        current = grid.view.currentIndex()
        if current.column() != variant:
            grid.select(max(current.row(), 0), variant)

    def _on_variant_cell(self, cell: Cell, variant: int) -> None:
        self._reveal(cell.line)
        self.form.build.variant.setValue(variant)
        op = read_op(self.form.section) if self.form.section else None
        if op is None or variant >= op.variant_count:
            self.inspect(None)
            return
        self.inspect(
            Details(
                f"{op.name}, variant {variant}",
                [(t.name, f"{t.dtype} {t.format}") for t in op.variant(variant)],
                links=[
                    ("Show its defines and binary", self._show_build),
                    ("Show its tiling keys", self._show_keys),
                ],
            )
        )
        self._show_keys(raise_tab=False)
