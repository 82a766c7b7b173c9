"""A sweep's points on a plane of two sizes, for the window and the report."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from opscope.tools.sweep._records import Point, Status, Tiled
from opscope.tools.sweep._result import SweepResult

CORES = "cores"


class Spot(NamedTuple):
    """`x` and `y` go from 0 to 1."""

    x: float
    y: float
    point: Point
    key: str
    status: Status


class Scale(NamedTuple):
    """Logarithmic, with room for 0."""

    name: str
    low: int
    high: int

    def share(self, size: int) -> float:
        low, at, high = (
            math.log1p(n - min(self.low, 0)) for n in (self.low, size, self.high)
        )
        return (at - low) / (high - low) if high > low else 0.5

    @property
    def ticks(self) -> list[tuple[float, str]]:
        sizes = [self.low]
        for size in (4**n for n in range(21) if self.low < 4**n < self.high):
            if self.share(sizes[-1]) + 0.1 < self.share(size) < 0.9:
                sizes.append(size)
        return [(self.share(n), str(n)) for n in dict.fromkeys([*sizes, self.high])]


def scales_of(result: SweepResult) -> list[Scale]:
    """The widest first. With a single size, the other is the number of cores."""
    ranges = sorted(result.space.ranges, key=lambda of: of.low - of.high)
    cores = max((tiled.cores for _, tiled in result.tilings), default=0)
    scales = [*(Scale(*of) for of in ranges), *[Scale(CORES, 0, cores)] * bool(cores)]
    return scales + [Scale("", 0, 0)] * (2 - len(scales))


def spots_of(result: SweepResult, across: Scale, up: Scale) -> Iterator[Spot]:
    """Refused calls first and failures last, which is the order to draw them in."""

    def spot(point: Point, tiled: Tiled, status: Status) -> Spot:
        named = zip((of.name for of in result.space.ranges), point.sizes, strict=True)
        sizes = {CORES: tiled.cores, "": 0} | dict(named)
        x, y = (scale.share(sizes[scale.name]) for scale in (across, up))
        return Spot(x, y, point, tiled.key, status)

    yield from (
        spot(p, tiled, "refused") for p, tiled in result.tilings if tiled.refusal
    )
    for point, tiled, outcome in sorted(
        result.trials, key=lambda t: t.outcome.status == "fail"
    ):
        yield spot(point, tiled, outcome.status)
