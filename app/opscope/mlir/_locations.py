"""Which place in which file an op came from."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from opscope.mlir._aliases import split_aliases
from opscope.mlir._annotations import location_spans
from opscope.mlir._lexer import STRING, SUFFIX, op_name, unquote

_PART = re.compile(rf"({STRING})(?::(\d{{1,9}})(?::(\d{{1,9}}))?)?|(#{SUFFIX})")
_MAX_ALIAS_DEPTH = 100
_LIBRARY = re.compile(
    r"^<|(?:^|/)(?:triton(?:_patch)?/(?:language|runtime|backends)|opscope_npu)/"
    r"|(?:^|/)torch/(?:nn|fx|_\w+)/|-packages/torch/"
)


class Location(NamedTuple):
    """In the order of `OpscopeError`'s arguments. Counted from 1; None if unknown."""

    path: Path | None
    line: int | None
    column: int | None

    @property
    def in_library(self) -> bool:
        """Whether it is in Triton's or PyTorch's own code, as ``tl.sum`` is."""
        return bool(_LIBRARY.search(str(self.path)))


UNKNOWN = Location(None, None, None)


@functools.lru_cache(maxsize=256)
def _path(literal: str) -> Path:
    return Path(unquote(literal))


class LocationReader:
    """Resolves fused, named and call-site locations to the places that they name."""

    def __init__(self, text: str = "") -> None:
        self._aliases = split_aliases(text)[0]
        self._known: dict[str, tuple[Location, ...]] = {}

    def read(self, location: str, depth: int = 0) -> tuple[Location, ...]:
        """The places in a ``loc(...)``, innermost call first and libraries last."""
        if location not in self._known:
            self._known[location] = ()  # ends a cycle of aliases
            found: list[Location] = []
            for file, line, column, alias in _PART.findall(location):
                if alias and depth < _MAX_ALIAS_DEPTH:
                    found += self.read(self._aliases.get(alias, ""), depth + 1)
                elif line and int(line):
                    place = _path(file), int(line), int(column or 0) or None
                    found.append(Location(*place))
            if len(found) > 1:
                found.sort(key=lambda place: place.in_library)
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
        known = self._known.get(code[code.rfind(" loc(") + 1 :])
        if known is not None:
            return known
        spans = list(location_spans(code))
        if spans and spans[-1][1] == len(code):
            return self.read(code[spans[-1][0] :])
        return ()
