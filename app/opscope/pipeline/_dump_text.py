"""A dump's bytes as text, without what terminals and other programs add to them."""

import io
import re
from typing import AnyStr

from opscope.mlir import count_bytes, find, find_bytes, inline_aliases, strip_locations

# No line of MLIR starts like this; lines that other programs print often do.
_FOREIGN_LINE = re.compile(rb"\n[A-Z0-9\[<*=].*")
_SKIPPED_LINE = re.compile(rb"#loc|[A-Z0-9\[<*=\r\n]")
_LINE_END = re.compile("\r\r?\n")  # doubled by a pipe in text mode on Windows


def decode(data: bytes) -> str:
    text = data.decode("utf-8", "replace")
    return _LINE_END.sub("\n", text) if "\r" in text else text


def dump_text(data: bytes) -> str:
    text = decode(_without_foreign_lines(data)).removeprefix("\ufeff")
    # Some ops print a space at their end; a copy from a terminal has many.
    pieces, at = [], 0
    while (end := find(text, " \n", at)) >= 0:
        pieces.append(text[at:end].rstrip(" "))
        at = end + 2
    return "\n".join([*pieces, text[at:].rstrip(" ")])


def bare_text(data: bytes) -> str:
    """A dump as it is compared: without aliases and locations."""
    return inline_aliases(dump_text(data))


def _without_foreign_lines(data: bytes) -> bytes:
    # Mostly all lines from the first indented one to the last are indented.
    start, end = max(find_bytes(data, b"\n "), 0), max(data.rfind(b"\n "), 0)
    lines = count_bytes(data, b"\n", start, end)
    indented = count_bytes(data, b"\n ", start, end)
    around = b"\n" + data[:start] + data[end:]
    if lines == indented and not _FOREIGN_LINE.search(around):
        return data
    return _FOREIGN_LINE.sub(b"", b"\n" + data)[1:]


def equal_lines(first: AnyStr, second: AnyStr) -> int:
    """The length of the whole lines that both begin with, by bisection."""
    start, end = 0, min(len(first), len(second))
    while start < end:
        middle = (start + end + 1) // 2
        if first.startswith(second[start:middle], start):
            start = middle
        else:
            end = middle - 1
    return first.rfind(b"\n" if isinstance(first, bytes) else "\n", 0, start) + 1


def same_ir(first: bytes, second: bytes) -> bool:
    """Whether two dumps differ at most in locations and in other programs' output."""
    if first == second:
        return True
    ours, theirs = io.BytesIO(first), io.BytesIO(second)
    theirs.seek(ours.seek(equal_lines(first, second)))
    one, other = ours.readline(), theirs.readline()
    while one or other:
        if one == other:
            one, other = ours.readline(), theirs.readline()
        elif _SKIPPED_LINE.match(one):
            one = ours.readline()
        elif _SKIPPED_LINE.match(other):
            other = theirs.readline()
        elif strip_locations(decode(one)).rstrip() == (
            strip_locations(decode(other)).rstrip()
        ):
            one, other = ours.readline(), theirs.readline()
        else:
            return False
    return True
