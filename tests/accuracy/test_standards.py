"""The named standards, against the real tools and against their definitions."""

import json
import math
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from tests.accuracy.pairs import pairs

from opscope.accuracy import STANDARDS, Context, compare, judge_all
from opscope.base import InputError, Task, UnsupportedError
from opscope.case import Criteria
from opscope.tensors import dtype_named

RECORDED = json.loads(Path(__file__).with_name("verdicts.json").read_text())


def verdicts(golden, actual, third=None):
    found = judge_all(golden, actual, context=Context(third=third), task=Task())
    return {verdict.standard: verdict for verdict in found}


def passes(standard, golden, actual, **more):
    criteria = Criteria(standard, **more)
    return compare(golden, actual, criteria, explain=False, task=Task()).passed


@pytest.fixture(scope="module")
def judged():
    return [(golden, *rest, verdicts(golden, *rest)) for golden, *rest in pairs()]


def letters(flags):
    return "".join("FP"[bool(flag)] for flag in flags)


@pytest.mark.parametrize("standard", ["cosine", "api-checker"])
def test_against_msprobe(judged, standard):
    assert letters(v[standard].passed for *_, v in judged) == RECORDED[standard]


def test_against_msprobes_ulp_counts(judged):
    counts = map(int, RECORDED["beyond_ulps"].split())
    for (golden, actual, _, found), count in zip(judged, counts, strict=True):
        if np.isfinite(golden + actual.astype("f4") ** 2).all():
            assert found["ulp"].mismatches == count


def test_against_torch(judged):
    found = letters(passes("torch", g.astype(a.dtype), a) for g, a, *_ in judged)
    assert found == RECORDED["torch"]


def defined(golden, actual, third):
    """Each definition on whole arrays, for finite values."""
    row = ["float16", "bfloat16", "float32"].index(actual.dtype.name)
    g, a, b = golden, actual.astype("f8"), third.astype("f8")
    rtol, atol = 2.0 ** -[9, 6, 10][row], 2.0 ** -[9, 6, 16][row]
    cap, mean = [0.1, 1, 0.01][row], 2.0 ** -[10, 7, 13][row]
    small, tiny = 2.0 ** -[11, 8, 14][row], 2.0 ** -[16, 16, 30][row]
    limit, d, size = [1e-3, 1e-3, 1e-4][row], abs(a - g), abs(g)
    r, large = d / (size + 1e-7), size >= small

    def metrics(x):
        errors = abs(x - g)[large]
        ratios = errors / (size[large] + 1e-7)
        rmse = math.sqrt(np.mean(errors**2)) if errors.size else 0
        return np.array(
            [ratios.max(initial=0), ratios.sum() / max(ratios.size, 1), rmse]
        )

    def three_way(*limits):
        counts = [np.sum(abs(x - g)[~large] > tiny) for x in (a, b)]
        within = metrics(a) / np.maximum(metrics(b), small) <= limits
        return within.all() and counts[0] <= 2 * max(counts[1], 1)

    sample = (1e-6, 1e-9) if row == 2 else (1e-3, 1e-5)
    beyond = (d > limit, d > limit * np.maximum(size, abs(a)))
    return {
        "mixed": np.isclose(a, g, rtol, atol).mean() >= 0.99 and d.max() <= cap,
        "mere-mare": r.mean() < mean and r.max() < 10 * mean,
        "three-way-l0": three_way(10, 2, 2),
        "three-way-l1": three_way(5, 1.5, 1.5),
        "three-way-l2": three_way(2, 1.2, 1.2),
        "dual-thousandth": np.mean(d > limit * size) <= limit,
        "dual-thousandth-contest": max(d.max(), r.max()) < limit,
        "sample": np.mean(~np.isclose(a, g, *sample)) <= limit,
        "sample-old": min(map(np.mean, beyond)) <= limit,
        "numpy": np.allclose(a, g, 1e-7, 0),
        "polygraphy": not np.any((d > 1e-5) & (d > 1e-5 * size)),
        "akg": np.allclose(a, g, 1e-5, 1e-8),
        "akg-runs": "F" * 16 not in letters(d <= 0.005 * size),
    }


def test_against_the_definitions(judged):
    seen = set()
    for golden, actual, third, found in judged:
        if np.isfinite(golden).all() and np.isfinite(actual).all():
            expected = defined(golden, actual, third)
            assert {name: found[name].passed for name in expected} == expected
            seen |= expected.items()
    assert len(seen) == 2 * len(expected)  # each has both passed and failed


