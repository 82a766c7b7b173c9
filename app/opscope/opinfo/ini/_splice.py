"""The smallest text edits that change, add, move or delete lines."""

from collections.abc import Iterable, Sequence

from opscope.base import TextEdit
from opscope.opinfo.ini._syntax import IniEntry

Edits = tuple[TextEdit, ...]


def replace(line: int, start: int, end: int, text: str) -> Edits:
    """`start` and `end` index the line's string."""
    return (TextEdit(line, start + 1, line, end + 1, text),)


def replace_value(entry: IniEntry, value: str) -> Edits:
    return replace(entry.line, entry.start, entry.end, value)


def replace_key(entry: IniEntry, key: str) -> Edits:
    end = len(entry.text.partition("=")[0].rstrip())
    return replace(entry.line, entry.key_start, max(end, entry.key_start), key)


def insert_after(lines: Sequence[str], line: int, new: Iterable[str]) -> Edits:
    end = len(lines[line - 1])
    return replace(line, end, end, "".join(f"\n{text}" for text in new))


def delete(lines: Sequence[str], numbers: Iterable[int]) -> Edits:
    return tuple(
        TextEdit(line, 1, line + 1, 1, "")
        if line < len(lines)
        else TextEdit(line, 1, line, len(lines[-1]) + 1, "")
        for line in numbers
    )


def joined(edits: Edits) -> Edits:
    """Merge each edit into the one before that it touches, which fixes their order."""
    merged: list[TextEdit] = []
    for edit in edits:
        last = merged[-1] if merged else None
        if last and (last.end_line, last.end_column) == (edit.line, edit.column):
            end, text = (edit.end_line, edit.end_column), last.text + edit.text
            merged[-1] = TextEdit(last.line, last.column, *end, text)
        else:
            merged.append(edit)
    return tuple(merged)


def reorder(entries: Sequence[IniEntry]) -> Edits:
    """Put `entries` in this order, on the lines that they occupy between them."""
    return tuple(
        edit
        for slot, entry in zip(sorted(entries), entries, strict=True)
        if slot is not entry
        for edit in replace(slot.line, 0, len(slot.text), entry.text)
    )
