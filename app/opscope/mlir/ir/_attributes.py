"""The attributes that have no plain Python counterpart."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opscope.base import InputError
from opscope.mlir.ir._types import ShapedType
from opscope.tensors import is_complex

_ELEMENT = re.compile(r"[^\s,\[\]()]+")


@dataclass(frozen=True)
class SymbolRef:
    """``@outer::@name``"""

    parts: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.parts[-1]


@dataclass(frozen=True)
class DialectAttribute:
    """``#name<body>``"""

    name: str
    body: str


@dataclass(frozen=True)
class DenseElements:
    """A tensor constant, decoded when it is first needed.

    `literal` is a number, a nested list or quoted hexadecimal bytes. It is None for a
    resource whose data is not in the file.
    """

    type: ShapedType
    literal: str | None = field(repr=False)

    @cached_property
    def array(self) -> NDArray[Any]:
        """Read-only. A splat takes the memory of one element."""
        if self.literal is None:
            raise InputError(
                f"the data of a {self.type} constant is not in the file; "
                "print the IR again without eliding its resources"
            )
        shape = tuple(size or 0 for size in self.type.shape or ())
        dtype = self.type.dtype
        try:
            if self.literal.startswith('"'):
                data = bytes.fromhex(self.literal[3:-1])
                flat = _from_bytes(data, dtype, math.prod(shape))
            else:
                flat = _from_numbers(_ELEMENT.findall(self.literal), dtype)
            splat = flat.size == 1
            return np.broadcast_to(flat.reshape(() if splat else shape), shape)
        except ValueError:
            raise InputError(f"a constant's data does not fit {self.type}") from None


def float_from_bits(bits: int, dtype: np.dtype[Any]) -> float:
    """MLIR prints infinities, NaNs and inexact decimals as their bit pattern."""
    return float(np.array(bits, f"u{dtype.itemsize}").view(dtype))


def _from_bytes(data: bytes, dtype: np.dtype[Any], count: int) -> NDArray[Any]:
    if dtype != np.bool_:
        return np.frombuffer(data, dtype)
    raw = np.frombuffer(data, np.uint8)
    if len(data) == (count + 7) // 8:  # older MLIR packs eight to a byte
        raw = np.unpackbits(raw, count=count, bitorder="little")
    return raw.astype(bool)


def _from_numbers(words: list[str], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype == np.bool_:
        return np.array([word not in ("false", "0") for word in words], bool)
    if is_complex(dtype):
        return _from_numbers(words, np.dtype(f"f{dtype.itemsize // 2}")).view(dtype)
    if "int" in dtype.name:
        return np.array([int(word) % 2**64 for word in words], np.uint64).astype(dtype)
    return np.array(
        [
            float_from_bits(int(word, 16), dtype) if word[:2] == "0x" else float(word)
            for word in words
        ]
    ).astype(dtype)
