"""Ascend C kernels: tiling keys, kernel types, structs, build plans and products."""

from opscope.ascendc._by_soc import SocTable, keys_by_soc, search_key
from opscope.ascendc._cross_check import CheckedProduct, check_products
from opscope.ascendc._details import KernelDetails, inspect_details
from opscope.ascendc._kernel_source import KernelSource, parse_defines
from opscope.ascendc._kernel_types import (
    TYPE_BY_NAME,
    KernelType,
    effective_type,
    refusal,
)
from opscope.ascendc._operator import project_above
from opscope.ascendc._report import KernelReport, inspect_kernel
from opscope.ascendc.build import (
    PLAN_CAVEAT,
    BuildOutcome,
    BuildPlan,
    PlanOptions,
    SuperKernelCheck,
    check_super_kernel,
    expected_json,
    run_build,
    write_compile_commands,
)
from opscope.ascendc.keys import (
    FieldValue,
    KeyExplanation,
    KeySet,
    TemplateField,
    TilingKey,
    decode_fields,
    encode_key,
    explain_key,
    filter_keys,
    parse_key,
)
from opscope.ascendc.tiling import (
    StructLayout,
    TilingData,
    TilingStructs,
    decode_tiling,
    parse_hex_dump,
    read_tiling_data,
    tiling_structs,
)
