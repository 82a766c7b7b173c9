"""A C++ file as directives and the blocks of code between them, without comments."""

import bisect
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opscope.base import InputError, Problem, Severity
from opscope.cpp._dependencies import note_dependency

if TYPE_CHECKING:
    from opscope.cpp._headers import HeaderSearch
    from opscope.cpp._preprocessor import TranslationUnit

MAX_SOURCE_BYTES = 128 << 20

_MAX_SHARED = 256 << 10

IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
# Numbers come first, so that a digit separator does not open a character literal.
LITERAL = (
    r"""(?<=\d)'\w|R"(?P<tag>\w{0,16})\([\s\S]*?(?:\)(?P=tag)"|(?P<open>\Z))"""
    r"""|"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
)
_LITERALS = re.compile(LITERAL)
_COMMENTS = re.compile(
    rf"(?=[/\"'R])(?://(?:\\\n|[^\n])*|/\*[\s\S]*?(?:\*/|\Z)|{LITERAL})"
)
_SPLIT_WORD = re.compile(r"(\\\n)(?<=\w\\\n)(\w+)")
_FUNCTION_END = re.compile(r"\n(?= {0,4}\})")
_DIRECTIVE = re.compile(r"^[ \t\f\v]*#[ \t]*(\w*)(.*)", re.MULTILINE)

# Marks a line break that does not end the logical line, so that lines can be counted.
SPLICE = "\v"


class SourceLine(NamedTuple):
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path.name}:{self.line}"

    def problem(self, severity: Severity, rule: str, message: str) -> Problem:
        return Problem(severity, message, self.path, self.line, rule=rule)


@dataclass(frozen=True)
class Directive:
    name: str
    text: str
    place: SourceLine


@dataclass(frozen=True, eq=False)
class CodeBlock:
    text: str
    place: SourceLine

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(IDENTIFIER.findall(self.text))

    @cached_property
    def open_parentheses(self) -> int:
        return open_parentheses(self.text)

    @cached_property
    def pieces(self) -> tuple["CodeBlock", ...]:
        """Cut after each function, so that most of a block can be passed over."""
        pieces, line = [], self.place.line
        for text in _FUNCTION_END.split(self.text):
            pieces.append(CodeBlock(text, SourceLine(self.place.path, line)))
            line += count_lines(text) + 1
        return tuple(pieces)

    def first(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Remembered, as each variant asks again."""
        if pattern not in self._firsts:
            self._firsts[pattern] = pattern.search(self.text)
        return self._firsts[pattern]

    @cached_property
    def _firsts(self) -> dict[re.Pattern[str], re.Match[str] | None]:
        return {}

    def place_of(self, offset: int) -> SourceLine:
        before = bisect.bisect_left(self._line_ends, offset)
        return SourceLine(self.place.path, self.place.line + before)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [end.start() for end in re.finditer(f"[\n{SPLICE}]", self.text)]


def count_lines(text: str) -> int:
    return text.count("\n") + text.count(SPLICE)


def open_parentheses(text: str) -> int:
    if '"' in text or "'" in text:
        text = _LITERALS.sub("", text)
    return text.count("(") - text.count(")")


def read_source(path: Path, max_bytes: int = MAX_SOURCE_BYTES) -> str:
    """Like a compiler, this accepts any bytes in comments: GBK is common there."""
    note_dependency(path)
    try:
        if not path.is_file():
            reason = "not a file" if path.exists() else "No such file or directory"
            raise InputError(f"cannot be read: {reason}", path)
        if path.stat().st_size > max_bytes:
            raise InputError(f"larger than the limit of {max_bytes:,} bytes", path)
        text = path.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    if "\0" in text:
        raise InputError("not C++ text (it holds zero bytes); save it as UTF-8", path)
    return text


def split_source(text: str, path: Path) -> tuple[Directive | CodeBlock, ...]:
    def blank(match: re.Match[str]) -> str:
        found = match.group()
        comment = found[0] == "/"
        if match["open"] is not None or (
            found[:2] == "/*" and not found[2:].endswith("*/")
        ):
            line = text.count("\n", 0, match.start()) + 1
            what = "comment" if comment else "raw string"
            raise InputError(f"this {what} is never closed", path, line)
        return " " + SPLICE * found.count("\n") if comment else found

    text = text.replace(SPLICE, " ").replace("\xa0", " ")
    code = _SPLIT_WORD.sub(r"\2\1", _COMMENTS.sub(blank, text))
    code = re.sub(r"\\[ \t]*\n", SPLICE, code)
    parts: list[Directive | CodeBlock] = []
    line, start = 1, 0
    for match in _DIRECTIVE.finditer(code):
        before = code[start : match.start()]
        if before.strip():
            parts.append(CodeBlock(before, SourceLine(path, line)))
        line += count_lines(before)
        own = line + code.count(SPLICE, match.start(), match.start(1))
        parts.append(Directive(match[1], match[2].strip(" \t"), SourceLine(path, own)))
        line += match.group().count(SPLICE)
        start = match.end()
    if code[start:].strip():
        parts.append(CodeBlock(code[start:], SourceLine(path, line)))
    return tuple(parts)


# A repository's operators have many headers in common.
_split_shared = functools.lru_cache(maxsize=256)(split_source)


class SourceCache:
    """Each file is read once, however many passes and SoCs need it.

    `unsaved` holds the text of files that are being edited. If it `shares_passes`,
    one pass serves all defines that it did not consult, so only the latest is valid.
    """

    def __init__(
        self, unsaved: Mapping[Path, str] | None = None, *, shares_passes: bool = False
    ) -> None:
        self.shares_passes = shares_passes
        self.searches: dict[object, HeaderSearch] = {}
        self.passes: dict[object, list[TranslationUnit]] = {}
        self._unsaved = unsaved or {}
        self._parts: dict[Path, tuple[Directive | CodeBlock, ...]] = {}
        self._lines: dict[Path, list[str]] = {}

    def parts(self, path: Path) -> tuple[Directive | CodeBlock, ...]:
        if path not in self._parts:
            text = self.text(path)
            split = _split_shared if len(text) <= _MAX_SHARED else split_source
            self._parts[path] = split(text, path)
        return self._parts[path]

    def line(self, place: SourceLine) -> str:
        """As it is written, comments included."""
        if place.path not in self._lines:
            self._lines[place.path] = self.text(place.path).split("\n")
        return "".join(self._lines[place.path][place.line - 1 : place.line])

    def text(self, path: Path) -> str:
        return self._unsaved[path] if path in self._unsaved else read_source(path)
