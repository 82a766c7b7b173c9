"""What a kernel on raw buffers needs to know beyond its own text."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self, TypeVar

from opscope.base import InputError

MAX_BLOCKS = 65_535

T = TypeVar("T")


@dataclass(frozen=True)
class Launch:
    """`scalars` and `buffers` (in elements) are keyed by argument position."""

    grid: tuple[int, int, int] = (1, 1, 1)
    scalars: Mapping[int, float] = field(default_factory=dict)
    buffers: Mapping[int, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if min(self.grid) < 1 or self.programs > MAX_BLOCKS:
            raise InputError(f"a grid must have between 1 and {MAX_BLOCKS:,} programs")
        if min(self.buffers.values(), default=0) < 0:
            raise InputError("a buffer's size cannot be negative")

    @property
    def programs(self) -> int:
        return math.prod(self.grid)

    @classmethod
    def parse(cls, grid: str = "", scalars: str = "", buffers: str = "") -> Self:
        """From text such as ``4,2``, ``5=1000 6=0.5`` and ``2=4096``."""
        return cls(
            parse_grid(grid),
            _assignments(scalars, parse_number, "a scalar is given as in 5=1000"),
            _assignments(buffers, int, "a buffer's length is given as in 2=4096"),
        )


def parse_grid(text: str) -> tuple[int, int, int]:
    try:
        sizes = [int(size) for size in re.split("[,x]", text.strip() or "1")]
        x, y, z = sizes + [1] * (3 - len(sizes))
    except ValueError:
        raise InputError(
            f"a grid is up to three whole numbers, as in 4,2,1; not {text!r}"
        ) from None
    return x, y, z


def parse_number(text: str) -> float:
    return int(text) if re.fullmatch(r"[+-]?\d+", text) else float(text)


def _assignments(text: str, convert: Callable[[str], T], hint: str) -> dict[int, T]:
    found = {}
    for item in re.sub(r"\s*=\s*", "=", text).replace(",", " ").split():
        position, _, value = item.partition("=")
        try:
            found[int(position)] = convert(value)
        except ValueError:
            raise InputError(
                f"{hint}, by the argument's position from 0; not {item!r}"
            ) from None
    return found
