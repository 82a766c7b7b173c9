"""The real compilers, on kernels whose outcome is known."""

import dataclasses
import gc
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
from tests.pipeline.kernels import HIVM

from opscope.base import (
    Cancelled,
    CustomPipeline,
    InputError,
    MissingToolError,
    Settings,
    Task,
)
from opscope.case import CompileOptions
from opscope.pipeline import (
    align_runs,
    compile_source,
    count_ops,
    load_run,
    make_listing,
    memory_plans,
    pipeline_names,
    save_reproducer,
    search_stages,
    tiling_facts,
)
from opscope.pipeline.compile import _reproducer
from opscope.pipeline.compile._ascend_input import tag_entry

NAMED_OP = """\
// Not !torch.vtensor, and no hacc.entry yet.
func.func @grow(%x: tensor<64xf32>)
    -> tensor<64xf32> {
  %0 = tensor.empty() : tensor<64xf32>
  %1 = linalg.elemwise_unary {fun = #linalg.unary_fn<exp>} ins(%x : tensor<64xf32>)
       outs(%0 : tensor<64xf32>) -> tensor<64xf32> loc("model.py":41:2)
  return %1 : tensor<64xf32>
}
"""


def compile_text(text, settings=None, task=None, **options):
    return compile_source(
        text,
        Path("/内核 dir/k.mlir"),
        CompileOptions(**options),
        settings=settings or Settings(),
        task=task or Task(),
    )


@pytest.mark.parametrize(
    ("name", "passes", "changed", "failed_pass"),
    [
        ("bias_softmax", 339, 47, None),
        ("rms_norm", 339, 57, None),
        ("swiglu", 339, 42, None),
        ("column_sum", 339, 45, None),
        ("dynamic_axpy", 803, 69, None),
        ("dot_exp.ttadapter", 386, 56, None),
        ("select_clip", 319, 40, "hivm-plan-memory"),
        ("matmul_bias_relu", 6, 1, "convert-linalg-to-hfusion"),
        ("unique_rows", 20, 7, "torch-finalizing-backend-type-conversion"),
    ],
)
def test_outcomes(compiled, name, passes, changed, failed_pass):
    run = compiled(name)
    assert (run.status, run.failed_pass) == (
        "failed" if failed_pass else "stopped",
        failed_pass,
    )
    last_tool = run.stages[max(run.commands[-1].first_stage, 1) :]
    assert (len(last_tool), sum(s.changed for s in last_tool)) == (passes, changed)
    assert bool(failed_pass) == any(p.severity == "error" for p in run.problems)


@pytest.mark.parametrize(
    ("name", "line"),
    [("select_clip", 2), ("matmul_bias_relu", 3), ("unique_rows", 6)],
)
def test_errors_are_at_the_users_line(compiled, name, line):
    run = compiled(name)
    assert (run.problems[0].path, run.problems[0].line) == (run.source, line)


@pytest.mark.parametrize("name", ["select_clip", "matmul_bias_relu", "unique_rows"])
def test_a_reproducer_fails_again(compiled, name, tmp_path):
    run = compiled(name)
    path = tmp_path / "复现 'it'.mlir"
    saved = save_reproducer(run, path, settings=Settings(), task=Task())
    assert saved.confirmed
    assert saved.single_pass
    again = subprocess.run(saved.command, shell=True, capture_output=True, text=True)
    assert again.returncode == 1
    assert run.message in again.stderr
    assert saved.command in path.read_text()


def test_an_unconverted_op_is_named_beside_its_constant(compiled):
    run = compiled("unique_rows")
    assert "torch.constant" in run.message
    cause = run.problems[1]
    assert (cause.message, cause.line) == (
        "no pass converted torch.aten.unique_consecutive",
        7,
    )


def test_a_hang_is_pinned_on_its_pass(compiled, tmp_path, monkeypatch):
    # The limit must outlast the passes before it, also on a busy machine.
    for limit in (2, 20):
        run = compiled("pad_scatter", timeout=limit)
        if run.failed_pass == "normalize-last-dim-unaligned-tensor-op":
            break
    assert run.status == "timeout"
    assert run.failed_pass == "normalize-last-dim-unaligned-tensor-op"
    assert "func.func @pad_scatter" in run.text_before(run.failed_stage.index)
    monkeypatch.setattr(_reproducer, "HANG_SECONDS", 1.0)
    saved = save_reproducer(run, tmp_path / "r.mlir", settings=Settings(), task=Task())
    assert saved.confirmed
    assert run.failed_pass in saved.command


