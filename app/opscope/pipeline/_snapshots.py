"""The states that a module went through, as references into files on disk."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from opscope.base import InputError
from opscope.pipeline._dumps import Span
from opscope.pipeline._syntax import decode, inline_aliases
from opscope.pipeline._units import Unit, cut, splice, units_by_name

EMPTY_MODULE = "module {\n}\n"
NOTHING = -1  # in place of a snapshot's number, where the log shows no IR yet

# No line of MLIR starts like this; lines that other programs print often do.
_FOREIGN_START = rb"[A-Z0-9\[<*=]"
_FOREIGN_LINE = re.compile(rb"\n%b.*" % _FOREIGN_START)
_UNTIDY = re.compile(rb"\n(?:%b|(?<=[ \r]\n))" % _FOREIGN_START)


class Snapshot(NamedTuple):
    """A whole module, or the previous snapshot with one unit replaced."""

    span: Span
    unit: Unit | None = None
    in_module: bool = False  # the span is a later module that holds the unit


def read_dump(snapshot: Snapshot) -> str:
    path, start, end = snapshot.span
    try:
        with path.open("rb") as file:
            file.seek(start)
            data = file.read(end - start)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    text = dump_text(data)
    if snapshot.in_module and snapshot.unit:
        text = inline_aliases(text)
        return cut(text, units_by_name(text)[snapshot.unit])
    return text


def dump_text(data: bytes) -> str:
    data = b"\n" + data
    if not _UNTIDY.search(data) and not data.endswith(b" "):
        return decode(data[1:]).removeprefix("\ufeff")
    text = decode(_FOREIGN_LINE.sub(b"", data)[1:]).removeprefix("\ufeff")
    # Some ops print a space at their end; a copy from a terminal has many.
    return "\n".join([piece.rstrip(" ") for piece in text.split(" \n")])


def module_text(snapshots: Sequence[Snapshot], number: int) -> str:
    latest: dict[Unit, Snapshot] = {}
    while number != NOTHING and (unit := snapshots[number].unit):
        latest.setdefault(unit, snapshots[number])
        number -= 1
    module = EMPTY_MODULE if number == NOTHING else read_dump(snapshots[number])
    return splice(module, {u: read_dump(s) for u, s in reversed(latest.items())})
