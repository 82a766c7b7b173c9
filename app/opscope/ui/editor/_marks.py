"""The editor's decorations: marked lines and spans, squiggles and chips."""

import itertools
from collections.abc import Iterable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from opscope.base import Problem, Severity
from opscope.ui.editor._chips import CHIP
from opscope.ui.editor._structure import is_folded
from opscope.ui.editor._text_area import TextArea, qt_length
from opscope.ui.theme import colours

MAX_MARKS = 1000  # per layer; Qt moves each one on every keystroke

_VEIL = 165  # of 255
_RANK = {"error": 0, "warning": 1, "note": 2}
_SQUIGGLE = {"error": "error", "warning": "warning", "note": "accent"}


class MarkedArea(TextArea):
    """A layer is a name for a set of marks; marking again replaces that layer."""

    def __init__(self, read_only: bool) -> None:
        super().__init__(read_only)
        self._lines: dict[str, tuple[frozenset[int], str]] = {}
        self._spans: dict[str, tuple[list[QTextCursor], str]] = {}
        self._squiggles: list[tuple[QTextCursor, Problem]] = []
        self._waiting: list[Problem] = []
        self.dimmed: frozenset[int] = frozenset()
        self.loaded.connect(self._on_loaded)

    def set_text(self, text: str) -> None:
        self._lines, self._spans, self._squiggles, self._waiting = {}, {}, [], []
        self.show_marks()
        super().set_text(text)

    def mark_lines(self, layer: str, lines: Iterable[int], role: str = "mark") -> None:
        self._lines[layer] = (frozenset(lines), role)
        self.viewport().update()

    def dim_lines(self, lines: Iterable[int]) -> None:
        self.dimmed = frozenset(lines)
        self.viewport().update()

    def marked_lines(self, layer: str) -> frozenset[int]:
        return self._lines[layer][0] if layer in self._lines else frozenset()

    def mark_spans(
        self, layer: str, spans: Iterable[tuple[int, int, int]], role: str = "mark"
    ) -> None:
        """Each span is (line, column, end column)."""
        at = self.position_of
        self.mark_ranges(layer, ((at(n, a), at(n, b)) for n, a, b in spans), role)

    def mark_ranges(
        self, layer: str, ranges: Iterable[tuple[int, int]], role: str = "mark"
    ) -> None:
        cursors = [self.cursor_over(*r) for r in itertools.islice(ranges, MAX_MARKS)]
        if cursors or self.marked_spans(layer):
            self._spans[layer] = (cursors, role)
            self.show_marks()

    def marked_spans(self, layer: str) -> list[QTextCursor]:
        return self._spans[layer][0] if layer in self._spans else []

    def set_problems(self, problems: Iterable[Problem]) -> None:
        placed = sorted(
            (p for p in problems if p.line), key=lambda p: _RANK[p.severity]
        )
        self._waiting = placed[:MAX_MARKS]
        if not self.loading:
            self._on_loaded()

    def problems_on(self, line: int) -> list[Problem]:
        return [p for cursor, p in self._squiggles if cursor.blockNumber() + 1 == line]

    def problem_severities(self) -> dict[int, Severity]:
        """The worst severity on each line that has a problem."""
        return {c.blockNumber() + 1: p.severity for c, p in reversed(self._squiggles)}

    def show_marks(self) -> None:
        selections = []
        for cursors, role in self._spans.values():
            style = QTextCharFormat()
            style.setBackground(colours()[role])
            selections += [_selection(cursor, style) for cursor in cursors]
        for cursor, problem in reversed(self._squiggles):
            style = QTextCharFormat()
            style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            style.setUnderlineColor(colours()[_SQUIGGLE[problem.severity]])
            selections.append(_selection(cursor, style))
        self.setExtraSelections(selections)

    def paintEvent(self, event: QPaintEvent) -> None:
        blocks = [
            (b, a) for b, a in self.visible_blocks() if a.intersects(event.rect())
        ]
        layers = [({self.line()}, "alternate"), *self._lines.values()]
        with QPainter(self.viewport()) as painter:
            for (block, area), (lines, role) in itertools.product(blocks, layers):
                if block.blockNumber() + 1 in lines:
                    painter.fillRect(area, colours()[role])
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            veil = colours()["base"]
            veil = QColor(veil.red(), veil.green(), veil.blue(), _VEIL)
            for block, area in blocks:
                if block.blockNumber() + 1 in self.dimmed:
                    painter.fillRect(area, veil)
                text = block.text()
                for chip in CHIP.finditer(text) if self.chips else ():
                    start = block.position() + qt_length(text[: chip.start()])
                    self._paint_chip(painter, start, self.chips.caption(chip[0]), 2)
                if is_folded(block):
                    self._paint_chip(
                        painter, block.position() + block.length() - 1, "…", 0
                    )

    def _paint_chip(
        self, painter: QPainter, position: int, caption: str, length: int
    ) -> None:
        area = QRectF(self.cursorRect(self.cursor_over(position)))
        after = self.cursorRect(self.cursor_over(position + length)).left()
        area.setRight(after if length else area.left() + 2 * area.height())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(colours()["border"])
        painter.setBrush(colours()["window"])
        painter.drawRoundedRect(area.adjusted(2, 0.5, -2, -0.5), 4, 4)
        painter.setPen(colours()["muted"])
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, caption)

    def _on_loaded(self) -> None:
        if self._waiting or self._squiggles:
            self._squiggles = [(self._extent(p), p) for p in self._waiting]
            self.show_marks()
            self.updateRequest.emit(self.viewport().rect(), 0)

    def _extent(self, problem: Problem) -> QTextCursor:
        """The problem's own span, else the word at its column, else its line."""
        line = min(problem.line or 1, self.blockCount())
        text = self.line_text(line).rstrip()
        start = (problem.column or 0) - 1
        if not 0 <= start < len(text):
            start, end = len(text) - len(text.lstrip()), len(text)
        elif problem.end_column and problem.end_column > start + 1:
            end = problem.end_column - 1
        else:
            end = start + len(text[start : start + 200].partition(" ")[0] or " ")
        return self.cursor_over(
            self.position_of(line, start + 1), self.position_of(line, end + 1)
        )


def _selection(cursor: QTextCursor, style: QTextCharFormat) -> QTextEdit.ExtraSelection:
    selection = QTextEdit.ExtraSelection()
    selection.cursor, selection.format = cursor, style
    return selection
