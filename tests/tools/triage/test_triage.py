import csv
import shutil
import socket
from itertools import takewhile

import numpy as np
import psutil
import pytest

from opscope.base import Cancelled, Task, ToolError
from opscope.tools import _executors
from opscope.tools._executors import DaskExecutor, LocalExecutor
from opscope.tools.triage import PairResult, TensorPair, first_divergence
from opscope.tools.triage._blame import assign_blame

X = np.linspace(1, 2, 64, dtype=np.float32)


def test_the_faulty_rank_is_named_and_not_the_all_reduce_it_spoils(cli, msprobe):
    result = cli(
        "compare", msprobe / "ranks/golden", msprobe / "ranks/actual", "--json"
    )
    assert result.exit_code == 1
    found = result.json
    assert found["first_divergence"] == "step1/rank1/Functional.gelu.0.forward.output.0"
    assert (found["passed"], len(found["pairs"]), found["unpaired"]) == (False, 32, [])
    assert [pair["name"] for pair in found["pairs"] if not pair["passed"]] == [
        "step1/rank0/Distributed.all_reduce.0.forward.output.0",
        "step1/rank1/Functional.gelu.0.forward.output.0",
        "step1/rank1/Distributed.all_reduce.0.forward.input.0",
        "step1/rank1/Distributed.all_reduce.0.forward.output.0",
    ]


def test_the_op_is_named_before_the_module_that_holds_it(cli, msprobe, tmp_path):
    folders = msprobe / "module/golden", msprobe / "module/actual"
    result = cli("compare", *folders, "--report", tmp_path / "report.html")
    sentence = "step0/rank0/Functional.gelu.0.forward (its inputs agree and its output"
    assert sentence in result.stdout
    page = (tmp_path / "report.html").read_text()
    assert sentence in page
    assert (page.count("<svg"), page.count("<img")) == (1, 3)


@pytest.fixture
def folders(tmp_path):
    golden, actual = tmp_path / "golden", tmp_path / "actual"
    golden.mkdir()
    for index in range(1, 13):
        np.save(golden / f"layer{index}.npy", X * index)
    shutil.copytree(golden, actual)
    return golden, actual


def test_bad_files_are_their_own_rows_problem(cli, folders, tmp_path):
    golden, actual = folders
    (actual / "layer1.npy").write_bytes((golden / "layer1.npy").read_bytes()[:-8])
    (actual / "layer2.npy").rename(actual / "=cmd()|算.npy")
    np.save(actual / "layer3.npy", X[:8])
    np.save(actual / "layer10.npy", X)
    (actual / "layer4.npy").unlink()
    (X * 4).tofile(actual / "layer4.bin")
    result = cli("compare", *folders, "--json", "--report", tmp_path / "table.csv")
    assert result.exit_code == 1
    assert result.json["first_divergence"] == "layer3"
    assert sorted(result.json["unpaired"]) == ["=cmd()|算", "layer2"]
    bad = {p["name"]: p for p in result.json["pairs"] if not p["passed"]}
    assert {name: pair["status"] for name, pair in bad.items()} == {
        "layer1": "unreadable",
        "layer3": "failed",
        "layer10": "failed",
    }
    assert "layer1.npy" in bad["layer1"]["error"]
    assert bad["layer10"]["max_abs_error"] == pytest.approx(18)
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        table = {row["Tensor"]: row["Verdict"] for row in csv.DictReader(file)}
    assert (len(table), table["'=cmd()|算"]) == (13, "unpaired")


def test_a_missing_tensor_fails_but_an_extra_one_does_not(cli, folders):
    golden, actual = folders
    (golden / "layer5.npy").unlink()
    assert cli("compare", golden, actual).exit_code == 0
    result = cli("compare", actual, golden, "--json")
    assert (result.exit_code, result.json["first_divergence"]) == (1, None)


def test_a_folder_against_a_file_is_refused(cli, folders):
    result = cli("compare", folders[0], folders[1] / "layer1.npy")
    assert result.exit_code == 2
    assert "layer1.npy: is not a folder" in result.stderr


