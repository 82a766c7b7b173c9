"""The rounding noise that a correct result may have, and so the default tolerance."""

import numpy as np

from opscope.accuracy import _limits as limits
from opscope.accuracy._context import Context
from opscope.accuracy._elements import spread, take, widen
from opscope.accuracy._scale import LocalScale, sampled_elements
from opscope.accuracy._tolerance import Tolerance, is_exact, judged_dtype
from opscope.tensors import Array, DType, dtype_of, spacing


class EstimatedNoise:
    """For two tensors alone: roundings of values as large as an element's neighbours.

    That leaves small values much room. The errors can only narrow it, where they show
    that what happens to the small values is no noise.
    """

    def __init__(self, golden: Array, actual: Array, base: Tolerance) -> None:
        self.precision = precision = limits.Precision.of(base.dtype)
        self.scale = LocalScale(golden)
        self.share = limits.SIGMAS * precision.noise(limits.NEIGHBOUR_ROUNDINGS)
        cancelled = limits.CANCELLED * precision.wide.epsilon / 2
        self._least = cancelled * self.scale.large
        self._rtol = base.rtol
        self._golden_rounds = dtype_of(golden).epsilon == dtype_of(actual).epsilon

        flat = sampled_elements(golden)
        g, a = (widen(take(x, flat)) for x in (golden, actual))
        size, scales = np.abs(g), self.scale.at(flat)
        is_data = (size > 0) & (size < self.scale.ceiling) & (scales > 0)
        ratios = (size / scales)[is_data]
        median = (
            min(float(np.quantile(ratios, 0.5, method="lower")), 1.0)
            if ratios.size
            else 1.0
        )
        is_exponential = (
            median < limits.EXPONENTIAL_MEDIAN and np.ptp(np.sign(g[is_data].real)) < 1
        )
        fine = cancelled if is_exponential else limits.SIGMAS * precision.sum_noise
        self._fine = fine * median
        self.typical = self.share * self.scale.usual * min(4 * median, 1)
        # Besides `_fine`, a value may err by this share of itself, and a zero at all.
        self._relative, self._zeros_err = np.inf, True

        excess = np.abs(a - g) - base.limit(size)
        hidden = (
            (excess > 0)
            & (np.abs(a - g) > self._fine * scales)
            & (excess <= self.room(size, flat))
        )
        leaks = a[hidden & (size == 0)].real
        if leaks.size > np.count_nonzero(size == 0) / 20:  # a ReLU's flip far less
            self._zeros_err = not _is_one_way(leaks > 0)
        hidden &= size > 0
        _, unique = np.unique(g[hidden], return_index=True)
        larger = (np.abs(a) > size)[hidden]
        is_flushed = unique.size >= 4 and not a[hidden].any()
        if is_flushed or _is_one_way(larger[unique]):
            self._relative, self.typical = 0.0, self._fine * self.scale.usual
        elif is_exponential:
            far = (excess > limits.EXPONENTIAL_ERROR * size)[hidden]
            if min((far & larger).sum(), (far & ~larger).sum()) <= ratios.size / 4000:
                self._relative = limits.EXPONENTIAL_ERROR

    def room(self, magnitude: Array, flat: Array) -> Array:
        scales = self.scale.at(flat)
        own = np.where(magnitude > 0, self._relative * magnitude, np.inf)
        own = own if self._zeros_err else np.where(magnitude > 0, own, 0)
        room = np.minimum(self.share * scales + self._least, self._fine * scales + own)
        return np.maximum(room - self._rtol * magnitude, 0)  # the larger, not the sum

    def most_room(self, largest: float, start: int, stop: int) -> float:
        return self.share * self.scale.bound(largest, start, stop) + self._least

    def variance(self, magnitude: Array, flat: Array) -> Array:
        """The most that a correct result's errors may have; NaN for a mask."""
        precision, dtype = self.precision, self.precision.dtype
        own = limits.OWN_ROUNDINGS if dtype.bits >= 16 else 1.5
        variance = (own + self._golden_rounds) * spacing(magnitude, dtype) ** 2 / 12
        variance += (precision.sum_noise * magnitude) ** 2
        variance += (
            (self.share * self.scale.at(flat) + self._least) / limits.SIGMAS
        ) ** 2
        return np.where(magnitude < self.scale.ceiling, variance, np.nan)

    def __str__(self) -> str:
        return f"or {self.share:.2g} × the scale of its row and column"


class KernelNoise:
    """Measured by running the kernel itself with other roundings."""

    def __init__(self, sigma: Array, dtype: DType) -> None:
        self._sigma, self._dtype = sigma, dtype
        usual = np.median(self._at(spread(sigma.size, 1 << 12)))
        self.typical = limits.SIGMAS * float(usual)

    def _at(self, flat: Array) -> Array:
        return np.fmax(widen(take(self._sigma, flat)), 0)

    def room(self, magnitude: Array, flat: Array) -> Array:
        return limits.SIGMAS * self._at(flat)

    def most_room(self, largest: float, start: int, stop: int) -> float:
        return np.inf

    def variance(self, magnitude: Array, flat: Array) -> Array:
        final = spacing(magnitude, self._dtype) ** 2 / 12
        variance = np.maximum(self._at(flat) ** 2, final)
        return np.asarray(limits.KERNEL_SPREAD**2 * variance)

    def __str__(self) -> str:
        return f"+ {limits.SIGMAS} × the kernel's own rounding noise"


def _is_one_way(flags: Array) -> bool:
    if flags.size < limits.ONE_WAY_COUNT:
        return False
    return bool(min(flags.mean(), 1 - flags.mean()) <= limits.ONE_WAY_EXCEPTIONS)


def plain_tolerance(golden: Array, actual: Array, resolution: float = 0.0) -> Tolerance:
    """The part of the default that the dtypes alone decide.

    `resolution` is the step of values that were read from printed text.
    """
    dtype, wanted, got = (
        judged_dtype(golden, actual),
        dtype_of(golden),
        dtype_of(actual),
    )
    if not dtype.is_float or not wanted.is_float:
        return Tolerance(dtype)
    if is_exact(dtype):
        return Tolerance(dtype, ulps=0.0 if got == wanted else 0.5)
    if dtype.bits < 16:
        return Tolerance(dtype, atol=resolution, ulps=1.0)
    rtol = limits.SIGMAS * limits.Precision.of(dtype).noise(limits.OWN_ROUNDINGS)
    # Subnormals are rounded to whole steps, on either side.
    return Tolerance(dtype, rtol, 2 * max(wanted.smallest, got.smallest) + resolution)


def default_tolerance(golden: Array, actual: Array, context: Context) -> Tolerance:
    """From the kernel's noise if `context` has it, and else from the two tensors."""
    base = plain_tolerance(golden, actual, context.resolution)
    if not golden.size:
        return base
    dtype, allowance = base.dtype, context.allowance
    if allowance is not None:
        allowance = np.broadcast_to(allowance, golden.shape)
    with np.errstate(all="ignore"):
        if context.noise is not None:
            noise = KernelNoise(np.broadcast_to(context.noise, golden.shape), dtype)
            ulps = 0.5 if is_exact(dtype) else 1.0
            return Tolerance(dtype, 0.0, context.resolution, ulps, noise, allowance)
        is_estimated = dtype_of(golden).is_float and not is_exact(dtype)
        estimate = EstimatedNoise(golden, actual, base) if is_estimated else None
    return Tolerance(dtype, base.rtol, base.atol, base.ulps, estimate, allowance)
