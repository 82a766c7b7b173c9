"""Right and wrong results, computed in low precision as an NPU kernel would.

Each kernel runs twice on the same rounded inputs: in float64 for the golden, and in
float32 with narrow intermediates, and perhaps a bug, for the actual.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
F16, BF16, F32 = np.float16, ml_dtypes.bfloat16, np.float32
HALVES, FLOATS = (F16, BF16), (F16, BF16, F32)


@dataclass(frozen=True)
class Run:
    rng: np.random.Generator
    dtype: Any
    exact: bool
    bug: str = ""

    def size(self, *choices: int) -> int:
        return int(self.rng.choice(choices))

    def input(self, *shape: int, scale: float = 1, mean: float = 0) -> Array:
        values = self.rng.normal(mean, scale, shape).astype(self.dtype)
        return self.wide(values)

    def wide(self, x: Array) -> Array:
        return x.astype(np.float64 if self.exact else F32)

    def narrow(self, x: Array, dtype: Any = None) -> Array:
        return x if self.exact else x.astype(dtype or self.dtype).astype(F32)

    def dot(self, a: Array, b: Array, tile: int = 64) -> Array:
        """Accumulates tile by tile along K."""
        k = a.shape[-1]
        total = a[..., :0] @ b[..., :0, :]
        for i in range(0, k - k % tile if self.bug == "k tail" else k, tile):
            total = total + a[..., i : i + tile] @ b[..., i : i + tile, :]
            if self.bug == "accumulator":
                total = self.narrow(total)
        return total


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _softmax(x: Array) -> Array:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def matmul(r: Run) -> Array:
    k = r.size(1000, 1500, 2100)
    a, b = r.input(r.size(96, 200), k), r.input(k, r.size(136, 200), scale=k**-0.5)
    if r.bug == "half operands":
        a, b = r.narrow(a, F16), r.narrow(b, F16)
    return r.dot(a, b, 16 if r.bug == "accumulator" else 64)


def linear(r: Run) -> Array:
    y = r.narrow(matmul(r))
    bias = r.input(y.shape[1], scale=0.3)
    return y + bias * (2 if r.bug == "bias twice" else 1)


def split_k(r: Run) -> Array:
    a, b = r.input(4, 64, 512), r.input(4, 512, 160, scale=0.03)
    return r.narrow(r.dot(a, b)).sum(0)


def mlp(r: Run) -> Array:
    x, up = r.input(r.size(48, 100), 256), r.input(2, 256, 688, scale=0.06)
    gate, value = r.narrow(r.dot(x, up))
    hidden = r.narrow(gate * _sigmoid(gate) * value)
    return r.dot(hidden, r.input(688, 256, scale=0.04))


def int8_matmul(r: Run) -> Array:
    a, b = (r.rng.integers(-127, 128, s) for s in ((r.size(64, 90), 384), (384, 192)))
    per_token = r.wide(r.rng.lognormal(-4, 0.7, (len(a), 1)).astype(F32))
    per_channel = r.wide(r.rng.lognormal(-6, 0.5, 192).astype(F32))
    if r.bug == "first scales":
        per_channel = np.tile(per_channel[:64], 3)
    return r.wide(a @ b) * per_channel * per_token


def int4_matmul(r: Run) -> Array:
    levels = r.wide(r.rng.integers(0, 16, (6, 128, 160)))
    zero = 7 if r.bug == "zero point" else 8
    weights = r.narrow((levels - zero) * r.input(6, 1, 160, scale=0.002, mean=0.01))
    return r.dot(r.input(r.size(16, 70), 768), weights.reshape(768, 160))


def requantise(r: Run) -> Array:
    y = r.wide(r.rng.integers(-3000, 3000, (r.size(100, 130), 256))) / 16
    y = np.floor(y + 0.5) if r.bug == "ties up" else np.rint(y)
    return (y if r.bug == "wrap" else y.clip(-128, 127)).astype(int).astype(np.int8)


def _flash(r: Run, q: Array, k: Array, v: Array, causal: bool = False) -> Array:
    rows, keys = q.shape[-2], k.shape[-2]
    peak, total, out = np.full_like(q[..., :1], -1e30), 0 * q[..., :1], 0 * q
    for i in range(0, keys, 64):
        s = q @ k[..., i : i + 64, :].swapaxes(-1, -2) * q.shape[-1] ** -0.5
        if causal:
            last = np.arange(rows)[:, None] + (r.bug == "mask")
            s = np.where(np.arange(keys)[i : i + 64] <= last, s, -np.inf)
        new = np.maximum(peak, s.max(-1, keepdims=True))
        p, decay = np.exp(s - new), np.exp(peak - new)
        total, peak = total * decay + p.sum(-1, keepdims=True), new
        out = out * (1 if r.bug == "no rescale" else decay)
        out = out + r.narrow(p) @ v[..., i : i + 64, :]
    return out / total


def attention(r: Run) -> Array:
    return _flash(r, *r.input(3, 2, 6, r.size(130, 200), 64))


def causal_attention(r: Run) -> Array:
    return _flash(r, *r.input(3, 1, 4, r.size(192, 300), 128), causal=True)


def grouped_attention(r: Run) -> Array:
    n = r.size(96, 160)
    q, kv = r.input(1, 8, n, 64, scale=2), r.input(2, 1, 2, n, 64)
    heads = np.arange(8) % 2 if r.bug == "head map" else np.arange(8) // 4
    return _flash(r, q, *kv[:, :, heads], causal=True)


def decode_attention(r: Run) -> Array:
    return _flash(r, r.input(2, 8, 1, 64), *r.input(2, 2, 8, r.size(200, 280), 64))


def attention_grad(r: Run) -> Array:
    q, k, v, grad = r.input(4, 4, r.size(100, 160), 64)
    p = _softmax(q @ k.swapaxes(1, 2) / 8)
    delta = (grad * r.narrow(r.narrow(p) @ v)).sum(-1, keepdims=True)
    return r.dot(r.narrow(p * (grad @ v.swapaxes(1, 2) - delta)), k) / 8


def convolution(r: Run) -> Array:
    n = r.size(14, 28)
    x, w = r.input(2, n, n, 32), r.input(288, 48, scale=0.06)
    mode = "wrap" if r.bug == "halo" else "constant"
    x = np.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)), mode)
    taps = [x[:, i : i + n, j : j + n] for i in range(3) for j in range(3)]
    return r.dot(np.concatenate(taps, -1), w, 32).transpose(0, 3, 1, 2)


def conv_relu(r: Run) -> Array:
    y = r.narrow(convolution(r)) * r.input(48, 1, 1, scale=0.2, mean=1)
    return np.maximum(y + r.input(48, 1, 1, scale=0.3), 0)


def rope(r: Run) -> Array:
    x = r.input(2, 4, r.size(100, 250), 64)
    position = np.arange(x.shape[2]) + (r.bug == "position")
    angle = position[:, None] * 1e4 ** -(np.arange(64) % 32 / 32)
    cos, sin = (r.wide(f(angle).astype(r.dtype)) for f in (np.cos, np.sin))
    turned = np.concatenate([-x[..., 32:], x[..., :32]], -1)
    return r.narrow(x * cos) + r.narrow(turned * sin)


def swiglu(r: Run) -> Array:
    gate, value = r.input(2, r.size(64, 120), r.size(1000, 1384), scale=2)
    return r.narrow(gate * _sigmoid(gate)) * value


def gelu(r: Run) -> Array:
    x = r.input(r.size(64, 120), r.size(520, 1000), scale=1.5)
    if r.bug == "quick":
        return x * _sigmoid(1.702 * x)
    return 0.5 * x * (1 + np.tanh(0.7978845608028654 * (x + 0.044715 * x**3)))


def rms_norm(r: Run) -> Array:
    x = r.input(r.size(64, 128), r.size(1000, 2024))
    x[5::17] *= 256  # A few tokens with massive activations.
    squares = r.narrow(x * x) if r.bug == "half squares" else x * x
    count = -(-x.shape[1] // 64) * 64 if r.bug == "padded count" else x.shape[1]
    y = r.narrow(x / np.sqrt(squares.sum(1, keepdims=True) / count + 1e-6))
    return y * r.input(x.shape[1], scale=0.2, mean=1)


def layer_norm(r: Run) -> Array:
    x = r.input(4, r.size(50, 77), r.size(96, 128), mean=0.5)
    spread = x.var(-1, keepdims=True, ddof=int(r.bug == "unbiased"))
    y = (x - x.mean(-1, keepdims=True)) / np.sqrt(spread + 1e-5)
    gamma, beta = r.input(2, x.shape[-1], scale=0.2)
    return y * (1 + gamma) + beta


def group_norm(r: Run) -> Array:
    x = r.input(2, 8, 4, r.size(16, 30), 32, scale=3, mean=1)
    x = x - x.mean((2, 3, 4), keepdims=True)
    y = r.narrow(x / np.sqrt((x * x).mean((2, 3, 4), keepdims=True) + 1e-5))
    return (y * _sigmoid(y)).reshape(2, 32, -1, 32)


def layer_norm_grad(r: Run) -> Array:
    y, grad = r.input(2, r.size(64, 150), 768)
    grad = r.narrow(grad * r.input(768, scale=0.2, mean=1))
    return grad - grad.mean(1, keepdims=True) - y * (grad * y).mean(1, keepdims=True)


def softmax(r: Run) -> Array:
    x = r.input(r.size(64, 200), r.size(500, 1000), scale=2)
    e = r.narrow(np.exp(x - x.max(1, keepdims=True)))
    if r.bug == "no max":
        e = r.narrow(np.exp(x + 4))
    padding = 12 * np.exp(-x.max(1, keepdims=True)) if r.bug == "padding" else 0
    y = e / (e.sum(1, keepdims=True) + padding)
    return np.where(y < 2**-14, 0, y) if r.bug == "flush" else y


def log_softmax(r: Run) -> Array:
    x = r.input(r.size(16, 40), 5000, scale=2)
    x = x - x.max(1, keepdims=True)
    return x - np.log(np.exp(x).sum(1, keepdims=True))


def cross_entropy_grad(r: Run) -> Array:
    p = _softmax(r.input(64, r.size(1000, 3000), scale=2))
    p[np.arange(64), r.rng.integers(0, 1000, 64)] -= 1
    return p / 64


def column_sum(r: Run) -> Array:
    x = r.input(r.size(300, 500), 600)
    return r.dot(np.ones_like(x[:, :1].T), x, 1)[0]


def row_norm(r: Run) -> Array:
    return np.sqrt((r.input(r.size(100, 280), 1000) ** 2).sum(1))


def average_pool(r: Run) -> Array:
    return np.maximum(r.input(4, 256, r.size(49, 196)), 0).mean(2)


def cumsum(r: Run) -> Array:
    x = r.input(r.size(24, 60), 8, 256)
    inside = x.cumsum(2)
    carry = inside[..., -1:].cumsum(1) - inside[..., -1:]
    y = inside if r.bug == "no carry" else inside + carry
    return y.reshape(len(x), -1)


def moe_gate(r: Run) -> Array:
    top = np.sort(_softmax(r.input(r.size(300, 1000), 64, scale=2)))[:, :-9:-1]
    top = r.narrow(top)
    return top / top.sum(1, keepdims=True)


def moe_combine(r: Run) -> Array:
    experts = r.input(r.size(64, 130), 4, 512)
    return r.narrow(experts * _softmax(r.input(len(experts), 4))[..., None]).sum(1)


def adam(r: Run) -> Array:
    weight, moment, grad = r.input(3, r.size(50_000, 70_001), scale=0.02)
    variance = 0.999 * 4e-4 + 0.001 * grad * grad
    step = (0.9 * moment + 0.1 * grad) / (np.sqrt(variance) + 1e-8)
    return weight * (1 if r.bug == "no decay" else 1 - 1e-4) - 1e-3 * step


def lstm_cell(r: Run) -> Array:
    x, w = r.input(r.size(32, 80), 256), r.input(4, 256, 256, scale=0.06)
    i, f, g, o = r.narrow(r.dot(x, w))
    cell = _sigmoid(f) * r.input(*i.shape) + _sigmoid(i) * np.tanh(g)
    return _sigmoid(o) * np.tanh(cell)


# Faults of the store. Each changes the float32 result in place, before its last cast.


def _zero_tail(y: Array) -> None:
    y[..., y.shape[-1] // 32 * 32 :] = 0


def _short_copy(y: Array) -> None:
    y[..., y.shape[-1] // 16 * 16 :] = 0


def _idle_core(y: Array) -> None:
    y[len(y) // 8 * 3 : len(y) // 8 * 4] = 0


def _stale_tile(y: Array) -> None:
    y[32:48, 128:256] = y[32:48, :128]


def _shifted(y: Array) -> None:
    y[:] = np.roll(y, 16)


def _padded_pitch(y: Array) -> None:
    y[:] = np.pad(y, ((0, 0), (0, 8))).ravel()[: y.size].reshape(y.shape)


def _heads_last(y: Array) -> None:
    y[:] = y.swapaxes(1, 2).reshape(y.shape).copy()


def _fractal(y: Array) -> None:
    y[:] = y.reshape(len(y), -1, 16).swapaxes(0, 1).reshape(y.shape).copy()


def _head_scaled(y: Array) -> None:
    y[1, 4] *= 1.05


def _wrapped_index(y: Array) -> None:
    y.flat[65536:] = y.flat[: y.size - 65536]


def _truncated(y: Array) -> None:
    y.view(np.uint32)[:] &= 0xFFFF0000


def _through_bfloat16(y: Array) -> None:
    y[:] = y.astype(BF16)


def _three_sign_flips(y: Array) -> None:
    y.flat[np.argsort(abs(y), axis=None)[y.size // 2 :: y.size // 6 + 1]] *= -1


@dataclass(frozen=True)
class Kind:
    """`causes` holds the kinds of cause that would be a fair answer, if any."""

    kernel: Callable[[Run], Array]
    dtypes: tuple[Any, ...] = FLOATS
    bug: str = ""
    stores: tuple[Callable[[Array], None], ...] = ()
    causes: str = ""

    @property
    def right(self) -> bool:
        return not (self.bug or self.stores)

    @property
    def name(self) -> str:
        stores = (store.__name__.strip("_") for store in self.stores)
        return ", ".join(filter(None, (self.kernel.__name__, self.bug, *stores)))


_RIGHT = (
    *(matmul, linear, split_k, mlp, int8_matmul, int4_matmul, requantise, attention),
    *(causal_attention, grouped_attention, decode_attention, attention_grad),
    *(convolution, conv_relu, rope, swiglu, gelu, rms_norm, layer_norm, group_norm),
    *(layer_norm_grad, softmax, log_softmax, cross_entropy_grad, column_sum, row_norm),
    *(average_pool, cumsum, moe_gate, moe_combine, adam, lstm_cell),
)
KINDS = (
    *map(Kind, _RIGHT),
    Kind(matmul, bug="k tail", causes="lost-terms"),
    Kind(matmul, HALVES, "accumulator", causes="narrow-accumulator"),
    Kind(matmul, (F32,), "half operands", causes="narrow-intermediate"),
    Kind(column_sum, HALVES, "accumulator", causes="narrow-accumulator"),
    Kind(linear, bug="bias twice", causes="bias"),
    Kind(int8_matmul, bug="first scales", causes="scale"),
    Kind(int4_matmul, bug="zero point", causes="bias lost-terms"),
    Kind(requantise, bug="ties up", causes="rounding"),
    Kind(requantise, bug="wrap", causes="overflow"),
    Kind(attention, bug="no rescale"),
    Kind(causal_attention, bug="mask"),
    Kind(grouped_attention, bug="head map"),
    Kind(convolution, bug="halo"),
    Kind(rope, bug="position"),
    Kind(gelu, (F16, F32), "quick"),
    Kind(rms_norm, (F16,), "half squares", causes="overflow"),
    Kind(rms_norm, bug="padded count", causes="scale"),
    Kind(layer_norm, bug="unbiased", causes="scale"),
    Kind(softmax, (F16,), "no max", causes="overflow"),
    Kind(softmax, (F16, F32), "padding", causes="scale"),
    Kind(softmax, (F16,), "flush", causes="underflow"),
    Kind(cumsum, bug="no carry", causes="bias lost-terms"),
    Kind(adam, (F32,), "no decay", causes="scale"),
    Kind(swiglu, stores=(_zero_tail,), causes="tail unwritten short-copy"),
    Kind(gelu, HALVES, stores=(_short_copy,), causes="short-copy tail unwritten"),
    Kind(rms_norm, stores=(_idle_core,), causes="core unwritten"),
    Kind(mlp, stores=(_stale_tile,), causes="stale shift"),
    Kind(log_softmax, stores=(_shifted,), causes="shift"),
    Kind(linear, stores=(_padded_pitch,), causes="pitch"),
    Kind(attention, stores=(_heads_last,), causes="transpose layout"),
    Kind(int8_matmul, stores=(_fractal,), causes="layout"),
    Kind(attention, stores=(_head_scaled,), causes="scale"),
    Kind(attention, stores=(_wrapped_index,), causes="index-wrap"),
    Kind(swiglu, (BF16,), stores=(_truncated,), causes="rounding"),
    Kind(rope, (F16, F32), stores=(_through_bfloat16,), causes="narrow-intermediate"),
    Kind(moe_combine, stores=(_three_sign_flips,)),
    Kind(matmul, FLOATS, "k tail", (_zero_tail,), "lost-terms tail unwritten"),
    Kind(linear, FLOATS, "bias twice", (_idle_core,), "bias core unwritten"),
    Kind(swiglu, stores=(_stale_tile, _zero_tail), causes="stale tail unwritten"),
)


def results(seed: int) -> Iterator[tuple[Kind, Array, Array]]:
    """Each kind with its golden and its actual. Seeds take the dtypes in turn."""
    for kind in KINDS:
        salt = zlib.crc32(kind.name.encode())
        dtype = kind.dtypes[(seed + salt) % len(kind.dtypes)]
        golden = kind.kernel(Run(np.random.default_rng([seed, salt]), dtype, True))
        with np.errstate(all="ignore"):
            run = Run(np.random.default_rng([seed, salt]), dtype, False, kind.bug)
            actual = np.ascontiguousarray(kind.kernel(run))
        for store in kind.stores:
            store(actual)
        if actual.dtype != np.int8:
            actual = actual.astype(dtype)
            golden = golden.astype(F32) if dtype in HALVES else golden
        yield kind, golden, actual
