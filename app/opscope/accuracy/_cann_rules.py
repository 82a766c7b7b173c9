"""The accuracy standards of CANN's operator libraries, test kit and samples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opscope.accuracy._chunk import Chunk
from opscope.accuracy._rules import Rule, Totals, percent, share
from opscope.tensors import Array, bits_of, round_to, to_float64


class Limits(NamedTuple):
    rtol: float
    atol: float
    cap: float
    threshold: float  # T: for the mean relative error, and ten times it for the largest
    small: float  # S: below it, errors are judged absolutely
    small_error: float  # E
    cancelled: float  # Z: below it, a result may be what is left of a cancellation


LIMITS = {
    "float16": Limits(2**-9, 2**-9, 0.1, 2**-10, 2**-11, 2**-16, 2**-5),
    "bfloat16": Limits(2**-6, 2**-6, 1, 2**-7, 2**-8, 2**-16, 2**-3),
    "float32": Limits(2**-10, 2**-16, 0.01, 2**-13, 2**-14, 2**-30, 2**-8),
    "hfloat32": Limits(2**-9, 2**-10, 0.1, 2**-11, 2**-12, 2**-28, 2**-8),
    "float8_e4m3fn": Limits(2**-2, 2**-4, 4, 2**-3, 2**-4, 2**-6, 2**-1),
    "float8_e5m2": Limits(2**-1, 2**-3, 8, 2**-2, 2**-3, 2**-5, 1),
}


def _unless_broken(totals: Totals, passed: bool, detail: str) -> tuple[bool, str]:
    if totals["broken"]:
        return False, f"{totals['broken']:,.0f} NaN or Inf unmatched; {detail}"
    return passed, detail


@dataclass(frozen=True)
class _WithLimits(Rule):
    limits: Limits


class Mixed(_WithLimits):
    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        return {"max_d": chunk.d}

    def decide(self, totals: Totals) -> tuple[bool, str]:
        cap = max(self.limits.cap, 32 * self.tolerance.dtype.epsilon)
        beyond = share(totals, "wrong")
        return _unless_broken(
            totals,
            beyond <= 0.01 and totals["max_d"] <= cap,
            f"{percent(beyond)} beyond {self.tolerance} (limit 1%), "
            f"largest error {totals['max_d']:.3g} (limit {cap:g})",
        )


class MereMare(_WithLimits):
    def wrong(self, chunk: Chunk) -> Array:
        return np.asarray((chunk.r >= 10 * self.limits.threshold) | chunk.broken)

    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        return {"r": chunk.r, "max_r": chunk.r}

    def decide(self, totals: Totals) -> tuple[bool, str]:
        mere, mare = share(totals, "r", "finite"), totals["max_r"]
        limit = self.limits.threshold
        return _unless_broken(
            totals,
            mere < limit and mare < 10 * limit,
            f"MERE {mere:.3g} (limit {limit:.3g}), "
            f"MARE {mare:.3g} (limit {10 * limit:.3g})",
        )


class CannBench(MereMare):
    """MERE and MARE, or else few enough errors in each of three zones."""

    def _prepared(self, golden: Array, output: Array) -> Chunk:
        dtype = self.tolerance.dtype
        g = to_float64(round_to(golden, dtype))
        one_sided = np.isinf(g) != np.isinf(output)
        g, a = (
            np.where(one_sided, np.clip(x, -dtype.largest, dtype.largest), x)
            for x in (g, output)
        )
        return Chunk(g, a)

    def _zones(self, chunk: Chunk, own: Chunk) -> dict[str, Array]:
        """The errors of `chunk`, in the zones that the actual output, `own`, sets."""
        limits = self.limits
        small = own.magnitude < limits.small
        cancelled = np.maximum(own.magnitude, np.abs(own.a)) < limits.cancelled
        far = (chunk.r > 10 * limits.threshold) & ~small
        return {
            "small": small & (chunk.d > limits.small_error),
            "cancelled": far & cancelled,
            "normal": far & ~cancelled,
        }

    def wrong(self, chunk: Chunk) -> Array:
        own = self._prepared(chunk.golden, chunk.a)
        zones = self._zones(own, own).values()
        return np.asarray(np.any([own.broken, *zones], axis=0))

    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        own = self._prepared(chunk.golden, chunk.a)
        found = {"broken": own.broken, "finite": own.finite, **super().tally(own)}
        if chunk.b is not None:
            zones = self._zones(self._prepared(chunk.golden, chunk.b), own)
            found |= {f"third_{zone}": wrong for zone, wrong in zones.items()}
        return found | self._zones(own, own)

    def decide(self, totals: Totals) -> tuple[bool, str]:
        passed, detail = super().decide(totals)
        if passed or totals["broken"]:
            return passed, detail
        allowed = {
            zone: 2 * max(totals[f"third_{zone}"], zone != "normal")
            for zone in ("small", "cancelled", "normal")
        }
        return all(totals[zone] <= n for zone, n in allowed.items()), ", ".join(
            f"{totals[zone]:,.0f} {zone} values wrong (limit {n:,.0f})"
            for zone, n in allowed.items()
        )


@dataclass(frozen=True)
class ThreeWay(MereMare):
    """The actual's errors as multiples of a third output's."""

    ratios: tuple[float, float, float]

    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        assert chunk.b is not None
        third, pair = Chunk(chunk.g, chunk.b), Chunk(chunk.b, chunk.a)
        finite = chunk.finite & third.finite
        excused = ~pair.finite & ~pair.broken | ~chunk.finite & ~chunk.broken
        excused |= pair.finite & ~np.isfinite(chunk.g) & (pair.d == 0)
        large = finite & (chunk.magnitude >= self.limits.small)
        found = {"broken": ~finite & ~excused, "large": large}
        for side, own in (("a", chunk), ("b", third)):
            found[f"max_{side}"] = found[f"r_{side}"] = own.r[large]
            found[f"squares_{side}"] = own.d[large] ** 2
            found[f"small_{side}"] = finite & ~large & (own.d > self.limits.small_error)
        return found

    def decide(self, totals: Totals) -> tuple[bool, str]:
        def metrics(side: str) -> tuple[float, float, float]:
            rmse = math.sqrt(share(totals, f"squares_{side}", "large"))
            return totals[f"max_{side}"], share(totals, f"r_{side}", "large"), rmse

        allowed = 2 * max(totals["small_b"], 1)
        passed, parts = totals["small_a"] <= allowed, []
        names = ("MARE", "MERE", "RMSE")
        for name, own, third, limit in zip(
            names, metrics("a"), metrics("b"), self.ratios, strict=True
        ):
            ratio = own / max(third, self.limits.small)
            passed &= ratio <= limit
            parts.append(f"{name} ratio {ratio:.3g} (limit {limit:g})")
        parts.append(f"{totals['small_a']:,.0f} small values wrong (limit {allowed:g})")
        return _unless_broken(totals, passed, ", ".join(parts))


class BothUnder(Rule):
    """The contests' reading of "dual thousandth"."""

    def wrong(self, chunk: Chunk) -> Array:
        beyond = (chunk.d >= self.tolerance.atol) | (chunk.r >= self.tolerance.rtol)
        return np.asarray(beyond | chunk.broken)

    def decide(self, totals: Totals) -> tuple[bool, str]:
        return not totals["wrong"], (
            f"{totals['wrong']:,.0f} with an absolute or relative error of "
            f"{self.tolerance.atol:g} or more"
        )


