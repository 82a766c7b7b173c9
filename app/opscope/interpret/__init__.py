"""Runs MLIR on NumPy. The golden and the simulator are this one engine."""

import opscope.interpret.dialects  # noqa: F401 (fills the table of ops)
from opscope.interpret import torch
from opscope.interpret._evaluate import (
    evaluate as evaluate,
    register as register,
    require_supported as require_supported,
    supported_ops as supported_ops,
)
from opscope.interpret._machine import Machine as Machine, is_undefined as is_undefined
from opscope.interpret._memory import (
    Buffer as Buffer,
    Fault as Fault,
    FaultKind as FaultKind,
    Memory as Memory,
)
from opscope.interpret._program import (
    Program as Program,
    require_memory as require_memory,
)

register(torch.OPS | torch.IN_PLACE_OPS)

__all__: list[str] = []
