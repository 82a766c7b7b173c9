"""Seeded models that really run in low precision, with or without one planted fault."""

import json
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from opscope.tensors import save_npy

BFLOAT16 = ml_dtypes.bfloat16
VIEWS = ("tensors", "outputs", "statistics")


def scaled(factor):
    return lambda y, random: y * factor


def overwritten(where, value):
    def fault(y, random):
        y = y.copy()
        y.reshape(-1, y.shape[-1])[where] = value
        return y

    return fault


def noisy(size):
    return lambda y, random: y + size * y.std() * random.standard_normal(y.shape)


FAULTS = {
    "tail": overwritten(np.s_[:, -8:], 0),
    "row": overwritten(np.s_[-1], 0),
    "corner": overwritten(np.s_[-2:, -8:], 0),
    "nan": overwritten(np.s_[0, :2], np.nan),
    "shift": lambda y, random: np.roll(y, 1, -1),
    "scale 25%": scaled(1.25),
    "scale 3%": scaled(1.03),
    "bias 5%": lambda y, random: y + 0.05 * y.std(),
    "noise 20%": noisy(0.2),
    "noise 3%": noisy(0.03),
}


class Run:
    """Each op computes in `inner` and rounds to `dtype`; `fault` is (op, kind)."""

    def __init__(self, seed, dtype, inner, fault=(None, None)):
        self.random = np.random.default_rng(seed)
        self.dtype, self.inner, self.fault = dtype, inner, fault
        self.ops = []

    def normal(self, *shape, scale=1.0, mean=0.0):
        values = mean + scale * self.random.standard_normal(shape)
        return values.astype(np.float32).astype(self.dtype)

    def narrow(self, x):
        """The device rounds inside a fused op too."""
        return x.astype(self.dtype).astype(x.dtype) if self.inner == "f4" else x

    def __call__(self, name, function, *inputs):
        y = function(
            *(x if x.dtype.kind == "i" else x.astype(self.inner) for x in inputs)
        )
        if y.dtype.kind != "i":
            if len(self.ops) == self.fault[0]:
                y = FAULTS[self.fault[1]](y, np.random.default_rng(0))
            y = y.astype(self.dtype)
        self.ops.append((f"{len(self.ops):03}_{name}", inputs, y))
        return y

    def linear(self, x, width, gain=1.0):
        w = self.normal(x.shape[-1], width, scale=gain * x.shape[-1] ** -0.5)
        return self("linear", np.matmul, x, w)

    def norm(self, x):
        def layer_norm(x):
            x = x - x.mean(-1, keepdims=True)
            return x * self.narrow(((x * x).mean(-1, keepdims=True) + 1e-6) ** -0.5)

        return self("norm", layer_norm, x)

    def silu(self, x):
        return self("silu", lambda x: x * self.narrow(1 / (1 + np.exp(-x))), x)


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def attention(run, x, gain, fused):
    h, (rows, width) = run.norm(x), x.shape
    q, k, v = (run.linear(h, width, g) for g in (gain, gain, 1))

    def scores(q, k):
        return q @ k.T * width**-0.5

    if fused:
        h = run(
            "attention", lambda q, k, v: run.narrow(softmax(scores(q, k))) @ v, q, k, v
        )
    else:
        mask = np.triu(np.full((rows, rows), -3e4), 1)
        s = run("scores", lambda q, k: scores(q, k) + mask, q, k)
        h = run("mix", np.matmul, run("softmax", softmax, s), v)
    return run("add", np.add, x, run.linear(h, width, 0.3))


def gated(run, x):
    h, width = run.norm(x), x.shape[-1]
    h = run(
        "mul", np.multiply, run.silu(run.linear(h, 2 * width)), run.linear(h, 2 * width)
    )
    return run("add", np.add, x, run.linear(h, width, 0.7))


def rectified(run, x):
    h = run("relu", lambda x: np.maximum(x, 0), run.linear(x, x.shape[-1], 1.4))
    return run.norm(run.linear(h, x.shape[-1]))


def cancelling(run, x):
    near = run("add", np.add, x, run.linear(x, x.shape[-1], 0.05))
    return run("add", np.add, x, run("sub", np.subtract, near, x))


