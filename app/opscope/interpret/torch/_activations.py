"""Activation functions."""

import math

import numpy as np

from opscope.interpret.torch._functions import erfc
from opscope.interpret.torch._numbers import Tensor, cast, native, per_channel, real
from opscope.interpret.torch._table import Family, op


@op(Family.ACTIVATION, "relu")
def relu(x: Tensor) -> Tensor:
    return np.maximum(native(x), 0)


@op(Family.ACTIVATION, "relu6")
def relu6(x: Tensor) -> Tensor:
    return np.clip(native(x), 0, 6)


@op(Family.ACTIVATION, "leaky_relu _prelu_kernel")
def leaky_relu(x: Tensor, slope: Tensor) -> Tensor:
    return np.where(real(x) > 0, real(x), real(x) * real(slope))


@op(Family.ACTIVATION, "prelu")
def prelu(x: Tensor, weight: Tensor) -> Tensor:
    return leaky_relu(x, per_channel(weight, x) if weight.size > 1 else weight.item())


@op(Family.ACTIVATION, "sigmoid special_expit")
def sigmoid(x: Tensor) -> Tensor:
    return 1 / (1 + np.exp(-real(x)))


@op(Family.ACTIVATION, "log_sigmoid")
def log_sigmoid(x: Tensor) -> Tensor:
    return -np.logaddexp(0, -real(x))


@op(Family.ACTIVATION, "silu")
def silu(x: Tensor) -> Tensor:
    return real(x) * sigmoid(x)


@op(Family.ACTIVATION, "gelu")
def gelu(x: Tensor, approximate: str = "none") -> Tensor:
    x = real(x)
    if approximate == "tanh":
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    if approximate != "none":
        raise ValueError("approximate must be none or tanh")
    return x / 2 * erfc(-x / math.sqrt(2))


@op(Family.ACTIVATION, "elu")
def elu(
    x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1
) -> Tensor:
    x = real(x)
    return scale * np.where(x > 0, x, alpha * np.expm1(x * input_scale))


@op(Family.ACTIVATION, "selu")
def selu(x: Tensor) -> Tensor:
    return elu(x, 1.6732632423543772, 1.0507009873554805)


@op(Family.ACTIVATION, "celu")
def celu(x: Tensor, alpha: float = 1) -> Tensor:
    return elu(x, alpha, 1, 1 / alpha)


@op(Family.ACTIVATION, "softplus")
def softplus(x: Tensor, beta: float = 1, limit: float = 20) -> Tensor:
    x = real(x)
    return np.where(x * beta > limit, x, np.logaddexp(0, x * beta) / beta)


@op(Family.ACTIVATION, "mish")
def mish(x: Tensor) -> Tensor:
    return real(x) * np.tanh(np.logaddexp(0, real(x)))


@op(Family.ACTIVATION, "hardsigmoid")
def hardsigmoid(x: Tensor) -> Tensor:
    return np.clip(real(x) + 3, 0, 6) / 6


@op(Family.ACTIVATION, "hardswish")
def hardswish(x: Tensor) -> Tensor:
    return real(x) * hardsigmoid(x)


@op(Family.ACTIVATION, "hardshrink")
def hardshrink(x: Tensor, limit: float) -> Tensor:
    return np.where(np.abs(x) <= cast(limit, x.dtype), 0, native(x))


@op(Family.ACTIVATION, "softshrink")
def softshrink(x: Tensor, limit: float) -> Tensor:
    return real(x) - np.clip(real(x), -limit, limit)


@op(Family.ACTIVATION, "threshold")
def threshold(x: Tensor, limit: float, value: float) -> Tensor:
    return np.where(native(x) <= limit, value, native(x))


@op(Family.ACTIVATION, "threshold_backward")
def threshold_backward(gradient: Tensor, x: Tensor, limit: float) -> Tensor:
    return np.where(native(x) <= limit, 0, native(gradient))


@op(Family.ACTIVATION, "sigmoid_backward")
def sigmoid_backward(gradient: Tensor, output: Tensor) -> Tensor:
    return real(gradient) * real(output) * (1 - real(output))


@op(Family.ACTIVATION, "tanh_backward")
def tanh_backward(gradient: Tensor, output: Tensor) -> Tensor:
    return real(gradient) * (1 - real(output) ** 2)


@op(Family.ACTIVATION, "silu_backward")
def silu_backward(gradient: Tensor, x: Tensor) -> Tensor:
    return real(gradient) * sigmoid(x) * (1 + real(x) * (1 - sigmoid(x)))


@op(Family.ACTIVATION, "gelu_backward")
def gelu_backward(gradient: Tensor, x: Tensor, approximate: str = "none") -> Tensor:
    x, scale = real(x), math.sqrt(2 / math.pi)
    if approximate == "tanh":
        t = np.tanh(scale * (x + 0.044715 * x**3))
        slope = 1 + t + x * (1 - t * t) * scale * (1 + 3 * 0.044715 * x * x)
    else:
        slope = erfc(-x / math.sqrt(2)) + x * scale * np.exp(-x * x / 2)
    return real(gradient) * slope / 2


@op(Family.ACTIVATION, "dropout feature_dropout alpha_dropout feature_alpha_dropout")
def dropout(x: Tensor, probability: float, train: bool | None) -> Tensor:
    if train is not False and probability > 0:
        raise ValueError("dropout is random in training; export after model.eval()")
    return x


@op(Family.ACTIVATION, "native_dropout")
def native_dropout(x: Tensor, probability: float, train: bool | None) -> Tensor:
    return dropout(x, probability, train), np.ones(x.shape, bool)


@op(Family.ACTIVATION, "log_sigmoid_forward")
def log_sigmoid_forward(x: Tensor) -> Tensor:
    return log_sigmoid(x), np.exp(-np.abs(real(x)))


@op(Family.ACTIVATION, "native_dropout_backward")
def dropout_backward(gradient: Tensor, mask: Tensor, scale: float) -> Tensor:
    return real(gradient) * mask * scale
