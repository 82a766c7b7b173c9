"""The states that a module went through, as references into files on disk."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from opscope.base import InputError
from opscope.pipeline._dumps import Span
from opscope.pipeline._search import count_bytes, find, find_bytes
from opscope.pipeline._syntax import decode, inline_aliases
from opscope.pipeline._units import Unit, cut, splice, units_by_name

EMPTY_MODULE = "module {\n}\n"
NOTHING = -1  # in place of a snapshot's number, where the log shows no IR yet

# No line of MLIR starts like this; lines that other programs print often do.
_FOREIGN_LINE = re.compile(rb"\n[A-Z0-9\[<*=].*")


class Snapshot(NamedTuple):
    """A whole module, or the previous snapshot with one unit replaced."""

    span: Span
    unit: Unit | None = None
    in_module: bool = False  # the span is a later module that holds the unit


def read_dump(snapshot: Snapshot) -> str:
    try:
        data = snapshot.span.read()
    except OSError as error:
        path = snapshot.span.path
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    if snapshot.in_module and snapshot.unit:
        text = bare_text(data)
        return cut(text, units_by_name(text)[snapshot.unit])
    return dump_text(data)


def dump_text(data: bytes) -> str:
    text = decode(_without_foreign_lines(data)).removeprefix("\ufeff")
    # Some ops print a space at their end; a copy from a terminal has many.
    pieces, at = [], 0
    while (end := find(text, " \n", at)) >= 0:
        pieces.append(text[at:end].rstrip(" "))
        at = end + 2
    return "\n".join([*pieces, text[at:].rstrip(" ")])


def bare_text(data: bytes) -> str:
    """A dump as it is compared: without aliases and locations."""
    return inline_aliases(dump_text(data))


def _without_foreign_lines(data: bytes) -> bytes:
    # Mostly all lines from the first indented one to the last are indented.
    start, end = max(find_bytes(data, b"\n "), 0), max(data.rfind(b"\n "), 0)
    lines = count_bytes(data, b"\n", start, end)
    indented = count_bytes(data, b"\n ", start, end)
    around = b"\n" + data[:start] + data[end:]
    if lines == indented and not _FOREIGN_LINE.search(around):
        return data
    return _FOREIGN_LINE.sub(b"", b"\n" + data)[1:]


def module_text(snapshots: Sequence[Snapshot], number: int) -> str:
    latest: dict[Unit, Snapshot] = {}
    while number != NOTHING and (unit := snapshots[number].unit):
        latest.setdefault(unit, snapshots[number])
        number -= 1
    module = EMPTY_MODULE if number == NOTHING else read_dump(snapshots[number])
    return splice(module, {u: read_dump(s) for u, s in reversed(latest.items())})
