"""MLIR types. Two are equal when they print the same."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from opscope.base import UnsupportedError
from opscope.mlir.ir._affine import AffineMap
from opscope.tensors import find_dtype

# The torch tensors that are held as integers. PyTorch's fp4 has two values in each
# element, and its quantised types keep their scale apart.
_PACKED = "f4E2M1FN"
_QUANTISED = {
    "!torch.qint8": "int8",
    "!torch.quint8": "uint8",
    "!torch.qint16": "int16",
    "!torch.qint32": "int32",
}


@dataclass(frozen=True)
class StridedLayout:
    """In elements; None is a value known only at run time."""

    strides: tuple[int | None, ...]
    offset: int | None = 0


@dataclass(frozen=True)
class Type:
    text: str

    def __str__(self) -> str:
        return self.text

    @property
    def is_packed(self) -> bool:
        return self._torch_element == _PACKED

    @property
    def is_quantised(self) -> bool:
        return self._torch_element in _QUANTISED

    @property
    def _torch_element(self) -> str:
        if isinstance(self, ShapedType) and self.kind.startswith("torch."):
            return str(self.element)
        return ""

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of a scalar, or of a shaped type's elements."""
        scalar = self.element if isinstance(self, ShapedType) else self
        if self.is_packed or self.is_quantised:
            return np.dtype(_QUANTISED.get(str(scalar), "uint8"))
        if not isinstance(scalar, ScalarType):
            raise UnsupportedError(f"{self} has no numeric element type")
        if dtype := find_dtype(scalar.name):
            return dtype.numpy
        raise UnsupportedError(f"the type {scalar} is not supported")


@dataclass(frozen=True, eq=False)
class ScalarType(Type):
    @property
    def name(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class ShapedType(Type):
    """A tensor, memref, vector or torch tensor; None stands for what is unknown."""

    kind: str
    shape: tuple[int | None, ...] | None
    element: Type | None
    layout: StridedLayout | AffineMap | None = None
    space: Any = None  # a memref's memory space, or a tensor's encoding

    def admits(self, shape: tuple[int, ...]) -> bool:
        return self.shape is None or (
            len(shape) == len(self.shape)
            and all(d in (None, n) for d, n in zip(self.shape, shape, strict=True))
        )


@dataclass(frozen=True, eq=False)
class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]


@dataclass(frozen=True, eq=False)
class DialectType(Type):
    """``!name<body>``"""

    name: str
    body: str
