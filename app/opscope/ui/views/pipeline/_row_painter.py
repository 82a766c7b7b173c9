"""Wrapping and painting one row of a code view: gutter, word marks, coloured text."""

import bisect
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QPainter

from opscope.pipeline import NO_LINE
from opscope.ui import theme
from opscope.ui.editor import MLIR, syntax_spans
from opscope.ui.views.pipeline._document import CodeDocument, HalfRow, Item
from opscope.ui.views.pipeline._short_types import Spans, shortened

# Signs and a bar go with the colours, which not everyone can tell apart.
_SIDES = (("−", "removed"), ("+", "added"))
_LINEAGE_BAR = 3
_HANGING_INDENT = 4


@dataclass(frozen=True)
class RowMetrics:
    font: QFont
    character: float
    row: int
    baseline: float
    gutter: float
    pane: float
    panes: int
    columns: int  # of text, in one pane
    rows: int


class _Piece(NamedTuple):
    """The part of a line that is on one row of the screen."""

    start: int
    end: int
    indent: int


class _Line(NamedTuple):
    pane: int
    row: int
    text: str
    marks: Spans
    pieces: list[_Piece]


@dataclass(frozen=True)
class RowWrapper:
    """A line takes a screenful at most, from `first_column` on."""

    document: CodeDocument
    metrics: RowMetrics
    first_column: int
    brief: bool

    def lines(self, item: Item) -> list[_Line]:
        """One for each pane that shows the item."""
        if isinstance(item, range):
            return []
        document = self.document
        if isinstance(item, HalfRow):
            row, panes = item.row, [item.pane]
        else:
            row, panes = item, [*range(len(document.listings))][-self.metrics.panes :]
        both = document.diff.marks(row) if document.diff else ([],)
        lines = []
        for pane in panes:
            number, marks = document.rows[pane][row], both[pane]
            text = "" if number == NO_LINE else document.listings[pane].lines[number]
            if self.brief:
                text, marks = shortened(text, marks)
            lines.append(_Line(pane, row, text, marks, self._pieces(text)))
        return lines

    def height(self, item: Item) -> int:
        """In rows of the screen."""
        return _height(self.lines(item))

    def _pieces(self, text: str) -> list[_Piece]:
        """Broken at spaces. On average they fill at least a third of a row."""
        columns, start = self.metrics.columns, self.first_column
        head = text[: columns // 4]
        hanging = min(len(head) - len(head.lstrip()) + _HANGING_INDENT, columns // 4)
        pieces: list[_Piece] = []
        while start < len(text) and len(pieces) < self.metrics.rows:
            indent = hanging if pieces else 0
            end = start + columns - indent
            if end < len(text):
                end = text.rfind(" ", end - columns // 2, end) + 1 or end
            pieces.append(_Piece(start, end, indent))
            start = end
        return pieces


def _height(lines: list[_Line]) -> int:
    return max([1, *(len(line.pieces) for line in lines)])


class RowPainter:
    def __init__(
        self,
        painter: QPainter,
        wrapper: RowWrapper,
        lit: Sequence[Collection[int]],
        pattern: re.Pattern[str] | None,
    ) -> None:
        self._painter = painter
        self._wrapper = wrapper
        self._document, self._metrics = wrapper.document, wrapper.metrics
        self._lit = lit
        self._pattern = pattern
        self._colours = theme.colours()
        painter.setFont(self._metrics.font)

    def paint(self, item: Item, top: int, selected_pane: int | None) -> int:
        """Returns the height that it took."""
        metrics, painter = self._metrics, self._painter
        if isinstance(item, range):
            area = QRectF(0, top, metrics.pane * metrics.panes, metrics.row)
            painter.setClipRect(area)
            role = "window" if selected_pane is None else "selection"
            painter.fillRect(area, self._colours[role])
            painter.setPen(self._colours["muted"])
            text = f"⋯ {len(item):,} unchanged lines"
            painter.drawText(QPointF(metrics.gutter, top + metrics.baseline), text)
            return metrics.row
        lines = self._wrapper.lines(item)
        height = _height(lines) * metrics.row
        for place, line in enumerate(lines):
            area = QRectF(place * metrics.pane, top, metrics.pane, height)
            painter.setClipRect(area)
            selected = selected_pane == line.pane or (
                selected_pane is not None and len(lines) == 1
            )
            self._paint_line(line, area, selected)
            if place:
                border = QRectF(area.left(), top, 1, height)
                painter.fillRect(border, self._colours["border"])
        return height

    def _paint_line(self, line: _Line, area: QRectF, selected: bool) -> None:
        painter, colours, metrics = self._painter, self._colours, self._metrics
        pane, row = line.pane, line.row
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
        numbers.setHeight(metrics.row)
        painter.drawText(numbers, alignment, f"{number + 1} {sign}")
        if not line.pieces:
            return
        first, last = line.pieces[0].start, line.pieces[-1].end
        for box in self._cells(area, line, line.marks):
            painter.fillRect(box, colours[f"{role}_word"])
        if self._pattern:
            hits = self._pattern.finditer(line.text, max(first - 200, 0), last + 200)
            painter.setPen(colours["accent"])
            for box in self._cells(area, line, (hit.span() for hit in hits)):
                painter.drawRect(box.adjusted(0, 0, 0, -1))
        # One call for each colour, since each may hand the GIL to a worker.
        layers: dict[str, str] = {}
        for start, end, colour in _runs(line.text, first, last):
            so_far = layers.get(colour, "").ljust(start - first)
            layers[colour] = so_far + line.text[start:end]
        for colour, layer in layers.items():
            painter.setPen(colours[colour])
            for down, (start, end, indent) in enumerate(line.pieces):
                left = area.left() + metrics.gutter + indent * metrics.character
                top = area.top() + down * metrics.row + metrics.baseline
                painter.drawText(QPointF(left, top), layer[start - first : end - first])

    def _cells(
        self, area: QRectF, line: _Line, spans: Iterable[tuple[int, int]]
    ) -> Iterator[QRectF]:
        """Where each span is, piece by piece."""
        metrics = self._metrics
        for first, last in spans:
            at = bisect.bisect_right(line.pieces, first, key=attrgetter("end"))
            for down, piece in enumerate(line.pieces[at:], at):
                if piece.start >= last:
                    break
                start, end = max(first, piece.start), min(last, piece.end)
                if start < end:
                    across = piece.indent + start - piece.start
                    yield QRectF(
                        area.left() + metrics.gutter + across * metrics.character,
                        area.top() + down * metrics.row,
                        (end - start) * metrics.character,
                        metrics.row,
                    )


def _runs(line: str, at: int, last: int) -> Iterator[tuple[int, int, str]]:
    """A part of a line, colour by colour."""
    # Other characters may not take one cell each.
    if line[at:last].replace("…", ".").isascii():
        for start, length, role in syntax_spans(MLIR, line):
            if start >= last:
                break
            if start + length > at:
                if start > at:
                    yield at, start, "text"
                yield max(start, at), min(start + length, last), role
                at = start + length
    yield at, last, "text"
