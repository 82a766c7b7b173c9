import gzip

import pytest


@pytest.fixture
def linalg(cli, cases):
    source = cases / "two_functions.mlir"
    return lambda *more: cli("stages", source, "--pipeline", "linalg", *more)


def test_the_contract_on_a_failure(cli, cases, ascend, tmp_path):
    source = cases / "kernels" / "select_clip.mlir"
    result = cli("stages", source, "--json", "--reproducer", tmp_path / "r.mlir")
    assert result.exit_code == 1
    report = result.json
    assert (report["status"], report["failed_pass"]) == ("failed", "hivm-plan-memory")
    assert "ub overflow" in report["message"]
    assert report["stages"][0].items() >= {"index": 0, "pass": None}.items()
    expected = {"scope": "ub", "required_bytes": 258_080, "capacity_bytes": 196_608}
    assert report["memory"][0].items() >= expected.items()
    assert report["memory"][0]["at_peak"][0]["value"] == "%x"
    assert report["phases"][-1]["last"] == report["stages"][-1]["index"]
    assert report["reproducer"]["confirmed"]


def test_a_missing_hivmc_is_the_normal_end(cli, compiled):
    log = compiled("bias_softmax").commands[-1].input.with_name("dumps.log")
    result = cli("stages", log, "--find", "hivm.hir.vexp")
    assert result.exit_code == 0
    assert "stopped: 47 of 339 passes changed the IR" in result.stdout
    assert "UB needs 73,472 of 196,608 bytes" in result.stdout
    assert "reduced axis 1: 1,000 elements in 1 tile" in result.stdout
    assert "vanishes in stage 339 (convert-hivm-to-std)" in result.stdout


def test_show_prints_only_the_ir(linalg, run_tool):
    shown = linalg("--show", "-1").stdout
    assert "@unused" in shown
    assert run_tool("iree-opt", stdin=shown.encode()).ok


def test_diff(linalg):
    stages = linalg("--json", "--flag=--symbol-dce").json["stages"]
    assert stages[-1]["pass"] == "symbol-dce"
    lines = linalg("--flag=--symbol-dce", "--diff", "-1").stdout.splitlines()
    assert [line for line in lines if line[0] in "+-"] == [
        "-  func.func private @unused(index)"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--show", "99"), "has no stage 99"),
        (("--pipeline", "ascend", "--soc", "Ascend310P3"), "cannot compile for"),
        (("--flag", "'"), "No closing quotation"),
        (("--timeout", "nan"), "must be a number"),
    ],
)
def test_unusable_arguments(linalg, arguments, message):
    result = linalg(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_missing_file(cli, tmp_path):
    result = cli("stages", tmp_path / "无.mlir")
    assert result.exit_code == 2
    assert "无.mlir: cannot be read" in result.stderr


def test_a_compressed_log(cli, tmp_path):
    (log := tmp_path / "passes.log.gz").write_bytes(gzip.compress(b"module {}"))
    result = cli("stages", log)
    assert result.exit_code == 2
    assert "passes.log.gz: is compressed" in result.stderr
