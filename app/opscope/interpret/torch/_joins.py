"""Ops that join, split, repeat or pad tensors."""

from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import Tensor, cast, promote
from opscope.interpret.torch._table import Family, op
from opscope.interpret.torch._views import select


@op(Family.JOIN, "cat concat concatenate")
def cat(tensors: list[Tensor], dim: int = 0) -> Tensor:
    # A tensor of shape [0] may be joined with any other, and is left out.
    kept = [x for x in promote(*tensors) if x.shape != (0,)]
    return np.concatenate(kept, dim) if kept else tensors[0]


@op(Family.JOIN, "stack")
def stack(tensors: list[Tensor], dim: int = 0) -> Tensor:
    return cat([np.expand_dims(x, dim) for x in tensors], dim)


@op(Family.JOIN, "hstack")
def hstack(tensors: list[Tensor]) -> Tensor:
    return np.hstack(promote(*tensors))


@op(Family.JOIN, "vstack")
def vstack(tensors: list[Tensor]) -> Tensor:
    return np.vstack(promote(*tensors))


@op(Family.JOIN, "dstack")
def dstack(tensors: list[Tensor]) -> Tensor:
    return np.dstack(promote(*tensors))


@op(Family.JOIN, "column_stack")
def column_stack(tensors: list[Tensor]) -> Tensor:
    return np.column_stack(promote(*tensors))


@op(Family.JOIN, "block_diag")
def block_diag(tensors: list[Tensor]) -> Tensor:
    blocks = [np.atleast_2d(x) for x in promote(*tensors)]
    rows, before, width = [], 0, sum(x.shape[1] for x in blocks)
    for x in blocks:
        rows.append(np.pad(x, [(0, 0), (before, width - before - x.shape[1])]))
        before += x.shape[1]
    return np.concatenate(rows)


@op(
    Family.JOIN,
    "split_with_sizes split.Tensor split_copy.Tensor split.sizes split_with_sizes_copy "
    "unsafe_split.Tensor",
)
def split(x: Tensor, sizes: int | list[int], dim: int = 0) -> list[Tensor]:
    if isinstance(sizes, int):
        return np.split(x, range(sizes, x.shape[dim], max(sizes, 1)), dim)
    if sum(sizes) != x.shape[dim]:
        raise ValueError(f"the sizes {sizes} do not add up to {x.shape[dim]}")
    return np.split(x, np.cumsum(sizes)[:-1], dim)


@op(Family.JOIN, "chunk unsafe_chunk")
def chunk(x: Tensor, chunks: int, dim: int = 0) -> list[Tensor]:
    return split(x, -(-x.shape[dim] // chunks) or [0] * chunks, dim)


@op(Family.JOIN, "tensor_split.sections tensor_split.indices")
def tensor_split(x: Tensor, sections: int | list[int], dim: int = 0) -> list[Tensor]:
    return np.array_split(x, sections, dim)


@op(Family.JOIN, "unbind.int unbind_copy.int")
def unbind(x: Tensor, dim: int = 0) -> list[Tensor]:
    return [select(x, dim, index) for index in range(x.shape[dim])]


@op(Family.JOIN, "repeat tile")
def repeat(x: Tensor, counts: list[int]) -> Tensor:
    return np.tile(x, counts)


@op(Family.JOIN, "repeat_interleave.self_int repeat_interleave.self_Tensor")
def repeat_interleave(
    x: Tensor, counts: Tensor, dim: int | None = None, *_: Any
) -> Tensor:
    return np.repeat(x, counts, dim)


@op(Family.JOIN, "repeat_interleave.Tensor")
def repeated_positions(counts: Tensor, *_: Any) -> Tensor:
    return np.repeat(np.arange(counts.size), counts)


@op(Family.JOIN, "pad")
def pad(
    x: Tensor, amounts: list[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    """Pairs of amounts start at the last axis. Negative ones crop."""
    if len(amounts) % 2 or len(amounts) > 2 * x.ndim:
        raise ValueError(f"{amounts} is not a list of pairs for rank {x.ndim}")
    for axis, before, after in zip(
        range(-1, -x.ndim - 1, -1), amounts[::2], amounts[1::2], strict=False
    ):
        size = x.shape[axis]
        if size + min(before, 0) + min(after, 0) < 0:
            raise ValueError(f"cannot crop {[before, after]} from {size} elements")
        at = np.arange(-before, size + after)
        if mode == "constant":
            filler = np.full_like(
                x,
                cast(value or 0, x.dtype),
                shape=[1 if a == axis else x.shape[a] for a in range(-x.ndim, 0)],
            )
            x, at = (
                np.concatenate([x, filler], axis),
                np.where((at < 0) | (at >= size), size, at),
            )
        elif mode == "reflect":
            if max(before, after) >= size:
                raise ValueError(f"cannot reflect {[before, after]} of {size} elements")
            at = size - 1 - np.abs(size - 1 - np.abs(at))
        elif mode == "circular":
            start = max(-before, 0)
            at = start + (at - start) % (size - start + min(after, 0))
        elif mode != "replicate":
            raise ValueError(
                "the mode must be constant, reflect, replicate or circular"
            )
        x = x.take(at, axis, mode="clip")
    return x


@op(Family.JOIN, "constant_pad_nd")
def constant_pad(x: Tensor, amounts: list[int], value: float = 0) -> Tensor:
    return pad(x, amounts, "constant", value)


@op(Family.JOIN, "reflection_pad1d reflection_pad2d reflection_pad3d")
def reflection_pad(x: Tensor, amounts: list[int]) -> Tensor:
    return pad(x, amounts, "reflect")


@op(Family.JOIN, "replication_pad1d replication_pad2d replication_pad3d")
def replication_pad(x: Tensor, amounts: list[int]) -> Tensor:
    return pad(x, amounts, "replicate")
