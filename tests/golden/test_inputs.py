"""Generated inputs are seeded, signed and valid; files are read or refused."""

import ml_dtypes
import numpy as np
import pytest
from tests.golden.kernels import kernel, tensor

from opscope.base import InputError
from opscope.tensors import DISTRIBUTIONS, random_array

T, DYNAMIC = tensor("40,50"), tensor("?,?")
PAIR = {"%x": T, "%y": T}
SUM = kernel(PAIR, ("add.Tensor", ["%x", "%y", 1], T))


def test_each_input_has_its_own_seeded_stream(golden_of):
    x, y = golden_of(SUM).inputs
    assert x.min() < -1
    assert x.max() > 1
    assert len(np.unique([x, y])) > 3990
    kept, changed = golden_of(SUM, distributions=("", "ones")).inputs
    assert np.array_equal(kept, x)
    assert (changed == 1).all()
    assert not np.array_equal(golden_of(SUM, seed=1).inputs[0], x)


@pytest.mark.parametrize(
    "dtype", [bool, np.uint8, np.int64, np.float16, ml_dtypes.float8_e4m3fn, complex]
)
def test_every_distribution_serves_every_kind_of_type(dtype):
    for name in DISTRIBUTIONS:
        x = random_array((9, 7), np.dtype(dtype), seed=0, position=0, distribution=name)
        assert (x.shape, x.dtype) == ((9, 7), dtype)
        assert name in ("edge", "special") or np.isfinite(x).all()


def test_the_edge_set_holds_the_types_own_extremes():
    x = random_array((64,), np.dtype("f2"), seed=0, position=0, distribution="edge")
    assert {65504, -65504, 2**-24, np.inf, -np.inf, 0} <= set(x.tolist())
    assert np.isnan(x).any()
    assert np.signbit(x[x == 0]).any()


@pytest.mark.parametrize("op", ["log", "sqrt", "rsqrt", "acos", "acosh", "logit"])
def test_only_the_input_with_a_domain_is_narrowed(golden_of, op):
    operands = ["%y", None] if op == "logit" else ["%y"]
    golden = golden_of(kernel(PAIR, (op, operands, T), ("mul.Tensor", ["%0", "%x"], T)))
    assert np.isfinite(golden.outputs[0]).all()
    assert golden.input_sources[0] == "normal"


def test_divisors_keep_their_sign_and_their_distance_from_zero(golden_of):
    y = golden_of(kernel(PAIR, ("div.Tensor", ["%x", "%y"], T))).inputs[1]
    assert y.min() < 0
    assert np.abs(y).min() >= 0.25


def test_indices_cover_their_range_and_no_more(golden_of):
    text = kernel(
        {"%x": T, "%i": tensor("40,30", "si64")},
        ("gather", ["%x", 1, "%i", False], tensor("40,30")),
    )
    assert set(golden_of(text).inputs[1].flat) == set(range(50))
    edges = golden_of(text, distributions=("", "edge")).inputs[1]
    assert set(edges.flat) == {0, 49}


def test_groups_of_rows_ascend_and_take_in_every_row(golden_of):
    text = kernel(
        {"%x": T, "%w": tensor("6,50,50"), "%ends": tensor("6", "si32")},
        ("_grouped_mm", ["%x", "%w", "%ends"], T),
    )
    ends = golden_of(text).inputs[2].tolist()
    assert ends == sorted(ends)
    assert 0 <= ends[0] < ends[-1] == 40


def test_lengths_never_mask_a_whole_row(golden_of):
    text = kernel(
        {"%x": T, "%lengths": tensor("40,1", "si64")},
        ("arange", [50, None, None, None, None], tensor("50", "si64")),
        ("ge.Tensor", ["%0", "%lengths"], tensor("40,50", "i1")),
        ("masked_fill.Scalar", ["%x", "%1", -1.5], T),
        ("softmax.int", ["%2", 1, None], T),
    ).replace("-1.5", "0xFFF0000000000000")
    np.testing.assert_allclose(golden_of(text).outputs[0].sum(1), 1, 1e-6)


def test_a_chosen_distribution_is_kept_and_its_nan_is_traced(golden_of):
    golden = golden_of(kernel(PAIR, ("log", ["%x"], T)), distributions=("normal",))
    assert golden.notes == ("torch.aten.log at line 2 is the first op to give NaN.",)


def test_dynamic_sizes_agree_across_inputs(golden_of):
    text = kernel({"%a": DYNAMIC, "%b": DYNAMIC}, ("mm", ["%a", "%b"], DYNAMIC))
    golden = golden_of(text)
    assert [x.shape for x in golden.inputs] == [(37, 19), (19, 23)]
    assert "%a is [37, 19]" in golden.notes[0]
    assert golden_of(text, dims=(2, 3, 4)).outputs[0].shape == (2, 4)
    with pytest.raises(InputError, match="line 2"):
        golden_of(text, dims=(2, 3, 4, 5))


def test_a_mask_spans_the_cache_and_the_new_keys(golden_of):
    heads = tensor("?,2,?,8")
    text = kernel(
        {"%q": heads, "%old": heads, "%new": heads, "%mask": DYNAMIC},
        ("cat", [["%old", "%new"], 2], heads),
        ("scaled_dot_product_attention", ["%q", "%0", "%0", "%mask"], heads),
    )
    assert golden_of(text, dims=(2, 3, 6, 4)).inputs[3].shape == (3, 10)
    assert golden_of(text).inputs[3].shape == (19, 23 + 29)


def test_a_file_sizes_the_generated_inputs(golden_of, tmp_path):
    np.save(tmp_path / "a.npy", np.ones((5, 6)))
    text = kernel({"%a": DYNAMIC, "%b": DYNAMIC}, ("mm", ["%a", "%b"], DYNAMIC))
    golden = golden_of(text, inputs=(str(tmp_path / "a.npy"),))
    assert len(golden.inputs[1]) == 6
    assert golden.input_sources[0].endswith("converted from float64")


def test_an_input_takes_the_sizes_of_a_file_of_its_type(golden_of, tmp_path):
    np.save(tmp_path / "a.npy", np.ones((5, 6), "f4"))
    of = "tensor<?x?xf32>"
    text = f"""func.func @f(%a: {of}, %b: {of}) -> {of} {{
        %r = linalg.add ins(%a, %b : {of}, {of}) outs(%a : {of}) -> {of}
        return %r : {of}
    }}"""
    assert golden_of(text, inputs=(str(tmp_path / "a.npy"),)).inputs[1].shape == (5, 6)


@pytest.mark.parametrize(
    ("array", "complaint"),
    [(np.ones((50, 40), "f4"), "shape"), (np.full((40, 50), 1e300), "do not fit")],
)
def test_a_file_that_does_not_fit_is_refused(golden_of, tmp_path, array, complaint):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(InputError, match=rf"x\.npy.*{complaint}"):
        golden_of(SUM, inputs=(str(tmp_path / "x.npy"),))
