import json
import os
import signal
import threading

import psutil
import pytest
from click.testing import CliRunner
from tests.ascendc.kernels import write
from tests.ascendc.operators import operator

from opscope.base import Task
from opscope.cli._main import opscope
from opscope.project import Query, find_operators, survey

HASH = "0123456789abcdef" * 2


@pytest.fixture
def repository(tmp_path):
    root = tmp_path / "repo"
    operator(root / "math/row_gate", "RowGate", stem="row_gate")
    operator(
        root / "math/row_gate_v2",
        "RowGateV2",
        stem="row_gate_v2",
        dtypes="ge::DT_INT8",
        configs='this->AICore().AddConfig("ascend310p");',
        head='#include "shared_keys.h"',
        body="if (TILING_KEY_IS(1) || TILING_KEY_IS(EXTRA)) { Run(x, y); }",
    )
    write(root, {"common/inc/shared_keys.h": "#define EXTRA 77\n"})
    write(root, {"math/row_gate/tests/ut/op_kernel/t.cpp": "__global__ void t();"})
    operator(root / "nn/broken", "Broken", stem="broken", head="/* never closed")
    return root


def ops(*arguments):
    result = CliRunner().invoke(opscope, ["ops", *map(str, arguments), "--json"])
    return result.exit_code, json.loads(result.stdout or "null")


def test_one_unreadable_operator_does_not_stop_the_rest(repository):
    status, result = ops(repository)
    assert status == 1
    assert [(op["op"], op["socs"], op["key_counts"]) for op in result["ops"]] == [
        ("RowGate", ["ascend910b"], {"ascend910b": 2}),
        ("RowGateV2", ["ascend310p"], {"ascend310p": 2}),
        ("Broken", ["ascend910b"], {}),
    ]
    (problem,) = result["problems"]
    assert problem["file"].endswith("op_kernel/broken.cpp")
    assert "never closed" in problem["message"]
    status, result = ops(repository, "--find", "bf16 gate")
    assert (status, [op["op"] for op in result["ops"]]) == (0, ["RowGate"])
    assert ops(repository / "common")[0] == 2


def test_search(repository):
    rows = survey(repository, task=Task())
    for text, names in {
        "rowgate": "RowGate RowGateV2",
        "gate DT_INT8": "RowGateV2",
        "Ascend310P3": "RowGateV2",
        "77": "RowGateV2",
        "key=77 910b": "",
        "errors": "Broken",
        f"fault kernel_name=RowGate_{HASH}_high_performance_1, program id=4": "RowGate",
        "row_gate_v2_77_mix_aiv": "RowGateV2",
        "aclnnRowGateGetWorkspaceSize": "RowGate",
    }.items():
        assert [r.name for r in Query(text, repository).select(rows)] == names.split()
    (found,) = find_operators(repository, f"RowGateV2_{HASH}_77")
    assert found.path == repository / "math/row_gate_v2"


def test_a_row_is_kept_until_something_that_it_rests_on_changes(repository):
    def reopen():
        published = []
        rows = survey(repository, task=Task(on_partial=published.append))
        return [row.name for row in published[0] if not row.is_checked], rows

    header = repository / "common/inc/shared_keys.h"
    _, first = reopen()
    assert reopen() == ([], first)
    header.unlink()
    stale, rows = reopen()
    assert "RowGateV2" in stale
    assert rows[1].keys == {"ascend310p": None}
    header.write_text("#define EXTRA 78\n")
    assert reopen()[1][1].keys == {"ascend310p": (1, 78)}


def test_an_operator_that_ends_its_process_does_not_stop_the_rest(repository):
    """A pipe that nobody writes to holds the check, until the test ends it."""
    pipe = repository / "math/row_gate/op_host/config/ascend910b/row_gate_binary.json"
    pipe.parent.mkdir(parents=True)
    os.mkfifo(pipe)

    def end_the_reader():
        with pipe.open("w"):
            for child in psutil.Process().children():
                if "opscope.base._child" in "".join(child.cmdline()):
                    child.send_signal(signal.SIGKILL)

    threading.Thread(target=end_the_reader, daemon=True).start()
    rows = survey(repository, task=Task())
    assert rows[0].problems[0].rule == "unreadable"
    assert rows[1].key_count == 2


def test_a_new_operator_has_no_problem_and_replaces_nothing(tmp_path):
    arguments = ["new", "RowScale", str(tmp_path)]
    assert CliRunner().invoke(opscope, arguments).exit_code == 0
    status, result = ops(tmp_path)
    assert (status, result["problems"], result["ops"][0]["unchecked"]) == (0, [], [])
    kernel = tmp_path / "row_scale/op_kernel/row_scale.cpp"
    kernel.write_text("mine")
    assert CliRunner().invoke(opscope, arguments).exit_code == 2
    assert kernel.read_text() == "mine"
