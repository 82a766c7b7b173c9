"""Logs in which a CI system has put a time stamp or a tag before every line."""

import re
from pathlib import Path

from opscope.base import InputError, Task
from opscope.pipeline.logs._scanner import BLOCK_BYTES, MAX_DUMP_BYTES, find_header

_MAX_PREFIX_BYTES = 200
_CALENDAR = (
    rb"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
    rb"|Mon|Tue|Wed|Thu|Fri|Sat|Sun|AM|PM)"
)
# GitLab follows the time with a stream's number and O or E.
_FIELDS = (rb" *+\d++(?:[OE]\b)?", _CALENDAR)
_TOKEN = re.compile(rb"(%b)|(%b)|." % _FIELDS)


def line_prefix(head: bytes) -> re.Pattern[bytes] | None:
    """What both the first header and the line after it start with, numbers aside.

    The pattern takes in the line end before it.
    """
    if not (found := find_header(head, 0)):
        return None
    _, start, end = found
    prefix = head[head.rfind(b"\n", 0, start) + 1 : start].removeprefix(b"\xef\xbb\xbf")
    prefix = prefix[:_MAX_PREFIX_BYTES]
    while prefix:
        stamp = prefix.rstrip()
        shape = b"".join(
            _FIELDS[token.lastindex - 1] if token.lastindex else re.escape(token[0])
            for token in _TOKEN.finditer(stamp)
        )
        # Any more space is the IR's indentation; an empty line may have none.
        gap = re.escape(prefix[len(stamp) :])
        pattern = re.compile(rb"\n%b(?:%b|(?=\r?\n))" % (shape, gap))
        if pattern.match(head, end - 1):
            return pattern
        prefix = re.sub(rb"\S*\Z", b"", stamp)  # other output before the header
    return None


def copy_without(prefix: re.Pattern[bytes], log: Path, copy: Path, task: Task) -> int:
    """Returns the number of lines that had no such prefix, and are copied whole."""
    others, total = 0, log.stat().st_size
    with log.open("rb") as source:
        try:
            with copy.open("wb") as target:
                while block := source.read(BLOCK_BYTES):
                    block += source.readline(MAX_DUMP_BYTES)
                    lines = b"\n" + block.removeprefix(b"\xef\xbb\xbf")
                    bare, stamped = prefix.subn(b"\n", lines)
                    others += lines.count(b"\n", 0, -1) - stamped
                    target.write(bare[1:])
                    task.progress(source.tell() >> 20, total >> 20, "removing prefixes")
        except OSError as error:
            cause = f"cannot be copied to {copy.parent}: {error.strerror}"
            raise InputError(cause, log) from None
    return others
