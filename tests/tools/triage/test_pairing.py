import contextlib
import json
import shutil
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opscope.base import InputError, Task
from opscope.tensors import load_array
from opscope.tools.triage._pairing import pair_folders

X = np.arange(4, dtype=np.float32)


def pairs(golden, actual):
    return pair_folders(golden, actual, task=Task()).pairs


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            np.save(file, X)
    return folder


def test_msprobe_dumps_pair_in_execution_order_across_process_ids(msprobe):
    found = pairs(msprobe / "module/golden", msprobe / "module/actual")
    assert all(pair.comparable for pair in found)
    files = list((msprobe / "module/golden").rglob("*.pt"))
    assert {pair.golden for pair in found} == set(map(str, files))
    assert list(dict.fromkeys(pair.op for pair in found))[:7] == [
        "Functional.linear.0.forward",
        "Module.0.Linear.forward.0",
        "Functional.gelu.0.forward",
        "Module.1.GELU.forward.0",
        "Torch.add.0.forward",
        "Tensor.sum.0.forward",
        "Tensor.sum.0.backward",
    ]
    roles = {pair.name.removeprefix("step0/rank0/"): pair.role for pair in found}
    assert roles["Torch.add.0.forward.kwargs.other"] == "input"
    assert roles["Module.0.Linear.forward.0.parameters.weight"] == "input"
    assert roles["Module.0.Linear.parameters_grad.0.weight"] == "output"


def test_a_missing_rank_is_unpaired_and_not_mixed_up(msprobe):
    shutil.rmtree(msprobe / "ranks/actual/step0/rank0")
    found = pairs(msprobe / "ranks/golden", msprobe / "ranks/actual")
    assert {pair.scope for pair in found if not pair.actual} == {"step0/rank0"}
    assert all(pair.scope in pair.actual for pair in found if pair.actual)


def test_dumps_opened_at_different_depths_pair_with_a_note(msprobe):
    (leaf,) = (msprobe / "module/actual/step0").iterdir()
    pairing = pair_folders(msprobe / "module/golden", leaf, task=Task())
    assert all(pair.comparable for pair in pairing.pairs)
    assert f"step0/rank0 with {leaf.name}" in pairing.notes[-1]


def test_a_cut_index_is_one_row_and_the_other_side_gives_the_order(msprobe):
    whole = pairs(msprobe / "module/golden", msprobe / "module/actual")
    (index,) = (msprobe / "module/golden").rglob("dump.json")
    index.write_text(index.read_text()[:500])
    found = pairs(msprobe / "module/golden", msprobe / "module/actual")
    assert [pair for pair in found if pair.comparable] == list(whole)
    assert ["not valid JSON" in p.problem for p in found if p.problem] == [True]


def test_a_dump_of_incomplete_statistics_says_how_to_get_tensors(tmp_path):
    ops = {"Torch.relu.0.forward": {"output": [{"Max": 1, "data_name": "-1"}]}}
    (tmp_path / "dump.json").write_text(json.dumps({"data": ops}))
    with pytest.raises(InputError, match=r'statistics only.*"task": "tensor"'):
        pairs(tmp_path, tmp_path)


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["a.pt", "../../b.pt", "\0.", "-1"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["data_name", "input", "output"]), inner)
    ),
)


@settings(max_examples=60)
@given(st.binary() | JSON.map(lambda ops: json.dumps({"data": ops}).encode()))
def test_any_index_gives_pairs_inside_the_dump_or_a_clear_error(tmp_path, index):
    (tmp_path / "dump.json").write_bytes(index)
    with contextlib.suppress(InputError):
        for pair in pairs(tmp_path, tmp_path):
            assert pair.golden.startswith(str(tmp_path))
            assert "/../" not in pair.golden


