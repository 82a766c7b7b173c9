"""Right values in wrong places: found by looking the wrong values up in the golden."""

import collections
import dataclasses
import math
from collections.abc import Iterator

import numpy as np

from opscope.accuracy._causes._evidence import Cause, Evidence, mostly, plural
from opscope.accuracy._causes._readings import Reading, Repitched, Shifted, Side
from opscope.accuracy._causes._reinterpret import confirmed
from opscope.accuracy._causes._tuning import COPY_BYTES, REACH
from opscope.accuracy._elements import flat_slice, spread, take, widen
from opscope.accuracy._rules import percent
from opscope.tensors import Array

_ANCHORS = 10
_NEEDLE = 24


class _Finder:
    """Looks up runs of one side's values in the other side, near where they are."""

    def __init__(self, case: Evidence, haystack: Side) -> None:
        self._case = case
        pair = (case.actual, case.golden)
        self._needles, self._haystack = pair if haystack == "golden" else pair[::-1]
        self._window: tuple[int, Array] | None = None

    def lags(self, position: int) -> list[int]:
        """The nearest few distances at which the run from `position` reappears."""
        case = self._case
        flat = np.arange(position, min(position + _NEEDLE, case.size))
        flat = flat[case.is_wrong(flat)]
        needle = widen(take(self._needles, flat))
        telling = np.isfinite(needle) & (needle != 0)
        flat, needle = flat[telling], needle[telling]
        if not flat.size:
            return []
        start, window = self._near(position)
        reach = 1.5 * case.tolerance.uniform.limit(needle[:1])[0]
        places = np.flatnonzero(np.abs(window - needle[0]) <= reach)
        for offset, value in zip(flat[1:] - flat[0], needle[1:], strict=True):
            inside = places[places + offset < window.size]
            still = inside[case.same(window[inside + offset], np.asarray(value))]
            if places.size <= 1 or not still.size:  # a run may end early
                break
            places = still
        lags = places + start - flat[0]
        return list(lags[np.argsort(np.abs(lags))][:3].tolist())

    def _near(self, position: int) -> tuple[int, Array]:
        size = self._case.size
        start = max(min(position - REACH, size - 2 * REACH), 0)
        if not self._window or self._window[0] != start:
            values = flat_slice(self._haystack, start, start + 2 * REACH)
            self._window = start, widen(values)
        return self._window


def displaced(case: Evidence) -> Iterator[Cause]:
    if case.filler is not None or case.count < 4 or case.is_slight:
        return
    finder = _Finder(case, "golden")
    anchors = case.wrong.flat[spread(case.wrong.flat.size, _ANCHORS)].tolist()
    votes = collections.Counter(lag for at in anchors for lag in finder.lags(at))
    shifts = list(_shifted(case, votes))
    yield from shifts
    if not shifts:
        pitches = list(confirmed(case, "pitch", _pitches(case, finder)))
        yield from pitches or _repeated(case, finder, votes)


