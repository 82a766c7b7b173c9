"""The golden of a kernel on raw buffers: its source, simulated."""

from dataclasses import replace

from opscope.base import InputError, Settings, Task, UnsupportedError
from opscope.case import GoldenOptions
from opscope.golden._buffer_inputs import BufferInputs, Guess, read_module
from opscope.golden._given_outputs import Declared, with_given_outputs
from opscope.golden._records import Golden
from opscope.simulate import has_flags
from opscope.sources import Kernel
from opscope.tensors import dtype_of, format_shape

_NO_FLAGS = (
    "It has no flags, so it ran in program order, and races between pipes were not "
    "looked for. Without --as-is, the compiler adds flags and those are checked."
)


def simulate_golden(
    kernel: Kernel, options: GoldenOptions, *, settings: Settings, task: Task
) -> Golden:
    if options.float64:
        raise UnsupportedError(
            "a kernel on raw buffers has no float64 form", kernel.path
        )
    module = read_module(kernel, settings, task)
    golden = _best_run(BufferInputs(kernel, module, options, task))
    is_final = kernel.compiled and kernel.compiled.as_is and "hivm.hir." in kernel.text
    if is_final and not any(map(has_flags, module.functions.values())):
        golden = replace(golden, notes=(*golden.notes, _NO_FLAGS))
    if golden.idle or not golden.finished:
        return golden
    declared = [
        Declared(f"{dtype_of(y)}{format_shape(y.shape)}", dtype_of(y), y.shape, True)
        for y in golden.outputs
    ]
    options = replace(options, expect=_with_aliases(options, golden))
    try:
        return with_given_outputs(
            golden, declared, options, kernel.path, settings, task
        )
    except InputError as error:
        if not golden.hazards:
            raise
        # A faulty kernel may touch more or less than the reference has.
        return replace(golden, notes=(*golden.notes, f"No reference: {error.message}."))


def _with_aliases(options: GoldenOptions, golden: Golden) -> dict[str, str]:
    """Two outputs that share a buffer share its reference."""
    expect, names = dict(options.expect), {n.lstrip("%") for n in golden.output_names}
    for pair in options.tensors.items():
        shared = {name.lstrip("%") for name in pair}
        if shared <= names and len(given := shared & expect.keys()) == 1:
            expect |= dict.fromkeys(shared, expect[given.pop()])
    return expect


def _best_run(inputs: BufferInputs) -> Golden:
    """A kernel is not blamed for integers of our own choice that mean nothing to it."""
    first = _run(inputs, Guess())
    if not (first.idle or first.hazards):
        return first
    guesses = inputs.other_tables()
    if first.idle or any(hazard.kind == "uninitialized" for hazard in first.hazards):
        guesses = inputs.other_scalars() + guesses
    fallback = first
    for guess in guesses:
        other = _run(inputs, guess)
        if not (other.idle or other.hazards):
            met = [f"With other integers, {h.summary}." for h in first.hazards[:1]]
            return replace(other, notes=(*other.notes, *met))
        if not fallback.hazards and not other.idle:
            fallback = other
    return fallback


def _run(maker: BufferInputs, guess: Guess) -> Golden:
    inputs, sources, notes, run, signature = maker.run(guess)
    outputs, names, unwritten = signature.outputs or (), [], []
    for at, output in enumerate(outputs):
        held_by, trace = output.parameter, run.provenance[at]
        names.append(str(at) if held_by is None else maker.names[held_by])
        if not run.outputs[at].size or (trace and not any(trace.stores)):
            unwritten.append(names[-1])
    idle = ""
    if run.finished and len(unwritten) == len(names):
        idle = f"@{signature.entry} stores nothing"
        idle += f" in {', '.join(names)} with these inputs" if names else ""
    elif run.finished and unwritten:
        notes.append(f"Nothing is stored in {', '.join(unwritten)} with these inputs.")
    return Golden(
        signature.entry,
        tuple(inputs),
        run.outputs,
        maker.names,
        tuple(sources),
        "source run on NumPy",
        tuple(notes),
        tuple(names),
        run.outputs,
        hazards=run.hazards,
        finished=run.finished,
        guessed=frozenset(maker.conditions.guessed),
        idle=idle,
        held_by=() if run.hazards else tuple(y.parameter for y in outputs),
    )
