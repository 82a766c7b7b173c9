"""A compared pair, from which any element's values and errors can be had."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opscope.accuracy._chunk import Chunk
from opscope.accuracy._context import Context
from opscope.accuracy._elements import spread, take
from opscope.accuracy._judge import Judge
from opscope.case import Criteria
from opscope.tensors import Array, DType, Shape, dtype_of, is_complex

MEASURES = {
    "absolute": "Absolute error",
    "relative": "Relative error",
    "ulp": "Error in ULP",
    "mask": "Mismatches",
}

Box = tuple[slice, ...]

# An element's key orders it by badness and also says which it is, so that a plain
# maximum finds the worst: a bit for "mismatch", 26 of its error, 36 of its index.
NO_ELEMENT = -1
WRONG = 1 << 62
_INDEX_BITS = 36
_BOX = 1 << 16


def flat_of(keys: Array) -> Array:
    return keys & ((1 << _INDEX_BITS) - 1)


def error_of(keys: Array) -> Array:
    bits = (keys & (WRONG - 1)) >> _INDEX_BITS << 5
    return np.asarray(bits.astype(np.int32).view(np.float32), np.float64)


class Values(NamedTuple):
    """Complex values are given by their magnitude."""

    golden: Array
    actual: Array
    error: Array
    wrong: Array


@dataclass(frozen=True)
class Element:
    flat: int
    index: Shape
    golden: float | int | complex
    actual: float | int | complex
    golden_bits: str
    actual_bits: str
    absolute: float
    relative: float
    ulps: float
    wrong: bool


class PairErrors:
    def __init__(
        self, golden: Array, actual: Array, criteria: Criteria, context: Context
    ) -> None:
        judge = Judge(golden, actual, criteria, context)
        self.golden, self.actual, self._rule = judge.reference, actual, judge.rule
        self.shape: Shape = golden.shape
        self.element_bytes = dtype_of(actual).bits / 8
        self.tolerance = self._rule.tolerance.uniform
        self.value_range = self._value_range()

    def _value_range(self) -> tuple[float, float]:
        """That of nearly all of the golden: junk and masks must not set the colours."""
        values = self.values(spread(self.golden.size, 1 << 16), "absolute").golden
        values = values[np.isfinite(values)].clip(-1e150, 1e150)  # spans stay finite
        low, high = np.quantile(values, [0.001, 0.999]) if values.size else (0, 0)
        margin = 0.0 if high - low > 1e-150 else max(abs(low), 1.0)
        return float(low - margin), float(high + margin)

    def errors(self, chunk: Chunk, measure: str) -> Array:
        """Infinite where a NaN or an infinity is unmatched."""
        if measure == "ulp":
            errors = chunk.ulps(self.tolerance.dtype)
        elif measure == "relative":
            errors = np.where(chunk.magnitude > 0, chunk.relative, chunk.d > 0)
        else:
            errors = chunk.d
        return np.where(chunk.broken, np.inf, errors) if chunk.broken.any() else errors

    def keys(self, chunk: Chunk, measure: str) -> Array:
        errors = self.errors(chunk, measure).astype(np.float32)
        keys = (errors.view(np.int32) >> 5).astype(np.int64)
        keys <<= _INDEX_BITS
        keys |= chunk.place
        keys |= self._rule.wrong(chunk) * WRONG
        return keys

    def values(self, flat: Array, measure: str) -> Values:
        with np.errstate(all="ignore"):
            chunk = Chunk(take(self.golden, flat), take(self.actual, flat), place=flat)
            g, a = (np.abs(x) if is_complex(x) else x for x in (chunk.g, chunk.a))
            return Values(g, a, self.errors(chunk, measure), self._rule.wrong(chunk))

    def element(self, flat: int) -> Element:
        at = np.array([flat])
        stored = take(self.golden, at), take(self.actual, at)
        with np.errstate(all="ignore"):
            chunk = Chunk(*stored, place=at)
        golden, actual = (
            (own if own.dtype.kind in "iu" else wide).item()
            for own, wide in zip(stored, (chunk.g, chunk.a), strict=True)
        )
        found = [self.values(at, name) for name in ("absolute", "relative", "ulp")]
        absolute, relative, ulps = (float(values.error[0]) for values in found)
        return Element(
            flat,
            tuple(map(int, np.unravel_index(flat, self.shape))),
            golden,
            actual,
            _bits(stored[0]),
            _bits(stored[1]),
            absolute,
            relative,
            ulps,
            bool(found[0].wrong[0]),
        )


def _bits(element: Array) -> str:
    """In hexadecimal, and for a float also as sign, exponent and mantissa."""
    dtype = dtype_of(element)
    code = int.from_bytes(element.astype(dtype.numpy).tobytes(), "little")
    code &= (1 << dtype.bits) - 1
    hexadecimal = f"0x{code:0{-(-dtype.bits // 4)}X}"
    if dtype.bits > 32:
        return hexadecimal
    return f"{hexadecimal}  {' '.join(_fields(f'{code:0{dtype.bits}b}', dtype))}"


def _fields(bits: str, dtype: DType) -> list[str]:
    if dtype.name == "hifloat8":  # its fields move from value to value
        return [bits[0], bits[1:]]
    if dtype.kind != "float" or not dtype.mantissa_bits:
        return [bits[at : at + 8] for at in range(0, len(bits), 8)]
    return [bits[0], bits[1 : -dtype.mantissa_bits], bits[-dtype.mantissa_bits :]]


def boxes(ranges: Sequence[range]) -> list[Box]:
    """The index space `ranges`, cut in memory order into boxes that fit the cache."""
    lengths = [len(indices) for indices in ranges]
    if not all(lengths):
        return []

    def cuts(axis: int) -> Iterator[slice]:
        step, indices = max(_BOX // math.prod(lengths[axis + 1 :]), 1), ranges[axis]
        return (slice(at, min(at + step, indices.stop)) for at in indices[::step])

    return list(itertools.product(*map(cuts, range(len(ranges)))))


def flat_indices(box: Box, shape: Shape, offset: int = 0) -> Array:
    flat = np.asarray(offset)
    for axis, cut in enumerate(box):
        stride = math.prod(shape[axis + 1 :])
        flat = np.add.outer(flat, np.arange(cut.start, cut.stop) * stride)
    return flat
