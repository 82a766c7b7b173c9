"""The numbers behind the default verdict, each with its reason.

They follow from a dtype's unit roundoff u, which is half of its epsilon.
"""

import math
from dataclasses import dataclass

import numpy as np

from opscope.tensors import Array, DType, dtype_named

# What a correct program may do ---------------------------------------------------

# One rounding errs by this many u of the value: the RMS over all mantissas.
ROUNDING = 0.425
# A 16-bit result may come from this many roundings of values of its own size, and
# from this many of values as large as its neighbours, such as attention's weights.
# Any more, and a sum that is accumulated in 16 bits over 8 steps would pass.
OWN_ROUNDINGS, NEIGHBOUR_ROUNDINGS = 3, 2
# Adding n terms in order errs by 0.3 √n u of a typical sum. These are the longest such
# sums; float64 has room for ill-conditioning too, and still stays far below float32.
_SUM_ERROR, _TERMS, _FLOAT64_TERMS = 0.3, 2**16, 2**30
# Cancelling against a constant, as in 1 + erf(x), errs by this many u of the tensor's
# large rows, however small the row itself is.
CANCELLED = 8
# An element may be this many standard deviations off. Gaussian noise would need 6
# among 10⁸ elements; the rest is for heavier tails, and for a scale that is estimated.
SIGMAS = 8

# Tests of the whole --------------------------------------------------------------

# One rounded constant moves every element alike: by under 0.8 u as a factor, for 97%
# of constants, and by half as much as a term, since it is but a part of the result.
SLOPE, BIAS = 0.8, 0.4
# A row's own factor, such as 1 / sum, is rounded several times. That averages out
# over the rows, but one row or column alone may be off by the second figure.
SLOPE_OF_A_ROW, WORST_ROW = 2.0, 3.0
# Where the kernel gives the noise, the RMS error may be this many times as large, and
# so much of it may be systematic. A device orders its sums in its own way.
KERNEL_SPREAD, KERNEL_SYSTEMATIC = 2.0, 1.5
# A statistic counts from this many standard errors: chance gives it once in 10⁶.
SIGNIFICANT = 5
# Equal values round alike. With fewer distinct ones than this, each counts once.
FEW_VALUES = 50

# The size of an element's neighbours ---------------------------------------------

SAMPLE = 1 << 18  # elements, in whole rows, for the column scales and the tests
FEWEST_ROWS = 8  # that show a column's scale
NARROWEST, WIDEST = 16, 1 << 16  # narrower rows are pooled, and wider ones cut
VECTOR_RUN = 1024  # a vector may be a flattened matrix, so runs stand for its rows
# Attention masks (-1e4, -65504, -1e9) stand at least this high, and this far apart.
MASK_MAGNITUDE, MASK_GAP = 8192.0, 64.0
# Noise goes both ways. So many errors, with so few against them, are no noise.
ONE_WAY_COUNT, ONE_WAY_EXCEPTIONS = 12, 0.02
# Values of one sign whose median is under this share of their RMS (a ReLU's is at
# 0.67) come from an exponential. Even the smallest of them must be this nearly right.
EXPONENTIAL_MEDIAN, EXPONENTIAL_ERROR = 0.45, 0.25


def doubt(count: Array) -> Array:
    """How many times too low, by chance, a scale from `count` values may come out."""
    return np.asarray(np.exp(12 / count + 1 / np.sqrt(count)))


@dataclass(frozen=True)
class Precision:
    """How a correct program with a `dtype` result may compute.

    Sums are kept in `wide`. `narrow` is the type of intermediates, if any are allowed.
    """

    dtype: DType
    wide: DType
    narrow: DType | None

    @classmethod
    def of(cls, dtype: DType) -> "Precision":
        wide = dtype_named("float64" if dtype.epsilon < 1e-10 else "float32")
        narrow = dtype if dtype.bits == 16 else dtype_named("bfloat16")
        return cls(dtype, wide, narrow if dtype.bits <= 16 else None)

    @property
    def sum_noise(self) -> float:
        """The relative standard deviation of the longest sum."""
        terms = _FLOAT64_TERMS if self.wide.bits == 64 else _TERMS
        return _SUM_ERROR * math.sqrt(terms) * self.wide.epsilon / 2

    @property
    def unit(self) -> float:
        """The u in which slope and bias are limited."""
        return self.narrow.epsilon / 2 if self.narrow else 2 * self.sum_noise

    def noise(self, roundings: int) -> float:
        """The relative standard deviation of that sum and of narrow `roundings`."""
        each = ROUNDING * self.narrow.epsilon / 2 if self.narrow else 0.0
        return math.hypot(self.sum_noise, each * math.sqrt(roundings))
