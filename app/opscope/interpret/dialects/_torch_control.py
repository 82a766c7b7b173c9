"""The torch dialect's branch and loop. Its other ops are in `interpret.torch`."""

from typing import Any

from opscope.interpret._machine import Machine
from opscope.interpret._registry import results, runs
from opscope.mlir.ir import Operation


@runs("torch.prim.If")
def _if(m: Machine, op: Operation, condition: bool) -> Any:
    return results(m.run(op.regions[0 if condition else 1].blocks[0]))


@runs("torch.prim.Loop")
def _loop(m: Machine, op: Operation, trips: int, again: bool, *initial: Any) -> Any:
    carried = list(initial)
    for trip in range(trips):
        if not again:
            break
        if trip == m.open_loop_limit:
            raise m.endless()
        m.task.check()
        again, *carried = m.run(op.body, (trip, *carried))
    return results(carried)
