"""Ascend C kernels: tiling keys, kernel types, structs, build plans and products."""

from opscope.ascendc._build import BuildOutcome as BuildOutcome, run_build as run_build
from opscope.ascendc._by_soc import (
    SocTable as SocTable,
    keys_by_soc as keys_by_soc,
    search_key as search_key,
)
from opscope.ascendc._cross_check import (
    CheckedProduct as CheckedProduct,
    check_products as check_products,
)
from opscope.ascendc._explain import (
    Explanation as Explanation,
    FieldValue as FieldValue,
    decode_fields as decode_fields,
    encode_key as encode_key,
    explain_key as explain_key,
    parse_key as parse_key,
)
from opscope.ascendc._filter import filter_keys as filter_keys
from opscope.ascendc._inspect import KernelReport, inspect_kernel
from opscope.ascendc._kernel import Kernel as Kernel
from opscope.ascendc._kernel_types import (
    TYPE_BY_NAME as TYPE_BY_NAME,
    KernelType as KernelType,
    effective_type as effective_type,
    refusal as refusal,
)
from opscope.ascendc._members import StructLayout as StructLayout
from opscope.ascendc._model import (
    KernelRequest,
    KeySet as KeySet,
    TilingKey,
    parse_defines as parse_defines,
)
from opscope.ascendc._operator import project_above as project_above
from opscope.ascendc._plan import (
    PLAN_CAVEAT as PLAN_CAVEAT,
    BuildOptions as BuildOptions,
    BuildPlan as BuildPlan,
)
from opscope.ascendc._plan_outputs import (
    expected_json as expected_json,
    write_compile_commands as write_compile_commands,
)
from opscope.ascendc._source import Place as Place
from opscope.ascendc._super_kernel import (
    SuperKernelCheck as SuperKernelCheck,
    check_super_kernel as check_super_kernel,
)
from opscope.ascendc._survey import Survey as Survey, survey_kernel as survey_kernel
from opscope.ascendc._template import TemplateField as TemplateField
from opscope.ascendc._tiling import (
    TilingStructs as TilingStructs,
    tiling_structs as tiling_structs,
)
from opscope.ascendc._tiling_data import (
    TilingData as TilingData,
    decode_tiling as decode_tiling,
    parse_hex_dump as parse_hex_dump,
    read_tiling_data as read_tiling_data,
)

__all__ = ["KernelReport", "KernelRequest", "TilingKey", "inspect_kernel"]
