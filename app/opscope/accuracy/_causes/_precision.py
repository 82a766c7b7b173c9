"""Errors of the size that rounding makes: its mode, or a type that is too narrow."""

import math
from collections.abc import Iterator

import numpy as np

from opscope.accuracy._causes._evidence import Cause, Elements, Evidence, mostly, rms
from opscope.accuracy._causes._tuning import MARGINAL
from opscope.accuracy._elements import spread
from opscope.accuracy._rules import percent
from opscope.tensors import (
    Array,
    DType,
    dtype_named,
    dtype_of,
    round_to,
    spacing,
    to_float64,
)

_NARROW = tuple(
    map(dtype_named, ("float8_e5m2", "float8_e4m3fn", "bfloat16", "float16", "float32"))
)
_HF32_EPSILON = 2.0**-10


def _nearest(case: Evidence, golden: Array) -> Array:
    return to_float64(round_to(golden, case.dtype))


def rounding(case: Evidence) -> Iterator[Cause]:
    """Also tried on results that pass, so only an unmistakable pattern counts."""
    if dtype_of(case.actual) != case.dtype or case.dtype.kind == "bool":
        return
    if case.count and not mostly(_within_one_ulp(case, case.wrong), 0.99):
        return
    _, g, a = case.overall.finite()
    nearest = _nearest(case, g)
    differs = (a != nearest) & np.isfinite(nearest)
    inexact = (g != nearest) if (g != nearest).any() else g != 0
    is_wide = case.dtype.is_float and case.dtype.bits > 16
    if is_wide and not case.count and not _is_truncation(case, g, a):
        return  # in float32, one rounded constant moves many results the same way
    g, a, nearest = g[differs], a[differs], nearest[differs]
    step = spacing(np.maximum(np.abs(a), np.abs(nearest)), case.dtype)
    if a.size < 3 or not mostly(np.abs(a - nearest) <= step, 0.97):
        return
    share = a.size / max(np.count_nonzero(inexact), a.size)
    ways = {"toward zero": np.abs(a) < np.abs(nearest), "downward": a < nearest}
    ways |= {"away from zero": ~ways["toward zero"], "upward": ~ways["downward"]}
    way = next((name for name, flags in ways.items() if mostly(flags, 0.98)), "")
    # Rounding to float32 first makes a few ties of its own, in a correct result too.
    is_common = a.size >= 16 and (case.count or share >= 0.01)
    is_many = case.count or a.size >= 12
    if way and is_many and (np.abs(a - g) == np.abs(nearest - g)).all():
        summary = f"only exact ties differ, and all go {way} instead of to even"
        yield Cause("rounding", f"{summary}, as with CAST_ROUND", 0.93, "ulp")
    elif way and a.size >= 24 and (0.35 < share < 0.65 or case.count):
        if share < 0.9:
            summary = f"{percent(share)} of the values differ by 1 ULP, all {way}"
            summary += ", as with truncation" * (way == "toward zero")
            yield Cause("rounding", summary, 0.93, "ulp")
    elif way and is_common and (even := _even_side(nearest, a, step)):
        summary = (
            f"{percent(share)} of the values are 1 ULP {way}, and there the {even} is "
            "always even: the other side breaks ties differently"
        )
        yield Cause("rounding", summary, 0.9, "ulp")
    elif case.count >= 8 and not case.is_located and share > 0.1:
        summary = "no value is more than 1 ULP off"
        yield Cause("rounding", summary + f", and all go {way}" * bool(way), 0.6, "ulp")


def _is_truncation(case: Evidence, g: Array, a: Array) -> bool:
    """Both signs, and every value short of a wider golden by less than an ULP."""
    short = (np.abs(g) - np.abs(a)) / spacing(g, case.dtype)
    return bool(((short >= 0) & (short < 1)).all() and (g < 0).any() and (g > 0).any())


