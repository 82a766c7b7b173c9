"""When one element is close enough, and the default answer to that."""

from dataclasses import dataclass, replace

import numpy as np

from opscope.accuracy._elements import chunks, flat_slice, spread, take, widen
from opscope.tensors import Array, DType, dtype_of, spacing

_SCALE_SAMPLE = 1 << 16
# Attention masks (-1e4, -65504, -1e9) stand at least this high, and this far apart.
_MASK_MAGNITUDE, _MASK_GAP = 8192.0, 64.0
# What is left of a sum that cancels lies at least this far below the real values.
_NOISE_GAP = 1e4
# Cancelling against a constant, as in 1 + erf(x), errs by less whatever the scale.
_ABSOLUTE_NOISE = 1e-5
# By dtype: (rtol, atol as a share of the golden's RMS). Sums that are accumulated in
# float32 err by a share of their terms, however small the result.
_DEFAULTS = {
    "float16": (2.0**-9, 3e-5),
    "bfloat16": (2.0**-6, 3e-5),
    "float32": (1e-5, 3e-5),
    "complex64": (1e-5, 3e-5),
    "float64": (1e-11, 1e-11),
    "complex128": (1e-11, 1e-11),
}
# So coarse that the next value is another answer.
_EXACT_FLOATS = ("float4_e2m1fn", "float4_e1m2", "float8_e8m0fnu")


@dataclass(frozen=True)
class Tolerance:
    """``|actual - golden| <= atol + rtol * |golden| + ulps * ULP(golden)``.

    NaN matches NaN, and an infinity matches only itself.
    """

    dtype: DType
    rtol: float = 0.0
    atol: float = 0.0
    ulps: float = 0.0

    def limit(self, golden: Array) -> Array:
        magnitude = np.abs(golden)
        limit: Array = self.atol + self.rtol * magnitude
        if self.ulps:
            limit = limit + self.ulps * spacing(magnitude, self.dtype)
        return limit

    def accepts(self, golden: Array, actual: Array, slack: float = 1.0) -> Array:
        """For widened values. `slack` multiplies the limit."""
        with np.errstate(all="ignore"):
            close = np.abs(actual - golden) <= slack * self.limit(golden)
            close &= np.isfinite(golden) & np.isfinite(actual)
        return np.asarray(close | identical(golden, actual))

    def __str__(self) -> str:
        terms = [f"{self.atol:.3g}"] * bool(self.atol)
        terms += [f"{self.rtol:.3g} × |golden|"] * bool(self.rtol)
        terms += [f"{self.ulps:g} ULP"] * bool(self.ulps)
        return f"|error| ≤ {' + '.join(terms)}" if terms else "equal"


def identical(golden: Array, actual: Array) -> Array:
    return np.asarray((golden == actual) | (np.isnan(golden) & np.isnan(actual)))


def judged_dtype(golden: Array, actual: Array) -> DType:
    """The type whose precision the result can have: the coarser of the two."""
    wanted, got = dtype_of(golden), dtype_of(actual)
    if (wanted.kind == "complex") != (got.kind == "complex"):
        return wanted if wanted.kind == "complex" else got
    if wanted.is_float and got.is_float and wanted.epsilon > got.epsilon:
        return wanted
    return got


def is_exact(dtype: DType) -> bool:
    return not dtype.is_float or dtype.name in _EXACT_FLOATS


