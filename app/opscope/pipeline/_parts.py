"""A module kept as its top-level ops, so that a dump of one costs only its own size."""

import re
import zlib
from collections import defaultdict

from rapidfuzz.distance import Indel

from opscope.pipeline._snapshots import dump_text
from opscope.pipeline._syntax import inline_aliases, same_ir
from opscope.pipeline._units import Unit, cut, splice, units_by_name

# The printer omits a dialect where it can: in `target(<...>)`, but not in an alias.
_OPTIONAL_PREFIX = re.compile(r"#[\w.]++(?=<)")


class ModuleParts:
    """Texts are without aliases and locations."""

    def __init__(self, module: str) -> None:
        text = inline_aliases(module)
        self._parts: dict[Unit, str] = {}
        self._tops: dict[Unit, Unit] = {}  # the part that each unit is in
        # Per part, the dumps that are known to show its units as they are now.
        self._dumps: defaultdict[Unit, dict[Unit, bytes]] = defaultdict(dict)
        end = 0
        for unit, place in sorted(
            units_by_name(text).items(), key=lambda u: u[1].start
        ):
            if place.start >= end:
                top, end = unit, place.end
                self._parts[top] = cut(text, place)
            self._tops[unit] = top

    def part_with(self, unit: Unit) -> str:
        return self._parts.get(self._tops.get(unit, unit), "")

    def update(self, unit: Unit, dump: bytes) -> bool:
        """Make `dump` the state of `unit`, and tell whether that changed it."""
        top = self._tops.setdefault(unit, unit)
        known = self._dumps[top]
        previous, known[unit] = known.get(unit), dump
        if previous is not None and same_ir(previous, dump):
            return False
        text = inline_aliases(dump_text(dump))
        if previous is None and checksum(text) == checksum(self._text_of(unit)):
            return False
        self._dumps[top] = {unit: dump}  # those in it, or around it, changed too
        self._parts[top] = (
            text if unit == top else splice(self._parts[top], {unit: text})
        )
        if not unit.is_function:
            for inner in units_by_name(self._parts[top]):
                if not inner.is_unnamed:
                    self._tops.setdefault(inner, top)
        return True

    def most_alike(self, unnamed: Unit, dump: bytes) -> Unit:
        """Which of the ops of its kind a dump with no name shows."""
        lines = inline_aliases(dump_text(dump)).split("\n")
        return min(
            (unit for unit in self._tops if unit.op == unnamed.op),
            key=lambda unit: Indel.distance(lines, self._text_of(unit).split("\n")),
            default=unnamed,
        )

    def _text_of(self, unit: Unit) -> str:
        part = self.part_with(unit)
        if self._tops[unit] == unit:
            return part
        place = units_by_name(part).get(unit)
        return cut(part, place) if place else ""


def checksum(text: str) -> int:
    text = text.strip().replace("builtin.module", "module")
    return zlib.crc32(_OPTIONAL_PREFIX.sub("", text).encode())
