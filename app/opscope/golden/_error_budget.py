"""How far from exact each element of a correct output may be, by the kernel itself.

A correct compiler may reorder a sum, drop a rounding or put a polynomial in place of a
function. How far that moves an element depends on the data: a cancellation or a
``floor`` makes one ULP large. So the kernel is run in float64, and several times in its
declared types with other rounding errors; their spread is the budget.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from opscope.base import OpscopeError, Settings, Task
from opscope.golden._approximations import APPROXIMATIONS, Substitution
from opscope.golden._buffer_inputs import conditions_for, read_module
from opscope.golden._compute import exact_outputs
from opscope.golden._records import Golden
from opscope.golden._rounding_noise import RoundingNoise
from opscope.interpret import Program
from opscope.mlir import ir
from opscope.simulate import Execution, Noise, Output, Signature
from opscope.sources import Kernel
from opscope.tensors import Array, dtype_of, to_float64

_TRIALS = 10
# So few trials leave one element in a thousand with half of its true deviation.
_UNDERESTIMATE = 1.5
# For the rounding of the substitute itself, and the extremes that no trial found.
_MARGIN = 1.25


@dataclass(frozen=True, eq=False)
class Budget:
    """Around `exact`: the deviation of rounding `noise`, and the `jumps` that it causes
    where the kernel is not continuous.
    """

    exact: Array
    noise: Array
    jumps: Array


@dataclass(frozen=True, eq=False)
class Allowance:
    """What a toolchain's known approximations can add to the error of each output."""

    summaries: tuple[str, ...] = ()
    errors: tuple[Array, ...] = ()


class _Reruns:
    def __init__(
        self, kernel: Kernel, golden: Golden, settings: Settings, task: Task
    ) -> None:
        self.module = read_module(kernel, settings, task)
        self._program, self._inputs, self._task = (
            Program(self.module),
            golden.inputs,
            task,
        )
        conditions = conditions_for(kernel, self.module)
        self._conditions = replace(conditions, guessed=golden.guessed)
        self._signature = Signature.of(self.module, golden.entry)
        if not kernel.takes_buffers:
            outputs = tuple(Output(y.shape, y.dtype) for y in golden.declared_outputs)
            self._signature = replace(self._signature, outputs=outputs)

    def __call__(self, noise: Noise | None, float64: bool = False) -> list[Array]:
        conditions = replace(self._conditions, noise=noise, float64=float64)
        run = Execution(
            self._program, self._signature, self._inputs, conditions, self._task
        )
        return [_real(output) for output in run.outputs]


def _real(array: Array) -> Array:
    return array if dtype_of(array).kind == "complex" else to_float64(array)


def _distance(values: Array, centre: Array) -> Array:
    if values.shape != centre.shape:  # a shape that depends on the data
        return np.zeros(centre.shape)
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num(np.abs(values - centre), nan=0, posinf=0))


def _quantizes(module: ir.Module) -> bool:
    """Rounding to 8 bits or fewer is on purpose, and float64 would skip it."""
    types = {str(value.type) for op in module.walk() for value in op.results}
    return any(mark in text for text in types for mark in ("f8E", "f6E", "f4E"))


def _reads_bits(module: ir.Module) -> bool:
    return _quantizes(module) or any("bitcast" in op.name for op in module.walk())


def error_budgets(
    kernel: Kernel, golden: Golden, *, settings: Settings, task: Task
) -> tuple[Budget, ...]:
    """One for each output, or none if the kernel cannot be run that way."""
    with contextlib.suppress(OpscopeError):
        rerun = _Reruns(kernel, golden, settings, task)
        declared = exact = [_real(y) for y in golden.declared_outputs]
        if not kernel.takes_buffers and not _quantizes(rerun.module):
            wide = exact_outputs(rerun.module, golden, task=task)
            if [y.shape for y in wide] == [y.shape for y in declared]:
                exact = [_real(y) for y in wide]
        squares, largest = ([np.zeros(y.shape) for y in exact] for _ in range(2))
        first = declared
        if kernel.takes_buffers and not _reads_bits(rerun.module):
            with contextlib.suppress(OpscopeError):
                first = rerun(None, float64=True)  # which drops every rounding
        for seed in range(_TRIALS):
            for at, y in enumerate(rerun(RoundingNoise(seed)) if seed else first):
                error = _distance(y, exact[at])
                squares[at] += np.square(error)
                np.maximum(largest[at], error, out=largest[at])
        return tuple(_budgets(golden.declared_outputs, exact, squares, largest))
    return ()


def _budgets(*columns: Sequence[Array]) -> Iterator[Budget]:
    for declared, exact, squares, largest in zip(*columns, strict=True):
        noise = _UNDERESTIMATE * np.sqrt(squares / _TRIALS)
        if not dtype_of(declared).is_float:
            yield Budget(
                declared, 0 * noise, largest + _distance(_real(declared), exact)
            )
        else:
            yield Budget(exact, noise, np.zeros(()))


def allowance_of(
    kernel: Kernel, golden: Golden, toolchain: str, *, settings: Settings, task: Task
) -> Allowance:
    with contextlib.suppress(OpscopeError):
        rerun = _Reruns(kernel, golden, settings, task)
        known, ops = APPROXIMATIONS.get(toolchain, ()), list(rerun.module.walk())
        if rows := [row for row in known if any(map(row.applies, ops))]:
            plain = rerun(None)
            runs = [rerun(Substitution(rows, share)) for share in (None, -1, 1)]
            errors = (
                _MARGIN * np.max([_distance(y, centre) for y in moved], axis=0)
                for centre, *moved in zip(plain, *runs, strict=True)
            )
            return Allowance(tuple(map(str, rows)), tuple(errors))
    return Allowance()
