"""Calls the entry of any stage on the user's inputs, and finds its outputs.

The entry's signature changes along the pipeline: scheduling appends output buffers and
tiling data, bufferisation turns results into arguments, and a mixed kernel is split.
"""

import itertools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opscope.base import UnsupportedError
from opscope.interpret import Buffer
from opscope.mlir.ir import DialectType, Operation, ScalarType, ShapedType, Type
from opscope.simulate._host import Host, parts_of
from opscope.simulate._pointers import storage_name
from opscope.simulate._signature import (
    GRID_ARGUMENTS,
    RUNTIME_ROLES,
    Output,
    Signature,
    argument_attributes,
    is_memref,
    role_of,
    word,
)
from opscope.tensors import Array, dtype_of

# For a workspace or a lock whose size no function tells.
_DEFAULT_SCRATCH_ELEMENTS = 1 << 20
_INT64 = np.dtype(np.int64)


def conform(values: Array, shape: Sequence[int | None] | None, dtype: Any) -> Array:
    """The same data as a later stage types it: signless, bool as i8, axes merged."""
    if values.dtype != dtype:
        values = values != 0 if dtype.kind == "b" else values.astype(dtype)
    if shape is None or len(shape) == values.ndim:
        return values
    sizes = [-1 if size is None else size for size in shape]
    if sizes.count(-1) > 1 or (-1 not in sizes and math.prod(sizes) != values.size):
        return values
    return values.reshape(sizes)


