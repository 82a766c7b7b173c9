"""Source locations in printed IR, and their way back to the user's file."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from opscope.pipeline._syntax import (
    STRING,
    location_spans,
    op_name,
    split_aliases,
    unquote,
)

# What the compiled text is called in locations. A short, fixed name keeps dumps small
# and makes two runs of one kernel comparable.
SOURCE_NAME = "source.mlir"

_PART = re.compile(rf"({STRING})(?::(\d{{1,9}})(?::(\d{{1,9}}))?)?|(#[\w$-]+)")
_IN_RUN_FOLDER = re.compile(rf"/step-\d+/{re.escape(SOURCE_NAME)}$")
_MAX_ALIAS_DEPTH = 100


class Location(NamedTuple):
    file: str
    line: int
    column: int = 0


def location_in(file: str, line: int, column: int) -> Location:
    """bishengir-compile makes the name of its input absolute."""
    return Location(SOURCE_NAME if _IN_RUN_FOLDER.search(file) else file, line, column)


class LocationReader:
    """Resolves fused, named and call-site locations to the places that they name."""

    def __init__(self, text: str = "") -> None:
        self._aliases = split_aliases(text)[0]
        self._known: dict[str, tuple[Location, ...]] = {}

    def read(self, location: str, depth: int = 0) -> tuple[Location, ...]:
        """The places in a ``loc(...)``, innermost call first."""
        if location not in self._known:
            self._known[location] = ()  # ends a cycle of aliases
            found: list[Location] = []
            for file, line, column, alias in _PART.findall(location):
                if alias and depth < _MAX_ALIAS_DEPTH:
                    found += self.read(self._aliases.get(alias, ""), depth + 1)
                elif line and int(line):
                    found.append(
                        location_in(unquote(file), int(line), int(column or 0))
                    )
            self._known[location] = tuple(dict.fromkeys(found))
        return self._known[location]

    def of_lines(self, lines: list[str]) -> list[tuple[Location, ...]]:
        """The location of the op that starts on each line.

        An op with regions has its location after its last brace, many lines later.
        """
        result: list[tuple[Location, ...]] = [()] * len(lines)
        openers: list[int] = []
        owner = 0
        for number, line in enumerate(lines):
            code = line.strip()
            if code.startswith("}") and openers:
                owner = openers.pop()
            elif code.startswith("%") or op_name(code):
                owner = number  # any other line continues the op before it
            if code.endswith("{"):
                openers.append(owner)
            elif code.endswith(")") and not code.startswith("#"):
                result[owner] = self._last_in(code) or result[owner]
        return result

    def _last_in(self, code: str) -> tuple[Location, ...]:
        known = self._known.get(code[code.rfind(" loc(") :])
        if known is not None:
            return known
        spans = list(location_spans(code))
        if spans and spans[-1][1] == len(code):
            return self.read(code[spans[-1][0] :])
        return ()


class SourceMap:
    """Links locations and lines of the compiled text.

    A source that has locations of its own, as Triton's output does, passes those on in
    place of its line numbers. They are traced back to the lines that carry them.
    """

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._text = text

    @functools.cached_property
    def _written(self) -> list[tuple[Location, ...]]:
        if " loc(" not in self._text:
            return []
        return LocationReader(self._text).of_lines(self._text.split("\n"))

    @functools.cached_property
    def _carriers(self) -> dict[tuple[str, int], int]:
        carriers: dict[tuple[str, int], int] = {}
        for number, locations in enumerate(self._written, 1):
            for location in locations[:1]:
                carriers.setdefault(location[:2], number)
        return carriers

    def locate(self, file: str, line: int) -> tuple[Path, int]:
        if (file, line) in self._carriers:
            return self._path, self._carriers[file, line]
        if (file == SOURCE_NAME or _IN_RUN_FOLDER.search(file)) and self._text:
            return self._path, line
        return self._path.parent / file, line

    def is_from(self, location: Location, path: Path, line: int) -> bool:
        """Whether an op at `location` came from that line of that file."""
        if path == self._path and self._text:
            written = self._written[line - 1 : line]
            if written and written[0]:
                return location[:2] == written[0][0][:2]
            return location[:2] == (SOURCE_NAME, line)
        # A log may come from another machine, where the file had another folder.
        return location.line == line and Path(location.file).name == path.name
