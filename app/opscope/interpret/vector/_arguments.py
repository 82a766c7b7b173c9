"""The caller's buffers and values, as vector code sees them and leaves them."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opscope.interpret._lanes import Diverged, Lanes
from opscope.interpret._machine import Machine
from opscope.interpret._memory import POISON, Buffer, Fault, Memory, element_bits
from opscope.interpret.vector._unit import kind_of, shape_of
from opscope.interpret.vector._views import Storage, Usage, View
from opscope.mlir.ir import Operation, Value
from opscope.tensors import Array

PIPE = "V"
_MARGIN = 512  # bytes behind the buffers, into which whole registers may be read
_ALIGNMENT = 32


class Arguments:
    """Vector code works on copies of the caller's memories, so that it can restart.

    `changed` are parts of the buffers that hold other values than memory does.
    """

    def __init__(
        self,
        declared: Sequence[Value],
        given: Sequence[Any],
        changed: Sequence[tuple[Buffer, Array]],
    ) -> None:
        self._given = given
        spans: dict[Memory, tuple[int, int]] = {}
        for buffer in (found for found in given if isinstance(found, Buffer)):
            start, end = (int(address) for address in buffer.span())
            low, high = spans.get(buffer.memory, (start, end))
            spans[buffer.memory] = min(low, start), max(high, end)
        # For each memory, the address at which its copy starts, and that copy.
        self._copies = {m: _copy_of(m, *span) for m, span in spans.items()}
        for buffer, values in changed:
            view = self._view(buffer)
            view.storage.scatter(view.offset, view.pattern, _stack(values), None)
        self.values = list(map(self._taken_in, declared, given))

    def _view(self, buffer: Buffer) -> View:
        (low, storage), bits = self._copies[buffer.memory], element_bits(buffer.dtype)
        offset = np.asarray((int(buffer.base) - low) * 8 // bits + int(buffer.offset))
        cells, lanes = storage.data.size * 8 // bits, buffer.memory.lanes
        if lanes:
            offset = offset + np.arange(lanes) * (cells // lanes)
        shape = tuple(map(int, buffer.shape))
        return View(storage, buffer.dtype, offset, shape, buffer.strides, True)

    def _taken_in(self, value: Value, found: Any) -> Any:
        if isinstance(found, Buffer):
            view, bits = self._view(found), element_bits(found.dtype)
            room = (found.bounds[1] - int(found.base)) * 8 // bits - int(found.offset)
            view.usage = Usage(view.storage.data.size * 8 // bits, view.offset + room)
            return view
        if kind_of(value) == "tensor":
            return View.of(_stack(found), found.ndim)
        return _stack(found)

    def digest(self) -> bytes:
        """Of all that the code can see."""
        digest = hashlib.sha256()
        storages: list[Storage] = []
        for value in self.values:
            if not isinstance(value, View):
                digest.update(f"{value.shape}".encode() + value.tobytes())
                continue
            if value.storage not in storages:
                storages.append(value.storage)
                digest.update(value.storage.data.data)
            end = value.usage and value.usage.end.tolist()
            form = value.offset.tolist(), value.shape, value.strides, end
            digest.update(f"{storages.index(value.storage)}{form}".encode())
        return digest.digest()

    def _buffers(self, after: Sequence[Any]) -> Iterator[tuple[Buffer, View, Usage]]:
        for buffer, view in zip(self._given, after, strict=True):
            if isinstance(buffer, Buffer):
                yield buffer, view, view.usage

    # `after` is `values`, or their equal, once the code has run.

    def announce_reads(
        self, m: Machine, op: Operation, after: Sequence[Any]
    ) -> list[tuple[Buffer, Array]]:
        """The parts for which the core gives other values than memory holds."""
        changed = []
        for buffer, view, usage in self._buffers(after):
            if not (usage.read and buffer.size):
                continue
            if not usage.reads_first and _written(buffer, usage).sum() >= buffer.size:
                continue
            part = buffer
            if _is_dense(buffer):
                low = max(usage.read[0] - int(view.offset.min()), 0)
                high = min(usage.read[1] - int(view.offset.max()), buffer.size)
                part = buffer.shaped((max(high - low, 0),), (1,), low)
            values = m.read(part, op, PIPE)
            if (
                m.scrambles
                and _stack(values).tobytes() != _stack(part.load()).tobytes()
            ):
                changed.append((part, values))
        return changed

    def write_back(self, m: Machine, op: Operation, after: Sequence[Any]) -> None:
        for buffer, view, usage in self._buffers(after):
            if not usage.is_written:
                continue
            if m.lanes and not buffer.memory.lanes:
                raise Diverged
            for part in _parts(buffer, _written(buffer, usage), int(view.offset.min())):
                own = self._view(part)
                values: Any = view.storage.gather(own.dtype, own.offset, own.pattern)
                m.write(part, Lanes(values) if m.lanes else values, op, PIPE)

    def given_out(
        self, value: Value, found: Any, after: Sequence[Any], lanes: int
    ) -> Any:
        if isinstance(found, View):
            shape = [_agreed(size) for size in found.shape]
            for buffer, view, usage in self._buffers(after):
                if usage is found.usage:
                    shift = _agreed(found.offset - view.offset)
                    return buffer.shaped(shape, found.strides, shift)
            if kind_of(value) == "memref":
                raise Fault("returns a buffer that ends with it")
            found = found.storage.gather(found.dtype, found.offset, found.pattern)
        found = np.asarray(found)
        if found.ndim > len(shape_of(value)):
            return Lanes(np.broadcast_to(found, (lanes, *found.shape[1:])))
        return found


def _copy_of(memory: Memory, low: int, high: int) -> tuple[int, Storage]:
    low = max(low, 0) // _ALIGNMENT * _ALIGNMENT
    width = -(-max(high - low, 0) // _ALIGNMENT) * _ALIGNMENT + _MARGIN
    data = np.full((memory.lanes or 1, width), POISON, np.uint8)
    present = memory.data[..., low : low + width]
    data[:, : present.shape[-1]] = present
    return low, Storage(data.reshape(-1), packed=True)


def _stack(values: Any) -> Array:
    return values.stack if type(values) is Lanes else np.asarray(values)


def _agreed(number: Any) -> int:
    return int(Lanes(number) if np.ndim(number) else number)


def _is_dense(buffer: Buffer) -> bool:
    axes = enumerate(zip(buffer.shape, buffer.strides, strict=True))
    return all(n == 1 or s == math.prod(buffer.shape[a + 1 :]) for a, (n, s) in axes)


def _written(buffer: Buffer, usage: Usage) -> Array:
    """For each element of the memory's copy. Blocks in lockstep must agree on it."""
    rows = usage.written.data.view(bool).reshape(buffer.memory.lanes or 1, -1)
    if len(rows) > 1 and (rows != rows[0]).any():
        raise Diverged(rows.sum(1) if np.ptp(rows.sum(1)) else None)
    return np.asarray(rows[0])


def _parts(buffer: Buffer, written: Array, origin: int) -> Iterator[Buffer]:
    """Views of just the written elements; one, if their runs are alike and regular."""
    edges = np.flatnonzero(np.diff(written, prepend=False, append=False)) - origin
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    steps = np.diff(starts)
    if steps.size and not np.ptp(steps) and not np.ptp(lengths):
        shape = starts.size, int(lengths[0])
        yield buffer.shaped(shape, (int(steps[0]), 1), int(starts[0]))
        return
    for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
        yield buffer.shaped((length,), (1,), start)
