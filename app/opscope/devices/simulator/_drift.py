"""Tells harmless drift from a wrong result.

A correct pass may reorder a sum, drop a rounding or put a polynomial in place of a
function. How far that moves an element depends on the data: a cancellation or a
``floor`` makes one ULP large. So the first stage is run again without rounding and
with other rounding errors, and whatever lies within that spread is drift.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from opscope.base import OpscopeError, Task
from opscope.interpret import Program, evaluate
from opscope.mlir.ir import Module
from opscope.simulate import Conditions, Execution, Signature
from opscope.tensors import Array, to_float64

_TRIALS = 12
# A few trials do not find the extremes of many thousand elements.
_MARGIN = 0.75


class Spread:
    def __init__(
        self,
        module: Module,
        signature: Signature,
        inputs: Sequence[Array],
        golden: Sequence[Array],
        conditions: Conditions,
        task: Task,
    ) -> None:
        self._module = module
        self._signature = signature
        self._inputs = inputs
        self._golden = golden
        self._conditions = conditions
        self._task = task

    @cached_property
    def _bounds(self) -> list[tuple[Array, Array]]:
        bounds = [(to_float64(golden),) * 2 for golden in self._golden]

        def include(outputs: Sequence[Array]) -> None:
            for index, (low, high) in enumerate(bounds):
                if outputs[index].shape == low.shape:
                    values = to_float64(outputs[index])
                    bounds[index] = np.fmin(low, values), np.fmax(high, values)

        program, signature, task = Program(self._module), self._signature, self._task
        with contextlib.suppress(OpscopeError):
            for seed in range(_TRIALS):
                noisy = replace(self._conditions, noise=seed)
                include(
                    Execution(program, signature, self._inputs, noisy, task).outputs
                )
            if not signature.takes_buffers:
                entry, inputs = signature.entry, self._inputs
                include(evaluate(self._module, entry, inputs, task=task, float64=True))
        return bounds

    def nearest(self, index: int, actual: Array) -> Array:
        """Of the outputs that a correct program could give, the closest to `actual`."""
        golden, (low, high) = self._golden[index], self._bounds[index]
        with np.errstate(all="ignore"):
            margin = np.nan_to_num((high - low) * _MARGIN, nan=0, posinf=0)
            values = to_float64(actual)
            possible = (values >= low - margin) & (values <= high + margin)
            edge = np.where(values < low, low, high)
            moved = (low != high) & ~np.isnan(values) & ~np.isnan(edge)
            closest = np.where(moved, edge.astype(golden.dtype), golden)
        return np.where(possible, actual, closest)
