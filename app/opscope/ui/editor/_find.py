"""Find and replace, in a bar below the editor."""

import itertools
import re
from collections.abc import Iterator

from PySide6.QtCore import QRegularExpression, QRegularExpressionMatch, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit, QWidget

from opscope.ui.editor._editor import CodeEditor
from opscope.ui.editor._marks import MAX_MARKS
from opscope.ui.widgets import Debounce, ElidedLabel, button, column, row

_Option = QRegularExpression.PatternOption


class FindBar(QWidget):
    def __init__(self, editor: CodeEditor) -> None:
        super().__init__()
        self._editor = editor
        self.query = QLineEdit(placeholderText="Find")
        self.query.setAccessibleName("Find")
        self.replacement = QLineEdit(placeholderText="Replace with")
        self.replacement.setAccessibleName("Replace with")
        self.match_case = QCheckBox("Match case")
        self.whole_words = QCheckBox("Whole words")
        self.regex = QCheckBox("Regex")
        self.regex.setToolTip(r"In the replacement, \1 is group 1")
        self.status = ElidedLabel(role="muted")
        self.status.setFixedWidth(110)
        self.replace_all_button = button("Replace all", self.replace_all)
        self._replace_row = QWidget()
        self._replace_row.setLayout(
            row(
                self.replacement,
                button("Replace", self.replace),
                self.replace_all_button,
            )
        )
        options = (self.match_case, self.whole_words, self.regex)
        find_row = row(
            self.query,
            self.status,
            *options,
            button("", lambda: self.find_next(False), "up", "Previous (Shift+F3)"),
            button("", self.find_next, "down", "Next (F3)"),
            button("", self.dismiss, "close", "Close (Esc)"),
        )
        self.setLayout(column(find_row, self._replace_row, margin=4, spacing=4))
        self.hide()
        typed = Debounce(self, 80, self._on_query_changed)
        self.query.textChanged.connect(typed.poke)
        for option in options:
            option.toggled.connect(typed.poke)
        editor.content_changed.connect(Debounce(self, 300, self._mark_matches).poke)
        self.query.returnPressed.connect(self._on_return)
        self.replacement.returnPressed.connect(self.replace)

    def open(self, replace: bool = False) -> None:
        self._editor.finish_loading()
        selected = self._editor.textCursor().selectedText()
        if 0 < len(selected) < 200 and "\u2029" not in selected:
            escape = self.regex.isChecked()
            self.query.setText(
                QRegularExpression.escape(selected) if escape else selected
            )
        self._replace_row.setVisible(replace and not self._editor.isReadOnly())
        self.show()
        self.query.setFocus()
        self.query.selectAll()
        self._mark_matches()

    def dismiss(self) -> None:
        self.hide()
        self._mark_matches()
        self._editor.setFocus()

    def find_next(self, forward: bool = True) -> None:
        self._find_from(self._editor.textCursor(), forward)

    def replace(self) -> None:
        cursor = self._editor.textCursor()
        if (pattern := self._pattern()) is not None and cursor.hasSelection():
            block = self._editor.document().findBlock(cursor.selectionStart())
            start = cursor.selectionStart() - block.position()
            match = pattern.match(block.text(), start)
            selection = (start, cursor.selectionEnd() - block.position())
            if (match.capturedStart(), match.capturedEnd()) == selection:
                cursor.insertText(self._replacement_for(match))
        self.find_next()

    def replace_all(self) -> None:
        matches = list(self._matches())
        cursor = QTextCursor(self._editor.document())
        cursor.beginEditBlock()
        for match in reversed(matches):
            span = self._editor.cursor_over(match.capturedStart(), match.capturedEnd())
            span.insertText(self._replacement_for(match))
        cursor.endEditBlock()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        else:
            super().keyPressEvent(event)

    def _pattern(self) -> QRegularExpression | None:
        text = self.query.text()
        source = text if self.regex.isChecked() else QRegularExpression.escape(text)
        if self.whole_words.isChecked():
            source = rf"(?<!\w)(?:{source})(?!\w)"
        options = _Option.MultilineOption
        if not self.match_case.isChecked():
            options |= _Option.CaseInsensitiveOption
        pattern = QRegularExpression(source, options)
        return pattern if text and pattern.isValid() else None

    def _matches(self) -> Iterator[QRegularExpressionMatch]:
        if (pattern := self._pattern()) is not None:
            shown = self._editor.document().toRawText().replace("\u2029", "\n")
            found = pattern.globalMatch(shown)
            while found.hasNext():
                yield found.next()

    def _replacement_for(self, match: QRegularExpressionMatch) -> str:
        text = self._editor.chips.hide([self.replacement.text()])
        if self.regex.isChecked():
            return re.sub(r"\\(\d)", lambda group: match.captured(int(group[1])), text)
        return text

    def _find_from(self, start: QTextCursor, forward: bool) -> None:
        if (pattern := self._pattern()) is None:
            return
        document, flags = self._editor.document(), QTextDocument.FindFlag(0)
        if self.match_case.isChecked():
            flags |= QTextDocument.FindFlag.FindCaseSensitively
        if not forward:
            flags |= QTextDocument.FindFlag.FindBackward
        found = document.find(pattern, start, flags)
        if found.isNull():
            wrapped = 0 if forward else document.characterCount() - 1
            found = document.find(pattern, wrapped, flags)
        if not found.isNull():
            self._editor.setTextCursor(found)

    def _mark_matches(self) -> None:
        matches = () if self.isHidden() else self._matches()
        ranges = [
            (match.capturedStart(), match.capturedEnd())
            for match in itertools.islice(matches, MAX_MARKS + 1)
        ]
        self._editor.mark_ranges("find", ranges)
        if self._pattern() is None:
            self.status.setText("Invalid regex" if self.query.text() else "")
        elif len(ranges) > MAX_MARKS:
            self.status.setText(f"{MAX_MARKS:,}+ found")
        else:
            self.status.setText(f"{len(ranges)} found")

    def _on_query_changed(self) -> None:
        self._mark_matches()
        start = self._editor.textCursor().selectionStart()
        self._find_from(self._editor.cursor_over(start), True)

    def _on_return(self) -> None:
        shift = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier
        self.find_next(not shift)


class EditorPane(QWidget):
    """An editor with its find bar, which the Edit menu's commands reach."""

    def __init__(self, editor: CodeEditor) -> None:
        super().__init__()
        self.editor = editor
        self.find_bar = FindBar(editor)
        self.setLayout(column(editor, self.find_bar, spacing=0))
        self.setFocusProxy(editor)
