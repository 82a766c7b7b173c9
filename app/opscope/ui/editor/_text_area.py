"""The editor's text: loading it, reading it back exactly, and places in it."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QMimeData, QRectF, Signal
from PySide6.QtGui import QTextBlock, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from opscope.base import TextEdit
from opscope.ui.editor._chips import Chips
from opscope.ui.widgets import Debounce

_LOAD_CHARACTERS = 400_000  # per turn of the event loop
_PARAGRAPH = "\u2029"

KEEP = QTextCursor.MoveMode.KeepAnchor


def qt_length(text: str) -> int:
    """Qt counts UTF-16 units where Python counts characters."""
    return (
        len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2
    )


def before_cursor(cursor: QTextCursor) -> str:
    """The shown text of the cursor's line, up to the cursor."""
    head = QTextCursor(cursor.block())
    head.setPosition(cursor.position(), KEEP)
    return head.selectedText()


class TextArea(QPlainTextEdit):
    """Lines and columns count from 1, in the real text rather than the shown one.

    Signals: `content_changed` after an edit or `set_text`; `loaded` once all of that
    text is shown.
    """

    content_changed = Signal()
    loaded = Signal()

    def __init__(self, read_only: bool) -> None:
        super().__init__()
        self.chips = Chips()
        self._text: str | None = ""
        self._shown_up_to: int | None = None
        self._loader = Debounce(self, 0, self._load_more)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setReadOnly(read_only)
        self.textChanged.connect(self._on_text_changed)

    def set_text(self, text: str) -> None:
        """Replace the text and its undo history. A long text arrives in pieces."""
        self._text, self._shown_up_to = text, 0
        self.chips = Chips()
        self.setUndoRedoEnabled(False)
        self.clear()
        self._load_more()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.content_changed.emit()

    def text(self) -> str:
        if self._text is None:
            # toPlainText would turn no-break spaces into spaces.
            self._text = self._real(self.document().toRawText())
        return self._text

    @property
    def loading(self) -> bool:
        return self._shown_up_to is not None

    def finish_loading(self, line: int | None = None) -> None:
        """Show the text now, at least up to `line`; needed before any edit."""
        while self.loading and (line is None or self.blockCount() <= line):
            self._load_more()

    def line(self) -> int:
        return self.textCursor().blockNumber() + 1

    def line_text(self, line: int) -> str:
        self.finish_loading(line)
        return self._real(self.document().findBlockByNumber(line - 1).text())

    def text_before_cursor(self, limit: int) -> str:
        """Up to `limit` shown characters; quicker than `text` after an edit."""
        end = self.textCursor().position()
        shown = self.cursor_over(max(0, end - limit), end).selectedText()
        return shown.replace(_PARAGRAPH, "\n")

    def offset_of(self, line: int) -> int:
        """Where a line starts in `text`."""
        self.finish_loading(line)
        text = self.text()
        if not self.chips and text.isascii():
            return self.document().findBlockByNumber(line - 1).position()
        return len(text) - len(text.split("\n", line - 1)[-1])

    def place_of(self, cursor: QTextCursor) -> tuple[int, int]:
        return cursor.blockNumber() + 1, len(self._real(before_cursor(cursor))) + 1

    def position_of(self, line: int, column: int) -> int:
        """The document position nearest to a place."""
        self.finish_loading(line)
        if line > self.blockCount():
            return self.document().characterCount() - 1
        block = self.document().findBlockByNumber(max(line, 1) - 1)
        shown, remaining = block.text(), max(column, 1) - 1
        if shown.isascii():
            return block.position() + min(remaining, len(shown))
        position = block.position()
        for character in shown:
            remaining -= len(self.chips.content(character))
            if remaining < 0:
                break
            position += qt_length(character)
        return position

    def cursor_over(self, start: int, end: int | None = None) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(start if end is None else end, KEEP)
        return cursor

    def go_to(self, line: int, column: int | None = None) -> None:
        self.finish_loading(line + 100)
        if column is None:
            text = self.document().findBlockByNumber(line - 1).text()
            column = len(text) - len(text.lstrip()) + 1
        on_screen = any(b.blockNumber() == line - 1 for b, _ in self.visible_blocks())
        self.setTextCursor(self.cursor_over(self.position_of(line, column)))
        if not on_screen:
            self.centerCursor()

    def apply_edits(self, edits: Iterable[TextEdit]) -> None:
        """Make the edits, as one undo step."""
        self.finish_loading()
        group = QTextCursor(self.document())
        group.beginEditBlock()
        # Last first; insertions at one place thus end up in the order given.
        for edit in sorted(edits, key=lambda e: (e.line, e.column))[::-1]:
            self._apply(edit)
        group.endEditBlock()

    def replace_text(self, new: str) -> None:
        """Change to `new` as one undo step, leaving equal lines at both ends alone."""
        old_lines, new_lines = self.text().split("\n"), new.split("\n")
        if old_lines == new_lines:
            return
        most = min(len(old_lines), len(new_lines)) - 1
        head = tail = 0
        while head < most and old_lines[head] == new_lines[head]:
            head += 1
        while head + tail < most and old_lines[-1 - tail] == new_lines[-1 - tail]:
            tail += 1
        last = len(old_lines) - tail
        middle = "\n".join(new_lines[head : len(new_lines) - tail])
        end_column = len(old_lines[last - 1]) + 1
        self.apply_edits([TextEdit(head + 1, 1, last, end_column, middle)])

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        """The lines on screen, each with its rectangle in the viewport."""
        block = self.firstVisibleBlock()
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        width, bottom = self.viewport().width(), self.viewport().height()
        while block.isValid() and top < bottom:
            height = self.blockBoundingRect(block).height()
            if block.isVisible():
                yield block, QRectF(0, top, width, height)
                top += height
            following = block.next()
            if following.isValid() and not following.isVisible():  # jump over a fold
                after = self.document().findBlockByLineNumber(
                    block.firstLineNumber() + 1
                )
                if not after.isValid() or after.blockNumber() > block.blockNumber():
                    following = after
            block = following

    def createMimeDataFromSelection(self) -> QMimeData:
        data = super().createMimeDataFromSelection()
        text = self._real(self.textCursor().selectedText())
        data.text()  # Qt fills its data in lazily, which would overwrite ours
        data.clear()
        data.setText(text)
        return data

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() and not any(u.isLocalFile() for u in source.urls())

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.finish_loading()
        lines = source.text().replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self.insertPlainText(self.chips.hide(lines))
        self.ensureCursorVisible()

    def _apply(self, edit: TextEdit) -> None:
        start = self.position_of(edit.line, edit.column)
        end = self.position_of(edit.end_line, edit.end_column)
        text = edit.text
        if self.chips:  # an end may lie inside a chip: rewrite that chip whole
            first, last = self.cursor_over(start), self.cursor_over(end)
            reached = self.place_of(first)[1]
            text = self.line_text(edit.line)[reached - 1 : edit.column - 1] + text
            reached = self.place_of(last)[1]
            if reached < edit.end_column and not last.atBlockEnd():
                last.movePosition(QTextCursor.MoveOperation.NextCharacter, KEEP)
                text += self._real(last.selectedText())[edit.end_column - reached :]
                end = last.position()
        self.cursor_over(start, end).insertText(self.chips.hide(text.split("\n")))

    def _real(self, shown: str) -> str:
        return self.chips.restore(shown.replace(_PARAGRAPH, "\n"))

    def _load_more(self) -> None:
        start, text = self._shown_up_to, self._text
        if start is None or text is None:
            return
        end = text.find("\n", start + _LOAD_CHARACTERS)
        piece = self.chips.hide(text[start : end if end >= 0 else None].split("\n"))
        if start == 0:
            self.setPlainText(piece)
        else:
            cursor = self.cursor_over(self.document().characterCount() - 1)
            cursor.insertText(piece)
        self.document().setModified(False)
        if end >= 0:
            self._shown_up_to = end
            self._loader.poke()
        else:
            self._shown_up_to = None
            self.setUndoRedoEnabled(True)
            self.loaded.emit()

    def _on_text_changed(self) -> None:
        if not self.loading:
            self._text = None
            self.content_changed.emit()
