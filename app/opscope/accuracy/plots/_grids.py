"""Where tiles, cores and 32-byte blocks begin and end in a plane."""

import math

import numpy as np

from opscope.accuracy._context import Edges, Tiling
from opscope.accuracy.plots._plane import Plane, Raster
from opscope.tensors import Array, Shape

_CLOSEST_LINES = 9  # pixels


def grid_lines(
    plane: Plane, raster: Raster, grid: str, tiling: Tiling, pixels: tuple[float, float]
) -> Array | None:
    """Rows of (x1, y1, x2, y2) in cells, for "tiles", "cores" or "bytes".

    `pixels` is a cell's height and width. None if the lines would be too close.
    """
    pieces = _pieces(plane, raster, grid, tiling)
    lines, crowded = [], False
    for axis in (0, 1):
        changes = np.moveaxis(np.diff(pieces, axis=axis) != 0, axis, 0)
        if changes.size and changes.mean() * _CLOSEST_LINES > pixels[axis]:
            crowded = True
            continue
        steps = np.diff(changes.astype(np.int8), axis=1, prepend=0, append=0)
        (at, first), (_, last) = np.nonzero(steps > 0), np.nonzero(steps < 0)
        ends = (at + 1, first, at + 1, last) if axis else (first, at + 1, last, at + 1)
        lines.append(np.stack(ends, axis=1))
    if crowded and not any(map(len, lines)):
        return None
    return np.concatenate(lines)


def _pieces(plane: Plane, raster: Raster, grid: str, tiling: Tiling) -> Array:
    """A number for each cell, which differs from its neighbour's across a boundary."""
    shape, projection = plane.survey.shape, plane.projection
    rows, columns = raster.starts(0)[:, None], raster.starts(1)[None, :]
    if projection.fold:
        flat = np.minimum(rows * projection.fold + columns, math.prod(shape) - 1)
    else:
        index: list[Array | int] = [at or 0 for at in projection.fixed]
        index[projection.rows], index[projection.columns] = rows, columns
        flat = np.asarray(np.ravel_multi_index(index, shape, "clip"))
    if grid == "bytes":
        return np.asarray(flat * plane.survey.element_bytes // 32)
    edges, sizes = _cuts(grid, tiling, shape)
    pieces: Array = np.zeros_like(flat)
    for axis in edges or sizes:
        along = flat
        if axis is not None:
            along = flat // math.prod(shape[axis + 1 :]) % shape[axis]
        if edges:
            number = np.searchsorted(edges[axis], along, "right")
        else:
            number = along // sizes[axis]
        # A mere sum could stay the same where a folded row crosses two axes.
        pieces = pieces * 1_000_003 + number
    return pieces


def _cuts(
    grid: str, tiling: Tiling, shape: Shape
) -> tuple[Edges, dict[int | None, int]]:
    """Known boundaries by axis, or else regular sizes by axis."""
    if grid == "cores":
        block = tiling.block or (tiling.cores and -(-math.prod(shape) // tiling.cores))
        return tiling.core_edges, {None: block} if block else {}
    if len(tiling.tile) == 1 and (not shape or tiling.tile[0] > shape[-1]):
        return tiling.tile_edges, {None: tiling.tile[0]}
    along = {axis: tiling.tile_along(axis, len(shape)) for axis in range(len(shape))}
    return tiling.tile_edges, {axis: size for axis, size in along.items() if size}
