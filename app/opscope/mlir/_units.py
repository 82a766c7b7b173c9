"""Functions and other symbols in a printed module: finding and replacing them.

Without ``--mlir-print-ir-module-scope``, a pass prints only the op that it ran on.
That op is called a unit here.
"""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from opscope.mlir._lexer import STRING, SYMBOL, unquote
from opscope.mlir._substrings import find

MODULE = "builtin.module"

_HEAD = re.compile(
    rf'( *+)(?:"([a-zA-Z_]\w*+\.[\w$.]++)"\(\)(?:.*?\bsym_name = ({STRING}))?'
    rf"|([a-zA-Z_]\w*+\.[\w$.]++|module\b|func\b)(?> [a-z_]++)*+(?: ({SYMBOL}))?)"
)
_NEXT_HEAD = re.compile(rf"\n{_HEAD.pattern}")  # a literal start is found much faster
_FULL_NAMES = {"module": MODULE, "func": "func.func"}
_CONTAINERS = (".module", ".initializer")  # passes run on these, named or not


class Unit(NamedTuple):
    op: str
    symbol: str
    number: int = 0  # among those of this op and symbol, in the order of the text

    @property
    def name(self) -> "Unit":
        return Unit(self.op, self.symbol)

    @property
    def is_function(self) -> bool:
        return self.op.endswith("func")


class UnitSpan(NamedTuple):
    unit: Unit
    start: int
    end: int
    indent: int


def unit_of(line: str) -> Unit | None:
    """The op whose first line this is."""
    match = _HEAD.match(line)
    return _unit(*match.groups()) if match else None


@functools.lru_cache(maxsize=256)
def _unit(_: str, generic_op: str, generic_name: str, op: str, symbol: str) -> Unit:
    op = generic_op or op
    return Unit(_FULL_NAMES.get(op, op), unquote(generic_name or (symbol or "@")[1:]))


def places(text: str, *, top_module: bool = True) -> Iterator[UnitSpan]:
    """Every op outside function bodies that a pass can run on, outermost first."""
    at = 0
    while head := _HEAD.match(text, at) or _NEXT_HEAD.search(text, at):
        unit, indent = _unit(*head.groups()), len(head[1])
        at = _line_end(text, head.end())
        if not (indent or top_module) and unit.op == MODULE:
            continue
        if unit.symbol or unit.op.endswith(_CONTAINERS):
            end = _op_end(text, at, indent)
            yield UnitSpan(unit, head.start(1), end, indent)
            if unit.is_function:
                at = end


def _line_end(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def _op_end(text: str, at: int, indent: int) -> int:
    closer = "\n" + " " * indent + "}"
    while text.endswith("{\n", 0, at):
        found = find(text, closer, at - 1)
        at = len(text) if found < 0 else _line_end(text, found + 1)
        if found < 0:
            break
    return at


def cut(text: str, place: UnitSpan) -> str:
    """A unit's text as a pass that ran on it alone would indent it."""
    piece = text[place.start + place.indent : place.end]
    return piece.replace("\n" + " " * place.indent, "\n")


@functools.lru_cache(maxsize=2)  # one module is asked about for each of its units
def units_by_name(text: str) -> Mapping[Unit, UnitSpan]:
    """In the order of the text."""
    found: dict[Unit, UnitSpan] = {}
    counts: dict[Unit, int] = {}
    for place in places(text, top_module=False):
        unit = place.unit
        number = counts[unit] = counts.get(unit, -1) + 1
        found[Unit(unit.op, unit.symbol, number) if number else unit] = place
    return found


def splice(module: str, dumps: Mapping[Unit, str]) -> str:
    """Put dumps of units, oldest first, in place of their old text.

    A unit that the module lacks is added at its end.
    """
    functions: dict[Unit, str] = {}
    for unit, dump in dumps.items():
        functions[unit] = dump
        if not unit.is_function:  # it may hold the functions that follow
            module, functions = _replace(module, functions), {}
    return _replace(module, functions) if functions else module


def _replace(module: str, dumps: Mapping[Unit, str]) -> str:
    known = units_by_name(module)
    closer = max(module.rfind("\n}", 0, _resources_start(module)) + 1, 0)
    edits = [
        (known.get(u) or UnitSpan(u, closer, closer, 2), d) for u, d in dumps.items()
    ]
    return replace(module, edits)


def replace(
    module: str,
    edits: Iterable[tuple[UnitSpan, str]],
    start: int = 0,
    end: int | None = None,
) -> str:
    """``module[start:end]``, with new texts in some of its places."""
    pieces, at = [], start
    for place, dump in sorted(edits, key=lambda edit: edit[0].start):
        if place.start < at:
            continue  # inside a unit whose later dump has been put in already
        margin = " " * place.indent
        body = dump[: _resources_start(dump)].strip("\n").replace("\n", "\n" + margin)
        pieces += [module[at : place.start], margin, body, "\n"]
        at = place.end
    return "".join([*pieces, module[at:end]])


def _resources_start(text: str) -> int:
    found = text.rfind("\n{-#") if text.rstrip().endswith("#-}") else -1
    return len(text) if found < 0 else found


def functions(text: str) -> dict[str, str]:
    """The text of each function by name; namesakes in other modules follow it."""
    found: dict[str, str] = {}
    for unit, place in units_by_name(text).items():
        if unit.is_function:
            found[unit.symbol] = found.get(unit.symbol, "") + cut(text, place)
    return found
