"""The golden of a kernel on tensors: its own IR, evaluated on NumPy."""

import math
from collections.abc import Iterator, Mapping
from itertools import cycle, islice

from opscope.base import InputError, Settings, Task, UnsupportedError
from opscope.case import GoldenOptions
from opscope.golden._given_outputs import Declared, with_given_outputs
from opscope.golden._graph import reachable_ops, shape_of
from opscope.golden._inputs import Input, InputMaker, read_given
from opscope.golden._narrowing import Trial, run_with_valid_inputs
from opscope.golden._records import Golden
from opscope.golden._run import output_names, output_types, run_entry
from opscope.interpret import require_supported
from opscope.mlir import ir
from opscope.tensors import Array, dtype_of, find_dtype

# Unaligned and unequal sizes show the most faults. Kernels that reject them, as a
# reshape into heads does, get equal sizes and then aligned ones.
_DEFAULT_SIZES = ((37, 19, 23, 29, 11), (37,), (48,), (64,), (7,), (8,))
_MOST_DEFAULT_ELEMENTS = 1 << 23


def compute_golden(
    module: ir.Module,
    options: GoldenOptions = GoldenOptions(),
    *,
    settings: Settings,
    task: Task,
) -> Golden:
    entry = module.entry(options.entry)
    name = entry.attributes["sym_name"]
    trial, notes = settle_inputs(module, entry, options, task)
    inputs = tuple(given.array for given in trial.inputs)
    outputs, label = trial.outputs, "NumPy golden"
    if trial.error:
        if not (options.golden_script or options.expect):
            raise trial.error
    elif options.float64:
        outputs = run_entry(module, entry, inputs, task, float64=True)
        label += " in float64"
    else:
        notes += trial.notes()
    notes += _storage_notes(entry)
    others = [
        n for n, f in module.functions.items() if f is not entry and _is_public(f)
    ]
    if others and options.entry is None:
        notes.append(f"The entry is @{name}; the file also has @{', @'.join(others)}.")
    golden = Golden(
        name,
        inputs,
        outputs,
        tuple(argument.name for argument in entry.body.arguments),
        tuple(given.source for given in trial.inputs),
        label,
        tuple(notes),
        output_names(entry),
        trial.outputs,
    )
    declared = [_declared(of) for of in output_types(entry)]
    return with_given_outputs(golden, declared, options, module.path, settings, task)


def exact_outputs(
    module: ir.Module, golden: Golden, *, task: Task
) -> tuple[Array, ...]:
    """The outputs for the same inputs, with float64 in place of every float type."""
    entry = module.entry(golden.entry)
    return run_entry(module, entry, golden.inputs, task, float64=True)


def _declared(of: ir.Type) -> Declared:
    if not isinstance(of, ir.ShapedType):
        return Declared(str(of), find_dtype(str(of)), ())
    coded = of.is_packed or of.is_quantised
    dtype = dtype_of(of.dtype) if coded else find_dtype(str(of.element))
    return Declared(str(of), dtype, of.shape)


def _storage_notes(entry: ir.Operation) -> Iterator[str]:
    types = [*(value.type for value in entry.body.arguments), *output_types(entry)]
    if any(of.is_quantised for of in types):
        yield "Quantised tensors are given as their integers, as by int_repr()."
    if any(of.is_packed for of in types):
        yield "float4_e2m1fn_x2 tensors are given as uint8, two values in each byte."


def _is_public(function: ir.Operation) -> bool:
    return function.attributes.get("sym_visibility") in (None, "public")


def _default_sizes(module: ir.Module, entry: ir.Operation) -> list[tuple[int, ...]]:
    # Only torch ops can be relied on to refuse sizes that do not go together.
    dialects = {op.dialect for op in reachable_ops(module, entry)}
    choices = _DEFAULT_SIZES if dialects <= {"torch", "func"} else _DEFAULT_SIZES[1:]
    rank = max((shape_of(x).count(None) for x in entry.body.arguments), default=0)
    return [
        sizes
        for sizes in choices
        if math.prod(islice(cycle(sizes), rank)) <= _MOST_DEFAULT_ELEMENTS
    ] or [(3,)]


def _sizes_of_twins(
    entry: ir.Operation, files: Mapping[int, Input]
) -> list[tuple[int, ...]]:
    """The dynamic sizes of a file whose input has the type of one to be generated."""
    arguments = entry.body.arguments
    generated = {value.type for value in arguments if value.index not in files}
    for position, given in files.items():
        value = arguments[position]
        if value.type in generated and None in shape_of(value):
            pairs = zip(given.array.shape, shape_of(value), strict=True)
            return [tuple(size for size, static in pairs if static is None)]
    return []


def settle_inputs(
    module: ir.Module, entry: ir.Operation, options: GoldenOptions, task: Task
) -> tuple[Trial, list[str]]:
    output_types(entry)  # refuses what cannot be an output
    files, shapes = read_given(entry, options)
    choices = [*_sizes_of_twins(entry, files), *_default_sizes(module, entry)]
    try:
        require_supported(module, entry.attributes["sym_name"])
    except UnsupportedError:
        if not (options.golden_script or options.expect):
            raise
        maker = InputMaker(module, entry, options, files, shapes, choices[0])
        return Trial(maker.make_all(), (), None, None), maker.size_notes()
    attempts = []
    for sizes in choices:
        maker = InputMaker(module, entry, options, files, shapes, sizes)
        trial = run_with_valid_inputs(module, entry, maker, task)
        if not trial.error or not maker.uses_defaults:
            return trial, maker.size_notes()
        attempts.append((trial, maker.size_notes()))
    trial, notes = attempts[0]
    assert trial.error
    error = trial.error
    message = f"{error.message}. {notes[0]} Give sizes that suit the kernel"
    failure = InputError(message, error.path, error.line, error.column)
    return Trial(trial.inputs, (), None, failure), notes
