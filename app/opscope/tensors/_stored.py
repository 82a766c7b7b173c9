"""A tensor as its file holds it, and what is needed to make an array of it."""

import math
import mmap
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from opscope.base import InputError
from opscope.tensors._dtypes import DTYPES, Array, DType, dtype_named
from opscope.tensors._layouts import Shape, fitting_layouts
from opscope.tensors._values import packed_size, unpack

Bytes = NDArray[np.uint8]

MAX_RANK = 16
MAX_ELEMENTS = 1 << 36
MAX_HEADER_BYTES = 100 << 20
# A smaller file is copied, so that a test run that rewrites it disturbs nothing.
_MAP_FROM_BYTES = 16 << 20


class UndescribedError(InputError):
    """The bytes are fine, but their dtype or shape is unknown or does not fit."""


@dataclass(frozen=True, eq=False)
class StoredTensor:
    """`data` is plain bytes if `raw`; else elements, opaque ones if `dtype` is None.

    `shape` is None if the file gives none. `resolution` is the step to which
    printed values were rounded.
    """

    source: str
    data: Array
    dtype: DType | None
    shape: Shape | None
    raw: bool = False
    layout: str = ""
    logical_shape: Shape | None = None
    resolution: float = 0.0
    notes: tuple[str, ...] = ()

    def accepts(self, dtype: DType) -> bool:
        """Whether the file leaves room for its elements to be of `dtype`."""
        if self.raw:
            return True
        if dtype.numpy.itemsize != self.data.itemsize:
            return False
        # NumPy has no bf16 or fp8, so scripts save their bits as integers.
        carries_bits = dtype.is_float and self.data.dtype.kind in "iu"
        return (self.data.dtype.kind == "V" and self.dtype is None) or carries_bits

    def read(self, dtype: DType | None = None, shape: Shape | None = None) -> Array:
        """The array. `dtype` and `shape` apply where the file leaves them open."""
        if dtype is None or not self.accepts(dtype):
            dtype = self.dtype
        if dtype is None:
            raise UndescribedError(self._ask_for_dtype(shape), self.source)
        if self.raw:
            shape = self.shape if shape is None else shape
            return from_bytes(self.data, dtype, shape, self.source, UndescribedError)
        array = self.data if dtype == self.dtype else self._viewed(dtype)
        if self.shape is not None or shape is None:
            return array
        if array.size != math.prod(shape):
            raise UndescribedError(
                f"holds {array.size:,} values, but {format_shape(shape)} "
                f"needs {math.prod(shape):,}",
                self.source,
            )
        return array.reshape(shape)

    def _viewed(self, dtype: DType) -> Array:
        native = self.data.astype(self.data.dtype.newbyteorder("="), copy=False)
        return native.view(dtype.numpy)

    def _ask_for_dtype(self, shape: Shape | None) -> str:
        if self.raw:
            fits = "" if shape is None else f". {readings(self.data.size, None, shape)}"
            return f"raw data with no known dtype; give one with --dtype{fits}"
        names = [d.name for d in DTYPES if d.numpy.kind == "V" and self.accepts(d)]
        return (
            f"its {self.data.itemsize}-byte elements were saved without their type; "
            f"give it with --dtype ({', '.join(names) or 'none is that wide'})"
        )


# What a reader returns: each tensor's name, and how to get it when it is wanted.
Members = Mapping[str, Callable[[], StoredTensor]]


def source_name(path: Path, member: str) -> str:
    return f"{path}:{member}" if member else str(path)


def format_shape(shape: Sequence[int]) -> str:
    return f"[{', '.join(map(str, shape))}]"


def parse_shape(text: str) -> Shape:
    """``2,3``, ``2x3``, ``[2, 3]`` or ``(2, 3)``; nothing at all is a scalar."""
    words = re.split(r"\s*[,，x×*\s]\s*", text.strip("[]() ").rstrip(","))
    if not all(re.fullmatch(r"[0-9]{1,20}", word) for word in words) and words != [""]:
        raise InputError(f"{text!r} is not a shape; write it as 32,1000")
    return checked_shape((int(word) for word in words if word), None)


