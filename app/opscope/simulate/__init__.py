"""Runs the stages of an Ascend compile on NumPy, to find the first that is wrong.

It models what a stage means, not how long it takes or the last bit of the hardware's
functions.
"""

from opscope.simulate._hazards import Hazard, Site as Site
from opscope.simulate._jobs import (
    check_edited_stage as check_edited_stage,
    check_stages as check_stages,
    read_signature as read_signature,
    reference_run as reference_run,
    simulate_stage as simulate_stage,
)
from opscope.simulate._launch import Launch
from opscope.simulate._provenance import Provenance as Provenance
from opscope.simulate._reference import (
    Reference as Reference,
    takes_buffers as takes_buffers,
)
from opscope.simulate._signature import Signature as Signature
from opscope.simulate._simulation import Simulation as Simulation
from opscope.simulate._verdicts import (
    StageCheck,
    StageVerdict,
    locate_device_fault as locate_device_fault,
)

__all__ = ["Hazard", "Launch", "StageCheck", "StageVerdict"]
