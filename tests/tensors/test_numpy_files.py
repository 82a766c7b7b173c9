""".npy, .npz and raw files, against what NumPy itself writes and reads."""

import json

import ml_dtypes
import numpy as np
import pytest

from opscope.base import InputError
from opscope.tensors import (
    DTYPES,
    UndescribedError,
    dtype_named,
    load_array,
    open_tensor,
    round_to,
    save_npy,
    save_raw,
    to_float64,
)

NATIVE = [dtype for dtype in DTYPES if dtype.numpy.isbuiltin == 1]
NAMELESS = [d for d in DTYPES if d.numpy.str == "<V1" and not d.numpy.names]


def sample(dtype, shape=(3, 5)):
    return round_to(np.random.default_rng(0).uniform(0.1, 1.4, shape), dtype)


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "dtype", [*NATIVE, *map(dtype_named, ("bf16", "e5m2"))], ids=str
)
def test_npy_and_npz(dtype, tmp_path):
    array = sample(dtype)
    np.save(tmp_path / "x.npy", array)
    np.savez(tmp_path / "plain.npz", x=array, y=array.T)
    np.savez_compressed(tmp_path / "small.npz", x=array)
    for spec in ("x.npy", "plain.npz:x", "small.npz"):
        assert_same(load_array(tmp_path / spec), array)
    assert_same(load_array(tmp_path / "plain.npz:y"), array.T)


@pytest.mark.parametrize("dtype", NAMELESS, ids=str)
def test_one_byte_types_need_their_name(dtype, tmp_path):
    array = sample(dtype)
    np.save(tmp_path / "x.npy", array)
    np.save(tmp_path / f"x_{dtype}.npy", array)
    with pytest.raises(UndescribedError, match=f"--dtype .*{dtype}"):
        load_array(tmp_path / "x.npy")
    assert_same(load_array(tmp_path / "x.npy", dtype=dtype), array)
    assert_same(load_array(tmp_path / f"x_{dtype}.npy"), array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3, 4)])
def test_header_versions_shapes_and_byte_order(version, shape, tmp_path):
    array = sample(dtype_named("f32"), shape).astype(">f4")
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)
    assert_same(load_array(tmp_path / "x.npy"), array)


def test_integers_may_carry_bfloat16_bits(tmp_path):
    array = sample(dtype_named("bf16"))
    np.save(tmp_path / "x.npy", array.view(np.uint16))
    assert load_array(tmp_path / "x.npy").dtype == np.uint16
    assert_same(load_array(tmp_path / "x.npy", dtype=dtype_named("bf16")), array)


def test_complex32_as_numpy_saves_it(tmp_path):
    array = np.array([1 + 2j, -0.5j]).astype(dtype_named("complex32").numpy)
    np.save(tmp_path / "x.npy", array)
    assert load_array(tmp_path / "x.npy").astype(complex).tolist() == [1 + 2j, -0.5j]


def test_pickles_are_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}]))
    with pytest.raises(InputError, match="pickled Python objects"):
        load_array(tmp_path / "x.npy")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_what_is_saved_comes_back(dtype, tmp_path):
    array = sample(dtype)
    save_npy(tmp_path / "x.npy", array)
    save_raw(tmp_path / "x.bin", array)
    assert np.load(tmp_path / "x.npy").tobytes() == array.tobytes()
    assert (tmp_path / "x.bin").stat().st_size == -(-15 * dtype.bits // 8)
    assert_same(load_array(tmp_path / "x.npy"), array)
    assert_same(load_array(tmp_path / "x.bin", dtype=dtype, shape=(3, 5)), array)


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("int4", [1, 2, -8, -1]),
        ("e2m1", [0.5, 1, -0.0, -6]),
        ("e1m2", [0.25, 0.5, -0.0, -1.75]),
    ],
)
def test_the_even_element_is_in_the_low_nibble(dtype, values, tmp_path):
    (tmp_path / "x.bin").write_bytes(b"\x21\xf8")
    array = load_array(tmp_path / "x.bin", dtype=dtype_named(dtype))
    assert to_float64(array).tolist() == values


@pytest.mark.parametrize(
    ("name", "dtype", "shape"),
    [
        ("golden_bf16_4x6.bin", "bfloat16", (4, 6)),
        ("out-4x6xf16.bin", "float16", (4, 6)),
        ("mm_16x32x64_fp16.bin", "float16", None),
        ("Add.add.1.2.3.output.0.2_3_2.float32.ND.bin", "float32", (2, 3, 2)),
        ("cast_fp16_to_fp32.bin", None, None),
        ("input_index_long.bin", None, None),
        ("dump_index_7_loop_0.bin", "int32", None),
    ],
)
def test_a_raw_file_is_described_by_its_name(name, dtype, shape, tmp_path):
    (tmp_path / name).write_bytes(bytes(48))
    (tmp_path / "index_dtype.json").write_text(json.dumps({"7": "int32"}))
    stored = open_tensor(tmp_path / name)
    assert (stored.dtype and stored.dtype.name, stored.shape) == (dtype, shape)


def test_a_wrong_size_lists_the_readings_that_fit(tmp_path):
    np.zeros((4, 6), "f2").tofile(tmp_path / "x.bin")
    with pytest.raises(UndescribedError) as caught:
        load_array(tmp_path / "x.bin", dtype=dtype_named("f32"), shape=(4, 6))
    assert caught.value.message == (
        "float32 [4, 6] needs 96 bytes of data, but there are 48. That would fit "
        "float16 or bfloat16 or int16 [4, 6]; float32 [2, 6]; float32 [4, 3]"
    )


def test_a_cut_npy_gives_both_sizes(tmp_path):
    np.save(path := tmp_path / "x.npy", np.zeros(100, ml_dtypes.bfloat16))
    path.write_bytes(path.read_bytes()[:-51])
    with pytest.raises(InputError, match=r"cut short.* 200 bytes .* there are 149"):
        load_array(path)


def test_a_large_file_is_mapped(tmp_path):
    np.savez(tmp_path / "x.npz", np.zeros(5 << 20, "f4"))
    array = load_array(tmp_path / "x.npz")
    with (tmp_path / "x.npz").open("r+b") as file:
        file.seek(4096)
        file.write(b"\x01" * 8)
    assert array[:1024].any()
    assert not array.flags.writeable
