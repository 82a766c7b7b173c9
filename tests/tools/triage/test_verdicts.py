"""Folders that check little, that hold stale files, or that have no plain values."""

import json
import shutil

import numpy as np
import pytest
from tests.tensors.dumps import atb_dump
from tests.tools.triage.test_pairing import X, cann_dump, fill, pairs

from opscope.base import InputError

NAMES = [f"{number}.npy" for number in range(99)]


@pytest.mark.parametrize(
    ("golden", "words"),
    [
        (NAMES[:1], "only 1 of the 99"),
        (NAMES[:70], "29 outputs early, before 70"),
        (["other.npy"], "is '0', and the golden other has no actual"),
    ],
)
def test_a_golden_that_covers_little_is_inconclusive(cli, tmp_path, golden, words):
    folders = fill(tmp_path / "g", *golden), fill(tmp_path / "a", *NAMES)
    result = cli("compare", *folders, "--json")
    assert (result.exit_code, result.json["verdict"]) == (2, "inconclusive")
    assert not result.json["passed"]
    assert words in result.json["reason"]


def test_runs_that_both_end_in_nan_are_inconclusive(cli, tmp_path):
    np.save(fill(tmp_path, "0.npy") / "1.npy", X * np.nan)
    assert (
        cli("compare", tmp_path, tmp_path, "--json").json["verdict"] == "inconclusive"
    )


def test_a_stale_twin_is_not_used(cli, tmp_path):
    golden, actual = fill(tmp_path / "g", "x.npy"), fill(tmp_path / "a", "x.npy")
    (X + 1).tofile(actual / "x.bin")
    result = cli("compare", golden, actual)
    assert result.exit_code == 2
    assert "x.bin and x.npy share a name" in result.stdout


@pytest.mark.parametrize(
    ("older", "newer", "words"),
    [
        ("20260101120000", "20260102120000", r"2 runs \(20260101120000, 2026"),
        ("proc7", "proc12", r"2 processes \(proc7, proc12\)"),
        ("rank0", "proc12", r"2 processes \(rank0, proc12\)"),
    ],
)
def test_neither_of_two_runs_is_picked(tmp_path, older, newer, words):
    one = fill(tmp_path / "one", f"{older}/x.npy")
    two = fill(tmp_path / "two", f"{older}/x.npy", f"{newer}/x.npy")
    for folders in ((one, two), (two, one)):
        with pytest.raises(InputError, match=f"two: holds {words}"):
            pairs(*folders)
    assert [pair.comparable for pair in pairs(two, two)] == [True, True]


def test_two_runs_in_one_cann_folder_are_refused(tmp_path):
    for side, time in (("g", 1), ("a", 2), ("a", 3)):
        cann_dump(tmp_path / side / f"Add.add.3.7.170000000000000{time}", 1)
    with pytest.raises(InputError, match="a: holds every op again"):
        pairs(tmp_path / "g", tmp_path / "a")


def atb_layer(root, process, error):
    layer = root / "atb_dump_data/data" / process / "0/2_Prefill_layer"
    shared = b"$Version=1.0\nformat=2\ndtype=0\ndims=4\ndata=%b.bin\n$End=1\n"
    for name, content in {
        "before/intensor0": atb_dump(X, 0),
        "0_Norm/before/intensor0": shared % b"2_intensor0",
        "0_Norm/0_NormKernel/after/outtensor0": shared % b"outtensor0",
        "0_Norm/after/outtensor0": atb_dump(X + error, 0),
        "10_Add/before/intensor0": shared % b"2_0_outtensor0",
        "10_Add/after/outtensor0": atb_dump(2 * (X + error), 0),
        "after/outtensor0": shared % b"2_10_outtensor0",
    }.items():
        (layer / name).parent.mkdir(parents=True, exist_ok=True)
        (layer / f"{name}.bin").write_bytes(content)
    return root


def test_atb_folders_pair_across_processes_and_follow_shared_tensors(cli, tmp_path):
    golden = atb_layer(tmp_path / "g", "0_39943", 0)
    actual = atb_layer(tmp_path / "a", "0_40112", 1)
    found = cli("compare", golden, actual, "--json").json
    assert found["first_divergence_op"].endswith("rank0/0/2_Prefill_layer/0_Norm")
    assert "its inputs agree" in found["message"]
    assert [pair["origin"] for pair in found["pairs"]] == [
        *(None, "introduced"),
        *("inherited", "inherited"),
        *(None, "inherited"),
    ]
    with pytest.raises(InputError, match="2 processes"):
        pairs(golden, atb_layer(actual, "0_50000", 0))


def drop_values(folder):
    """What msprobe writes for the task "statistics"."""

    def without_names(entry):
        return {key: value for key, value in entry.items() if key != "data_name"}

    for index in list(folder.rglob("dump.json")):
        index.write_text(
            json.dumps(json.loads(index.read_text(), object_hook=without_names))
        )
        shutil.rmtree(index.with_name("dump_tensor_data"))


@pytest.mark.parametrize("sides", [("actual",), ("golden", "actual")])
def test_msprobe_statistics_name_the_op_that_its_tensors_do(cli, msprobe, sides):
    folders = msprobe / "module/golden", msprobe / "module/actual"
    names = [pair.name for pair in pairs(*folders)]
    for side in sides:
        drop_values(msprobe / "module" / side)
    found = cli("compare", *folders, "--json").json
    assert ([pair["name"] for pair in found["pairs"]], found["unpaired"]) == (names, [])
    assert found["first_divergence_op"] == "step0/rank0/Functional.gelu.0.forward"
    assert found["statistics_only"]
    same = cli("compare", folders[1], folders[1])
    assert same.exit_code == 0
    assert "statistics were compared, not values" in same.stdout