def test_a_slow_pipeline_is_not_called_a_hang(tmp_path):
    tool = tmp_path / "slow-opt"
    tool.write_text(
        "#!/bin/sh\nwhile :; do\n"
        "printf '// -----// IR Dump After P (p) //----- //\\nmodule {\\n}\\n' >&2\n"
        "sleep 0.01; done\n"
    )
    tool.chmod(0o755)
    settings = Settings(pipelines={"mine": CustomPipeline(str(tool), "p")})
    run = compile_text("module {}", settings, pipeline="mine", timeout=3)
    assert (run.status, run.failed_pass) == ("timeout", "p")
    assert "may just be too short" in run.notes[-1]


def test_a_crash_is_pinned_on_its_pass(tmp_path):
    tool = tmp_path / "crashing-opt"
    tool.write_text(
        f"#!{sys.executable}\nimport os, sys\nsys.stdout = sys.stderr\n"
        "for name in 'cse', 'boom':\n"
        "    print(f'// -----// IR Dump Before P ({name}) //----- //')\n"
        "    print('module {\\n}\\n', flush=True)\n"
        "os.kill(os.getpid(), 9)\n"
    )
    tool.chmod(0o755)
    settings = Settings(pipelines={"mine": CustomPipeline(str(tool), "cse boom")})
    run = compile_text("module {}", settings, pipeline="mine")
    assert (run.status, run.failed_pass) == ("failed", "boom")
    assert run.message == "crashing-opt crashed (Killed) in boom"
    saved = save_reproducer(run, tmp_path / "r.mlir", settings=settings, task=Task())
    assert saved.confirmed


def test_overflowing_memory_plan(compiled):
    (plan,) = memory_plans(compiled("select_clip"), task=Task())
    assert (plan.scope, plan.required, plan.capacity) == ("ub", 258_080, 196_608)
    assert (plan.overflows, plan.basis) == (True, "report")
    assert max(buffer.end for buffer in plan.buffers) == plan.required
    writers = {(buffer.writer, buffer.location.line) for buffer in plan.buffers}
    assert writers >= {("hivm.hir.vexp", 4), ("hivm.hir.vmul", 5), ("hivm.hir.vsel", 6)}


@pytest.mark.parametrize(
    "name", ["bias_softmax", "dynamic_axpy", "dot_exp.ttadapter", "select_clip"]
)
def test_plans_read_from_a_log_agree_with_the_compilers_report(compiled, name):
    run = compiled(name)
    log = run.commands[-1].input.with_name("dumps.log")
    reported = memory_plans(run, task=Task())
    read = memory_plans(load_run(log, settings=Settings(), task=Task()), task=Task())
    assert {plan.basis for plan in reported} == {"report"}
    assert {plan.basis for plan in read} == {"error" if run.failed_pass else "ir"}
    assert {(p.function, p.scope, p.required, p.capacity) for p in read} == {
        (p.function, p.scope, p.required, p.capacity) for p in reported
    }


def test_a_failed_plan_with_no_error_is_called_an_estimate(compiled):
    bare = dataclasses.replace(compiled("select_clip"), memory_reports=b"", problems=())
    (plan,) = memory_plans(bare, task=Task())
    assert plan.basis == "estimate"
    assert plan.describe().startswith("Planning failed; UB needs about")


def test_tiling_facts(compiled):
    (static,) = tiling_facts(compiled("bias_softmax"), task=Task())
    assert (static.tiling_key, static.block_dim, static.core_type) == (0, 8, "AIV")
    assert [item.value for item in static.tiling_data] == [4, 1008, 8, 1, 8928]
    dynamic = tiling_facts(compiled("dynamic_axpy"), task=Task())
    assert {kernel.function: kernel.tiling_key for kernel in dynamic} == {
        "dynamic_axpy_0_0": 0,
        "dynamic_axpy_0_1": 1,
    }
    assert [item.value for item in dynamic[0].tiling_data] == [None] * 3 + [1, 98272]
    mixed = tiling_facts(compiled("dot_exp.ttadapter"), task=Task())
    assert [(k.core_type, k.tiling_key) for k in mixed] == [("MIX", None)] * 2


