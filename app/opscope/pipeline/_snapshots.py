"""The states that a module went through, as references into files on disk."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from opscope.base import InputError
from opscope.pipeline._dumps import Span
from opscope.pipeline._syntax import ALIAS, decode, split_aliases, with_aliases_inlined
from opscope.pipeline._units import Unit, cut, splice, units_by_name

EMPTY_MODULE = "module {\n}\n"
NOTHING = -1  # in place of a snapshot's number, where the log shows no IR yet

# No line of MLIR starts like this; lines that other programs print often do.
_FOREIGN = r"[A-Z0-9\[<*=]"
# Passes over the usual line end: no space before it, and indentation after it.
_BREAK = r"\n(?!(?<! \n) )((?:(?:%s).*+\n?)*+)"
_FOREIGN_LINES = re.compile(_BREAK % _FOREIGN)
_FOREIGN_AND_ALIASES = re.compile(_BREAK % f"{ALIAS} = |{_FOREIGN}")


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
    return _without(_FOREIGN_LINES, data)[0]


def bare_text(data: bytes) -> str:
    """``inline_aliases(dump_text(data))``, with one pass fewer over the dump."""
    body, aside = _without(_FOREIGN_AND_ALIASES, data)
    return with_aliases_inlined(split_aliases(aside)[0], body)


def _without(lines: re.Pattern[str], data: bytes) -> tuple[str, str]:
    """A dump's text less these lines, and the lines."""
    pieces = lines.split("\n" + decode(data).removeprefix("\ufeff"))
    # Some ops print a space at their end; a copy from a terminal has many.
    kept = [piece.rstrip(" ") for piece in pieces[::2]]
    return "\n".join(kept)[1:], "".join(pieces[1::2])


def module_text(snapshots: Sequence[Snapshot], number: int) -> str:
    latest: dict[Unit, Snapshot] = {}
    while number != NOTHING and (unit := snapshots[number].unit):
        latest.setdefault(unit, snapshots[number])
        number -= 1
    module = EMPTY_MODULE if number == NOTHING else read_dump(snapshots[number])
    return splice(module, {u: read_dump(s) for u, s in reversed(latest.items())})
