"""Splitting a log into IR dumps and the other output between them."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from opscope.base import InputError
from opscope.mlir import MODULE, STRING, Unit, find_bytes, unit_of, unquote
from opscope.pipeline._dump_text import decode
from opscope.pipeline._snapshots import FileSpan

MAX_DUMP_BYTES = 256 << 20
# Small enough to stay in the CPU's cache and to hold the GIL only briefly.
BLOCK_BYTES = 1 << 20

MARK = b" IR Dump "
_MAX_HEADER_BYTES = 1 << 16
_NAMING_BYTES = 128  # of a dump's start, which mostly tell whose it is
_MAX_LATEST_BYTES = 32 << 20
_NO_BODY = (b"", None)
_OPENINGS = (b"// -----//", b"// ***", b"***")
_HEADER = re.compile(r" IR Dump (Before|After) (.+) (?://----- //|\*\*\*)")
_ANCHOR = re.compile(r" \('[^']+' operation(?:: @(.+))?\)$")
_PASS = re.compile(
    r"(?P<title>.*?)(?P<failed> Failed)?"
    r"(?: \((?P<argument>[^()\s]*)\)|: (?P<name>[\w.-]*)(?P<options>\{.*\})?)?"
    r"(?P<failed_last> Failed)?"
)
_OP_LINE = re.compile(rb'\n((?:"?[a-zA-Z_]\w*\.[\w$.]+[ ("]|module\b|func\b).*\n)')
_TRAILER = re.compile(rb"(?>[#!][\w$-]+ = .*\n)*+(?:\s*(\{-#))?")
_NEXT_HEADER = re.compile(rb"\s*+(// -----//)( IR Dump .*+\n)")  # the usual style
_ALIAS = re.compile(rb"^(#loc\d*) = |(#loc\d*)\b", re.M)


@dataclass(frozen=True, slots=True)
class DumpHeader:
    after: bool
    title: str
    pass_name: str
    options: str = ""
    failed: bool = False
    module_scope: bool = False
    function: str = ""


@dataclass(slots=True, eq=False)
class PassDump:
    """`body` is None if the dump was cut short, and `unit` None for a whole module."""

    header: DumpHeader
    path: Path
    start: int
    body: bytes | None
    unit: Unit | None

    @property
    def span(self) -> FileSpan:
        return FileSpan(self.path, self.start, self.start + len(self.body or b""))


@functools.lru_cache(maxsize=1 << 14)
def parse_header(line: bytes) -> DumpHeader | None:
    """Read a header from `MARK` on, in the style of any MLIR release."""
    match = _HEADER.fullmatch(decode(line).rstrip())
    if not match:
        return None
    anchor = _ANCHOR.search(match[2])
    named = _PASS.fullmatch(match[2][: anchor.start()] if anchor else match[2])
    if not named:
        return None
    return DumpHeader(
        after=match[1] == "After",
        title=named["title"],
        pass_name=named["argument"] or named["name"] or named["title"],
        options=named["options"] or "",
        failed=bool(named["failed"] or named["failed_last"]),
        module_scope=anchor is not None,
        function=unquote(anchor[1] or "") if anchor else "",
    )


def find_header(data: bytes, at: int) -> tuple[DumpHeader, int, int] | None:
    """The next whole header, with where it starts and where its dump starts."""
    while (mark := find_bytes(data, MARK, at)) >= 0:
        end = data.find(b"\n", mark, mark + _MAX_HEADER_BYTES) + 1
        for opening in _OPENINGS:
            if end and data.endswith(opening, 0, mark):
                if header := parse_header(data[mark:end]):
                    return header, mark - len(opening), end
                break
        at = mark + len(MARK)
    return None


class DumpScanner:
    """Reads a log in blocks, and can be asked again as the log grows."""

    def __init__(self, path: Path, max_dump_bytes: int | None = None) -> None:
        self.path = path
        self._limit = max_dump_bytes or MAX_DUMP_BYTES
        self.offset = 0
        self.unfinished: DumpHeader | None = None  # seen, but its dump may still grow
        # Each op's latest dump, by its first bytes.
        self._latest: dict[bytes, tuple[bytes, Unit | None]] = {}
        self._latest_bytes = 0

    def blocks(self, *, final: bool) -> Iterator[list[PassDump | bytes]]:
        """Dumps and other output in order. With `final`, the log's end ends a dump."""
        size = BLOCK_BYTES
        with self.path.open("rb", buffering=0) as file:
            while True:
                file.seek(self.offset)
                data = file.read(size)
                at_end = len(data) < size
                items, used = self._split(data, final and at_end)
                self.offset += used
                yield items
                if at_end:
                    return
                if len(items) < 4:  # else much of each block would be read twice
                    size = min(size * 2 if used == 0 else size, self._limit + 1)
                if used == 0 and len(data) > self._limit:
                    raise InputError(
                        f"the dump at byte {self.offset:,} is larger than the limit "
                        f"of {self._limit >> 20} MB; print it again with "
                        "--mlir-elide-elementsattrs-if-larger=64",
                        self.path,
                    )

    def _split(self, data: bytes, final: bool) -> tuple[list[PassDump | bytes], int]:
        found = find_header(data, 0)
        if not found:
            used = len(data) if final else data.rfind(b"\n") + 1
            return [data[:used]], used
        items: list[PassDump | bytes] = [data[: found[1]]] if found[1] else []
        path, offset, latest = self.path, self.offset, self._latest.get
        while True:
            header, header_start, start = found
            # Most passes change nothing: one memcmp then replaces all searching.
            body, unit = latest(data[start : start + _NAMING_BYTES], _NO_BODY)
            if (
                body
                and data.startswith(body, start)
                and (after := _NEXT_HEADER.match(data, start + len(body)))
                and (following := parse_header(after[2]))
            ):
                found, other = (following, after.start(1), after.end()), b""
            else:
                found = find_header(data, start)
                if not found and not final:
                    self.unfinished = header
                    return items, header_start
                limit = found[1] if found else len(data)
                read = _read_body(data, start, limit, last=not found)
                body, unit = read or _NO_BODY
                self._remember(body, unit)
                other = data[start + len(body) : limit].strip()
            unit = None if header.module_scope else unit
            items.append(PassDump(header, path, offset + start, body or None, unit))
            if other:
                items.append(other + b"\n")
            if not found:
                self.unfinished = None
                return items, len(data)

    def _remember(self, body: bytes, unit: Unit | None) -> None:
        if self._latest_bytes > _MAX_LATEST_BYTES:
            self._latest.clear()
            self._latest_bytes = 0
        key = body[:_NAMING_BYTES]
        self._latest_bytes += len(body) - len(self._latest.get(key, _NO_BODY)[0])
        self._latest[key] = body, unit


