"""Colours only the lines on screen: QSyntaxHighlighter would lex the whole file."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QColor, QFont, QTextBlock, QTextCharFormat, QTextLayout

from opscope.ui.editor._chips import CHIP
from opscope.ui.editor._languages import MAX_LEXED, Language, Span, syntax_spans
from opscope.ui.editor._text_area import TextArea, qt_length
from opscope.ui.theme import colours
from opscope.ui.widgets import Debounce

CHIP_WIDTH = 9  # in characters

_LOOK_BACK = 100_000  # characters searched for the start of a comment or string


class Highlighter(QObject):
    def __init__(self, area: TextArea, language: Language) -> None:
        super().__init__(area)
        self._area = area
        self.language = language
        self._soon = Debounce(self, 0, self._colour_visible)
        area.updateRequest.connect(self._soon.poke)

    def _colour_visible(self) -> None:
        blocks = [block for block, _ in self._area.visible_blocks()]
        across = self._multiline_spans(blocks)
        look = (colours().dark, self._area.font().pointSize(), self.language.name)
        for block in blocks:
            text, fixed = block.text(), across.get(block.blockNumber(), ())
            state = hash((text, fixed, look, block.revision())) & 0x7FFFFFFF
            if block.userState() != state:
                block.setUserState(state)
                block.layout().setFormats(self._formats(text, fixed))
                self._area.document().markContentsDirty(
                    block.position(), block.length()
                )

    def _multiline_spans(self, blocks: list[QTextBlock]) -> dict[int, tuple[Span, ...]]:
        """By block number, the parts of comments and strings that span lines."""
        pattern = self.language.multiline
        if not pattern or not blocks:
            return {}
        first = self._area.document().findBlock(
            max(0, blocks[0].position() - _LOOK_BACK)
        )
        end = blocks[-1].position() + blocks[-1].length() - 1
        shown = self._area.cursor_over(first.position(), end).selectedText()
        text = shown.replace("\u2029", "\n")
        spans: dict[int, tuple[Span, ...]] = {}
        number, counted = first.blockNumber(), 0
        for match in pattern.finditer(text):
            if match.lastgroup:
                number += text.count("\n", counted, match.start())
                counted = match.start()
                column = counted - text.rfind("\n", 0, counted) - 1
                for offset, part in enumerate(match[0].split("\n")):
                    span = (0 if offset else column, len(part), match.lastgroup)
                    spans[number + offset] = (*spans.get(number + offset, ()), span)
        return spans

    def _formats(
        self, text: str, fixed: tuple[Span, ...]
    ) -> list[QTextLayout.FormatRange]:
        code = text[:MAX_LEXED]
        for start, length, _ in fixed:
            code = code[:start] + " " * length + code[start + length :]
        styles: dict[str, QTextCharFormat] = {}
        ranges = []
        for start, length, role in (*syntax_spans(self.language, code), *fixed):
            if role not in styles:
                styles[role] = QTextCharFormat()
                styles[role].setForeground(colours()[role])
            ranges.append(_range(text, start, length, styles[role]))
        if self._area.chips:
            gap = QTextCharFormat()
            gap.setForeground(QColor(0, 0, 0, 0))
            gap.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
            gap.setFontLetterSpacing(
                self._area.fontMetrics().horizontalAdvance("0" * CHIP_WIDTH)
            )
            ranges += (_range(text, m.start(), 1, gap) for m in CHIP.finditer(text))
        return ranges


def _range(
    text: str, start: int, length: int, style: QTextCharFormat
) -> QTextLayout.FormatRange:
    if not text.isascii():
        start, length = qt_length(text[:start]), qt_length(text[start : start + length])
    result = QTextLayout.FormatRange()
    result.start, result.length, result.format = start, length, style
    return result
