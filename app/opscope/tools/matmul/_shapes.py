"""Shapes and sets of them. Sizes are in M, K, N order, here and everywhere else."""

import itertools
import re
from typing import NamedTuple

from opscope.base import InputError

MAX_SIZE = 1 << 16  # f32 sums of the inputs stay exact up to this K
MAX_ELEMENTS = 1 << 26

# A trailing + accumulates into C; ± is tried both ways.
SHAPE_SETS = {
    "small": "1x1x1± 2x2x2+ 4x4x4+ 8x8x8+ 9x9x9+ 6x13x3+ 15x37x7 81x19x41+ "
    "1x10x10± 10x1x10+ 10x10x1±",
    "large": "457x330x512 438x331x513 540x332x516 1000x4x512 4x1000x512 512x1000x4 "
    "513x128x55 7x160x31 512x330x33 1x1000x1000+ 1000x1000x1±",
}

_BOTH = (False, True)
_SUFFIXES = {"": (False,), "+": (True,), "±": _BOTH, "+-": _BOTH}
_SHAPE = re.compile(r"(around:)?(\d{1,12})[x×](\d{1,12})[x×](\d{1,12})(\+-|\+|±|)")


class Shape(NamedTuple):
    """An M×K matrix times a K×N one."""

    m: int
    k: int
    n: int

    def __str__(self) -> str:
        return f"{self.m}x{self.k}x{self.n}"


def parse_shapes(text: str) -> list[tuple[Shape, bool]]:
    """Read a set's name, ``MxKxN`` or ``around:MxKxN``: shapes, and if C is added."""
    word = text.strip().lower()
    if word in SHAPE_SETS:
        return [s for item in SHAPE_SETS[word].split() for s in parse_shapes(item)]
    found = _SHAPE.fullmatch(word)
    if not found:
        raise InputError(
            f"shapes {text!r}: expected {', '.join(SHAPE_SETS)}, MxKxN (15x37x7, with "
            "+ after it to accumulate) or around:MxKxN"
        )
    given = Shape(int(found[2]), int(found[3]), int(found[4]))
    shapes = _around(given) if found[1] else [given]
    for m, k, n in shapes:
        if max(m, k, n) > MAX_SIZE or max(m * k, k * n, m * n) > MAX_ELEMENTS:
            raise InputError(
                f"shapes {text!r}: past the limit of {MAX_SIZE:,} per size and "
                f"{MAX_ELEMENTS:,} elements per matrix"
            )
    return list(itertools.product(shapes, _SUFFIXES[found[5]]))


def _around(tile: Shape) -> list[Shape]:
    """Every mix of a short, a whole and an overfull tile; then two tiles and a tail."""
    sizes = ([s for s in (size - 1, size, size + 1) if s > 0] for size in tile)
    near = [Shape(*shape) for shape in itertools.product(*sizes)]
    return [*near, Shape(*(2 * size + 1 for size in tile))]
