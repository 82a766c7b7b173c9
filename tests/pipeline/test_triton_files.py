"""What triton-ascend leaves on disk: adapter IR, and the IR after synchronisation."""

import re
from pathlib import Path

import pytest
from tests.pipeline.kernels import HIVM

from opscope.base import InputError, Settings, Task
from opscope.case import CompileOptions
from opscope.mlir import ir, without_tool_output
from opscope.pipeline import (
    compile_source,
    is_dump,
    is_synchronised,
    load_run,
    make_listing,
    run_as_is,
    target_soc,
)

TRITON = Path(__file__).parents[1] / "cases" / "triton"
NPUIR = (TRITON / "product.npuir.mlir").read_text()
HALVES = (TRITON / "halves.npuir.mlir").read_text()
CLANG = """\
kernel.ll:3:1: warning: unused [-Wunused]
    3 | define void @f() {
      | ^
ld.lld: warning: entry not found
[WARNING] slow
"""


def load(path, **options):
    return load_run(path, CompileOptions(**options), settings=Settings(), task=Task())


def parse(text):
    return ir.parse(text, settings=Settings(), task=Task())


@pytest.mark.parametrize(
    "text",
    [
        NPUIR,
        NPUIR.partition("\n")[2],
        NPUIR.partition("\n")[2].partition("warning")[0],
        "UB size = 16384 bits\n" + CLANG + NPUIR + CLANG,
        NPUIR + NPUIR,
        "\ufeff" + NPUIR.replace("\n", "\r\n"),
    ],
    ids=["saved", "no header", "bare", "chatty", "retried", "windows"],
)
def test_npuir_is_one_stage_with_the_files_lines(text, ascend, tmp_path):
    path = tmp_path / "kernel.npuir.mlir"
    path.write_bytes(text.encode())
    assert not is_dump(path)
    run = load(path)
    assert (run.status, run.ending, run.synchronised) == ("ok", "", True)
    assert [stage.pass_name for stage in run.stages] == [None]
    (vmul,) = (
        op for op in parse(run.text(0)).entry().walk() if op.name == "hivm.hir.vmul"
    )
    line = text.count("\n", 0, text.rindex("hivm.hir.vmul")) + 1
    assert run.locate(None, vmul.location.line) == (path, line)


@pytest.mark.parametrize("name", ["kernel.npuir.mlir", "kernel.log"])
def test_the_halves_of_a_kernel_are_one_module(name, ascend, tmp_path):
    (tmp_path / name).write_text(HALVES)
    run = load(tmp_path / name)
    assert (len(run.stages), run.ending) == (1, "")
    assert set(parse(run.text(0)).functions) == {"dot_abs_mix_aic", "dot_abs_mix_aiv"}


@pytest.mark.parametrize("name", ["kernel.npuir.mlir", "kernel.log"])
def test_one_half_alone_is_cut(name, ascend, tmp_path):
    (tmp_path / name).write_text(HALVES[: HALVES.rindex("// -----//")])
    run = load(tmp_path / name)
    assert run.ending == "cut"
    assert "dot_abs_mix_aiv" in run.message
    (tmp_path / name).write_text(HALVES[:-1000])
    assert load(tmp_path / name).ending == "cut"


def test_only_a_tools_messages_are_passed_over():
    source = 'func.func @f() {\ncf.assert %x, "a: error: b"\nNonsense\n}\n'
    assert without_tool_output(source) == source
    assert without_tool_output(CLANG) == CLANG


def test_ir_is_synchronised_from_the_solver_on(compiled):
    run = compiled("dot_exp.ttadapter")
    *_, last = (
        s for s in run.stages if s.label == "hivm-graph-sync-solver" and s.changed
    )
    changed = [stage.index for stage in run.stages if stage.changed][:-1]
    assert [n for n in changed if is_synchronised(run.text(n))] == [
        n for n in changed if n >= last.index
    ]
    plain = run_as_is(HIVM, Path("k.mlir"), CompileOptions())
    assert (plain.text(0), plain.as_is, plain.synchronised) == (HIVM, True, False)


def test_the_files_target_is_compiled_for_unless_one_is_chosen(ascend):
    path = TRITON / "product_950.ttadapter"
    run = load(path)
    assert (run.status, run.options.soc) == ("stopped", "Ascend950PR_9579")
    assert load(path, soc="Ascend910B1").failed_pass == "hivm-plan-memory"


def test_a_target_in_a_comment_or_unknown():
    attribute = 'module attributes {hacc.target = #hacc.target<"Ascend910B4">}'
    assert target_soc(attribute, CompileOptions()).name == "Ascend910B4"
    assert target_soc(f"// {attribute}", CompileOptions()).name == "Ascend910B1"
    with pytest.raises(InputError, match=r"k\.mlir:2: .*unknown SoC 'X'.*--soc"):
        target_soc(
            "\n" + attribute.replace("Ascend910B4", "X"),
            CompileOptions(),
            Path("k.mlir"),
        )


def test_adapter_ir_is_multi_buffered_as_triton_does_by_default(ascend):
    def flags(*given):
        run = load(TRITON / "looped_dot.ttadapter.mlir", flags=given)
        return run.text(-2).count("hivm.hir.set_flag")

    assert (flags(), flags("--enable-auto-multi-buffer=false")) == (9, 7)


def test_locations_lead_to_the_users_python(ascend):
    run = load(TRITON / "square_sum.ttadapter")
    listing = make_listing(run.text(-2))
    (summed,) = (
        places
        for line, places in zip(listing.lines, listing.locations, strict=True)
        if "hivm.hir.vreduce" in line
    )
    # tl.sum is a call into Triton's own standard.py.
    assert run.locate(*summed[0][:2]) == (TRITON / "bug_race.py", 15)


def test_a_compile_error_is_at_the_python_line(ascend):
    path = TRITON / "square_sum.ttadapter"
    text = re.sub(r"\b16x32x", "4096x32x", path.read_text())
    text = text.replace("sizes: [16, 32]", "sizes: [4096, 32]")
    run = compile_source(text, path, settings=Settings(), task=Task())
    assert run.failed_pass == "hivm-plan-memory"
    assert (run.problems[0].path.name, run.problems[0].line) == ("bug_race.py", 10)
