"""Splits an op .ini into sections and entries, as its author meant them.

The text is never rebuilt from these records. Each knows its place in the lines, so
that an edit can replace just the characters it is about.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from opscope.opinfo.ini._schema import PORT_GROUP, Key, find_key

BOM = "\ufeff"
COMMENT_MARKS = ("#", ";", "//", "；", "＃")

_NEWLINE = re.compile(r"\r\n?|\n")
_COMMENT = re.compile("|".join(COMMENT_MARKS))
_COMMENT_AFTER_SPACE = re.compile(rf"(?<=\s)(?:{_COMMENT.pattern})")
# In ``float16;float32`` the ; is a wrong separator, and hides no comment.
_COMMENT_AFTER_LIST = re.compile(rf"(?!(?<=\w)[;；][A-Za-z])(?:{_COMMENT.pattern})")
_AICPU_KEY = re.compile(r"^[ \t]*opInfo\.", re.MULTILINE)


def split_lines(text: str) -> list[str]:
    """As CANN's readers do; `str.splitlines` knows more line ends than they."""
    return _NEWLINE.split(text) if "\r" in text else text.split("\n")


def bare(line: str) -> str:
    return line.lstrip(BOM).strip()


def split_list(value: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in value.split(",")) if value else ()


class IniEntry(NamedTuple):
    """A ``group.field=value`` line. The value is ``text[start:end]``."""

    line: int
    text: str
    key: str
    group: str
    field: str
    value: str
    start: int
    end: int
    spec: Key | None

    @property
    def items(self) -> tuple[str, ...]:
        return split_list(self.value)

    @property
    def comment(self) -> str:
        return self.text[self.end :].strip()

    @property
    def key_start(self) -> int:
        return len(self.text) - len(self.text.lstrip(BOM).lstrip())

    def item_spans(self) -> Iterator[tuple[int, int]]:
        """Where each item of a list lies in the line, without the spaces around it."""
        position = self.start
        for part in self.value.split(",") if self.value else ():
            start = position + len(part) - len(part.lstrip())
            yield start, start + len(part.strip())
            position += len(part) + 1


def parse_entry(text: str, line: int, aicpu: bool) -> IniEntry | None:
    """None for a blank line, a comment, or text without ``=``."""
    left, equals, right = text.partition("=")
    key = "".join(left.lstrip(BOM).split())
    if not equals or key.startswith(COMMENT_MARKS):
        return None
    spec = find_key(key, aicpu)
    mark = _COMMENT.search(right)
    if mark and (spec is None or spec.free):
        mark = _COMMENT_AFTER_SPACE.search(right)
    elif mark and spec and spec.list:
        mark = _COMMENT_AFTER_LIST.search(right)
    if mark:
        right = right[: mark.start()]
    value = right.strip()
    start = len(left) + 1 + right.find(value)
    group, _, field = key.partition(".")
    return IniEntry(
        line, text, key, group, field, value, start, start + len(value), spec
    )


class IniSection:
    """An op's header and the lines up to the next one. Parsed on first use."""

    def __init__(self, document: "IniDocument", line: int, last_line: int) -> None:
        self.lines: Sequence[str] = document.lines
        self.line = line
        self.last_line = last_line
        self._in_aicpu_file = document.is_aicpu
        self.header = self.lines[line - 1] if line else ""
        inside = self.header.partition("[")[2].partition("]")[0]
        self.name = _COMMENT.split(inside)[0].strip()

    @property
    def own_lines(self) -> Sequence[str]:
        return self.lines[self.line - 1 : self.last_line]

    def body(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.lines[self.line : self.last_line], self.line + 1)

    @cached_property
    def is_aicpu(self) -> bool:
        if not self._in_aicpu_file:
            return False
        text = "\n".join(self.lines[self.line : self.last_line])
        return len(_AICPU_KEY.findall(text)) >= text.count(".paramType")

    @property
    def has_tbe_keys(self) -> bool:
        """Whether it has keys that Ascend C operators do not."""
        return "prebuildPattern" not in self.groups and (
            not self.groups.keys().isdisjoint(("binfile", "compute", "op"))
            or self.get("input0.needCompile") is not None
        )

    @cached_property
    def entries(self) -> tuple[IniEntry, ...]:
        aicpu = self.is_aicpu
        parsed = (parse_entry(text, line, aicpu) for line, text in self.body())
        return tuple(filter(None, parsed))

    @cached_property
    def groups(self) -> dict[str, dict[str, IniEntry]]:
        """Of a repeated key the first counts, or for AI CPU, as in CANN, the last."""
        groups: dict[str, dict[str, IniEntry]] = {}
        for entry in self.entries:
            fields = groups.setdefault(entry.group, {})
            if entry.field not in fields or self.is_aicpu:
                fields[entry.field] = entry
        return groups

    @cached_property
    def port_groups(self) -> dict[str, tuple[str, ...]]:
        """For "input" and "output", the groups such as ``input0``, by number."""
        found = filter(None, map(PORT_GROUP.fullmatch, self.groups))
        ports = sorted(found, key=lambda port: int(port[3]))
        return {
            side: tuple(port[0] for port in ports if port[2] == side)
            for side in ("input", "output")
        }

    @property
    def ports(self) -> tuple[str, ...]:
        return self.port_groups["input"] + self.port_groups["output"]

    def get(self, key: str) -> IniEntry | None:
        group, _, field = key.partition(".")
        return self.groups.get(group, {}).get(field)

    def value(self, key: str) -> str:
        entry = self.get(key)
        return entry.value if entry else ""


class IniDocument:
    """Any text is one. Lines before the first header are its `preamble`."""

    def __init__(self, text: str) -> None:
        self.lines = split_lines(text)
        self.is_aicpu = "opInfo." in text and any(map(_AICPU_KEY.match, self.lines))
        headers = [
            number
            for number, line in enumerate(self.lines, 1)
            if "[" in line and bare(line).startswith("[")
        ]
        ends = [*(line - 1 for line in headers), len(self.lines)]
        self.preamble, *self.sections = (
            IniSection(self, line, end)
            for line, end in zip([0, *headers], ends, strict=True)
        )

    def section_at(self, line: int) -> IniSection | None:
        return next((s for s in self.sections if s.line <= line <= s.last_line), None)

    @property
    def describes_ops(self) -> bool:
        """Whether any key is one of an op .ini's."""
        sections = (self.preamble, *self.sections)
        return any(entry.spec for section in sections for entry in section.entries)

    @cached_property
    def is_foreign(self) -> bool:
        """Whether it is some other kind of file, rather than one just begun."""
        marks = ("[", *COMMENT_MARKS)
        content = (text for text in map(bare, self.lines) if not text.startswith(marks))
        return not self.describes_ops and any(content)
