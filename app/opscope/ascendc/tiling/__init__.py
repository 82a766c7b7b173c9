"""Tiling structs: their layouts, and the values in tiling data."""

from opscope.ascendc.tiling._structs import TilingStructs, tiling_structs
