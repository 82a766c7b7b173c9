"""Runs one stage again, keeping all that the Execution view steps through."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from opscope.base import Task
from opscope.chip import (
    MAX_RECORDED_BLOCKS,
    MAX_RECORDED_EVENTS,
    NEVER_DONE,
    Breach,
    GlobalTensor,
    Recording,
    Site,
    Sites,
    sample_blocks,
)
from opscope.interpret import Buffer, Program
from opscope.mlir.ir import Module
from opscope.simulate._chip import Chip, Conditions
from opscope.simulate._pointers import blank_storages
from opscope.simulate._signature import Signature
from opscope.simulate._simulation import Execution, misused_tensors, unwritten_data
from opscope.simulate._tape import form_of
from opscope.tensors import Array


def record(
    module: Module,
    signature: Signature,
    inputs: Sequence[Array],
    conditions: Conditions,
    blocks: Collection[int],
    names: Sequence[str],
    *,
    task: Task,
) -> Recording:
    """Of a large grid a sample runs, with these `blocks`. `names` are the inputs'."""
    programs = conditions.launch.programs if signature.triton else 0
    if programs > MAX_RECORDED_BLOCKS:
        conditions = replace(conditions, sample=sample_blocks(programs, blocks))
    program = Program(module)
    run = Execution(program, signature, inputs, replace(conditions, taped=True), task)
    chip, trace, tape = run.chip, run.trace, run.chip.tape
    assert tape
    ran = dict.fromkeys(core.block for core in trace.cores if core.kind != "host")
    if conditions.sample:  # which may have been cut short
        conditions = replace(conditions, sample=list(ran))
    is_cut = trace.events.size >= MAX_RECORDED_EVENTS and not run.finished
    hazards = [
        *(h for h in run.findings[0] if not (is_cut and h.breach is Breach.NEVER_SET)),
        *unwritten_data(run, inputs, conditions, task),
        *misused_tensors(run, inputs)[0],
    ]
    for event, memory in tape.strays.items():
        trace.events["target"][event] = chip.memory_number(memory)
    forms, places = np.full((2, trace.events.size), -1)
    events, *columns = np.array(tape.entries, np.int64).reshape(-1, 3).T
    forms[events], places[events] = columns
    places[list(tape.strays)] = NEVER_DONE
    sites = [chip.site(op, trace.cores[0], ()) for op in chip.sites]
    given = [_tensor(chip, value, at) for at, value in enumerate(run.call.given)]
    outputs = [_tensor(chip, value) for value in run.values]
    blank = [chip.storages[at] for at in blank_storages(conditions.pointers, inputs)]
    names = names or [parameter.name for parameter in signature.parameters]
    scalars = (
        (name, value)
        for name, value in zip(names, run.call.given, strict=False)
        if not isinstance(value, Buffer) and np.ndim(value) == 0
    )
    return Recording(
        replace(trace, locate=_locator(chip, trace.events, sites)),
        sites,
        list(tape.forms),
        forms,
        np.frombuffer(tape.data, np.uint8),
        places,
        {m.number: data for m, data in tape.initial.items() if m not in blank},
        list(filter(None, [*given, *outputs])),
        outputs,
        chip.kernels,
        hazards,
        facts={name: str(value) for name, value in scalars},
        finished=run.finished,
        is_cut=is_cut,
        is_sample=bool(conditions.sample) and len(ran) < chip.kernels[1][1],
    )


def _locator(chip: Chip, events: Array, sites: Sequence[Site]) -> Sites:
    known: dict[tuple[int, ...], int] = {}
    counters = (
        tuple([int(trip) for loop, trip in loops if "mapping" not in loop.attributes])
        for _, loops in chip.instructions
    )
    turns = np.array([known.setdefault(each, len(known)) for each in counters], "i4")
    cores = chip.writer.cores
    return Sites(events, cores, sites, list(known), turns[events["instruction"]])


def _tensor(chip: Chip, value: object, index: int = -1) -> GlobalTensor | None:
    if not isinstance(value, Buffer) or value.memory.number < 0 or not value.size:
        return None
    form = form_of(value)
    form = form._replace(first=form.first + value.span()[0])
    if pointer := chip.conditions.pointers.get(index):
        form = form._replace(
            shape=pointer.shape,
            strides=tuple(stride * pointer.size for stride in pointer.strides),
            first=pointer.offset * pointer.size,
        )
    name = pointer.name if pointer else value.memory.name
    return GlobalTensor(name, value.memory.number, form)
