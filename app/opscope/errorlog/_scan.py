"""Finds the clues of one log. All of it is searched, and only parts of it are read."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

from opscope.base import Task
from opscope.errorlog._lines import CODE, Clue, clues_in, is_cann_line, plain
from opscope.errorlog._table import MESSAGE, Pattern, table
from opscope.mlir import count_bytes, find_bytes

MAX_PLACES = 200  # of one needle, each with all that is near it
MAX_CLUES = 3000  # of one pattern
AROUND_LINES = 40

_BLOCK = 1 << 18  # stays in the cache between passes
_OVERLAP = 64
_BEGINNING, _END = 2 << 20, 256 << 10  # are always read
_BEFORE, _AFTER = 16 << 10, 8 << 10
_LONGEST_LINE = 1 << 20
_SHOWN = 2000
_CODE = re.compile(CODE.encode())


class Scan:
    """`is_thinned` if some needle was in more places than were read."""

    def __init__(self, file: IO[bytes], log: int, task: Task) -> None:
        self._file, self._log, self._task = file, log, task
        self._size = file.seek(0, os.SEEK_END)
        self._lines_before = [0]  # each block
        self.clues: list[Clue] = []
        self._kept: Counter[str] = Counter()
        self.suspect: Clue | None = None
        self.is_thinned = self.has_nuls = self.is_known = False
        self.is_empty = True
        spans = [(0, _BEGINNING)]
        if self._size > _BEGINNING:
            spans += sorted((at - _BEFORE, at + _AFTER) for at in self._search())
            spans.append((self._size - _END, self._size))
        done = 0
        for start, end in _merged(spans):
            if end > done:
                done = self._read(max(start, done), end, is_at_line=start <= done)

    def around(self, clue: Clue) -> Iterator[tuple[int, str]]:
        """The lines before and after a clue, with their numbers."""
        start = self._file.seek(max(clue.offset - _BEFORE, 0))
        before = self._file.read(clue.offset - start).split(b"\n")[bool(start) : -1]
        before = before[-AROUND_LINES:]
        after = [self._file.readline(_LONGEST_LINE).removesuffix(b"\n")]
        rest = self._file.read(_BEFORE)
        after += rest.split(b"\n")[: -1 if len(rest) == _BEFORE else None][
            :AROUND_LINES
        ]
        if not after[-1]:
            after.pop()
        for number, line in enumerate(before + after, clue.line - len(before)):
            yield number, plain(_decoded(line[: 2 * _SHOWN]))[:_SHOWN].rstrip()

    def _search(self) -> Iterator[int]:
        from opscope.errorlog._needles import LONG, Sieve  # loads NumPy

        telling = (p for p in table().pattern if p.role not in ("context", "healthy"))
        long = {n.encode() for p in telling for n in p.needles if len(n) >= LONG}
        short = {needle.encode() for needle in table().always}
        sieve, places, spent = Sieve(long), Counter[bytes](), set[bytes]()
        for start in range(0, self._size, _BLOCK):
            if start % (16 << 20) == 0:
                self._task.progress(start >> 20, self._size >> 20, "MiB searched")
            self._file.seek(start)
            block = self._file.read(_BLOCK + _OVERLAP)
            lines = count_bytes(block, b"\n", 0, _BLOCK)
            self._lines_before.append(self._lines_before[-1] + lines)
            for needle in (short | sieve.candidates(block)) - spent:
                at = find_bytes(block, needle)
                while at >= 0 and places[needle] < MAX_PLACES:
                    places[needle] += 1
                    yield start + at
                    at = find_bytes(block, needle, at + _AFTER // 2)
                if at >= 0:
                    self.is_thinned = True
                    spent.add(needle)

    def _read(self, start: int, end: int, is_at_line: bool) -> int:
        """Reads whole lines, and returns where it stopped."""
        file, block = self._file, min(start // _BLOCK, len(self._lines_before) - 1)
        file.seek(block * _BLOCK)
        skipped = file.read(start - block * _BLOCK)
        if not is_at_line:
            skipped += file.readline(_BEFORE // 2)
        line = 1 + self._lines_before[block] + count_bytes(skipped, b"\n")
        while (offset := file.tell()) < end and (
            data := file.read(min(end - offset, _BLOCK))
        ):
            self._task.check()
            data += file.readline(_LONGEST_LINE)
            self._read_lines(data, line, offset)
            line += count_bytes(data, b"\n")
        return file.tell()

    def _read_lines(self, data: bytes, line: int, offset: int) -> None:
        self.has_nuls |= b"\0" in data
        self.is_empty &= not data.strip()
        if not offset:
            self.is_known = is_cann_line(_decoded(data[:_BEFORE]))
        counted = 0
        for start in sorted(self._telling_lines(data, is_first=not offset)):
            line += data.count(b"\n", counted, start)
            counted, end = start, data.find(b"\n", start)
            for clue in clues_in(_decoded(data[start : end if end >= 0 else None])):
                self._keep(
                    clue._replace(log=self._log, line=line, offset=offset + start)
                )

    def _telling_lines(self, data: bytes, is_first: bool) -> set[int]:
        """Where those start that hold a needle or an error code."""
        starts = {data.rfind(b"\n", 0, m.start()) + 1 for m in _CODE.finditer(data)}
        is_sure = self.suspect and not self.suspect.is_warning
        idle = ("context", "suspect") if is_sure else ("context",)
        patterns = [p for p in table().pattern if p.role not in idle]
        starts.update(_lines_with([MESSAGE, *patterns], data))
        if (
            starts or is_first
        ):  # a debug log is full of context, with nothing to explain
            context = (p for p in table().pattern if p.role == "context")
            starts.update(_lines_with(context, data))
        return starts

    def _keep(self, clue: Clue) -> None:
        if clue.pattern.role == "healthy":
            self.is_known = True
        elif clue.pattern.role != "suspect":
            self._kept[clue.pattern.regex] += 1
            if self._kept[clue.pattern.regex] <= MAX_CLUES:
                self.clues.append(clue)
            elif clue.pattern.role != "context":
                self.is_thinned = True
        # An exception's own line says more than a warning, or its traceback's first.
        elif (
            not (known := self.suspect)
            or known.text.startswith("Traceback")
            or known.is_warning > clue.is_warning
        ):
            self.suspect = clue


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged = [min(spans)]
    for start, end in sorted(spans):
        if start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _lines_with(patterns: Iterable[Pattern], data: bytes) -> Iterator[int]:
    for needle in {n.encode() for pattern in patterns for n in pattern.needles}:
        at = find_bytes(data, needle)
        while at >= 0:
            yield data.rfind(b"\n", 0, at) + 1
            end = data.find(b"\n", at)
            at = find_bytes(data, needle, end) if end >= 0 else -1


def _decoded(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\0", "")
