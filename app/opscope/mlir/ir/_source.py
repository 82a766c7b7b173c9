"""The text that the user wrote, as opposed to what a tool prints for it."""

import re
from functools import cached_property
from pathlib import Path

from opscope.mlir._annotations import blank_locations
from opscope.mlir._lexer import IDENTIFIER, STRING, VALUE, unquote
from opscope.mlir._locations import UNKNOWN, Location, LocationReader
from opscope.mlir._tool_output import without_tool_output

# What the text is called while a tool reads it.
FILE_NAME = "opscope-input.mlir"

_METADATA = re.compile(r"^[ \t]*\{-#", re.MULTILINE)
# A blob starts with its alignment, in four bytes.
_RESOURCE = re.compile(rf'({IDENTIFIER}|{STRING})\s*:\s*"0x\w{{8}}([^"]*)"')
_ARGUMENT = re.compile(VALUE)
_RESULT = re.compile(rf"({VALUE})(?::(\d+))?")
_RESULT_LIST = re.compile(rf"(?:{VALUE}(?::\d+)?\s*,\s*)*{VALUE}(?::\d+)?\s*=\s*$")
_LONGEST_RESULT_LIST = 4000


def result_names(declaration: str) -> list[str]:
    """``%a, %b:2`` declares ``%a``, ``%b#0`` and ``%b#1``."""
    names = []
    for name, count in _RESULT.findall(declaration):
        names += [f"{name}#{i}" for i in range(int(count))] if count else [name]
    return names


class Source:
    """Maps the places that a tool reports back to lines, columns and names."""

    def __init__(
        self, text: str, path: Path | None, *, keep_locations: bool, first_line: int = 1
    ) -> None:
        """`first_line` is where `text` starts in a file that holds several texts."""
        self.path = path
        self._first_line = first_line
        self.has_names = not keep_locations
        self.resources: dict[str, str] = {}
        # Tools leave resources out when they print without aliases, so they are read
        # here, and the tool is spared what is often most of the file.
        text = without_tool_output(self._take_resources(text))
        self.text = text if keep_locations else blank_locations(text)
        self._located: dict[str, Location] = {}

    def _take_resources(self, text: str) -> str:
        kept: list[str] = []
        done = 0
        while (found := text.find("{-#", done)) >= 0:
            opening = _METADATA.search(text, max(text.rfind("\n", done, found), done))
            if not opening or (end := text.find("#-}", opening.end())) < 0:
                break
            start = opening.start()
            for name, data in _RESOURCE.findall(text, start, end):
                self.resources[unquote(name)] = f'"0x{data}"'
            kept += text[done:start], "\n" * text.count("\n", start, end)
            done = end + len("#-}")
        return "".join([*kept, text[done:]])

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, number: int | None) -> str:
        return self._lines[number - 1] if number and number <= len(self._lines) else ""

    def at(self, line: int, byte_column: int) -> Location:
        text, column = self.line(line), byte_column
        if not text.isascii():
            column = len(text.encode()[: column - 1].decode("utf-8", "ignore")) + 1
        return Location(self.path, line, column)

    def locate(self, annotation: str) -> Location:
        location = self._located.get(annotation)
        if location is None:
            location = next(iter(LocationReader().read(annotation)), UNKNOWN)
            file, line, column = str(location.path), *location[1:]
            if line and file == FILE_NAME:
                location = self.at(line - self._first_line + 1, column or 1)
            elif line and file.startswith(f"within split at {FILE_NAME}"):  # older MLIR
                location = self.at(line, column or 1)
            self._located[annotation] = location
        return location

    def argument_name(self, location: Location) -> str | None:
        """Tools number the values afresh, but an argument's place is its name's."""
        name = _ARGUMENT.match(self.line(location.line), (location.column or 1) - 1)
        return name[0] if name else None

    def result_names(self, location: Location) -> list[str]:
        """The names in front of the op at `location`."""
        end = (location.column or 1) - 1
        line = self.line(location.line)
        declared = _RESULT_LIST.search(line, max(end - _LONGEST_RESULT_LIST, 0), end)
        return result_names(declared[0]) if declared else []
