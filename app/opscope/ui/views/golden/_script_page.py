"""The page that shows and saves a kernel's NumPy script."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QStackedWidget, QWidget

from opscope.base import OpscopeError, write_atomically
from opscope.ui.editor import PYTHON, CodeEditor, EditorPane
from opscope.ui.views import View
from opscope.ui.widgets import ElidedLabel, EmptyState, button, column, row

# A model's weights come last, and can fill millions of lines.
_MOST_CHARACTERS_SHOWN = 1_000_000


class ScriptPage(QWidget):
    def __init__(self, view: View, path: Path) -> None:
        super().__init__()
        self._view, self._path, self._text = view, path, ""
        self.editor = CodeEditor(PYTHON, read_only=True)
        self.missing = EmptyState("No script yet")
        self._stack = QStackedWidget()
        self._stack.addWidget(self.missing)
        self._stack.addWidget(EditorPane(self.editor))
        self.save_button = button("Save script…", self._save, "export")
        hint = ElidedLabel("It needs only numpy and ml_dtypes.", "muted")
        footer = row(hint, self.save_button)
        footer.setStretch(0, 1)
        self.setLayout(column(self._stack, footer, margin=6))

    def show_script(self, script: str | OpscopeError) -> None:
        self._stack.setCurrentIndex(isinstance(script, str))
        self.save_button.setEnabled(isinstance(script, str))
        if not isinstance(script, str):
            self.missing.set_text("No script for this kernel", script.message)
        elif script != self._text:
            self._text, shown = script, script[:_MOST_CHARACTERS_SHOWN]
            if len(shown) < len(script):
                shown += (
                    "\n\n# The rest is too long to show. Save the script to get it."
                )
            self.editor.set_text(shown)

    def _save(self) -> None:
        text, services = self._text, self._view.services
        start = str(self._path.with_name(f"{self._path.stem}_golden.py"))
        name, _ = QFileDialog.getSaveFileName(
            self, "Save script", start, "Python (*.py)"
        )
        if name:
            services.jobs.start(
                "Save the script",
                lambda _: write_atomically(Path(name), text.encode()),
                owner=self._view,
                on_done=lambda _: services.notify(f"Saved {name}"),
            )
