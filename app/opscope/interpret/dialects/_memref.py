"""The memref dialect, and the other ops that address memory one element at a time."""

from dataclasses import replace
from typing import Any

from opscope.interpret._lanes import as_array, as_offset
from opscope.interpret._machine import Machine
from opscope.interpret._memory import Buffer, byte_size, dense_strides
from opscope.interpret._registry import (
    Step,
    builds,
    groups,
    ignore,
    keyword,
    mixed,
    runs,
    unsupported,
)
from opscope.interpret.dialects._control import apply_map
from opscope.interpret.dialects._tensor import extract
from opscope.interpret.dialects._views import (
    Window,
    collapse,
    declared_shape,
    kept_axes,
    shaped,
)
from opscope.mlir.ir import Operation, StridedLayout, Value

_COUPLED = "hivm.tightly_coupled_buffer"

ignore("memref.dealloc", "memref.assume_alignment")


def space_of(value: Value) -> str:
    """Such as ``ub`` or ``gm``; empty until the compiler has decided."""
    return str(getattr(getattr(value.type, "space", None), "body", ""))


def copy_pipe(op: Operation) -> str:
    """The pipe that copies an op's first operand to its second."""
    source, target = map(space_of, op.operands[:2])
    if source == target == "ub":
        return "V"
    return {"gm": "MTE2", "ub": "MTE3", "cc": "FIX"}.get(source, "S")


def dense_size(op: Operation, sizes: list[Any]) -> tuple[tuple[int, ...], list[int]]:
    """The shape of an allocation, and its strides if its type spells them out."""
    shape = mixed(declared_shape(op.result), sizes)
    layout, strides = shaped(op.result).layout, list(dense_strides(shape))
    if isinstance(layout, StridedLayout):
        strides = [s or d for s, d in zip(layout.strides, strides, strict=True)]
    elif layout is not None:
        raise unsupported(op, "with an affine layout")
    return shape, strides


def extent(shape: tuple[int, ...], strides: list[int]) -> int:
    """How many elements a strided buffer spans."""
    reaches = [size * stride for size, stride in zip(shape, strides, strict=True)]
    return min(shape) if min(shape, default=1) <= 0 else max(reaches, default=1)


def coupling_of(op: Operation) -> int | None:
    """The number by which a cube core and its vector cores know the same buffer."""
    if space_of(op.result) not in ("ub", "cbuf") or not op.parent:
        return None
    for block in (block for region in op.parent.regions for block in region.blocks):
        for mark in block.operations:
            if _COUPLED in mark.attributes and op.result in mark.operands:
                return int(keyword(mark, _COUPLED))
    return None


@builds("memref.alloc", "memref.alloca")
def _alloc(op: Operation) -> Step:
    space, dtype, coupling = space_of(op.result), op.result.type.dtype, coupling_of(op)
    name = f"{space.upper() or 'local'} buffer"

    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        shape, strides = dense_size(op, groups(op, operands)[0])
        size = [extent(shape, strides)]
        if coupling is not None and (
            memory := m.allocate_coupled(space, byte_size(size, dtype), coupling)
        ):
            return Buffer.at(memory, 0, size, dtype).shaped(shape, strides)
        flat = m.allocate(name, size, dtype, shared=space == "gm")
        return flat.shaped(shape, strides)

    return step


@runs("memref_ext.alloc_workspace")
def _alloc_workspace(m: Machine, op: Operation, *operands: Any) -> Any:
    _, sizes, offsets = groups(op, operands)
    shape, dtype = mixed(declared_shape(op.result), sizes), op.result.type.dtype
    offset = int(offsets[current_copy(m, op, len(offsets))]) if offsets else None
    raw = m.workspace(op, byte_size(shape, dtype), offset)
    return replace(raw, dtype=dtype, shape=shape, strides=dense_strides(shape))