class EntryCall:
    """One call of a stage's entry. After a fault, `outputs` tells how far it came."""

    def __init__(self, host: Host, signature: Signature, inputs: Sequence[Array]):
        self._host = host
        self._signature = signature
        self._inputs = inputs
        self._module = host.program.module
        self._returned: list[Any] = []
        self._by_index: dict[int, Any] = {}
        # The user's arguments, as the kernel got them.
        self.given: list[Any] = []
        self.lengths: dict[int, int] = {}  # of the inputs that were shortened

    def run(self) -> None:
        name = self._signature.entry
        parts = parts_of(self._module, name)
        keyed = {
            int(match[1]): function
            for other, function in self._module.functions.items()
            if (match := re.fullmatch(rf"{re.escape(name)}_(\d+)", other))
        }
        if not parts and not keyed:
            raise UnsupportedError(f"this stage has no function @{name}")
        function = parts[0] if parts else next(iter(keyed.values()))
        for part in parts:
            self._host.program.prepare(part)
        arguments, spare = self._arguments(function)
        key = self._tile(function, arguments)
        if not parts:  # one kernel per tiling key, and no host function to choose
            if len(keyed) > 1 and key not in keyed:
                raise UnsupportedError(f"no kernel has the tiling key {key}")
            parts = [keyed.get(key, function)]
        grid = self._signature.triton and self._host.chip.conditions.launch.grid
        if grid and spare in (GRID_ARGUMENTS, GRID_ARGUMENTS // 2):
            points = itertools.product(*map(range, grid)) if spare > 3 else [()]
            lists = [[*arguments[:-spare], *map(np.int32, grid + p)] for p in points]
            self._returned = self._host.launch(parts, lists)
        elif spare:
            raise UnsupportedError(
                f"@{name} takes {spare} arguments of unknown meaning"
            )
        elif len(parts) > 1:
            self._returned = self._host.launch(parts, [arguments])
        else:
            self._returned = self._host.call(parts[0], arguments)

    def _arguments(self, function: Operation) -> tuple[list[Any], int]:
        """The values for all arguments, and how many of them have none yet."""
        arguments: list[Any] = []
        pointers = self._host.chip.conditions.pointers
        spare, supplied, count = 0, [], len(self._signature.parameters)
        for index, argument in enumerate(function.body.arguments):
            role, value = role_of(function, index), None
            result = argument_attributes(function, index).get("hacc.output_idx")
            if role in RUNTIME_ROLES:
                supplied.append(index)
            elif len(self.given) < count and len(self.given) in pointers:
                value = self._point(argument.type.dtype)
            elif len(self.given) < count:
                value = self._input(len(self.given), argument.type, role == "output")
                self.given.append(value)
            elif result:
                value = self._output(int(result.body), argument.type)
            else:
                spare += 1
            if result:
                self._by_index[int(result.body)] = value
            arguments.append(value)
        if len(self.given) < count:
            raise UnsupportedError(
                "this stage's entry takes fewer inputs than the first"
            )
        for index, values in enumerate(self._inputs[count:], count):
            if index in pointers:
                self._point(values.dtype)
            else:
                self.given.append(self._place(index, f"GM input {index}", values))
                self._host.chip.addressed[index] = self.given[-1].memory
        for index in supplied:
            arguments[index] = self._supply(function, index, arguments)
        return arguments, spare

    def _point(self, dtype: np.dtype[Any]) -> Buffer:
        """The next input is a whole storage; the kernel's argument starts within it."""
        chip, index = self._host.chip, len(self.given)
        values, pointer = self._inputs[index], chip.conditions.pointers[index]
        if pointer.storage not in chip.storages:
            name = storage_name(chip.conditions.pointers, pointer.storage)
            chip.storages[pointer.storage] = self._place(index, name, values).memory
        memory, start = chip.storages[pointer.storage], pointer.offset * pointer.size
        self.given.append(Buffer.at(memory, 0, values.shape, values.dtype))
        count = max(memory.size - start, 0) // dtype.itemsize
        return Buffer(memory, dtype, (count,), (1,), (0, memory.size), start)

    def _input(self, index: int, kind: Type, is_output: bool) -> Any:
        values = np.asarray(self._inputs[index])
        if isinstance(kind, DialectType):
            return values.item()
        shape = kind.shape if isinstance(kind, ShapedType) else ()
        values = conform(values, shape, kind.dtype)
        if shape is not None and (
            len(shape) != values.ndim
            or any(n not in (None, m) for n, m in zip(shape, values.shape, strict=True))
        ):
            raise UnsupportedError(f"input {index} is {list(values.shape)}, not {kind}")
        if not is_memref(kind) and not is_output:
            return self._host.round(values, kind)
        for earlier, buffer in zip(self._inputs, self.given, strict=False):
            if earlier is self._inputs[index] and isinstance(buffer, Buffer):
                return Buffer.at(buffer.memory, 0, values.shape, values.dtype)
        position = self._signature.parameters[index].position
        return self._place(
            index, f"GM argument {position}", self._host.round(values, kind)
        )

    def _place(self, index: int, name: str, values: Array) -> Buffer:
        buffer = self._host.allocate(name, values.shape, values.dtype, shared=True)
        buffer.store(values)
        memory = buffer.memory
        memory.given = True
        if index in self._host.chip.conditions.guessed:
            memory.pattern = memory.data.copy() if values.size else np.zeros(8, "u1")
        return buffer

    def _output(self, index: int, kind: Type) -> Buffer:
        assert isinstance(kind, ShapedType)
        shape: Sequence[int | None] = kind.shape or ()
        if None in shape:
            known = self._signature.outputs or ()
            if index >= len(known):
                raise UnsupportedError(f"the size of output {index} is not known")
            blank = np.broadcast_to(np.zeros((), kind.dtype), known[index].shape)
            shape = conform(blank, shape, kind.dtype).shape
        sizes = [size or 0 for size in shape]
        name = f"GM output {index}"
        buffer = self._host.allocate(name, sizes, kind.dtype, shared=True)
        buffer.memory.cleared = True
        return buffer

    def _supply(self, function: Operation, index: int, arguments: list[Any]) -> Any:
        kind, role = function.body.arguments[index].type, role_of(function, index)
        if isinstance(kind, ScalarType):
            return np.zeros((), kind.dtype)
        if not isinstance(kind, ShapedType):
            return self._host.allocate(role, (), _INT64, shared=True)
        size = _DEFAULT_SCRATCH_ELEMENTS
        helper = self._helper(function, "infer_workspace_shape_function")
        if role == "workspace" and helper and None in (kind.shape or ()):
            size = int(self._call_helper(helper, function, arguments)[0])
            if self._signature.triton:
                size *= self._host.chip.conditions.launch.programs
        shape = [size if n is None else n for n in kind.shape or ()]
        return self._host.allocate(role, shape, kind.dtype, shared=True)

    def _helper(self, function: Operation, kind: str) -> Operation | None:
        """The host function that the entry, or one of its kernels, names."""
        for reached in self._host.program.reachable(function):
            if helper := self._named(reached, kind):
                return helper
        return self._module.functions.get(f"{self._signature.entry}_{kind}")

    def _named(self, function: Operation, kind: str) -> Operation | None:
        return self._module.functions.get(word(function, f"hacc.{kind}").strip('@"'))

    def _call_helper(
        self, helper: Operation, function: Operation, arguments: Sequence[Any]
    ) -> list[Any]:
        """A helper takes the entry's data, and its tiling struct if there is one."""
        skipped = ("ffts_base_address", "sync_block_lock", "workspace")
        chosen = self._handed_on(helper, function) or range(len(arguments))
        passed = [arguments[i] for i in chosen if role_of(function, i) not in skipped]
        return self._host.call(helper, passed[: len(helper.body.arguments)])

    def _handed_on(self, helper: Operation, function: Operation) -> list[int]:
        """A kernel's helper takes that kernel's arguments, which may be fewer."""
        own = function.body.arguments
        wanted, shapes = (
            [getattr(argument.type, "shape", ()) for argument in arguments]
            for arguments in (helper.body.arguments, own)
        )
        if wanted == shapes[: len(wanted)]:
            return []
        for op in function.walk():
            symbol = op.attributes.get("callee")
            callee = self._module.functions.get(symbol.name) if symbol else None
            if callee and self._named(callee, "tiling_function") is helper:
                data = op.operands[: len(helper.body.arguments)]
                return [v.index for v in data] if set(data) <= set(own) else []
        return []

    def _tile(self, function: Operation, arguments: list[Any]) -> int:
        """Fill in the tiling arguments, and return the tiling key."""
        roles = [role_of(function, index) for index in range(len(arguments))]
        tiling = [i for i, role in enumerate(roles) if role.startswith("tiling")]
        if not tiling:
            return 0
        helper = self._helper(function, "tiling_function")
        if helper is None:
            raise UnsupportedError("the entry takes tiling data that nothing computes")
        if roles.count("tiling_key") > 1:  # each kernel gets its own when it is called
            for index in tiling:
                arguments[index] = None
            return 0
        values = self._call_helper(helper, function, arguments)
        for index, value in zip(tiling, values, strict=False):
            arguments[index] = value
        if "tiling_key" not in roles:
            return 0
        return int(self._host.read(arguments[roles.index("tiling_key")], helper))

    def shorten(self, indices: Iterable[int]) -> None:
        """Cut these flat inputs to the elements that the kernel has needed."""
        for index in indices:
            memory, dtype = self.given[index].memory, self.given[index].dtype
            count = self.lengths[index] = int(-(-memory.reach // dtype.itemsize))
            self.given[index] = Buffer.at(memory, 0, (count,), dtype)

    def discover(self) -> Signature:
        """The signature with its outputs: the results, then the buffers written."""
        returned = [
            v if isinstance(v, Buffer) else np.asarray(v) for v in self._results()
        ]
        outputs = [Output(value.shape, value.dtype) for value in returned]
        held: dict[object, int] = {}
        for index, value in enumerate(self.given):
            own = self._signature.parameters[index : index + 1]
            is_output = any(p.is_output for p in own)
            if (is_output or _was_written(value)) and all(p.is_buffer for p in own):
                # A storage is one output, however many arguments point into it.
                key = value.memory if self._host.chip.storages else index
                held[key] = index if is_output else held.get(key, index)
        for index in held.values():
            outputs.append(
                Output(self.given[index].shape, self.given[index].dtype, index)
            )
        return replace(self._signature, outputs=tuple(outputs))

    def _results(self) -> list[Any]:
        appended = [
            value
            for _, value in sorted(self._by_index.items())
            if not any(value is given for given in self.given)
        ]
        return self._returned or appended

    def _holds(self, index: int) -> bool:
        """Whether the result is in its argument, as it is once it is not returned."""
        held = self._by_index.get(index)
        is_returned = isinstance(held, Buffer) and any(
            (value.size, value.dtype) == (held.size, held.dtype)
            for value in self._returned
        )
        return held is not None and (_was_written(held) or not is_returned)

    def outputs(self, expected: Sequence[Output]) -> list[Any]:
        """Each output as a buffer or an array; None if the run did not get to it."""
        count = sum(output.parameter is None for output in expected)
        returned = iter(self._returned)
        spare = [value for value in self.given if _was_written(value)]
        passed = dict(enumerate(self._signature.passed_through))
        found = []
        for index, output in enumerate(expected):
            if output.parameter is not None:
                found.append(self.given[output.parameter])
            elif self._holds(index) and len(self._returned) < count:
                found.append(self._by_index[index])
            elif len(self._returned) < count and passed.get(index) is not None:
                found.append(self.given[passed[index] or 0])
            elif (value := next(returned, None)) is not None:
                found.append(value)
            else:  # a result that was dropped for being one of the arguments
                fitting = (v for v in spare if v.shape == output.shape)
                found.append(next(fitting, None))
        return found


def _was_written(value: Any) -> bool:
    return isinstance(value, Buffer) and not value.memory.shadow.is_blank


def as_expected(value: Any, output: Output) -> Array:
    if value is None:
        blank = np.nan if dtype_of(output.dtype).is_float else 0
        return np.full(output.shape, blank, output.dtype)
    values = value.load() if isinstance(value, Buffer) else np.asarray(value)
    return np.array(conform(values, output.shape, output.dtype), order="C")
