"""Builds an Ascend C operator's own host and kernel code, and runs them on the CPU."""

from opscope.ascendc.cpu._attributes import parse_value
from opscope.ascendc.cpu._binding import RefusedError, bind, bind_entry, require_room
from opscope.ascendc.cpu._columns import dtype_columns
from opscope.ascendc.cpu._coverage import statements_run
from opscope.ascendc.cpu._definition import Attribute, Definition, Port
from opscope.ascendc.cpu._diagnostics import MissingNameError
from opscope.ascendc.cpu._host import Host, build_host
from opscope.ascendc.cpu._host_files import has_host, operator_source
from opscope.ascendc.cpu._invocation import Invocation, Operand
from opscope.ascendc.cpu._kernel_build import build_kernel
from opscope.ascendc.cpu._launch import Launched, launch
from opscope.ascendc.cpu._platform import auto_sync, platform_of
from opscope.ascendc.cpu._program import coverage
from opscope.ascendc.cpu._tiling import (
    OperatorTiling,
    direct_launch,
    entry_function,
    keys_of,
    tile,
    tile_case,
    variant_source,
)
