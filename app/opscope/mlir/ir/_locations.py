"""``loc(...)`` annotations: which place in which file an op came from."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opscope.mlir.ir._scanner import STRING, MalformedError, closing_bracket, unquote

_PLACE = re.compile(rf"({STRING}):(\d+)(?::(\d+))?|{STRING}|(#[\w$.-]+)")
_ALIAS = re.compile(r"^(#[\w$.-]+) = (loc\(.*)", re.MULTILINE)
_ANNOTATION = re.compile(rf"{STRING}|//.*|[=,\[(]\s*loc\(|(?<![\w$.@%#!^])(loc)\(")
_ANY_ANNOTATION = re.compile(r"loc\((?<!\wloc\()")


class Location(NamedTuple):
    """In the order of `OpscopeError`'s arguments. Counted from 1; None if unknown."""

    path: Path | None
    line: int | None
    column: int | None


UNKNOWN = Location(None, None, None)


def first_place(
    annotation: str, aliases: dict[str, str] | None = None
) -> tuple[str, int, int] | None:
    """The first file position in a location: of a call site, that is the callee's."""
    pending, seen = [_PLACE.finditer(annotation)], set()
    while pending:
        match = next(pending[-1], None)
        if match is None:
            pending.pop()
        elif match[1] and int(match[2]):
            return unquote(match[1]), int(match[2]), int(match[3] or 1)
        elif aliases and match[4] in aliases and match[4] not in seen:
            seen.add(match[4])
            pending.append(_PLACE.finditer(aliases[match[4]]))
    return None


def source_lines(text: str) -> dict[int, Location]:
    """For each line of IR printed with debug information, where its op came from."""
    aliases = dict(_ALIAS.findall(text))
    found: dict[int, Location] = {}
    known: dict[str, Location | None] = {}
    for number, line in enumerate(text.split("\n"), 1):
        _, marker, annotation = line.rpartition(" loc(")
        if marker and not line.startswith("#"):
            if annotation not in known:
                place = first_place(annotation, aliases)
                known[annotation] = place and Location(Path(place[0]), *place[1:])
            if location := known[annotation]:
                found[number] = location
    return found


def without_locations(text: str) -> str:
    """Blank the ops' annotations, so that a tool reports places in `text` itself."""
    if not _ANY_ANNOTATION.search(text):
        return text
    parts: list[str] = []
    done = 0
    for start, end in _annotations(text):
        parts += text[done:start], re.sub(r"[^\n]", " ", text[start:end])
        done = end
    return "".join([*parts, text[done:]])


def _annotations(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while match := _ANNOTATION.search(text, position):
        position = match.end()
        if match[1]:
            try:
                position = closing_bracket(text, position - 1)
            except MalformedError:
                return  # the tool will say where
            yield match.start(), position
