"""A read-only view of IR that paints only the visible rows, in one pane or two."""

import bisect
import re
from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import (
    QFontMetricsF,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame

from opscope.pipeline import NO_LINE
from opscope.ui import theme
from opscope.ui.views.pipeline._document import (
    CodeDocument,
    HalfRow,
    Item,
    first_row,
    fold,
)
from opscope.ui.views.pipeline._row_painter import RowMetrics, RowPainter, RowWrapper

Key = Qt.Key


class CodeView(QAbstractScrollArea):
    """Both panes share the scroll bars, so they cannot drift apart. Lines wrap, and
    only those on the screen are measured, so the view scrolls by whole items.

    Signals: `line_selected(pane, line)` as the user moves, and `line_activated(pane,
    line)` on Enter or a double click. Lines count from 0.
    """

    line_selected = Signal(int, int)
    line_activated = Signal(int, int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.document = CodeDocument.of_plain_text("")
        self.items: list[Item] = []
        self.lit: Sequence[Collection[int]] = ()
        self.empty_text = ""
        self._short_types = True
        self._pattern: re.Pattern[str] | None = None
        self._current = self._anchor = -1  # indexes into `items`
        self._pane = 0
        self._across = 1  # how many panes are side by side
        self._measure()
        theme.on_theme_change(self._measure)
        self.verticalScrollBar().valueChanged.connect(self._fit_page)
        self.horizontalScrollBar().valueChanged.connect(self._measure)

    def set_document(
        self, document: CodeDocument, folded: bool = False, stacked: bool = False
    ) -> None:
        self.document, self.lit = document, ()
        self.items = document.layout(folded, stacked)
        self._across = 1 if stacked else len(document.listings)
        self._current = self._anchor = -1
        self._pane = len(document.listings) - 1
        self._measure()
        self.verticalScrollBar().setValue(0)
        self.horizontalScrollBar().setValue(0)

    def light(self, lines: Sequence[Collection[int]]) -> None:
        """Mark these lines of each pane."""
        self.lit = lines
        self.viewport().update()

    def unfold_lit(self) -> None:
        lit = list(zip(self.document.rows, self.lit, strict=False))
        items: list[Item] = []
        for item in self.items:
            if not isinstance(item, range):
                items.append(item)
                continue
            at = item.start
            for row in item:
                if any(rows[row] in lines for rows, lines in lit):
                    items += [*fold(range(at, row)), row]
                    at = row + 1
            items += fold(range(at, item.stop))
        if len(items) != len(self.items):
            current, self.items = self.current_row, items
            self._measure()
            if current is not None:
                self.go_to_row(current, self.horizontalScrollBar().value())

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        self._pattern = pattern
        self._measure()

    def set_short_types(self, short: bool) -> None:
        self._short_types = short
        self._measure()

    @property
    def is_brief(self) -> bool:
        """What is sought may be in a part that would be left out."""
        return self._short_types and self._pattern is None

    @property
    def current_row(self) -> int | None:
        return first_row(self.items[self._current]) if self._current >= 0 else None

    def go_to_row(self, row: int, column: int = 0) -> None:
        """Make a row current and bring it into view, unfolding it if need be."""
        index = bisect.bisect_right(self.items, row, key=first_row) - 1
        if index < 0:
            return
        if isinstance(hidden := self.items[index], range):
            self._unfold(index)
            index += row - hidden.start
        elif index and first_row(self.items[index - 1]) == row:
            index -= 1  # the old line of a stacked pair
        self._current = self._anchor = index
        bar = self.verticalScrollBar()
        if not bar.value() <= index < bar.value() + bar.pageStep() - 2:
            bar.setValue(index - min(3, self._fitting(index, -1) // 3))
        bar = self.horizontalScrollBar()
        if not bar.value() <= column < bar.value() + bar.pageStep() - 8:
            bar.setValue(column - bar.pageStep() // 2)
        self.viewport().update()

    def go_to_line(self, pane: int, line: int, column: int = 0) -> None:
        if line in (rows := self.document.rows[pane]):
            self._pane = pane
            self.go_to_row(rows.index(line), column)

    def selected_text(self) -> str:
        """The selected lines of the current side."""
        first, last = sorted((self._anchor, self._current))
        items = self.items[max(first, 0) : last + 1]
        spans = (i if isinstance(i, range) else [first_row(i)] for i in items)
        rows = dict.fromkeys(row for span in spans for row in span)
        numbers = (self.document.rows[self._pane][row] for row in rows)
        lines = self.document.listings[self._pane].lines
        return "\n".join(lines[number] for number in numbers if number != NO_LINE)

    def _measure(self) -> None:
        font = theme.mono_font()
        font.setPointSizeF(font.pointSizeF() * 0.9)  # two panes of long lines
        measures = QFontMetricsF(font)
        character = measures.horizontalAdvance("x")
        lines = max(len(listing.lines) for listing in self.document.listings)
        row = round(measures.height()) + 2
        gutter = (max(len(str(lines)), 2) + 3) * character
        pane = self.viewport().width() / self._across
        columns = max(int((pane - gutter) / character), 1)
        rows = max(self.viewport().height() // row, 1)
        baseline = measures.ascent() + 1
        self.metrics = RowMetrics(
            font, character, row, baseline, gutter, pane, self._across, columns, rows
        )
        # Only a line that may not fit on the whole screen needs this bar.
        bar, page = self.horizontalScrollBar(), rows * columns // 3
        bar.setRange(0, max(self.document.columns - page, 0))
        bar.setPageStep(page)
        bar.setSingleStep(columns)
        count = len(self.items)
        self.verticalScrollBar().setRange(0, count - self._fitting(count - 1, -1))
        self._fit_page()
        self.viewport().update()

    @property
    def _wrapper(self) -> RowWrapper:
        column = self.horizontalScrollBar().value()
        return RowWrapper(self.document, self.metrics, column, self.is_brief)

    def _fitting(self, index: int, step: int, rows: int | None = None) -> int:
        """How many items, from `index` up or down, fit into `rows` or the screen."""
        wrapper, count = self._wrapper, 0
        rows = self.metrics.rows if rows is None else rows
        while 0 <= index < len(self.items):
            rows -= wrapper.height(self.items[index])
            if rows < 0:
                break
            index, count = index + step, count + 1
        return count

    def _fit_page(self) -> None:
        bar = self.verticalScrollBar()
        bar.setPageStep(self._fitting(bar.value(), 1))

    def _unfold(self, index: int) -> None:
        if isinstance(hidden := self.items[index], range):
            self.items[index : index + 1] = hidden
            self._current = self._anchor = index
            self._measure()

    def _move(self, index: int, extend: bool) -> None:
        if not self.items:
            return
        self._current = max(0, min(index, len(self.items) - 1))
        if not extend or self._anchor < 0:
            self._anchor = self._current
        bar = self.verticalScrollBar()
        top = max(bar.value(), self._current - self._fitting(self._current, -1) + 1)
        bar.setValue(min(top, self._current))
        self.viewport().update()
        if place := self._place():
            self.line_selected.emit(*place)

    def _place(self) -> tuple[int, int] | None:
        """The current pane and line; the other pane's, if this one has none here."""
        if self._current < 0 or isinstance(row := self.items[self._current], range):
            return None
        rows = self.document.rows
        if isinstance(row, HalfRow):
            self._pane, row = row.pane, row.row
        pane = self._pane if rows[self._pane][row] != NO_LINE else 1 - self._pane
        return pane, rows[pane][row]

    def _activate(self) -> None:
        if place := self._place():
            self.line_activated.emit(*place)
        elif self._current >= 0:
            self._unfold(self._current)

    def _index_at(self, event: QMouseEvent) -> int:
        row = int(event.position().y() // self.metrics.row)
        top = self.verticalScrollBar().value()
        return top + (row if row < 0 else self._fitting(top, 1, row))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._measure()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._index_at(event)
        if event.button() != Qt.MouseButton.LeftButton or index >= len(self.items):
            return
        if isinstance(self.items[index], range):
            self._unfold(index)
            return
        on_left = self._across == 2 and event.position().x() < self.metrics.pane
        self._pane = 0 if on_left else len(self.document.listings) - 1
        self._move(index, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._move(self._index_at(event), extend=True)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._index_at(event) == self._current:
            self._activate()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page, count = self.verticalScrollBar().pageStep(), len(self.items)
        steps = {
            Key.Key_Up: -1,
            Key.Key_Down: 1,
            Key.Key_PageUp: -self._fitting(self._current - 1, -1),
            Key.Key_PageDown: page,
            Key.Key_Home: -count,
            Key.Key_End: count,
        }
        if step := steps.get(Key(event.key())):
            extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._move(self._current + step, extend)
        elif event.key() in (Key.Key_Return, Key.Key_Enter):
            self._activate()
        elif event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(self.selected_text())
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self._anchor, self._current = 0, count - 1
            self.viewport().update()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(area, theme.colours()["base"])
            if not self.items:
                painter.setPen(theme.colours()["muted"])
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area.adjusted(16, 0, -16, 0), flags, self.empty_text)
                return
            rows = RowPainter(painter, self._wrapper, self.lit, self._pattern)
            first, last = sorted((self._anchor, self._current))
            index, top = self.verticalScrollBar().value(), 0
            while index < len(self.items) and top < area.height():
                selected = self._pane if first <= index <= last else None
                top += rows.paint(self.items[index], top, selected)
                index += 1
