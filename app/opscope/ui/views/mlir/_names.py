"""SSA values and symbols in MLIR text, which need not be valid at the moment.

MLIR lets no definition shadow another, so a use belongs to the nearest definition
above it. That needs no knowledge of any op's custom syntax for regions.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from opscope.mlir import COMMENT, STRING, SUFFIX, SYMBOL, VALUE

_NAME = re.compile(f"[%^@#!]{SUFFIX}(?<![.-])|@{STRING}")
_VALUE = re.compile(VALUE)
_FUNCTION = re.compile(rf'\.func(?:\s[^\n@"]*({SYMBOL})|"\()')
_SYMBOL_NAME = re.compile(f"sym_name = ({STRING})")
_NOT_CODE = re.compile(f"@?{STRING}|{COMMENT}")
_RESULTS = re.compile(r"[%\w$.:,\s-]*")  # what may precede a result on its line
_REST_OF_LIST = rf"(?::\d+)?(?:\s*,\s*{VALUE}(?::\d+)?)*\s*"
_ASSIGNED = re.compile(_REST_OF_LIST + "=")
# A loop's own values: `%i = %lower`, `(%i, %j) in (...)` or `(%i, %j) = (...)`.
_BOUND = re.compile(rf"\s*=(?!=)|{_REST_OF_LIST}\)\s*(?:in\b|=\s*\()")
_TYPED = re.compile(r"\s*:")
# Before an argument: a function's name, a block's label, or a region's bare list.
_ARGUMENT_LIST = re.compile(rf"(?:{SYMBOL}|\^{SUFFIX}|[\])]\s*|^\s*)\s*\Z")
_DEFINES_SYMBOL = re.compile(
    r"(?:\.func|module|global|executable|\.export|\.variant)\b[^@=]*\Z"
)
_WINDOW = 4000  # characters of a line that are looked at around a name


@dataclass(frozen=True)
class Occurrences:
    """Offsets of one name in the text; `all` includes the definition."""

    name: str
    definition: int | None
    all: tuple[int, ...]


def outline(text: str) -> list[tuple[str, int]]:
    """Each function's name and line."""
    entries, line, counted = [], 1, 0
    for match in _FUNCTION.finditer(text):
        if _starts_function(text, match.start()):
            generic = _SYMBOL_NAME.search(text, match.end(), match.end() + _WINDOW)
            name = match[1] or (f"@{generic[1][1:-1]}" if generic else "(function)")
            line += text.count("\n", counted, match.start())
            counted = match.start()
            entries.append((name, line))
    return entries


def occurrences(text: str, offset: int, limit: int = 1000) -> Occurrences | None:
    """Of the name at `offset`; at most `limit` on each side."""
    start = _line_start(text, offset)
    here = next(
        (
            match
            for match in _NAME.finditer(text, start, offset + 200)
            if match.start() <= offset <= match.end()
        ),
        None,
    )
    if here is None or not _is_code(text, here.start()):
        return None
    name, at = here[0], here.start()
    local = name[0] in "%^"
    first, last = _function_around(text, at) if local else (0, len(text))
    if name[0] != "%":
        found = tuple(itertools.islice(_forwards(text, name, first, last), 2 * limit))
        defining = (p for p in found if _defines(text, name, p))
        return Occurrences(name, next(defining, None), found)

    definition = next(
        (p for p in _backwards(text, name, first, at) if _defines(text, name, p)), None
    )
    above = _backwards(text, name, first if definition is None else definition, at)
    below = itertools.takewhile(
        lambda p: not _defines(text, name, p), _forwards(text, name, at + 1, last)
    )
    near = (*itertools.islice(above, limit), *itertools.islice(below, limit))
    return Occurrences(name, definition, tuple(sorted(near)))


def values_in_scope(above: str) -> list[str]:
    """The values named in the function that `above` ends in, nearest first."""
    first = _function_around(above, len(above))[0]
    return list(dict.fromkeys(reversed(_VALUE.findall(above, first))))


def _function_around(text: str, offset: int) -> tuple[int, int]:
    first = offset
    while (first := text.rfind(".func", 0, first)) > 0 and not _starts_function(
        text, first
    ):
        pass
    last = offset
    while (last := text.find(".func", last + 1)) > 0 and not _starts_function(
        text, last
    ):
        pass
    return max(first, 0), last if last > 0 else len(text)


def _starts_function(text: str, dot: int) -> bool:
    start = _line_start(text, dot)
    return (
        re.fullmatch(r'(?:[^"/]*\s)?"?\w+\.func[\s"]', text[start : dot + 6])
        is not None
    )


def _forwards(text: str, name: str, first: int, last: int) -> Iterator[int]:
    while (at := text.find(name, first, last)) >= 0:
        if _is_whole(text, name, at):
            yield at
        first = at + 1


def _backwards(text: str, name: str, first: int, last: int) -> Iterator[int]:
    """From the one at `last` upwards."""
    while (at := text.rfind(name, first, last + len(name))) >= 0:
        if _is_whole(text, name, at):
            yield at
        last = at - 1


def _is_whole(text: str, name: str, at: int) -> bool:
    match = _NAME.match(text, at)
    return match is not None and match[0] == name and _is_code(text, at)


def _line_start(text: str, offset: int) -> int:
    earliest = max(0, offset - _WINDOW)
    return max(earliest, text.rfind("\n", earliest, offset) + 1)


def _is_code(text: str, offset: int) -> bool:
    """Whether `offset` is outside strings and comments."""
    start = _line_start(text, offset)
    if '"' not in (before := text[start:offset]):
        return "//" not in before
    for match in _NOT_CODE.finditer(text, start, offset + _WINDOW):
        if match.end() > offset:
            return match.start() >= offset
    return True


def _defines(text: str, name: str, at: int) -> bool:
    end = at + len(name)
    before = text[_line_start(text, at) : at]
    if name[0] == "@":
        return _DEFINES_SYMBOL.search(before) is not None
    if name[0] != "%":  # a block label or an alias
        return not before.strip() and text[end : end + 4].lstrip()[:1] in (
            "(",
            ":",
            "=",
        )
    if _BOUND.match(text, end) or (
        _RESULTS.fullmatch(before) and _ASSIGNED.match(text, end)
    ):
        return True
    if not _TYPED.match(text, end) or (opening := _open_parenthesis(text, at)) is None:
        return False
    head = text[_line_start(text, opening) : opening]
    # `cf.br ^bb1(%x : i32)` passes a value where the label `^bb1(%x: i32):` takes one.
    passes = "^" in head and not head.lstrip().startswith("^")
    return not passes and _ARGUMENT_LIST.search(head[-300:]) is not None


def _open_parenthesis(text: str, at: int) -> int | None:
    """The unclosed parenthesis to the left, unless a finished statement comes first."""
    depth, start = 0, max(0, at - 10 * _WINDOW)
    line = text.rfind("\n", start, at) + 1
    while line > start and text[start:line].rstrip()[-1:] in (",", "("):
        line = text.rfind("\n", start, line - 1) + 1
    for match in reversed(
        list(re.compile("[()]").finditer(text, max(line, start), at))
    ):
        depth += 1 if match[0] == ")" else -1
        if depth < 0:
            return match.start()
    return None
