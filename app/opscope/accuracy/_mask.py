"""Which elements mismatch, at one bit each."""

import numpy as np

from opscope.accuracy._elements import CHUNK, spread
from opscope.tensors import Array


class Mask:
    """Threads may fill different chunks at the same time."""

    def __init__(self, size: int) -> None:
        self._bits = np.zeros((-(-size // CHUNK), CHUNK // 8), np.uint8)
        self._counts = np.zeros(len(self._bits), np.int64)

    def fill(self, start: int, wrong: Array) -> None:
        """Record the chunk that begins at `start`."""
        if count := np.count_nonzero(wrong):
            packed = np.packbits(wrong)
            self._bits[start // CHUNK, : packed.size] = packed
            self._counts[start // CHUNK] = count

    @property
    def count(self) -> int:
        return int(self._counts.sum())

    @property
    def first(self) -> int | None:
        chunks = np.flatnonzero(self._counts)
        return int(self._indices(chunks[0])[0]) if chunks.size else None

    def contains(self, flat: Array) -> Array:
        return np.asarray(self._bits.reshape(-1)[flat >> 3] & (128 >> (flat & 7)) > 0)

    def sample(self, limit: int) -> Array:
        """The flat indices of all mismatches, or of `limit` from first to last."""
        ranks = spread(self.count, limit)
        if not ranks.size:
            return ranks
        ranks[0], ranks[-1] = 0, self.count - 1
        before = np.cumsum(self._counts) - self._counts
        groups = np.split(ranks, np.searchsorted(ranks, before[1:]))
        return np.concatenate(
            [
                self._indices(chunk)[group - before[chunk]]
                for chunk, group in enumerate(groups)
                if group.size
            ]
        )

    def _indices(self, chunk: int) -> Array:
        words = self._bits[chunk].view(np.uint64)
        used = np.flatnonzero(words != 0)
        bits = np.flatnonzero(np.unpackbits(words[used].view(np.uint8)).view(np.bool_))
        return np.asarray((used[bits >> 6] << 6) + (bits & 63) + chunk * CHUNK)
