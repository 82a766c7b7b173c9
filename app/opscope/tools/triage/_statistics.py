"""Comparing tensors of which a dump kept only the Max, Min, Mean and Norm."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from opscope.accuracy import compare
from opscope.base import Task
from opscope.case import Criteria
from opscope.tensors import DType, Shape, dtype_named, find_dtype, round_to
from opscope.tools.triage._drift import Drift, rounding_unit

_NAMES = ("Max", "Min", "Mean", "Norm")


@dataclass(frozen=True, slots=True)
class Statistics:
    shape: Shape
    dtype: DType
    values: tuple[float | None, ...]  # by `_NAMES`
    checksum: str


def read_statistics(entry: dict[str, Any]) -> Statistics | None:
    """From an entry of msprobe's dump.json, if it is a tensor's and has any."""
    shape, checksum = entry.get("shape"), str(entry.get("md5") or "")
    values = tuple(_number(entry.get(name)) for name in _NAMES)
    if not isinstance(shape, list) or not (checksum or values.count(None) < 4):
        return None
    if not all(isinstance(size, int) and 0 < size < 1 << 40 for size in shape[:16]):
        return None
    dtype = find_dtype(str(entry.get("dtype"))) or dtype_named("float32")
    return Statistics(tuple(shape[:16]), dtype, values, checksum)


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def shared(golden: Statistics, actual: Statistics) -> dict[str, tuple[float, float]]:
    """The figures that both sides have and that say something."""
    both = {
        name: (g, a)
        for name, g, a in zip(_NAMES, golden.values, actual.values, strict=True)
        if g is not None and a is not None and (math.isfinite(g) or str(g) != str(a))
    }
    # The norm has the tensor's dtype, and overflows float16 where no element does.
    if math.inf in both.get("Norm", ()):
        del both["Norm"]
    # Each dtype masks with its own least value, which then rules the sums too.
    if max(both.get("Min", (0,))) < -9000 and golden.dtype != actual.dtype:
        return {name: both[name] for name in both if name == "Max"}
    return both


def describe(golden: Statistics, actual: Statistics) -> str:
    figures = shared(golden, actual).items()
    return ", ".join(f"{n} {a:.6g} for {g:.6g}" for n, (g, a) in figures if a != g)


def meets(golden: Statistics, actual: Statistics, criteria: Criteria) -> bool:
    """By the user's rule, as if the figures were the tensor."""
    dtype = actual.dtype if actual.dtype.kind == "float" else dtype_named("float64")
    g, a = np.array(list(shared(golden, actual).values())).T
    return compare(g, round_to(a, dtype), criteria, explain=False, task=Task()).passed


def statistics_drift(golden: Statistics, actual: Statistics) -> Drift:
    """The least error that would move the figures so far."""
    both = shared(golden, actual)
    # The figures are themselves rounded to the dtype.
    unit = 2 * rounding_unit(golden.dtype, actual.dtype)
    if all(g == a for g, a in both.values()):
        return Drift(golden.shape, unit)
    if not all(math.isfinite(g - a) for g, a in both.values()):
        return Drift(golden.shape, unit, rms=math.inf, peak=math.inf)
    size = math.prod(golden.shape)
    high, low, mean, norm = (both.get(name, (0.0, 0.0)) for name in _NAMES)
    reach = max(abs(high[0]), abs(low[0]))
    scale = abs(norm[0]) / math.sqrt(size) or reach / 4 or 1.0
    slope = (
        max(abs(norm[1] - norm[0]) / math.sqrt(size), abs(mean[1] - mean[0])) / scale
    )
    peak = max(abs(a - g) / (abs(g) + scale) for g, a in (high, low))
    spread = math.sqrt(max(1 - min(abs(mean[0]) / scale, 1) ** 2, unit**2)) or 1.0
    return Drift(
        golden.shape,
        unit,
        rms=max(slope, peak),
        peak=peak,
        slope=slope,
        flips=1,
        scale=scale,
        offset=1 / spread,
        low=low[0],
        high=high[0] or 1.0,
        weighty=max(1, size * min(scale / (reach or scale), 1) ** 2),
    )
