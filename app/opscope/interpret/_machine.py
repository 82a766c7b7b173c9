"""Runs prepared blocks. The simulator's cores are subclasses that watch its seams."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opscope.base import InputError, OpscopeError, Task, UnsupportedError
from opscope.chip import Breach, Scope
from opscope.interpret._lanes import as_array
from opscope.interpret._memory import POISON, Buffer, Fault, Memory, byte_size
from opscope.interpret._numbers import is_float
from opscope.interpret._program import Instruction, Program, place, require_memory
from opscope.mlir.ir import Block, Operation, Type, Value
from opscope.tensors import Array, dtype_of, is_complex, round_to

Observer = Callable[[Operation, tuple[Any, ...]], None]

MAX_CALL_DEPTH = 64
MAX_LOOP_TRIPS = 20_000_000
MAX_OPEN_LOOP_TRIPS = 100_000
_FLOAT64 = np.dtype(np.float64)


@functools.cache
def _poison(dtype: np.dtype[Any]) -> Array:
    byte = 1 if dtype.kind == "b" else POISON
    return np.full(dtype.itemsize, byte, np.uint8).view(dtype).copy()


def is_undefined(values: Any) -> bool:
    """Whether a tensor is the result of ``tensor.empty``, or a part of it."""
    return isinstance(values, np.ndarray) and values.base is _poison(values.dtype)


class Machine:
    """One core that does everything in program order.

    A tensor is an array, or a `Buffer` if it is known to live in memory.
    """

    block = 0
    blocks = 1
    sub_block = 0
    sub_blocks = 1
    lanes = 0  # how many blocks it stands for, if they run in lockstep
    scrambles = False  # whether a read may give other junk than memory holds
    # For loops whose trip count is not known in advance.
    open_loop_limit = MAX_OPEN_LOOP_TRIPS

    def __init__(
        self,
        program: Program,
        task: Task,
        *,
        float64: bool = False,
        observe: Observer | None = None,
    ) -> None:
        self.program = program
        self.task = task
        self.float64 = float64
        self.observe = observe
        self.values: dict[Value, Any] = {}
        # The enclosing loops, outermost first, and the values of their counters.
        self.loops: tuple[tuple[Operation, int], ...] = ()
        # What ``linalg.index`` gives, inside the body of a structured op.
        self.indices: Callable[[int], Any] = int
        self.atomic_kind = "none"
        self._depth = 0

    def call(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        name = function.attributes["sym_name"]
        if not function.regions[0].blocks:
            raise UnsupportedError(f"@{name} has no body, so it cannot be run")
        if len(arguments) < len(function.body.arguments):
            raise UnsupportedError(f"it is not clear what to pass to @{name}")
        if self._depth >= MAX_CALL_DEPTH:
            raise UnsupportedError(f"calls nest deeper than {MAX_CALL_DEPTH}")
        outer, self.values = self.values, {}
        self._depth += 1
        try:
            with np.errstate(all="ignore"):
                return self._follow_branches(function.body, arguments)
        finally:
            self.values = outer
            self._depth -= 1

    def _follow_branches(self, block: Block, arguments: Sequence[Any]) -> list[Any]:
        for _ in range(self.open_loop_limit):
            passed = self.run(block, arguments)
            targets = block.operations[-1].successors
            if not targets:
                return passed
            block, arguments = targets[0], passed
            if len(targets) == 2:
                split = 1 + len(block.arguments)
                arguments = passed[1:split] if passed[0] else passed[split:]
                block = targets[0 if passed[0] else 1]
            self.task.check()
        raise self.endless()

    def endless(self) -> Fault:
        limit = self.open_loop_limit
        return Fault(f"is still looping after {limit:,} iterations", Breach.ENDLESS)

    def run(self, block: Block, arguments: Sequence[Any] = ()) -> list[Any]:
        """Run a block, and return the operands of its terminator."""
        values = self.values
        values.update(zip(block.arguments, arguments, strict=False))
        self.perform(self.program.blocks[block])
        return [values[v] for v in block.operations[-1].operands]

    def perform(self, instructions: Sequence[Instruction]) -> None:
        values = self.values
        for op, step, last_uses in instructions:
            try:
                result = step(self, op, *[values[v] for v in op.operands])
            except OpscopeError as error:
                if isinstance(error, Fault) and error.op is None:
                    error.op, error.message = op, f"{op.name} {error.message}"
                place(error, op)
                raise
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                raise InputError(f"{op.name} failed: {error}", *op.location) from error
            except MemoryError:
                message = f"{op.name} needs more memory than there is"
                raise UnsupportedError(message, *op.location) from None
            if len(op.results) == 1:
                values[op.results[0]] = result
            elif op.results:
                values.update(zip(op.results, result, strict=True))
            if self.observe:
                self.observe(op, tuple([values[v] for v in op.results]))
            if last_uses:
                self.task.check()
                for value in last_uses:
                    del values[value]

    def dtype(self, declared: Type) -> np.dtype[Any]:
        dtype = declared.dtype
        if self.float64 and is_complex(dtype):
            return np.dtype(np.complex128)
        return _FLOAT64 if self.float64 and is_float(dtype) else dtype

    def round(self, values: Any, declared: Type) -> Array:
        """The one place where computed values take their declared type."""
        array, dtype = as_array(values), self.dtype(declared)
        if array.dtype == dtype:
            return array
        if dtype.kind == "V" and is_float(dtype):
            return round_to(array, dtype_of(dtype))
        return array.astype(dtype)

    def empty(self, shape: Sequence[int], declared: Type) -> Array:
        dtype = self.dtype(declared)
        if min(shape, default=0) < 0:
            raise Fault(f"has the negative size {list(shape)}")
        require_memory(shape, dtype)
        view = np.ndarray(shape, dtype, _poison(dtype), 0, (0,) * len(shape))
        view.flags.writeable = False
        return view

    def allocate(
        self, name: str, shape: Sequence[int], dtype: np.dtype[Any], *, shared: bool
    ) -> Buffer:
        if min(shape, default=0) < 0:
            raise Fault(f"has the negative size {list(shape)}")
        require_memory(shape, dtype)
        memory = Memory(name, byte_size(shape, dtype), shared=shared, lanes=self.lanes)
        return Buffer.at(memory, 0, shape, dtype)

    def read(self, source: Any, op: Operation, pipe: str = "S") -> Array:
        """The elements of a buffer, a tensor or a scalar."""
        if isinstance(source, Buffer):
            source.check("reads")
            return source.load()
        return as_array(source)

    def write(
        self,
        target: Buffer,
        values: Any,
        op: Operation,
        pipe: str = "S",
        *,
        atomic: bool = False,
    ) -> None:
        target.check("writes")
        target.store(values)

    def deliver(
        self, target: Any, values: Any, op: Operation, declared: Type, pipe: str = "S"
    ) -> Array:
        """Round a result and shape it like `target`; if that is a memref, write it."""
        result = self.round(values, declared)
        if result.shape != target.shape:
            try:
                result = np.broadcast_to(result, target.shape)
            except ValueError:
                raise Fault(
                    f"puts {list(result.shape)} elements into {list(target.shape)}"
                ) from None
        if not op.results:
            self.write(target, result, op, pipe)
        return result

    def quotient(self, values: Array, divisor: Any, op: Operation) -> Array:
        """Of integers, so it is undefined where `divisor` is 0."""
        return values

    def is_unset(self, value: Any) -> bool:
        """Whether nothing has been put into an accumulator yet."""
        return is_undefined(value)

    # The rest means something only on a simulated chip.

    def on_chip(self, space: str, coupling: int | None = None) -> Memory:
        """`coupling` numbers a buffer between a cube core and its vector cores."""
        raise UnsupportedError("addresses on the chip need the simulator")

    def allocate_coupled(self, space: str, size: int, coupling: int) -> Memory | None:
        """None while one core still plays both parts."""
        return None

    def at_address(self, address: int, dtype: np.dtype[Any]) -> Buffer:
        raise UnsupportedError("addresses in global memory need the simulator")

    def address_of(self, memory: Memory) -> int:
        raise UnsupportedError("addresses in global memory need the simulator")

    def workspace(self, op: Operation, size: int, offset: int | None) -> Buffer:
        """This block's bytes for a ``memref_ext.alloc_workspace``."""
        raise UnsupportedError("a workspace needs the simulator")

    def set_flag(self, source: str, target: str, event: int, op: Operation) -> None:
        pass

    def wait_flag(self, source: str, target: str, event: int, op: Operation) -> None:
        pass

    def order(self, earlier: str, later: str, op: Operation) -> None:
        """Make the pipe `later` wait for `earlier`; either may be ``ALL``."""

    def signal_cores(self, scope: Scope, flag: int, pipe: str, op: Operation) -> None:
        pass

    def await_cores(self, flag: int, op: Operation) -> None:
        pass

    def meet_cores(self, mode: str, op: Operation) -> None:
        pass

    def hold_lock(self, held: bool) -> None:
        pass