def _even_side(golden: Array, actual: Array, step: Array) -> str:
    sides = {"golden": golden, "actual": actual}
    return next((n for n, x in sides.items() if (x / step % 2 == 0).all()), "")


def _within_one_ulp(case: Evidence, sample: Elements) -> Array:
    step = spacing(np.maximum(np.abs(sample.g), np.abs(sample.a)), case.dtype)
    return np.asarray(np.abs(sample.a - sample.g) <= step)


def stalled_sum(case: Evidence) -> Iterator[Cause]:
    """A running sum stops at the power of two where its terms are under half an ULP."""
    level = abs(case.filler or 0.0)
    if not case.dtype.is_float or level < 32 or math.frexp(level)[0] != 0.5:
        return
    _, g, a = case.wrong
    reached = np.abs(case.right.g) > 1.1 * level
    if mostly(g / a > 1, 0.98) and not reached.any():
        summary = (
            f"the wrong values stop at {level:g}, where a narrow running sum no "
            "longer feels its terms"
        )
        yield Cause("narrow-accumulator", summary, 0.96, "density")


def too_narrow(case: Evidence) -> Iterator[Cause]:
    if not case.dtype.is_float or case.filler is not None or case.has("rounding"):
        return
    sample = (case.wrong if case.is_located else case.overall).finite()
    sample = sample.where((sample.g != 0) | (sample.a != 0))
    _, g, a = sample
    is_spread = case.systematic is not None and case.systematic.kind == "spread"
    is_wrong = case.count >= 2 and mostly(np.isfinite(case.wrong.a))
    if g.size < 16 or not (is_spread or is_wrong):
        return
    d = np.abs(a - g)
    grid = _coarser_grid(case, sample)
    if grid and mostly(d <= 1.5 * spacing(g, grid), 0.99):
        summary = f"every value is the golden rounded to {grid}: its low bits are zero"
        yield Cause("narrow-intermediate", summary, 0.94, "ulp")
        if mostly(tiny := np.abs(g) < 2.0**grid.min_exponent, 0.25):
            summary = f"{percent(tiny.mean())} of them are subnormal or 0 in {grid}"
            yield Cause("underflow", summary, 0.9, "relative")
        return
    if case.has("scale", "bias", strength=0.9) and not case.has("lost-terms"):
        return
    if not grid and _is_smooth(g, a):
        if not case.has("scale", "bias", "overflow", "underflow"):
            summary = (
                "the error is a smooth function of the value, as with another formula "
                "or approximation"
            )
            yield Cause("formula", summary, 0.75, "density")
        return
    # Rounding touches most elements, and none far more than the rest.
    size = np.abs(g) + rms(g)
    errors = d / size
    worst = np.abs(case.wrong.a - case.wrong.g) / (np.abs(case.wrong.g) + rms(g))
    typical = float(np.quantile(errors, 0.8))
    worst = worst[~np.isnan(worst)]
    stands_out = not is_spread and worst.size and np.median(worst) > 30 * typical
    if not typical or stands_out or rms(errors) > 8 * typical:
        return
    relative = rms(d) / rms(g)
    narrow = grid or (case.dtype if case.dtype.bits <= 16 else None)
    if narrow is None:
        yield from _hidden_rounding(case, relative)
        return
    ratio = rms(d) / rms(spacing(g, narrow) / np.sqrt(12))
    evidence = (
        f"errors throughout, {ratio:.1f} times those of rounding to {narrow} once"
    )
    is_marginal = case.systematic and is_spread and case.systematic.value < MARGINAL
    if is_marginal and not grid and case.context.noise is None:
        summary = (
            f"{evidence}: a short sum in {narrow} errs as much, but so may a correct "
            f"chain of {narrow} ops; checking the kernel itself can tell"
        )
        yield Cause("narrow-accumulator", summary, 0.5, "ulp")
        return
    if grid:
        summary = f"every value is exactly a {grid}: its low bits are zero"
        yield Cause("narrow-intermediate", summary, 0.86 + 0.06 * (ratio < 2), "ulp")
    if bounded := _bounded_by(narrow, g, d):
        summary = f"every relative error is within that of a few roundings to {bounded}"
        yield Cause("narrow-intermediate", summary, 0.8, "relative")
    if _could_accumulate(narrow, g, a, relative):
        summary = f"{evidence}, as when a sum is accumulated in {narrow}"
        strength = 0.88 if grid else 0.7 if bounded or case.is_located else 0.81
        yield Cause("narrow-accumulator", summary, strength, "ulp")
        if ratio < 16 and not grid and not bounded:
            summary = "or intermediate values were rounded before they were combined"
            yield Cause("narrow-intermediate", summary, 0.5, "ulp")


