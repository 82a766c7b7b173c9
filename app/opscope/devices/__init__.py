"""Things that run a kernel: IREE on this CPU, the simulator, the user's command."""

from opscope.devices._ascendc import AscendCDevice
from opscope.devices._command import check_connection
from opscope.devices._interface import (
    Call,
    Device,
    PipelineDevice,
    Run,
    Runs,
    StagedDevice,
    StageRun,
    TensorSpec,
    WatchedDevice,
    compile_failure,
)
from opscope.devices._table import (
    DEVICES,
    default_device,
    device_names,
    open_device,
    staged_device,
)
