"""Gathers and scatters."""

from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import (
    Tensor,
    along,
    cast,
    real,
    wide,
)
from opscope.interpret.torch._table import Family, op
from opscope.interpret.torch._views import span, strided_positions


def in_range(index: Tensor, size: int) -> Tensor:
    """Most ops, unlike subscripts, do not count negative indices from the end."""
    outside = index[(index < 0) | (index >= size)]
    if outside.size:
        raise IndexError(f"index {outside.flat[0]} is out of range for size {size}")
    return index


def element_subscript(x: Tensor, dim: int, index: Tensor) -> tuple[Tensor, ...]:
    """Where gather reads and scatter writes."""
    index = np.atleast_1d(index)
    if index.ndim != x.ndim:
        raise ValueError(f"the index has rank {index.ndim}, the tensor {x.ndim}")
    subscript = list(np.indices(index.shape, sparse=True))
    subscript[dim] = in_range(index, x.shape[dim])
    return tuple(subscript)


@op(Family.INDEXING, "gather")
def gather(x: Tensor, dim: int, index: Tensor, *_: Any) -> Tensor:
    if index.size == 0:
        return index
    x = np.atleast_1d(x)
    return x[element_subscript(x, dim, index)].reshape(index.shape)


@op(Family.INDEXING, "take_along_dim")
def take_along_dim(x: Tensor, index: Tensor, dim: int | None = None) -> Tensor:
    return x.take(index.ravel()) if dim is None else np.take_along_axis(x, index, dim)


@op(Family.INDEXING, "take")
def take(x: Tensor, index: Tensor) -> Tensor:
    return x.take(index)


