"""Tests of the whole for what rounding cannot do, though every element is close."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from opscope.accuracy import _limits as limits
from opscope.accuracy._elements import take, widen
from opscope.accuracy._noise import EstimatedNoise
from opscope.accuracy._region import Region
from opscope.accuracy._scale import row_layout, sampled_elements
from opscope.accuracy._tolerance import Tolerance, is_exact
from opscope.tensors import Array, dtype_of, is_complex, round_to, spacing

# An error of more than so many limits is a fault of its own, and is left out.
_GROSS = 3


@dataclass(frozen=True)
class SystematicError:
    """`value` and its `limit` are a factor less 1, an offset, a ratio of RMS errors
    or, for a rounding mode, a number of ULP. A `region` means: not throughout.
    """

    kind: Literal["slope", "bias", "rounding", "spread"]
    value: float
    limit: float
    region: Region | None = None
    way: str = ""

    def __str__(self) -> str:
        if self.kind == "rounding":
            return f"the values are rounded {self.way}, not to the nearest"
        if self.kind == "spread":
            excess = f"{self.value:.2g} times what"
            if self.value < 2:
                excess = f"{math.ceil(100 * (self.value - 1))}% more than"
            return f"the RMS error is {excess} rounding can explain"
        formula = f"golden {'+' if self.value > 0 else '−'} {abs(self.value):.2g}"
        if self.kind == "slope":
            digits = 2 - math.floor(math.log10(min(abs(self.value), 0.1)))
            formula = f"{1 + self.value:.{digits}f} × golden"
        part = "part of the output" if self.region else "the output"
        return f"on average {part} is {formula}; rounding explains ±{self.limit:.2g}"


def systematic_error(
    golden: Array, actual: Array, tolerance: Tolerance, flat: Array | None = None
) -> SystematicError | None:
    """The first that the elements at `flat` show, or else a sample of whole rows."""
    is_real = not (is_complex(golden) or is_complex(actual))
    if not tolerance.noise or is_exact(tolerance.dtype) or not is_real:
        return None
    with np.errstate(all="ignore"):
        flat = sampled_elements(golden) if flat is None else flat
        errors = _Errors(golden, actual, tolerance, flat)
        if not errors.e.any():
            return None
        tests = errors.rounding, errors.line, errors.row_slopes, errors.spread
        return next(filter(None, (test() for test in tests)), None)


class _Errors:
    """`d` is against the golden, and `e` against the best that the dtype can hold."""

    def __init__(
        self, golden: Array, actual: Array, tolerance: Tolerance, flat: Array
    ) -> None:
        assert tolerance.noise
        self._golden, self._noise = golden, tolerance.noise
        self._dtype = dtype = tolerance.dtype
        self._rounds = dtype_of(actual) == dtype and dtype.bits <= 16
        g, a = (widen(take(x, flat)) for x in (golden, actual))
        sigma = np.sqrt(self._noise.variance(np.abs(g), flat) + tolerance.atol**2 / 16)
        keep = np.abs(a - g) <= _GROSS * tolerance.limit(g, flat)
        keep &= (g != 0) & np.isfinite(g) & (sigma > 0) & (sigma < np.inf)
        self.flat, self.g, self.sigma, a = flat[keep], g[keep], sigma[keep], a[keep]
        self._nearest = widen(round_to(self.g, dtype))
        allowed = tolerance.allowed(self.flat)
        self.d, self.e = (
            np.nan_to_num(x - x.clip(-allowed, allowed), posinf=0, neginf=0)
            for x in (a - self.g, a - self._nearest)
        )
        _, counts = np.unique(self.g, return_counts=True)
        values = self.g.size**2 / max(float(counts @ counts), 1)
        self._count = values if values < limits.FEW_VALUES else self.g.size
        self._unit = limits.Precision.of(dtype).unit

    def _fit(self, x: Array, groups: Array | None = None) -> tuple[Array, Array]:
        """The errors' coefficient of `x`, and the noise in the same unit, by group."""
        x, z = x / self.sigma, self.e / self.sigma
        groups = np.zeros(x.size, np.intp) if groups is None else groups
        squares, count = np.bincount(groups, x * x), np.bincount(groups)
        return np.bincount(groups, x * z) / squares, np.sqrt(count / squares)

    def _limit(self, units: float, noise: Array, count: Array | float) -> Array:
        """For a coefficient; `units` is what correct roundings may add to it."""
        limit = np.asarray(units * self._unit)
        if not isinstance(self._noise, EstimatedNoise):
            share = limits.KERNEL_SYSTEMATIC / limits.KERNEL_SPREAD
            limit = np.maximum(limit, share * noise * units / limits.SLOPE)
        return np.asarray(np.hypot(limit, limits.SIGNIFICANT * noise / np.sqrt(count)))

    def line(self) -> SystematicError | None:
        """A slope or a bias: whichever lies further beyond its limit."""
        span, width = row_layout(self._golden)
        rows = np.count_nonzero(np.diff(self.flat // span)) + 1 if width > 1 else 1
        shared = limits.SLOPE_OF_A_ROW / math.sqrt(max(rows, 2))
        (slope,), noise = self._fit(self.g)
        most = self._limit(math.hypot(limits.SLOPE, shared), noise, self._count)[0]
        found = [SystematicError("slope", float(slope), float(most))]

        weights = np.square(self.sigma.min() / self.sigma)
        mean = float(np.average(self.g, weights=weights))
        size = math.sqrt(np.average(self.g**2, weights=weights))
        if isinstance(self._noise, EstimatedNoise):
            size = float(np.average(self._noise.scale.at(self.flat), weights=weights))
        (bias,), noise = self._fit(np.full(self.g.size, size))
        limit = self._limit(math.hypot(limits.BIAS, shared), noise, self._count)[0]
        limit = math.hypot(limit * size, most * mean)  # a slope moves the mean too
        found.append(SystematicError("bias", float(bias * size), limit))
        beyond = [error for error in found if abs(error.value) > error.limit]
        return max(beyond, key=lambda e: abs(e.value) / e.limit, default=None)

    def row_slopes(self) -> SystematicError | None:
        span, width = row_layout(self._golden)
        for groups in (self.flat // span, self.flat % width):
            counts = np.bincount(groups)
            groups, counts = np.cumsum(counts > 0)[groups] - 1, counts[counts > 0]
            slopes, noise = self._fit(self.g, groups)
            # Noise beyond the expected would give some of many rows a slope by chance.
            left = (self.e - slopes[groups] * self.g) / self.sigma
            excess = np.maximum(np.bincount(groups, left * left) / counts, 1)
            counts = np.minimum(counts, self._count) / excess
            most = self._limit(limits.WORST_ROW, noise, counts)
            if (beyond := np.abs(slopes) > most).any():
                slope = float(np.quantile(slopes[beyond], 0.5, method="nearest"))
                alike = np.abs(slopes / slope - 1) < 0.25
                region = Region.around(
                    self.flat[(beyond | alike)[groups]], self._golden.shape
                )
                return SystematicError(
                    "slope", slope, float(most[beyond].min()), region
                )
        return None

    def rounding(self) -> SystematicError | None:
        """A directed rounding errs by half an ULP, whatever the value.

        In ULP, a slope grows with the mantissa, and a bias shrinks with the exponent.
        """
        if not self._rounds:
            return None
        step = spacing(self.g, self._dtype)
        keep = self.sigma < 2 * step
        if (inexact := self.g != self._nearest).any():
            keep &= inexact
        g, ulps = self.g[keep], (self.e / step)[keep]
        # Each half errs by over a quarter, as tested below, only if the whole does.
        if max(abs(ulps.sum()), abs(ulps @ np.sign(g))) <= g.size / 4:
            return None
        low = np.abs(np.frexp(g)[0]) < math.sqrt(0.5)
        small = np.argsort(np.argsort(np.abs(g))) < g.size // 2
        if min(low.sum(), (~low).sum(), self._count) < limits.FEW_VALUES:
            return None
        ways = {"toward zero": -np.sign(g), "away from zero": np.sign(g)}
        for way, sign in (ways | {"downward": -1, "upward": 1}).items():
            halves = [(ulps * sign)[half] for half in (low, ~low, small, ~small)]
            doubts = [half.std() / math.sqrt(half.size) for half in halves]
            if all(
                abs(half.mean() - 0.5) < 0.06 + 2 * doubt < 0.25
                for half, doubt in zip(halves, doubts, strict=True)
            ):
                return SystematicError("rounding", 0.5, 0.0, way=way)
        return None

    def spread(self) -> SystematicError | None:
        squares = float(np.mean(np.square(self.d / self.sigma)))
        # The upper tail of χ², at about three standard errors: the limit is generous.
        limit = 1 + 3 * math.sqrt(2 / self._count) + 20 / self._count
        if squares <= limit:
            return None
        return SystematicError("spread", math.sqrt(squares), math.sqrt(limit))
