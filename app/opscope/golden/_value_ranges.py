"""Every tensor that a kernel computes: its range, and what rounding has cost it."""

import contextlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opscope.base import InputError, Task
from opscope.case import GoldenOptions
from opscope.golden._compute import settle_inputs
from opscope.golden._run import run_entry
from opscope.interpret import is_undefined, torch
from opscope.mlir import ir
from opscope.tensors import Array, dtype_of, format_shape, is_complex, to_float64

_SAMPLE = 4096
_CHUNK = 1 << 20


@dataclass(frozen=True)
class Statistics:
    """Of the finite elements; of their magnitudes, if they are complex."""

    least: float | None = None
    most: float | None = None
    mean: float | None = None
    not_finite: int | None = None


@dataclass(frozen=True)
class ValueSummary:
    """`drift` is the relative RMS distance from float64 throughout, on a sample."""

    line: int
    name: str
    op: str
    type: str
    statistics: Statistics
    drift: float | None = None


def _as_real(array: Array) -> Array:
    return to_float64(np.abs(array) if is_complex(array) else array)


def statistics_of(array: Array) -> Statistics:
    flat, parts = array.reshape(-1), []
    for start in range(0, flat.size, _CHUNK):
        values = _as_real(flat[start : start + _CHUNK])
        if (finite := values[np.isfinite(values)]).size:
            share = (finite / flat.size).sum()  # a plain sum could overflow
            parts.append((finite.min(), finite.max(), share, finite.size))
    if not parts:
        return Statistics(not_finite=flat.size)
    least, most, shares, counts = zip(*parts, strict=True)
    mean = float(sum(shares)) * (flat.size / sum(counts))
    return Statistics(
        float(min(least)), float(max(most)), mean, flat.size - sum(counts)
    )


def _sample(array: Array) -> Array:
    if array.size <= _SAMPLE:
        return _as_real(array.flatten())
    return _as_real(
        array.flat[np.random.default_rng(0).integers(0, array.size, _SAMPLE)]
    )


def _drift(rounded: Array, exact: Array) -> float | None:
    if rounded.shape != exact.shape:  # a shape that depends on the data
        return None
    finite = np.isfinite(rounded) & np.isfinite(exact)
    size = np.linalg.norm(exact[finite])
    return (
        float(np.linalg.norm(rounded[finite] - exact[finite]) / size) if size else None
    )


def survey(
    module: ir.Module, options: GoldenOptions, *, task: Task
) -> tuple[ValueSummary, ...]:
    """In the order of their making, up to the op that fails, if one does."""
    entry = module.entry(options.entry)
    inputs = [x.array for x in settle_inputs(module, entry, options, task)[0].inputs]
    found: dict[ir.Value, ValueSummary] = {}
    samples: dict[ir.Value, Array] = {}

    def record(op: ir.Operation, value: ir.Value, x: Array) -> None:
        if value not in found:
            line, name = op.location.line or 0, torch.name_of(op)
            kind = f"{format_shape(x.shape)} {dtype_of(x)}"
            found[value] = ValueSummary(line, value.name, name, kind, statistics_of(x))
            if dtype_of(x).is_float:
                samples[value] = _sample(x)

    def compare(_: ir.Operation, value: ir.Value, x: Array) -> None:
        if value in samples:
            drift = _drift(samples.pop(value), _sample(x))
            found[value] = replace(found[value], drift=drift)

    def run(visit: Any, float64: bool) -> None:
        def observe(op: ir.Operation, results: tuple[Any, ...]) -> None:
            if op.parent and op.parent.name == entry.name:
                for value, x in zip(op.results, results, strict=True):
                    if isinstance(value.type, ir.ShapedType) and _has_values(x):
                        visit(op, value, x)

        with contextlib.suppress(InputError):
            run_entry(module, entry, inputs, task, float64=float64, observe=observe)

    run(record, False)
    run(compare, True)
    return tuple(found.values())


def _has_values(x: Any) -> bool:
    return isinstance(x, np.ndarray) and not is_undefined(x)
