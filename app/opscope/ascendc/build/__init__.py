"""How CANN would build a kernel, and what a build has produced."""

from opscope.ascendc.build._plan import PLAN_CAVEAT, BuildPlan, PlanOptions
from opscope.ascendc.build._plan_outputs import expected_json, write_compile_commands
from opscope.ascendc.build._product import (
    PRODUCT_SUFFIXES,
    Product,
    find_products,
    read_product,
)
from opscope.ascendc.build._super_kernel import SuperKernelCheck, check_super_kernel
from opscope.ascendc.build._user_command import BuildOutcome, run_build
