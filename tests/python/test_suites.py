"""A user's pytest file, run once. The three accusations must stay apart."""

import shutil

import pytest

from opscope.base import Settings, Task
from opscope.case import Case
from opscope.check import check
from opscope.reports import check_section


@pytest.fixture(scope="module")
def suite(scripts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("我的 tests")
    path = shutil.copy(scripts / "suite.py", folder / "test_suite.py")
    return check(Case(path), settings=Settings(), task=Task())


def launches(suite, test):
    return [launch for launch in suite.launches if launch.test.endswith(f"::{test}")]


def failure(suite, test):
    return next((f for f in suite.failures if f.test.endswith(f"::{test}")), None)


def line(suite, mark):
    lines = suite.case.source.read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if text.endswith(f"MARK: {mark}"))


@pytest.mark.parametrize(
    ("test", "count"),
    [
        ("devices", 1),
        ("repeats", 4),
        ("backward", 2),
        ("bfloat16", 1),
        ("pointer_table", 1),
    ],
)
def test_right_code_passes_and_the_interpreter_agrees(suite, test, count):
    assert failure(suite, f"test_{test}") is None
    found = launches(suite, f"test_{test}")
    assert [launch.verdict for launch in found] == ["pass"] * count
    assert {launch.details["reference"] for launch in found} == {"triton-interpreter"}


def test_the_same_launch_is_not_worked_out_again(suite):
    assert len({id(launch.kernel) for launch in launches(suite, "test_repeats")}) == 1


def test_the_tests_own_assert_accuses_the_kernel(suite):
    assert launches(suite, "test_unwritten_tail")[0].verdict == "pass"
    assert failure(suite, "test_unwritten_tail").line == line(suite, "tail")
    assert suite.outputs[0].comparison.mismatches == 36


def test_the_interpreter_accuses_the_adapter(suite):
    (launch,) = launches(suite, "test_umulhi")
    found = launch.findings[0]
    assert (found.kind, found.line) == ("front-end", line(suite, "umulhi"))
    assert "adapter is at fault" in found.summary
    assert launch.details["first_wrong_pass"] is None


def test_an_overrun_that_the_python_lacks_is_the_adapters(suite):
    (launch,) = launches(suite, "test_data_mask")
    assert launch.hazards[0].site.line == line(suite, "data mask")
    assert "adapter is at fault" in launch.headline


def test_an_overflow_names_its_values_and_a_block_that_compiles(suite):
    (launch,) = launches(suite, "test_overflow")
    assert (launch.compiles, launch.hazards[0].kind) == (False, "ub-overflow")
    assert "x (f32[131072]" in launch.headline
    assert launch.headline.count("compiles is BLOCK=32768") == 1
    assert launch.hazards[0].site.line == line(suite, "big load")


def test_a_failed_compile_that_a_test_expects_is_no_finding(suite):
    at = suite.launches.index(*launches(suite, "test_expected_overflow"))
    assert all(found.launch != at for found in suite.findings)


def test_autotune_lists_each_config_and_holds_it_against_the_first(suite):
    (launch,) = launches(suite, "test_autotune")
    assert (launch.config, launch.verdict) == ("BLOCK=32", "pass")
    found = [(c.config, c.compiles, c.verdict) for c in launch.configs]
    assert found == [
        ("BLOCK=131072", False, "fail"),
        ("BLOCK=32", True, "pass"),
        ("BLOCK=64", True, "fail"),
    ]
    assert launch.configs[0].ub_bytes > 196_608 > launch.configs[2].ub_bytes > 0
    assert "y_ptr is not what BLOCK=32 gives: 32 of 96" in suite.report()


def test_errors_are_at_the_users_line(suite):
    malformed, fused = failure(suite, "test_malformed"), failure(suite, "test_fused")
    assert (malformed.cause, malformed.line) == ("error", line(suite, "reshape"))
    assert (fused.cause, fused.line) == ("unusable", line(suite, "fused"))
    assert "torch_npu.npu_rms_norm needs an NPU" in fused.message


def test_pytest_and_the_report_count_as_we_do(suite):
    assert (suite.verdict, suite.tests) == ("fail", {"passed": 6, "failed": 7})
    (table,) = check_section(suite, task=Task()).tables
    assert len(table.rows) == len(suite.launches) + 3
