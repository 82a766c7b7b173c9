"""Reads what kernel/runtime/tape.cpp has kept of a launch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from opscope.ascendc.cpu._findings import Findings
from opscope.ascendc.cpu._invocation import Operand
from opscope.ascendc.cpu._tiling import OperatorTiling
from opscope.chip import (
    Breach,
    Form,
    GlobalTensor,
    Hazard,
    QueueChange,
    Recording,
    Repeats,
    Sites,
)
from opscope.tensors import dtype_named

# In the order of `Type` and of `Buffer::State`. Halves of a byte are shown as bytes.
_TYPES = "ui8 i8 ui8 i16 ui16 i32 ui32 i64 ui64 f16 bf16 f32"
_DTYPES = [dtype_named(name).numpy for name in _TYPES.split()]
_BYTE = _DTYPES[0]
_STATES = ("held", "free", "enqueued")


def _form(row: Sequence[int]) -> Form:
    kind, length, count, stride, repeats, repeat_stride, low, high, *lanes = row
    dtype = _DTYPES[kind] if length % _DTYPES[kind].itemsize == 0 else _BYTE
    size = dtype.itemsize
    axes = [(n, s) for n, s in ((repeats, repeat_stride), (count, stride)) if n > 1]
    shape, strides = zip(*axes, (length // size, size), strict=True)
    form = Form(dtype, shape, strides, (low, high))
    taken, mask_low, mask_high, block_stride, repeat_blocks = lanes
    if not taken or not kind:
        return form
    mask = (-1 << 128 | mask_high % 2**64 << 64 | mask_low % 2**64) & (1 << taken) - 1
    if block_stride != 1 and taken * size > 32:  # the form has whole blocks
        taken += -taken % (32 // size)
    return form._replace(repeats=Repeats(taken, mask, block_stride, repeat_blocks))


def _tensor(operand: Operand, memory: int) -> GlobalTensor:
    is_packed = operand.dtype.bits < 8
    dtype = _BYTE if is_packed else operand.dtype.numpy
    shape = (operand.nbytes,) if is_packed else operand.shape
    strides = np.empty(shape, dtype).strides
    return GlobalTensor(
        operand.name, memory, Form(dtype, shape, strides, (0, operand.nbytes))
    )


def recording_of(
    findings: Findings,
    reply: Any,
    hazards: Sequence[Hazard],
    tiling: OperatorTiling,
    numbers: Mapping[Operand, int],
    sampled: Sequence[int],
    scratch: Path,
) -> Recording:
    trace, tape, is_cut = findings.trace, reply["tape"], reply["record"]["is_cut"]
    if sampled:
        hazards = [hazard for hazard in hazards if hazard.site.block in sampled]
    forms, places = np.full((2, trace.events.size), -1)
    events, *columns = np.fromfile(scratch / "entries", np.int64).reshape(-1, 3).T
    forms[events], places[events] = columns
    sites = [findings.site(at, 0) for at in range(len(reply["record"]["sites"]))]
    tensors = {x: _tensor(x, findings.memory_of(at)) for x, at in numbers.items()}
    return Recording(
        replace(trace, locate=Sites(trace.events, trace.cores, sites)),
        sites,
        [_form(row) for row in tape["forms"]],
        forms,
        np.fromfile(scratch / "tape", np.uint8),
        places,
        {
            findings.memory_of(int(file.stem)): np.fromfile(file, np.uint8)
            for file in scratch.glob("*.in")
        },
        list(tensors.values()),
        [tensors[y] for y in tiling.call.outputs],
        {1: (tiling.call.definition.name, tiling.block_dim)},
        [h for h in hazards if not (is_cut and h.breach is Breach.NEVER_SET)],
        [QueueChange._make([*r[:6], _STATES[r[6]], r[7]]) for r in tape["buffers"]],
        {"key": str(tiling.key)} | {m.name: str(m.value) for m in tiling.members},
        not reply["stop"],
        is_cut,
        bool(sampled),
    )
