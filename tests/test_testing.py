"""`opscope.testing`, as a test suite uses it."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from opscope.base import InputError, resource_path
from opscope.testing import assert_close, check, compare

X = np.random.default_rng(0).standard_normal((8, 1000)).astype(np.float32)


def test_rounding_passes_and_a_fault_gets_its_cause():
    assert_close(X.astype(ml_dtypes.bfloat16), X)
    with pytest.raises(AssertionError, match=r"tail: .*last 8 of 1,?000 columns"):
        assert_close(np.where(np.arange(1000) < 992, X, 0), X)


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [(X[:4], X, "shape"), (X * np.nan, X * np.nan, "only NaN")],
)
def test_nothing_compared_is_no_pass(actual, expected, words):
    with pytest.raises(AssertionError, match=words):
        assert_close(actual, expected)


def test_a_file_against_an_array_with_choices(tmp_path):
    (X + 0.01).tofile(tmp_path / "y.bin")
    assert compare(X, tmp_path / "y.bin").verdict == "fail"
    assert compare(X, tmp_path / "y.bin", atol=0.02).verdict == "pass"


@pytest.mark.parametrize(
    ("choices", "words"),
    [({"sead": 1}, "unknown choice sead"), ({"repeat": 0}, "repeat must be")],
)
def test_a_wrong_choice_is_named(choices, words):
    with pytest.raises(InputError, match=words):
        check("k.mlir", **choices)


def test_the_manuals_example_passes(monkeypatch):
    monkeypatch.chdir(resource_path("examples"))
    page = (Path(__file__).parents[1] / "docs" / "testing.md").read_text()
    names = {}
    exec(re.search("```python\n(.*?)```", page, re.S)[1], names)
    tests = [test for name, test in names.items() if name.startswith("test_")]
    assert len(tests) == 2
    for test in tests:
        test()