def test_keys_of_kernels_that_no_host_function_picks(ascend):
    tags = "attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>}"
    run = compile_text(
        f"func.func @f(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> "
        f"{tags} {{\n%0 = linalg.elemwise_unary {{fun = #linalg.unary_fn<exp>}} "
        "ins(%x : tensor<?x?xf32>) outs(%y : tensor<?x?xf32>) -> tensor<?x?xf32>\n"
        "return %0 : tensor<?x?xf32>\n}\n"
    )
    keys = {k.function: k.tiling_key for k in tiling_facts(run, task=Task())}
    assert keys == {"f_0": 0, "f_1": 1}


def test_lineage_reaches_the_planned_kernel(compiled):
    run = compiled("select_clip")
    listing = make_listing(run.text(-1))
    (line,) = listing.lines_from(run.source_map, run.source, 4)
    assert "hivm.hir.vexp" in listing.lines[line]
    assert run.locate(*listing.locations[line][0][:2]) == (run.source, 4)


def test_search_and_op_counts(compiled):
    run = compiled("bias_softmax")
    found = search_stages(run, "linalg.reduce", task=Task())
    assert run.stages[found.first].label == "convert-torch-to-hfusion"
    assert run.stages[found.vanishes].label == "convert-hfusion-to-hivm"
    assert search_stages(run, "linalg.red", True, task=Task()).first is None
    counts = count_ops(run, task=Task())
    assert counts["torch"][0] == run.source_text.count("= torch.")
    assert counts["torch"][-1] == 0
    assert counts["hivm"][-2] == run.text(-2).count(" hivm.hir.")


def test_runs_part_at_the_pass_that_reads_the_option(compiled):
    eight, four = compiled("swiglu"), compiled("swiglu", block_dim=4)
    assert align_runs(eight, eight, task=Task()).first_difference is None
    alignment = align_runs(eight, four, task=Task())
    first = alignment.pairs[alignment.first_difference]
    assert four.stages[first.right].label == "hfusion-auto-schedule"


def test_ascend950_is_compiled_once(compiled):
    run = compiled("column_sum", soc="Ascend950PR_9589")
    assert (run.status, run.reader) == ("stopped", "bishengir-opt-a5")
    assert 300 < len(run.stages) < 1200
    assert memory_plans(run, task=Task())[0].capacity == 253_952


def test_hivm_input(ascend):
    run = compile_text(HIVM)
    assert run.status == "stopped"
    assert "--enable-hfusion-compile" not in run.commands[-1].arguments
    assert memory_plans(run, task=Task())[0].required == 64


def test_named_op_input_with_locations_of_its_own(ascend):
    partials = []
    run = compile_text(NAMED_OP, task=Task(on_partial=partials.append))
    assert run.status == "stopped"
    assert partials[0].status == "running"
    assert partials[0].stages == run.stages[: len(partials[0].stages)]
    assert run.locate("model.py", 41) == (run.source.with_name("model.py"), 41)
    listing = make_listing(run.text(-2))
    became = listing.lines_from(run.source_map, run.source, 5)
    assert any("vexp" in listing.lines[line] for line in became)


def test_the_entry_is_the_function_that_nothing_calls():
    module = (
        "module {\n  ml_program.global private mutable @global_seed(dense<0>)\n"
        "  func.func @helper() {\n    return\n  }\n"
        "  func.func @main(%a: tensor<4x?xf32>) attributes {x} {\n"
        "    call @helper() : () -> ()\n    return\n  }\n}\n"
    )
    tagged = tag_entry(module)
    assert "{hacc.entry, hacc.function_kind = #hacc.function_kind<HOST>, x} {" in tagged
    assert "@helper() {" in tagged
    assert "global_seed" not in tagged


def test_iree(cases):
    run = compile_text("func.func @nothing() {\n  return\n}\n", pipeline="iree")
    assert (run.status, run.reader) == ("ok", "iree-opt")
    assert "vm.module" in run.text(-1)
    assert "CanonicalizerPass" in [time.title for time in run.pass_times]


