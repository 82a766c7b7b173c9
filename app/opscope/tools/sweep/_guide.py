"""The numbers that describe a point: its sizes, its tiling, and what follows."""

import itertools
from collections import Counter

from opscope.tools.sweep._records import Point, Tiled
from opscope.tools.sweep._trials import Trials

KEY, PATH, CORES = "the key", "the path", "the core count"

_VOTERS = 200
_MAX_TILES = 4
_MAX_REPEATS, _BLOCKS_A_REPEAT = 255, 8  # of one vector instruction

Measures = dict[str, int]


class Guide:
    def __init__(self, trials: Trials) -> None:
        self.trials, self.space = trials, trials.space
        self.sizes = list(self.space.quantities(self.space.smallest))
        self._shares: dict[str, str] = {}  # for a size, the field with a core's part
        self._known: dict[Point, Measures] = {}

    def measures(self, point: Point) -> Measures:
        """Of a point that has been tiled. A refused one has only the key -1."""
        if point not in self._known:
            self._known[point] = self._measured(point, *self.trials.tile([point]))
        return self._known[point]

    @property
    def shares(self) -> list[str]:
        return [f"the last core's share of {size}" for size in self._shares]

    def _measured(self, point: Point, tiled: Tiled) -> Measures:
        if tiled.refusal:
            return {KEY: -1}
        found = tiled.fields | self.space.quantities(point)
        if tiled.key:
            found |= {KEY: int(tiled.key), PATH: tiled.path, CORES: tiled.cores}
        for name, (size, field) in zip(self.shares, self._shares.items(), strict=True):
            if field in tiled.fields:
                found[name] = found[size] - (tiled.cores - 1) * tiled.fields[field]
        return found

    def learn(self) -> None:
        """Finds the fields that share a size out, leaving the last core the rest."""
        spread = (pair for pair in self.trials.tilings.items() if pair[1].cores > 2)
        votes, voters = Counter[tuple[str, str]](), 0
        for point, tiled in itertools.islice(spread, _VOTERS):
            voters += 1
            votes.update(
                (size, field)
                for size, whole in self.space.quantities(point).items()
                for field, part in tiled.fields.items()
                if part > 1 and 0 < whole - (tiled.cores - 1) * part <= part
            )
        shares: dict[str, str] = {}
        for (size, field), count in votes.most_common():
            if count > 1 and 3 * count > voters:
                shares.setdefault(size, field)
        if shares != self._shares:
            self._shares, self._known = shares, {}

    @property
    def tiles(self) -> list[int]:
        """The lengths of stores that many runs have had, whatever their sizes."""
        common = self.trials.tiles.most_common(_MAX_TILES)
        return [length for length, count in common if count > 1 and length > 1]

    def constants(self, point: Point) -> list[int]:
        """Lengths that a kernel may cut at: the chip's, and numbers in its source."""
        block = self.space.block(point)
        repeat = _BLOCKS_A_REPEAT * block
        in_bytes = (n * block // 32 for n in self.space.constants if n >= 1024)
        return [
            *dict.fromkeys(
                (repeat, _MAX_REPEATS * repeat, *self.space.constants, *in_bytes)
            )
        ]
