"""Which cases a suite has, and its file."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opscope.base import InputError
from opscope.tools.matmul import TILINGS, Suite, load_suite, save_suite
from opscope.tools.matmul._source import case_source

EVERY_OPTION = Suite(
    types=("all",),
    shapes=("4x32x4", "4x40x4"),
    dynamic=("none", "m", "kn", "all"),
    accumulate="both",
    rhs="both",
    tilings=(*TILINGS, "32x32/8x4x8", "32x32/8x8x4"),
)


@pytest.mark.parametrize(
    ("suite", "count"),
    [
        (Suite(), 14),
        (Suite(shapes=("large",)), 12),
        (Suite(shapes=("small", "2x2x2+", "small")), 14),
        (Suite(accumulate="no"), 11),
        (Suite(types=("plain",), shapes=("3x4x5",)), 12),
        (Suite(types=("mx",), shapes=("3x4x5",), rhs="both"), 3),
        (Suite(shapes=("3x4x5±",), dynamic=("all", "nkm", "none")), 4),
    ],
)
def test_case_counts(suite, count):
    assert len(suite.cases()) == count


def test_shapes_around_a_tile_have_every_mix_of_tails():
    shapes = {case.shape for case in Suite(shapes=("around:8x1x16",)).cases()}
    near = {(m, k, n) for m in (7, 8, 9) for k in (1, 2) for n in (15, 16, 17)}
    assert shapes == {*near, (17, 3, 33)}


def test_sizes_are_in_m_k_n_order_everywhere():
    (case,) = Suite(shapes=("2x3x5",), tilings=("32x64/4x8x16",)).cases()
    source = case_source(case)
    assert "2x3x5" in case.name
    assert "(%lhs: tensor<2x3xf32>, %rhs: tensor<3x5xf32>) -> tensor<2x5xf32>" in source
    assert "vector_common_parallel = [4, 16, 0]" in source
    assert "vector_reduction = [0, 0, 8]" in source


def test_a_size_of_zero_is_not_dynamic():
    (case,) = Suite(shapes=("0x3x5",)).cases()
    assert "tensor<0x3xf32>" in case_source(case)
    assert "?" not in case_source(case)


def test_every_option_is_in_the_names():
    cases = EVERY_OPTION.cases()
    assert len({case.name for case in cases}) == len(cases)
    modules = {(c.function, case_source(c), c.tiling.iree_flags) for c in cases}
    assert len({case.function for case in cases}) == len(modules) < len(cases)


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("bfloat16:float32", "bf16:f32"),
        ("DT_INT8:DT_INT32", "i8:i32"),
        ("f4E2M1FN:f32", "mxf4E2M1FN:f32"),
        (" MXf8e5m2:F32", "mxf8E5M2:f32"),
    ],
)
def test_types_go_by_any_of_their_names(text, canonical):
    assert str(Suite(types=(text,)).cases()[0].types) == canonical


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"types": ("f32",)}, "expected IN:ACC"),
        ({"types": ("f33:f32",)}, "unknown type 'f33'"),
        ({"types": ("f32:f16",)}, "a wider one"),
        ({"types": ("f16:i32",)}, "float accumulator"),
        ({"types": ("ui8:i32",)}, "not a signed integer"),
        ({"types": ("f8E4M3FN:f8E4M3FN",)}, "8-bit float accumulator"),
        ({"types": ("mxf16:f32",)}, "MX inputs"),
        ({"types": ()}, "at least one"),
        ({"shapes": ("4x4",)}, "MxKxN"),
        ({"shapes": ("-1x4x4",)}, "MxKxN"),
        ({"shapes": ("60000x1x60000",)}, "past the limit"),
        ({"dynamic": ("mq",)}, "letters of mkn"),
        ({"tilings": ("0x8/1x1x1",)}, "above 0"),
        ({"seed": -1}, "from 0 to"),
        (
            {"types": ("all",), "shapes": [f"around:9x9x{3 * n}" for n in range(200)]},
            "cases, past the limit",
        ),
    ],
)
def test_a_bad_choice_is_named(choice, cause):
    with pytest.raises(InputError, match=cause):
        Suite(**choice).cases()


def test_a_suite_survives_its_file(tmp_path):
    path = tmp_path / "矩阵 乘法.matmul.toml"
    save_suite(path, EVERY_OPTION)
    assert load_suite(path) == EVERY_OPTION


def test_a_version_1_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "a.matmul.toml"
    text = (
        'version = 1\ntypes = "i8:i32"\nshapes = ["1x2x3±"]\nrhs = "both"\nseed = 7\n'
    )
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert load_suite(path) == Suite(("i8:i32",), ("1x2x3±",), rhs="both", seed=7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("version = 2", "format version 2"),
        ('shape = ["small"]', "unknown key 'shape'"),
        ("seed = true", "whole number"),
        ("types = [1]", "list of text"),
        ('rhs = "sideways"', "expected plain"),
        ("\ntypes = ]", "line 2"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    path = tmp_path / "bad.matmul.toml"
    path.write_text(text)
    with pytest.raises(InputError, match=cause) as caught:
        load_suite(path)
    assert caught.value.path == path


_WORDS = st.text("0123456789x:/+±mknf ", max_size=12) | st.text(max_size=5)


@given(st.sampled_from(list(vars(Suite()))), _WORDS, st.booleans())
def test_any_file_gives_a_suite_or_a_clear_error(tmp_path, key, word, quoted):
    path = tmp_path / "any.matmul.toml"
    path.write_text(f"{key} = '{word}'" if quoted else f"{key} = {word}", "utf-8")
    with contextlib.suppress(InputError):
        assert load_suite(path).cases()
