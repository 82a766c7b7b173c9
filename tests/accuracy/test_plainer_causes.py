"""No core, race or lost K loop is claimed where something plainer fits, or nothing."""

import numpy as np
import pytest

from opscope.accuracy import Context, compare
from opscope.base import Task

X, NOISE = np.random.default_rng(0).standard_normal((2, 4, 6, 140, 64))
S = np.s_


def causes(golden, actual, dtype="f2"):
    found = compare(golden.astype(dtype), actual.astype(dtype), task=Task())
    assert found.verdict == "fail"
    return {cause.kind: cause.summary for cause in found.causes}


def spoilt(*places, error=NOISE):
    actual = X.copy()
    for place in places:
        actual[place] = (X + error)[place]
    return actual


ROWS = np.arange(1, 141)[:, None]
SHAPES = {
    "an image's border": (X, spoilt(S[:, :, [0, -1]], S[..., [0, -1]])),
    "the first row of each slice": (X, spoilt(S[:, :, 0])),
    "some whole heads": (X, spoilt(S[1, [0, 3, 4]])),
    "most rows": (X, spoilt(NOISE[..., 0] > -0.5)),
    "a few rows far more than the rest": (
        X / ROWS**0.5,
        (X * ROWS**0.5 + NOISE) / (ROWS + 1),
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_an_outline_alone_proves_no_hardware_fault(name):
    assert not causes(*SHAPES[name]).keys() & {"core", "stale", "lost-terms"}


def test_rows_that_err_most_are_no_second_fault():
    golden = X[0, 0, :16]
    offsets = np.where(np.arange(16) // 2 == 1, 0.6, NOISE[1, 0, 0, :16] / 20)[:, None]
    assert "core" not in causes(golden, golden + offsets * NOISE[0, 0, 0], "f4")


def test_a_scaled_head_is_no_core():
    found = causes(X, spoilt(S[1, 4], error=0.05 * X))
    assert list(found) == ["scale"]
    assert "batch 1, head 4" in found["scale"]


def test_rows_that_overflow_in_a_rhythm_are_no_core():
    golden = X[0, 0]
    found = causes(golden, golden * (ROWS % 17 != 5))
    assert "overflow" in found
    assert "core" not in found


def test_a_shift_of_the_whole_is_no_race():
    assert list(causes(X, np.roll(X, 16))) == ["shift"]


def test_the_last_rows_of_a_few_slices_are_a_tail():
    found = causes(X, spoilt(S[2:, 3, 128:]))
    assert "batches 2 to 3, head 3, rows 128 to 139" in found["tail"]
    assert "stale" not in found


def test_a_scaled_box_is_found_among_noise():
    found = causes(X, spoilt(S[1, ..., 48:], error=0.3 * X) + 0.002 * NOISE)
    assert next(iter(found)) == "scale"
    assert "batch 1, columns 48 to 63" in found["scale"]
    assert "core" not in found


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_another_formula_is_no_narrow_type(dtype):
    gelu = X / 2 * (1 + np.tanh(0.79788456 * (X + 0.044715 * X**3)))
    assert list(causes(gelu, X / (1 + np.exp(-1.702 * X)), dtype)) == ["formula"]


def test_one_factor_for_all_columns_is_said_once():
    found = causes(X, 0.996 * X + NOISE[0, 0, 0] / 500, "f4")
    assert found["scale"].endswith("0.996 × golden, plus an offset for each column")


def test_an_error_just_beyond_rounding_is_worded_with_doubt():
    actual = (X + 4.2e-4 * NOISE).astype("f2")
    report = compare(X, actual, task=Task()).report()
    assert "% more than rounding can explain" in report
    assert "so may a correct chain of float16 ops" in report


def test_the_rule_for_integers_is_equality():
    golden = np.arange(50, dtype="i4")
    context = Context(noise=np.zeros(()), exact=golden)
    assert "ULP" not in compare(golden, golden, context=context, task=Task()).rule


def test_empty_tensors_of_one_shape_pass():
    assert compare(X[:0], X[:0], task=Task()).passed
