"""Writes the tensors of the triage examples, each with one made-up fault."""

import ml_dtypes
import numpy as np

from opscope.base import resource_path


def waves(seed, *shape):
    """Smooth values with a little noise, so that a fault shows to the eye."""
    rng = np.random.default_rng(seed)
    grid = np.meshgrid(*(np.linspace(0, 1, n) for n in shape), indexing="ij")
    total = rng.normal(0, 0.06, shape)
    for _ in range(5):
        phase = sum(rng.uniform(-11, 11) * axis for axis in grid)
        total += 0.6 * np.sin(phase + rng.uniform(0, 6))
    return total.astype(np.float32)


def tail_tile():
    """SiLU in tiles of 64 columns. The loop leaves out the last, partial tile."""
    x = waves(1, 48, 1000)
    golden = x / (1 + np.exp(-x))
    actual = golden.astype(np.float16)
    actual[:, 960:] = 0
    return {"golden.npy": golden, "made_up_fp16.bin": actual}


def nz_output():
    """A matmul whose result is left in the cube unit's layout."""
    a, b = waves(2, 128, 32), waves(3, 32, 192)
    golden = (a @ b).astype(np.float16)
    actual = golden.reshape(128, 12, 16).transpose(1, 0, 2)
    return {"golden.npy": golden, "made_up_output.bin": actual}


def idle_core():
    """Eight cores share the rows. One never runs, and its share keeps the poison."""
    golden = np.tanh(waves(4, 2, 4, 48, 96)).astype(ml_dtypes.bfloat16)
    actual = golden.copy()
    actual.reshape(8, -1)[5] = np.nan
    return {"golden.npy": golden.astype(np.float32), "made_up_bf16.bin": actual}


def softmax_overflow():
    """A float16 softmax that does not subtract each row's maximum first."""
    x = waves(5, 96, 128) + np.linspace(0, 3, 96)[:, None]
    x[[6, 19, 23, 50, 68, 71, 89], [90, 12, 61, 115, 33, 77, 48]] = 12
    x = x.astype(np.float16).astype(np.float32)
    shifted = np.exp(x - x.max(1, keepdims=True))
    golden = shifted / shifted.sum(1, keepdims=True)
    with np.errstate(all="ignore"):
        raw = np.exp(x).astype(np.float16).astype(np.float32)
        actual = raw / raw.sum(1, keepdims=True)
    return {"golden.npy": golden, "made_up_output.npy": actual.astype(np.float16)}


def attention_head():
    """Attention in float16. In one head, some rows miss the first key block."""
    q, k, v = (waves(seed, 2, 6, 64, 32).astype(np.float16) for seed in (6, 7, 8))
    weights = np.exp(q.astype(np.float32) @ k.swapaxes(2, 3) / 32)
    golden = weights / weights.sum(3, keepdims=True) @ v
    weights[1, 4, 21:43, :16] = 0
    actual = weights / weights.sum(3, keepdims=True) @ v
    return {
        "golden.npy": golden.astype("f2"),
        "made_up_output.npy": actual.astype("f2"),
    }


if __name__ == "__main__":
    for make in (tail_tile, nz_output, idle_core, softmax_overflow, attention_head):
        for name, array in make().items():
            path = resource_path("examples", make.__name__, name)
            if path.suffix == ".npy":
                np.save(path, array)
            else:
                path.write_bytes(array.tobytes())
