"""Things that run a kernel: IREE on this CPU, the simulator, the user's command."""

from opscope.devices._command import check_connection
from opscope.devices._interface import (
    Call,
    CallResult,
    CompileError,
    Device,
    DeviceRun,
    Kernel,
    TensorSpec,
)
from opscope.devices._table import device_names, open_device