def offset(run, x):
    return run.norm(run("bias", lambda x: x + 8, x))


def periodic(run, x):
    h = run("sin", np.sin, run.linear(run.norm(x), x.shape[-1], 8))
    return run("add", np.add, x, run.linear(h, x.shape[-1], 0.1))


def quantised(run, x):
    codes = run(
        "quant", lambda x: np.rint(np.clip(30 * x, -127, 127)).astype("i1"), run.norm(x)
    )
    return run(
        "add",
        np.add,
        x,
        run.linear(run("dequant", lambda c: c / 30, codes), x.shape[-1], 0.5),
    )


def recurrent(run, x):
    gate = run("sigmoid", lambda x: 1 / (1 + np.exp(-x)), run.linear(x, x.shape[-1], 3))
    new = run("tanh", np.tanh, run.linear(x, x.shape[-1], 2))
    return run("lerp", lambda g, a, b: a + g * (b - a), gate, new, x)


ARCHITECTURES = {
    "transformer": lambda run, x: gated(run, attention(run, x, 1, False)),
    "large logits": lambda run, x: gated(run, attention(run, x, 3, False)),
    "fused attention": lambda run, x: gated(run, attention(run, x, 2.5, True)),
    "relu": rectified,
    "cancelling": lambda run, x: gated(run, cancelling(run, x)),
    "offset": lambda run, x: gated(run, offset(run, x)),
    "periodic": periodic,
    "quantised": quantised,
    "recurrent": recurrent,
}


@dataclass
class Model:
    seed: int
    architecture: str
    dtype: type
    golden_dtype: type
    depth: int = 3
    shape: tuple = (24, 64)

    @classmethod
    def drawn(cls, seed):
        random = np.random.default_rng([seed, 1])
        dtype = random.choice([np.float16, BFLOAT16, np.float16, BFLOAT16, np.float32])
        return cls(
            seed,
            str(random.choice(list(ARCHITECTURES))),
            dtype,
            random.choice([dtype, np.float32]),
            int(random.integers(1, 7)),
            (int(random.integers(9, 40)), int(random.choice([48, 64, 100]))),
        )

    def golden(self):
        return self._ops(Run(self.seed, self.golden_dtype, "f8"))

    def actual(self, op=None, fault=None):
        return self._ops(Run(self.seed, self.dtype, "f4", (op, fault)))

    def _ops(self, run):
        x = run.normal(*self.shape)
        with np.errstate(all="ignore"):
            for _ in range(self.depth):
                x = ARCHITECTURES[self.architecture](run, x)
            logits = run.linear(run.norm(x), 200)
            tokens = run("argmax", lambda x: x.argmax(-1), logits)
            table = run.normal(200, 32)
            run("embed", lambda t, w: w[t], tokens, table)
            run("mean", lambda x: x.mean(keepdims=True), logits)
        return run.ops


def tensors(ops, view):
    """(op, role, position, array), in execution order."""
    for name, inputs, output in ops:
        if view != "outputs":
            yield from ((name, "input", *each) for each in enumerate(inputs))
        yield name, "output", 0, output


def write(ops, folder, view="tensors"):
    folder.mkdir(parents=True)
    index = {}
    for op, role, position, array in tensors(ops, view):
        if view == "statistics":
            group = index.setdefault(op, {}).setdefault(
                role.replace("input", "input_args"), []
            )
            group.append(statistics(array))
        else:
            save_npy(folder / f"{op}.{role}.{position}.npy", array)
    if index:
        (folder / "dump.json").write_text(
            json.dumps({"task": "statistics", "data": index})
        )
    return folder


def statistics(array):
    """As msprobe takes them: in the tensor's dtype, and only extremes for integers."""
    x = array.astype("f8")
    figures = {"Max": x.max(), "Min": x.min()}
    if array.dtype.kind != "i":
        figures |= {"Mean": x.mean(), "Norm": np.linalg.norm(x)}
    with np.errstate(all="ignore"):
        figures = {k: float(v.astype(array.dtype)) for k, v in figures.items()}
    return {"dtype": f"torch.{array.dtype}", "shape": array.shape, **figures}
