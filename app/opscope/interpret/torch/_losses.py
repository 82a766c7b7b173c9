"""Loss functions."""

import numpy as np

from opscope.interpret.torch._functions import xlogy
from opscope.interpret.torch._indexing import in_range
from opscope.interpret.torch._norms import affine, log_softmax
from opscope.interpret.torch._numbers import Tensor, is_float, per_channel, real
from opscope.interpret.torch._table import Family, op


def reduce_loss(losses: Tensor, reduction: int) -> Tensor:
    """0 is none, 1 the mean and 2 the sum."""
    return (
        losses
        if reduction == 0
        else losses.sum() / (losses.size if reduction == 1 else 1)
    )


@op(Family.LOSS, "mse_loss")
def mse_loss(x: Tensor, target: Tensor, reduction: int) -> Tensor:
    return reduce_loss((real(x) - real(target)) ** 2, reduction)


@op(Family.LOSS, "l1_loss")
def l1_loss(x: Tensor, target: Tensor, reduction: int) -> Tensor:
    return reduce_loss(np.abs(real(x) - real(target)), reduction)


@op(Family.LOSS, "smooth_l1_loss")
def smooth_l1_loss(x: Tensor, target: Tensor, reduction: int, beta: float) -> Tensor:
    gap = np.abs(real(x) - real(target))
    return reduce_loss(
        np.where(gap < beta, gap**2 / 2 / beta, gap - beta / 2), reduction
    )


@op(Family.LOSS, "huber_loss")
def huber_loss(x: Tensor, target: Tensor, reduction: int, delta: float) -> Tensor:
    return delta * smooth_l1_loss(x, target, reduction, delta)


@op(Family.LOSS, "kl_div")
def kl_div(x: Tensor, target: Tensor, reduction: int, log_target: bool) -> Tensor:
    x, t = real(x), real(target)
    return reduce_loss(
        np.exp(t) * (t - x) if log_target else xlogy(t, t) - t * x, reduction
    )


@op(Family.LOSS, "binary_cross_entropy")
def binary_cross_entropy(
    x: Tensor, target: Tensor, weight: Tensor, reduction: int
) -> Tensor:
    yes, no = np.maximum(np.log(real(x)), -100), np.maximum(np.log1p(-real(x)), -100)
    losses = -real(target) * yes - (1 - real(target)) * no
    return reduce_loss(affine(losses, weight, None), reduction)


@op(Family.LOSS, "binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    x: Tensor, target: Tensor, weight: Tensor, positive_weight: Tensor, reduction: int
) -> Tensor:
    yes = affine(real(target) * np.logaddexp(0, -real(x)), positive_weight, None)
    losses = yes + (1 - real(target)) * np.logaddexp(0, real(x))
    return reduce_loss(affine(losses, weight, None), reduction)


@op(Family.LOSS, "nll_loss_forward nll_loss2d_forward")
def nll_loss_forward(
    x: Tensor, target: Tensor, weight: Tensor, reduction: int, ignored: int
) -> Tensor:
    dim = min(x.ndim - 1, 1)
    classes = in_range(np.where(target == ignored, 0, target), x.shape[dim])
    weights = (target != ignored) * (1.0 if weight is None else real(weight)[classes])
    picked = np.take_along_axis(real(x), np.expand_dims(classes, dim), dim).squeeze(dim)
    losses, total = np.where(target == ignored, 0, -picked * weights), np.sum(weights)
    if reduction == 0:
        return losses, total if x.ndim == 1 else 0.0
    return losses.sum() / (total if reduction == 1 else 1), total


@op(Family.LOSS, "nll_loss_nd")
def nll_loss(
    x: Tensor, target: Tensor, weight: Tensor, reduction: int, ignored: int
) -> Tensor:
    return nll_loss_forward(x, target, weight, reduction, ignored)[0]


@op(Family.LOSS, "cross_entropy_loss")
def cross_entropy(
    x: Tensor,
    target: Tensor,
    weight: Tensor,
    reduction: int,
    ignored: int,
    smoothing: float,
) -> Tensor:
    dim = min(x.ndim - 1, 1)
    logs, share = log_softmax(x, dim), smoothing / x.shape[dim]
    weighted = logs if weight is None else logs * per_channel(real(weight), x, dim)
    if is_float(target):
        return reduce_loss(
            -(weighted * (real(target) * (1 - smoothing) + share)).sum(dim), reduction
        )
    losses = nll_loss(logs, target, weight, 0, ignored) * (1 - smoothing)
    if smoothing:
        losses = losses - share * weighted.sum(dim) * (target != ignored)
    if reduction == 1:
        return losses.sum() / nll_loss_forward(logs, target, weight, 2, ignored)[1]
    return reduce_loss(losses, reduction)
