"""Whether running a loop's iterations together, op by op, has changed any value."""

from dataclasses import dataclass

import numpy as np

from opscope.interpret.vector._views import Storage
from opscope.mlir.ir import Operation
from opscope.tensors import Array


@dataclass(slots=True)
class Touch:
    """The bits `low` to `high` in each iteration. `first` and `last` tell when.

    With a `period`, it has only those up to `run_end`, over and over.
    """

    low: Array
    high: Array
    first: int
    last: int
    run_end: Array
    period: int = 0


# By storage, then by op and whether it writes.
Touches = dict[Storage, dict[tuple[Operation, bool], Touch]]


def add(
    touches: Touches, storage: Storage, key: tuple[Operation, bool], new: Touch
) -> None:
    own = touches.setdefault(storage, {})
    if old := own.get(key):
        low, high = np.minimum(old.low, new.low), np.maximum(old.high, new.high)
        run_end = np.maximum(old.run_end, new.run_end)
        period = new.period if new.period == old.period else 0
        new = Touch(low, high, old.first, new.last, run_end, period)
    own[key] = new


def are_independent(touches: Touches, depth: int) -> bool:
    """An op has run for all iterations before the next op has for any.

    That matters only if a later iteration of the first shares bits with an earlier
    iteration of the second. `depth` counts the axes, of which the loop's is the first.
    """
    for own in touches.values():
        if not any(writes for _, writes in own):
            continue
        spans = [(w, t, t.low.min(), t.high.max()) for (_, w), t in own.items()]
        for writes, one, low, high in spans:
            for then_writes, other, other_low, other_high in spans:
                meet = low < other_high and other_low < high and one.first <= other.last
                if not (meet and (writes or then_writes)):
                    continue
                # All iterations write the same values, and then use them.
                repeats = writes and not _varies(one, depth)
                if repeats and not (then_writes and _varies(other, depth)):
                    continue
                if _overtakes(one, other, depth):
                    return False
    return True


def _varies(touch: Touch, depth: int) -> bool:
    return touch.low.ndim == depth and len(touch.low) > 1


def _overtakes(one: Touch, other: Touch, depth: int) -> bool:
    low, high, earlier_low, earlier_high = one.low, one.high, other.low, other.high
    if one.period and one.period == other.period:
        start, end = (
            np.minimum(low, earlier_low),
            np.maximum(one.run_end, other.run_end),
        )
        if end.ndim == depth and (end.max(0) - start.min(0)).max() <= one.period:
            high, earlier_high = one.run_end, other.run_end
    if _varies(one, depth):
        low = np.minimum.accumulate(low[:0:-1])[::-1]
        high = np.maximum.accumulate(high[:0:-1])[::-1]
    if _varies(other, depth):
        earlier_low, earlier_high = earlier_low[:-1], earlier_high[:-1]
    return bool(((low < earlier_high) & (earlier_low < high)).any())


def hand_up(touches: Touches, depth: int, outer: Touches) -> None:
    """To the enclosing loop, for which this one is a single op."""
    for storage, own in touches.items():
        for key, touch in own.items():
            if touch.low.ndim == depth:
                touch.low, touch.high = touch.low.min(0), touch.high.max(0)
                touch.run_end = touch.run_end.max(0)
            add(outer, storage, key, touch)
