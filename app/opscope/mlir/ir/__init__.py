"""MLIR text as operations, types and attributes, read through the real tools."""

from opscope.mlir.ir._affine import AffineExpr, AffineMap, AffineSet
from opscope.mlir.ir._attributes import DenseElements, DialectAttribute, SymbolRef
from opscope.mlir.ir._operations import Block, Module, Operation, Region, Value
from opscope.mlir.ir._tools import parse, parse_many, read_module, verify
from opscope.mlir.ir._types import (
    DialectType,
    FunctionType,
    ScalarType,
    ShapedType,
    StridedLayout,
    Type,
)
