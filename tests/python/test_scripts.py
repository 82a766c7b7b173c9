"""Triton scripts, through the real front end, the real compiler and real PyTorch."""

import json
import os
import subprocess
import textwrap
from pathlib import Path

import pytest

from opscope.base import InputError, Settings, Task, resource_path
from opscope.case import Case, command_of
from opscope.check import ScriptChecker, check
from opscope.project import code_in
from opscope.sources import ScriptKernel
from opscope.sources.python import find_python, program_kind

EXPECTED = json.loads(
    (Path(__file__).parents[1] / "cases/python/expected.json").read_text()
)
KERNEL = """\
import sys, torch, torch_npu, triton, triton.language as tl

@triton.jit
def double(x_ptr, y_ptr, n):
    i = tl.arange(0, 16)
    tl.store(y_ptr + i, tl.load(x_ptr + i, mask=i < n) * 2, mask=i < n)

def run(n=10):
    x = torch.randn(n).npu()
    double[(1,)](x, y := torch.empty_like(x), n)
    return x, y

"""


@pytest.fixture(scope="module")
def run(scripts):
    """One Python for many scripts, since importing PyTorch is most of the time."""
    first = Case(scripts / "ok_rmsnorm.py")
    with ScriptChecker.started(first, settings=Settings(), task=Task()) as checker:

        def run(path, **choices):
            case = Case(path).changed(**choices)
            return checker.check(case, ScriptKernel("", path, kind=program_kind(case)))

        yield run


@pytest.fixture
def script(tmp_path):
    def write(body):
        (path := tmp_path / "script.py").write_text(KERNEL + textwrap.dedent(body))
        return path

    return write


@pytest.mark.parametrize("name", EXPECTED)
def test_a_given_script_gets_its_known_result(run, scripts, name):
    expected, result = EXPECTED[name], run(scripts / name)
    found = result.to_json()
    assert found["verdict"] == ("pass" if expected["correct"] else "fail")
    assert len(found["launches"]) == expected["launches"]
    assert found["first_wrong_pass"] is None
    if expected["correct"]:
        assert result.values_checked
        assert found["reference"] == "triton-interpreter"
    elif expected["kind"] == "mismatch":
        assert found["script"]["exit"] == 1
        assert found["outputs"][0]["mismatches"] == 7
        assert f"{name}:{expected['line']}" in found["notes"][0]
        assert "never uses row_stride" in result.report()
    else:
        hazard = found["hazards"][0]
        assert found["script"]["exit"] == 0
        assert Path(hazard["file"]).name == name
        for key in ("kind", "line", "argument"):
            assert hazard[key] == expected[key]


def test_a_launch_can_be_checked_again_stage_by_stage(run, scripts):
    result = run(scripts / "ok_linear_relu.py", all_stages=True)
    stages = result.launches[0].details["stages"]
    assert sum(stage["verdict"] == "match" for stage in stages) > 30
    again = result.in_depth(task=Task())
    assert again.outputs[0].actual.shape == (50, 40)
    assert again.provenance(0).writer((49, 39)).place == "ok_linear_relu.py:27"


def test_a_script_that_only_prints_has_not_checked_its_values(run, script):
    result = run(script("x, y = run(); print(torch.allclose(y, x * 2))"))
    assert (result.passed, result.values_checked) == (True, False)
    assert result.report().startswith("CLEAN")
    assert result.printed == ("True",)


def test_a_reference_of_ours_judges_the_launches_that_have_that_output(run, script):
    path = script("run()")
    assert run(path, expect={"y_ptr": "x_ptr * 2"}).values_checked
    assert run(path, expect={"y_ptr": "x_ptr * 3"}).verdict == "fail"
    assert "no launch stores to z" in run(path, expect={"z": "1"}).reason


def test_logic_on_tensors_accuses_nobody(run, script):
    body = """
    @triton.jit
    def band(x_ptr, y_ptr):
        i = tl.arange(0, 16)
        x = tl.load(x_ptr + i)
        is_in = (x > 3 and x < 9) or not (x < 14)
        tl.store(y_ptr + i, tl.where(is_in, x, 0))

    x = torch.arange(16.0).npu()
    band[(1,)](x, y := torch.empty_like(x))
    assert y.nonzero().flatten().tolist() == [4, 5, 6, 7, 8, 14, 15]
    """
    result = run(script(body))
    assert (result.verdict, result.to_json()["reference"]) == (
        "pass",
        "triton-interpreter",
    )


def test_a_reduction_of_the_users_own_starts_from_its_first_element(run, script):
    body = """
    @triton.jit
    def later(a, i, b, j):
        wins = (a > b) | ((a == b) & (i < j)) | (a != a)
        return tl.where(wins, a, b), tl.where(wins, i, j)

    @triton.jit
    def top(x_ptr, y_ptr):
        rows, columns = tl.arange(0, 8), tl.arange(0, 4)[None, :]
        x = tl.load(x_ptr + rows[:, None] * 4 + columns)
        _, at = tl.reduce((x, tl.broadcast_to(columns, (8, 4))), 1, later)
        tl.store(y_ptr + rows, at)

    x = torch.randn(8, 4).npu()
    top[(1,)](x, y := torch.empty(8, dtype=torch.int32).npu())
    assert y.tolist() == x.argmax(1).tolist()
    """
    assert run(script(body)).passed


