"""Metrics, readings and hints, against plain NumPy."""

import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.accuracy import faults

from opscope.accuracy import Context, Tiling, compare
from opscope.base import Cancelled, Task
from opscope.case import Criteria
from opscope.tensors import DTYPES, dtype_named, round_to, to_float64

FAST = [dtype_named(name) for name in ("float16", "bfloat16", "float32")]


def triage(golden, actual, *criteria, **known):
    return compare(golden, actual, *criteria, context=Context(**known), task=Task())


@pytest.mark.parametrize("dtype", FAST, ids=str)
@pytest.mark.parametrize("scale", [1e-30, 1e-6, 1, 1e4, 1e30])
@pytest.mark.parametrize("special", [False, True])
def test_metrics_equal_their_float64_definitions(dtype, scale, special):
    rng = np.random.default_rng(0)
    scale = np.clip(scale, 1e3 * dtype.smallest, dtype.largest / 10)
    exact = scale * rng.standard_normal((3, 50_001))
    noisy = exact * (1 + 0.02 * rng.standard_normal(exact.shape))
    if special:
        exact[2, :6] = np.nan, np.inf, np.inf, scale, np.nan, 0
        noisy[2, :6] = np.nan, np.inf, -np.inf, np.nan, scale, scale
    golden, actual = round_to(exact, dtype).T, round_to(noisy, dtype).T
    result = compare(
        golden, actual, Criteria(rtol=0.04, atol=0), explain=False, task=Task()
    )

    g, a = to_float64(golden), to_float64(actual)
    wrong = ~np.isclose(a, g, 0.04, 0, equal_nan=True)
    finite = np.isfinite(g) & np.isfinite(a)
    g, a = g[finite], a[finite]
    d = abs(a - g)
    exponents = np.floor(np.log2(np.maximum(abs(g), 2.0**dtype.min_exponent)))
    assert (result.mismatches, result.non_finite) == (wrong.sum(), 3 * special)
    assert result.first_mismatch == tuple(np.argwhere(wrong)[0])
    expected = {
        "max_abs_error": d.max(),
        "max_rel_error": (d[g != 0] / abs(g[g != 0])).max(),
        "max_ulp_error": (d / 2**exponents).max() / dtype.epsilon,
        "rmse": np.sqrt(np.mean(d**2)),
        "cosine": g @ a / np.linalg.norm(g) / np.linalg.norm(a),
    }
    found = {name: getattr(result, name) for name in expected}
    assert found == pytest.approx(expected, rel=1e-5, abs=0)


def test_every_float16_code_equals_its_float32():
    halves = np.arange(1 << 16, dtype="u2").view("f2")
    for part in (halves, halves[:0x7C00], halves[0x8000:0xFC00]):
        assert triage(part.astype("f4"), part, Criteria("exact")).passed


def test_one_error_in_a_large_pair_is_found_in_little_memory():
    golden = np.broadcast_to(np.linspace(1, 2, 4096).astype("f2"), (4096, 4096))
    actual = golden.copy()
    actual[4000, 17] = 9
    tracemalloc.start()
    try:
        result = triage(golden, actual)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (result.mismatches, result.first_mismatch) == (1, (4000, 17))
    assert peak < actual.nbytes


def test_it_can_be_cancelled():
    task = Task()
    task.cancel()
    with pytest.raises(Cancelled):
        compare(np.ones(9), np.ones(9), task=task)


@pytest.mark.parametrize("kind", ["dtype", "layout", "transpose", "scale"])
def test_applying_a_causes_reading_makes_the_pair_pass(kind):
    applied = 0
    for seed in range(12):
        fault = faults.FAULTS[kind](faults.Maker(seed))
        cause = triage(fault.golden, fault.actual).causes[0]
        if cause.summary.startswith(("passes once", "the output is")):
            assert triage(*cause.reading.apply(fault.golden, fault.actual)).passed
            applied += 1
    assert applied >= 5


def test_tiling_data_tells_a_tail_from_a_core():
    golden = np.random.default_rng(0).standard_normal(1000).astype("f2")
    actual = np.where(np.arange(1000) < 896, golden, 2 * golden + 1)
    tail = triage(golden, actual, tiling=Tiling.from_fields({"tile_length": 128}))
    assert "last 104 of 1,000 elements, after 7 whole tiles of 128" in tail.report()
    fields = {"base.usedCoreNum": 8, "blockLength": 128, "tileLength": 32}
    core = triage(golden, actual, tiling=Tiling.from_fields(fields)).causes[0]
    assert (core.kind, "core 7" in core.summary) == ("core", True)


