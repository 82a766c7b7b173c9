"""How linalg, tensor, arith and math ops read their operands.

In the generic form every structured op has a body, so named ops need no list: for all
of them, the indexing map is the index program.
"""

from collections.abc import Iterable, Sequence

from opscope.mlir.ir import AffineMap, Operation, ShapedType, Value
from opscope.tools.fusion._access import (
    GATHERS,
    MOVES,
    REDUCES,
    RESHAPES,
    UNKNOWN,
    Access,
    Emit,
    Matmul,
    Opaque,
    Pointwise,
    Read,
    constant,
    element_of,
    is_tensor,
    scalar_text,
    shape_of,
    splat,
)
from opscope.tools.fusion._arith import spell_scalar_op
from opscope.tools.fusion._index import Index, affine_text, identity, unit_reshape_index

SHAPE_QUERIES = frozenset({"tensor.dim", "tensor.rank", "shape.shape_of"})

_MATMULS = frozenset(
    f"linalg.{name}"
    for name in (
        "batch_matmul",
        "batch_matmul_transpose_a",
        "batch_matmul_transpose_b",
        "batch_matvec",
        "batch_reduce_matmul",
        "batch_vecmat",
        "contract",
        "matmul",
        "matmul_transpose_a",
        "matmul_transpose_b",
        "matmul_unsigned",
        "matvec",
        "quantized_batch_matmul",
        "quantized_matmul",
        "vecmat",
    )
)
# Structured ops that carry no maps, and read every operand at the result's coordinate.
_ALIGNED = frozenset(
    {
        *(f"linalg.{name}" for name in ("map", "fill", "copy", "select")),
        *(f"linalg.{name}" for name in ("add", "sub", "mul", "div", "div_unsigned")),
        *(f"linalg.{name}" for name in ("max", "min", "powf", "abs", "negf", "square")),
        *(f"linalg.{name}" for name in ("exp", "log", "sqrt", "rsqrt", "reciprocal")),
        *(f"linalg.{name}" for name in ("ceil", "floor", "round", "tanh", "erf")),
        *(f"linalg.elemwise_{arity}" for arity in ("unary", "binary")),
        *(f"hfusion.elemwise_{arity}" for arity in ("unary", "binary")),
        *(f"hfusion.{name}" for name in ("cast", "bitcast", "compare", "select")),
    }
)
_RESHAPES = frozenset(
    {
        "tensor.cast",
        "tensor.collapse_shape",
        "tensor.expand_shape",
        "torch_c.from_builtin_tensor",
        "torch_c.to_builtin_tensor",
    }
)
_OPAQUE = {
    "func.call": Opaque("this model does not look inside calls"),
    "linalg.pack": MOVES,
    "linalg.reduce": REDUCES,
    "linalg.softmax": REDUCES,
    "linalg.unpack": MOVES,
    "hfusion.reduce_with_index": REDUCES,
    "tensor.concat": MOVES,
    "tensor.extract": GATHERS,
    "tensor.extract_slice": MOVES,
    "tensor.gather": GATHERS,
    "tensor.insert_slice": MOVES,
    "tensor.pad": MOVES,
    "tensor.reshape": RESHAPES,
}


def is_matmul(op: Operation) -> bool:
    return op.name in _MATMULS or (op.name == "linalg.generic" and _contracts(op))


def linalg_access(op: Operation, result: Value) -> Access:
    if op.name in _OPAQUE or not is_tensor(result):
        return _OPAQUE.get(op.name, UNKNOWN)
    if is_matmul(op):
        return Matmul(result)
    if op.name == "arith.constant":
        return splat(op.attributes["value"])
    if op.name == "tensor.splat":
        return constant(scalar_text(op.operands[0]), op.operands[0])
    if op.name in _RESHAPES:
        return _reshape(op)
    if op.dialect in ("arith", "math") and len(op.results) == 1:
        return _on_whole_tensors(op)
    if op.dialect in ("linalg", "hfusion") and op.regions:
        if any(kind != "parallel" for kind in _iterators(op)):
            return REDUCES
        return _structured(op, result)
    return UNKNOWN


def _iterators(op: Operation) -> list[str]:
    return [kind.body for kind in op.attributes.get("iterator_types", ())]


def _contracts(op: Operation) -> bool:
    """A sum of products of two operands, one of which has an axis the other lacks."""
    maps: Sequence[AffineMap] = op.attributes["indexing_maps"]
    inputs, outputs = op.operand_groups()
    summed = {d for d, kind in enumerate(_iterators(op)) if kind == "reduction"}
    if len(outputs) != 1 or not summed:
        return False
    total = op.body.operations[-1].operands[0].owner
    if not isinstance(total, Operation) or total.name not in (
        "arith.addf",
        "arith.addi",
    ):
        return False
    terms = [value for value in total.operands if value is not op.body.arguments[-1]]
    if len(terms) != 1:
        return False
    ops, arguments = _slice(op, terms[0])
    # A window such as d0 + d1 makes it a convolution.
    plain = all(e.right is None for m in maps for e in m.results)
    used = [set(maps[a.index].positions) for a in arguments if a.index < len(inputs)]
    free = {frozenset(dims - summed - {None}) for dims in used if dims & summed}
    multiplies = any(inner.name in ("arith.mulf", "arith.muli") for inner in ops)
    return plain and multiplies and len(free) > 1


