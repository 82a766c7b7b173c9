"""The golden of any kernel."""

from opscope.base import OpscopeError, Settings, Task, UnsupportedError, call_off_gil
from opscope.case import GoldenOptions
from opscope.golden._buffer_inputs import read_module
from opscope.golden._buffers import simulate_golden
from opscope.golden._captured import captured_golden
from opscope.golden._compute import compute_golden
from opscope.golden._operators import operator_golden
from opscope.golden._records import Golden
from opscope.simulate import Signature
from opscope.sources import Kernel, OperatorKernel, ScriptKernel


def golden_of(
    kernel: Kernel, options: GoldenOptions, *, settings: Settings, task: Task
) -> Golden:
    if isinstance(kernel, OperatorKernel):
        return operator_golden(kernel, settings, task)
    if isinstance(kernel, ScriptKernel):
        raise UnsupportedError("is a script, whose launches `check` runs", kernel.path)
    if kernel.failure:
        return Golden.blank("", "source")
    try:
        if kernel.capture or kernel.takes_buffers:
            work = captured_golden if kernel.capture else simulate_golden
            return call_off_gil(work, kernel, options, settings=settings, task=task)
        module = read_module(kernel, settings, task)
        return compute_golden(module, options, settings=settings, task=task)
    except OpscopeError as error:
        raise kernel.placed(error) from None


def signature_of(kernel: Kernel, *, settings: Settings, task: Task) -> Signature:
    """The arguments for which a Case may give values."""
    return Signature.of(read_module(kernel, settings, task))
