"""The one pass over both tensors, which yields the metrics and the mismatch mask."""

import math
from dataclasses import dataclass

import numpy as np

from opscope.accuracy._chunk import Chunk
from opscope.accuracy._elements import (
    CHUNK,
    EXPONENT_BITS,
    chunks,
    decode,
    flat_slice,
    is_decodable,
    map_blocks,
)
from opscope.accuracy._mask import Mask
from opscope.accuracy._tolerance import Tolerance
from opscope.base import Task
from opscope.tensors import Array

_TINY = np.float32(1e-37)
# Sums of squares in this range have neither overflowed float32 nor lost terms.
_SAFE_SQUARES = (1e-24, 1e36)


@dataclass
class Metrics:
    """Sums and maxima over the pairs whose two values are finite."""

    finite: int = 0
    broken: int = 0  # NaNs and infinities with no equal on the other side
    golden_squares: float = 0.0
    actual_squares: float = 0.0
    error_squares: float = 0.0
    products: float = 0.0
    max_abs: float = 0.0
    max_rel: float = 0.0
    max_ulp: float = 0.0

    def add(self, other: "Metrics") -> None:
        for name, value in vars(other).items():
            mine = getattr(self, name)
            setattr(self, name, max(mine, value) if "max" in name else mine + value)

    @property
    def rmse(self) -> float:
        return math.sqrt(self.error_squares / self.finite) if self.finite else 0.0

    @property
    def cosine(self) -> float:
        """NaN if just one side is all zero."""
        if not self.max_abs:
            return 1.0 if self.finite or not self.broken else math.nan
        norms = math.sqrt(self.golden_squares) * math.sqrt(self.actual_squares)
        if not 0 < norms < math.inf:
            return math.nan
        products = self.products
        if self.error_squares < norms / 100:
            # Near 1, this form does not suffer from the rounding of the large sums.
            squares = self.golden_squares + self.actual_squares
            products = (squares - self.error_squares) / 2
        return max(-1.0, min(1.0, products / norms))


def scan(
    golden: Array, actual: Array, tolerance: Tolerance, task: Task
) -> tuple[Metrics, Mask]:
    mask, total = Mask(golden.size), Metrics()
    fast = (
        is_decodable(golden)
        and is_decodable(actual)
        and not tolerance.ulps
        and max(tolerance.rtol, tolerance.atol) < 1e30
    )

    def scan_block(start: int, stop: int) -> Metrics:
        block = Metrics()
        kernel = _Float32Kernel(min(CHUNK, stop - start), tolerance) if fast else None
        for span in chunks(start, stop):
            pair = flat_slice(golden, *span), flat_slice(actual, *span)
            result = kernel.measure(*pair, span[0]) if kernel else None
            metrics, wrong = result or _measure(Chunk(*pair, place=span[0]), tolerance)
            block.add(metrics)
            mask.fill(span[0], wrong)
        return block

    for block in map_blocks(scan_block, golden.size, task, "Comparing"):
        total.add(block)
    return total, mask


def _measure(chunk: Chunk, tolerance: Tolerance) -> tuple[Metrics, Array]:
    """The plain definition, for any dtypes and values."""
    g, a, d = chunk.g, chunk.a, chunk.d
    if not chunk.finite.all():
        g, a = g[chunk.finite], a[chunk.finite]
    metrics = Metrics(
        g.size,
        int(np.count_nonzero(chunk.broken)),
        float(np.vdot(g, g).real),
        float(np.vdot(a, a).real),
        float(np.vdot(d, d)),
        float(np.vdot(g, a).real),
        float(d.max()),
        float(chunk.relative.max()),
        float(chunk.ulps(tolerance.dtype).max()),
    )
    return metrics, chunk.outside(tolerance)


