"""Narrows generated inputs until the kernel's ops stay within their domains.

Running the kernel finds the domain of any expression in any dialect, and leaves an
input signed wherever that does no harm, as in ``rsqrt(mean(x * x))``.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opscope.base import InputError, Task
from opscope.golden._graph import inputs_behind
from opscope.golden._inputs import Input, InputMaker
from opscope.golden._run import run_entry
from opscope.interpret import Fault, is_undefined, torch
from opscope.mlir import ir
from opscope.tensors import Array, dtype_of

MAX_TRIALS = 48
_MOST_TRIED_ALONE = 3

_REMEDIES = {
    "NaN": ("positive", "uniform", "unit", "above-one", "sparse"),
    "infinity": ("uniform", "small", "positive"),
    "error": ("positive", "unit", "zeros"),
}


@dataclass(frozen=True)
class Flaw:
    """The first op of the entry's body that fails, or that leaves the finite."""

    op: ir.Operation
    step: int
    kind: str


@dataclass(frozen=True, eq=False)
class Trial:
    inputs: list[Input]
    outputs: tuple[Array, ...]
    flaw: Flaw | None
    error: InputError | None

    def notes(self) -> list[str]:
        if not self.flaw:
            return []
        op = self.flaw.op
        return [
            f"{torch.name_of(op)} at line {op.location.line} is the first op to give "
            f"{self.flaw.kind}."
        ]


def _is_finite(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_finite, value))
    if isinstance(value, np.ndarray) and value.dtype.kind not in "biu":
        return is_undefined(value) or bool(np.isfinite(value).all())
    return not isinstance(value, float) or bool(np.isfinite(value))


def _oddity(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return "NaN" if any(np.any(x != x) for x in parts) else "infinity"


class _Watch:
    def __init__(
        self, entry: ir.Operation, inputs: Sequence[Array], task: Task
    ) -> None:
        self._entry, self._task = entry, task
        pairs = zip(entry.body.arguments, inputs, strict=True)
        # An infinity that the IR or a file holds, such as a mask's, is intended.
        self._intended = {value: _oddity(x) for value, x in pairs if not _is_finite(x)}
        self.steps = 0
        self.flaw: Flaw | None = None

    def __call__(self, op: ir.Operation, results: tuple[Any, ...]) -> None:
        if op.parent is not self._entry:
            return
        self.steps += 1
        self._task.progress(self.steps, len(self._entry.body.operations), "golden")
        odd = [] if self.flaw else [x for x in results if not _is_finite(x)]
        if not odd:
            return
        used = {value for inner in op.walk() for value in inner.operands}
        kind = _oddity(odd[0])
        given = {self._intended.get(value) for value in used}
        if given & {kind, "NaN"} or not inputs_behind(op, self._entry):
            self._intended |= dict.fromkeys(op.results, kind)
        else:  # which includes the softmax of a row that is all masked
            self.flaw = Flaw(op, self.steps, kind)


def _run(
    module: ir.Module, entry: ir.Operation, inputs: list[Input], task: Task
) -> Trial:
    arrays = [given.array for given in inputs]
    watch = _Watch(entry, arrays, task)
    try:
        outputs = run_entry(module, entry, arrays, task, observe=watch)
    except InputError as error:
        flaw = None
        outside = isinstance(error, Fault) and error.kind == "out-of-bounds"
        if outside or isinstance(error.__cause__, IndexError | ZeroDivisionError):
            ops = entry.body.operations
            flaw = Flaw(ops[min(watch.steps, len(ops) - 1)], watch.steps + 1, "error")
        return Trial(inputs, (), flaw and (watch.flaw or flaw), error)
    # A NaN that `where` discards does no harm, but one can hide in an integer.
    harmless = all(dtype_of(x).is_float and _is_finite(x) for x in outputs)
    return Trial(inputs, outputs, None if harmless else watch.flaw, None)


def _narrowings(flaw: Flaw, suspects: list[int]) -> Iterator[dict[int, str]]:
    """Distributions by position; the least restrictive first."""
    names = _REMEDIES[flaw.kind]
    alone = suspects[:_MOST_TRIED_ALONE] if len(suspects) > 1 else []
    for name in names:
        yield from ({position: name} for position in alone)
        yield dict.fromkeys(suspects, name)
    for position in alone if flaw.kind == "NaN" else ():  # as sqrt(x - y) needs
        yield dict.fromkeys(suspects, "unit") | {position: "above-one"}


def run_with_valid_inputs(
    module: ir.Module, entry: ir.Operation, maker: InputMaker, task: Task
) -> Trial:
    """The run that got furthest. If no narrowing helps, the inputs stay as drawn."""
    best = _run(module, entry, maker.make_all(), task)
    trials = 1
    while flaw := best.flaw:
        suspects = [
            position
            for position in inputs_behind(flaw.op, entry)
            if best.inputs[position].free
            and (flaw.kind != "error" or best.inputs[position].array.dtype.kind in "iu")
        ]
        for narrowing in _narrowings(flaw, suspects) if suspects else ():
            if (trials := trials + 1) > MAX_TRIALS:
                return best
            inputs = [
                maker.make(position, narrowing[position])
                if position in narrowing
                else x
                for position, x in enumerate(best.inputs)
            ]
            trial = _run(module, entry, inputs, task)
            if trial.flaw.step > flaw.step if trial.flaw else not trial.error:
                best = trial
                break
        else:
            break
    return best
