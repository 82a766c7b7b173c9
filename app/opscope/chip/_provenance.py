"""Which store wrote each element of an output, and the tiles and cores that follow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opscope.accuracy import Tiling
from opscope.chip._events import EventKind, Trace
from opscope.chip._hazards import Site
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


def find_writers(trace: Trace, memory: int, addresses: Array, size: int) -> Provenance:
    """The last store to each element of `size` bytes at `addresses` in `memory`."""
    kinds = trace.events["kind"]
    is_store = (kinds > EventKind.READ) & (kinds < EventKind.SET)
    stores = np.flatnonzero(is_store & (trace.events["target"] == memory))
    starts, shapes = (trace.events[name][stores] for name in ("address", "footprint"))
    used = {number: trace.footprints[number] for number in np.unique(shapes)}
    sizes = [n for f in used.values() for n in (f.length, *f.strides)]
    unit = math.gcd(size, int(addresses.flat[0]), np.gcd.reduce(starts), *sizes)
    cells = np.zeros((int(addresses.max()) + size) // unit, np.int32)
    for number, footprint in used.items():
        mine = np.flatnonzero(shapes == number)
        runs = np.add.outer(starts[mine], footprint.offsets()) // unit
        width = footprint.length // unit
        cells.resize(max(cells.size, runs.max() + width), refcheck=False)
        windows = np.lib.stride_tricks.sliding_window_view(cells, width, writeable=True)
        # Where they overlap, the later store is assigned last.
        windows[runs] = np.maximum(windows[runs], 1 + mine[:, None, None], dtype="i4")
    first = addresses // unit
    last = np.maximum.reduce([cells[first + n] for n in range(size // unit)])
    seen = np.bincount(last.ravel(), minlength=1)[1:] > 0
    numbers = np.cumsum([0, *seen], dtype=np.int32)
    sites = map(trace.locate, stores[: seen.size][seen].tolist())
    return Provenance(np.asarray(numbers[last]), (None, *sites))
