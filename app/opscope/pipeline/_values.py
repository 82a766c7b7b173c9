"""Separating what a line says from the names that its values happen to have."""

import re
from collections.abc import Sequence

# A string is matched too, so that a "%d" in it is not taken for a value.
NAME = re.compile(r'([%^][\w$.-]+|"(?:[^"\\\n]++|\\.)*+")')
_NAME_OUTSIDE_STRINGS = re.compile(r"([%^][\w$.-]+)")
_NAME_IN_STRING = re.compile(r'^[^"\n]*+(?:"[^"%^\n]*+"[^"\n]*+)*+"[^"\n]*?[%^]', re.M)
HOLE = "\0"


class Values:
    """Every mention of an SSA value or a block, resolved to what it refers to.

    The printer reuses names in sibling regions, so a name alone identifies nothing.
    """

    def __init__(self, lines: Sequence[str]) -> None:
        masked, self.names = _mask("\n".join(lines).replace(HOLE, "\\00"))
        self.masked = masked.split("\n") if lines else []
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
        for line in self.masked:
            code = line.lstrip()
            first = code[:1]
            if first == "}" and len(scopes) > 1:
                for name in scopes.pop():
                    visible.pop(name, None)
            start, end = at, at + code.count(HOLE)
            defined = []
            opens = code.endswith("{")
            if first == HOLE:
                is_label = names[at][0] == "^"
                count = code.count(HOLE, 0, None if is_label else code.find(" = ") + 1)
                for at in range(start, start + count):
                    name = names[at]
                    value = visible.get(name)
                    if value is None or value in origins:  # else it was used early
                        value = visible[name] = at
                        scopes[-1].append(name)
                    origins[value] = hash(code) + at - start
                    defined.append(value)
                    ids.append(value)
                at = start + count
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


def _mask(text: str) -> tuple[str, list[str]]:
    if '"' not in text or not _NAME_IN_STRING.search(text):
        pieces = _NAME_OUTSIDE_STRINGS.split(text)
        return HOLE.join(pieces[::2]), pieces[1::2]
    masked = NAME.sub(lambda m: m[0] if m[0][0] == '"' else HOLE, text)
    return masked, [name for name in NAME.findall(text) if name[0] != '"']
