import json
import shlex
import sys

import pytest
from tests.ascendc.kernels import announce, inspect, write

from opscope.ascendc import (
    BuildPlan,
    PlanOptions,
    check_super_kernel,
    expected_json,
    run_build,
    tiling_structs,
    write_compile_commands,
)
from opscope.base import Settings, Task
from opscope.socs import find_soc


def plan_of(report, **options):
    return BuildPlan(report.kernel, report.keyset, PlanOptions(**options))


def typed(name):
    return f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{name});\n{announce(7)}"


@pytest.mark.parametrize(
    ("kind", "soc", "steps", "core_type"),
    [
        ("AIV_ONLY", "910B1", {"dav-c220-vec": "demo_7"}, "VectorCore"),
        ("AIC_ONLY", "950PR_9599", {"dav-c310-cube": "demo_7"}, "AiCore"),
        ("MIX_AIV_1_0", "910B1", {"dav-c220-vec": "demo_7_mix_aiv"}, "MIX"),
        (
            "MIX_AIC_1_2",
            "910B1",
            {"dav-c220-cube": "demo_7_mix_aic", "dav-c220-vec": "demo_7_mix_aiv"},
            "MIX",
        ),
        ("AICORE", "310P3", {"dav-m200": "demo_7"}, "AiCore"),
    ],
)
def test_a_type_decides_cores_and_symbols(kernel, kind, soc, steps, core_type):
    plan = plan_of(kernel(typed(kind), soc=f"Ascend{soc}"))
    assert {step.core: step.symbols[0] for step in plan.steps()} == steps
    for step in plan.steps():
        wanted = {f"--cce-aicore-arch={step.core}", "-DTILING_KEY_VAR=7UL"}
        assert wanted <= set(step.arguments)
        assert ("-D__MIX_CORE_MACRO__=1" in step.arguments) == (len(steps) == 2)
    assert expected_json(plan, None)["coreType"] == core_type


@pytest.mark.parametrize(
    ("kind", "soc", "parameters"),
    [
        ("AIV_ONLY", "910B1", "x y workspace tiling"),
        ("MIX_AIC_1_1", "910B1", "ffts_addr x y workspace tiling"),
        ("MIX_AIC_1_1", "950PR_9599", "x y workspace tiling"),
        ("AICORE", "310P3", "x y workspace tiling overflowStatus"),
    ],
)
def test_the_wrappers_parameters(kernel, kind, soc, parameters):
    plan = plan_of(kernel(typed(kind), soc=f"Ascend{soc}"))
    assert plan.wrapper_parameters() == parameters.split()


@pytest.mark.parametrize(
    ("option", "added", "removed"),
    [
        ("oom", "-DASCENDC_OOM=1", None),
        ("sanitizer", "--cce-enable-sanitizer", "-DL2_CACHE_HINT"),
        ("ccache", "--cce-aicore-lang", "cce"),
        ("debug_info", "-g", None),
        ("static_shape", "-DCONST_TILING", None),
    ],
)
def test_a_debug_option_changes_the_command(kernel, option, added, removed):
    report = kernel(typed("AIV_ONLY"))
    (plain,) = plan_of(report).steps()
    (changed,) = plan_of(report, **{option: True}).steps()
    assert added in set(changed.arguments) - set(plain.arguments)
    assert not removed or removed in set(plain.arguments) - set(changed.arguments)


def test_the_link_strips_unless_debugging(kernel):
    report = kernel(typed("AIV_ONLY"))
    merge = "ld.lld -m aicorelinux -r -Ttext=0 -q -x a.o -static -o demo.o"
    assert plan_of(report).link_commands(["a.o"])[0] == merge.split()
    assert "-x" not in plan_of(report, debug_info=True).link_commands(["a.o"])[0]


def test_a_follower_is_a_symbol_in_its_leaders_object(cases):
    plan = plan_of(inspect(cases / "ascendc/07-key-group/kernel.cpp"))
    assert [step.key for step in plan.steps()] == [11, 11, 13]
    assert next(plan.steps()).symbols == ("demo_11_mix_aic", "demo_12_mix_aic")


