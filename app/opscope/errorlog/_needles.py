"""Finding any of a hundred strings in a gigabyte, in a few passes over it."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

WORD = 8
# However it lies, a string this long covers one whole aligned word.
LONG = 2 * WORD - 1

_HASH_BITS = 18
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Sieve:
    """Says which long needles a block may hold, from its aligned 8-byte words."""

    def __init__(self, needles: Iterable[bytes]) -> None:
        self._heads: dict[int, set[bytes]] = defaultdict(set)
        self._tails: dict[int, set[bytes]] = defaultdict(set)
        for needle in needles:
            for ends, part in ((self._heads, needle), (self._tails, needle[-LONG:])):
                for start in range(WORD):
                    word = int.from_bytes(part[start : start + WORD], "little")
                    ends[word].add(needle)
        self._is_wanted = np.zeros(1 << _HASH_BITS, np.bool_)
        words = np.array([*self._heads, *self._tails], "<u8")
        self._is_wanted[self._hashes(words)] = True

    def candidates(self, block: bytes) -> set[bytes]:
        """Those with a word of their beginning in it, and one of their end."""
        words = np.frombuffer(block, "<u8", len(block) // WORD)
        likely = words.compress(self._is_wanted.take(self._hashes(words), mode="wrap"))
        found = set(likely.tolist())
        heads, tails = (
            {needle for word in ends.keys() & found for needle in ends[word]}
            for ends in (self._heads, self._tails)
        )
        return heads & tails

    @staticmethod
    def _hashes(words: "np.typing.NDArray[np.uint64]") -> "np.typing.NDArray[np.int64]":
        mixed = words * _MIX
        mixed >>= np.uint64(64 - _HASH_BITS)
        return mixed.view(np.int64)