@op(Family.INDEXING, "index_select")
def index_select(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return x.take(in_range(index.ravel(), x.shape[dim]), dim) if x.ndim else x


@op(Family.INDEXING, "embedding")
def embedding(weight: Tensor, index: Tensor, *_: Any) -> Tensor:
    return weight[in_range(index, len(weight))]


@op(Family.INDEXING, "_embedding_bag _embedding_bag_forward_only")
def embedding_bag(
    weight: Tensor,
    index: Tensor,
    offsets: Tensor,
    _scale: bool,
    mode: int,
    _sparse: bool,
    factors: Tensor,
    closed: bool,
    ignored: int | None,
) -> Tensor:
    """Modes: sum, mean, maximum. The results for the gradient are left empty."""
    rows = real(embedding(weight, index)) * (
        1 if factors is None else real(factors)[:, None]
    )
    bounds = [*offsets] if closed else [*offsets, len(index)]
    y = np.zeros((len(bounds) - 1, weight.shape[1]))
    for bag in range(len(y)):
        start, end = bounds[bag : bag + 2]
        members = rows[start:end][index[start:end] != ignored]
        if len(members):
            y[bag] = (members.sum, members.mean, members.max)[mode](0)
    return y, *np.zeros((3, 0), int)


@op(Family.INDEXING, "embedding_bag.padding_idx")
def embedding_bag_with_padding(weight: Tensor, *operands: Any) -> Tensor:
    """Here a negative padding index counts from the end, and does not mean none."""
    *others, ignored = operands
    return embedding_bag(weight, *[*others, ignored and ignored % len(weight)])


@op(Family.INDEXING, "one_hot")
def one_hot(index: Tensor, classes: int = -1) -> Tensor:
    classes = classes if classes >= 0 else int(index.max()) + 1
    return in_range(index, classes)[..., None] == np.arange(classes)


def subscript_of(indices: list[Tensor]) -> tuple[Any, ...]:
    return tuple(
        slice(None) if i is None else i != 0 if i.dtype == np.uint8 else i
        for i in indices
    )


@op(Family.INDEXING, "index.Tensor index.Tensor_hacked_twin _unsafe_index.Tensor")
def subscript(x: Tensor, indices: list[Tensor]) -> Tensor:
    return x[subscript_of(indices)]


@op(Family.INDEXING, "masked_select")
def masked_select(x: Tensor, mask: Tensor) -> Tensor:
    x, mask = np.broadcast_arrays(x, mask)
    return x[mask]


def put(
    x: Tensor,
    where: Any,
    values: Tensor,
    reduction: str | None = None,
    include_self: bool = True,
) -> Tensor:
    """A copy of `x` with `values` stored at, or reduced into, the subscript `where`."""
    if reduction is None:
        y = x.copy()
        y[where] = cast(values, x.dtype)
        return y
    y, values = wide(x).copy(), wide(cast(values, x.dtype))
    function = {
        "multiply": np.multiply,
        "prod": np.multiply,
        "amax": np.maximum,
        "amin": np.minimum,
    }.get(reduction, np.add)
    if not include_self:
        y[where] = values if function.identity is None else function.identity
    function.at(y, where, values)
    if reduction != "mean":
        return y
    counts = np.maximum(put(np.full(x.shape, int(include_self)), where, 1, "sum"), 1)
    return y // counts if y.dtype.kind == "i" else y / counts


@op(
    Family.INDEXING,
    "index_put index_put.hacked_twin _index_put_impl _unsafe_index_put.hacked_twin",
)
def index_put(
    x: Tensor, indices: list[Tensor], values: Tensor, accumulate: bool = False, *_: Any
) -> Tensor:
    return put(x, subscript_of(indices), values, "sum" if accumulate else None)


@op(
    Family.INDEXING,
    "scatter.src scatter.value scatter.reduce scatter.value_reduce scatter_reduce.two",
)
def scatter(
    x: Tensor,
    dim: int,
    index: Tensor,
    values: Tensor,
    reduction: str | None = None,
    include_self: bool = True,
) -> Tensor:
    if index.size == 0:
        return x
    if np.ndim(values):
        values = values[tuple(map(slice, index.shape))]
    rows = np.atleast_1d(x)
    return put(
        rows, element_subscript(rows, dim, index), values, reduction, include_self
    ).reshape(x.shape)


@op(Family.INDEXING, "scatter_add")
def scatter_add(x: Tensor, dim: int, index: Tensor, values: Tensor) -> Tensor:
    return scatter(x, dim, index, values, "sum")


@op(Family.INDEXING, "index_copy index_reduce")
def index_copy(
    x: Tensor,
    dim: int,
    index: Tensor,
    values: Tensor,
    reduction: str | None = None,
    include_self: bool = True,
) -> Tensor:
    rows = np.atleast_1d(x)
    where = along(rows, dim, in_range(index.ravel(), rows.shape[dim]))
    return put(rows, where, values, reduction, include_self).reshape(x.shape)


@op(Family.INDEXING, "index_add")
def index_add(
    x: Tensor, dim: int, index: Tensor, values: Tensor, alpha: float = 1
) -> Tensor:
    return index_copy(x, dim, index, wide(values) * alpha, "sum")


@op(Family.INDEXING, "index_fill.int_Scalar index_fill.int_Tensor")
def index_fill(x: Tensor, dim: int, index: Tensor, value: float) -> Tensor:
    rows = np.atleast_1d(x)
    return put(rows, along(rows, dim, index), value).reshape(x.shape)


@op(Family.INDEXING, "masked_scatter")
def masked_scatter(x: Tensor, mask: Tensor, values: Tensor) -> Tensor:
    x, mask = np.broadcast_arrays(x, mask)
    return put(x, mask, values.ravel()[: mask.sum()])


@op(Family.INDEXING, "slice_scatter")
def slice_scatter(
    x: Tensor,
    values: Tensor,
    dim: int,
    start: int | None,
    end: int | None,
    step: int = 1,
) -> Tensor:
    where = span(x, dim, start, end, step)
    if x[where].shape != values.shape:
        raise ValueError(
            f"the slice has shape {list(x[where].shape)}, not {list(values.shape)}"
        )
    return put(x, where, values)


@op(Family.INDEXING, "select_scatter")
def select_scatter(x: Tensor, values: Tensor, dim: int, index: int) -> Tensor:
    return put(x, along(x, dim, index), values)


@op(Family.INDEXING, "diagonal_scatter")
def diagonal_scatter(
    x: Tensor, values: Tensor, offset: int = 0, first: int = 0, second: int = 1
) -> Tensor:
    where = np.arange(x.size).reshape(x.shape).diagonal(offset, first, second)
    return put(x.ravel(), where, values).reshape(x.shape)


@op(Family.INDEXING, "as_strided_scatter")
def as_strided_scatter(
    x: Tensor,
    values: Tensor,
    shape: list[int],
    strides: list[int],
    offset: int | None = None,
) -> Tensor:
    return put(x.ravel(), strided_positions(shape, strides, offset), values).reshape(
        x.shape
    )


@op(Family.INDEXING, "diag_embed")
def diag_embed(x: Tensor, offset: int = 0, first: int = -2, second: int = -1) -> Tensor:
    size = x.shape[-1] + abs(offset)
    y = diagonal_scatter(
        np.zeros((*x.shape[:-1], size, size), x.dtype), x, offset, -2, -1
    )
    return np.moveaxis(y, (-2, -1), (first, second))


@op(Family.INDEXING, "diag")
def diag(x: Tensor, offset: int = 0) -> Tensor:
    return np.diag(x, offset)


@op(Family.INDEXING, "_unsafe_masked_index")
def masked_subscript(
    x: Tensor, mask: Tensor, indices: list[Tensor], filler: float
) -> Tensor:
    clamped = [
        i if i is None else i.clip(-x.shape[d], x.shape[d] - 1)
        for d, i in enumerate(indices)
    ]
    return np.where(mask, subscript(x, clamped), cast(filler, x.dtype))
