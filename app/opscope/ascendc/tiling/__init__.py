"""Tiling structs: their layouts, and the values in tiling data."""

from opscope.ascendc.tiling._data import (
    TilingData,
    decode_tiling,
    parse_hex_dump,
    read_tiling_data,
)
from opscope.ascendc.tiling._members import StructLayout
from opscope.ascendc.tiling._structs import TilingStructs, tiling_structs