def default_tolerance(
    golden: Array, actual: Array, resolution: float = 0.0
) -> Tolerance:
    """Passes a result that was rounded once, or summed in float32 in another order.

    `resolution` is the step of values that were read from printed text.
    """
    tolerance = rms_tolerance(golden, actual, resolution)
    if tolerance.atol <= _ABSOLUTE_NOISE + resolution:
        return tolerance
    g, a = _samples(golden, actual)
    values = np.sort(_magnitudes(g))
    upper = values[values.size // 2 :]
    if not upper.size or (upper[1:] / _NOISE_GAP > upper[:-1]).any():
        return tolerance
    # The largest values may set an atol that hides wrong small ones. The median's
    # cannot always apply, since a correct sum of large terms that cancels errs by
    # more. But such sums are rare, whereas a fault hits many elements.
    share = 4 * _limits(tolerance.dtype)[1]
    finer = max(share * float(upper[0]), _ABSOLUTE_NOISE) + resolution
    if _hidden(g, a, tolerance, finer).sum() < max(4, g.size / 1000):
        return tolerance
    return replace(tolerance, rtol=max(tolerance.rtol, share), atol=finer)


def rms_tolerance(golden: Array, actual: Array, resolution: float = 0.0) -> Tolerance:
    """The default before any look at the errors: of `actual`, only the dtype counts."""
    dtype, other = judged_dtype(golden, actual), dtype_of(golden)
    if not dtype.is_float or not other.is_float:
        return Tolerance(dtype)
    if dtype.name in _EXACT_FLOATS:
        return Tolerance(dtype, ulps=0.0 if dtype_of(actual) == other else 0.5)
    rtol, share = _limits(dtype)
    scale, is_exponential = _scale_of(golden)
    atol = share * scale + resolution
    if is_exponential:  # an exponent's absolute error becomes a relative one
        rtol = max(rtol, 4 * share)
    if dtype.name not in _DEFAULTS:
        return Tolerance(dtype, atol=atol, ulps=1.0)
    return Tolerance(dtype, rtol, max(atol, other.smallest, dtype_of(actual).smallest))


def hidden_share(golden: Array, actual: Array, tolerance: Tolerance) -> float:
    """The share of elements that are far off for their size, yet within the atol."""
    g, a = _samples(golden, actual)
    floor = 2.0**tolerance.dtype.min_exponent
    return float(_hidden(g, a, tolerance, floor).mean())


def _limits(dtype: DType) -> tuple[float, float]:
    return _DEFAULTS.get(dtype.name, (0.0, 3e-5))


def _samples(golden: Array, actual: Array) -> tuple[Array, Array]:
    flat = spread(golden.size, _SCALE_SAMPLE)
    return widen(take(golden, flat)), widen(take(actual, flat))


def _hidden(g: Array, a: Array, tolerance: Tolerance, floor: float) -> Array:
    with np.errstate(all="ignore"):
        error = np.abs(a - g)
        far = floor + max(2 * tolerance.dtype.epsilon, 1 / 16) * np.abs(g)
        return np.asarray((error > far) & (error <= tolerance.atol))


def _scale_of(golden: Array) -> tuple[float, bool]:
    """The size of a typical value, and whether a few dwarf it, as after an exp."""
    sample = widen(take(golden, spread(golden.size, _SCALE_SAMPLE)))
    values = _magnitudes(sample)
    # Sums that cancel come out with either sign, or as zeros after a ReLU.
    may_cancel = values.size < max(0.8 * sample.size, 64) or (sample.real < 0).any()
    if values.size < 64 and golden.size > _SCALE_SAMPLE:  # too sparse to sample
        parts = (flat_slice(golden, *span) for span in chunks(0, golden.size))
        values = np.concatenate([_magnitudes(part)[:256] for part in parts])
    if not values.size:
        return 0.0, False
    values.sort()
    gaps = (values[1:] >= _MASK_MAGNITUDE) & (values[1:] / _MASK_GAP > values[:-1])
    # Below the gap must lie real data, not one sum that happened to cancel.
    gaps[: max(values.size // 100, 2)] = False
    if gaps.any():
        values = values[: np.argmax(gaps) + 1]
    rms = float(values[-1] * np.sqrt(np.mean(np.square(values / values[-1]))))
    middle = 4 * float(values[values.size // 2])
    return (rms, False) if may_cancel or rms <= middle else (middle, True)


def _magnitudes(values: Array) -> Array:
    magnitudes = np.abs(widen(values))
    return np.asarray(magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)])
