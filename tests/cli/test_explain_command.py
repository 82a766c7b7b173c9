import shlex
import shutil
import subprocess
import sys

import pytest

from opscope.base import resource_path

EXAMPLE = resource_path("examples", "server_log")
NO_KEY = "aclrtBinaryGetFunctionByEntry failed, kernel name: RowGate, tiling key: {}\n"
NO_BINARY = "Cannot find bin of op RowGate, integral key 0/1/|{}.\n"


@pytest.fixture
def field(cases):
    return cases / "field"


@pytest.fixture
def op(field, tmp_path):
    """RowGate, inside a repository."""
    return shutil.copytree(field / "key-line-forms" / "op", tmp_path / "repo/norm/gate")


@pytest.fixture
def findings(cli, tmp_path, op):
    def run(text, *options):
        (log := tmp_path / "a.log").write_text(text)
        found = cli("explain", log, "--source", op.parents[1], *options, "--json")
        return {each["rule"]: each for each in found.json["events"][0]["source"]}

    return run


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_run_time_log(cli, field):
    log = field / "runtime-log" / "plog.log"
    found = cli("explain", log, "--json")
    (event,) = found.json["events"]
    wanted = {
        "kind": "kernel-fault",
        "line": 2,
        "op": "RowGate",
        "key": "1",
        "soc": None,
    }
    assert (
        event.items() >= {**wanted, "core": 5, "block": 3, "pc_offset": 0x2A0}.items()
    )
    assert found.exit_code == 1
    assert "GM address out of range" in cli("explain", log).stdout


@pytest.mark.parametrize(("command", "name"), [("stages", "a.log"), ("check", "a.txt")])
def test_other_commands_say_what_a_run_time_log_is(cli, field, tmp_path, command, name):
    found = cli(command, shutil.copy(field / "runtime-log/plog.log", tmp_path / name))
    assert found.exit_code == 2
    assert "RowGate, key 1, faulted on vector core 5, block 3" in found.stderr
    assert "mlir-print" not in found.stderr


def test_a_triton_log_from_a_pipe(field):
    found = subprocess.run(
        [sys.executable, "-m", "opscope", "explain", "-"],
        input=(field / "triton-error-log" / "pytest.log").read_bytes(),
        capture_output=True,
    )
    assert found.returncode == 1
    assert b"UB needs 384,032 bytes of 196,608" in found.stdout
    assert b"test_softmax[1823-781]" in found.stdout


def test_the_status_without_a_failure(cli, tmp_path):
    (log := tmp_path / "a.log").write_text("12 passed in 1.0s\n")
    assert cli("explain", log).exit_code == 0
    log.write_text("hello\nKeyError: 3\n")
    found = cli("explain", log, "--json")
    assert (found.exit_code, found.json["events"]) == (2, [])
    assert "a.log:2: no failure was recognised" in found.stderr
    assert "none.log: cannot be read" in cli("explain", tmp_path / "none.log").stderr
    assert cli("explain", log, "--source", tmp_path / "none").exit_code == 2


def test_decode_reads_the_same_lines(cli, field):
    first, *others = (field / "more-log-lines/lines.txt").read_text().splitlines()
    kernel = field / "more-log-lines" / "k.cpp"
    refused = cli("keys", kernel, "--decode", first)
    assert refused.exit_code == 2
    assert "holds no tiling key" in refused.stderr
    for line in others:
        found = cli("keys", kernel, "--decode", line)
        assert found.exit_code == 1
        assert "Key 24 (0x18) is not built" in found.stdout
    events = cli("explain", field / "more-log-lines/lines.txt", "--json").json["events"]
    assert [event["key"] for event in events] == [None, "24", "24"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("key-line-forms", "Near: 4096"),
        ("key-of-other-op", "about EdgePad, and this operator is RowGate"),
        ("no-binary-line", "takes bfloat16 for x, w and y"),
    ],
)
def test_decode_fails_unless_this_operator_builds_the_key(cli, field, name, words):
    line = (field / name / "line.txt").read_text()
    found = cli("keys", field / name / "op", "--search", "--decode", line)
    assert found.exit_code == 1
    assert words in found.stdout
    assert "is built" not in found.stdout


