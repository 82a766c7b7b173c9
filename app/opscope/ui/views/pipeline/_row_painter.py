"""Painting one row of a code view: gutter, backgrounds, word marks, coloured text."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QPainter

from opscope.pipeline import NO_LINE
from opscope.ui import theme
from opscope.ui.editor import MLIR, syntax_spans
from opscope.ui.views.pipeline._document import CodeDocument, HalfRow, Item
from opscope.ui.views.pipeline._short_types import shortened

# Signs and a bar go with the colours, which not everyone can tell apart.
_SIDES = (("−", "removed"), ("+", "added"))
_LINEAGE_BAR = 3


@dataclass(frozen=True)
class RowMetrics:
    font: QFont
    character: float
    row: int
    baseline: float
    gutter: float
    pane: float
    panes: int


class RowPainter:
    def __init__(
        self,
        painter: QPainter,
        document: CodeDocument,
        metrics: RowMetrics,
        first_column: int,
        lit: Sequence[Collection[int]],
        pattern: re.Pattern[str] | None,
        brief: bool,
    ) -> None:
        self._brief = brief
        self._painter = painter
        self._document = document
        self._metrics = metrics
        self._first = first_column
        self._last = first_column + int(metrics.pane / metrics.character)
        self._lit = lit
        self._pattern = pattern
        self._colours = theme.colours()
        painter.setFont(metrics.font)

    def paint(self, item: Item, top: int, selected_pane: int | None) -> None:
        metrics, painter = self._metrics, self._painter
        if isinstance(item, range):
            area = QRectF(0, top, metrics.pane * metrics.panes, metrics.row)
            painter.setClipRect(area)
            role = "window" if selected_pane is None else "selection"
            painter.fillRect(area, self._colours[role])
            painter.setPen(self._colours["muted"])
            text = f"⋯ {len(item):,} unchanged lines"
            painter.drawText(QPointF(metrics.gutter, top + metrics.baseline), text)
            return
        diff = self._document.diff
        if isinstance(item, HalfRow):
            row, panes = item.row, [item.pane]
        else:
            row, panes = item, [*range(len(self._document.listings))][-metrics.panes :]
        marks = diff.marks(row) if diff else ([],)
        for place, pane in enumerate(panes):
            area = QRectF(place * metrics.pane, top, metrics.pane, metrics.row)
            painter.setClipRect(area)
            selected = selected_pane == pane or (
                selected_pane is not None and len(panes) == 1
            )
            self._paint_line(pane, row, area, marks[pane], selected)
            if place:
                border = QRectF(area.left(), top, 1, metrics.row)
                painter.setClipRect(area)
                painter.fillRect(border, self._colours["border"])

    def _paint_line(
        self,
        pane: int,
        row: int,
        area: QRectF,
        marks: list[tuple[int, int]],
        selected: bool,
    ) -> None:
        painter, colours, metrics = self._painter, self._colours, self._metrics
        number, diff = self._document.rows[pane][row], self._document.diff
        sign, role = _SIDES[pane] if diff and diff.changed[row] else (" ", "base")
        gutter = QRectF(area.left(), area.top(), metrics.gutter, area.height())
        lit = pane < len(self._lit) and number in self._lit[pane]
        if number == NO_LINE:
            role = "alternate"
        painter.fillRect(area, colours["mark" if lit and role == "base" else role])
        if selected or lit:
            painter.fillRect(gutter, colours["selection" if selected else "mark"])
        if selected and role == "base" and not lit:
            painter.fillRect(area, colours["selection"])
        if number == NO_LINE:
            return
        if lit:
            bar = QRectF(area.left(), area.top(), _LINEAGE_BAR, area.height())
            painter.fillRect(bar, colours["accent"])
        painter.setPen(colours["muted"])
        alignment = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        numbers = gutter.adjusted(0, 0, -metrics.character / 2, 0)
        painter.drawText(numbers, alignment, f"{number + 1} {sign}")

        painter.setClipRect(area.adjusted(metrics.gutter, 0, 0, 0))
        line = self._document.listings[pane].lines[number]
        if self._brief:
            line, marks = shortened(line, marks)
        self._fill(area, marks, f"{role}_word")
        self._point_to_hidden(area, marks, role)
        if self._pattern:
            hits = self._pattern.finditer(
                line, max(self._first - 200, 0), self._last + 200
            )
            self._outline(area, (hit.span() for hit in hits))
        # Other characters may not take one cell each.
        if not line[self._first : self._last].replace("…", ".").isascii():
            painter.setPen(colours["text"])
            self._write(area, line, self._first, self._last)
            return
        for start, end, colour in self._runs(line):
            painter.setPen(colours[colour])
            self._write(area, line, start, end)

    def _runs(self, line: str) -> Iterator[tuple[int, int, str]]:
        """The visible part of a line, colour by colour."""
        at = self._first
        for start, length, role in syntax_spans(MLIR, line):
            if start >= self._last:
                break
            if start + length > at:
                if start > at:
                    yield at, start, "text"
                yield max(start, at), min(start + length, self._last), role
                at = start + length
        yield at, self._last, "text"

    def _write(self, area: QRectF, line: str, start: int, end: int) -> None:
        if (text := line[start:end]).strip():
            origin = (
                self._cells(area, start, end).left(),
                area.top() + self._metrics.baseline,
            )
            self._painter.drawText(QPointF(*origin), text)

    def _cells(self, area: QRectF, start: int, end: int) -> QRectF:
        width = self._metrics.character
        start, end = max(start, self._first - 1), min(end, self._last)
        left = area.left() + self._metrics.gutter + (start - self._first) * width
        return QRectF(left, area.top(), max(end - start, 0) * width, area.height())

    def _fill(self, area: QRectF, spans: Iterable[tuple[int, int]], role: str) -> None:
        for span in spans:
            self._painter.fillRect(self._cells(area, *span), self._colours[role])

    def _point_to_hidden(
        self, area: QRectF, marks: list[tuple[int, int]], role: str
    ) -> None:
        """An arrow says that changed words are scrolled out of sight."""
        metrics = self._metrics
        visible = int((metrics.pane - metrics.gutter) / metrics.character)
        if marks and marks[-1][0] >= self._first + visible:
            edge = QRectF(area)
            edge.setLeft(area.right() - 2 * metrics.character)
            self._painter.fillRect(edge, self._colours[f"{role}_word"])
            self._painter.setPen(self._colours["text"])
            self._painter.drawText(edge, Qt.AlignmentFlag.AlignCenter, "»")
            area = area.adjusted(metrics.gutter, 0, -edge.width(), 0)
            self._painter.setClipRect(area)

    def _outline(self, area: QRectF, spans: Iterable[tuple[int, int]]) -> None:
        self._painter.setPen(self._colours["accent"])
        for span in spans:
            self._painter.drawRect(self._cells(area, *span).adjusted(0, 0, 0, -1))
