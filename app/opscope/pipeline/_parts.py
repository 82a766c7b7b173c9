"""A module kept as its top-level ops, so that a dump of one costs only its own size."""

import bisect
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from opscope.pipeline._snapshots import dump_text
from opscope.pipeline._syntax import inline_aliases, same_ir
from opscope.pipeline._units import Place, Unit, cut, replace, splice, units_by_name

# The printer omits a dialect where it can: in `target(<...>)`, but not in an alias.
_OPTIONAL_PREFIX = re.compile(r"#[\w.]++(?=<)")


@dataclass(slots=True)
class _Part:
    place: Place | None  # in the module as it was given
    text: str
    changed: bool = False
    names: set[Unit] = field(default_factory=set)  # of the units inside it
    # The dumps that are known to show it, or units inside it, as they are now.
    dumps: dict[Unit | None, bytes] = field(default_factory=dict)


class _Home(NamedTuple):
    part: int
    inner: Unit | None  # numbered within the part; None for the part itself


class ModuleParts:
    """Texts, the given one too, are without aliases and locations."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._parts: list[_Part] = []
        self._added: dict[Unit, _Part] = {}
        self._homes: defaultdict[Unit, list[_Home]] = defaultdict(list)  # by name
        self._names: defaultdict[str, set[Unit]] = defaultdict(set)  # by symbol
        end = 0
        for unit, place in units_by_name(module).items():
            name = unit.name if unit.number else unit
            self._names[name.symbol].add(name)
            homes, inner = self._homes[name], None
            if place.start >= end:
                end = place.end
                self._parts.append(_Part(place, cut(module, place)))
            else:
                self._parts[-1].names.add(name)
                last = homes[-1] if homes else None
                again = last and last.part == len(self._parts) - 1 and last.inner
                inner = Unit(name.op, name.symbol, again.number + 1) if again else name
            homes.append(_Home(len(self._parts) - 1, inner))

    def text(self) -> str:
        edits = [(p.place, p.text) for p in self._parts if p.changed and p.place]
        added = {unit: part.text for unit, part in self._added.items()}
        return splice(replace(self._module, edits), added)

    def count(self, name: Unit) -> int:
        """How many units go by this name."""
        return len(self._homes.get(name, ()))

    def holders(self, symbol: str, name: Unit) -> set[int] | None:
        """The numbers of the units of this name that have `symbol` inside them.

        None if the module has no such symbol.
        """
        homes = [h for n in self._names.get(symbol, ()) for h in self._homes[n]]
        around = set()
        for part, inner in homes:
            if inner:
                around.add(_Home(part, None))
                units = units_by_name(self._parts[part].text)
                at = units[inner].start if inner in units else 0
                around.update(
                    _Home(part, unit)
                    for unit, place in units.items()
                    if place.start < at < place.end
                )
        named = enumerate(self._homes.get(name, ()))
        return {number for number, home in named if home in around} if homes else None

    def part_with(self, unit: Unit) -> str:
        home = self._home(unit)
        return self._parts[home.part].text if home else ""

    def text_of(self, unit: Unit) -> str:
        home, text = self._home(unit), self.part_with(unit)
        if not home or not home.inner:
            return text
        place = units_by_name(text).get(home.inner)
        return cut(text, place) if place else ""

    def update(self, unit: Unit, dump: bytes) -> bool:
        """Make `dump` the state of `unit`, and tell whether that changed it."""
        number, inner = self._home(unit) or self._add(unit)
        part = self._parts[number]
        previous, part.dumps[inner] = part.dumps.get(inner), dump
        if previous is not None and same_ir(previous, dump):
            return False
        old = self.text_of(unit) if previous is None else None
        if old is not None and old.encode() == dump:
            return False
        text = inline_aliases(dump_text(dump))
        if old is not None and same_text(text, old):
            return False
        part.dumps = {inner: dump}  # those in it, or around it, changed too
        part.text = splice(part.text, {inner: text}) if inner else text
        part.changed = True
        if not unit.is_function:
            self._find_units(number)
        return True

    def _home(self, unit: Unit) -> _Home | None:
        homes = self._homes.get(unit.name if unit.number else unit, ())
        return homes[unit.number] if unit.number < len(homes) else None

    def _add(self, unit: Unit) -> _Home:
        home = _Home(len(self._parts), None)
        self._added[unit] = _Part(None, "")
        self._parts.append(self._added[unit])
        self._homes[unit.name].append(home)
        return home

    def _find_units(self, number: int) -> None:
        part = self._parts[number]
        for name in part.names:
            homes = self._homes[name]
            homes[:] = (h for h in homes if h.part != number or not h.inner)
        part.names = set()
        for inner, place in units_by_name(part.text).items():
            if place.indent:
                part.names.add(name := inner.name)
                self._names[name.symbol].add(name)
                home = _Home(number, inner)
                bisect.insort(self._homes[name], home, key=lambda home: home.part)


def same_text(first: str, second: str) -> bool:
    """Whether two texts are of one op, printed alone or within its module."""
    first, second = first.strip(), second.strip()
    if first == second:
        return True
    return first.count("\n") == second.count("\n") and _plain(first) == _plain(second)


def _plain(text: str) -> str:
    return _OPTIONAL_PREFIX.sub("", text.replace("builtin.module", "module"))