def _shifted(case: Evidence, votes: "collections.Counter[int]") -> Iterator[Cause]:
    strides = [math.prod(case.shape[axis:]) for axis in range(len(case.shape))]
    lags = [lag for lag, _ in votes.most_common(6)]
    # Whole rows or batches may lie beyond the search's reach.
    lags += [n * s for s in strides if s > REACH // 64 for n in (1, -1, 2, -2)]

    def readings() -> Iterator[Reading]:
        for rolls in (True, False):
            for period in dict.fromkeys(strides):
                for lag in (lag for lag in lags if 0 < abs(lag) < period):
                    if rolls and abs(lag) > period // 2:
                        lag -= period * int(np.sign(lag))
                    yield Shifted(
                        _move(case, lag, period), "golden", lag, period, rolls
                    )

    for cause in confirmed(case, "shift", readings()):
        assert isinstance(cause.reading, Shifted)
        yield from _shift_or_stale(case, cause, cause.reading)


def _move(case: Evidence, lag: int, period: int) -> str:
    row = case.shape[-1]
    by_rows = len(case.shape) > 1 and row > 1 and lag % row == 0
    distance = (
        plural(abs(lag) // row, "row") if by_rows else plural(abs(lag), "element")
    )
    within = "" if period == case.size else f" within each run of {period:,}"
    return f"moved {distance} {'earlier' if lag > 0 else 'later'}{within}"


def _shift_or_stale(case: Evidence, shift: Cause, reading: Shifted) -> Iterator[Cause]:
    """An offset error moves everything. A buffer read too soon leaves its source."""
    lag, flat = reading.lag, case.wrong.flat
    source = flat + lag
    source = source[(source >= 0) & (source < case.size)]
    source_is_right = mostly(~case.is_wrong(source), 0.6) and shift.strength < 0.98
    head_is_right = (
        lag < 0
        and (flat % reading.period).min() >= -lag
        and not mostly(case.is_wrong(spread(-lag, 1024)), 0.5)  # a sample may skip it
    )
    blockwise = abs(lag) * case.element_bytes >= 32 and (
        lag % 8 == 0 or lag % case.shape[-1] == 0 or source_is_right
    )
    stale = Cause(
        "stale",
        f"the wrong elements hold the values that belong {plural(abs(lag), 'element')} "
        f"{'earlier' if lag < 0 else 'later'}, as if a buffer was used at the wrong "
        "time; only a second run can prove a race",
        shift.strength,
        "actual",
    )
    if blockwise and (source_is_right or head_is_right or shift.strength < 0.98):
        yield stale
        yield dataclasses.replace(shift, strength=shift.strength - 0.3)
    else:
        yield shift


def _pitches(case: Evidence, in_golden: _Finder) -> Iterator[Reading]:
    """Row 1 is the first to be misplaced, by exactly the error in the pitch."""
    finders: dict[Side, _Finder] = {"golden": in_golden}
    finders["actual"] = _Finder(case, "actual")
    spans = [math.prod(case.shape[axis:]) for axis in range(len(case.shape))]
    first = int(case.positions[0])
    guessed = [first, first - 1] if 3 * first <= case.size else []
    for width in dict.fromkeys([*spans[:0:-1], *guessed]):
        if not 0 < width < case.size or (width == 1 and case.shape[-1] > 1):
            continue
        for side, finder in finders.items():
            pitches = [width + lag for lag in finder.lags(width)]
            pitches += [-(-width // unit) * unit for unit in (8, 16, 32, 64, 128)]
            pitches += [width + 1, width - 1, 2 * width, *case.shape]
            pitches += [int(width * COPY_BYTES / case.element_bytes)]  # a slot each
            for pitch in dict.fromkeys(p for p in pitches if 0 < p != width):
                title = f"read with a row pitch of {pitch:,} instead of {width:,}"
                for period in dict.fromkeys(s for s in spans if s > width):
                    yield Repitched(title, side, width, pitch, period)


def slotted_column(case: Evidence) -> Iterator[Cause]:
    """A column that is moved in 32-byte steps, too short for a search to confirm."""
    pitch = int(COPY_BYTES / case.element_bytes)
    is_column = case.size in case.shape and pitch < case.size <= 64 * pitch
    if not is_column or case.count < case.size / 2 or case.is_wrong(np.array(0)):
        return
    _, g, a = case.sample(np.arange(case.size))
    near = np.arange(1, -(-case.size // pitch))
    for side, wanted, got in (
        ("read", near * pitch, near),
        ("written", near, near * pitch),
    ):
        matches = case.same(g[:, None], a[got])
        # So few values are evidence only if they match nothing else.
        if (
            matches[wanted, np.arange(near.size)].all()
            and matches.sum() < 2 * near.size
        ):
            summary = (
                f"{side} with a row pitch of {pitch} instead of 1, as far as "
                f"can be checked: {COPY_BYTES} bytes for each element of a column"
            )
            yield Cause("pitch", summary, 0.9, "actual")


def only_first_row(case: Evidence) -> Iterator[Cause]:
    """A pitch so wrong that no other row is anywhere to be found."""
    width = case.shape[-1] if len(case.shape) > 1 else 0
    if width < 8 or case.size < 4 * width or case.has("pitch", "shift", "stale"):
        return
    later = width + spread(case.size - width, 1024)
    differs = case.sample(later).g != case.filler
    starts = width <= case.positions[0] < 1.5 * width
    if starts and mostly(case.is_wrong(later)[differs]):
        summary = "only the first row is right, as when the row pitch is far off"
        yield Cause("pitch", summary, 0.83)


def _repeated(
    case: Evidence, finder: _Finder, votes: "collections.Counter[int]"
) -> Iterator[Cause]:
    """Blocks that each repeat another part of the golden, at their own distances."""
    left = wrong = case.wrong.thinned(4096)
    left = left.where(left.a != 0)  # a buffer that was never filled holds zeros
    lags: list[int] = []
    wanted, misses = left.flat.size, 0
    while left.flat.size > 0.05 * wanted and misses < 4 and len(lags) < 64:
        at = int(left.flat[(misses * 7919) % left.flat.size])
        for lag in finder.lags(at):
            source = np.clip(left.flat + lag, 0, case.size - 1)
            hits = case.same(widen(take(case.golden, source)), left.a)
            hits[1:-1] &= hits[2:] | hits[:-2]  # one match alone is chance
            if hits.sum() >= 4 and case.beyond_chance(left.a[hits], left.a[hits]):
                left, lags = left.where(~hits), [*lags, lag]
                break
        else:
            misses += 1
    share = 1 - left.flat.size / max(wanted, 1)
    if not lags or (share < 0.8 and (misses or len(lags) < 64)):
        return
    if wanted < 0.2 * wrong.flat.size or np.gcd.reduce(lags) * case.element_bytes < 8:
        return
    distances = sorted(set(map(abs, lags)))
    listed = ", ".join(f"{d:,}" for d in distances[:3]) + ", ..." * (len(distances) > 3)
    if case.count > 0.9 * case.size and mostly(np.array(lags) > 0, 0.25):
        return  # shuffled throughout, which no buffer does
    yield Cause(
        "stale",
        f"{percent(share)} of the wrong values repeat other blocks of the golden, "
        f"{listed} elements away; only a second run can prove a race",
        0.9,
        "actual",
    )
