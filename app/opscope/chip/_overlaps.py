"""Finds the accesses that share bytes, for all of a trace at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from opscope.chip._events import Footprint
from opscope.tensors import Array

_PAIRS_AT_ONCE = 1 << 21


def by_piece(
    addresses: Array, shapes: Array, footprints: Sequence[Footprint]
) -> Iterator[tuple[Array, Array]]:
    """Pairs of a piece of memory and an access to it, sorted by both, in batches.

    A piece is all the bytes that the same accesses touch, wherever those bytes lie. So
    the work follows the number of tiles, not their size.
    """
    order = np.lexsort((addresses, shapes))
    is_new = np.r_[True, (np.diff(addresses[order]) | np.diff(shapes[order])) != 0]
    firsts = np.flatnonzero(is_new)
    uses = np.diff(firsts, append=order.size)
    tiles = order[firsts]
    owners, starts, stops = _runs(addresses[tiles], shapes[tiles], footprints)
    edges, places = np.unique(np.r_[starts, stops], return_inverse=True)
    starts, stops = np.split(places, 2)
    # Stretches with the same sum of their tiles' random keys have the same tiles.
    keys = np.random.default_rng(0).integers(2**62, size=tiles.size)[owners]
    sums, counts = np.zeros((2, edges.size), np.int64)
    for totals, terms in ((sums, keys), (counts, uses[owners])):
        np.add.at(totals, places, np.r_[terms, -terms])
    pieces = np.sort(np.unique(sums.cumsum(), return_index=True)[1])
    counts = counts.cumsum()[pieces]
    pieces, counts = pieces[counts > 1], counts[counts > 1]
    starts, stops = pieces.searchsorted(starts), pieces.searchsorted(stops)
    cuts = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE, prepend=-1))
    for low, high in zip(cuts, [*cuts[1:], pieces.size], strict=False):
        first, last = starts.clip(low, high), stops.clip(low, high)
        runs, piece = _expand(first, last - first)
        pairs, members = _expand(firsts[owners[runs]], uses[owners[runs]])
        yield np.divmod(np.sort(piece[pairs] * order.size + order[members]), order.size)


def _runs(
    addresses: Array, shapes: Array, footprints: Sequence[Footprint]
) -> tuple[Array, ...]:
    """For tiles sorted by shape: the tile, the start and the stop of each run."""
    parts = []
    for tiles in np.split(np.arange(shapes.size), np.flatnonzero(np.diff(shapes)) + 1):
        footprint = footprints[shapes[tiles[0]]]
        starts = np.add.outer(addresses[tiles], footprint.offsets())
        owners = np.repeat(tiles, starts.shape[1])
        parts.append((owners, starts.ravel(), starts.ravel() + footprint.length))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def common_bytes(*accesses: tuple[int, Footprint]) -> tuple[int, int]:
    """The first byte that two accesses share, and the one after the last."""
    (a, a_size), (b, b_size) = (
        (np.sort(address + shape.offsets()), shape.length)
        for address, shape in accesses
    )
    first, last = (b + b_size).searchsorted(a, "right"), b.searchsorted(a + a_size) - 1
    a, first, last = a[first <= last], first[first <= last], last[first <= last]
    return int(max(a[0], b[first[0]])), int(min(a[-1] + a_size, b[last[-1]] + b_size))


def _expand(starts: Array, counts: Array) -> tuple[Array, Array]:
    """For the members of several ranges: which range each is of, and the member."""
    owners = np.repeat(np.arange(counts.size), counts)
    return owners, np.arange(owners.size) + (starts + counts - counts.cumsum())[owners]
