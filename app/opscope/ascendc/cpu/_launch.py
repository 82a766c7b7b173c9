"""Runs a built kernel on every core: its outputs, and what the sanitizer saw."""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from opscope.ascendc.cpu._definition import Port
from opscope.ascendc.cpu._diagnostics import MissingNameError
from opscope.ascendc.cpu._findings import Findings
from opscope.ascendc.cpu._invocation import Invocation, Operand
from opscope.ascendc.cpu._kernel_build import KernelBuild
from opscope.ascendc.cpu._platform import Platform
from opscope.ascendc.cpu._program import MAX_BYTES
from opscope.ascendc.cpu._recorder import recording_of
from opscope.ascendc.cpu._tiling import NO_DATA, OperatorTiling
from opscope.base import CompileError, Task, UnsupportedError, scratch_folder
from opscope.chip import (
    EVENT,
    MAX_RECORDED_EVENTS,
    MAX_TAPE_BYTES,
    Hazard,
    Provenance,
    Recording,
)
from opscope.tensors import Array, load_array, pack, round_to

_INPUT, _OUTPUT, _WORKSPACE = range(3)
_MAPPED_BYTES = 1 << 24  # a mapping holds a file open, so small outputs are read
_ABSENT, _TENSOR, _LIST, _NUMBER = range(4)
_MAX_EVENTS = 1 << 23


@dataclass(frozen=True, eq=False)
class Launched:
    """Only a `finished` one has outputs. `unchecked` is why it proves too little."""

    outputs: tuple[Array, ...]
    provenance: tuple[Provenance | None, ...]
    hazards: tuple[Hazard, ...]
    harmless: tuple[Hazard, ...]
    finished: bool
    printed: str
    notes: tuple[str, ...]
    unchecked: str
    recording: Recording | None = None