def cann_dump(path, value):
    """One fp32 input of 4 elements, one output and a workspace."""
    tensor = b"\x08\x01\x10\x02\x1a\x03\x0a\x01\x04"
    header = b"\x0a\x032.0\x1a\x0b%b\x30\x10\x22\x0b%b\x28\x10" % (tensor, tensor)
    header += b"\x42\x02\x18\x04"
    path.parent.mkdir(parents=True, exist_ok=True)
    payload = X.tobytes() + (X + value).tobytes() + b"junk"
    path.write_bytes(struct.pack("<Q", len(header)) + header + payload)


def test_cann_dumps_pair_by_op_in_time_order(tmp_path):
    golden = tmp_path / "g/20260101120000/0/net/1/0"
    actual = tmp_path / "a/20260102130000/0/net/1/0"
    for folder, task in ((golden, 3), (actual, 40)):
        cann_dump(folder / f"Relu.z_relu.{task}.7.1700000000000001", 1)
        cann_dump(folder / f"Add.layers.0.add.{task + 1}.7.1700000000000002", 2)
        cann_dump(folder / f"Relu.z_relu.{task + 2}.7.1700000000000003", 3)
    cann_dump(golden / "Mul.long.9.1700000000000004", 4)
    cann_dump(actual / "8812345", 4)
    (actual / "mapping.csv").write_text("8812345,Mul.long.50.7.1700000000000004\n")
    found = pairs(tmp_path / "g", tmp_path / "a")
    assert [pair.role for pair in found] == ["input", "output"] * 4
    outputs = {pair.op: load_array(pair.actual)[0] for pair in found[1::2]}
    assert list(outputs.items()) == [
        ("Relu.z_relu", 1),
        ("Add.layers.0.add", 2),
        ("Relu.z_relu#2", 3),
        ("Mul.long", 4),
    ]

    (actual / "8812345").write_bytes(b"cut")
    *good, first, second = pairs(tmp_path / "g", tmp_path / "a")
    assert good == list(found[:6])
    assert (first.name, second.name) == (found[6].name, found[7].name)
    assert "8812345: cut short" in second.problem


def test_plain_folders_pair_in_natural_order_whatever_the_format(tmp_path):
    golden = fill(tmp_path / "g", "l10.npy", "l2.npy", "l3/x.npy", "l9.npy", "l9.bin")
    actual = fill(tmp_path / "a", "l10.npy", "l2.bin", "l3/x.npy", "l9.npy", "l4.npy")
    (golden / "notes.txt").write_text("not a tensor")
    (golden / "._l2.npy").write_text("macOS leaves these")
    (actual / "loop").symlink_to(actual)
    for folder in (golden, actual):
        np.savez(folder / "w.npz", b=X, a=X)
    found = [(p.name, bool(p.golden), bool(p.actual)) for p in pairs(golden, actual)]
    assert found == [
        ("l2", True, True),
        ("l3/x", True, True),
        ("l4", False, True),
        ("l9.bin", True, False),
        ("l9.npy", True, True),
        ("l10", True, True),
        ("w:a", True, True),
        ("w:b", True, True),
    ]


@pytest.mark.parametrize(
    ("name", "op", "role"),
    [
        ("conv1.input.0.npy", "conv1", "input"),
        ("conv1_output.npy", "conv1", "output"),
        ("conv1/input_0.npy", "conv1", "input"),
        ("layers.0.input_layernorm.output.npy", "layers.0.input_layernorm", "output"),
        ("layers.0.input_layernorm.npy", "layers.0.input_layernorm", "output"),
        ("logits.npy", "logits", "output"),
    ],
)
def test_plain_names_tell_inputs_from_outputs(tmp_path, name, op, role):
    (pair,) = pairs(fill(tmp_path, name), tmp_path)
    assert (pair.op_name, pair.role) == (op, role)


def test_folders_with_nothing_to_compare_are_refused(tmp_path):
    golden = fill(tmp_path / "g", "a/x.npy")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="empty: holds no tensors"):
        pairs(golden, tmp_path / "empty")