def _read_body(
    data: bytes, start: int, limit: int, *, last: bool
) -> tuple[bytes, Unit | None] | None:
    """The one op that a dump prints, with its aliases and resources."""
    if last and not data.endswith(b"\n"):
        data, limit = data + b"\n", limit + 1
    first = _OP_LINE.search(data, start - 1, limit)
    if not first:
        return None
    end = first.end()
    opened = False
    while data[max(end - 4, start) : end].rstrip().endswith(b"{"):
        closer = find_bytes(data, b"\n}", end - 1, limit)
        if closer < 0:
            return None
        opened = True
        end = data.find(b"\n", closer + 1, limit) + 1 or limit
    if not opened and _is_cut(first[1]):
        return None
    trailer = _TRAILER.match(data, end, limit)
    assert trailer
    end = trailer.end()
    if trailer[1]:
        closer = data.find(b"\n#-}", end, limit)
        if closer < 0:
            return None
        end = data.find(b"\n", closer + 1, limit) + 1 or limit
    body = data[start:end]
    if last and end == limit and not (opened and _has_all_locations(body)):
        return None
    return body, _named_unit(first[1][:_MAX_HEADER_BYTES])


@functools.lru_cache(maxsize=16)  # an op's first line outlasts most passes
def _named_unit(line: bytes) -> Unit | None:
    unit = unit_of(decode(line))
    return None if unit is None or unit.op == MODULE else unit


def _is_cut(line: bytes) -> bool:
    """Of an op's only line, whose end an editor or other output may have added."""
    code = re.sub(STRING, "", decode(line))
    unclosed = any(code.count(a) != code.count(b) for a, b in ("()", "{}"))
    return unclosed or '"' in code or code.startswith("module")


def _has_all_locations(body: bytes) -> bool:
    """Location aliases follow the op, so a log can be cut after its last brace."""
    pairs = _ALIAS.findall(body)
    missing = {used for _, used in pairs if used} - {defined for defined, _ in pairs}
    last_line = body[body.rfind(b"\n", 0, -1) + 1 :].rstrip()
    return not missing and last_line.endswith((b"}", b")"))
