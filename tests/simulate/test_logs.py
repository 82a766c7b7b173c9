"""Logs as the compiler really writes them, and single stages taken out of a run."""

import re

import pytest
from tests.simulate.planting import first_change, replacing, without_flags

from opscope.base import Settings, Task, find_tool, run_process
from opscope.check import locate_device_fault


@pytest.fixture
def real_log(compiled, tmp_path):
    """By default, a function pass prints only its function."""

    def write(name, *flags):
        command = compiled(name).commands[-1]
        argv = [find_tool("bishengir-compile", Settings()), command.input]
        argv += [*command.arguments, *flags, "-o", "out"]
        return run_process(argv, task=Task(), timeout=200, cwd=tmp_path).stderr

    return write


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("dynamic_axpy", ["--mlir-print-ir-after-all"]),
        ("dot_exp", ["--mlir-print-ir-after-all", "--mlir-print-debuginfo"]),
        ("row_max", ["--mlir-print-ir-after-all", "--mlir-print-ir-after-change"]),
    ],
)
def test_function_only_dumps(check_text, real_log, name, flags):
    result = check_text(real_log(name, *flags), "dumps.log")
    assert result.passed, result.report()
    assert len(result.stages.verdicts) - len(result.stages.ran) == 1


def test_a_fault_in_a_function_only_log_saved_on_windows(check_text, real_log):
    log = real_log("row_max", "--mlir-print-ir-after-all")
    at = re.search(r"\(hivm-flatten-ops\).*\n.*@row_max\(", log).start()
    edited = log[:at] + replacing("vreduce <max>", "vreduce <min>")(log[at:])
    result = check_text("\ufeff" + edited.replace("\n", "\r\n"), "编译 记录.log")
    assert result.stages.first_wrong.label == "hivm-flatten-ops"
    assert "at or before" in locate_device_fault(result.stages, device_passed=False)


@pytest.mark.parametrize("pass_name", ["hfusion-auto-schedule", "hivm-plan-memory"])
def test_a_stage_is_checked_as_a_kernel_of_its_own(check_text, compiled, pass_name):
    run = compiled("row_max")
    result = check_text(run.text(first_change(run, pass_name).index))
    assert result.stages.verdicts[0].verdict == "match"
    values, found = result.golden.inputs[0], result.golden.outputs[0]
    assert (found.reshape(-1) == values.max(1)).all()


def test_hand_edited_flags_are_checked_at_once(check_text, compiled):
    run = compiled("row_max")
    text = run.text(first_change(run, "hivm-graph-sync-solver").index)
    result = check_text(without_flags("MTE2", "V")(text))
    assert result.stages.headline == "The input is already wrong, before any pass"
    assert result.hazards[0].kind == "race"
