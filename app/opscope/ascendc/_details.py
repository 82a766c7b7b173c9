"""Everything about a kernel in one job, with the keys handed over first."""

import contextlib
from dataclasses import dataclass

from opscope.ascendc._cross_check import CheckedProduct, check_products
from opscope.ascendc._report import inspect_kernel
from opscope.ascendc.tiling import TilingStructs, tiling_structs
from opscope.base import InputError, Settings, Task
from opscope.case import Case


@dataclass(frozen=True)
class KernelDetails:
    structs: TilingStructs
    products: tuple[CheckedProduct, ...]


def inspect_details(
    case: Case, *, first_variant: bool = False, settings: Settings, task: Task
) -> KernelDetails:
    """Publishes the `KernelReport`, and then works out the rest."""
    report = inspect_kernel(
        case, first_variant=first_variant, settings=settings, task=task
    )
    task.publish(report)
    structs = TilingStructs({}, None, {})
    if report.kernel:
        with contextlib.suppress(InputError):  # the keys are of use without them
            structs = tiling_structs(report.kernel, task=task)
    return KernelDetails(structs, check_products(report, settings=settings, task=task))
