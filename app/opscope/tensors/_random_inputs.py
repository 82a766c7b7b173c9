"""Seeded random tensors. Each input has its own stream, so changing one spares all."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from opscope.base import InputError
from opscope.tensors._dtypes import Array, DType, dtype_of
from opscope.tensors._values import round_to

AUTO = "auto"

Draw = Callable[[Generator, int, DType], Any]


@dataclass(frozen=True)
class Distribution:
    """How to draw a number of floats, and of integers (clipped to their type)."""

    summary: str
    floats: Draw
    integers: Draw


def _limits(dtype: DType) -> tuple[int, int]:
    if dtype.kind == "bool":
        return 0, 1
    if dtype.kind == "uint":
        return 0, min(2**dtype.bits, 2**63) - 1
    return -(2 ** (dtype.bits - 1)), 2 ** (dtype.bits - 1) - 1


def _between(low: int, high: int) -> Draw:
    def draw(random: Generator, count: int, dtype: DType) -> Array:
        least, most = _limits(dtype)
        high_end = min(high, most)
        return random.integers(min(max(low, least), high_end), high_end + 1, count)

    return draw


def _uniform(low: float, high: float) -> Draw:
    return lambda random, count, _: random.uniform(low, high, count)


def _constant(value: int) -> Draw:
    return lambda _, count, __: np.full(count, value)


def _normal(random: Generator, count: int, dtype: DType) -> Array:
    return random.standard_normal(count, np.float64 if dtype.bits > 32 else np.float32)


def _typical_integers(random: Generator, count: int, dtype: DType) -> Any:
    """Bytes are quantised data, and 64-bit integers mostly labels and positions."""
    reach = 255 if dtype.bits <= 8 else 100 if dtype.bits <= 32 else 16
    return _between(-reach, reach)(random, count, dtype)


def _positive(random: Generator, count: int, dtype: DType) -> Array:
    return np.abs(_normal(random, count, dtype)) + 0.25


def _either_sign(magnitudes: Draw) -> Draw:
    def draw(random: Generator, count: int, dtype: DType) -> Any:
        signs = (1,) if dtype.kind in ("uint", "bool") else (-1, 1)
        return magnitudes(random, count, dtype) * random.choice(signs, count)

    return draw


def _every_magnitude(random: Generator, count: int, dtype: DType) -> Array:
    """Up to the root of the largest value, so that a product stays finite."""
    reach = math.log2(min(dtype.largest, 2.0**32)) / 2
    return np.exp2(random.uniform(-reach, reach, count))


def _any_integer(random: Generator, count: int, dtype: DType) -> Array:
    return random.integers(*_limits(dtype), count, endpoint=True)


def _edge_floats(random: Generator, count: int, dtype: DType) -> Array:
    sizes = [0, 1, dtype.largest, dtype.smallest, 2.0**dtype.min_exponent, math.inf]
    sizes += [1 + dtype.epsilon, 1 - dtype.epsilon / 2, 0.5, 1.5, 2.5]
    edges = [math.nan, *(sign * size for size in sizes for sign in (1.0, -1.0))]
    return _shuffled(edges, random, count)


def _edge_integers(random: Generator, count: int, dtype: DType) -> Array:
    low, high = _limits(dtype)
    return _shuffled([0, high, low, 1, -1, high - 1, low + 1], random, count)


def _sprinkled(values: Array, odd: Sequence[float], random: Generator) -> Array:
    places = random.permutation(values.size)[: len(odd)]
    values[places] = odd[: places.size]
    return values


def _special_floats(random: Generator, count: int, dtype: DType) -> Array:
    odd = [math.inf, -math.inf, math.nan, 0.0, -0.0, dtype.smallest, -dtype.smallest]
    return _sprinkled(_normal(random, count, dtype), odd, random)


def _special_integers(random: Generator, count: int, dtype: DType) -> Array:
    low, high = _limits(dtype)
    plain = _between(1, 9)(random, count, dtype)
    return _sprinkled(plain, [high, low or 1, high - 1, low + 1], random)


def _shuffled(values: Sequence[float], random: Generator, count: int) -> Array:
    """Each of `values` occurs, if there is room."""
    return random.permutation(np.resize(values, count))


def _ascending(draw: Draw) -> Draw:
    return lambda random, count, dtype: np.sort(draw(random, count, dtype))


def _sparse(draw: Draw) -> Draw:
    return lambda random, count, dtype: np.where(
        random.random(count) < 1 / 8, draw(random, count, dtype), 0
    )


def _ramp(_: Generator, count: int, dtype: DType) -> Array:
    exact = 2 ** (dtype.mantissa_bits + 1) if dtype.is_float else dtype.largest + 1
    return np.arange(count) % int(min(exact, dtype.largest + 1, 2**62))


DISTRIBUTIONS: Mapping[str, Distribution] = {
    AUTO: Distribution(
        "normal, narrowed where the kernel's ops need it", _normal, _typical_integers
    ),
    "normal": Distribution(
        "mean 0 and deviation 1; integers of either sign", _normal, _typical_integers
    ),
    "uniform": Distribution("-1 to 1", _uniform(-1, 1), _between(-1, 1)),
    "small": Distribution("-0.1 to 0.1", _uniform(-0.1, 0.1), _between(-1, 1)),
    "positive": Distribution("0.25 and above", _positive, _between(1, 9)),
    "nonzero": Distribution(
        "either sign, at least 0.25 from 0",
        _either_sign(_positive),
        _either_sign(_between(1, 9)),
    ),
    "unit": Distribution(
        "0.05 to 0.95; integers 0 and 1", _uniform(0.05, 0.95), _between(0, 1)
    ),
    "above-one": Distribution("1.25 to 4", _uniform(1.25, 4), _between(2, 4)),
    "wide": Distribution(
        "many orders of magnitude; any integer",
        _either_sign(_every_magnitude),
        _any_integer,
    ),
    "edge": Distribution(
        "zeros, ones, ties, subnormals, extremes, infinities and NaN",
        _edge_floats,
        _edge_integers,
    ),
    "special": Distribution(
        "normal, with a few infinities, NaN, zeros and subnormals; integer limits",
        _special_floats,
        _special_integers,
    ),
    "ascending": Distribution(
        "normal, sorted", _ascending(_normal), _ascending(_typical_integers)
    ),
    "sparse": Distribution(
        "seven in eight are 0", _sparse(_normal), _sparse(_between(1, 9))
    ),
    "ramp": Distribution("0, 1, 2, ... for as long as that is exact", _ramp, _ramp),
    "zeros": Distribution("all 0", _constant(0), _constant(0)),
    "ones": Distribution("all 1", _constant(1), _constant(1)),
}


def distribution_named(name: str) -> Distribution:
    if name not in DISTRIBUTIONS:
        known = ", ".join(DISTRIBUTIONS)
        raise InputError(f"unknown distribution {name!r}; known: {known}")
    return DISTRIBUTIONS[name]


def _stream(seed: int, position: int) -> Generator:
    return np.random.default_rng([seed % 2**64, position])


def random_array(
    shape: Sequence[int],
    dtype: np.dtype[Any],
    *,
    seed: int,
    position: int,
    distribution: str = AUTO,
) -> Array:
    """The input number `position` for this `seed`."""
    chosen, element = distribution_named(distribution), dtype_of(dtype)
    random, count = _stream(seed, position), math.prod(shape)
    if not element.is_float:
        values = np.clip(chosen.integers(random, count, element), *_limits(element))
        return np.asarray(values.astype(dtype).reshape(shape))
    values = chosen.floats(random, count, element)
    if element.kind == "complex":
        values = values.astype(complex)
        values.imag = chosen.floats(random, count, element)
    elif round_to(-1.0, element) != -1:  # a type for scales, which has no sign
        values = np.abs(values)
    return round_to(values, element).reshape(shape)


@dataclass(frozen=True)
class IndexRange:
    """`distinct` indices do not repeat, as far as the range allows."""

    start: int
    stop: int
    distinct: bool = False
    axis: int | None = None  # if they need to differ only along this one
    marks: Literal["starts", "ends"] | None = None  # of runs that fill the range

    def __str__(self) -> str:
        order = "ascending, " if self.marks else "distinct, " * self.distinct
        return f"{order}{self.start} to {self.stop - 1}"


def random_indices(
    shape: Sequence[int],
    dtype: np.dtype[Any],
    allowed: IndexRange,
    *,
    seed: int,
    position: int,
    distribution: str = AUTO,
) -> Array:
    """Whatever the distribution, the indices stay in range."""
    random, count = _stream(seed, position), math.prod(shape)
    size = max(int(min(allowed.stop, dtype_of(dtype).largest + 1)) - allowed.start, 1)
    if allowed.marks:
        offsets = np.sort(random.integers(0, size, count))
        if count:
            end = 0 if allowed.marks == "starts" else -1
            offsets[end] = end % size
    elif distribution == "edge":
        offsets = _shuffled([0, size - 1], random, count)
    elif distribution in ("ramp", "zeros", "ones"):
        offsets = DISTRIBUTIONS[distribution].integers(random, count, dtype_of(dtype))
    elif not allowed.distinct or count == 0:
        offsets = random.integers(0, size, count)
    else:
        axis = allowed.axis
        length = count if axis is None or not shape else shape[axis]
        rows = [
            np.resize(random.choice(size, min(size, length), replace=False), length)
            for _ in range(count // length)
        ]
        offsets = np.array(rows)
        if axis is not None and shape:
            others = np.delete(shape, axis)
            offsets = np.moveaxis(offsets.reshape(*others, length), -1, axis)
    return np.asarray((allowed.start + offsets % size).astype(dtype).reshape(shape))
