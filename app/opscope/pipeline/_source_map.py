"""The way from a location in a stage back to the user's file."""

import functools
import re
from pathlib import Path

from opscope.mlir import VALUE, Location, LocationReader

# What the compiled text is called in locations. A short, fixed name keeps dumps small
# and makes two runs of one kernel comparable.
SOURCE_NAME = "source.mlir"

# bishengir-compile makes the name of its input absolute.
_COMPILED = re.compile(rf"(?:.*/step-\d+/)?{re.escape(SOURCE_NAME)}")
_VALUE = re.compile(VALUE)


class SourceMap:
    """Links locations and lines of the compiled text.

    A source that has locations of its own, as Triton's output does, passes those on in
    place of its line numbers. Those in the user's Python stand; others are traced back
    to the lines that carry them. If the text was made from a Python file, its own lines
    mean nothing to the user, and stand for the nearest Python line.
    """

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._text = text

    @functools.cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    @functools.cached_property
    def _written(self) -> list[tuple[Location, ...]]:
        if " loc(" not in self._text:
            return []
        return LocationReader(self._text).of_lines(self._lines)

    @functools.cached_property
    def _carriers(self) -> dict[tuple[Path | None, int | None], int]:
        carriers: dict[tuple[Path | None, int | None], int] = {}
        for number, locations in enumerate(self._written, 1):
            for location in locations[:1] + tuple(p for p in locations if p.in_library):
                carriers.setdefault(location[:2], number)
        return carriers

    def locate(self, file: Path | str | None, line: int | None) -> tuple[Path, int]:
        path = Path(file or SOURCE_NAME)
        place = Location(path, line, None)
        is_python = path.suffix == ".py" and not place.in_library
        if not is_python and (number := self.compiled_line(place)):
            return self.of_line(number)
        return self._path.parent / path, line or 1

    def of_line(self, number: int) -> tuple[Path, int]:
        """The user's file and line for a line of the compiled text."""
        if self._path.suffix != ".py":
            return self._path, number
        nearest = [*self._written[number - 1 :: -1], *self._written[number:]]
        own = (p for places in nearest for p in places if not p.in_library)
        path, line, _ = next(own, (None, None, None))
        return self._path.parent / (path or self._path.name), line or 1

    def compiled_line(self, location: Location) -> int | None:
        """The line of the compiled text that an op at `location` came from."""
        if self._text and _COMPILED.fullmatch(str(location.path)):
            return self._carriers.get(location[:2], location.line)
        return self._carriers.get(location[:2])

    def value_at(self, location: Location) -> tuple[str, bool]:
        """The name of the value made at `location`, and whether it is an argument."""
        if not (location.line and _COMPILED.fullmatch(str(location.path))):
            return "", False
        line = "".join(self._lines[location.line - 1 : location.line])
        argument = _VALUE.match(line, (location.column or 1) - 1)
        name = argument or _VALUE.match(line.lstrip())
        return name[0] if name else "", bool(argument)

    def is_from(self, location: Location, path: Path, line: int) -> bool:
        """Whether an op at `location` came from that line of that file."""
        file = location.path or Path()
        if path == self._path and self._text and path.suffix != ".py":
            written = self._written[line - 1 : line]
            if written and written[0]:
                return location[:2] == written[0][0][:2]
            return location.line == line and bool(_COMPILED.fullmatch(str(file)))
        # A log may come from another machine, where the file had another folder.
        return location.line == line and file.name == path.name
