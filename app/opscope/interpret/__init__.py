"""Runs MLIR on NumPy. The golden and the simulator are this one engine."""

import opscope.interpret.dialects
import opscope.interpret.vector
from opscope.interpret import torch
from opscope.interpret._evaluate import (
    evaluate,
    register,
    require_supported,
    supported_ops,
)
from opscope.interpret._lanes import Diverged, Lanes, as_array
from opscope.interpret._machine import Machine, is_undefined
from opscope.interpret._memory import Buffer, Fault, Memory
from opscope.interpret._program import Program, require_memory

register(torch.OPS | torch.IN_PLACE_OPS)
