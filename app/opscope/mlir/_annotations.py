"""Finding and removing the ``loc(...)`` after ops and arguments."""

import re
from collections.abc import Iterator

from opscope.mlir._lexer import COMMENT, STRING, MalformedError, closing_bracket
from opscope.mlir._substrings import find

_SIMPLE = re.compile(rf" loc\((?:#loc\d*|unknown|{STRING}:\d+:\d+)\)")
_ANY = re.compile(r"loc\((?<!\wloc\()")
# After `=`, a comma or a bracket, a location is an attribute's value.
_START = re.compile(rf"{STRING}|{COMMENT}|[=,\[(]\s*loc\(|(?<![\w$.@%#!^])(loc)\(")


def location_spans(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while match := _START.search(text, position):
        position = match.end()
        if match[1]:
            try:
                position = closing_bracket(text, position - 1)
            except MalformedError:
                return  # a real parser will say where
            yield match.start(), position


def blank_locations(text: str) -> str:
    """Put spaces in their place, so that a tool reports places in `text` itself."""
    if not _ANY.search(text):
        return text
    parts: list[str] = []
    done = 0
    for start, end in location_spans(text):
        parts += text[done:start], re.sub(r"[^\n]", " ", text[start:end])
        done = end
    return "".join([*parts, text[done:]])


def strip_locations(text: str) -> str:
    """Remove them from printed IR. No line is added or removed."""
    if find(text, " loc(") < 0 or find(text := _SIMPLE.sub("", text), " loc(") < 0:
        return text
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if " loc(" in line:
            parts, done = [], 0
            for start, end in location_spans(line):
                parts.append(line[done:start].removesuffix(" "))
                done = end
            lines[number] = "".join([*parts, line[done:]])
    return "\n".join(lines)
