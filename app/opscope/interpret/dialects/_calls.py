"""Calls of the module's own functions, and of those that the toolchain supplies."""

from typing import Any

from opscope.interpret._machine import Machine
from opscope.interpret._registry import Step, builds, results
from opscope.interpret.dialects._triton_library import library_step
from opscope.mlir.ir import Operation


@builds("func.call", "util.call")
def _call(op: Operation) -> Step:
    name = op.attributes["callee"].name
    supplied = library_step(op, name)

    def step(m: Machine, op: Operation, *arguments: Any) -> Any:
        callee = m.program.module.functions[name]
        if supplied and not callee.regions[0].blocks:
            return supplied(m, op, *arguments)
        return results(m.call(callee, arguments))

    return step
