"""The golden of any kernel."""

from opscope.base import OpscopeError, Settings, Task, call_in_child
from opscope.case import GoldenOptions
from opscope.golden._buffer_inputs import read_module
from opscope.golden._buffers import simulate_golden
from opscope.golden._compute import compute_golden
from opscope.golden._operators import operator_golden
from opscope.golden._records import Golden
from opscope.simulate import Signature
from opscope.sources import Kernel, OperatorKernel


def golden_of(
    kernel: Kernel, options: GoldenOptions, *, settings: Settings, task: Task
) -> Golden:
    if isinstance(kernel, OperatorKernel):
        return operator_golden(kernel, settings, task)
    try:
        if kernel.takes_buffers:  # simulating holds the GIL
            return call_in_child(
                simulate_golden,
                kernel,
                options,
                settings=settings,
                task=task,
                label="the simulator",
            )
        module = read_module(kernel, settings, task)
        return compute_golden(module, options, settings=settings, task=task)
    except OpscopeError as error:
        raise kernel.placed(error) from None


def signature_of(kernel: Kernel, *, settings: Settings, task: Task) -> Signature:
    """The arguments for which a Case may give values."""
    return Signature.of(read_module(kernel, settings, task))
