"""Brackets and folds, found from the text alone so that they work mid-edit."""

import re
from collections.abc import Iterator

from PySide6.QtGui import QTextBlock

from opscope.ui.editor._languages import Language
from opscope.ui.editor._text_area import qt_length

_PAIRS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_PARTNER = _PAIRS | {close: open_ for open_, close in _PAIRS.items()}
_NOT_CODE = re.compile(r'"(?:[^"\\]|\\.)*"|//.*|->|[<>]=')
_MAX_BRACKET_LINES = 1500  # keeps a keystroke quick


def _code(block: QTextBlock) -> str:
    """The line with strings, comments and arrows blanked, indexed as Qt does."""
    text = _NOT_CODE.sub(lambda m: " " * qt_length(m[0]), block.text())
    return text if text.isascii() else re.sub("[^\0-\uffff]", "  ", text)


def _onwards(block: QTextBlock, forward: bool = True) -> Iterator[QTextBlock]:
    while block.isValid():
        yield block
        block = block.next() if forward else block.previous()


def matching_bracket(block: QTextBlock, index: int, language: Language) -> int | None:
    """The document position of the partner of the bracket at `index` in `block`."""
    bracket = _code(block)[index : index + 1] if index >= 0 else ""
    if bracket not in _PARTNER or (bracket in "<>" and language.name != "MLIR"):
        return None
    forward, depth = bracket in _PAIRS, 0
    either = re.compile(f"[{re.escape(bracket + _PARTNER[bracket])}]")
    for distance, each in enumerate(_onwards(block, forward)):
        if distance > _MAX_BRACKET_LINES:
            break
        if not either.search(each.text()):
            continue
        found = list(either.finditer(_code(each)))
        for match in found if forward else reversed(found):
            if distance or (
                match.start() >= index if forward else match.start() <= index
            ):
                depth += 1 if match[0] == bracket else -1
                if not depth:
                    return each.position() + match.start()
    return None


def can_fold(block: QTextBlock, language: Language) -> bool:
    text = block.text()
    match language.folds:
        case "braces":
            return "{" in text and _code(block).rstrip().endswith("{")
        case "sections":
            return text.lstrip().startswith("[")
        case "indent":
            return text.rstrip().endswith(":")
    return False


def is_folded(block: QTextBlock) -> bool:
    return block.next().isValid() and not block.next().isVisible()


def _body(header: QTextBlock, language: Language) -> Iterator[QTextBlock]:
    depth, indent = 1, _indent(header.text())
    for block in _onwards(header.next()):
        text = block.text()
        if language.folds == "braces" and ("{" in text or "}" in text):
            for brace in re.findall("[{}]", _code(block)):
                depth += 1 if brace == "{" else -1
                if not depth:
                    return
        elif (language.folds == "sections" and can_fold(block, language)) or (
            language.folds == "indent" and text.strip() and _indent(text) <= indent
        ):
            return
        yield block


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def fold(header: QTextBlock, language: Language) -> None:
    _set_visible(list(_body(header, language)), False)


def unfold(block: QTextBlock) -> None:
    """Open the fold that `block` heads or lies in."""
    header = next((b for b in _onwards(block, False) if b.isVisible()), None)
    hidden = []
    for each in _onwards(header.next() if header else block.document().firstBlock()):
        if each.isVisible():
            break
        hidden.append(each)
    _set_visible(hidden, True)


def enclosing_header(block: QTextBlock, language: Language) -> QTextBlock | None:
    """`block` if it can fold, else the nearest line above whose fold holds it."""
    if can_fold(block, language):
        return block
    for each in _onwards(block, False):
        if can_fold(each, language) and block in _body(each, language):
            return each
    return None


def _set_visible(blocks: list[QTextBlock], visible: bool) -> None:
    for block in blocks:
        block.setVisible(visible)
    if blocks:
        start = max(0, blocks[0].position() - 1)
        end = blocks[-1].position() + blocks[-1].length()
        blocks[0].document().markContentsDirty(start, end - start)
