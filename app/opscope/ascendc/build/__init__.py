"""How CANN would build a kernel, and what a build has produced."""

from opscope.ascendc.build._plan import BuildPlan, PlanOptions
from opscope.ascendc.build._plan_outputs import expected_json
from opscope.ascendc.build._product import (
    PRODUCT_SUFFIXES,
    Product,
    find_products,
    read_product,
)
