"""The default standard, when the caller knows the kernel's own rounding noise."""

import numpy as np
import pytest

from opscope.accuracy import Context, compare
from opscope.accuracy.plots import PairErrors
from opscope.base import Task
from opscope.case import Criteria

RNG = np.random.default_rng(0)
X = (1000 + RNG.standard_normal((128, 1024))).astype("f4")
LHS, RHS = RNG.standard_normal((2, 96, 1024)).astype("f2").astype("f4")


def judged(golden, actual, criteria=Criteria(), **known):
    return compare(golden, actual, criteria, context=Context(**known), task=Task())


def layer_norm(x, order=slice(None), lost=0):
    centred = x - x[:, order].mean(-1, keepdims=True)
    return centred / np.sqrt((centred**2).sum(-1, keepdims=True) / (1024 - lost))


@pytest.fixture(scope="module")
def known():
    exact = layer_norm(X.astype("f8"))
    runs = [layer_norm(X, RNG.permutation(1024)) for _ in range(8)]
    noise = np.sqrt(np.mean((runs - exact) ** 2, axis=(0, 2)))
    return {"exact": exact, "noise": np.maximum(noise, noise.mean())[:, None]}


def test_an_ill_conditioned_layer_norm_passes_only_with_the_kernel(known):
    golden, actual = layer_norm(X), layer_norm(X, slice(None, None, -1))
    assert judged(golden, actual, **known).passed
    alone = judged(known["exact"], actual)
    assert (alone.verdict, alone.causes[0].kind) == ("fail", "unexplained")
    assert "ill-conditioned" in alone.causes[0].summary
    for criteria in (Criteria(rtol=1e-6), Criteria("numpy")):
        assert not judged(golden, actual, criteria, **known).passed


def test_a_slope_within_the_noise_of_each_element_fails(known):
    actual = layer_norm(X, lost=2)
    result = judged(layer_norm(X), actual, **known)
    assert (result.verdict, result.causes[0].kind) == ("fail", "scale")


def test_a_float16_accumulator_fails_even_over_four_steps():
    exact = LHS.astype("f8") @ RHS.T
    golden = (LHS @ RHS.T).astype("f2")
    parts = [LHS[:, k::4] @ RHS[:, k::4].T for k in range(4)]
    known = {"exact": exact, "noise": np.float32(1e-4)}
    assert judged(golden, sum(parts).astype("f2"), **known).passed
    actual = np.add.accumulate(np.array(parts, "f2"))[-1]
    result = judged(golden, actual, **known)
    assert result.causes[0].kind == "narrow-accumulator"
    survey = PairErrors(golden, actual, Criteria(), Context(**known))
    wrong = survey.values(np.arange(golden.size), "mask").wrong
    assert wrong.sum() == result.mismatches > 0


@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_an_allowance_holds_for_its_own_elements_only(dtype):
    golden = np.arange(100).astype(dtype)
    allowance, actual = np.zeros(100), golden.copy()
    allowance[7] = 1
    actual[7] += 1
    for known in ({}, {"noise": np.zeros(()), "exact": golden.astype("f8")}):
        assert judged(golden, actual, allowance=allowance, **known).passed
        moved = judged(golden, actual, allowance=np.roll(allowance, 1), **known)
        assert (moved.mismatches, moved.first_mismatch) == (1, (7,))


def test_a_result_may_overflow_where_the_declared_type_does():
    golden = np.array([1, np.inf], "f2")
    assert judged(golden, golden, exact=np.array([1, 1e6]), noise=np.zeros(2)).passed
