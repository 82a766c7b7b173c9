"""MLIR text as operations, types and attributes, read through the real tools."""

from opscope.ir._affine import (
    AffineExpr as AffineExpr,
    AffineMap as AffineMap,
    AffineSet as AffineSet,
)
from opscope.ir._attributes import (
    DenseElements as DenseElements,
    DialectAttribute as DialectAttribute,
    SymbolRef as SymbolRef,
)
from opscope.ir._locations import Location as Location, source_lines as source_lines
from opscope.ir._operations import (
    Block as Block,
    Module,
    Operation as Operation,
    Region as Region,
    Value as Value,
)
from opscope.ir._tools import (
    parse as parse,
    parse_many as parse_many,
    read_module,
    verify as verify,
)
from opscope.ir._types import (
    DialectType as DialectType,
    FunctionType as FunctionType,
    ScalarType as ScalarType,
    ShapedType as ShapedType,
    StridedLayout as StridedLayout,
    Type as Type,
)

__all__ = ["Module", "read_module"]
