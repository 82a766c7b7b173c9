"""Tile-size configurations: how IREE's CPU code generator is told to cut a matmul."""

import re
from dataclasses import dataclass

from opscope.base import InputError
from opscope.tools.matmul._shapes import Shape

_SIZES = re.compile(r"{0}[x×]{0}/{0}[x×]{0}[x×]{0}".format(r"([1-9]\d{0,4})"))


@dataclass(frozen=True)
class TileConfig:
    """Sizes fixed in the source (`workgroup` is M×N), or flags for the compiler."""

    name: str
    summary: str
    workgroup: tuple[int, int] | None = None
    vector: Shape | None = None
    iree_flags: tuple[str, ...] = ()


DEFAULT_TILING = TileConfig("default", "The compiler chooses the tile sizes")

_DATA_TILING = "--iree-opt-data-tiling"
TILINGS = {
    tiling.name: tiling
    for tiling in (
        DEFAULT_TILING,
        TileConfig("even", "Workgroup 32x32, vector 8x4x16", (32, 32), Shape(8, 4, 16)),
        TileConfig(
            "ragged",
            "Workgroup 30x20, vector 3x7x5: sizes that divide few shapes",
            (30, 20),
            Shape(3, 7, 5),
        ),
        TileConfig(
            "data-tiling",
            "IREE packs the operands into tiles first",
            iree_flags=(_DATA_TILING,),
        ),
        TileConfig(
            "ukernels",
            "Data tiling, with IREE's microkernels",
            iree_flags=(_DATA_TILING, "--iree-llvmcpu-enable-ukernels=all"),
        ),
    )
}


def parse_tiling(text: str) -> TileConfig:
    """Read a name from `TILINGS`, or ``MxN/MxKxN``: workgroup, then vector sizes."""
    word = text.strip().lower()
    if word in TILINGS:
        return TILINGS[word]
    found = _SIZES.fullmatch(word)
    if not found:
        raise InputError(
            f"tiling {text!r}: expected {', '.join(TILINGS)}, or workgroup and vector "
            "sizes above 0 as MxN/MxKxN (32x32/8x4x16)"
        )
    rows, columns, *sizes = map(int, found.groups())
    vector = Shape(*sizes)
    return TileConfig(
        f"{rows}x{columns}/{vector}",
        f"Workgroup {rows}x{columns}, vector {vector}",
        (rows, columns),
        vector,
    )
