"""Other ways to read one side of a pair, which a cause offers and a click applies."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from opscope.accuracy._elements import chunks, take, widen
from opscope.tensors import (
    Array,
    Blocking,
    DType,
    Shape,
    dtype_of,
    round_to,
)

Side = Literal["golden", "actual"]


@dataclass(frozen=True)
class Reading:
    """`title` completes "the actual is ..." or "the golden is ..."."""

    title: str
    side: Side

    def values(self, array: Array, flat: Array) -> tuple[Array, Array]:
        """The elements at `flat` in the new reading, and which of them exist in it."""
        source = self._source(flat, array.size)
        exists = (source >= 0) & (source < array.size)
        return take(array, np.where(exists, source, flat)), exists

    def _source(self, flat: Array, size: int) -> Array:
        raise NotImplementedError

    def apply(self, golden: Array, actual: Array) -> tuple[Array, Array]:
        """The pair with one side read anew, as a copy."""
        array = golden if self.side == "golden" else actual
        dtype = self.values(array, np.arange(1))[0].dtype
        result: Array = np.empty(array.size, dtype)
        for start, stop in chunks(0, array.size):
            result[start:stop] = self.values(array, np.arange(start, stop))[0]
        result = result.reshape(array.shape)
        return (result, actual) if self.side == "golden" else (golden, result)


@dataclass(frozen=True)
class Permuted(Reading):
    """``array.reshape(shape).transpose(order)``."""

    shape: Shape
    order: Shape

    def _source(self, flat: Array, size: int) -> Array:
        source = np.zeros_like(flat)
        for axis in reversed(self.order):
            flat, index = np.divmod(flat, self.shape[axis])
            source += index * math.prod(self.shape[axis + 1 :])
        return source


@dataclass(frozen=True)
class Unblocked(Reading):
    blocking: Blocking

    def _source(self, flat: Array, size: int) -> Array:
        return self.blocking.offsets(flat)


@dataclass(frozen=True)
class Shifted(Reading):
    """Moved by `lag` within runs of `period`; with `rolls`, each run is a ring."""

    lag: int
    period: int
    rolls: bool

    def _source(self, flat: Array, size: int) -> Array:
        offset = flat % self.period
        moved = offset + self.lag
        inside = self.rolls | ((moved >= 0) & (moved < self.period))
        return np.where(inside, flat - offset + moved % self.period, -1)


@dataclass(frozen=True)
class Repitched(Reading):
    """Rows of `width` that start `pitch` apart, afresh in each run of `period`."""

    width: int
    pitch: int
    period: int

    def _source(self, flat: Array, size: int) -> Array:
        offset = flat % self.period
        row, column = np.divmod(offset, self.width)
        moved = row * self.pitch + column
        exists = moved < self.period
        if self.side == "actual":  # each row written overwrites the end of the last
            exists &= column < self.pitch
        return np.where(exists, flat - offset + moved, -1)


@dataclass(frozen=True)
class Retyped(Reading):
    """The bytes of the values as `stored`, taken for elements of `dtype`."""

    stored: DType
    dtype: DType
    swapped: bool = False

    def values(self, array: Array, flat: Array) -> tuple[Array, Array]:
        old, new = self.stored.numpy.itemsize, self.dtype.numpy.itemsize
        source, byte = np.divmod(np.add.outer(flat * new, np.arange(new)), old)
        exists = source[:, -1] < array.size
        elements = take(array, np.minimum(source, array.size - 1).reshape(-1))
        if elements.dtype != self.stored.numpy:
            elements = round_to(elements, self.stored)
        data = elements.view(np.uint8)[np.arange(byte.size) * old + byte.reshape(-1)]
        data = data.reshape(-1, new)[:, ::-1] if self.swapped else data
        return np.ascontiguousarray(data).view(self.dtype.numpy).reshape(-1), exists


@dataclass(frozen=True)
class Rescaled(Reading):
    """``scale * golden + bias``, in the golden's own dtype."""

    scale: float
    bias: float

    def values(self, array: Array, flat: Array) -> tuple[Array, Array]:
        changed = widen(take(array, flat)) * self.scale + self.bias
        return round_to(changed, dtype_of(array)), np.ones(flat.size, np.bool_)
