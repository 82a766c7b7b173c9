"""Keeping from Qt what it would choke on or alter.

Qt needs a second to lay out a line of 1 MB, and turns some characters into line
breaks. Such text is swapped for one private-use character, drawn as a chip. Being one
character, it can be moved, copied, deleted and undone, but never half edited.
"""

import re

from opscope.base import InputError

_FIRST, _LAST = 0xF0000, 0x10FFFD
CHIP = re.compile(f"[{chr(_FIRST)}-{chr(_LAST)}]")

_ALTERED = re.compile(
    f"[\0\r\u2028\u2029\ufdd0\ufdd1\ufeff\ufffe{chr(_FIRST)}-{chr(_LAST)}]"
)
_LITERAL = re.compile(r"[0-9A-Fa-fx.,+\-\[\] ]{1000,}")
_LONG_LINE = 3000
_MAX_LINE = 10_000
_KEPT = 24  # characters of a literal that stay visible at each end


def _is_plain(text: str) -> bool:
    return text.isascii() and "\0" not in text and "\r" not in text


class Chips:
    def __init__(self) -> None:
        self._hidden: list[str] = []
        self._chips: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._hidden)

    def hide(self, lines: list[str]) -> str:
        """The text to show for `lines`."""
        text = "\n".join(lines)
        if _is_plain(text) and max(map(len, lines)) <= _LONG_LINE:
            return text
        return "\n".join(map(self._shortened, lines))

    def restore(self, shown: str) -> str:
        return CHIP.sub(lambda m: self.content(m[0]), shown) if self else shown

    def content(self, chip: str) -> str:
        index = ord(chip) - _FIRST
        return self._hidden[index] if 0 <= index < len(self._hidden) else chip

    def caption(self, chip: str) -> str:
        content = self.content(chip)
        size = len(content)
        if size == 1:
            return f"U+{ord(content):04X}"
        return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} KB"

    def _shortened(self, line: str) -> str:
        if not _is_plain(line):
            line = _ALTERED.sub(lambda m: self._chip(m[0]), line)
        if len(line) > _LONG_LINE:
            line = _LITERAL.sub(lambda m: self._fold(m[0], _KEPT), line)
        return self._fold(line, _LONG_LINE // 4) if len(line) > _MAX_LINE else line

    def _fold(self, text: str, kept: int) -> str:
        middle = text[kept:-kept]
        content = middle if middle.isascii() else self.restore(middle)
        return text[:kept] + self._chip(content) + text[-kept:]

    def _chip(self, content: str) -> str:
        if content not in self._chips:
            if len(self._hidden) > _LAST - _FIRST:
                raise InputError("has too many long literals for the editor")
            self._chips[content] = chr(_FIRST + len(self._hidden))
            self._hidden.append(content)
        return self._chips[content]
