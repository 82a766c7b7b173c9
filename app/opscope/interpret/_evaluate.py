"""Running one function on arrays, and plugging in ops that are plain functions."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opscope.base import InputError, Task
from opscope.interpret._machine import Machine, Observer
from opscope.interpret._program import TERMINATORS, Program
from opscope.interpret._registry import BUILDERS, Step, results
from opscope.mlir.ir import Module, Operation, ScalarType, ShapedType, Type
from opscope.tensors import Array

Binder = Callable[[Operation], Callable[..., Any]]


def register(ops: Mapping[str, Binder]) -> None:
    """Add ops that know nothing of the machine, which rounds their tensor results."""
    for name, binder in ops.items():
        BUILDERS[name] = functools.partial(_build_plain, binder)


def _build_plain(binder: Binder, op: Operation) -> Step:
    function = binder(op)
    types = [value.type if _is_tensor(value.type) else None for value in op.results]

    def step(machine: Machine, op: Operation, *operands: Any) -> Any:
        returned = function(*operands)
        values = (returned,) if len(types) == 1 else returned or ()
        return results(
            [
                machine.round(value, kind) if kind else value
                for value, kind in zip(values, types, strict=True)
            ]
        )

    return step


def _is_tensor(kind: Type) -> bool:
    return isinstance(kind, ShapedType) and isinstance(kind.element, ScalarType)


def supported_ops() -> tuple[str, ...]:
    return tuple(sorted({*BUILDERS, *TERMINATORS}))


def require_supported(module: Module, entry: str | None = None) -> None:
    """Raise `UnsupportedError` for the first op that `evaluate` could not run."""
    Program(module).prepare(module.entry(entry))


def evaluate(
    module: Module,
    entry: str | None,
    inputs: Sequence[Any],
    *,
    task: Task,
    float64: bool = False,
    observe: Observer | None = None,
) -> tuple[Array, ...]:
    """The results of a function on tensors. `observe` sees those of every op."""
    function = module.entry(entry)
    program = Program(module)
    program.prepare(function)
    parameters = function.body.arguments
    if len(inputs) != len(parameters):
        raise InputError(
            f"@{function.attributes['sym_name']} takes {len(parameters)} inputs, "
            f"not {len(inputs)}",
            *function.location,
        )
    machine = Machine(program, task, float64=float64, observe=observe)
    arguments = [
        _argument(machine, value, p.type)
        for value, p in zip(inputs, parameters, strict=True)
    ]
    returned = machine.call(function, arguments)
    kinds = function.attributes["function_type"].results
    return tuple(
        np.array(v[0] if kind.is_quantised else machine.read(v, function), order="C")
        for v, kind in zip(returned, kinds, strict=True)
    )


def _argument(machine: Machine, value: Any, kind: Type) -> Any:
    if kind.is_quantised:  # its type tells neither scale nor zero point
        return [machine.round(value, kind), None, None]
    if _is_tensor(kind) or isinstance(kind, ScalarType):
        return machine.round(value, kind)
    return value
