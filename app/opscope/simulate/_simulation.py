"""Runs one stage, and finds out whether unwritten data reaches its outputs."""

import contextlib
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from opscope.base import OpscopeError, Task, UnsupportedError
from opscope.chip import (
    MAX_FINDINGS,
    Breach,
    Hazard,
    Provenance,
    Trace,
    find_hazards,
    find_writers,
)
from opscope.interpret import Buffer, Diverged, Fault, Program
from opscope.mlir.ir import Module, Operation
from opscope.simulate._binding import EntryCall, as_expected
from opscope.simulate._chip import Chip, Conditions
from opscope.simulate._core import Stuck
from opscope.simulate._gangs import Gangs
from opscope.simulate._host import Host
from opscope.simulate._pointers import added_to_blanks, beside_the_tensors
from opscope.simulate._signature import Signature
from opscope.tensors import Array


@dataclass(frozen=True, eq=False)
class Simulation:
    """`finished` is false if a hazard ended the run, which leaves outputs unwritten."""

    outputs: tuple[Array, ...]
    hazards: tuple[Hazard, ...] = ()
    provenance: tuple[Provenance | None, ...] = ()
    finished: bool = True
    label: str = "simulated"
    stage: int | None = None
    notes: tuple[Hazard, ...] = ()  # findings that are harmless
    lengths: Mapping[int, int] = field(default_factory=dict)  # that a probe has found


class Execution:
    """One pass through a stage, with all that the chip recorded."""

    def __init__(
        self,
        program: Program,
        signature: Signature,
        inputs: Sequence[Array],
        conditions: Conditions,
        task: Task,
        gangs: Gangs | None = None,
    ) -> None:
        conditions = replace(conditions, triton=signature.triton)
        self.chip = Chip(program, conditions, gangs or Gangs(allowed=False), task)
        self.chip.is_source = signature.outputs is None or conditions.probing
        host = Host(self.chip)
        self.call = EntryCall(host, signature, inputs)
        self.finished = False
        with contextlib.suppress(Fault, Stuck):  # which are among the hazards
            self.call.run()
            self.finished = True
        if conditions.probing:
            self.call.shorten(conditions.guessed)
        self.signature = (
            self.call.discover() if signature.outputs is None else signature
        )
        expected = self.signature.outputs or ()
        self.values: list[Any] = self.call.outputs(expected)
        if self.finished and any(value is None for value in self.values):
            raise UnsupportedError(
                "it is not clear where this stage leaves its outputs"
            )
        end = program.module.entry().body.operations[-1]
        self.outputs = tuple(
            as_expected(
                v if v is None or isinstance(v, Buffer) else host.read(v, end), o
            )
            for v, o in zip(self.values, expected, strict=True)
        )

    @functools.cached_property
    def trace(self) -> Trace:
        return self.chip.trace()

    @functools.cached_property
    def findings(self) -> tuple[list[Hazard], list[Hazard]]:
        """The hazards, and what is harmless."""
        races, notes = find_hazards(self.trace)
        hazards = [*self.chip.hazards.values(), *races][:MAX_FINDINGS]
        return hazards, [*self.chip.notes.values(), *notes] if self.finished else []


def _execute(
    program: Program,
    signature: Signature,
    inputs: Sequence[Array],
    conditions: Conditions,
    task: Task,
) -> Execution:
    """In lockstep as far as the blocks allow, unless that run has a finding."""
    gangs = Gangs(allowed=conditions.lockstep and not conditions.noise)
    while True:
        gangs.used = False
        try:
            run = Execution(program, signature, inputs, conditions, task, gangs)
        except Diverged:
            continue
        except OpscopeError:
            if not gangs.used:
                raise
        else:
            if not gangs.used or (run.finished and not _has_conflicts(run)):
                return run
        gangs.allowed = False


def _has_conflicts(run: Execution) -> bool:
    hazards, notes = run.findings
    return bool(hazards) or any(note.breach is Breach.EQUAL_BYTES for note in notes)


def unwritten_data(
    first: Execution, inputs: Sequence[Array], conditions: Conditions, task: Task
) -> list[Hazard]:
    """Padding is read all the time. It matters if other junk gives other outputs."""

    def outputs_with(scrambled: Sequence[Operation]) -> list[bytes]:
        changed = replace(conditions, scrambled=frozenset(scrambled))
        run = _execute(first.chip.program, first.signature, inputs, changed, task)
        return [output.tobytes() for output in run.outputs]

    guilty = suspects = list(first.chip.suspects)
    if not (suspects and first.finished):
        return []
    if (baseline := outputs_with(suspects)) == [y.tobytes() for y in first.outputs]:
        return []
    while len(guilty) > 1:
        half, rest = guilty[: len(guilty) // 2], guilty[len(guilty) // 2 :]
        others = [op for op in suspects if op not in half]
        guilty = half if outputs_with(others) != baseline else rest
    return [first.chip.suspects[guilty[0]]]


def misused_tensors(
    run: Execution, inputs: Sequence[Array]
) -> tuple[list[Hazard], list[Hazard]]:
    """What only a launch's own tensors can show: the hazards, and what is suspect."""
    facts = run.trace, run.chip.conditions.pointers, run.chip.storages, inputs
    beside = list(beside_the_tensors(*facts))
    hazards = [*(h for h, is_wrong in beside if is_wrong), *added_to_blanks(*facts)]
    return hazards, [hazard for hazard, is_wrong in beside if not is_wrong]


def simulate(
    module: Module,
    signature: Signature,
    inputs: Sequence[Array],
    conditions: Conditions,
    *,
    provenance: bool = False,
    task: Task,
) -> tuple[Simulation, Signature]:
    """Also returns the signature, whose outputs a first run finds."""
    program = Program(module)
    first = _execute(program, signature, inputs, conditions, task)
    hazards, notes = first.findings
    hazards += unwritten_data(first, inputs, conditions, task)
    if first.chip.is_source and not hazards:
        hazards, suspects = misused_tensors(first, inputs)
        notes += suspects
    writers = tuple(
        _writers(first.trace, value, output.shape) if provenance else None
        for value, output in zip(first.values, first.outputs, strict=True)
    )
    result = Simulation(
        first.outputs,
        tuple(hazards),
        writers,
        first.finished,
        notes=tuple(notes),
        lengths=first.call.lengths,
    )
    return result, first.signature


def _writers(trace: Trace, output: Any, shape: tuple[int, ...]) -> Provenance | None:
    """None for a value that never was in memory, as in stages before scheduling."""
    if not isinstance(output, Buffer) or output.dtype.kind == "b":
        return None
    if not output.memory.shared or not 0 < output.size == math.prod(shape):
        return None
    size = output.dtype.itemsize
    addresses = output.base + (output.offset + output.offsets()).reshape(shape) * size
    return find_writers(trace, output.memory.number, shape, size, addresses)
