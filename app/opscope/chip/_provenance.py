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


def find_writers(
    trace: Trace,
    memory: int,
    shape: tuple[int, ...],
    size: int,
    addresses: Array | None = None,
) -> Provenance:
    """The last store to each element of `size` bytes in `memory`.

    Without `addresses` the elements fill it in order, and so share their cells.
    """
    kinds = trace.events["kind"]
    is_store = (kinds > EventKind.READ) & (kinds < EventKind.SET)
    stores = np.flatnonzero(is_store & (trace.events["target"] == memory))
    starts, shapes = (trace.events[name][stores] for name in ("address", "footprint"))
    used = {number: trace.footprints[number] for number in np.unique(shapes)}
    sizes = [n for f in used.values() for n in (f.length, *f.strides)]
    end = size * math.prod(shape) if addresses is None else int(addresses.max()) + size
    unit = math.gcd(end, np.gcd.reduce(starts), *sizes)
    if addresses is not None or unit % size:
        unit = math.gcd(unit, size)
    cells = np.zeros(end // unit, np.int32)
    for number, footprint in used.items():
        mine = np.flatnonzero(shapes == number)
        runs = np.add.outer(starts[mine], footprint.offsets()) // unit
        width = footprint.length // unit
        cells.resize(max(cells.size, runs.max() + width), refcheck=False)
        windows = np.lib.stride_tricks.sliding_window_view(cells, width, writeable=True)
        # Where they overlap, the later store is assigned last.
        windows[runs] = np.maximum(windows[runs], 1 + mine[:, None, None], dtype="i4")
    if addresses is None:
        last = cells[: end // unit].reshape(-1, max(size // unit, 1)).max(1)
    else:
        parts = range(size // unit)
        last = np.maximum.reduce([cells[addresses // unit + n] for n in parts])
    seen = np.bincount(last.ravel(), minlength=1)[1:] > 0
    numbers = np.cumsum([0, *seen], dtype=np.int32)
    sites = map(trace.locate, stores[: seen.size][seen].tolist())
    writers = np.repeat(numbers[last], max(unit // size, 1)).reshape(shape)
    return Provenance(writers, (None, *sites))
