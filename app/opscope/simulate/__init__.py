"""Runs one stage of an Ascend compile on NumPy, core by core, under the chip's rules.

It models what a stage means, not how long it takes or the last bit of the hardware's
functions.
"""

from opscope.simulate._binding import conform
from opscope.simulate._chip import Conditions, Noise
from opscope.simulate._pointers import Pointer, in_tritons_terms, program_name
from opscope.simulate._recorder import record
from opscope.simulate._signature import (
    ADDRESS_SHIFT,
    Output,
    Parameter,
    Signature,
    has_flags,
    word,
)
from opscope.simulate._simulation import Execution, Simulation, simulate
