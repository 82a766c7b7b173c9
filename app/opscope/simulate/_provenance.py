"""Which store wrote each element of an output, and the tiles and cores that follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opscope.accuracy import Tiling
from opscope.interpret import Buffer
from opscope.simulate._chip import Chip
from opscope.simulate._hazards import Site
from opscope.tensors import Array


@dataclass(frozen=True, eq=False)
class Provenance:
    """`writers` is shaped like the output, and indexes `stores`; None is nothing."""

    writers: Array
    stores: tuple[Site | None, ...]

    def writer(self, index: Sequence[int]) -> Site | None:
        return self.stores[int(self.writers[tuple(index)])]

    def tiling(self, source: str) -> Tiling:
        names = [site.core if site else "" for site in self.stores]
        cores = np.unique(names, return_inverse=True)[1][self.writers]
        return Tiling(
            cores=len(set(names) - {""}) or None,
            tile_edges=_edges(self.writers),
            core_edges=_edges(cores),
            source=source,
        )


def _edges(labels: Array) -> dict[int | None, tuple[int, ...]]:
    """Where each run of one label starts: per axis, or in the flat tensor."""
    if labels.size < 2:
        return {}
    edges: dict[int | None, tuple[int, ...]] = {}
    for axis in range(labels.ndim):
        others = tuple(a for a in range(labels.ndim) if a != axis)
        changes = np.diff(labels, axis=axis) != 0
        if (changes.any(others) != changes.all(others)).any():  # not a grid
            starts = np.flatnonzero(np.diff(labels.reshape(-1))) + 1
            return {None: (0, *starts.tolist())}
        if (starts := np.flatnonzero(changes.any(others)) + 1).size:
            edges[axis] = (0, *starts.tolist())
    return edges


def trace(chip: Chip, output: Any, shape: tuple[int, ...]) -> Provenance | None:
    """None for a value that never was in memory, as in stages before scheduling."""
    if not isinstance(output, Buffer) or output.dtype.kind == "b" or not output.size:
        return None
    if output.size != np.prod(shape):
        return None
    cells = chip.shadow(output).of(output).max(-1).reshape(shape)
    used = np.flatnonzero(np.bincount(cells.reshape(-1)))
    renumbered = np.zeros(used[-1] + 1, np.int32)
    sites: list[Site | None] = [None]
    for number in used[used > 0]:
        store = chip.stores[number]
        if store is None:
            return None
        renumbered[number] = len(sites)
        sites.append(chip.site(store.op, store.core, store.loops))
    return Provenance(np.asarray(renumbered[cells]), tuple(sites))