class _Float32Kernel:
    """`_measure` in float32 and in reused buffers, for the types that matter most."""

    def __init__(self, size: int, tolerance: Tolerance) -> None:
        self._tolerance = tolerance
        self._buffers = np.empty((3, size), np.float32)
        self._wrong = np.empty(size, np.bool_)
        self._most_epsilons = 0.0  # the largest ULP error so far, times epsilon

    def measure(
        self, golden: Array, actual: Array, start: int
    ) -> tuple[Metrics, Array] | None:
        """None if the chunk needs float64's range."""
        first, second, d = self._buffers[:, : golden.size]
        (g, gg), (a, aa) = decode(golden, first), decode(actual, second)
        squares = gg, aa
        metrics, broken = Metrics(finite=g.size), None
        if not math.isfinite(sum(squares)):
            finite = np.isfinite(g) & np.isfinite(a)
            broken = ~finite & (g != a) & ((g == g) | (a == a))
            metrics = Metrics(*map(int, map(np.count_nonzero, (finite, broken))))
            keep = -finite.astype(np.int32)  # all ones or all zeros
            np.bitwise_and(g.view(np.int32), keep, out=first.view(np.int32))
            np.bitwise_and(a.view(np.int32), keep, out=second.view(np.int32))
            g, a = first, second
            squares = float(np.dot(g, g)), float(np.dot(a, a))
        for total, values in zip(squares, (g, a), strict=True):
            if not _SAFE_SQUARES[0] < total < _SAFE_SQUARES[1] and values.any():
                return None
        metrics.golden_squares, metrics.actual_squares = squares
        np.abs(np.subtract(a, g, out=d), out=d)
        metrics.max_abs = float(d.max())
        metrics.error_squares = float(np.dot(d, d))
        metrics.products = (sum(squares) - metrics.error_squares) / 2
        if metrics.error_squares > min(squares) / 100:  # that would cancel
            metrics.products = float(np.dot(g, a))
        wrong = self._wrong[: d.size]
        if metrics.max_abs:
            magnitude = np.abs(g, out=first)
            self._measure_errors(metrics, magnitude, d, second, wrong)
            if wrong.any():  # `magnitude` may have lost its mantissas
                largest = 2 * float(magnitude.max())
                self._tolerance.clear(wrong, d, golden, start, largest)
        else:
            wrong.fill(False)
        return metrics, wrong if broken is None else wrong | broken

    def _measure_errors(
        self, metrics: Metrics, magnitude: Array, d: Array, work: Array, wrong: Array
    ) -> None:
        tolerance, dtype = self._tolerance, self._tolerance.dtype
        np.divide(d, np.add(magnitude, _TINY, out=work), out=work)
        metrics.max_rel = float(work.max())
        is_close = metrics.max_rel < 0.99 * tolerance.rtol and (
            tolerance.atol > 1e-36 or magnitude.min() > 1e-30
        )
        if metrics.max_rel > 1e15:  # some golden is 0, where it is not defined
            metrics.max_rel = float(np.where(magnitude > 0, work, 0).max())

        if is_close or metrics.max_abs < tolerance.atol:
            wrong.fill(False)
        else:
            np.multiply(magnitude, tolerance.rtol, out=work)
            np.greater(d, np.add(work, tolerance.atol, out=work), out=wrong)

        # An ULP is over half of epsilon times the value, which bounds this chunk's.
        if 2 * metrics.max_rel < self._most_epsilons and magnitude.min() > 1e-30:
            return
        # Without its mantissa, a value is the power of two that sets its ULP.
        bits = magnitude.view(np.int32)
        np.bitwise_and(bits, EXPONENT_BITS, out=bits)
        np.clip(magnitude, 2.0**dtype.min_exponent, np.inf, out=magnitude)
        most = float(np.divide(d, magnitude, out=work).max())
        if math.isinf(most):
            most = float(np.divide(d, magnitude, dtype=np.float64).max())
        metrics.max_ulp = most / dtype.epsilon
        self._most_epsilons = max(self._most_epsilons, most)
