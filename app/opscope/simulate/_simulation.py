"""Runs one stage, and finds out whether unwritten data reaches its outputs."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from opscope.base import Task, UnsupportedError
from opscope.interpret import Buffer, Fault, Program
from opscope.mlir.ir import Module, Operation
from opscope.simulate._binding import Call, as_expected
from opscope.simulate._chip import Chip, Conditions
from opscope.simulate._hazards import Hazard
from opscope.simulate._host import Host
from opscope.simulate._provenance import Provenance, trace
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


class Execution:
    """One pass through a stage, with all that the chip recorded."""

    def __init__(
        self,
        program: Program,
        signature: Signature,
        inputs: Sequence[Array],
        conditions: Conditions,
        task: Task,
    ) -> None:
        self.chip = Chip(program, replace(conditions, triton=signature.triton), task)
        host = Host(self.chip)
        self.call = Call(host, signature, inputs)
        self.finished = False
        with contextlib.suppress(Fault):  # the core has reported it
            self.call.run()
            self.finished = True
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
    first = Execution(program, signature, inputs, conditions, task)
    hazards = list(first.chip.hazards.values())

    def outputs_with(scrambled: Sequence[Operation]) -> list[bytes]:
        changed = replace(conditions, scrambled=frozenset(scrambled))
        run = Execution(program, first.signature, inputs, changed, task)
        return [output.tobytes() for output in run.outputs]

    # Padding is read all the time. It matters only if other junk gives other outputs.
    suspects = list(first.chip.suspects)
    if suspects and first.finished:
        baseline = outputs_with(suspects)
        if baseline != [output.tobytes() for output in first.outputs]:
            guilty = suspects
            while len(guilty) > 1:
                half, rest = guilty[: len(guilty) // 2], guilty[len(guilty) // 2 :]
                others = [op for op in suspects if op not in half]
                guilty = half if outputs_with(others) != baseline else rest
            hazards.append(first.chip.suspects[guilty[0]])
    traces = [
        trace(first.chip, value, output.shape) if provenance else None
        for value, output in zip(first.values, first.outputs, strict=True)
    ]
    result = Simulation(first.outputs, tuple(hazards), tuple(traces), first.finished)
    return result, first.signature