def checked_shape(sizes: Iterable[object], source: str | Path | None) -> Shape:
    """A shape from a header, which may hold anything."""
    given = tuple(sizes)
    shape = tuple(n for n in given if type(n) is int and n >= 0)
    if len(shape) < len(given):
        raise InputError(f"{list(given)!s:.80} is not a valid shape", source)
    if len(shape) > MAX_RANK or math.prod(n or 1 for n in shape) > MAX_ELEMENTS:
        raise InputError(
            f"the shape {format_shape(shape):.80} is past the limit of {MAX_RANK} "
            f"dimensions and {MAX_ELEMENTS:,} elements",
            source,
        )
    return shape


def file_bytes(path: Path) -> Bytes:
    """The whole file, read-only; mapped if it is large."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size < _MAP_FROM_BYTES:
                return np.frombuffer(file.read(_MAP_FROM_BYTES), np.uint8)
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return np.frombuffer(mapped, np.uint8)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None


def length_prefixed(data: Bytes, path: Path) -> tuple[bytes, Bytes]:
    """The header after a leading 64-bit length, and the rest of the file."""
    length = int.from_bytes(data[:8].tobytes(), "little")
    if 8 + length > data.size:
        raise InputError(
            f"cut short or of another format: its header alone needs "
            f"{8 + length:,} bytes, but the file has {data.size:,}",
            path,
        )
    if length > MAX_HEADER_BYTES:
        raise InputError(f"header past the limit of {MAX_HEADER_BYTES:,} bytes", path)
    return data[8 : 8 + length].tobytes(), data[8 + length :]


def from_bytes(
    data: Bytes,
    dtype: DType,
    shape: Shape | None,
    source: str,
    error: type[InputError] = InputError,
) -> Array:
    """Exactly `data` as an array; flat if there is no `shape`."""
    if shape is None:
        shape = (data.size * 8 // dtype.bits,)
    count = math.prod(checked_shape(shape, source))
    needed = packed_size(count, dtype)
    if data.size == needed:
        return unpack(data, dtype, count).reshape(shape)
    if dtype.bits < 8 and data.size == count and data.max() < 1 << dtype.bits:
        return data.view(dtype.numpy).reshape(shape)  # as NumPy writes them: unpacked
    raise error(size_message(data.size, needed, dtype, shape), source)


def size_message(found: int, needed: int, dtype: DType, shape: Shape) -> str:
    return (
        f"{dtype} {format_shape(shape)} needs {needed} bytes of data, but there are "
        f"{found}. {readings(found, dtype, shape)}"
    )


_USUAL = "float16 bfloat16 float32 float64 int8 uint8 int16 int32 int64 float8_e4m3fn"


def fitting_dtypes(size: int, count: int) -> list[DType]:
    """The usual types of which `count` elements take `size` bytes."""
    usual = map(dtype_named, [*_USUAL.split(), "int4", "float4_e2m1fn"])
    return [dtype for dtype in usual if packed_size(count, dtype) == size]


def readings(size: int, dtype: DType | None, shape: Shape) -> str:
    """A sentence on the nearby dtypes and shapes that `size` bytes would fit."""
    found = []
    if others := fitting_dtypes(size, math.prod(shape)):
        found.append(f"{' or '.join(d.name for d in others)} {format_shape(shape)}")
    if dtype and size and size * 8 % dtype.bits == 0:
        count = size * 8 // dtype.bits
        for layout in fitting_layouts(shape, dtype, count):
            found.append(f"{dtype} {format_shape(shape)} padded as {layout}")
        resized = []
        for axis in sorted({0, len(shape) - 1} if shape else ()):
            rest = math.prod((*shape[:axis], *shape[axis + 1 :]))
            if rest and count % rest == 0:
                resized.append((*shape[:axis], count // rest, *shape[axis + 1 :]))
        found += [f"{dtype} {format_shape(s)}" for s in resized or [(count,)]]
    if not found:
        return "No other reading fits: the file may be cut short"
    return f"That would fit {'; '.join(found)}"