def test_linalg_takes_torch_to_linalg_and_linalg_to_loops(cases):
    source = (cases / "kernels" / "matmul_bias_relu.mlir").read_text()
    linalg = compile_text(source, pipeline="linalg").text(-1)
    assert "linalg.matmul" in linalg
    assert "torch." not in linalg
    loops = compile_text(linalg, pipeline="linalg")
    assert loops.status == "ok"
    assert "scf.for" in loops.text(-1)


@pytest.mark.parametrize(
    "passes",
    ["--cse --symbol-dce", "cse, symbol-dce", "builtin.module(cse, symbol-dce)"],
)
def test_a_pipeline_from_settings(passes, cases):
    settings = Settings(pipelines={"mine": CustomPipeline("iree-opt", passes)})
    assert pipeline_names(settings)[-1] == "mine"
    run = compile_text(
        (cases / "two_functions.mlir").read_text(), settings, pipeline="mine"
    )
    assert [stage.pass_name for stage in run.stages] == [None, "cse", "symbol-dce"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("func.func @f() {\n  %0 = arith.nope\n}", {}, r"k\.mlir:2:8: custom op"),
        (" \n", {}, "is empty"),
        ("module {}", {"flags": ("--nope",)}, "Unknown command line argument '--nope'"),
        ("module {}", {"pipeline": "nope"}, "no pipeline nope; known: "),
    ],
)
def test_unusable_input(text, options, message, opscope_home):
    with pytest.raises(InputError, match=message):
        compile_text(text, **{"pipeline": "linalg", **options})
    assert not list(opscope_home.glob("cache/runs/*"))


def test_without_the_ascend_compiler_iree_is_the_default():
    settings = Settings(tools={"bishengir-compile": "/no/such/tool"})
    assert pipeline_names(settings) == ("iree", "linalg", "ascend")
    with pytest.raises(MissingToolError):
        compile_text(HIVM, settings, pipeline="ascend")


def test_dumps_are_removed_when_no_longer_needed(opscope_home):
    def folders():
        return set(opscope_home.glob("cache/runs/*"))

    run = compile_text("module {}", pipeline="linalg")
    assert folders() == {run.folder.path}
    del run
    gc.collect()
    assert not folders()

    copy = pickle.loads(pickle.dumps(compile_text("module {}", pipeline="linalg")))
    abandoned = copy.folder.path.with_name("abandoned")
    abandoned.mkdir()
    gc.collect()
    for folder in folders():
        os.utime(folder, (0, 0))
    task = Task(on_progress=lambda *_: task.cancel())
    with pytest.raises(Cancelled):
        compile_text("module {}", task=task, pipeline="iree")
    gc.collect()
    assert folders() == {copy.folder.path}
    assert "module" in copy.text(0)


def test_linalg_ops_that_only_the_ascend_tools_know(ascend, tmp_path):
    source = tmp_path / "add.mlir"
    source.write_text("""func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = linalg.add ins(%x, %x : tensor<4xf32>, tensor<4xf32>)
                      outs(%x : tensor<4xf32>) -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }""")
    options = CompileOptions(pipeline="linalg")
    run = load_run(source, options=options, settings=Settings(), task=Task())
    assert run.status == "ok"
    assert "scf.for" in run.text(-1)


@pytest.mark.parametrize(
    ("name", "op"), [("add_ln", "layer_norm"), ("row_absmax_scale", "amax")]
)
def test_torch_ops_that_the_compiler_lacks_are_decomposed(compiled, name, op):
    run = compiled(name)
    assert run.status == "stopped"
    assert f"on torch.aten.{op}," in run.notes[0]
    stage = next(s for s in run.stages if s.label == "torch-decompose-complex-ops")
    assert f"aten.{op}" in run.text_before(stage.index)
    sums = re.findall(r"aten\.sum.* -> .*,(\w+)>", run.text(stage.index))
    assert set(sums) <= {"f32"}  # as in PyTorch, also for float16
    assert bool(sums) == (op == "layer_norm")
    assert "decompose-complex" not in str(compiled("swiglu").stages)


def test_a_variance_is_decomposed_without_float64_and_gelu_stays_whole(ascend, cases):
    run = compile_text((cases / "pytorch" / "layer_norm_gelu.mlir").read_text())
    assert run.status == "stopped"
    assert "on torch.aten.var_mean.correction," in run.notes[0]
