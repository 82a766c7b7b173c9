"""Every fact about an Ascend chip, and CANN's numbers for dtypes and formats."""

from opscope.socs._cann_enums import DATA_TYPES, DUMP_DATA_TYPES, FORMATS
from opscope.socs._table import (
    DEFAULT_SOC,
    SHORT_SOCS,
    SOCS,
    Soc,
    find_soc,
    socs_named_in,
)
from opscope.socs._timings import Timings, timing_tables
