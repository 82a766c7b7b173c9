"""Runs the stages of an Ascend compile on NumPy, to find the first that is wrong.

It models what a stage means, not how long it takes or the last bit of the hardware's
functions.
"""

from opscope.simulate._hazards import Hazard, Site
from opscope.simulate._jobs import (
    check_edited_stage,
    check_stages,
    read_signature,
    reference_run,
    simulate_stage,
)
from opscope.simulate._launch import Launch
from opscope.simulate._provenance import Provenance
from opscope.simulate._reference import Reference, takes_buffers
from opscope.simulate._signature import Signature
from opscope.simulate._simulation import Simulation
from opscope.simulate._verdicts import StageCheck, StageVerdict, locate_device_fault

__all__ = [
    "Hazard",
    "Launch",
    "Provenance",
    "Reference",
    "Signature",
    "Simulation",
    "Site",
    "StageCheck",
    "StageVerdict",
    "check_edited_stage",
    "check_stages",
    "locate_device_fault",
    "read_signature",
    "reference_run",
    "simulate_stage",
    "takes_buffers",
]