def test_a_dtype_that_aclnn_refuses_is_held_against_the_columns(findings):
    line = (
        "call aclnnRowGate failed, detail:EZ1001: Tensor {} not implemented for {}, "
        "should be in dtype support list [DT_INT8,]."
    )
    for name in ("x", "self"):
        found = findings(line.format(name, "DT_BFLOAT16"))["no-column"]
        assert found["message"].startswith("bfloat16 is in no column of RowGate")
    found = findings(line.format("x", "DT_FLOAT"))["column-exists"]
    assert found["message"].startswith("Variant 1 ")
    assert not findings(line.format("self", "DT_FLOAT"))


def test_an_error_in_a_toolkit_header_leads_to_the_line_that_asked(findings, op):
    found = findings(
        "/opt/tikcpp/vec.h:15:5: error: no such dtype\n"
        "/ci/op_kernel/row_gate.cpp:4:9: note: in instantiation of 'A' requested here\n"
    )["requested"]
    assert (found["file"], found["line"]) == (str(op / "op_kernel/row_gate.cpp"), 4)


def test_dtypes_are_held_against_the_columns(findings, op):
    edit(
        op / "op_host/row_gate_def.cpp",
        '"w").ParamType(REQUIRED)',
        '"w").ParamType(OPTIONAL)',
    )
    mixed = findings(NO_BINARY.format("float16/ND/float/ND/float16/ND/"))["no-column"]
    assert "float16 for x and y with float32 for w" in mixed["message"]
    assert mixed["file"].endswith("row_gate_def.cpp")
    assert (
        "Variant 1"
        in findings(NO_BINARY.format("float/ND/float/NCHW/"))["column-exists"][
            "message"
        ]
    )
    assert "no-format" in findings(NO_BINARY.format("float/FRACTAL_NZ/float/ND/"))


def test_a_key_that_only_another_soc_builds(findings, op):
    definition, kernel = op / "op_host/row_gate_def.cpp", op / "op_kernel/row_gate.cpp"
    edit(definition, '("ascend910b");', '("ascend910b").AddConfig("ascend310p");')
    branch = "    if (TILING_KEY_IS(4096)) { Run<1>(x, w, y); }\n"
    edit(kernel, branch, f"#if __CCE_AICORE__ == 220\n{branch}#endif\n")
    for options in ((), ("--soc", "Ascend310P3")):
        found = findings(NO_KEY.format(4096), *options)["key-of-other-soc"]
        assert "only for Ascend910B1, and not for Ascend310P" in found["message"]
        assert found["line"] == 7
    assert "key-built" in findings(NO_KEY.format(4096), "--soc", "Ascend910B3")
    assert "undeclared-soc" in findings(NO_KEY.format(4096), "--soc", "Ascend310B1")


def test_a_key_that_nothing_builds(findings, op):
    (op / "op_host/tiling.cpp").write_text(
        "// key 4100\nvoid f() { SetTilingKey(4100); }"
    )
    found = findings(NO_KEY.format(4100))
    assert "nearest built: 4096" in found["key-not-built"]["message"]
    assert found["key-set"]["line"] == 2
    assert list(findings(NO_KEY.format(0).replace("RowGate", "Other"))) == ["not-found"]


def test_the_line_of_a_message_is_found_though_it_has_moved(findings, op):
    code = '\n\nLOGE("rows %lu must be "\n     "even.", n);\nLOGE("cols %lu are odd");'
    (op / "op_host/gate_tiling.cpp").write_text(code)
    log = "rows 5 must be even.[FUNC:F][FILE:gate_tiling.cc][LINE:5]\n"
    log += "RowGate do tiling failed"
    assert findings(log)["message"]["line"] == 3


def test_an_unreadable_operator_leaves_the_rest(findings, op):
    shutil.rmtree(op / "op_kernel")
    assert "unreadable" in findings(NO_KEY.format(1))


def test_the_logged_shapes_reproduce_the_fault(cli):
    found = cli("explain", EXAMPLE / "server.log", "--source", EXAMPLE, "--json")
    fault, waiting = found.json["events"]
    assert (fault["reports"], waiting["follows"]) == (2, True)
    lines = (EXAMPLE / "op_kernel/row_gain.cpp").read_text().split("\n")
    assert "TILING_KEY_IS(1)" in lines[fault["source"][0]["line"] - 1]
    hazard = cli(*shlex.split(fault["command"])[1:], "--json").json["hazards"][0]
    assert hazard["kind"] == "out-of-bounds"
    assert "the fault" in lines[hazard["line"] - 1]
