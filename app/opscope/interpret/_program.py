"""A module made ready to run: each op paired with its step, before anything runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import psutil

from opscope.base import OpscopeError, UnsupportedError
from opscope.interpret._registry import BUILDERS, Builder, Step, unsupported
from opscope.mlir.ir import Block, Module, Operation, ScalarType, ShapedType, Value

# Ops work in wider types and need temporaries, so one tensor gets only a share.
MAX_TENSOR_BYTES = psutil.virtual_memory().total // 4

TERMINATORS = frozenset(
    {
        "affine.yield",
        "cf.br",
        "cf.cond_br",
        "func.return",
        "linalg.yield",
        "scf.condition",
        "scf.forall.in_parallel",
        "scf.reduce",
        "scf.yield",
        "scope.return",
        "tensor.yield",
        "tm_tensor.yield",
        "torch.prim.If.yield",
        "torch.prim.Loop.condition",
        "util.return",
        "vector.yield",
    }
)
# Each may claim an op, with all that is in it, and give the step that runs it.
TAKEOVERS: list[Callable[["Program", Operation], Step | None]] = []


def is_vector_function(function: Operation) -> bool:
    """Ascend950's compiler outlines the vector unit's work into these."""
    return "hivm.vector_function" in function.attributes


class Instruction(NamedTuple):
    op: Operation
    step: Step
    last_uses: tuple[Value, ...]


def require_memory(shape: Sequence[int], dtype: np.dtype[Any]) -> None:
    size = math.prod(shape) * dtype.itemsize
    if size > MAX_TENSOR_BYTES:
        raise UnsupportedError(
            f"a {'x'.join(map(str, shape))} tensor of {dtype.name} is too large: it "
            f"needs {size / 2**30:,.1f} GiB, and the limit is a quarter of this "
            f"computer's memory ({MAX_TENSOR_BYTES / 2**30:,.1f} GiB)"
        )


def place(error: OpscopeError, op: Operation) -> None:
    """Give an error the location of `op`, unless it has one."""
    if error.line is None:
        error.path, error.line, error.column = op.location


class Program:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.blocks: dict[Block, list[Instruction]] = {}

    def reachable(self, function: Operation) -> Iterator[Operation]:
        """The function, and all functions of the module that it may call."""
        found = [function]
        for caller in found:
            yield caller
            for op in caller.walk():
                if symbol := op.attributes.get("callee"):
                    callee = self.module.functions.get(symbol.name)
                    if callee and callee not in found:
                        found.append(callee)

    def prepare(self, function: Operation) -> None:
        """Raises `UnsupportedError` for the first op that cannot be run."""
        for reached in self.reachable(function):
            if reached is not function and is_vector_function(reached):
                continue  # its calls are taken over
            blocks = reached.regions[0].blocks
            for block in blocks:
                if block not in self.blocks:
                    self._prepare(block, release=len(blocks) == 1)

    def _prepare(self, block: Block, *, release: bool = False) -> None:
        """With `release`, values are dropped after their last use, to save memory."""
        last_user: dict[Value, Operation] = {}
        for op in block.operations if release else ():
            last_user |= {v: op for inner in op.walk() for v in inner.operands}
        dying: dict[Operation, list[Value]] = {}
        for op in block.operations if release else ():
            for value in op.results:
                dying.setdefault(last_user.get(value, op), []).append(value)
        self.blocks[block] = [
            Instruction(op, self.step(op), tuple(dying.get(op, ())))
            for op in block.operations
            if op.name not in TERMINATORS
        ]
        if block.operations[-1].name == "scf.forall.in_parallel":
            return
        if block.operations[-1].regions:
            raise unsupported(block.operations[-1], "with a reduction")

    def step(self, op: Operation) -> Step:
        for take_over in TAKEOVERS:
            if step := take_over(self, op):
                return step
        return self._built(op, BUILDERS.get(op.name))

    def _built(self, op: Operation, builder: Builder | None) -> Step:
        if builder is None:
            raise unsupported(op)
        try:
            for value in op.results:
                kind = value.type
                if isinstance(kind, ShapedType) and isinstance(
                    kind.element, ScalarType
                ):
                    require_memory([n or 0 for n in kind.shape or ()], kind.dtype)
            step = builder(op)
        except OpscopeError as error:
            place(error, op)
            raise
        for region in op.regions:
            for block in region.blocks:
                if block.operations:
                    self._prepare(block)
        return step
