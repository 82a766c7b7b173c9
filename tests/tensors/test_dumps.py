"""CANN, ATB and DumpTensor dumps, and what any damaged file gives."""

import contextlib

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.tensors.dumps import LOG, atb_dump, cann_dump, to_nz

from opscope.accuracy import load_pair
from opscope.base import InputError, OpscopeError
from opscope.tensors import list_members, load_array, open_tensor

X = np.arange(6, dtype="f4").reshape(2, 3)
Y = (np.arange(18 * 20).reshape(18, 20) / 8).astype("f2")
DUMP = cann_dump(
    [(X, 1, 2, ()), (X.astype(ml_dtypes.bfloat16), 27, 0, ())],
    [(to_nz(Y), 2, 29 | 5 << 24, Y.shape)],
    b"scratch",
)


@pytest.mark.parametrize("name", ["Add.add.12.3.1700000000", "3056139"])
def test_a_cann_dump(name, tmp_path):
    (path := tmp_path / name).write_bytes(DUMP)
    assert list_members(path) == ("input.0", "input.1", "output.0", "workspace.0")
    assert load_array(f"{path}:input.0").tolist() == X.tolist()
    assert load_array(f"{path}:input.1").dtype == ml_dtypes.bfloat16
    assert open_tensor(f"{path}:workspace.0").data.tobytes() == b"scratch"
    output = open_tensor(path)
    assert (output.layout, output.logical_shape) == ("FRACTAL_NZ", (18, 20))
    assert np.array_equal(output.read(), to_nz(Y))

    path.write_bytes(DUMP[:-100])
    with pytest.raises(InputError, match=r"lists 2091 bytes .* there are 1991"):
        load_array(path)


@pytest.mark.parametrize(
    ("code", "c0"), {35: 0, 47: 0, 50: 16, 51: 32, 52: 2, 53: 4, 54: 8}.items()
)
def test_newer_dump_formats(code, c0, tmp_path):
    stored = to_nz(Y, c0) if c0 else Y
    (path := tmp_path / "A.a.1.2.17").write_bytes(
        cann_dump([], [(stored, 2, code, Y.shape)])
    )
    np.save(tmp_path / "y.npy", Y)
    assert np.array_equal(load_pair(tmp_path / "y.npy", path).actual, Y)


@pytest.mark.parametrize(
    ("code", "dtype", "shape"),
    [(0, "int8", (24,)), (23, "int64", (3,)), (32, "complex32", (2, 3))],
)
def test_untyped_resource_and_complex32_dumps(code, dtype, shape, tmp_path):
    stored = X.ravel().view("i8") if code == 23 else X
    (path := tmp_path / "A.a.1.2.17").write_bytes(
        cann_dump([], [(stored, code, 2, ())])
    )
    found = load_array(path)
    assert (found.dtype.name, found.shape, found.tobytes()) == (
        dtype,
        shape,
        X.tobytes(),
    )


@pytest.mark.parametrize(
    ("code", "dtype"),
    {0: "f4", 1: "f2", 2: "i1", 3: "i4", 9: "i8", 12: "?", 27: "bfloat16"}.items(),
)
def test_an_atb_dump(code, dtype, tmp_path):
    array = (X * 2).astype(dtype)  # as int8, it holds a newline
    (path := tmp_path / "outtensor0.bin").write_bytes(atb_dump(array, code))
    found = load_array(path)
    assert (found.dtype, found.tolist()) == (array.dtype, array.tolist())


def test_an_atb_dump_that_only_points_at_another(tmp_path):
    (path := tmp_path / "a.bin").write_bytes(b"$Version=1.0\ndata=b.bin\n$End=1\n")
    with pytest.raises(InputError, match=r"refers to b\.bin"):
        load_array(path)


@pytest.mark.parametrize(
    "text",
    [LOG, "\ufeff" + LOG.replace("\n", "\r\n"), LOG.replace("\n", " \n  ").strip()],
    ids=["plain", "windows", "indented"],
)
def test_a_dump_tensor_log(text, tmp_path):
    (path := tmp_path / "run.log").write_bytes(text.encode())
    calls = ("5.AIV-0.0", "5.AIV-0.1", "5.AIV-1.0")
    assert list_members(path) == ("5", *calls, "6", "7")
    joined = load_array(f"{path}:5")
    np.testing.assert_array_equal(joined, [0.5, 1, -2, 4, np.nan, np.inf])
    assert joined.dtype == np.float16
    assert load_array(f"{path}:6", shape=(2, 2)).tolist() == [[1, 2], [3, 4]]
    assert load_array(f"{path}:7").tolist() == [8, 9]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("inf]", "inf", "never ends"),
        ("4.000000, ", "", "dump_size is 3, but 2 values follow"),
        ("4.000000", "4.0oo", "not float16 values"),
    ],
)
def test_a_damaged_log_names_the_line(old, new, message, tmp_path):
    (path := tmp_path / "run.log").write_bytes(LOG.replace(old, new).encode())
    with pytest.raises(InputError, match=message) as caught:
        load_array(f"{path}:5")
    assert caught.value.line == 3


@pytest.fixture(scope="module")
def originals(cases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    np.save(folder / "a.npy", X)
    np.savez(folder / "a.npz", X)
    np.savez_compressed(folder / "b.npz", X)
    (folder / "a.bin").write_bytes(atb_dump(X, 0))
    (folder / "Add.a.1.2").write_bytes(cann_dump([(X, 1, 2, ())], [(X, 1, 2, (6,))]))
    (folder / "a.log").write_bytes(LOG.encode())
    written = [cases / "tensors" / name for name in ("single.pt", "dtypes.safetensors")]
    return {path.suffix + path.stem: path for path in (*folder.iterdir(), *written)}


EDITS = st.lists(
    st.tuples(st.integers(0, 1500), st.integers(0, 2), st.binary(max_size=2)),
    min_size=1,
    max_size=3,
)


@settings(max_examples=500)
@given(which=st.integers(0, 7), edits=EDITS, cut=st.none() | st.integers(0, 300))
def test_any_damage_gives_a_tensor_or_a_clear_error(
    originals, tmp_path, which, edits, cut
):
    original = originals[sorted(originals)[which]]
    data = bytearray(original.read_bytes())
    for at, removed, added in edits:
        at %= len(data)
        data[at : at + (len(added) if removed else 0)] = added
    (path := tmp_path / original.name).write_bytes(data[:cut])
    with contextlib.suppress(OpscopeError):
        for name in list_members(path)[:4] or [None]:
            array = load_array(f"{path}:{name}" if name else path)
            assert len(array.tobytes()) == array.nbytes
