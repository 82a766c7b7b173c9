"""Ascend950's pipeline: real compiles accuse no pass, and planted faults their own."""

import functools
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from tests.simulate.conftest import KERNELS, stated_launch
from tests.simulate.planting import first_change, replacing, without_flags

from opscope.base import Settings, Task, UnsupportedError
from opscope.case import Case, CompileOptions
from opscope.check import check_stage, record_run
from opscope.check._evidence import check_kernel
from opscope.cli._check_command import command
from opscope.pipeline import load_run, memory_plans
from opscope.pipeline._snapshots import FileSpan, Snapshot
from opscope.sources import Kernel

SOC = "Ascend950PR_9589"
OPTIONS = CompileOptions(soc=SOC)
HALF_SCALE = KERNELS.parent / "half_scale.ttadapter"
DOT = KERNELS / "looped_dot.ttadapter.mlir"


@functools.cache
def checked(path):
    run = load_run(path, OPTIONS, settings=Settings(), task=Task())
    launch = stated_launch(path)
    kernel = Kernel(path.read_text("utf-8"), path, OPTIONS, launch, compiled=run)
    case = Case(path, compile_options=OPTIONS, launch=launch, all_stages=True)
    return check_kernel(case, kernel, settings=Settings(), task=Task())


@pytest.mark.parametrize("path", [HALF_SCALE, DOT], ids=lambda path: path.name)
def test_every_open_stage_matches(path):
    result = checked(path)
    assert result.verdict == "pass"
    assert {s.verdict for s in result.stages.verdicts if not s.closed} == {"match"}
    assert len(result.stages.ran) >= 0.85 * len(result.stages.verdicts)
    assert result.device_label == f"simulated {SOC}"


def test_values_and_writers_of_the_last_stage():
    result = checked(HALF_SCALE)
    x = result.golden.inputs[0][:200].astype(np.float32)
    expected = (np.exp(x) * np.float32(0.75)).astype(np.float16)
    np.testing.assert_array_equal(result.outputs[0].actual[:200], expected)
    writer = result.provenance(0).writer((150,))
    assert (writer.op, writer.core) == ("hivm.hir.store", "vector core 1")


def test_memory_plan_and_recording():
    result = checked(DOT)
    capacities = {
        p.name: p.capacity for p in memory_plans(result.compiled, task=Task())
    }
    assert (capacities["UB"], capacities["L0C"]) == (248 << 10, 256 << 10)
    recording = record_run(result, None, (), task=Task())
    assert {"hivm.hir.fixpipe", "func.call"} <= {site.op for site in recording.sites}
    assert not recording.hazards


FAULTS = {
    "wrong op on vectors": (
        HALF_SCALE,
        "hfusion-auto-vectorize-v2",
        replacing("arith.mulf", "arith.addf"),
        None,
    ),
    "vector loop that skips": (
        HALF_SCALE,
        "one-shot-bufferize",
        replacing(r"constant 64 : index", "constant 65 : index"),
        "any",
    ),
    "wrong register op": (
        HALF_SCALE,
        "convert-arith-to-hivmave",
        replacing("ave.hir.vexp ", "ave.hir.vabs "),
        None,
    ),
    "short predicate": (
        HALF_SCALE,
        "convert-arith-to-hivmave",
        replacing(r"(ave\.hir\.pge) <ALL>", r"\1 <VL32>"),
        "any",
    ),
    "wrong rounding": (
        HALF_SCALE,
        "convert-arith-to-hivmave",
        replacing("<rint>", "<floor>"),
        None,
    ),
    "odd lanes for even": (
        HALF_SCALE,
        "ave-normalize-ops",
        replacing("<part_even>", "<part_odd>", 1),
        None,
    ),
    "load that does not unpack": (
        HALF_SCALE,
        "ave-normalize-ops",
        replacing(r"<UNPK_B16>(.*)<pk>", r"<NORM>\1<norm>"),
        None,
    ),
    "no flag before the vector function": (
        HALF_SCALE,
        "hivm-graph-sync-solver",
        without_flags("MTE2", "V"),
        "race",
    ),
    "cube's result for one vector core": (
        DOT,
        "convert-arith-to-hivmave",
        replacing(" dual_dst_mode = <ROW_SPLIT>", ""),
        "any",
    ),
    "no flag between the cores": (
        DOT,
        "convert-arith-to-hivmave",
        replacing(r" *hivm\.hir\.sync_block_(set|wait).*\n", ""),
        "race",
    ),
}


def planted(run, pass_name, edit, folder):
    """The input, the edited stage, and the changed one before it."""
    start = first_change(run, pass_name)
    before = max(s.index for s in run.stages[: start.index] if s.changed)
    texts = {0: run.text(0), before: run.text(before)}
    texts[start.index] = edit(run.text(start.index))
    snapshots, stages = [], []
    for stage in run.stages:
        if is_kept := stage.index in texts:
            path = folder / f"{stage.index}.mlir"
            size = path.write_bytes(texts[stage.index].encode())
            snapshots.append(Snapshot(FileSpan(path, 0, size)))
        stages.append(stage._replace(changed=is_kept, after=len(snapshots) - 1))
    return replace(run, stages=tuple(stages), snapshots=tuple(snapshots))


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_pinned_on_its_pass(check_all, tmp_path, fault):
    path, pass_name, edit, hazard = FAULTS[fault]
    right = checked(path)
    run = planted(right.compiled, pass_name, edit, tmp_path)
    kernel = replace(right.kernel, compiled=run)
    result = check_kernel(right.case, kernel, settings=Settings(), task=Task())
    assert result.verdict == "fail"
    assert result.stages.first_wrong.pass_name == pass_name
    assert [s.is_wrong for s in result.stages.verdicts] == [False, False, True]
    kinds = {h.kind for h in result.hazards}
    assert hazard == "any" or (hazard in kinds if hazard else not kinds)


def test_an_unknown_lane_layout_is_not_guessed():
    result = checked(HALF_SCALE)
    index = result.stages.ran[-1].index
    edit = replacing(
        r"(ave\.hir\.vexp .*)\{", r"\1{functionType = #ave.func_dist_type<intlv2>, "
    )
    with pytest.raises(UnsupportedError, match="lane layout is not known"):
        check_stage(
            result, index, Kernel(edit(result.compiled.text(index))), task=Task()
        )


def test_simt_is_named(check_text):
    text = HALF_SCALE.read_text("utf-8").replace('"simd"', '"mix_simd_simt"')
    with pytest.raises(UnsupportedError, match="SIMT kernels are not supported"):
        check_text(text, soc=SOC)


def test_two_socs_side_by_side(tmp_path):
    """The 910B needs whole float32 copies in UB; the 950 has them in registers."""
    path = tmp_path / "large.ttadapter"
    path.write_text(HALF_SCALE.read_text("utf-8").replace("100", "40960"), "utf-8")
    outcome = CliRunner().invoke(command, [str(path), "--beside", SOC, "--json"])
    report = json.loads(outcome.stdout)
    assert outcome.exit_code == 1
    assert report["message"] == f"It fails on Ascend910B1, and is clean on {SOC}"
    assert report["socs"]["Ascend910B1"]["failed_pass"] == "hivm-plan-memory"
    assert report["socs"][SOC]["device_label"] == f"simulated {SOC}"
