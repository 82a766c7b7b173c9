"""MLIR text: its tokens, locations and symbols here, and whole operations in `ir`."""

from opscope.mlir._aliases import inline_aliases, split_aliases
from opscope.mlir._annotations import strip_locations
from opscope.mlir._lexer import (
    COMMENT,
    IDENTIFIER,
    STRING,
    SUFFIX,
    SYMBOL,
    VALUE,
    op_name,
    op_names,
    unquote,
    without_comments,
)
from opscope.mlir._locations import Location, LocationReader
from opscope.mlir._substrings import count_bytes, find, find_bytes, rfind_bytes
from opscope.mlir._tool_output import without_tool_output
from opscope.mlir._units import (
    MODULE,
    Unit,
    UnitSpan,
    cut,
    functions,
    places,
    replace,
    splice,
    unit_of,
    units_by_name,
)