class OldSample(Rule):
    """Fails only if both the absolute and the relative count are too high."""

    def wrong(self, chunk: Chunk) -> Array:
        return np.asarray((chunk.d > self.tolerance.atol) | ~chunk.finite)

    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        limit = self.tolerance.rtol * np.maximum(chunk.magnitude, np.abs(chunk.a))
        return {"relative": (chunk.d > limit) | ~chunk.finite}

    def decide(self, totals: Totals) -> tuple[bool, str]:
        shares = share(totals, "wrong"), share(totals, "relative")
        limit = self.tolerance.rtol
        return min(shares) <= limit, (
            f"{percent(shares[0])} beyond {limit:g} absolutely and {percent(shares[1])}"
            f" relatively (one must be within {percent(limit)})"
        )


class ByteCodes(Rule):
    """The test kit's hifloat8 rule, with its signed-byte arithmetic."""

    def wrong(self, chunk: Chunk) -> Array:
        golden, actual = (
            bits_of(round_to(x, self.tolerance.dtype)).view(np.int8)
            for x in (chunk.g, chunk.a)
        )
        return np.asarray(np.abs(actual - golden) > 1)

    def decide(self, totals: Totals) -> tuple[bool, str]:
        found = share(totals, "wrong")
        return found <= 1e-3, f"{percent(found)} of codes over 1 apart (limit 0.1%)"
