"""The little of MLIR's printed form that is the same in every dialect.

Stages come from any compiler and may be invalid, so they are not parsed. The printer
puts one op on a line and indents regions, which is enough to work with lines.
"""

import functools
import io
import itertools
import os
import re
from collections.abc import Iterator
from typing import AnyStr

from opscope.pipeline._search import find

STRING = r'"(?>[^"\\\n]++|\\.)*+"'
SYMBOL = rf"@(?:[\w$.-]+|{STRING})"
VALUE = r"%[\w$.-]+"

# Patterns that cross whole stages start with a literal, which re finds much faster.
_ALIAS_DEFINITION = re.compile(r"\n([#!][\w$-]+) = (.*)")
_SIMPLE_LOCATION = re.compile(rf" loc\((?:#loc\d*|unknown|{STRING}:\d+:\d+)\)")
_LOCATION_START = re.compile(rf"{STRING}| loc\(")
_PARENTHESIS = re.compile(rf"{STRING}|[()]")
_RESULTS = r"%[^=\n\"]*+= "
_OP = re.compile(
    rf'^[ \t]*+(?:{_RESULTS}"?([a-zA-Z_][\w$.]*+)'
    rf'|"?([a-zA-Z_]\w*+\.[\w$.]++(?!<| =)|(?:module|return|call|func)\b(?! =)))',
    re.M,
)
_OPS_WITHOUT_DIALECT = {
    "module": "builtin.module",
    "unrealized_conversion_cast": "builtin.unrealized_conversion_cast",
    "func": "func.func",
    "return": "func.return",
    "call": "func.call",
    "call_indirect": "func.call_indirect",
    "constant": "func.constant",
}
_SKIPPED_LINE = re.compile(rb"#loc|[A-Z0-9\[<*=\r\n]")
_LINE_END = re.compile("\r\r?\n")  # doubled by a pipe in text mode on Windows
MAX_ALIAS_LENGTH = 4000


def op_name(line: str) -> str | None:
    """The op that starts on this line, with its dialect."""
    match = _OP.match(line)
    return _full_name(match[1] or match[2]) if match else None


def op_names(text: str) -> Iterator[str]:
    return (_full_name(first or second) for first, second in _OP.findall(text))


def _full_name(name: str) -> str:
    return _OPS_WITHOUT_DIALECT.get(name, name)


def unquote(name: str) -> str:
    """The text of a string literal; anything else is returned as it is."""
    if not name.startswith('"'):
        return name
    raw = re.sub(
        rb"\\([0-9A-Fa-f]{2})|\\(.)",
        lambda m: bytes.fromhex(m[1].decode()) if m[1] else m[2],
        name[1:-1].encode(),
    )
    return raw.decode("utf-8", "replace")


def location_spans(line: str) -> Iterator[tuple[int, int]]:
    """Where each `` loc(...)`` is, its leading space included."""
    at = 0
    while match := _LOCATION_START.search(line, at):
        at = match.end()
        if match[0] == " loc(":
            depth = 1
            for mark in _PARENTHESIS.finditer(line, at):
                depth += {"(": 1, ")": -1}.get(mark[0], 0)
                if depth == 0:
                    at = mark.end()
                    yield match.start(), at
                    break
            else:
                return


def strip_locations(text: str) -> str:
    """Remove ``loc(...)`` from ops and arguments. No line is added or removed."""
    if find(text, " loc(") < 0:
        return text
    text = _SIMPLE_LOCATION.sub("", text)
    if find(text, " loc(") < 0:
        return text
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if " loc(" in line:
            edges = [0, *itertools.chain(*location_spans(line)), len(line)]
            kept = zip(edges[::2], edges[1::2], strict=True)
            lines[number] = "".join(line[start:end] for start, end in kept)
    return "\n".join(lines)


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


def decode(data: bytes) -> str:
    text = data.decode("utf-8", "replace")
    return _LINE_END.sub("\n", text) if "\r" in text else text
