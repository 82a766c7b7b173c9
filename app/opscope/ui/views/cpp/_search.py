"""The Search view: find in files."""

import re
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit

from opscope import cpp
from opscope.base import OpscopeError, call_in_child
from opscope.ui.model import Subject
from opscope.ui.views import View
from opscope.ui.widgets import Column, ElidedLabel, Table, column, row, set_role

_LEVELS_OFFERED = 4


class SearchView(View):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.query = QLineEdit(placeholderText="Find in files, then press Enter")
        self.query.setAccessibleName("Text to find in files")
        self.folder = QComboBox()
        self.folder.setAccessibleName("Folder to search")
        for folder in _folders(subject.path):
            self.folder.addItem(f"in {folder.name}/", str(folder))
        self.match_case = QCheckBox("Case")
        self.whole_word = QCheckBox("Word")
        self.is_regex = QCheckBox("Regex")
        self.status = ElidedLabel(role="muted")
        self.table: Table[cpp.Match] = Table(
            [
                Column(
                    "Place",
                    lambda match: (str(match.path), match.line),
                    text=lambda match: f"{match.path.name}:{match.line}",
                    tip=lambda match: str(match.path),
                ),
                Column("Line", lambda match: match.text, stretch=True),
            ],
            filterable=False,
        )
        boxes = self.match_case, self.whole_word, self.is_regex
        top, options = row(self.query, self.folder), row(*boxes, self.status)
        top.setStretch(0, 1)
        options.setStretch(len(boxes), 1)
        self.setLayout(column(top, options, self.table, margin=6))
        self.setFocusProxy(self.query)
        self.query.returnPressed.connect(self.find_all)
        self.folder.activated.connect(self.find_all)
        for box in boxes:
            box.clicked.connect(self.find_all)
        self.table.clicked.connect(self._open)
        self.table.activated.connect(self._open)

    def start(self, text: str) -> None:
        """With the text that was selected in an editor, if any."""
        if text:
            self.query.setText(re.escape(text) if self.is_regex.isChecked() else text)
            self.find_all()
        self.search()

    def search(self) -> bool:
        self.query.setFocus()
        self.query.selectAll()
        return True

    def find_all(self) -> None:
        if not (text := self.query.text()):
            return
        source = text if self.is_regex.isChecked() else re.escape(text)
        if self.whole_word.isChecked():
            source = rf"(?<!\w)(?:{source})(?!\w)"
        flags = re.MULTILINE | (0 if self.match_case.isChecked() else re.IGNORECASE)
        try:
            pattern = re.compile(source, flags)
        except (re.error, OverflowError) as error:
            self._say(f"Not a regular expression: {error}", "error")
            return
        folder, unsaved = Path(self.folder.currentData()), self.services.files.unsaved()
        limit = self.services.settings.time_limit
        self.table.set_rows([])
        self._say("")
        # In a process, since a regular expression may never finish.
        self.services.jobs.start(
            f"Find {text[:40]} in {folder.name}",
            lambda task: call_in_child(
                cpp.find_in_files, folder, pattern, unsaved, task=task, time_limit=limit
            ),
            owner=self,
            key="find",
            on_partial=self.table.add_rows,
            on_done=self._on_done,
            on_error=self._on_error,
        )

    def _on_done(self, count: int) -> None:
        files = len({match.path for match in self.table.rows()})
        first = "The first " * (count == cpp.MAX_MATCHES)
        found = (
            f"{count:,} line{'s' * (count > 1)} in {files:,} file{'s' * (files > 1)}"
        )
        self._say(first + found if count else "Not found")

    def _on_error(self, error: OpscopeError) -> None:
        self._say(str(error), "error")

    def _say(self, text: str, role: str = "muted") -> None:
        self.status.setText(text)
        set_role(self.status, role)

    def _open(self, match: cpp.Match) -> None:
        self.services.nav.open_source(match.path, match.line, match.column)


def _folders(path: Path) -> list[Path]:
    """The tab's own, then those above it, up to its repository's."""
    folders = [path.absolute() if path.is_dir() else path.absolute().parent]
    while len(folders) < _LEVELS_OFFERED and folders[-1].parent.name:
        if (folders[-1] / ".git").exists():
            break
        folders.append(folders[-1].parent)
    return folders
