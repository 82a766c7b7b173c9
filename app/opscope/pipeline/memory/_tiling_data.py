"""What the integers of a kernel's tiling data mean.

The IR does not name them. Their order is fixed by the scheduler that the compiler picks
for the kernel's fusion kind: AnyPBRSchedule.cpp or SingleCubeSchedule.cpp.
"""

import re
from dataclasses import dataclass, replace

_FUSION_KIND = re.compile(r"fusion_kind<(\w+)>")
_VECTOR_KINDS = ("PURE_ELEMWISE", "ANY_PB", "LAST_AXIS_PBR", "ANY_PBR")
_AFTER_TILES = {
    "parallel_cores": "Cores for the kept axes, if a reduction is split over cores",
    "reduce_cores": "Cores for the reduced axes, if a reduction is split over cores",
    "buffer_bytes": "Bytes of one UB buffer of the kernel's narrowest type",
}
_CUBE = {
    **{f"block_{axis}": f"A block's tile along {axis.upper()}" for axis in "mnk"},
    **{f"process_{axis}": f"One step's tile along {axis.upper()}" for axis in "mnk"},
    "split_k": "Slices that K is split into",
    "swizzle_direction": "Along which axis blocks take their tiles",
    "swizzle_offset": "Width of the bands in which blocks take their tiles",
    "shuffle_k": "In which order blocks go through K",
    "epilogue_tile": "Tile of the ops after the matmul",
}
_WRITTEN = re.compile(r"outs\(%[^:]*: tensor<((?:(?:\d{1,18}|\?)x)+)")
_REDUCED = re.compile(
    r"reduce\w* .*ins\(%[^:]*: tensor<((?:[\d?]+x)+).*dimensions = \[([\d, ]+)\]"
)


@dataclass(frozen=True)
class TilingItem:
    name: str
    type: str
    value: int | None  # None if it is computed at run time
    meaning: str = ""


@dataclass(frozen=True)
class TiledAxis:
    """An axis as it is after neighbours were merged. None is known only at run time."""

    extent: int | None  # also None where the kernel's ops differ in it
    tile: int | None  # may be past the extent, being rounded up for alignment
    reduced: bool

    @property
    def tiles(self) -> int | None:
        return -(-self.extent // self.tile) if self.extent and self.tile else None


def explain_tiling(
    data: list[TilingItem], kernel: str
) -> tuple[list[TilingItem], tuple[TiledAxis, ...]]:
    """`kernel` is the function before scheduling. Unknown layouts keep their names."""
    kind = found[1] if (found := _FUSION_KIND.search(kernel)) else ""
    rank = len(data) - len(_AFTER_TILES)
    axes: tuple[TiledAxis, ...] = ()
    if kind == "SINGLE_CUBE" and len(data) == len(_CUBE):
        names = _CUBE
    elif kind in _VECTOR_KINDS and rank > 0:
        axes = _axes(kernel, [item.value for item in data[:rank]])
        names = {f"tile[{n}]": _describe(n, axis) for n, axis in enumerate(axes)}
        names |= _AFTER_TILES
    else:
        return data, ()
    pairs = zip(data, names.items(), strict=True)
    return [
        replace(item, name=name, meaning=said) for item, (name, said) in pairs
    ], axes


def _axes(kernel: str, tiles: list[int | None]) -> tuple[TiledAxis, ...]:
    rank = len(tiles)
    shapes = [s.split("x") for s in _WRITTEN.findall(kernel) if s.count("x") == rank]
    reduced = set()
    for shape, dimensions in _REDUCED.findall(kernel):
        if shape.count("x") == rank:
            shapes.append(shape.split("x"))
            reduced |= {int(number) for number in dimensions.split(",")}
    axes = []
    for number, tile in enumerate(tiles):
        sizes = {shape[number] for shape in shapes}
        size, *others = sizes - {"1"} or sizes or {"?"}
        extent = None if others or size == "?" else int(size)
        axes.append(TiledAxis(extent, tile, number in reduced))
    return tuple(axes)


def _describe(number: int, axis: TiledAxis) -> str:
    text = f"Tile size along {'reduced ' * axis.reduced}axis {number}"
    if axis.tiles:
        text += (
            f": {axis.extent:,} elements in {axis.tiles:,} tile{'s' * (axis.tiles > 1)}"
        )
    return text