@pytest.mark.parametrize(("restored", "verdict"), [([], "fail"), (["x_ptr"], "pass")])
def test_autotune_must_put_back_what_a_kernel_updates(run, script, restored, verdict):
    body = f"""
    configs = [triton.Config(dict(N=n)) for n in (16, 32)]
    @triton.autotune(configs, [], restore_value={restored})
    @triton.jit
    def bump(x_ptr, N: tl.constexpr):
        i = tl.arange(0, N)
        tl.store(x_ptr + i, tl.load(x_ptr + i, mask=i < 9) + 1, mask=i < 9)

    bump[(1,)](x := torch.zeros(9).npu())
    assert x.sum() == 9
    """
    result = run(script(body))
    assert result.verdict == verdict
    assert ("restore_value" in result.headline) == (verdict == "fail")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("double[(1,)](torch.ones(9) + 1, torch.ones(9).npu(), 9)", "x_ptr is a CPU"),
        ("x = torch.ones(16).npu(); double[(1,)](x[:8], x[:8], 12)", "a store writes"),
        (
            """
            @triton.jit
            def total(y_ptr):
                tl.atomic_add(y_ptr + tl.arange(0, 8), tl.full((8,), 1, tl.float32))

            total[(2,)](torch.empty(8, device="npu"))
            """,
            "an atomic updates y_ptr[0..7], never written",
        ),
    ],
)
def test_a_misused_tensor_fails_with_no_assert(run, script, body, words):
    result = run(script(body))
    assert (result.verdict, words in result.headline) == ("fail", True)


def test_a_sum_for_each_block_may_differ_by_config(run, script):
    body = """
    @triton.autotune([triton.Config(dict(N=n)) for n in (16, 32)], [])
    @triton.jit
    def sums(x_ptr, y_ptr, N: tl.constexpr):
        x = tl.load(x_ptr + tl.program_id(0) * N + tl.arange(0, N))
        tl.store(y_ptr + tl.program_id(0), tl.sum(x))

    x, y = torch.rand(64).npu(), torch.zeros(4).npu()
    sums[lambda meta: (64 // meta["N"],)](x, y)
    torch.testing.assert_close(y.sum(), x.sum())
    """
    result = run(script(body))
    assert result.passed
    assert "y_ptr depends on the config" in result.notes[0]


def test_a_product_may_be_added_to_a_slice_of_its_output(run, script):
    body = """
    @triton.jit
    def add_dot(a_ptr, c_ptr):
        at = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
        a, mask = tl.load(a_ptr + at), tl.arange(0, 32)[:, None] < 31
        row = tl.extract_slice(tl.load(a_ptr + at), (0, 0), (1, 32), (1, 1))
        c = tl.load(c_ptr + at, mask, 0.0) + tl.dot(a, a) * row.to(tl.float32)
        tl.store(c_ptr + at, c, mask)

    a, c = torch.randn(32, 32).half().npu(), torch.ones(31, 32).npu()
    add_dot[(1,)](a, c)
    wanted = 1 + (a.float() @ a.float() * a[0])[:31]
    torch.testing.assert_close(c, wanted, rtol=1e-3, atol=1e-3)
    """
    found = run(script(body)).to_json()
    assert (found["hazards"], found["verdict"]) == ([], "pass")
    assert found["reference"] == "triton-interpreter"


def test_a_zero_divisor_counts_only_where_it_is_stored(run, script):
    body = """
    @triton.jit
    def divide(x_ptr, n):
        i = tl.arange(0, 16)
        tl.store(x_ptr + i, 1000 // tl.load(x_ptr + i, i < n, 0), i < n)

    for first in (1, 0):
        divide[(1,)](torch.arange(first, first + 9, dtype=torch.int32).npu(), 9)
    """
    masked, stored = run(script(body)).launches
    assert masked.verdict == "pass"
    assert "divides by 0" in stored.headline


def test_a_function_gets_its_arguments(run, script):
    path = script("def sized(n):\n    x, y = run(n)\n    assert torch.equal(y, x * 2)")
    assert run(path, entry="sized", attributes={"n": "16"}).passed
    assert run(path, entry="sized", attributes={"n": "17"}).verdict == "fail"


@pytest.mark.parametrize(
    ("body", "verdict", "message"),
    [
        ("pass", "inconclusive", "launches no Triton kernel"),
        ("import no_such", "inconclusive", "script.py:13: the package no_such is not"),
        ("from torch_npu import npu_swiglu", "inconclusive", "script.py:13: "),
        ("torch.ops.npu.npu_swiglu(1)", "inconclusive", "torch.ops.npu.npu_swiglu"),
        ("def f(:", "inconclusive", "script.py:13: SyntaxError"),
        ("run(); {}[3]", "fail", "script.py:13: KeyError: 3"),
        ("run(); sys.exit(3)", "fail", "script.py:13: SystemExit: 3"),
    ],
)
def test_what_stops_a_script_is_one_message_at_its_line(
    run, script, body, verdict, message
):
    result = run(script(body))
    assert result.verdict == verdict
    assert message in result.headline


