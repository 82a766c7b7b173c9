"""Vector code made ready to run."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opscope.interpret._machine import Machine
from opscope.interpret._program import Program
from opscope.interpret._registry import BUILDERS, Step, results, unsupported
from opscope.interpret.vector._ave_memory import require_layout
from opscope.interpret.vector._loops import captured
from opscope.interpret.vector._registers import (
    as_declared,
    has_registers,
    is_laid_out,
    lanes_of,
    register,
    unknown_layout,
)
from opscope.interpret.vector._unit import (
    VECTOR_BUILDERS,
    VectorUnit,
    kind_of,
    shape_of,
)
from opscope.interpret.vector._views import View, widen
from opscope.mlir.ir import Block, Module, Operation

# Their steps work on arrays of any shape, and so on all iterations at once.
_ELEMENTWISE = ("arith", "math", "mathExt", "affine")
_MARK = "annotation.mark"
# They pass a register on as it is.
_NEUTRAL = (
    "scf.for",
    "vector.shape_cast",
    "vector.bitcast",
    "llvm.bitcast",
    "builtin.unrealized_conversion_cast",
)


def is_native(op: Operation) -> bool:
    kinds = {kind_of(value) for value in (*op.operands, *op.results)}
    is_elementwise = op.dialect in _ELEMENTWISE and not op.regions
    return op.name in (*VECTOR_BUILDERS, _MARK, "scf.yield", "vector.yield") or (
        is_elementwise and kinds <= {"", "vector"}
    )


class VectorProgram(Program):
    """`in_order` are the loops whose iterations have turned out to be dependent."""

    def __init__(self, module: Module, root: Operation) -> None:
        super().__init__(module)
        self.in_order: set[Operation] = set()
        self._foreign = Program(module)
        self._used = {v for op in root.walk() if op.name != _MARK for v in op.operands}

    def _prepare(self, block: Block, *, release: bool = False) -> None:
        """The vectoriser leaves many reads that nothing uses."""
        super()._prepare(block)
        self.blocks[block] = [
            instruction
            for instruction in self.blocks[block]
            if (op := instruction.op).name != _MARK
            and (op.regions or not op.results or not self._used.isdisjoint(op.results))
        ]

    def step(self, op: Operation) -> Step:
        if not is_native(op):
            return self._foreign_step(op)
        if op.dialect == "ave":
            require_layout(op)
        step = self._built(op, VECTOR_BUILDERS.get(op.name) or BUILDERS.get(op.name))
        if op.name == "arith.select" and kind_of(op.result) != kind_of(op.operands[0]):
            rank = len(shape_of(op.result))
            return lambda u, op, which, a, b: np.where(widen(which, rank), a, b)
        has_vectors = any(kind_of(v) == "vector" for v in (*op.operands, *op.results))
        if has_vectors and op.dialect != "ave" and op.name not in _NEUTRAL:
            return _among_registers(op, step) if has_registers(op) else step
        return step

    def _foreign_step(self, op: Operation) -> Step:
        """An op on whole tensors that has not been vectorised yet."""
        inputs = captured(op)
        if op.dialect in ("vector", "ave") or "memref" in map(kind_of, inputs):
            raise unsupported(op, "" if op.name not in BUILDERS else "in vector code")
        step = self._foreign.step(op)

        def run(u: VectorUnit, op: Operation, *_: Any) -> Any:
            m = Machine(self._foreign, u.task, float64=u.float64)
            for value in inputs:
                found, rank = u.values[value], len(shape_of(value))
                if isinstance(found, View):
                    for size in found.shape:
                        u.common(size)
                    found = u.elements(op, found)
                m.values[value] = u.common(found, rank)
            made = step(m, op, *[m.values[value] for value in op.operands])
            parts: Sequence[Any] = [made] if len(op.results) == 1 else made or ()
            return results(
                [
                    View.of(part, part.ndim) if kind_of(value) == "tensor" else part
                    for value, part in zip(op.results, parts, strict=False)
                ]
            )

        return run


def _among_registers(op: Operation, step: Step) -> Step:
    """For an op of another dialect in a function that has ave ops."""
    if not is_laid_out(op):
        return lambda u, op, *operands: step(
            u, op, *map(as_declared, operands, op.operands)
        )
    if op.name == "arith.constant":
        values = op.attributes["value"].array.reshape(-1)
        if values.tobytes() == values[:1].tobytes() * values.size:
            full = np.repeat(values[:1], lanes_of(values.dtype))
            shaped = full.reshape(*[1] * (len(shape_of(op.result)) - 1), -1)
            return lambda u, op: shaped
    sizes = {v.type.dtype.itemsize for v in (*op.operands, *op.results)}
    if op.dialect not in _ELEMENTWISE or not (
        sizes == {4} or op.name == "arith.bitcast"
    ):
        raise unknown_layout(op)
    if not op.operands:
        return step
    return lambda u, op, *operands: step(u, op, *map(register, operands))