def test_the_expected_json_has_sizes_and_per_key_types(row_scale):
    report = inspect(row_scale, variant=1)
    structs = tiling_structs(report.kernel, task=Task())
    fields = expected_json(plan_of(report), structs)
    assert (fields["opParaSize"], fields["taskRation"]) == (24 + 8, "tilingKey")
    assert fields["kernelList"][-1] == {
        "kernelName": "RowScale_200",
        "tilingKey": 200,
        "kernelType": "MIX_AIC",
        "taskRation": "0:1",
        "crossCoreSync": 1,
    }
    assert expected_json(plan_of(report, oom=True), structs)["opParaSize"] == 32 + 4 * 8


def test_custom_options_reach_the_keys_and_the_exported_commands(row_scale):
    cmake = "add_ops_compile_options(ALL OPTIONS -DEXTRA=77 --cce-auto-sync=off)"
    write(row_scale, {"op_kernel/CMakeLists.txt": cmake})
    entry = row_scale / "op_kernel/row_scale.cpp"
    entry.write_text(entry.read_text().replace("0x12C", "EXTRA"))
    target = row_scale / "compile_commands.json"
    plan = plan_of(inspect(row_scale, variant=0))
    assert write_compile_commands(plan, target, task=Task()) == 4
    first = json.loads(target.read_text())[0]
    assert first["file"] == str(entry)
    wanted = {str(entry), "-DTILING_KEY_VAR=77UL", "-DEXTRA=77", "-DDTYPE_X=half"}
    assert wanted <= set(first["arguments"])
    assert "--cce-auto-sync" not in first["arguments"]


def build(folder, script):
    report = inspect(folder, variant=0)
    command = shlex.join([sys.executable, "-c", script, "{soc}", "{folder}"])
    settings = Settings(build_command=command)
    return run_build(report.kernel, report.keyset.files, settings=settings, task=Task())


def test_compiler_errors_point_at_the_source_and_not_at_its_copy(row_scale):
    line = (
        "[ERROR] build_out/src/row_scale.cpp:17:9: \x1b[31merror: \x1b[0mno ScaleRows"
    )
    outcome = build(row_scale, f"print({line!r}); print({line!r}); exit(2)")
    (problem,) = outcome.problems
    assert not outcome.ok
    assert problem.path == row_scale / "op_kernel/row_scale.cpp"
    assert (problem.line, problem.column, problem.message) == (17, 9, "no ScaleRows")


def test_a_failed_build_without_diagnostics_says_its_last_words(row_scale):
    (problem,) = build(row_scale, "import sys; exit('|'.join(sys.argv[1:]))").problems
    assert problem.message.endswith(f"ascend910b|{row_scale}")


def super_kernel(text, backend="ge", soc="Ascend910B1"):
    names = ["Add_1_mix_aic", "Add_2"]
    return check_super_kernel(text, backend, find_soc(soc), "Add", names, task=Task())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func-align=48", "power of two"),
        ("func-align=1", "power of two"),
        ("split-mode=65", "1 to 64"),
        ("early-start=3", "0, 1 or 2"),
        ("profiling=1:profiling=0", "set twice"),
        ("profiling=", "lacks"),
        ("early_start=1", "not a super-kernel option"),
    ],
)
def test_a_bad_super_kernel_option_is_an_error(text, message):
    (problem,) = super_kernel(text).problems
    assert problem.severity == "error"
    assert message in problem.message


def test_dcci_lists_hold_types_for_ge_and_patterns_for_aclgraph():
    ge = super_kernel("func-align=0:dcci-disable-on-kernel=Add,Mul")
    assert ([match.matches for match in ge.dcci], ge.problems) == ([("Add",), ()], ())
    graph = super_kernel(
        "dcci_after_kernel_end=Add,.*_mix_.*,*d:profiling=1", "aclgraph"
    )
    assert [match.matches for match in graph.dcci] == [(), ("Add_1_mix_aic",), ()]
    assert [problem.severity for problem in graph.problems] == ["note", "error"]
    assert "no super kernels" in super_kernel("", soc="Ascend310P3").problems[0].message
