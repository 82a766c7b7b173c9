"""The errors of some elements, in float64 and with every special value handled."""

from functools import cached_property

import numpy as np

from opscope.accuracy._elements import widen
from opscope.accuracy._tolerance import Tolerance, identical
from opscope.tensors import Array, DType, spacing


class Chunk:
    """In the field's notation: g is the golden, a the actual and b a third output.

    `place` gives the flat indices, or the first of consecutive ones.
    Callers silence NumPy's floating-point warnings.
    """

    def __init__(
        self,
        golden: Array,
        actual: Array,
        third: Array | None = None,
        *,
        place: int | Array = 0,
    ):
        self.golden, self.actual, self.place = golden, actual, place
        self.g, self.a = widen(golden), widen(actual)
        self.b = None if third is None else widen(third)
        self._integers = golden.dtype.kind in "iu" and actual.dtype.kind in "iu"

    @cached_property
    def finite(self) -> Array:
        return np.asarray(np.isfinite(self.g) & np.isfinite(self.a))

    @cached_property
    def broken(self) -> Array:
        """Where a NaN or an infinity has no equal on the other side."""
        if self.finite.all():
            return ~self.finite
        return np.asarray(~self.finite & ~identical(self.g, self.a))

    @cached_property
    def magnitude(self) -> Array:
        return np.abs(self.g)

    @cached_property
    def d(self) -> Array:
        """The absolute error, and 0 where either value is not finite."""
        d = np.abs(self.a - self.g)
        if self._integers and max(self.golden.itemsize, self.actual.itemsize) == 8:
            # Beyond 2^53 float64 cannot tell neighbours apart; wrapped integers can.
            near = self.actual.astype(np.int64) - self.golden.astype(np.int64)
            d = np.where(d < 2.0**52, np.abs(near), d)
        return d if self.finite.all() else np.where(self.finite, d, 0.0)

    @cached_property
    def r(self) -> Array:
        """The relative error as CANN's standards define it."""
        return np.where(self.finite, self.d / (self.magnitude + 1e-7), 0.0)

    @cached_property
    def relative(self) -> Array:
        """The relative error, and 0 where the golden is 0."""
        return np.where(self.magnitude > 0, self.d / self.magnitude, 0.0)

    def ulps(self, dtype: DType) -> Array:
        return np.asarray(self.d / spacing(self.magnitude, dtype))

    def outside(self, tolerance: Tolerance) -> Array:
        wrong = np.asarray(self.d > tolerance.limit(self.magnitude))
        tolerance.clear(wrong, self.d, self.magnitude, self.place)
        return np.asarray(wrong | self.broken)
