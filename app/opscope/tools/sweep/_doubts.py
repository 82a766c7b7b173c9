"""Mismatches for which the reference may be as much to blame as the kernel.

Thousands of runs meet inputs that one check seldom does, and no formula takes well.
"""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from opscope.accuracy import compare
from opscope.base import OpscopeError, Task
from opscope.check import CheckedOutput, Result
from opscope.golden import golden_of
from opscope.sources import OperatorKernel
from opscope.tensors import Array, dtype_of, round_to, to_float64, to_numbers

_GROSS = 0.05  # of the largest value
_ROUNDINGS = 4  # of its inputs, which a right kernel may be off by
_DRAWS = 2


def _wrong(result: Result) -> dict[int, CheckedOutput]:
    numbers = (
        f.output
        for f in result.findings
        if f.kind == "mismatch" and f.verdict == "fail"
    )
    return {at: result.outputs[at] for at in numbers if at is not None}


def _gross_error(output: CheckedOutput) -> float:
    sizes = np.abs(to_numbers(output.golden))
    return _GROSS * max(float(sizes[np.isfinite(sizes)].max(initial=0)), 1)


def _reference(
    result: Result, values: Iterable[Array], task: Task
) -> tuple[Array, ...]:
    """An operator's, for other values of its inputs."""
    kernel = result.kernel
    assert isinstance(kernel, OperatorKernel)
    assert kernel.call
    pairs = zip(kernel.call.inputs, values, strict=True)
    call = replace(kernel.call, inputs=tuple(replace(x, values=v) for x, v in pairs))
    options, settings = result.case.golden_options, result.device.settings
    other = replace(kernel, call=call)
    return golden_of(other, options, settings=settings, task=task).outputs


def _nudged(result: Result, task: Task) -> Iterator[tuple[Array, ...]]:
    """The reference for inputs that are each one step up or down."""
    inputs, chance = result.golden.inputs, np.random.default_rng(0)

    def nudged(x: Array, signs: Array) -> Array:
        if (dtype := dtype_of(x)).kind != "float":
            return x
        return round_to(to_numbers(x) * (1 + signs * dtype.epsilon), dtype)

    # An MLIR kernel's own error budget has allowed for this.
    for _ in range(_DRAWS * isinstance(result.kernel, OperatorKernel)):
        signs = [chance.choice((-1, 1), x.shape) for x in inputs]
        for ways in (signs, [-each for each in signs]):
            yield _reference(result, map(nudged, inputs, ways), task)


def misreads_integers(result: Result, task: Task) -> bool:
    """Whether a reference for floats means something else here, as -x does in uint8."""
    if not (wrong := _wrong(result)):
        return False
    try:
        exact = _reference(result, map(to_float64, result.golden.inputs), task)
    except OpscopeError:
        return True
    pairs = ((to_float64(exact[at]), to_float64(y.golden)) for at, y in wrong.items())
    return not all(np.array_equal(*pair, equal_nan=True) for pair in pairs)


def ill_conditioned(result: Result, task: Task) -> set[int]:
    """The wrong outputs whose errors are like the effect of rounding the inputs."""
    small = {
        at: output
        for at, output in _wrong(result).items()
        if dtype_of(output.actual).is_float
        and not output.comparison.non_finite
        and output.comparison.max_abs_error <= _gross_error(output)
    }
    others: list[tuple[Array, ...]] = []
    with contextlib.suppress(OpscopeError), np.errstate(all="ignore"):
        others += _nudged(result, task) if small else ()

    def passes(at: int, output: CheckedOutput) -> bool:
        with np.errstate(all="ignore"):
            moves = [
                np.abs(to_numbers(y[at]) - to_numbers(output.golden)) for y in others
            ]
        allowance = _ROUNDINGS * np.nan_to_num(np.fmax.reduce(moves), posinf=0)
        context = replace(output.context, allowance=allowance)
        pair, criteria = (output.golden, output.actual), result.case.criteria
        return compare(
            *pair, criteria, context=context, explain=False, task=task
        ).passed

    return {at for at, output in small.items() if others and passes(at, output)}


def merely_odd(result: Result) -> set[int]:
    """For odd input values: the wrong outputs that have no gross error.

    An element counts only where the reference has a number. A reference that has made
    NaN of finite inputs, as a plain softmax does of large ones, proves nothing.
    """

    def is_gross(output: CheckedOutput) -> bool:
        if not dtype_of(output.golden).is_float:
            return True
        wanted, got = to_numbers(output.golden), to_numbers(output.actual)
        odd = np.zeros(wanted.shape, bool)
        for x in (x for x in result.golden.inputs if x.shape == wanted.shape):
            odd |= ~np.isfinite(to_numbers(x))
        if (np.isnan(wanted) & ~odd).any():
            return False
        with np.errstate(all="ignore"):
            near = np.abs(got - wanted) <= _gross_error(output)
        return bool((~near & (got != wanted) & ~np.isnan(wanted)).any())

    return {at for at, output in _wrong(result).items() if not is_gross(output)}
