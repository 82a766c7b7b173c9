"""How often the true cause is named, over two sets of seeded faults."""

import ml_dtypes
import numpy as np
import pytest
from tests.accuracy import faults, kernel_faults

from opscope.accuracy import Context, compare
from opscope.base import Task


def kinds(golden, actual, *criteria, context):
    result = compare(golden, actual, *criteria, context=context, task=Task())
    assert len(result.causes) <= 3
    return [cause.kind for cause in result.causes]


def run_kernel(function, seed):
    golden, actual, *known = function(kernel_faults.Run(function.__name__, seed))
    return golden, actual, Context(**dict(*known))


@pytest.mark.parametrize("kind", faults.FAULTS)
def test_the_true_cause_is_among_the_first_two(kind):
    named = []
    for seed in range(10):
        fault = faults.FAULTS[kind](faults.Maker(list(faults.FAULTS).index(kind), seed))
        named.append(
            kinds(fault.golden, fault.actual, fault.criteria, context=fault.context)
        )
    bugs = [function for true, function in kernel_faults.BUGS if true == kind]
    for seed in range(12):
        golden, actual, context = run_kernel(bugs[seed % len(bugs)], seed)
        named.append(kinds(golden, actual, context=context))
    missed = [found for found in named if kind not in found[:2]]
    assert len(missed) <= 0.1 * len(named), missed


X, NOISE = np.random.default_rng(0).standard_normal((2, 64, 256))
BIAS, RELU, ROWS = NOISE[0] / 3, np.maximum(X, 0), np.arange(64)[:, None]
LOOK_ALIKES = {
    "zeros for a ReLU": (RELU, np.zeros_like(X), ["unwritten", "not-computed"]),
    "only core 0 ran": (X, np.where(ROWS < 8, X, 0), ["unwritten", "core"]),
    "no bias before a ReLU": (np.maximum(X + BIAS, 0), RELU, ["bias"]),
    "a bias near the rounding": (X, X + 0.002, ["bias"]),
    "most terms lost": (X, X / 16 + 15**0.5 / 16 * NOISE, ["lost-terms"]),
    "255 repeats": (
        X.reshape(-1, 32),
        np.where(np.arange(512)[:, None] < 255, X.reshape(-1, 32), 0),
        ["index-wrap", "unwritten"],
    ),
    "noise": (X, X + 0.3 * NOISE, ["unexplained"]),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_look_alikes_are_told_apart(name):
    *pair, expected = LOOK_ALIKES[name]
    rounded = (values.astype(ml_dtypes.bfloat16) for values in pair)
    assert kinds(*rounded, context=Context())[:2] == expected


@pytest.mark.parametrize(
    ("count", "value", "is_unwritten"),
    [(1, -0.149, False), (2, 7.3, False), (3, 7.3, True), (1, 0, True)],
)
def test_one_or_two_arbitrary_values_are_no_constant(count, value, is_unwritten):
    golden = (3 + X.reshape(1, -1)[:, : 776 + count] / 4).astype(np.float16)
    actual = golden.copy()
    actual[:, -count:] = value
    found = kinds(golden, actual, context=Context())
    assert found == ["tail"] or is_unwritten
    assert ("unwritten" in found) == is_unwritten


@pytest.mark.parametrize("function", kernel_faults.RIGHT, ids=lambda f: f.__name__)
def test_a_correct_kernel_passes_with_no_cause(function):
    for seed in range(30):
        golden, actual, _ = run_kernel(function, seed)
        result = compare(golden, actual, task=Task())
        assert (result.passed, result.causes, result.warnings) == (True, (), ())


def test_a_factor_rounded_another_way_is_no_rounding_mode():
    x = X.astype("f4")
    for divisor in np.linspace(1, 2, 60):
        actual = x * np.float32(1 / divisor)
        assert kinds(x.astype("f8") / divisor, actual, context=Context()) == []
    pair = run_kernel(kernel_faults.reciprocal_instead_of_division, 227)[:2]
    assert kinds(*pair, context=Context()) == []  # rounded twice, onto a few ties
    truncated = (X.view("i8") & -(1 << 29)).view("f8").astype("f4")
    assert kinds(X, truncated, context=Context()) == ["rounding"]


def test_another_order_of_summation_passes_with_no_cause():
    for seed in range(40):
        pair = faults.correct(faults.Maker(seed))
        result = compare(pair.golden, pair.actual, task=Task())
        assert (result.passed, result.causes) == (True, ())
