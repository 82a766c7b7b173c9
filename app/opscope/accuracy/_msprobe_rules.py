"""The verdicts of msprobe's compare tool and of its API accuracy checker."""

import math
from collections.abc import Mapping

import numpy as np

from opscope.accuracy._chunk import Chunk
from opscope.accuracy._rules import Rule, Totals, percent, share
from opscope.tensors import Array, dtype_of, spacing


def _cosine_terms(chunk: Chunk) -> dict[str, Array]:
    g, a = (np.where(chunk.finite, x, 0.0) for x in (chunk.g, chunk.a))
    return {"gg": g * g, "aa": a * a, "ga": g * a, "max_d": chunk.d}


def _cosine(totals: Totals) -> float:
    norms = math.sqrt(totals["gg"]) * math.sqrt(totals["aa"])
    return totals["ga"] / norms if norms else math.nan


class Cosine(Rule):
    """Non-finite values need only sit in the same places, and a NaN cosine passes."""

    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        apart = np.isnan(chunk.g) != np.isnan(chunk.a)
        apart |= np.isinf(chunk.g) != np.isinf(chunk.a)
        return _cosine_terms(chunk) | {"apart": apart}

    def decide(self, totals: Totals) -> tuple[bool, str]:
        if totals["apart"]:
            return False, "NaN or Inf in different places"
        cosine, largest = _cosine(totals), totals["max_d"]
        failed = (cosine < 0.99 and largest > 0.001) or cosine < 0.9 or largest > 1
        return not failed, f"cosine {cosine:.6g}, largest error {largest:.3g}"


class ApiChecker(Rule):
    """Its "warning" grade counts as a failure here, and is named in the detail."""

    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        epsilon = dtype_of(chunk.golden).epsilon
        if self.tolerance.dtype.name == "bfloat16":
            epsilon = 2.0**-8
        relative = chunk.d / (chunk.magnitude + epsilon)
        rtol = self.tolerance.rtol
        return _cosine_terms(chunk) | {
            "error": (relative >= 10 * rtol) | ~chunk.finite,
            "warning": (relative >= rtol) | ~chunk.finite,
        }

    def decide(self, totals: Totals) -> tuple[bool, str]:
        cosine, rtol = _cosine(totals), self.tolerance.rtol
        # Any NaN or Inf, even a matched one, makes the tool skip its first two steps.
        all_finite = totals["finite"] == totals["elements"]
        has_cosine = all_finite and totals["elements"] > 1 and totals["max_d"]
        if has_cosine and not cosine > 0.99:
            return False, f"error: cosine {cosine:.6g} (needs over 0.99)"
        if all_finite and totals["max_d"] < 0.001:
            return True, f"largest error {totals['max_d']:.3g}, under 0.001"
        for grade, limit in (("error", 10 * rtol), ("warning", rtol)):
            found = share(totals, grade)
            detail = f"{percent(found)} beyond relative error {limit:g}"
            if found >= limit:
                return False, f"{grade}: {detail} (limit {percent(limit)})"
        return True, detail


class UlpShare(Rule):
    """`tolerance.ulps` is 1 for 16-bit types and 32 for float32."""

    def _ulps(self, chunk: Chunk) -> Array:
        magnitude = np.where(chunk.magnitude == 0, 1.0, chunk.magnitude)
        ulps = chunk.d / spacing(magnitude, self.tolerance.dtype)
        return np.where(chunk.broken, np.inf, ulps)

    def wrong(self, chunk: Chunk) -> Array:
        return self._ulps(chunk) > self.tolerance.ulps

    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        found = {"ulps": self._ulps(chunk)}
        if chunk.b is not None:
            found["third"] = self.wrong(Chunk(chunk.g, chunk.b))
        return found

    def decide(self, totals: Totals) -> tuple[bool, str]:
        wide = self.tolerance.dtype.bits == 32
        found, limit = share(totals, "wrong"), 0.05 if wide else 0.001
        detail = (
            f"{percent(found)} beyond {self.tolerance.ulps:g} ULP "
            f"(limit {percent(limit)})"
        )
        passed = found < limit
        if wide:
            passed |= share(totals, "ulps") < 64
            detail += f", mean {share(totals, 'ulps'):.3g} ULP (or under 64)"
        if totals["third"]:
            passed |= totals["wrong"] < totals["third"]
            detail += f", third output {percent(share(totals, 'third'))}"
        return passed, detail
