"""Everything about a kernel in one job, with the keys handed over first."""

import contextlib
from dataclasses import dataclass

from opscope.ascendc._cross_check import CheckedProduct, check_products
from opscope.ascendc._inspect import inspect_kernel
from opscope.ascendc._model import KernelRequest
from opscope.ascendc._tiling import TilingStructs, tiling_structs
from opscope.base import InputError, Settings, Task


@dataclass(frozen=True)
class Survey:
    structs: TilingStructs
    products: tuple[CheckedProduct, ...]


def survey_kernel(request: KernelRequest, *, settings: Settings, task: Task) -> Survey:
    """Publishes the `KernelReport`, and then works out the rest."""
    report = inspect_kernel(request, settings=settings, task=task)
    task.publish(report)
    structs = TilingStructs({}, None, {})
    if report.kernel:
        with contextlib.suppress(InputError):  # the keys are of use without them
            structs = tiling_structs(report.kernel, task=task)
    return Survey(structs, check_products(report, settings=settings, task=task))
