"""The simulator as a device: the stages of an Ascend compile, run on NumPy."""

from opscope.devices.simulator._jobs import (
    check_edited_stage,
    check_stages,
    read_signature,
    reference_run,
    simulate_stage,
)
from opscope.devices.simulator._reference import Reference, takes_buffers
from opscope.devices.simulator._verdicts import (
    StageCheck,
    StageVerdict,
    locate_device_fault,
)
