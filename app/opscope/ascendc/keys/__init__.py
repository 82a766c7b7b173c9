"""Tiling keys and their kernel types, as CANN's discovery pass finds them."""

from opscope.ascendc.keys._key_set import Absence, KeySet, TilingKey, Typing
from opscope.ascendc.keys._markers import (
    EntryFunction,
    preprocessed_lines,
    read_markers,
)
from opscope.ascendc.keys._source_keys import keys_from_markers, source_keys
