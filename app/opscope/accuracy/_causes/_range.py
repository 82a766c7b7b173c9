"""Values that left a type's range, at the top or at the bottom."""

from collections.abc import Iterator

import numpy as np

from opscope.accuracy._causes._evidence import (
    PLACES,
    Cause,
    Evidence,
    mostly,
    plural,
)
from opscope.accuracy._elements import distinct, widen
from opscope.tensors import DTYPES, Array, dtype_named, is_complex, spacing

_HALF = dtype_named("float16")


def overflow(case: Evidence) -> Iterator[Cause]:
    wrong = case.wrong.where(np.isfinite(case.wrong.g))
    if not mostly(np.isfinite(case.wrong.g), 0.5):
        return
    g, a = wrong.g, wrong.a
    # A 0 that is right may be so by chance, and says nothing about a threshold.
    right = np.abs(case.right.g[np.isfinite(case.right.g) & (case.right.a != 0)])
    threshold = float(np.quantile(np.abs(g), 0.02))
    by_size = _separates(right, np.abs(g), case)
    broken = ~np.isfinite(a)
    if limit := _saturation(case, g, a):
        yield Cause("overflow", f"the wrong values stop at {limit}", 0.95, "density")
    elif bits := _wraparound(g, a):
        summary = f"the wrong values are the golden's, wrapped to {bits} bits"
        yield Cause("overflow", summary, 0.95, "density")
    elif _golden_saturates(case, g):
        summary = f"the golden saturates at {case.dtype}'s limits where this does not"
        yield Cause("overflow", summary, 0.95, "density")
    elif _passed_through_half(case, g, a):
        summary = (
            "the values were cut to float16, and those beyond its 65,504 hold "
            + (_held(a[broken]) or "that")
        )
        yield Cause("overflow", summary, 0.95, "density")
    elif by_size and mostly(broken | (a == 0)):
        summary = f"{_held(a)} wherever |golden| is over about {threshold:.4g}"
        if threshold > case.dtype.largest:
            summary += f", which is more than {case.dtype} can hold"
        yield Cause("overflow", summary, 0.95, "actual")
    elif mostly(broken | (a == 0)) and np.isinf(a).any():
        summary = f"the wrong elements hold {_held(a)} where the golden is finite"
        yield Cause("overflow", summary, 0.8 if case.is_located else 0.9, "actual")
    elif mostly(broken | (a == 0)):
        yield from _dead_rows(case, a)
    elif broken.sum() >= 3:  # the rest may be the narrow type's rounding
        limit = np.abs(g[broken]).min()
        if _separates(np.abs(case.overall.finite().g), np.abs(g[broken]), case):
            summary = f"{_held(a[broken])} wherever |golden| is over about {limit:.4g}"
            yield Cause("overflow", summary, 0.9, "actual")


def _golden_saturates(case: Evidence, g: Array) -> bool:
    if case.dtype.kind not in ("int", "uint") or case.filler is not None:
        return False
    top = case.dtype.largest
    limits = (top, -top, -top - 1) if case.dtype.kind == "int" else (top, 0)
    at_limit = np.isin(case.right.g, limits)
    return (
        g.size >= 4 and mostly(np.isin(g, limits), 0.99) and not mostly(at_limit, 0.5)
    )


def _passed_through_half(case: Evidence, g: Array, a: Array) -> bool:
    beyond = np.abs(g) > _HALF.largest
    capped = np.isinf(a) | (np.abs(a) == _HALF.largest)
    rounded = np.abs(a - g) <= spacing(g, _HALF)
    return (
        case.dtype.largest > _HALF.largest
        and mostly(capped[beyond])
        and mostly(rounded[~beyond])
    )


def _held(values: Array) -> str:
    kinds = {"Inf": np.isinf(values), "NaN": np.isnan(values), "0": values == 0}
    return " or ".join(name for name, flags in kinds.items() if flags.any())


def _separates(low: Array, high: Array, case: Evidence) -> bool:
    """Whether one threshold parts two groups, each too large for that to be luck."""
    if low.size < 8 or not high.size or (case.count < 3 and low.size < 200):
        return False
    overlap = np.mean(low > np.quantile(high, 0.02))
    return bool(overlap <= min(0.02, 0.25 * high.size / low.size + 1 / case.size))


def _saturation(case: Evidence, g: Array, a: Array) -> str:
    finite = np.abs(a[np.isfinite(a)])
    if not mostly(np.isfinite(a)) or not (level := float(np.median(finite))):
        return ""
    at_level = np.abs(np.abs(a) - level) <= (1 if level == int(level) > 100 else 0)
    at_level |= np.isin(a, (7, -8)) & (level in (7, 8))
    if not mostly(at_level & (np.abs(g) > np.abs(a)) & (g * a > 0)):
        return ""
    right = case.right.finite().g
    # A clamp spares nothing beyond it, though it may work on one side only.
    beyond = np.abs(right[np.isin(np.sign(right), np.sign(a))]) > 1.02 * level + 1
    if mostly(beyond, 0.001) or case.has("narrow-accumulator"):
        return ""
    for dtype in DTYPES:
        # The least integer is one further out, and the output's type rounds too.
        reach = max(
            case.dtype.is_float * case.dtype.epsilon * level, not dtype.is_float
        )
        if dtype.largest >= 7 and abs(level - dtype.largest) <= reach:
            return f"±{dtype.largest:g}, the largest {dtype}"
    return f"±{level:g}, as if clamped" if a.size >= 8 and right.size else ""


