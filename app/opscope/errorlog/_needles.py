"""Finding any of a hundred strings in a gigabyte, in a few passes over it."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

WORD = 8
# However it lies, a string this long covers one whole aligned word.
LONG = 2 * WORD - 1

_HASH_BITS = 18
_MIX = np.uint64(0x9E3779B97F4A7C15)


def _words(data: bytes) -> "np.typing.NDArray[np.uint64]":
    return np.frombuffer(data, "<u8", len(data) // WORD)


class Sieve:
    """Says which long needles a block may hold, from its aligned 8-byte words."""

    def __init__(self, needles: Iterable[bytes]) -> None:
        # By its first word, each way that a needle may lie, with the words it covers.
        self._ways: dict[int, list[tuple[bytes, set[int]]]] = defaultdict(list)
        self._is_wanted = np.zeros(1 << _HASH_BITS, np.bool_)
        for needle in needles:
            for start in range(WORD):
                words = _words(needle[start:])
                self._ways[int(words[0])].append((needle, set(words.tolist())))
                self._is_wanted[self._hashes(words)] = True

    def candidates(self, block: bytes) -> set[bytes]:
        words = _words(block)
        likely = words.compress(self._is_wanted.take(self._hashes(words), mode="wrap"))
        likely.sort()
        found = {*likely[:1].tolist(), *likely[1:][likely[1:] != likely[:-1]].tolist()}
        ways = (way for word in self._ways.keys() & found for way in self._ways[word])
        return {needle for needle, covered in ways if covered <= found}

    @staticmethod
    def _hashes(words: "np.typing.NDArray[np.uint64]") -> "np.typing.NDArray[np.int64]":
        mixed = words * _MIX
        mixed >>= np.uint64(64 - _HASH_BITS)
        return mixed.view(np.int64)