def _is_smooth(g: Array, a: Array) -> bool:
    """Whether like values err alike, over steps too wide for a rounding's sawtooth."""
    _, order = np.unique(g, return_index=True)
    if order.size < 64 or abs(g.mean()) > 3 * g.std():  # like sums drift alike too
        return False
    e = (a - g)[order[spread(order.size, 256)]]
    return mostly(np.abs(np.diff(e)) < 0.15 * (np.abs(e[1:]) + np.abs(e[:-1])), 0.45)


def _coarser_grid(case: Evidence, sample: Elements) -> DType | None:
    for dtype in _NARROW:
        if dtype.epsilon > case.dtype.epsilon:
            on_grid = [
                to_float64(round_to(x, dtype)) == x for x in (sample.a, sample.g)
            ]
            # Sums of narrow inputs often fit anyway; those that do not are wrong.
            off_grid = case.is_wrong(sample.flat) & ~on_grid[1]
            is_telling = not mostly(on_grid[1], 0.7) or (
                off_grid.sum() >= 64 and on_grid[0].all()
            )
            if mostly(on_grid[0], 0.99) and is_telling:
                return dtype if np.unique(sample.a).size >= 8 else None
    return None


def _bounded_by(own: DType, g: Array, d: Array) -> DType | None:
    """Products and functions keep relative errors small even near 0; sums do not."""
    if abs(g.mean()) > 3 * g.std():
        return None
    usual, most = np.quantile(d / np.maximum(np.abs(g), 1e-300), [0.5, 0.98])
    for dtype in reversed(_NARROW[2:4]):
        fits = usual >= dtype.epsilon / 12 and most <= 4 * dtype.epsilon
        if dtype.epsilon >= own.epsilon and fits:
            return dtype
    return None


def _could_accumulate(dtype: DType, g: Array, a: Array, relative: float) -> bool:
    """K roundings of a running sum come to about ``0.15 * sqrt(K)`` epsilons."""
    if relative <= min(24 * dtype.epsilon, 0.12):
        return True
    # Longer sums must show more: errors that grow with the result, or a stall.
    errors = np.abs(a - g)
    large = np.abs(g) > np.median(np.abs(g))
    grows = 1.25 < rms(errors[large]) / max(rms(errors[~large]), 1e-300) < 2.5
    stalls = mostly(np.abs(a) < np.abs(g)) and a.std() < 0.5 * g.std()
    return stalls or (grows and relative <= min(64 * dtype.epsilon, 0.3))


def _hidden_rounding(case: Evidence, relative: float) -> Iterator[Cause]:
    """A wide result with no trace in its bits, but with errors of a telling size."""
    names = {"float32": 2.0**-23, "float16 or HF32": _HF32_EPSILON, "bfloat16": 2.0**-7}
    for name, epsilon in names.items():
        if epsilon > case.dtype.epsilon and 0.04 < relative / epsilon < 2:
            summary = (
                f"errors throughout, {relative:.2g} of the golden's RMS: the size that "
                f"rounding inputs or intermediates to {name} gives"
            )
            yield Cause("narrow-intermediate", summary, 0.75, "relative")
            summary = f"or partial sums were kept in {name}"
            yield Cause("narrow-accumulator", summary, 0.5, "relative")
            return
