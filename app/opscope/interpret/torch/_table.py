"""The table of torch ops.

An op is a plain function of arrays and Python values, with the operands of PyTorch's
schema in order. `*_` swallows those that only choose a device, a layout or the result
type. It may return any precision, as its caller rounds to the declared type. A
keyword-only `source` or `result` receives the declared dtype of the first operand or
result.

Exported scripts copy these functions with the helpers that they name, so all
top-level names in this package's op modules are distinct, and their only imports are
NumPy, ml_dtypes and the standard library.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeVar

from opscope.mlir import ir

# The importer's spelling of an op that the dialect lacks; its name is an attribute.
OPERATOR = "torch.operator"

F = TypeVar("F", bound=Callable[..., Any])

_NAMESPACES = ("prim.", "prims.", "quantized_decomposed.", "torch.")


class Family(Enum):
    """The value is the heading in the manual."""

    ARITHMETIC = "Arithmetic"
    FUNCTION = "Mathematical functions"
    ACTIVATION = "Activations"
    LOGIC = "Comparisons, logic and bits"
    CAST = "Casts and copies"
    QUANTISATION = "Quantisation"
    REDUCTION = "Reductions and scans"
    SORTING = "Sorting and searching"
    NORM = "Norms and softmaxes"
    LOSS = "Losses"
    PRODUCT = "Matrix products and attention"
    SPECTRUM = "Fourier transforms"
    CONVOLUTION = "Convolution"
    POOLING = "Pooling"
    RESAMPLING = "Resampling"
    VIEW = "Views"
    JOIN = "Joins, splits and pads"
    INDEXING = "Indexing and scatters"
    CREATION = "Creation"
    SCALAR = "Scalars, sizes and lists"


POINTWISE = frozenset(
    {Family.ARITHMETIC, Family.FUNCTION, Family.ACTIVATION, Family.LOGIC, Family.CAST}
)


@dataclass(frozen=True)
class TorchOp:
    function: Callable[..., Any]
    family: Family


TABLE: dict[str, TorchOp] = {}


def op(family: Family, names: str) -> Callable[[F], F]:
    """Enter a function under each of `names`, which are in ``aten`` by default."""

    def enter(function: F) -> F:
        for name in names.split():
            qualified = name if name.startswith(_NAMESPACES) else f"aten.{name}"
            key = f"torch.{qualified.removeprefix('torch.')}"
            assert key not in TABLE, key
            TABLE[key] = TorchOp(function, family)
        return function

    return enter


def name_of(op: ir.Operation) -> str:
    name: str = op.attributes["name"] if op.name == OPERATOR else op.name
    return name
