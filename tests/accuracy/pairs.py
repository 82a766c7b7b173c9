"""Seeded pairs that lie on both sides of every standard's limits."""

import itertools

import ml_dtypes
import numpy as np

DTYPES = (np.float16, ml_dtypes.bfloat16, np.float32)
ERRORS = (0, 3e-7, 2e-5, 3e-4, 1.5e-3, 6e-3, 0.04, 0.3)
SHARES = (0.0005, 0.005, 0.03, 1)
SPECIALS = (
    (np.nan, np.nan),
    (np.inf, np.inf),
    (np.inf, -np.inf),
    (1, np.nan),
    (1, np.inf),
    (np.nan, 1),
)


def pairs():
    """A float64 golden, an actual output and a third output."""
    rng = np.random.RandomState(0)  # whose stream NumPy never changes

    def noisy(golden, error, share):
        base = np.abs(golden) if rng.rand() < 0.5 else golden.std()
        chosen = rng.rand(golden.size) < share
        return golden + chosen * error * base * rng.randn(golden.size)

    for dtype, error, share in itertools.product(DTYPES, ERRORS, SHARES):
        for scale in (1e-3, 1, 30):
            golden = scale * (rng.randn(4000) + rng.choice([0, 0, 5]))
            outputs = (
                noisy(golden, error * k, share) for k in (1, rng.choice([0.3, 2]))
            )
            yield golden, *(output.astype(dtype) for output in outputs)
    for dtype, special, count in itertools.product(DTYPES, SPECIALS, (1, 100)):
        golden = rng.rand(4000) + 1
        actual = golden.astype(dtype)
        golden[:count], actual[:count] = special
        yield golden, actual, golden.astype(dtype)
    for dtype, scale in itertools.product(DTYPES, (1e-4, 1)):
        golden = scale * rng.rand(4000)
        yield golden, np.zeros(4000, dtype), golden.astype(dtype)
