"""The chip's rules of memory and order, applied to the events of a run.

Whatever runs a kernel gives a `Trace`. This package knows neither IR nor C++.
"""

from opscope.chip._events import (
    EVENT,
    PIPES,
    CoreId,
    EventKind,
    Footprint,
    Scope,
    Trace,
    TraceWriter,
)
from opscope.chip._hazards import (
    Access,
    Breach,
    ByteRange,
    Hazard,
    HazardKind,
    Remedy,
    Site,
)
from opscope.chip._provenance import Provenance, find_writers
from opscope.chip._races import MAX_FINDINGS, find_hazards
from opscope.chip._recording import (
    MAX_RECORDED_BLOCKS,
    MAX_RECORDED_EVENTS,
    MAX_TAPE_BYTES,
    NEVER_DONE,
    Form,
    GlobalTensor,
    QueueChange,
    Recording,
    Repeats,
    Sites,
    sample_blocks,
)
from opscope.chip._shadow import Shadow
from opscope.chip._signals import Signals
