"""The golden of a kernel that came with its inputs from a Python program."""

from dataclasses import replace

from opscope.base import Settings, Task, UnsupportedError
from opscope.case import GoldenOptions
from opscope.golden._buffer_inputs import conditions_for, read_module
from opscope.golden._given_outputs import Declared, with_given_outputs
from opscope.golden._records import Golden
from opscope.golden._run import run_entry
from opscope.simulate import Signature, simulate
from opscope.sources import Capture, Kernel
from opscope.tensors import dtype_of, format_shape


def captured_golden(
    kernel: Kernel, options: GoldenOptions, *, settings: Settings, task: Task
) -> Golden:
    capture = kernel.capture
    assert capture
    is_module = capture.witness == "pytorch"
    golden = (_of_module if is_module else _of_launch)(kernel, capture, settings, task)
    if not is_module:  # a script's reference is for the launches that have that output
        named = {n: e for n, e in options.expect.items() if n in golden.output_names}
        options = replace(options, expect=named)
    if not golden.finished:
        return golden
    declared = [
        Declared(f"{dtype_of(y)}{format_shape(y.shape)}", dtype_of(y), y.shape, True)
        for y in golden.outputs
    ]
    return with_given_outputs(golden, declared, options, kernel.path, settings, task)


def _of_module(
    kernel: Kernel, capture: Capture, settings: Settings, task: Task
) -> Golden:
    module, inputs = read_module(kernel, settings, task), capture.load()
    eager = tuple(output.load() for output in capture.witnessed.values())
    try:
        own = run_entry(module, module.entry(), inputs, task)
    except UnsupportedError:
        own = ()  # only the error budget needs it
    return Golden(
        module.entry().attributes["sym_name"],
        inputs,
        eager,
        capture.names,
        ("the module's file",) * len(inputs),
        capture.label,
        output_names=tuple(map(str, range(len(eager)))),
        declared_outputs=own,
        witnessed=eager if own else (),
    )


def _of_launch(
    kernel: Kernel, capture: Capture, settings: Settings, task: Task
) -> Golden:
    module, inputs = read_module(kernel, settings, task), capture.load()
    conditions = conditions_for(kernel, module)
    run, signature = simulate(
        module, Signature.of(module), inputs, conditions, task=task
    )
    held_by = tuple(output.parameter or 0 for output in signature.outputs or ())
    witnessed = tuple(
        capture.witnessed[at].load() if at in capture.witnessed else inputs[at]
        for at in held_by
        if not capture.doubt
    )
    return Golden(
        signature.entry,
        inputs,
        run.outputs,
        capture.names,
        ("the script",) * len(inputs),
        "adapter's IR run on NumPy",
        output_names=tuple(capture.names[at] for at in held_by),
        declared_outputs=run.outputs,
        hazards=run.hazards,
        harmless=run.notes,
        finished=run.finished,
        held_by=held_by,
        witnessed=witnessed,
    )