def _wraparound(g: Array, a: Array) -> int:
    if is_complex(g) or is_complex(a):
        return 0
    for bits in (32, 16, 8, 4):
        outside = (g >= 2 ** (bits - 1)) | (g < 0)
        inside = (a >= -(2 ** (bits - 1))) & (a < 2**bits)
        if mostly(((a - g) % 2**bits == 0) & outside & inside, 0.99) and (
            a.size * bits >= 16
        ):
            return bits
    return 0


def _dead_rows(case: Evidence, held: Array) -> Iterator[Cause]:
    """A reduction that overflows takes its whole row with it."""
    width = case.shape[-1] if len(case.shape) > 1 else 1
    rows = distinct(case.positions // width)
    has_nan = bool(np.isnan(held).any())
    if width > 1 and case.count >= 0.3 * width * rows.size and case.count < case.size:
        evidence = _large_inputs(case, rows, width)
        is_one_run = rows.size > 2 and np.ptp(rows) < rows.size
        is_placed = is_one_run or case.has(*PLACES, strength=0.8)
        strength = 0.96 if evidence else 0.3 if is_placed else 0.7
        strength += 0.2 * (has_nan and not evidence and not case.is_located)
        if not evidence and (evidence := _signs_of_division(case)):
            strength = 0.9 if has_nan else 0.87
        summary = f"{plural(rows.size, 'whole row')} of {_held(held)}"
        summary += evidence or ", as when a sum or an exponential overflows"
        yield Cause("overflow", summary, strength, "actual")
    elif width > 1 and (evidence := _large_inputs(case, rows, width)):
        yield Cause("overflow", f"every row is {_held(held)}{evidence}", 0.96, "actual")
    elif not case.is_located and (evidence := _signs_of_division(case)):
        yield Cause("overflow", f"nothing but {_held(held)}{evidence}", 0.87, "actual")
    elif has_nan and not case.is_located and case.count >= 3:
        summary = (
            f"{_held(held)} where the golden is finite, as Inf − Inf or Inf / Inf gives"
        )
        yield Cause("overflow", summary, 0.66, "actual")


def _signs_of_division(case: Evidence) -> str:
    """Memory that was never written holds plain zeros, and nothing else among them."""
    _, g, a = case.wrong
    if np.isnan(a).any() and mostly(a == 0, 0.5):
        return ", as dividing by a sum that overflowed gives"
    negative = (g < 0) & (a == 0)
    if negative.sum() >= 4 and mostly(np.signbit(a[negative]), 0.99):
        return ", each with the golden's sign, as dividing by infinity gives"
    return ""


def _large_inputs(case: Evidence, rows: Array, width: int) -> str:
    for number, tensor in enumerate(case.context.inputs):
        if tensor.shape != case.shape:
            continue

        def squares(chosen: Array, tensor: Array = tensor) -> Array:
            values = tensor[np.unravel_index(chosen[:256], case.shape[:-1])]
            return np.asarray(np.sum(np.abs(widen(values)) ** 2, axis=-1))

        clean = np.setdiff1d(case.right.flat // width, case.positions // width)
        if mostly(squares(rows) > _HALF.largest) and not mostly(
            squares(clean) > _HALF.largest, 0.1
        ):
            return f": just those where input {number}'s sum of squares exceeds float16"
    return ""


def underflow(case: Evidence) -> Iterator[Cause]:
    wrong = case.wrong.finite()
    lost, kept = np.abs(wrong.g), np.abs(case.right.finite().g)
    if case.count < 2 or not lost.size or not np.isfinite(case.wrong.a).all():
        return
    threshold = float(np.quantile(lost, 0.99))
    if mostly(wrong.a == 0):
        # Values that are tiny enough pass although they were lost too.
        kept = kept[case.right.finite().a != 0]
        # A mask constant is larger than all data, and so shows no threshold.
        by_size = _separates(-kept, -lost, case) and bool(np.ptp(kept))
        by_size &= not mostly(kept < 0.9 * np.median(lost), 0.001)
        if by_size or (not kept.size and lost.max() < 2.0**_HALF.min_exponent):
            summary = f"0 wherever |golden| is under about {threshold:.3g}"
            yield Cause("underflow", summary + _boundary(threshold), 0.95, "relative")
    if case.dtype.bits > 16 and lost.max() < 2.0**_HALF.min_exponent:
        steps = wrong.a / _HALF.smallest
        on_grid = (steps == np.rint(steps)) & (
            np.abs(wrong.a - wrong.g) < _HALF.smallest
        )
        if case.count >= 8 and mostly(on_grid):
            summary = "the wrong values are tiny, and lost digits as float16 subnormals"
            yield Cause("underflow", summary, 0.93, "relative")


def _boundary(threshold: float) -> str:
    for dtype in DTYPES:
        if dtype.is_float and 0.8 < threshold / 2.0**dtype.min_exponent <= 1:
            return f", where {dtype} values become subnormal"
    return ""
