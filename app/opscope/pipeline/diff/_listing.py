"""A stage as it is shown: one op a line, with its source locations set aside."""

from dataclasses import dataclass
from pathlib import Path

from opscope.mlir import Location, LocationReader, inline_aliases, places, split_aliases
from opscope.pipeline._source_map import SourceMap


@dataclass(frozen=True)
class Listing:
    lines: list[str]
    locations: list[tuple[Location, ...]]
    functions: tuple[str, ...] = ()  # of the whole module, also if one was picked

    def lines_from(self, sources: SourceMap, path: Path, line: int) -> list[int]:
        """The ops that a source line became, as indexes into `lines`."""
        wanted = {
            locations
            for locations in set(self.locations)
            if any(sources.is_from(location, path, line) for location in locations)
        }
        return [n for n, locations in enumerate(self.locations) if locations in wanted]


def make_listing(text: str, function: str = "") -> Listing:
    """Aliases are inlined, as their numbers are noise. `function` picks just one."""
    readable = inline_aliases(text).rstrip("\n")
    lines = readable.split("\n") if readable else []
    locations: list[tuple[Location, ...]] = [()] * len(lines)
    if " loc(" in text:
        written = split_aliases(text)[1].rstrip("\n").split("\n")
        found = LocationReader(text).of_lines(written)
        if len(found) <= len(lines):  # aliases too long to inline come first
            locations[len(lines) - len(found) :] = found
    defined = [place for place in places(readable) if place.unit.is_function]
    if function:
        kept = [
            number
            for place in defined
            if place.unit.symbol == function
            for number in range(
                readable.count("\n", 0, place.start),
                readable.count("\n", 0, place.end - 1) + 1,
            )
        ]
        lines, locations = [lines[n] for n in kept], [locations[n] for n in kept]
    names = tuple(dict.fromkeys(place.unit.symbol for place in defined))
    return Listing(lines, locations, names)
