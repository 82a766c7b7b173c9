"""Ascend C kernels: tiling keys, kernel types, structs, build plans and products."""

from opscope.ascendc._by_soc import SocTable, keys_by_soc, search_key
from opscope.ascendc._cross_check import CheckedProduct, check_products
from opscope.ascendc._descriptions import (
    binary_list_problems,
    description_files,
    op_types_in,
    operator_meant_by,
)
from opscope.ascendc._details import KernelDetails, inspect_details
from opscope.ascendc._kernel_source import (
    KernelSource,
    is_two_chips,
    meant_chip,
    parse_defines,
    resolve,
)
from opscope.ascendc._kernel_types import (
    TYPE_BY_NAME,
    KernelType,
    effective_type,
    refusal,
)
from opscope.ascendc._operator import is_ascend_c, kernel_sources, project_above
from opscope.ascendc._report import KernelReport, inspect_kernel
from opscope.ascendc.audit import Audit, audit_operator, folder_problems, missing_keys
from opscope.ascendc.build._plan import PLAN_CAVEAT, BuildPlan, PlanOptions
from opscope.ascendc.build._plan_outputs import expected_json, write_compile_commands
from opscope.ascendc.build._super_kernel import SuperKernelCheck, check_super_kernel
from opscope.ascendc.build._user_command import BuildOutcome, run_build
from opscope.ascendc.dispatch import Instance, KeyCode, key_code
from opscope.ascendc.keys._explain import (
    FieldValue,
    KeyExplanation,
    decode_fields,
    encode_key,
    explain_key,
)
from opscope.ascendc.keys._filter import filter_keys
from opscope.ascendc.keys._key_set import KeySet, TilingKey
from opscope.ascendc.keys._source_keys import source_keys
from opscope.ascendc.keys._template import TemplateField
from opscope.ascendc.tiling._data import (
    TilingData,
    decode_tiling,
    parse_dump,
    read_tiling_data,
)
from opscope.ascendc.tiling._members import StructLayout
from opscope.ascendc.tiling._structs import TilingStructs, tiling_structs
