"""The functions without a body that Triton's adapter calls, and the ops they become."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from opscope.interpret._machine import Machine
from opscope.interpret._memory import Buffer
from opscope.interpret._numbers import scan, sort
from opscope.interpret._registry import BUILDERS, Step, ignore, runs, unsupported
from opscope.interpret.dialects._arith import applying
from opscope.interpret.dialects._hfusion import gather
from opscope.mlir.ir import Operation
from opscope.tensors import Array

ignore("llvm.intr.assume")

# After ``__hmf_``, and before a suffix for the type.
_TYPE_SUFFIX = r"(?:f|Dh|Db|_fp32|_fp16|_i32)?"
_MATH_OPS = {
    "fabs": "math.absf",
    "ilogb": "mathExt.ilogb",
    "ldexp": "mathExt.ldexp",
    "pow": "math.powf",
    "powi": "math.ipowi",
    "rint": "math.roundeven",
}
_MATH = {
    "recip": lambda x: 1 / x.astype(np.float64),
    "relu": lambda x: np.maximum(x, 0),
}


def _on_values(function: Callable[..., Any]) -> Step:
    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        values = function(*[m.read(operand, op) for operand in operands])
        return m.round(values, op.result.type)

    return step


def _scanning(ufunc: np.ufunc) -> Step:
    return _on_values(lambda x, axis, back: scan(ufunc, x, (int(axis),), bool(back)))


def _elements(
    buffer: Buffer, offsets: Array, wanted: Any
) -> Iterator[tuple[Any, Buffer]]:
    """One by one, so that only these count as touched."""
    for at in map(tuple, np.argwhere(np.broadcast_to(wanted, offsets.shape))):
        yield at, buffer.shaped((), (), int(offsets[at]))


def _load(
    m: Machine, op: Operation, source: Buffer, *where: Any, other: Any = 0
) -> Array:
    values = np.array(np.broadcast_to(other, where[0].shape), source.dtype)
    for at, element in _elements(source, *where):
        values[at] = m.read(element, op, "MTE2")
    return values


def _store(m: Machine, op: Operation, target: Buffer, *where: Any, values: Any) -> None:
    for at, element in _elements(target, *where):
        m.write(element, values[at], op, "MTE3")


def _along(
    index: Array, bound: Any, axis: Any, *bounds: Sequence[Any]
) -> tuple[Array, Array]:
    """The offsets of a tile whose `index` replaces one axis, and which are in range."""
    offsets, wanted = np.zeros(index.shape, np.int64), (index >= 0) & (index < bound)
    axes = zip(np.indices(index.shape, sparse=True), *bounds, strict=True)
    for number, (own, stride, end, start) in enumerate(axes):
        wanted &= start + own < end
        offsets += int(stride) * (index if number == axis else start + own)
    return offsets, wanted


def _thirds(numbers: Sequence[Any], rank: int) -> list[Sequence[Any]]:
    return [numbers[n * rank : (n + 1) * rank] for n in range(3)]


def _gather_out(m: Machine, op: Operation, source: Buffer, *operands: Any) -> Any:
    index, bound, axis, *rest = (m.read(operand, op) for operand in operands)
    strides, ends, starts = _thirds(rest, index.ndim)
    offsets, wanted = _along(index, bound, axis, strides, ends, starts)
    offsets += int(strides[int(axis)]) * int(starts[int(axis)])
    other = rest[-1] if len(rest) > 3 * index.ndim else 0
    return _load(m, op, source, offsets, wanted, other=other)


@runs("hfusion.gatherT")
def _gather_into(m: Machine, op: Operation, source: Buffer, *operands: Any) -> Any:
    index, target, *rest = operands
    return _gather_out(m, op, source, index, *rest, target)


@runs("hfusion.scatterT", "hivm.hir.scatterT")
def _scatter_out(m: Machine, op: Operation, target: Buffer, *operands: Any) -> None:
    values, index, bound, axis, *rest = (m.read(operand, op) for operand in operands)
    strides, ends, starts = _thirds(rest, index.ndim)
    offsets, wanted = _along(index, bound, axis, strides, ends, starts)
    offsets += int(strides[int(axis)]) * int(starts[int(axis)])
    _store(m, op, target, offsets, wanted, values=values)


@runs("hfusion.index_put", "hivm.hir.index_put")
def _index_put(m: Machine, op: Operation, target: Buffer, *operands: Any) -> None:
    index, values, axis, bound, *rest = (m.read(operand, op) for operand in operands)
    ends, starts, strides = _thirds(rest, values.ndim)
    laid = index.reshape([-1 if n == axis else 1 for n in range(values.ndim)])
    index = np.broadcast_to(laid, values.shape)
    where = _along(index, bound, axis, strides, ends, starts)
    _store(m, op, target, *where, values=values)


def _indirect_load(m: Machine, op: Operation, source: Buffer, *operands: Any) -> Any:
    offsets, mask, other = [*(m.read(x, op) for x in operands), True, 0][:3]
    return _load(m, op, source, offsets, mask, other=other if operands[2:] else 0)


def _indirect_store(m: Machine, op: Operation, target: Buffer, *operands: Any) -> None:
    offsets, values, mask = [*(m.read(x, op) for x in operands), True][:3]
    _store(m, op, target, offsets, mask, values=values)


# After ``triton_``. The adapter numbers the functions of one kind.
_FUNCTIONS: dict[str, Step] = {
    "_gather_out_to_ub": _gather_out,
    "assert": lambda *_: (),
    "cumprod": _scanning(np.multiply),
    "cumsum": _scanning(np.add),
    "flip": _on_values(lambda x, axis: np.flip(x, int(axis))),
    "gather": _on_values(lambda x, index, axis: gather(x, index, int(axis))),
    "index_put": _index_put,
    "indirect_load": _indirect_load,
    "indirect_store": _indirect_store,
    "print": lambda *_: (),
    "scatter_ub_to_out": _scatter_out,
    "sort": _on_values(lambda x, axis, down: sort(x, int(axis), bool(down))[0]),
}


def library_step(op: Operation, name: str) -> Step | None:
    """None unless the function that `op` calls is one of the adapter's."""
    if found := re.fullmatch(r"triton_(\w+?)(?:_\d+)?", name):
        return _FUNCTIONS.get(found[1])
    if not name.startswith("__hmf_"):
        return None
    # The shortest name that is known: ``erf`` is not ``er`` for floats.
    for end in range(len("__hmf_"), len(name) + 1):
        stem = name[len("__hmf_") : end]
        if re.fullmatch(_TYPE_SUFFIX, name[end:]):
            if stem in _MATH:
                return applying(_MATH[stem])
            if builder := BUILDERS.get(_MATH_OPS.get(stem, f"math.{stem}")):
                return builder(op)
    raise unsupported(op, f"of @{name}")