def _reshape(op: Operation) -> Access:
    source, result = shape_of(op.operands[0]), shape_of(op.result)
    same_rank = len(source) == len(result)
    index = identity(len(result)) if same_rank else unit_reshape_index(source, result)
    return RESHAPES if index is None else Pointwise((Read(op.operands[0], index),))


def _on_whole_tensors(op: Operation) -> Access:
    tensors = [value for value in op.operands if is_tensor(value)]

    def body(registers: Sequence[str], _: Sequence[str], emit: Emit) -> str:
        held = dict(zip(tensors, registers, strict=True))
        texts = [held.get(value) or scalar_text(value) for value in op.operands]
        return emit(spell_scalar_op(op, texts), element_of(op.result))

    same = identity(len(shape_of(op.result)))
    scalars = tuple(value for value in op.operands if not is_tensor(value))
    return Pointwise(tuple(Read(value, same) for value in tensors), body, scalars)


def _structured(op: Operation, result: Value) -> Access:
    found = _indices(op, result)
    if isinstance(found, Opaque):
        return found
    loops, indices = found
    yielded = op.body.operations[-1].operands[result.index]
    ops, arguments = _slice(op, yielded)
    used = [value for inner in ops for value in inner.operands]
    if any(isinstance(value.type, ShapedType) for value in used):
        return GATHERS
    if any(inner.regions or len(inner.results) != 1 for inner in ops):
        return UNKNOWN
    # An operand that the body never uses, as `outs` usually is, is not read.
    tensors = [a for a in arguments if is_tensor(op.operands[a.index])]
    passed = {a: op.operands[a.index] for a in arguments if a not in tensors}
    if any(isinstance(value.type, ShapedType) for value in passed.values()):
        return Opaque("it reads a buffer, whose contents this model does not follow")
    reads = tuple(Read(op.operands[a.index], indices[a.index]) for a in tensors)
    if yielded in tensors:
        return Pointwise(reads)

    def body(registers: Sequence[str], at: Sequence[str], emit: Emit) -> str:
        held = dict(zip(tensors, registers, strict=True))

        def text(value: Value) -> str:
            return held.get(value) or scalar_text(passed.get(value, value))

        for inner in ops:
            if inner.name == "linalg.index":
                held[inner.result] = loops[inner.attributes["dim"]].format(*at)
            elif inner.name != "arith.constant":
                spelled = spell_scalar_op(inner, [text(v) for v in inner.operands])
                held[inner.result] = emit(spelled, element_of(inner.result))
        return text(yielded)

    inside = {*arguments, *(inner.result for inner in ops)}
    outside = [value for value in (*used, yielded) if value not in inside]
    return Pointwise(reads, body, (*passed.values(), *outside))


def _indices(op: Operation, result: Value) -> tuple[Index, list[Index]] | Opaque:
    """The loop variables and each operand's index, in the coordinates of `result`."""
    shape = shape_of(result)
    same = identity(len(shape))
    if op.name == "linalg.broadcast":
        added = op.attributes["dimensions"]
        return same, [tuple(c for d, c in enumerate(same) if d not in added), same]
    if op.name == "linalg.transpose":
        order = op.attributes["permutation"]
        return same, [tuple(same[order.index(d)] for d in range(len(same))), same]
    if op.name in _ALIGNED:
        return same, [same if shape_of(value) else () for value in op.operands]
    maps: Sequence[AffineMap] | None = op.attributes.get("indexing_maps")
    if maps is None or op.name not in ("linalg.generic", "linalg.elementwise"):
        return REDUCES if "conv" in op.name or "pool" in op.name else UNKNOWN
    written = maps[len(maps) - len(op.results) + result.index]
    axes = {d: axis for axis, d in enumerate(written.positions) if d is not None}
    others = [s for s, d in zip(shape, written.positions, strict=True) if d is None]
    if len(axes) != written.dims or len(axes) + others.count(1) != len(shape):
        return MOVES
    loops = tuple(same[axes[d]] for d in range(written.dims))
    indices = [tuple(affine_text(e, loops, ()) for e in m.results) for m in maps]
    return loops, [
        same if _is_aligned(index, value, result) else index
        for index, value in zip(indices, op.operands, strict=True)
    ]


def _is_aligned(index: Index, operand: Value, result: Value) -> bool:
    """On an axis of size 1, every way to write the index means 0."""
    source, shape = shape_of(operand), shape_of(result)
    return len(source) == len(shape) and all(
        index[axis] == coordinate or source[axis] == shape[axis] == 1
        for axis, coordinate in enumerate(identity(len(shape)))
    )


def _slice(op: Operation, value: Value) -> tuple[list[Operation], list[Value]]:
    """The ops and the arguments of the body that `value` is computed from."""
    needed = {value}
    ops = []
    for inner in reversed(op.body.operations):
        if needed.intersection(inner.results):
            ops.append(inner)
            needed.update(_operands(inner.walk()))
    return ops[::-1], [argument for argument in op.body.arguments if argument in needed]


def _operands(ops: Iterable[Operation]) -> Iterable[Value]:
    return (value for op in ops for value in op.operands)