def rows(*ops):
    """Each op is its inputs' and outputs' statuses, as in "+?>-"."""
    statuses = {"+": "passed", "-": "failed", "?": "unreadable"}
    result = []
    for number, op in enumerate(ops):
        for role, signs in zip(("input", "output"), op.split(">"), strict=True):
            for sign in signs:
                pair = TensorPair("", "", str(number), role, "g", "a")
                row = PairResult(len(result), pair, statuses.get(sign))
                result.append(row if sign in statuses else None)
    return result


@pytest.mark.parametrize(
    ("ops", "expected"),
    [
        (("+>+", "++>+-", "->-"), "1"),
        (("->-", "->-"), None),
        (("+->-", "+>-"), "1"),
        (("+>+", "?>-"), "1"),
        (("->-", "?>-"), None),
        ((">+", ">-", ">-"), "1"),
        (("+>.", "+>-"), None),
        (("+>-", "+>."), "0"),
    ],
)
def test_first_divergence(ops, expected):
    found = first_divergence(assign_blame(list(takewhile(bool, rows(*ops)))))
    assert (found and found.pair.op) == expected


def results(executor, function, items, task=None):
    arrivals = executor.map(function, items, task=task or Task())
    return [result for _, result in sorted(r for batch in arrivals for r in batch)]


def test_an_item_that_kills_its_process_spares_the_rest():
    first, crash, last = results(
        LocalExecutor(), eval, ["1", "__import__('os').abort()", "3"]
    )
    assert (first, last) == (1, 3)
    assert "crashed" in str(crash)


def test_cancel_ends_the_processes():
    task = Task()
    items = ["__import__('os').getpid()"] + ["__import__('time').sleep(300)"] * 20
    arrivals = LocalExecutor().map(eval, items, task=task)
    ((_, pid),) = next(batch for batch in arrivals if batch)
    task.cancel()
    with pytest.raises(Cancelled):
        next(arrivals)
    assert not psutil.pid_exists(pid)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster


def test_a_dask_cluster_gives_the_local_result(cli, cluster, msprobe, monkeypatch):
    monkeypatch.chdir(msprobe)
    arguments = ("compare", "ranks/golden", "ranks/actual", "--json")
    remote = cli(*arguments, "--scheduler", cluster.scheduler_address)
    assert all(worker.state.executed_count for worker in cluster.workers.values())
    assert (remote.exit_code, remote.json) == (1, cli(*arguments).json)


def test_a_workspace_can_run_on_the_cluster(cli, cluster, folders, tmp_path):
    def executed():
        return sum(worker.state.executed_count for worker in cluster.workers.values())

    case = 'version = 1\n[[case]]\ngolden = "golden"\nactual = "actual"'
    (tmp_path / "opscope.toml").write_text(case)
    before = executed()
    assert cli("run", tmp_path, "--scheduler", cluster.scheduler_address).exit_code == 0
    assert executed() > before


def test_a_cluster_that_cannot_see_the_files_is_named(cluster, tmp_path):
    executor = DaskExecutor(cluster.scheduler_address, (tmp_path / "absent",))
    with pytest.raises(ToolError, match=r"absent: the Dask worker .* cannot see it"):
        results(executor, abs, [1])


def test_an_absent_scheduler_is_named(cli, cluster, folders, monkeypatch):
    monkeypatch.setattr(_executors, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = cli("compare", *folders, "--scheduler", address)
    assert result.exit_code == 2
    assert f"Dask scheduler {address}" in result.stderr


def test_folders_with_no_usable_pair_are_no_finding(cli, tmp_path):
    for side in ("golden", "actual"):
        (tmp_path / side).mkdir()
        X.tofile(tmp_path / side / "x.bin")
    result = cli("compare", tmp_path / "golden", tmp_path / "actual")
    assert result.exit_code == 2
    assert "x.bin: raw data with no known dtype" in result.stderr
