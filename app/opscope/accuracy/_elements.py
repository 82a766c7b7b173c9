"""Getting at a few elements, or one chunk, of an array that may be far too large."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from opscope.base import Task
from opscope.tensors import Array, is_complex, to_float64

T = TypeVar("T")

# In elements. A chunk's working arrays stay in the CPU's cache; with a smaller one,
# threads spend as long handing over the GIL as in each NumPy call.
CHUNK = 1 << 18
BLOCK = 8 * CHUNK  # elements that a thread takes at a time
_MAX_THREADS = 4
EXPONENT_BITS = 0x7F800000  # of a float32


def flat_slice(array: Array, start: int, stop: int) -> Array:
    """``array.reshape(-1)[start:stop]``, without copying all of a strided array."""
    if array.flags.c_contiguous or array.ndim < 2:
        return array.reshape(-1)[start:stop]
    row = array.size // len(array)
    first, last = start // row, (min(stop, array.size) - 1) // row
    if row <= stop - start:
        rows = array[first : last + 1].reshape(-1)
        return rows[start - first * row : stop - first * row]
    return np.concatenate(
        [
            flat_slice(array[i], max(start - i * row, 0), min(stop - i * row, row))
            for i in range(first, last + 1)
        ]
    )


def take(array: Array, flat: Array) -> Array:
    """The elements at the `flat` indices, in their own dtype."""
    if array.flags.c_contiguous:
        return array.reshape(-1)[flat]
    return array[np.unravel_index(flat, array.shape)]


def widen(array: Array) -> Array:
    """The values as float64, or as complex128."""
    if not is_complex(array):
        return to_float64(array)
    with np.errstate(invalid="ignore"):  # signalling NaNs
        return array.astype(np.complex128)


def is_decodable(array: Array) -> bool:
    return array.dtype.isnative and array.dtype.name in (
        "float16",
        "bfloat16",
        "float32",
    )


def decode(values: Array, out: Array) -> tuple[Array, float]:
    """As float32, with the sum of squares. Moving the bits beats NumPy's cast."""
    if values.itemsize == 4:
        return values, float(np.dot(values, values))
    bits = out.view(np.int32)
    np.copyto(bits, values.view(np.int16))
    if values.dtype != np.float16:  # bfloat16
        np.left_shift(bits, 16, out=bits)
        return out, float(np.dot(out, out))
    np.left_shift(bits, 13, out=bits)
    np.bitwise_and(bits, ~0x70000000, out=bits)  # the copies of the sign
    np.multiply(out, np.float32(2.0**112), out=out)  # the difference of the biases
    squares = float(np.dot(out, out))
    # NaN and infinity have come out as numbers from 2^16 up.
    if squares >= 2.0**32 and (special := np.abs(out) >= 2.0**16).any():
        bits |= special * np.int32(EXPONENT_BITS)
        squares = math.nan
    return out, squares


def distinct(indices: Array) -> Array:
    """`np.unique`, which hashes, takes ten times as long on nearly sorted indices."""
    ordered = np.sort(indices)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def spread(size: int, count: int) -> Array:
    """All of ``range(size)``, or `count` of it in order, out of step with any tile."""
    if size <= count:
        return np.arange(size)
    edges = np.arange(count + 1) * size // count
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def chunks(start: int, stop: int, size: int = CHUNK) -> Iterator[tuple[int, int]]:
    return ((at, min(at + size, stop)) for at in range(start, stop, size))


def map_blocks(
    work: Callable[[int, int], T], size: int, task: Task, text: str, block: int = BLOCK
) -> Iterator[T]:
    """``work(start, stop)`` for each block of `size` items, in order, on threads."""

    def quietly(span: tuple[int, int]) -> T:
        task.check()
        with np.errstate(all="ignore"):
            return work(*span)

    spans = list(chunks(0, size, block))
    if len(spans) <= 1:
        yield from map(quietly, spans)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        for (_, stop), result in zip(spans, pool.map(quietly, spans), strict=True):
            task.progress(stop, size, text)
            yield result
