"""The editor widget: keys, mouse and menus over the marked text."""

import functools
import re
from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QInputMethodEvent,
    QKeyEvent,
    QMouseEvent,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
)
from PySide6.QtWidgets import QMenu, QToolTip

from opscope.base import Fix, Problem, TextEdit
from opscope.ui.editor import _structure
from opscope.ui.editor._completion import Completer, Completion
from opscope.ui.editor._gutter import Gutter
from opscope.ui.editor._highlighter import Highlighter
from opscope.ui.editor._languages import PLAIN, Language
from opscope.ui.editor._marks import MarkedArea
from opscope.ui.editor._text_area import KEEP, before_cursor
from opscope.ui.theme import mono_font, on_theme_change
from opscope.ui.widgets import tooltip

_MAX_EXPANDED_CHIP = 100_000
_CONTROL = Qt.KeyboardModifier.ControlModifier


class CodeEditor(MarkedArea):
    """Language services plug in through `completions` and `hover`, and the signals
    `line_changed(line)`, `definition_requested()` and `menu_requested(menu, line)`."""

    line_changed = Signal(int)
    definition_requested = Signal()
    menu_requested = Signal(object, int)

    def __init__(self, language: Language = PLAIN, read_only: bool = False) -> None:
        super().__init__(read_only)
        self.language = language
        self.completions: Callable[[str, int], Completion | None] | None = None
        self.hover: Callable[[int, int], str | None] | None = None
        self._line = 1
        self._fixes_are_current = False
        self._escaped = False
        self._gutter = Gutter(self)
        self._highlighter = Highlighter(self, language)
        self.completer = Completer(self)
        self.setAccessibleName(f"{language.name} editor")
        self.setFrameShape(MarkedArea.Shape.NoFrame)
        if read_only:
            self.setTabChangesFocus(True)
            self.setTextInteractionFlags(
                Qt.TextInteractionFlag.TextSelectableByMouse
                | Qt.TextInteractionFlag.TextSelectableByKeyboard
            )
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(self._on_update_request)
        self.cursorPositionChanged.connect(self._on_cursor_moved)
        self.content_changed.connect(self._on_content_changed)
        on_theme_change(self._on_theme_change)
        self._on_theme_change()

    def set_problems(self, problems: Iterable[Problem]) -> None:
        super().set_problems(problems)
        self._fixes_are_current = True

    def fixes_on(self, line: int) -> list[Fix]:
        """None after an edit: a fix is placed in the text that was linted."""
        if self.isReadOnly() or not self._fixes_are_current:
            return []
        return [problem.fix for problem in self.problems_on(line) if problem.fix]

    def quick_fix(self) -> None:
        menu = QMenu(self)
        self._add_fixes(menu, self.line())
        if menu.isEmpty():
            menu.addAction("No fix for this line").setEnabled(False)
        menu.setActiveAction(menu.actions()[0])
        self._pop_up(menu, self.viewport().mapToGlobal(self.cursorRect().bottomLeft()))

    def complete(self) -> None:
        if self.completions and not self.isReadOnly():
            before = before_cursor(self.textCursor())
            self.completer.offer(self.completions(before, self.line()))

    def toggle_comment(self) -> None:
        marker = self.language.comment
        lines = {n: t for n, t in self._selected_lines().items() if t.strip()}
        if not marker or not lines or self.isReadOnly():
            return
        comment = re.compile(rf"\s*({re.escape(marker)} ?)")
        found = {n: m for n, text in lines.items() if (m := comment.match(text))}
        if len(found) == len(lines):
            self.apply_edits(
                TextEdit(n, m.start(1) + 1, n, m.end(1) + 1, "")
                for n, m in found.items()
            )
        else:
            at = min(len(text) - len(text.lstrip()) for text in lines.values()) + 1
            self.apply_edits(TextEdit(n, at, n, at, f"{marker} ") for n in lines)

    def toggle_fold(self, block: QTextBlock | None = None) -> None:
        """At `block`, or else around the cursor."""
        self.finish_loading()
        at = self.textCursor().block() if block is None else block
        if _structure.is_folded(at):
            _structure.unfold(at)
        elif (header := _structure.enclosing_header(at, self.language)) and (
            block is None or header == block
        ):
            _structure.fold(header, self.language)
            if not self.textCursor().block().isVisible():
                self.setTextCursor(QTextCursor(header))
        self.viewport().update()
        self._gutter.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, escaped = event.key(), self._escaped
        if event.text():
            self._escaped = key == Qt.Key.Key_Escape
        if self.completer.wants(event):
            event.ignore()
            return
        if self.isReadOnly():
            super().keyPressEvent(event)
            return
        if event.text():
            self.finish_loading()
        if key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            if escaped:  # Esc, then Tab, is the keyboard's way out of the editor
                self.window().focusNextPrevChild(key == Qt.Key.Key_Tab)
            else:
                self._indent(key == Qt.Key.Key_Tab)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._break_line()
        elif key == Qt.Key.Key_Space and event.modifiers() & _CONTROL:
            self.complete()
        else:
            super().keyPressEvent(event)
            naming = re.fullmatch(r"[\w%@.]", event.text())
            if naming or (
                key == Qt.Key.Key_Backspace and self.completer.list.isVisible()
            ):
                self.complete()
            elif key not in (Qt.Key.Key_Shift, Qt.Key.Key_Up, Qt.Key.Key_Down):
                self.completer.list.hide()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.finish_loading()
        super().inputMethodEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.modifiers() & _CONTROL and not self.textCursor().hasSelection():
            self.definition_requested.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.isReadOnly() or not self._expand_chip(event.position().toPoint()):
            super().mouseDoubleClickEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.finish_loading()
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if by_mouse and not self.textCursor().hasSelection():
            self.setTextCursor(self.cursorForPosition(event.pos()))
        menu = self.createStandardContextMenu()
        menu.addSeparator()
        self._add_fixes(menu, self.line())
        self.menu_requested.emit(menu, self.line())
        self._pop_up(menu, event.globalPos())

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            text = self.help_at(*self.place_of(self.cursorForPosition(event.pos())))
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def help_at(self, line: int, column: int) -> str:
        texts = [problem.message for problem in self.problems_on(line)]
        if self.hover and (text := self.hover(line, column)):
            texts.append(text)
        return "\n\n".join(texts)

    def _pop_up(self, menu: QMenu, at: QPoint) -> None:
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(at)

    def _add_fixes(self, menu: QMenu, line: int) -> None:
        for fix in self.fixes_on(line):
            apply = functools.partial(self.apply_edits, fix.edits)
            menu.addAction(fix.title.replace("&", "&&"), apply)

    def _expand_chip(self, point: QPoint) -> bool:
        moves = QTextCursor.MoveOperation
        for move in (moves.NextCharacter, moves.PreviousCharacter):
            cursor = self.cursorForPosition(point)
            cursor.movePosition(move, KEEP)
            content = self.chips.restore(cursor.selectedText())
            if 2 < len(content) <= _MAX_EXPANDED_CHIP and content.isprintable():
                self.finish_loading()
                cursor.insertText(content)
                return True
        return False

    def _selected_lines(self) -> dict[int, str]:
        cursor = self.textCursor()
        start = cursor.selectionStart()
        first = self.document().findBlock(start).blockNumber()
        last = self.document().findBlock(max(start, cursor.selectionEnd() - 1))
        return {
            n + 1: self.line_text(n + 1) for n in range(first, last.blockNumber() + 1)
        }

    def _indent(self, deeper: bool) -> None:
        width, lines = self.language.indent, self._selected_lines()
        if deeper and len(lines) == 1:
            self.insertPlainText(
                " " * (width - self.textCursor().positionInBlock() % width)
            )
        elif deeper:
            self.apply_edits(TextEdit(n, 1, n, 1, " " * width) for n in lines)
        else:
            spaces = {
                n: len(t[:width]) - len(t[:width].lstrip()) for n, t in lines.items()
            }
            self.apply_edits(TextEdit(n, 1, n, s + 1, "") for n, s in spaces.items())

    def _break_line(self) -> None:
        before = before_cursor(self.textCursor())
        indent = before[: len(before) - len(before.lstrip(" \t"))]
        if before.rstrip().endswith("{"):
            indent += " " * self.language.indent
        self.insertPlainText("\n" + indent)
        self.ensureCursorVisible()

    def _place_gutter(self) -> None:
        width, area = self._gutter.needed_width(), self.contentsRect()
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(
            area.left(), area.top(), width, self.viewport().height()
        )

    def _on_update_request(self, area: QRect, scrolled: int) -> None:
        if scrolled or area.width() > 20:  # not for a blink of the cursor
            self._gutter.update()

    def _on_content_changed(self) -> None:
        self._fixes_are_current = False

    def _on_cursor_moved(self) -> None:
        cursor = self.textCursor()
        block, index = cursor.block(), cursor.positionInBlock()
        if not block.isVisible():
            _structure.unfold(block)
        pair: tuple[int, ...] = ()
        for at in (index, index - 1):
            partner = _structure.matching_bracket(block, at, self.language)
            if partner is not None:
                pair = (block.position() + at, partner)
                break
        self.mark_ranges("brackets", ((p, p + 1) for p in pair), "added_word")
        if self.line() != self._line:
            self._line = self.line()
            self.viewport().update()
            self._gutter.update()
            self.line_changed.emit(self._line)

    def _on_theme_change(self) -> None:
        self.setFont(mono_font())
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance("    "))
        self._place_gutter()
        self.show_marks()
        self.updateRequest.emit(self.viewport().rect(), 0)
