"""Which row and which column of its factors a multiplication put into one element.

A trace has neither transposes nor layouts. So each that fits the operands is tried,
and the one is taken whose sum gives the element.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from opscope.tensors import Array
from opscope.tools.trace._replay import Replay

_FRACTAL = 16  # rows; a row has 32 bytes in L0A and L0B, and 16 elements in L0C
_EVENT = 32  # an element is its event, so shifted, and its ordinal in that access


def factors(
    replay: Replay,
    reads: Sequence[int],
    writes: Sequence[int],
    element: tuple[int, int],
    gain: float,
) -> tuple[list[tuple[int, int]], int]:
    """The event and ordinal of each factor of its most suspect term, and the depth.

    `gain` is what the instruction has added to `element`. None is found if no layout
    gives that.
    """
    events, groups = replay.recording.trace.events, dict[object, list[int]]()
    for event in reads:
        key = events["target"][event], replay.form(event).bounds
        groups.setdefault(key, []).append(event)
    tiles = [_tile(replay, own) for own in groups.values()]
    product, best = _tile(replay, writes), None
    at = int(np.argmax(product.ravel() == element[0] << _EVENT | element[1]))
    for a, b in itertools.permutations(tiles[:3], 2):
        size = replay.form(int(a.flat[0] >> _EVENT)).dtype.itemsize
        for row, column, j in _candidates(a, b, product, at, 32 // size):
            biases = (t.flat[j : j + 1] for t in tiles if t is not a and t is not b)
            with np.errstate(all="ignore"):
                terms = _values(replay, row) * _values(replay, column)
                bias = sum(_values(replay, each).sum() for each in biases)
                miss = abs(terms.sum() + bias - gain) / (np.abs(terms).sum() + 1e-30)
            if not np.isfinite(gain):
                miss = float(np.isfinite(terms).all())
            if miss < (best[0] if best else 1e-2):
                k = int(np.abs(terms).argmax())
                best = (
                    miss,
                    [divmod(int(x[k]), 1 << _EVENT) for x in (row, column)],
                    row,
                )
    return (best[1], best[2].size) if best else ([], 0)


def _tile(replay: Replay, events: Sequence[int]) -> Array:
    """Its pieces side by side, if they have the same rows."""
    forms = [replay.form(event) for event in events]
    rows = {form.shape[0] if len(form.shape) > 1 else 1 for form in forms}
    count = rows.pop() if len(rows) == 1 else 1
    pieces = (
        event << _EVENT | np.arange(f.size)
        for event, f in zip(events, forms, strict=True)
    )
    return np.hstack([piece.reshape(count, -1) for piece in pieces])


def _candidates(
    a: Array, b: Array, product: Array, at: int, width: int
) -> Iterator[tuple[Array, Array, int]]:
    i, j = divmod(at, product.shape[1])
    for left, right in itertools.product((a, a.T), (b, b.T)):
        if (len(left), right.shape[1], len(right)) == (*product.shape, left.shape[1]):
            yield left[i], right[:, j], j
    depth = math.isqrt(a.size * b.size // product.size)
    if depth and not (depth % width or a.size % (depth * _FRACTAL) or b.size % depth):
        block, rest = divmod(at, a.size // depth * _FRACTAL)
        i, j = rest // _FRACTAL, block * _FRACTAL + rest % _FRACTAL
        if j < b.size // depth:
            row = a.reshape(-1, depth // width, _FRACTAL, width)[
                i // _FRACTAL, :, i % _FRACTAL
            ]
            yield row.ravel(), b.reshape(depth // width, -1, width)[:, j].ravel(), j


def _values(replay: Replay, elements: Array) -> Array:
    events, ordinals = np.divmod(elements, 1 << _EVENT)
    values = np.zeros(elements.size)
    for event in np.unique(events).tolist():
        own = events == event
        values[own] = replay.operand(event, ordinals[own]).values
    return values
