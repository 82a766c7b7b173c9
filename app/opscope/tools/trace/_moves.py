"""Where a copy, a transpose or a gather took one element from.

It is known by its value. Among equal ones, which 16-bit data has plenty of, it is the
one whose neighbours moved with it.
"""

from collections.abc import Sequence

import numpy as np

from opscope.tensors import Array
from opscope.tools.trace._replay import Replay

_NEIGHBOURS = np.array([-3, -2, -1, 1, 2, 3])
_PITCHES = (1, 8, 16, 32)  # at which neighbours may have lain; so may a row's length
_MAX_EQUALS = 4096


def origins(
    replay: Replay, writer: int, ordinal: int, likely: Sequence[tuple[int, Array]]
) -> list[tuple[int, Array]]:
    """`likely` has each read, and its elements at the same place. The result has the
    read and those that fit best, or nothing if no value is equal."""
    form, own = replay.form(writer), replay.recording.trace.events[writer]
    steps = _NEIGHBOURS[(-ordinal <= _NEIGHBOURS) & (form.size - ordinal > _NEIGHBOURS)]
    places = replay.addresses(writer, ordinal + np.r_[0, steps])
    moved = replay.read(own["target"], own["core"], places, form.dtype, writer + 1)
    wanted, best = _comparable(moved.values), (-1.0, list[tuple[int, Array]]())
    for event, same_place in likely:
        source = replay.form(event)
        with np.errstate(all="ignore"):
            read = replay.operand(event, np.arange(source.size)).values.astype(
                form.dtype
            )
        values = _comparable(read)
        equal = np.flatnonzero(values == wanted[0])
        equal = np.union1d(equal[:_MAX_EQUALS], np.intersect1d(equal, same_place[:1]))
        if not equal.size:
            continue
        pitches = np.array([*_PITCHES, *source.shape[-1:]])
        near = equal[:, None, None] + np.multiply.outer(pitches, steps)
        scores = (values[near % values.size] == wanted[1:]).sum(2).max(1)
        scores = scores + 0.5 * np.isin(equal, same_place)
        if scores.max() > best[0]:
            best = scores.max(), [(event, equal[scores == scores.max()])]
    return best[1]


def _comparable(values: Array) -> Array:
    """As their bytes, so that a NaN equals itself."""
    return np.ascontiguousarray(values).view(f"V{values.itemsize}")
