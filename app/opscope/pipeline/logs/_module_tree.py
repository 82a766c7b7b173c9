"""A module kept as a tree of its units, so that a dump of one costs only its size."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from opscope.mlir import MODULE, Unit, UnitSpan, cut, places, replace, splice
from opscope.pipeline._dump_text import bare_text, decode, equal_lines, same_ir

# The printer omits a dialect where it can: in `target(<...>)`, but not in an alias.
_OPTIONAL_PREFIX = re.compile(r"#[\w.]++(?=<)")
_ORDER = attrgetter("order")


@dataclass(slots=True, eq=False)
class _Part:
    """It has no link to its parent, so that a dropped tree is freed at once."""

    place: UnitSpan
    source: str  # what `place` is in: the text of the last dump around it
    order: tuple[int, ...]  # its number in its parent, after those of its parents
    inner: list["_Part"] = field(default_factory=list)
    own: bytes | str | None = None  # a dump that replaced it; text once it is needed
    changed: bool = False  # it, or a part inside it, is not as `source` has it
    shown_by: bytes | None = None  # a dump that is known to show it as it is now

    def own_text(self) -> str | None:
        if isinstance(self.own, bytes):
            self.own = bare_text(self.own)
        return self.own

    def text(self) -> str:
        if self.own is None and not self.changed:
            return cut(self.source, self.place)
        edits = self._edits()
        if self.own is not None:
            return edits[0][1]
        unit, start, end, indent = self.place
        text = replace(self.source, edits, start, end)
        return cut(text, UnitSpan(unit, 0, len(text), indent))

    def is_as_in_source(self, dump: bytes) -> bool:
        """A quick test that may miss: adding a margin is far faster than cutting it."""
        _, start, end, indent = self.place
        text = decode(dump[:-1].replace(b"\n", b"\n" + b" " * indent))
        return (
            not self.changed
            and indent + len(text) + 1 == end - start
            and self.source.startswith(text, start + indent)
        )

    def _edits(self) -> list[tuple[UnitSpan, str]]:
        """To `source`, worked out from the innermost parts with no recursion."""
        changed = [self]
        for part in changed:
            changed += [inner for inner in part.inner if inner.changed]
        edits: dict[_Part, list[tuple[UnitSpan, str]]] = {}
        for part in reversed(changed):
            inside = [e for p in part.inner if p.changed for e in edits.pop(p)]
            own = part.own_text()
            edits[part] = (
                inside if own is None else [(part.place, replace(own, inside))]
            )
        return edits[self]


class ModuleTree:
    """Texts, the given one too, are without aliases and locations."""

    def __init__(self, module: str) -> None:
        self._root = _Part(UnitSpan(Unit(MODULE, ""), 0, 0, 0), "", (), own=module)
        self._named: defaultdict[Unit, list[_Part]] = defaultdict(list)  # in order
        self._names: defaultdict[str, set[Unit]] = defaultdict(set)  # by symbol
        self._added: dict[Unit, _Part] = {}
        self._find_parts(self._root)

    def text(self) -> str:
        if not self._added:
            return self._root.text()
        given = self._root.inner[: -len(self._added)]
        module = _Part(self._root.place, "", (), given, self._root.own).text()
        return splice(module, {unit: part.text() for unit, part in self._added.items()})

    def count(self, name: Unit) -> int:
        """How many units go by this name."""
        return len(self._named.get(name, ()))

    def holders(self, symbol: str, name: Unit) -> set[int] | None:
        """The numbers of the units of this name that have `symbol` inside them.

        None if the module has no such symbol.
        """
        parts = [p for n in self._names.get(symbol, ()) for p in self._named[n]]
        numbers = {
            bisect.bisect_left(self._named[name], around.order, key=_ORDER)
            for part in parts
            for around in self._around(part)
            if around.place.unit == name
        }
        return numbers if parts else None

    def text_of(self, unit: Unit) -> str:
        part = self._part(unit)
        return part.text() if part else ""

    def update(self, unit: Unit, dump: bytes) -> bool:
        """Make `dump` the state of `unit`, and tell whether that changed it."""
        part = self._part(unit) or self._add(unit)
        previous, part.shown_by = part.shown_by, dump
        new: bytes | str = dump
        if previous is None:
            if part.is_as_in_source(dump):
                return False
            new = bare_text(dump)
            if same_text(new, part.text()):
                return False
        elif same_ir(previous, dump):
            return False
        part.own, part.changed = new, True
        for around in self._around(part):
            around.changed, around.shown_by = True, None
        if not unit.is_function:
            self._forget_parts(part)
            self._find_parts(part)
        return True

    def _part(self, unit: Unit) -> _Part | None:
        parts = self._named.get(unit.name if unit.number else unit, ())
        return parts[unit.number] if unit.number < len(parts) else None

    def _around(self, part: _Part) -> Iterator[_Part]:
        around = self._root
        for number in part.order[:-1]:
            around = around.inner[number]
            yield around

    def _add(self, unit: Unit) -> _Part:
        self._added[unit] = self._put(self._root, UnitSpan(unit.name, 0, 0, 0), "")
        return self._added[unit]

    def _put(self, around: _Part, place: UnitSpan, source: str) -> _Part:
        part = _Part(place, source, (*around.order, len(around.inner)))
        around.inner.append(part)
        bisect.insort(self._named[place.unit], part, key=_ORDER)
        self._names[place.unit.symbol].add(place.unit)
        return part

    def _find_parts(self, top: _Part) -> None:
        text = top.own_text() or ""
        around = [top]
        for place in places(text, top_module=False):
            if place.indent or top is self._root:
                while around[-1] is not top and around[-1].place.end <= place.start:
                    around.pop()
                around.append(self._put(around[-1], place, text))

    def _forget_parts(self, top: _Part) -> None:
        parts, top.inner = top.inner, []
        for part in parts:
            parts += part.inner
            named = self._named[part.place.unit]
            del named[bisect.bisect_left(named, part.order, key=_ORDER)]


def same_text(first: str, second: str) -> bool:
    """Whether two texts are of one op, printed alone or within its module."""
    first, second = first.strip(), second.strip()
    if first == second:
        return True
    start = equal_lines(first, second)
    first, second = first[start:], second[start:]
    if _plain(first.partition("\n")[0]) != _plain(second.partition("\n")[0]):
        return False
    return _plain(first) == _plain(second)


def _plain(text: str) -> str:
    return _OPTIONAL_PREFIX.sub("", text.replace("builtin.module", "module"))
