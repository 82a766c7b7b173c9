"""The ``#name = ...`` and ``!name = ...`` definitions of printed IR."""

import functools
import os
import re

from opscope.mlir._annotations import strip_locations
from opscope.mlir._substrings import find

# Patterns that cross whole stages start with a literal, which re finds much faster.
_ALIAS_DEFINITION = re.compile(r"\n([#!][\w$-]+) = (.*)")
MAX_ALIAS_LENGTH = 4000


def split_aliases(text: str) -> tuple[dict[str, str], str]:
    """The ``#name = ...`` and ``!name = ...`` definitions, and the rest of the text."""
    # Mostly all stand before the op, which can then be passed over.
    end = find(text, "\n ")
    if end < 0 or find(text, "\n#", end) >= 0 or find(text, "\n!", end) >= 0:
        end = len(text)
    pieces = _ALIAS_DEFINITION.split("\n" + text[:end])
    if len(pieces) == 1:
        return {}, text
    rest = "".join([*pieces[::3], text[end:]])[1:]
    return dict(zip(pieces[1::3], pieces[2::3], strict=True)), rest


def inline_aliases(text: str) -> str:
    """The text without locations and aliases, whose numbers change with any edit.

    An alias too long to be worth repeating keeps its name and its definition.
    """
    aliases, body = split_aliases(text)
    body = strip_locations(body)
    if not aliases:
        return body
    inlined: dict[str, str] = {}
    kept = []
    for name, definition in aliases.items():
        if not definition.startswith("loc("):
            nests = "#" in definition or "!" in definition
            value = _replace_aliases(definition, inlined) if nests else definition
            if len(value) > MAX_ALIAS_LENGTH:
                kept.append(f"{name} = {value}\n")
            else:
                inlined[name] = value
    return "".join(kept) + _replace_aliases(body, inlined)


def _replace_aliases(text: str, values: dict[str, str]) -> str:
    if not values:
        return text
    for sigil in "#!":
        if sigil in text and (names := [n for n in values if n[0] == sigil]):
            stem = os.path.commonprefix(names)  # noqa: RUF071
            pieces = _alias_uses(stem).split(text)
            quotes = 0  # before a use on its line; the printer escapes one as \22
            for use in range(1, len(pieces), 2):
                before = pieces[use - 1]
                if quotes or '"' in before:
                    line = before.rfind("\n") + 1
                    quotes = (0 if line else quotes) + before.count('"', line)
                if quotes % 2 == 0:
                    pieces[use] = values.get(pieces[use], pieces[use])
            text = "".join(pieces)
    return text


@functools.lru_cache(maxsize=64)
def _alias_uses(stem: str) -> re.Pattern[str]:
    return re.compile(rf"({re.escape(stem)}[\w$-]*+)(?![.<])")
