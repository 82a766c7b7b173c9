"""The tensors that one line of a kernel computes."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from opscope.base import InputError, Task
from opscope.case import GoldenOptions
from opscope.golden._compute import settle_inputs
from opscope.golden._graph import reachable_functions
from opscope.golden._run import run_entry
from opscope.mlir import ir
from opscope.tensors import Array


@dataclass(frozen=True, eq=False)
class Intermediate:
    """A value as the golden rounds it, and as it is with float64 throughout."""

    name: str
    rounded: Array
    exact: Array


class _Reached(BaseException):
    """Ends the run, as the rest of the kernel is not needed."""


def values_at(
    module: ir.Module, options: GoldenOptions, line: int, *, task: Task
) -> tuple[Intermediate, ...]:
    """The results of the op at `line`; in a function called twice, the first time.

    A line inside an op, as in the body of a ``linalg.generic``, stands for that op,
    and a function's first line for its arguments.
    """
    entry = module.entry(options.entry)
    op = _op_at(module, entry, line)
    # A failure further down is no obstacle; it may be the reason for looking.
    trial, _ = settle_inputs(module, entry, options, task)
    inputs = [given.array for given in trial.inputs]
    if op is entry:
        pairs = zip(entry.body.arguments, inputs, strict=True)
        return tuple(Intermediate(value.name, x, x) for value, x in pairs)
    rounded, exact = (
        _results(module, entry, inputs, op, mode, task) for mode in (False, True)
    )
    names = [value.name for value in op.results or op.operands]
    found = tuple(
        Intermediate(name, np.array(a), np.array(b))
        for name, a, b in zip(names, rounded, exact, strict=False)
        if isinstance(a, np.ndarray | np.generic | int | float)
    )
    if not found:
        raise InputError(f"{op.name} gives no tensor or number", module.path, line)
    return found


def _op_at(module: ir.Module, entry: ir.Operation, line: int) -> ir.Operation:
    for function in reachable_functions(module, entry):
        ops = function.body.operations
        before = [op for op in ops if (op.location.line or 0) <= line]
        if before and line <= (ops[-1].location.line or 0):
            return before[-1]
    first = entry.body.operations[0].location.line or 0
    if (entry.location.line or 0) <= line < first:
        return entry
    name = entry.attributes["sym_name"]
    raise InputError(f"this line is not part of what @{name} runs", module.path, line)


def _results(
    module: ir.Module,
    entry: ir.Operation,
    inputs: list[Array],
    target: ir.Operation,
    float64: bool,
    task: Task,
) -> tuple[Any, ...]:
    """For an op without results, such as a return, its operands."""
    wanted = target.results or target.operands
    found = dict(zip(entry.body.arguments, inputs, strict=True))

    def observe(op: ir.Operation, results: tuple[Any, ...]) -> None:
        pairs = zip(op.results, results, strict=True)
        found.update((value, x) for value, x in pairs if value in wanted)
        if all(value in found for value in wanted):
            raise _Reached

    with contextlib.suppress(_Reached):
        run_entry(module, entry, inputs, task, float64=float64, observe=observe)
    return tuple(found.get(value) for value in wanted)
