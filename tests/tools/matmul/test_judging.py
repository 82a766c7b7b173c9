"""The inputs, and which results pass."""

import numpy as np
import pytest

from opscope.tools.matmul import KNOWN_TYPES, Suite, case_data
from opscope.tools.matmul._results import judge


def data_of(types, shape, **options):
    return case_data(Suite((types,), (shape,), **options).cases()[0])


def rounded_after_every_term(data, order):
    """The worst that a correct device can do with a narrow accumulator."""
    lhs, rhs = (x.astype(np.float32) for x in data.inputs)
    total = np.zeros_like(data.expected)
    for k in order:
        total = (total + np.outer(lhs[:, k], rhs[k])).astype(total.dtype)
    return total


def test_inputs_follow_the_seed():
    first, again, other = (data_of("f32:f32", "5x6x7", seed=s) for s in (1, 1, 2))
    assert np.array_equal(first.expected, again.expected)
    assert not np.array_equal(first.expected, other.expected)
    assert set(np.unique(data_of("f32:f32", "40x40x1").inputs[0])) == {
        *range(-8, 0),
        *range(1, 9),
    }


@pytest.mark.parametrize("types", KNOWN_TYPES)
def test_any_single_wrong_element_fails(types):
    data = data_of(types, "120x37x110")
    assert judge(data, [data.expected])[0] == "passed"
    for wrong in (1, np.nan) if data.expected.dtype.kind != "i" else (1,):
        actual = data.expected.copy()
        actual[119, 108] += wrong
        status, message, kept = judge(data, [actual])
        assert status == "mismatch"
        assert "1 of 13,200 elements" in message
        assert "[119, 108]" in message
        assert kept is actual


def test_the_shape_type_and_count_of_results_are_checked():
    data = data_of("f64:f64", "1x3x1")
    right = data.expected
    assert "shape is [1, 4], not [1, 1]" in judge(data, [np.tile(right, 4)])[1]
    assert "float32, not float64" in judge(data, [right.astype(np.float32)])[1]
    assert judge(data, [])[0] == judge(data, [right, right])[0] == "mismatch"


@pytest.mark.parametrize(
    ("types", "k", "rounds"),
    [
        ("bf16:bf16", 370, False),
        ("bf16:bf16", 6000, True),
        ("bf16:bf16", 30000, True),
        ("f16:f16", 2600, False),
    ],
)
def test_narrow_accumulators_may_round_in_any_order(types, k, rounds):
    data = data_of(types, f"48x{k}x48")
    for order in (range(k), np.random.default_rng(0).permutation(k)):
        status, message, _ = judge(data, [rounded_after_every_term(data, order)])
        assert status == "passed"
        assert ("rounded" in message) == rounds


@pytest.mark.parametrize("types", ["bf16:bf16", "f16:f16"])
def test_narrow_accumulators_do_not_hide_one_lost_term(types):
    data = data_of(types, "4x1000x16")
    assert judge(data, [rounded_after_every_term(data, range(999))])[0] == "mismatch"