class _GlobalMemory:
    """The tensors of a launch, as kernel/runtime/main.cpp reads them."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self.tensors: list[tuple[str, int, int]] = []
        self.numbers: dict[Operand, int] = {}

    def add(self, name: str, size: int, role: int, data: Array | None = None) -> int:
        if data is not None:
            pack(data).tofile(self._scratch / f"{len(self.tensors)}.in")
        self.tensors.append((f"GM {name}", size, role))
        return len(self.tensors) - 1

    def argument(self, port: Port, operands: Sequence[Operand]) -> tuple[Any, ...]:
        numbers = [self.numbers[operand] for operand in operands]
        if not port.dynamic:
            return (_TENSOR, *numbers) if numbers else (_ABSENT,)
        words = [0]
        for index, operand in enumerate(operands):  # as ListTensorDesc reads them
            words += [index << 32 | len(operand.shape), *(operand.shape or [2**32 - 1])]
        words[0] = 8 * len(words)
        table = np.array([*words, *numbers], np.uint64)
        return (
            _LIST,
            self.add(f"list {port.name}", table.nbytes, _INPUT, table),
            numbers,
        )


def _initial(output: Operand, tiling: OperatorTiling) -> Array | None:
    """What the framework or the user puts into an output before the launch."""
    call = tiling.call
    values = (
        call.definition.outputs[output.port].initial or ("0",) * tiling.clears_outputs
    )
    if output.values is not None or not values:
        return output.values
    value = float(values[min(call.column, len(values) - 1)])
    return np.full(output.shape, round_to(value, output.dtype))


def _arguments(
    memory: _GlobalMemory,
    tiling: OperatorTiling,
    inputs: Sequence[Array],
    kernel: KernelBuild,
    platform: Platform,
) -> list[tuple[Any, ...]]:
    call = tiling.call
    for operand, data in zip(call.inputs, inputs, strict=True):
        memory.numbers[operand] = memory.add(operand.name, operand.nbytes, _INPUT, data)
    for y in call.outputs:
        if (at := call.overwrites(y)) is not None:
            memory.numbers[y] = memory.numbers[call.inputs[at]]
        else:
            memory.numbers[y] = memory.add(
                y.name, y.nbytes, _OUTPUT, _initial(y, tiling)
            )
    ports = [
        p for p in (*call.definition.inputs, *call.definition.outputs) if not p.virtual
    ]
    arguments = [memory.argument(port, call.operands_of(port)) for port in ports]
    if not call.definition.has_tiling:
        for at, name in enumerate(kernel.entry.parameters):
            if (value := call.attributes.get(name)) is not None:
                whole = int(value) if abs(value) < 2**63 else 0
                arguments[at] = _NUMBER, whole, float(value)
        return arguments
    if sized := sum(port.sized_by_kernel for port in call.definition.outputs):
        arguments.append((_TENSOR, memory.add("output shapes", 72 * sized, _INPUT)))
    # The kernel is handed the user's part, which follows the system's.
    size = max(sum(tiling.workspaces[:1]) - platform.soc.system_workspace, 0)
    if 3 * size > MAX_BYTES // 2:
        message = f"its workspace of {size:,} bytes is too large to run here"
        raise UnsupportedError(message, tiling.source.entry)
    arguments.append((_TENSOR, memory.add("workspace (user part)", size, _WORKSPACE)))
    data = np.frombuffer(tiling.data, np.uint8)
    return [*arguments, (_TENSOR, memory.add("tiling data", data.size, _INPUT, data))]


def _may_be_unused(output: Operand, tiling: OperatorTiling) -> bool:
    """Of several outputs, one that is a placeholder or that a switch may turn off."""
    call = tiling.call
    if len(call.outputs) < 2 or output.name in tiling.source.case.golden_options.expect:
        return False
    values = (v if isinstance(v, list) else [v] for v in call.attributes.values())
    has_switch = any(each is False for value in values for each in value)
    is_short = len(call.inputs) < len(call.definition.inputs)
    return has_switch or (is_short and math.prod(output.shape) <= 1)


@functools.cache
def _blas() -> str:
    """The library through which NumPy multiplies."""
    files = (Path(each.path) for each in psutil.Process().memory_maps())
    return next((str(f) for f in files if re.match(r"lib\w*(open|c)blas", f.name)), "")


def _raise_stop(reply: Any, findings: Findings, tiling: OperatorTiling) -> None:
    if reply["stop"] in ("failure", "unsupported"):
        site = findings.site(reply["stop_site"], reply["stop_core"])
        if reply["stop"] == "unsupported":
            message = f"Opscope does not have {site.op} {reply['words']}"
            raise MissingNameError.of(site.op, message, site.path, site.line)
        cause = f". {NO_DATA}" * (NO_DATA in tiling.notes)
        message = f"{site.op} {reply['words']} ({site.core}){cause}"
        raise CompileError(message, site.path, site.line)


def launch(
    kernel: KernelBuild,
    tiling: OperatorTiling,
    platform: Platform,
    inputs: Sequence[Array],
    *,
    auto_sync: bool,
    timeout: float,
    recorded: Sequence[int] | None = None,
    task: Task,
) -> Launched:
    """`recorded` asks for a recording: of these blocks or, with none, of all."""
    call: Invocation = tiling.call
    if problem := tiling.problem:
        raise CompileError(problem.message, problem.path, problem.line)
    task.progress(0, None, f"Running {tiling.summary}")
    with scratch_folder() as scratch:
        memory = _GlobalMemory(scratch)
        arguments = _arguments(memory, tiling, inputs, kernel, platform)
        at_once = platform.cube_cores if kernel.ratio[0] else platform.cores
        blas = _blas() if kernel.ratio[0] else ""
        chip = tiling.block_dim, at_once, *kernel.ratio, platform.local_sizes, blas
        each = sum(kernel.ratio)
        cores = [block * each + at for block in recorded or () for at in range(each)]
        kept = (MAX_RECORDED_EVENTS, MAX_TAPE_BYTES, cores)
        kept = (_MAX_EVENTS, 0, []) if recorded is None else kept
        request = *kept, *chip, auto_sync, platform.soc.split, memory.tensors, arguments
        reply = kernel.program.run(request, scratch, timeout, task)
        names = [name for name, _, _ in memory.tensors]
        events = np.fromfile(scratch / "events", EVENT)
        findings = Findings(kernel, reply, events, names, timeout)
        _raise_stop(reply, findings, tiling)
        saved = {tensor["number"]: tensor for tensor in reply["tensors"]}
        outputs = () if reply["stop"] else call.outputs
        arrays = tuple(
            _output(scratch / f"{memory.numbers[y]}.out", y)
            if memory.numbers[y] in saved
            else inputs[memory.numbers[y]]
            for y in outputs
        )
        notes, hazards, recording = [], findings.hazards(), None
        if recorded is not None:
            recording = recording_of(
                findings, reply, hazards, tiling, memory.numbers, recorded, scratch
            )
    writers = tuple(findings.writers(memory.numbers[y], y) for y in outputs)
    for output, written in zip(outputs, writers, strict=True):
        state = saved.get(memory.numbers[output], {})
        port = call.definition.outputs[output.port] if output.port >= 0 else Port("")
        if state.get("assumed_cleared"):
            notes.append(f"{output.name} is added to, so its caller must clear it.")
        if edges := state.get("unwritten"):
            hazard = findings.never_stored(output, edges, written)
            if port.sized_by_kernel or (port.optional and not state["was_written"]):
                notes.append(f"{hazard.message}, which its OpDef allows.")
            elif not state["was_written"] and _may_be_unused(output, tiling):
                notes.append(f"{hazard.message}; this call may have no use for it.")
            else:
                hazards.append(hazard)
    unchecked = ""
    if not reply["stop"] and not any(each["was_written"] for each in saved.values()):
        unchecked = f"{kernel.entry.name} stores nothing, so nothing was checked"
    elif site := findings.polling:
        unchecked = (
            f"a core waits for another by polling memory ({site.place}), so races "
            "between cores were not looked for"
        )
    elif reply["record"]["is_cut"]:
        unchecked = f"races were looked for in only the first {events.size:,} events"
    return Launched(
        arrays,
        writers,
        tuple(hazards),
        tuple(findings.harmless()),
        not reply["stop"],
        reply["record"]["printed"],
        tuple(notes),
        unchecked,
        recording,
    )


def _output(file: Path, output: Operand) -> Array:
    if output.dtype.bits < 8:
        return np.array(
            load_array(
                file.rename(file.with_suffix(".bin")),
                dtype=output.dtype,
                shape=output.shape,
            )
        )
    if output.nbytes > _MAPPED_BYTES:  # which outlasts the file's name
        return np.asarray(np.memmap(file, output.dtype.numpy, "c", shape=output.shape))
    return np.fromfile(file, output.dtype.numpy).reshape(output.shape)
