"""MLIR text as operations, types and attributes, read through the real tools."""

from opscope.ir._affine import AffineExpr, AffineMap, AffineSet
from opscope.ir._attributes import DenseElements, DialectAttribute, SymbolRef
from opscope.ir._locations import Location, source_lines
from opscope.ir._operations import Block, Module, Operation, Region, Value
from opscope.ir._tools import parse, parse_many, read_module, verify
from opscope.ir._types import (
    DialectType,
    FunctionType,
    ScalarType,
    ShapedType,
    StridedLayout,
    Type,
)

__all__ = [
    "AffineExpr",
    "AffineMap",
    "AffineSet",
    "Block",
    "DenseElements",
    "DialectAttribute",
    "DialectType",
    "FunctionType",
    "Location",
    "Module",
    "Operation",
    "Region",
    "ScalarType",
    "ShapedType",
    "StridedLayout",
    "SymbolRef",
    "Type",
    "Value",
    "parse",
    "parse_many",
    "read_module",
    "source_lines",
    "verify",
]
