"""How much error a right op can make of the error in its inputs.

An op is known only by its tensors. So each way in which a right op amplifies error is
allowed for only where the golden values show that the op may be of that kind.
"""

import math
from collections.abc import Callable, Sequence

from opscope.tools.triage._drift import Drift

# A product of three, or a cube, triples a relative error.
_GROWTH = 4.0
# What the op's own rounding may add, in units. Rounding once costs an RMS of 0.2, and
# a fused op rounds many times. One rounded constant is a slope of up to 0.5.
_OWN_RMS, _OWN_PEAK, _OWN_SLOPE = 1.5, 6.0, 0.75
# The worst of many normal errors is about this many times their RMS.
_CREST = 3.0
# Near ties flip. Sorted top-k indices flip most: about this share per relative error.
_FLIP_RATE, _SPARE_FLIPS = 30.0, 3
_FEW = 64  # elements: more are never all small by chance


def _saturating(source: Drift, out: Drift, _: Sequence[Drift]) -> float:
    """Softmax, sigmoid, sine and exp turn an absolute error into a relative one."""
    reach = max(out.high, -out.low)
    if reach <= 1 and (out.low >= 0 or reach > 0.99):
        return source.scale
    return math.log(out.high) if out.low >= 0 else 1


def _centring(source: Drift, out: Drift, _: Sequence[Drift]) -> float:
    """A layer norm or a variance takes away a mean, and leaves the error."""
    if out.size == source.size:
        return source.offset / out.offset
    return (
        source.offset if out.size * math.prod(source.shape[-1:]) == source.size else 1
    )


def _cancelling(source: Drift, out: Drift, sources: Sequence[Drift]) -> float:
    """The difference of two tensors that are nearly equal keeps their errors."""
    alike = (
        other.shape == out.shape
        and (not other.rms or abs(other.scale - source.scale) <= 1.1 * out.scale)
        for other in sources
        if other is not source
    )
    return source.scale / out.scale if source.shape == out.shape and any(alike) else 1


def _attending(source: Drift, _: Drift, sources: Sequence[Drift]) -> float:
    """Fused attention hides a softmax of the product of its first two inputs."""
    heads = [
        s for s in sources if len(s.shape) > 1 and s.shape[-1:] == source.shape[-1:]
    ]
    return heads[0].scale * heads[1].scale if len(heads) > 2 else 1


def _reducing(source: Drift, out: Drift, _: Sequence[Drift]) -> float:
    """A few sums or means of terms of either sign may all come out small by chance."""
    if source.low >= 0 or out.size >= min(_FEW, source.size):
        return 1
    terms = math.sqrt(source.size / out.size)
    as_mean, as_sum = (source.scale * n / out.scale for n in (2 / terms, terms))
    return max(as_mean, as_sum if as_sum < _FEW / out.size else 1)


_GAINS: tuple[Callable[[Drift, Drift, Sequence[Drift]], float], ...] = (
    _saturating,
    _centring,
    _cancelling,
    _attending,
    _reducing,
)


def excess(out: Drift, sources: Sequence[Drift], unit: float) -> float:
    """The error of `out` over the most that a right op could make of `sources`."""
    if not out.rms or any(math.isinf(source.rms) for source in sources):
        return 0.0
    if math.isinf(out.rms):
        return math.inf
    rms = peak = slope = 0.0
    for source in (source for source in sources if source.rms):
        gain = max(1, *(f(source, out, sources) if source.unit else 1 for f in _GAINS))
        rms = max(rms, gain * source.rms)
        peak = max(peak, gain * max(source.peak, _CREST * source.rms))
        slope = max(slope, gain * source.slope)
        if source.is_index:  # another index picks quite other values
            rms = max(rms, math.sqrt(source.flips / source.size) / 2)
            peak = math.inf
    if not unit:
        return _integer_excess(out, rms)
    # A gate, such as a ReLU's gradient, opens on one side only where it is near 0.
    gated = len(sources) > 1 and out.zeros > 0.1
    if gated and rms and 0 < out.flips <= _SPARE_FLIPS + _GROWTH * rms * out.size:
        rms, peak = max(rms, math.sqrt(out.flips / out.size)), math.inf
    chance = 4 * out.rms / math.sqrt(out.weighty)
    return max(
        out.rms / (_GROWTH * rms + _OWN_RMS * unit),
        out.peak / (_GROWTH * peak + _OWN_PEAK * unit),
        out.slope / (_GROWTH * slope + rms / 2 + chance + _OWN_SLOPE * unit),
    )


def _integer_excess(out: Drift, rms: float) -> float:
    """Integers are indices, which flip, or quantised numbers, which move by steps."""
    if not rms:
        return math.inf
    as_indices = out.flips / (_SPARE_FLIPS + _FLIP_RATE * rms * out.size)
    steps = _GROWTH * rms * out.scale
    as_numbers = max(
        out.rms * out.scale / max(steps, math.sqrt(steps)),
        out.slope / (rms + 4 * out.rms / math.sqrt(out.weighty)),
    )
    return min(as_indices, as_numbers)
