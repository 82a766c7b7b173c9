"""Ascend C kernels: tiling keys, kernel types, structs, build plans and products."""

from opscope.ascendc._build import BuildOutcome, run_build
from opscope.ascendc._by_soc import SocTable, keys_by_soc, search_key
from opscope.ascendc._cross_check import CheckedProduct, check_products
from opscope.ascendc._details import KernelDetails, inspect_details
from opscope.ascendc._explain import (
    FieldValue,
    KeyExplanation,
    decode_fields,
    encode_key,
    explain_key,
    parse_key,
)
from opscope.ascendc._filter import filter_keys
from opscope.ascendc._inspect import KernelReport, inspect_kernel
from opscope.ascendc._kernel import KernelSource
from opscope.ascendc._kernel_types import (
    TYPE_BY_NAME,
    KernelType,
    effective_type,
    refusal,
)
from opscope.ascendc._members import StructLayout
from opscope.ascendc._model import KeySet, TilingKey, parse_defines
from opscope.ascendc._operator import project_above
from opscope.ascendc._plan import PLAN_CAVEAT, BuildPlan, PlanOptions
from opscope.ascendc._plan_outputs import expected_json, write_compile_commands
from opscope.ascendc._super_kernel import SuperKernelCheck, check_super_kernel
from opscope.ascendc._template import TemplateField
from opscope.ascendc._tiling import TilingStructs, tiling_structs
from opscope.ascendc._tiling_data import (
    TilingData,
    decode_tiling,
    parse_hex_dump,
    read_tiling_data,
)
