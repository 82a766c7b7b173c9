"""Matching two sequences in pieces, so that no single call holds the GIL for long."""

from collections.abc import Hashable, Iterator, Sequence

from rapidfuzz.distance import Indel, Levenshtein

MAX_PIECE = 10_000
_ANCHOR_LENGTH = 8
_ANCHOR_TRIES = 25


def match(
    left: Sequence[Hashable], right: Sequence[Hashable], *, in_place: bool = False
) -> Iterator[tuple[bool, range, range]]:
    """Runs that are the same and runs that are not, in both sequences.

    Among many equal items, as in unrolled loops, an edit can also be read as a removal
    here and an insertion there. `in_place` prefers the edit, and may miss matches.
    """
    numbers: dict[Hashable, int] = {}
    old, new = (
        "".join(map(chr, [numbers.setdefault(key, len(numbers)) for key in side]))
        for side in (left, right)
    )
    a = b = 0
    for next_a, next_b, size in [*_blocks(old, new, in_place), (len(old), len(new), 0)]:
        if (a, b) != (next_a, next_b):
            yield False, range(a, next_a), range(b, next_b)
        a, b = next_a + size, next_b + size
        if size:
            yield True, range(next_a, a), range(next_b, b)


def _blocks(old: str, new: str, in_place: bool) -> list[tuple[int, int, int]]:
    if len(old) * len(new) <= MAX_PIECE**2:
        edits = Levenshtein.editops(old, new) if in_place else Indel.editops(old, new)
        return [(m.a, m.b, m.size) for m in edits.as_matching_blocks() if m.size]
    a, b = _cut(old, new)
    later = _blocks(old[a:], new[b:], in_place)
    return _blocks(old[:a], new[:b], in_place) + [
        (x + a, y + b, size) for x, y, size in later
    ]


def _cut(old: str, new: str) -> tuple[int, int]:
    """Two places that correspond: if possible, a passage that each side has once."""
    anchors = []
    for step in range(1, _ANCHOR_TRIES):
        a = len(old) * step // _ANCHOR_TRIES
        passage = old[a : a + _ANCHOR_LENGTH]
        if a and new.count(passage) == 1 == old.count(passage):
            anchors.append((a, new.index(passage)))
    if anchors:  # one that has moved far would be at either end
        return sorted(anchors, key=lambda at: at[1] - at[0])[len(anchors) // 2]
    # Sides that begin or end alike were edited elsewhere.
    half = min(len(old), len(new)) // 2
    if half and old[:half] == new[:half]:
        return half, half
    if half and old[-half:] == new[-half:]:
        return len(old) - half, len(new) - half
    return len(old) // 2, len(new) // 2