def test_a_crash_names_its_line_and_keeps_the_launches(cli, script):
    path = script("run(int(sys.argv[1]))\nimport ctypes\nctypes.string_at(0)")
    found = cli("check", path, "--json", "--", "7")
    assert (found.exit_code, len(found.json["launches"])) == (1, 1)
    assert "script.py:15: Python crashed (Segmentation" in found.json["message"]


def test_a_hang_names_its_line_in_the_unsaved_text(script):
    path = script("")
    case = Case(path, {path: "\n\nwhile True: pass"})
    result = check(case.changed(timeout=0.5), settings=Settings(), task=Task())
    assert result.headline.startswith("script.py:3: Python is still here after 0.5 s")


@pytest.mark.parametrize(
    ("name", "text", "entry", "kind"),
    [
        ("a.py", "run()", None, "script"),
        ("a.py", "def test_a(): pass", None, "tests"),
        ("a.py", "def test_a(n): pass\ntest_a(3)", None, "script"),
        ("test_a.py", "def test_a(): pass\nif __name__: test_a()", None, "tests"),
        ("test_a.py", "run()", None, "script"),
        ("a.py", "class TestA: pass", "TestA::test_b[1]", "tests"),
        ("a.py", "class Model: pass\ndef get_inputs(): pass", None, "export"),
        ("a.py", "def f(): pass\ndef get_inputs(): pass", "f", "export"),
        ("a.py", "import triton\nclass M: pass\ndef get_inputs(): pass", "M", "model"),
        ("a.py", "def f(): pass", "f", "function"),
    ],
)
def test_the_text_says_what_kind_of_program_it_is(tmp_path, name, text, entry, kind):
    (tmp_path / name).write_text(text)
    case = Case(tmp_path / f"{name}::{entry}" if entry else tmp_path / name)
    assert (case.source.name, program_kind(case)) == (name, kind)
    assert code_in(case) == ("a Python program",)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--grid", "4"], "--grid does not apply to a script"),
        (["--device", "iree"], "run on the simulator"),
        (["--python", "/no/python"], "/no/python: is no Python"),
        (["--entry", "absent"], "has no absent; it defines double, run"),
    ],
)
def test_a_choice_that_cannot_be_heard_is_refused(cli, script, words, message):
    found = cli("check", script(""), *words)
    assert found.exit_code == 2
    assert message in found.stderr


def test_without_a_python_the_way_to_one_is_named(script, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    with pytest.raises(Exception, match="opscope setup python"):
        check(Case(script("")), settings=Settings(), task=Task())


def test_the_command_of_a_case_has_the_scripts_arguments(script):
    case = Case(script("")).changed(arguments=("-k", "a b"), entry="run")
    assert command_of(case).endswith("--argument=-k --argument 'a b' --entry run")


def test_the_plugin_fails_a_users_test_at_a_hazard(scripts, tmp_path):
    body = (scripts / "bug_missing_mask.py").read_text().partition("torch.manual_seed")
    own = textwrap.indent(body[1] + body[2], "    ").replace("n = 1000", "pass")
    marks = 'import pytest\n@pytest.mark.parametrize("n", [1024, 1000])\n'
    (tmp_path / "test_own.py").write_text(f"{body[0]}{marks}def test_it(n):\n{own}")
    python = find_python(None, Settings())
    done = subprocess.run(
        [python, "-m", "pytest", "-p", "opscope_npu.plugin", "--opscope"],
        cwd=tmp_path,
        env=os.environ
        | {
            "PYTHONPATH": os.pathsep.join(
                [str(resource_path("python")), os.environ.get("PYTHONPATH", "")]
            )
        },
        capture_output=True,
        text=True,
    )
    assert "1 failed, 1 passed" in done.stdout, done.stderr
    assert "writes out_ptr[768..1023]" in done.stdout


def test_a_cache_folder_and_its_ttir_open(run, scripts, cli, tmp_path):
    run(scripts / "ok_axpy_inplace.py")
    stored = next(tmp_path.parents[1].glob("builds/**/axpy_kernel.ttir"))
    whole = cli("check", stored.parent, "--json")
    assert whole.json["verdict"] == "pass"
    alone = tmp_path / "edited.ttir"
    alone.write_text(stored.read_text().replace("arith.addf", "arith.subf"))
    reference = "arg4=arg2 * 0.5 - arg3"
    assert cli("check", alone, "--expect", reference).exit_code == 0
    assert cli("check", stored, "--expect", reference).exit_code == 1
    for twin in ("a", "b"):
        (tmp_path / twin).mkdir()
        (tmp_path / twin / "k.ttadapter").touch()
    with pytest.raises(InputError, match="Triton cache with 2 kernels"):
        check(Case(tmp_path), settings=Settings(), task=Task())
