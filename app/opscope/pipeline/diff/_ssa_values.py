"""Separating what a line says from the names that its values happen to have."""

import functools
import re
from collections.abc import Sequence

from opscope.mlir import STRING, SUFFIX

# A string is matched too, so that a "%d" in it is not taken for a value.
NAME = re.compile(f"([%^]{SUFFIX}+|{STRING})", re.ASCII)
_NAME_OUTSIDE_STRINGS = re.compile(f"([%^]{SUFFIX}+)", re.ASCII)
_NAME_IN_STRING = re.compile(r'^[^"\n]*+(?>"[^"%^\n]*+"[^"\n]*+)*+"[^"\n]*?[%^]', re.M)
HOLE = "\0"
_LABEL = re.compile(rf"{HOLE}(?:\(|:(?!\d))")  # but %0:2 is a pair of results
_CHUNK_LINES = 2000  # one regex call holds the GIL throughout


class SsaValues:
    """Every mention of an SSA value or a block, resolved to what it refers to.

    The printer reuses names in sibling regions, so a name alone identifies nothing.
    """

    def __init__(self, lines: Sequence[str]) -> None:
        self.masked: list[str] = []  # without indentation, as well as names
        self.names: list[str] = []
        for at in range(0, len(lines), _CHUNK_LINES):
            chunk = "\n".join(lines[at : at + _CHUNK_LINES])
            masked, names = _mask(chunk.replace(HOLE, "\\00"))
            self.masked += map(str.lstrip, masked.split("\n"))
            self.names += names
        self.starts = [0]  # each line's mentions are starts[line]:starts[line + 1]
        self.ids: list[int] = []  # per mention, the number of the value's first one
        self.definitions: list[list[int]] = []  # per line, the ids that it defines
        self.origins: dict[int, int] = {}  # per id, a hash of what defines it
        self._resolve()

    def _resolve(self) -> None:
        names, ids, origins = self.names, self.ids, self.origins
        visible: dict[str, int] = {}
        scopes: list[list[str]] = [[]]
        at = 0
        for closes, opens, mentions, results, digest in map(
            functools.cache(_outline), self.masked
        ):
            if closes and len(scopes) > 1:
                for name in scopes.pop():
                    visible.pop(name, None)
            end = at + mentions
            defined = []
            for origin in range(digest, digest + results):
                name = names[at]
                value = visible.get(name)
                if value is None or value in origins:  # else it was used early
                    value = visible[name] = at
                    scopes[-1].append(name)
                origins[value] = origin
                defined.append(value)
                ids.append(value)
                at += 1
            if opens:
                scopes.append([])
            for name in names[at:end]:
                value = visible.get(name)
                if value is None:
                    value = visible[name] = len(ids)
                    scopes[-1].append(name)
                    if opens:  # a region's argument
                        origins[value] = len(defined)
                        defined.append(value)
                ids.append(value)
            at = end
            self.starts.append(end)
            self.definitions.append(defined)

    def fingerprints(self) -> list[int]:
        """Per line, a hash of its masked text and of what defines its operands."""
        origins = list(map(self.origins.get, self.ids))
        spans = zip(self.masked, self.starts, self.starts[1:], strict=False)
        return [hash((line, *origins[start:end])) for line, start, end in spans]


def _outline(code: str) -> tuple[bool, bool, int, int, int]:
    """Whether a line ends and starts a region; its mentions and results; a hash."""
    results = 0
    if code.startswith(HOLE):
        is_label = _LABEL.match(code)
        results = code.count(HOLE, 0, None if is_label else code.find(" = ") + 1)
    return (
        code.startswith("}"),
        code.endswith("{"),
        code.count(HOLE),
        results,
        hash(code),
    )


def _mask(text: str) -> tuple[str, list[str]]:
    if '"' not in text or not _NAME_IN_STRING.search(text):
        pieces = _NAME_OUTSIDE_STRINGS.split(text)
        return HOLE.join(pieces[::2]), pieces[1::2]
    masked = NAME.sub(lambda m: m[0] if m[0][0] == '"' else HOLE, text)
    return masked, [name for name in NAME.findall(text) if name[0] != '"']
