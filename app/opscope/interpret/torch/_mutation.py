"""Ops that work in place, as a program exported without decompositions has them.

They write into their first operand, so that a store into a slice reaches the whole
tensor. In a function that has one, an op that makes a new tensor in PyTorch must
therefore make one here too, and not pass on its operand or a broadcast.
"""

import functools
import re
from collections.abc import Iterator

import numpy as np

from opscope.interpret.torch._numbers import Tensor, cast
from opscope.interpret.torch._table import TABLE, Family, name_of
from opscope.mlir import ir

_MARK = re.compile(r"(?<=[^_])_(?=\.|$)|(?<=\.__)i(?=\w+__)")
# The views that share their memory in NumPy as they do in PyTorch.
_VIEWS = re.compile(
    r"torch\.aten\.(view|reshape|_unsafe_view|view_as|reshape_as|flatten|unflatten|"
    r"unsqueeze|squeeze|permute|transpose|t|mT|numpy_T|swapaxes|swapdims|movedim|"
    r"moveaxis|slice|select|narrow|expand|expand_as|diagonal|unfold|alias|detach)_?"
    r"(\.(?!dtype)\w+)?"
)
# Views in PyTorch, but copies here.
_LOST_VIEWS = re.compile(
    r"torch\.aten\.(as_strided|view\.dtype|view_as_real|view_as_complex|real|imag)"
)


def plain_name(op: ir.Operation) -> str:
    """``add.Tensor`` for ``add_.Tensor``, and ``__or__`` for ``__ior__``."""
    name = name_of(op)
    return name if name in TABLE else _MARK.sub("", name, count=1)


def in_place_name(name: str) -> str:
    return re.sub(r"^torch\.\w+\.\w+", r"\g<0>_", name)


def works_in_place(op: ir.Operation) -> bool:
    name = plain_name(op)
    return name != name_of(op) and name in TABLE and not _VIEWS.fullmatch(name)


@functools.lru_cache(maxsize=1)
def mutates(function: ir.Operation) -> bool:
    return any(map(works_in_place, function.walk()))


def needs_own_memory(op: ir.Operation) -> bool:
    function = op
    while function.parent and function.name != "func.func":
        function = function.parent
    return mutates(function) and not (works_in_place(op) or _shares_memory(op))


def lost_view(op: ir.Operation) -> ir.Operation | None:
    """The view through which a store by `op` would not reach its tensor, if any."""
    *_, origin = _producers(op)
    return origin if _LOST_VIEWS.fullmatch(name_of(origin)) else None


def _shares_memory(op: ir.Operation) -> bool:
    entry = TABLE.get(name_of(op))
    unpacks = entry is not None and entry.family is Family.SCALAR
    return unpacks or bool(_VIEWS.fullmatch(name_of(op)))


def _producers(op: ir.Operation) -> Iterator[ir.Operation]:
    yield op
    while works_in_place(op) or _shares_memory(op):
        if not op.operands or not isinstance(op.operands[0].owner, ir.Operation):
            return
        op = op.operands[0].owner
        yield op


def fresh(x: Tensor) -> Tensor:
    return np.array(x, order="C")


def store(x: Tensor, values: Tensor) -> Tensor:
    x[...] = cast(values, x.dtype)
    return x
