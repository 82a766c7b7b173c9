"""Things that run a kernel: IREE on this CPU, the simulator, the user's command."""

from opscope.devices._command import check_connection as check_connection
from opscope.devices._interface import (
    Call as Call,
    CallResult as CallResult,
    CompileError as CompileError,
    Device as Device,
    DeviceRun as DeviceRun,
    Kernel as Kernel,
    TensorSpec as TensorSpec,
)
from opscope.devices._table import (
    device_names as device_names,
    open_device as open_device,
)

__all__: list[str] = []
