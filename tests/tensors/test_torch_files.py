"""Against files that PyTorch and safetensors wrote (see write_samples.py)."""

import pickle
import zipfile

import numpy as np
import pytest

from opscope.base import InputError, UnsupportedError
from opscope.tensors import AmbiguousMemberError, list_members, load_array, to_float64


@pytest.fixture(scope="module")
def samples(cases):
    return cases / "tensors"


@pytest.fixture(scope="module")
def values(samples):
    with np.load(samples / "values.npz") as archive:
        return dict(archive)


def assert_holds(array, expected):
    found = array if array.dtype.kind == "c" else to_float64(array)
    assert found.shape == expected.shape
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("file", "count"), [("dtypes.pt", 20), ("dtypes.safetensors", 19)]
)
def test_every_dtype(samples, values, file, count):
    names = set(list_members(samples / file)) - {"float4"}
    assert len(names) == count
    for name in names:
        array = load_array(f"{samples / file}:{name}")
        assert array.dtype.name == name
        assert_holds(array, values[name])
    packed = load_array(f"{samples / file}:float4")
    assert_holds(packed, np.array([[0.5, 1, 1.5, 2], [3, 4, 6, -6]]))


def test_views_keep_their_offset_strides_and_flags(samples, values):
    names = list_members(samples / "views.pt")
    assert len(names) == 11
    for name in names:
        assert_holds(load_array(f"{samples / 'views.pt'}:{name}"), values[name])


def test_a_checkpoint_lists_its_tensors_by_path(samples, values):
    path = samples / "nested.pt"
    names = list_members(path)
    assert names[0] == "model.weight"
    assert names[-3:] == ("model.num_batches_tracked", "outputs.0", "outputs.1.1")
    assert_holds(load_array(f"{path}:outputs.1.1"), values["float16"])
    with pytest.raises(
        AmbiguousMemberError, match=r"FILE:NAME; it holds model\.weight"
    ):
        load_array(path)
    with pytest.raises(AmbiguousMemberError, match="has no tensor 'loss'"):
        load_array(f"{path}:loss")


def test_the_format_is_found_by_content(samples, values, tmp_path):
    path = tmp_path / "输出 0:a.bin"
    path.write_bytes((samples / "single.pt").read_bytes())
    assert_holds(load_array(path), values["float16"])


def with_pickle(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, change(data) if name.endswith("data.pkl") else data)
    return target


def test_torch_npus_own_rebuild_function(samples, values, tmp_path):
    def as_from_an_npu(data):
        theirs = b"torch_npu.utils.storage\n_rebuild_npu_tensor"
        changed = data.replace(b"torch._utils\n_rebuild_tensor_v2", theirs)
        assert changed != data
        return changed

    path = with_pickle(samples / "single.pt", tmp_path / "npu.pt", as_from_an_npu)
    assert_holds(load_array(path), values["float16"])


def test_nothing_in_a_pickle_is_run(samples, tmp_path):
    marker = tmp_path / "ran"

    class Toucher:
        def __reduce__(self):
            return open, (str(marker), "w")

    path = with_pickle(
        samples / "single.pt", tmp_path / "bad.pt", lambda _: pickle.dumps(Toucher())
    )
    with pytest.raises(InputError, match=r"would run \w+\.open"):
        load_array(path)
    assert not marker.exists()
    with pytest.raises(InputError, match=r"would run torch\.nn.*state_dict"):
        load_array(samples / "module.pt")
    with pytest.raises(UnsupportedError, match="save it again"):
        load_array(samples / "legacy.pt")


def test_a_view_cannot_reach_outside_its_storage(samples, tmp_path):
    def with_more_rows(data):
        return data.replace(b"K\x03K\x05\x86", b"K\x09K\x05\x86")

    path = with_pickle(samples / "single.pt", tmp_path / "long.pt", with_more_rows)
    with pytest.raises(InputError, match="do not fit its stored data"):
        load_array(path)