def test_real_boundaries_win_over_guessed_ones():
    golden = np.random.default_rng(0).standard_normal((203, 100)).astype("f4")
    actual = np.where(np.arange(203)[:, None] < 200, golden, np.nan)
    edges = {0: (*range(0, 200, 12), 200)}
    tiling = Tiling(cores=8, tile_edges=edges, core_edges=edges)
    result = triage(golden, actual, tiling=tiling, exact=golden.astype("f8"))
    assert [cause.kind for cause in result.causes[:2]] == ["tail", "unwritten"]
    assert "last 3 of 203 rows: the short piece after tiles of 12" in result.report()
    assert result.error_budget is None


def test_a_float64_golden_tells_how_much_the_dtype_explains():
    exact = np.random.default_rng(0).standard_normal(5000)
    golden = exact.astype("f2")
    assert triage(golden, golden, exact=exact).error_budget.dtype_share == 1
    assert triage(golden, golden * 1.1, exact=exact).error_budget.dtype_share < 0.01


@settings(max_examples=150)
@given(
    dtypes=st.lists(st.sampled_from([*DTYPES, *FAST * 6]), min_size=1, max_size=2),
    shape=st.lists(st.sampled_from([0, 1, 1, 2, 3, 8, 16, 17]), max_size=3),
    seed=st.integers(0, 1 << 16),
)
def test_any_bits_of_any_types_get_a_verdict(dtypes, shape, seed):
    rng = np.random.default_rng(seed)

    def draw(dtype):
        if rng.random() < 0.6:
            return round_to(rng.integers(0, rng.choice([1, 2, 7]), shape), dtype)
        top = 2 if dtype.kind == "bool" else 1 << min(dtype.bits, 8)
        data = rng.integers(0, top, (*shape, dtype.numpy.itemsize), "u1")
        return data.view(dtype.numpy).reshape(shape)

    golden, actual = draw(dtypes[0]), draw(dtypes[-1])
    with warnings.catch_warnings(action="error"):
        result = compare(golden, actual, all_standards=True, task=Task())
        assert triage(golden, golden).verdict != "fail"
    failed = result.verdict == "fail"
    assert failed == (result.verdicts[0].passed is False)
    assert failed == bool(result.mismatches) or result.reason
    assert result.causes or not failed
    assert result.report().startswith(result.verdict.upper())


@pytest.mark.parametrize("standard", ["default", "mixed", "exact"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_golden_with_nothing_finite_checks_nothing(standard, value):
    golden, criteria = np.full(40, value, "f2"), Criteria(standard)
    result = triage(golden, golden, criteria)
    assert (result.verdict, result.passed) == ("inconclusive", False)
    assert "only NaN or Inf" in result.to_json()["reason"] in result.summary
    assert triage(golden, np.ones(40, "f2"), criteria).verdict == "fail"
    assert triage(golden[:0], golden[:0], criteria).verdict == "pass"


def wide_goldens():
    normal = np.random.default_rng(0).standard_normal((64, 100))
    return {
        "rows of many scales": normal * np.logspace(-4, 4, 64)[:, None],
        "a signed exponential": np.sign(normal[::-1]) * np.exp(8 * normal),
        "a masked exponential": np.tril(np.exp(8 * normal)),
        "a short exponential": np.exp(8 * normal[0, :40]),
    }


@pytest.mark.parametrize("name", wide_goldens())
def test_large_values_do_not_hide_wrong_small_ones(name):
    exact = wide_goldens()[name]
    actual = exact.astype("f4")
    assert triage(exact, actual).passed
    actual[abs(actual) < 0.01] = 0
    assert not triage(exact, actual).passed


@pytest.mark.parametrize("orthogonal", [False, True])
def test_correct_sums_of_large_terms_may_cancel(orthogonal):
    a, b = np.random.default_rng(0).standard_normal((2, 256, 256))
    if orthogonal:
        b = np.linalg.qr(b)[0]
        a = 1000 * b.T
    else:
        a *= np.logspace(-2, 2, 256)[:, None]
    a, b = a.astype("f4"), b.astype("f4")
    assert triage(a.astype("f8") @ b, a @ b).passed


def test_lost_small_values_of_an_exponential_fail():
    golden = np.exp(8 * np.random.default_rng(0).standard_normal(4000)).astype("f4")
    assert triage(golden, golden * np.float32(1.000001)).passed
    result = triage(golden, np.where(golden < 1e-5, 0, golden))
    assert (result.verdict, result.causes[0].kind) == ("fail", "underflow")


def test_zeros_beside_a_mask_constant_are_no_underflow():
    golden = np.random.default_rng(0).standard_normal((64, 100)).astype("f2")
    golden[:, 30:] = -65504
    result = triage(golden, np.where(np.arange(100) < 30, 0, golden))
    kinds = [cause.kind for cause in result.causes]
    assert "unwritten" in kinds
    assert "underflow" not in kinds