@pytest.fixture(scope="module")
def table():
    """A float16 512x512 matmul with K = 1024, its float64 golden, and its faults."""
    rng = np.random.default_rng(0)
    x, y = (
        (rng.standard_normal(shape) / 1024**0.25).astype("f2").astype("f4")
        for shape in ((512, 1024), (1024, 512))
    )
    golden, right = x.astype("f8") @ y, (x @ y).astype("f2")
    narrow = np.zeros_like(right)
    for k in range(0, 1024, 16):
        narrow = (narrow + x[:, k : k + 16] @ y[k : k + 16]).astype("f2")
    last = np.arange(right.size).reshape(right.shape) >= right.size - 16
    first = np.arange(right.size).reshape(right.shape) == 0
    powers = np.exp(rng.standard_normal((64, 4096)))
    softmax = powers / powers.sum(-1, keepdims=True)
    return {
        "correct": (golden, right),
        "last 16 zero": (golden, np.where(last, 0, right)),
        "last 16 NaN": (golden, np.where(last, np.nan, right)),
        "scaled": (golden, (golden * 1.1).astype("f2")),
        "float16 accumulator": (golden, narrow),
        "softmax of zeros": (softmax, np.zeros(softmax.shape, "f2")),
        "infinity": (np.where(first, -np.inf, golden), np.where(first, np.inf, right)),
    }


@pytest.mark.parametrize(
    ("row", "expected", "cause"),
    [
        ("correct", "P PPFPPPP", None),
        ("last 16 zero", "F FPFFFFP", "unwritten"),
        ("last 16 NaN", "F FPFFFFP", "unwritten"),
        ("scaled", "F FFFFFPF", "scale"),
        ("float16 accumulator", "F FFFPFPF", "narrow-accumulator"),
        ("softmax of zeros", "F FFFPFPF", "unwritten"),
        ("infinity", "F FPFFFPP", "unexplained"),
    ],
)
def test_the_default_is_right_where_the_others_disagree(table, row, expected, cause):
    result = compare(*table[row], all_standards=True, task=Task())
    found = {verdict.standard: verdict.passed for verdict in result.verdicts}
    others = [
        "torch",
        "sample",
        "mere-mare",
        "mixed",
        "cann-bench",
        "cosine",
        "api-checker",
    ]
    assert f"{letters([result.passed])} {letters(map(found.get, others))}" == expected
    kinds = [cause.kind for cause in result.causes]
    assert cause in kinds[:2] if cause else not kinds


@pytest.mark.parametrize("standard", [s for s in STANDARDS if s != "quantized"])
def test_integers_compare_exactly(standard):
    golden = np.array([5, 2**62, -(2**62)])
    assert passes(standard, golden, golden.copy())
    assert not passes(standard, golden, golden + np.array([0, 1, 0]))


def test_a_few_huge_values_do_not_excuse_the_rest():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((2, 64, 64), "f4")
    golden, actual = np.exp(x.astype("f8") @ y), np.exp(x @ y)
    assert passes("default", golden, actual)
    assert not passes("default", golden, np.where(golden < 1, 0, actual))


def test_quantized_integers_may_be_one_apart():
    golden = np.array([-128, 0, 127], "i1")
    assert passes("quantized", golden, np.array([-127, 1, 126], "i1"))
    assert not passes("quantized", golden, np.array([127, 0, 127], "i1"))


def test_the_kits_hifloat8_rule_misses_a_sign_flip_that_the_default_finds():
    codes = np.arange(8, 40, dtype="u1")
    golden, flipped, far = (
        x.view(dtype_named("hifloat8").numpy) for x in (codes, codes | 128, codes + 2)
    )
    assert passes("hifloat8-codes", golden, flipped)
    assert not passes("hifloat8-codes", golden, far)
    assert not passes("default", golden, flipped)


def test_a_run_of_errors_counts_across_chunks():
    golden = np.ones(1 << 16, "f4")
    for length, passed in ((15, True), (16, False)):
        actual = golden.copy()
        actual[(1 << 15) - 8 :][:length] = 2
        assert passes("akg-runs", golden, actual) == passed


def test_the_users_tolerance_replaces_the_standards():
    golden, actual = np.array([100, 0], "f4"), np.array([101, 0.5], "f4")
    assert passes("default", golden, actual, rtol=0.01, atol=0.5)
    assert not passes("default", golden, actual, rtol=0.001, atol=0.5)
    assert not passes("default", golden, actual, rtol=0.01, atol=0.4)
    assert passes("default", golden.astype("i4"), actual.astype("i4"), atol=1)


def test_what_a_standard_cannot_judge_is_never_a_pass():
    values = np.ones(4, ml_dtypes.float8_e5m2)
    assert verdicts(values, values)["ulp"].passed is None
    with pytest.raises(UnsupportedError, match="not defined for float8_e5m2"):
        passes("ulp", values, values)
    with pytest.raises(UnsupportedError, match="--third"):
        passes("three-way-l1", values.astype("f2"), values.astype("f2"))
    with pytest.raises(InputError, match="not negative"):
        passes("default", values, values, rtol=math.nan)
