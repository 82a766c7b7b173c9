"""How far a tensor is from its golden, in terms that carry from one op to the next."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opscope.tensors import (
    Array,
    DType,
    Shape,
    dtype_named,
    dtype_of,
    is_complex,
    round_to,
    to_float64,
)

_BLOCK = 1 << 17  # elements at a time
_MASK = 9000.0  # attention masks are -1e4 or below, far from any real value
# Long sums in another order cost the wide types far more than their last bit.
_WIDE_UNITS = {23: 1e-5, 52: 1e-11}
_HALVES = (dtype_named("bfloat16"), dtype_named("float16"))


@dataclass(frozen=True, slots=True)
class Drift:
    """Errors are relative; `rms` is infinite if a NaN or an infinity is unmatched."""

    shape: Shape
    unit: float  # what rounding costs in the coarser dtype; 0 for integers
    grid: float = 0.0  # the same, for 16-bit values that were saved as float32
    codes: bool = False  # 8-bit integers, which are quantised numbers
    mixed: bool = False  # the two sides have different dtypes
    rms: float = 0.0  # of the error, over the golden's
    peak: float = 0.0  # the worst element's, over its size plus its neighbours'
    slope: float = 0.0  # the part of `rms` that is one factor or one bias
    flips: int = 0  # unequal integers, or floats that are 0 on one side only
    # What the golden tells of the op that made it. Not measured if there is no error.
    scale: float = 0.0  # RMS
    offset: float = 1.0  # the scale over the spread within rows or columns
    low: float = 0.0
    high: float = 0.0
    zeros: float = 0.0  # their share
    weighty: float = 1.0  # how many elements the scale rests on

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_index(self) -> bool:
        """Integers that differ slightly nearly everywhere are sums, and not indices."""
        sums = 2 * self.flips > self.size and self.rms < 0.1
        return not (self.unit or self.codes or sums)


def rounding_unit(*dtypes: DType) -> float:
    floats = (dtype for dtype in dtypes if dtype.is_float)
    return max((_WIDE_UNITS.get(d.mantissa_bits, d.epsilon) for d in floats), default=0)


def measure_drift(golden: Array, actual: Array, *, equal: bool) -> Drift:
    """`equal` spares the pass over the elements."""
    unit = rounding_unit(dtype_of(golden), dtype_of(actual))
    grid, codes = max(_grid(golden), _grid(actual)), actual.dtype in (np.int8, np.uint8)
    drift = Drift(golden.shape, unit, grid, codes, golden.dtype != actual.dtype)
    if equal or not golden.size:
        return drift
    sums, peak, low, high = np.zeros(9), 0.0, math.inf, -math.inf
    with np.errstate(all="ignore"):
        for g, a in _blocks(golden, actual):
            matched = (np.isinf(g) & (g == a)) | (np.isnan(g) & np.isnan(a))
            kept = ~(matched | _masked(g, a))
            g, a = np.where(kept, g, 0), np.where(kept, a, 0)
            d, squares = a - g, g * g
            if not np.isfinite(d).all():
                return dataclasses.replace(drift, rms=math.inf, peak=math.inf)
            near = np.maximum(squares.mean(0), squares.mean(1, keepdims=True))
            near = np.sqrt(np.maximum(near, squares.mean())) + np.abs(g)
            peak = max(
                peak, float(np.abs(d / np.where(near, near, a + (a == 0))).max())
            )
            low, high = min(low, g.min()), max(high, g.max())
            spreads = (g.var(axis).mean() for axis in (0, 1) if g.shape[axis] > 3)
            sums += (
                kept.sum(),
                squares.sum(),
                np.vdot(squares, squares),
                min(spreads, default=squares.mean()) * g.size,
                np.vdot(d, d),
                np.vdot(d, g),
                d.sum(),
                np.count_nonzero((g == 0) != (a == 0) if unit else d),
                np.count_nonzero(kept & (g == 0)),
            )
        count, power, fourth, spread, error, along, bias, flips, zeros = sums
        if not error:
            return drift
        power = power or error
        return dataclasses.replace(
            drift,
            rms=float(np.sqrt(error / power)),
            peak=peak,
            slope=float(max(abs(along) / power, abs(bias) / np.sqrt(power * count))),
            flips=int(flips),
            scale=float(np.sqrt(power / count)),
            offset=float(np.sqrt(power / spread)) if spread > 1e-12 * power else 1.0,
            low=float(low),
            high=float(high),
            zeros=float(zeros / count),
            weighty=float(power**2 / fourth) if 0 < fourth < math.inf else 1.0,
        )


def _blocks(golden: Array, actual: Array) -> Iterator[tuple[Array, Array]]:
    """Matrices of whole rows as float64; a longer row comes in pieces."""
    width = golden.shape[-1] if golden.ndim else 1
    step = _BLOCK // width * width or _BLOCK
    wide = is_complex(golden) or is_complex(actual)

    def block(array: Array, start: int) -> Array:
        flat = array.reshape(-1) if array.flags.c_contiguous else array.flat
        part = flat[start : start + step]
        part = part.reshape(-1, width if width <= step else part.size)
        return part.astype(complex).view(float) if wide else to_float64(part)

    for start in range(0, golden.size, step):
        yield block(golden, start), block(actual, start)


def _masked(g: Array, a: Array) -> Array:
    """Each dtype masks with its own least value, which would dwarf the real ones."""
    real = g > -_MASK
    if real.all() or not real.any():
        return np.zeros(g.shape, bool)
    return np.asarray(np.maximum(g, a) < -max(_MASK, 64 * np.abs(g[real]).max()))


def _grid(array: Array) -> float:
    if array.dtype != np.float32:
        return 0.0
    sample = array.flat[:: array.size // 61 + 1]
    fits = (d for d in _HALVES if (round_to(sample, d) == sample).all())
    return next((dtype.epsilon for dtype in fits), 0.0)
