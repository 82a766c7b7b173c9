"""When one element is close enough."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from opscope.accuracy._elements import take, widen
from opscope.tensors import Array, DType, dtype_of, spacing

# So coarse that the next value is another answer.
_EXACT_FLOATS = ("float4_e2m1fn", "float4_e1m2", "float8_e8m0fnu")


class Noise(Protocol):
    """The rounding error of a correct result, by the golden's magnitude and place."""

    typical: float  # the room of a usual element

    def room(self, magnitude: Array, flat: Array) -> Array:
        """The absolute error that it allows one element."""

    def most_room(self, largest: float, start: int, stop: int) -> float:
        """A cheap bound on `room` for these elements, of which none is larger."""

    def variance(self, magnitude: Array, flat: Array) -> Array:
        """The most that the squared errors may come to, on average."""


@dataclass(frozen=True)
class Tolerance:
    """``|actual - golden| <= atol + rtol * |golden| + ulps * ULP(golden)``.

    `noise` and `allowance` add to that, element by element.
    NaN matches NaN, and an infinity matches only itself.
    """

    dtype: DType
    rtol: float = 0.0
    atol: float = 0.0
    ulps: float = 0.0
    noise: Noise | None = None
    allowance: Array | None = field(default=None, compare=False)

    @property
    def is_local(self) -> bool:
        return self.noise is not None or self.allowance is not None

    @property
    def uniform(self) -> "Tolerance":
        """That of a usual element, for values whose place is not known."""
        atol = self.atol + (self.noise.typical if self.noise else 0.0)
        return Tolerance(self.dtype, self.rtol, atol, self.ulps)

    def limit(self, golden: Array, flat: Array | None = None) -> Array:
        """Without the elements' `flat` indices, only what all places share."""
        magnitude = np.abs(golden)
        limit: Array = self.atol + self.rtol * magnitude
        if self.ulps:
            limit = limit + self.ulps * spacing(magnitude, self.dtype)
        if flat is not None and self.noise:
            limit = limit + self.noise.room(magnitude, flat)
        if flat is not None and self.allowance is not None:
            limit = limit + self.allowed(flat)
        return limit

    def allowed(self, flat: Array) -> Array:
        if self.allowance is None:
            return np.zeros(())
        return np.fmax(widen(take(self.allowance, flat)), 0)

    def clear(
        self,
        wrong: Array,
        d: Array,
        golden: Array,
        place: int | Array,
        largest: float = np.inf,
    ) -> None:
        """Of the elements beyond the shared limit, unmark those within their own.

        `place` gives their flat indices, or the first of consecutive ones. If those are
        no larger than `largest`, gross errors are settled without measuring their rows.
        """
        if not self.is_local:
            return
        at = np.flatnonzero(wrong)
        if self.noise and self.allowance is None and isinstance(place, int):
            room = self.noise.most_room(largest, place, place + d.size)
            at = at[take(d, at) <= self.limit(widen(take(golden, at))) + room]
        if at.size:
            flat = at + place if isinstance(place, int) else take(place, at)
            limit = self.limit(widen(take(golden, at)), flat)
            np.put(wrong, at, take(d, at) > limit)

    def accepts(self, golden: Array, actual: Array, flat: Array | None = None) -> Array:
        """For widened values."""
        with np.errstate(all="ignore"):
            limit = (self.uniform if flat is None else self).limit(golden, flat)
            close = np.abs(actual - golden) <= limit
            close &= np.isfinite(golden) & np.isfinite(actual)
        return np.asarray(close | identical(golden, actual))

    def __str__(self) -> str:
        if not (self.dtype.is_float or self.atol or self.rtol) and self.ulps <= 0.5:
            jumps = self.allowance is not None and self.allowance.any()
            return "equal" + ", except where rounding a float decides" * bool(jumps)
        # Beside the noise, the step of subnormals is not worth a word.
        least = 2 * self.dtype.smallest if self.noise and self.rtol else 0.0
        terms = [f"{self.atol:.3g}"] * (self.atol > least)
        terms += [f"{self.rtol:.3g} × |golden|"] * bool(self.rtol)
        terms += [f"{self.ulps:g} ULP"] * bool(self.ulps)
        if self.noise:
            terms[-1] += f" {self.noise}"
        terms += ["a known approximation"] * (self.allowance is not None)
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
