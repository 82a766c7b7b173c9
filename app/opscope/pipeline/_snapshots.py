"""The states that a module went through, as references into files on disk."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from opscope.base import InputError
from opscope.mlir import Unit, cut, splice, units_by_name
from opscope.pipeline._dump_text import bare_text, dump_text

EMPTY_MODULE = "module {\n}\n"
NOTHING = -1  # in place of a snapshot's number, where the log shows no IR yet


class FileSpan(NamedTuple):
    path: Path
    start: int
    end: int

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.start)
            return file.read(self.end - self.start)


class Snapshot(NamedTuple):
    """A whole module, or the previous snapshot with one unit replaced."""

    span: FileSpan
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


def module_text(snapshots: Sequence[Snapshot], number: int) -> str:
    latest: dict[Unit, Snapshot] = {}
    while number != NOTHING and (unit := snapshots[number].unit):
        latest.setdefault(unit, snapshots[number])
        number -= 1
    module = EMPTY_MODULE if number == NOTHING else read_dump(snapshots[number])
    return splice(module, {u: read_dump(s) for u, s in reversed(latest.items())})
