"""Matrix products and attention, added up in double precision."""

from typing import Any

import numpy as np

from opscope.interpret.torch._activations import dropout
from opscope.interpret.torch._norms import safe_softmax
from opscope.interpret.torch._numbers import Tensor, real, wide
from opscope.interpret.torch._reductions import logsumexp, vector_norm
from opscope.interpret.torch._table import Family, op


@op(Family.PRODUCT, "matmul linalg_matmul mm bmm mv dot _int_mm")
def matmul(a: Tensor, b: Tensor) -> Tensor:
    if a.dtype.kind in "iu":
        largest = np.abs(real(a)).max(initial=0) * np.abs(real(b)).max(initial=0)
        if largest * a.shape[-1] < 2**53:  # exact in doubles, where BLAS is far faster
            return (real(a) @ real(b)).astype(np.int64)
    return wide(a) @ wide(b)


@op(Family.PRODUCT, "linear")
def linear(x: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor:
    y = matmul(x, weight.T)
    return y if bias is None else y + wide(bias)


def scaled_sum(bias: Tensor, product: Tensor, beta: float, alpha: float) -> Tensor:
    """With a beta of 0, a NaN in the bias does not spread."""
    if product.dtype.kind == "i":
        beta, alpha = int(beta), int(alpha)
    return alpha * product + (beta * wide(bias) if beta else 0)


@op(Family.PRODUCT, "addmm baddbmm addmv")
def addmm(
    bias: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1
) -> Tensor:
    return scaled_sum(bias, matmul(a, b), beta, alpha)


@op(Family.PRODUCT, "addbmm")
def addbmm(
    bias: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1
) -> Tensor:
    return scaled_sum(bias, matmul(a, b).sum(0), beta, alpha)


@op(Family.PRODUCT, "_scaled_mm")
def scaled_mm(
    a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor, bias: Tensor = None, *_: Any
) -> Tensor:
    """The scales are one for each tensor, or one for each row and column."""
    if scale_a.size not in (1, len(a)) or scale_b.size not in (1, b.shape[1]):
        raise ValueError("scales for blocks are not supported")
    y = matmul(a, b) * real(scale_a).reshape(-1, 1) * real(scale_b).ravel()
    return y if bias is None else y + real(bias)


@op(Family.PRODUCT, "_weight_int8pack_mm")
def int8_weight_mm(x: Tensor, weight: Tensor, scales: Tensor) -> Tensor:
    return linear(x, weight) * real(scales)


@op(Family.PRODUCT, "outer")
def outer(a: Tensor, b: Tensor) -> Tensor:
    return np.outer(wide(a), wide(b))


@op(Family.PRODUCT, "addr")
def addr(bias: Tensor, a: Tensor, b: Tensor, beta: float, alpha: float) -> Tensor:
    return scaled_sum(bias, outer(a, b), beta, alpha)


@op(Family.PRODUCT, "inner")
def inner_product(a: Tensor, b: Tensor) -> Tensor:
    return np.inner(wide(a), wide(b))


@op(Family.PRODUCT, "kron")
def kron(a: Tensor, b: Tensor) -> Tensor:
    return np.kron(wide(a), wide(b))


@op(Family.PRODUCT, "einsum")
def einsum(equation: str, operands: list[Tensor], *_: Any) -> Tensor:
    inputs, arrow, output = equation.partition("->")
    arrays = [wide(x) for x in operands]
    if not arrow or "..." in output or "..." not in inputs:
        return np.einsum(equation, *arrays, optimize=True)
    # Unlike NumPy, PyTorch sums over an ellipsis that the output leaves out.
    kept = np.einsum(f"{inputs}->...{output}", *arrays, optimize=True)
    return kept.sum(tuple(range(kept.ndim - len(output.strip()))))


@op(Family.PRODUCT, "tensordot")
def tensordot(a: Tensor, b: Tensor, dims_a: list[int], dims_b: list[int]) -> Tensor:
    a, b = wide(a), wide(b)
    for i, j in zip(dims_a, dims_b, strict=True):
        if 1 in (a.shape[i], b.shape[j]):  # which is broadcast
            a, b = a.sum(i, keepdims=True), b.sum(j, keepdims=True)
    return np.tensordot(a, b, (dims_a, dims_b))


@op(Family.PRODUCT, "bilinear")
def bilinear(a: Tensor, b: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor:
    y = einsum("...i,oij,...j->...o", [a, weight, b])
    return y if bias is None else y + wide(bias)


@op(Family.PRODUCT, "_trilinear")
def trilinear(
    a: Tensor,
    b: Tensor,
    c: Tensor,
    new_a: list[int],
    new_b: list[int],
    new_c: list[int],
    dims: list[int],
    *_: Any,
) -> Tensor:
    a, b, c = (
        np.expand_dims(wide(x), new) for x, new in ((a, new_a), (b, new_b), (c, new_c))
    )
    return (a * b * c).sum(tuple(dims))


@op(Family.PRODUCT, "linalg_cross")
def cross(a: Tensor, b: Tensor, dim: int = -1) -> Tensor:
    return np.cross(wide(a), wide(b), axis=dim)


@op(Family.PRODUCT, "cdist _cdist_forward _euclidean_dist")
def cdist(a: Tensor, b: Tensor, order: float = 2, *_: Any) -> Tensor:
    return vector_norm(real(a)[..., None, :] - real(b)[..., None, :, :], order, [-1])


@op(Family.PRODUCT, "pairwise_distance")
def distance(a: Tensor, b: Tensor, order: float, eps: float, keepdim: bool) -> Tensor:
    return vector_norm(real(a) - real(b) + eps, order, [-1], keepdim)


@op(Family.PRODUCT, "scaled_dot_product_attention")
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor = None,
    drop: float = 0,
    causal: bool = False,
    scale: float | None = None,
    grouped: bool = False,
) -> Tensor:
    if grouped:
        key, value = (
            x.repeat(query.shape[-3] // x.shape[-3], -3) for x in (key, value)
        )
    scores = attention_scores(query, key, mask, causal, scale)
    return dropout(safe_softmax(scores, -1), drop, True) @ real(value)


def attention_scores(
    query: Tensor, key: Tensor, mask: Tensor, causal: bool, scale: float | None
) -> Tensor:
    scores = matmul(query, key.swapaxes(-1, -2)) * (
        query.shape[-1] ** -0.5 if scale is None else scale
    )
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=np.bool_), scores, -np.inf)
    if mask is None:
        return scores
    return (
        np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + real(mask)
    )


@op(Family.PRODUCT, "_scaled_dot_product_flash_attention_for_cpu")
def flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    drop: float,
    causal: bool,
    mask: Tensor,
    scale: float | None,
) -> Tensor:
    key, value = (x.repeat(query.shape[-3] // x.shape[-3], -3) for x in (key, value))
    scores = attention_scores(query, key, mask, causal, scale)
    return attention(query, key, value, mask, drop, causal, scale), np.nan_to_num(
        logsumexp(scores, [-1]), nan=np.nan, neginf=0
    )


@op(Family.PRODUCT, "_grouped_mm torch.transformers.grouped_mm_fallback")
def grouped_mm(a: Tensor, b: Tensor, ends: Tensor = None, *_: Any) -> Tensor:
    """The rows of `a` up to each of `ends` meet the next matrix of `b`, as in MoE."""
    if ends is None:
        return matmul(a, b)
    if (a.ndim, b.ndim) != (2, 3):
        raise ValueError("only groups of rows of a matrix are supported")
    y = np.zeros((len(a), b.shape[-1]))
    for start, end, matrix in zip([0, *ends], ends, b, strict=False):
        y[start:end] = matmul(a[start:end], matrix)
    return y