def current_copy(m: Machine, op: Operation, copies: int) -> int:
    """Which copy of a multi-buffered allocation this iteration uses."""
    if copies == 1:
        return 0
    count = 0
    for loop, counter in m.loops:
        if loop.name != "scf.for":
            raise unsupported(op, f"with several addresses in {loop.name}")
        start, stop, step = (as_offset(m.values[v]) for v in loop.operands[:3])
        count = count * -int((start - stop) // step) + int((counter - start) // step)
    return count % copies


@runs("memref.get_global")
def _get_global(m: Machine, op: Operation) -> Any:
    name = op.attributes["name"].name
    definition = m.program.module.symbols[name].attributes
    if not definition.get("constant"):
        raise unsupported(op, "of a variable")
    values = definition["initial_value"].array
    buffer = m.allocate(f"@{name}", values.shape, values.dtype, shared=False)
    buffer.store(values)  # it is there before the kernel starts
    buffer.memory.given = True
    return buffer


@builds("memref.subview")
def _subview(op: Operation) -> Step:
    kept = kept_axes(op, op.result)
    layout = shaped(op.result).layout
    declared = layout.strides if isinstance(layout, StridedLayout) else ()

    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        part = Window.of(op, operands).of_buffer(operands[0], kept)
        if len(kept) == operands[0].ndim or not declared:
            return part
        # Only the type tells which of several axes of length 1 were dropped.
        strides = [d or s for d, s in zip(declared, part.strides, strict=True)]
        return part.shaped(part.shape, strides)

    return step


@runs("memref.reinterpret_cast")
def _reinterpret_cast(m: Machine, op: Operation, *operands: Any) -> Any:
    (offset,), sizes, strides = Window.of(op, operands)
    return operands[0].shaped(sizes, strides, offset - operands[0].offset)


@runs("memref.view")
def _view(m: Machine, op: Operation, source: Buffer, shift: Any, *sizes: Any) -> Any:
    shape = mixed(declared_shape(op.result), sizes)
    base = source.base + source.offset + as_offset(shift)
    dtype = op.result.type.dtype
    return Buffer(
        source.memory, dtype, shape, dense_strides(shape), source.bounds, base
    )


@runs("memref.collapse_shape")
def _collapse_shape(m: Machine, op: Operation, source: Buffer) -> Any:
    return collapse(op, source)


@runs("memref.transpose")
def _transpose(m: Machine, op: Operation, source: Buffer) -> Any:
    axes = op.attributes["permutation"].positions
    return source.shaped(
        [source.shape[a] for a in axes], [source.strides[a] for a in axes]
    )


@runs("memref.extract_strided_metadata")
def _metadata(m: Machine, op: Operation, source: Buffer) -> Any:
    numbers = (source.offset, *source.shape, *source.strides)
    return source.shaped((), (), -source.offset), *map(as_array, numbers)


@runs("memref.extract_aligned_pointer_as_index")
def _pointer(m: Machine, op: Operation, source: Buffer) -> Any:
    return as_array(m.address_of(source.memory) + source.base)


@runs("memref.copy")
def _copy(m: Machine, op: Operation, source: Buffer, target: Buffer) -> None:
    pipe = copy_pipe(op)
    values = m.read(source, op, pipe)
    m.write(target.shaped(source.shape, target.strides), values, op, pipe)


runs("memref.load")(extract)


@runs("memref.store")
def _store(m: Machine, op: Operation, value: Any, target: Buffer, *at: Any) -> None:
    m.write(target.element(at), value, op)


@runs("affine.load")
def _affine_load(m: Machine, op: Operation, source: Buffer, *operands: Any) -> Any:
    return extract(m, op, source, *apply_map(op, operands))


@runs("affine.store")
def _affine_store(m: Machine, op: Operation, *operands: Any) -> None:
    _store(m, op, *operands[:2], *apply_map(op, operands[2:]))


# The compiler passes the tiling key through a bare pointer.
@runs("llvm.load")
def _llvm_load(m: Machine, op: Operation, pointer: Buffer) -> Any:
    return m.read(replace(pointer, dtype=op.result.type.dtype), op)


@runs("llvm.store")
def _llvm_store(m: Machine, op: Operation, value: Any, pointer: Buffer) -> None:
    m.write(replace(pointer, dtype=op.operands[0].type.dtype), value, op)
