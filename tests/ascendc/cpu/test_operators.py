"""Whole operators: host code, kernel and reference."""

import json
import subprocess

import numpy as np
import pytest
from tests.ascendc.cpu.running import checked, example, line_with
from tests.conftest import PUBLIC_FILES

from opscope.ascendc.cpu._compiler import SOURCES, toolkit_for
from opscope.base import Settings, Task, resource_path

SCALE_SHIFT = resource_path("examples", "scale_shift")
SOFTMAX = resource_path("examples", "row_softmax")
SEEDED = PUBLIC_FILES / "ascendc-run" / "scale_shift"
ATTRIBUTES = "--attr", "scale=1.5", "--attr", "shift=-0.25"


@pytest.mark.parametrize(
    ("spec", "key", "cores"),
    [("float32[37,1001]", 1, 10), ("float16[3,111,1025]", 2, 48), ("float16[7]", 2, 1)],
)
def test_a_right_operator_passes(cli, spec, key, cores):
    options = "--tensor", f"x={spec}", "--expect", "y=x*1.5-0.25", *ATTRIBUTES
    result = cli("check", SCALE_SHIFT, *options, "--json")
    found = result.json
    assert (result.exit_code, found["hazards"], found["values_checked"]) == (
        0,
        [],
        True,
    )
    assert (found["tiling"]["key"], found["tiling"]["block_dim"]) == (str(key), cores)


@pytest.mark.public_files
def test_each_seeded_fault_is_found_at_its_line(tmp_path):
    faults = [f for f in json.loads((SEEDED / "faults.json").read_text()) if f["patch"]]
    assert len(faults) == 10
    for number, fault in enumerate(faults):
        folder = example("scale_shift", tmp_path / str(number))
        patch = ["git", "apply", SEEDED / fault["patch"]]
        subprocess.run(patch, cwd=folder, check=True)
        (x,) = fault["inputs"]
        result = checked(
            folder,
            tensors={"x": f"{x['dtype']}{x['shape']}"},
            attributes={name: str(value) for name, value in fault["attrs"].items()},
            expect={"y": fault["numpy"]},
        )
        kinds = {h.kind for h in result.hazards} | {f.kind for f in result.findings}
        assert fault["kinds"][0] in kinds, fault["patch"]
        assert {h.kind for h in result.hazards} <= set(fault["kinds"]), fault["patch"]
        lines = {hazard.site.line for hazard in result.hazards}
        assert not fault["lines"] or lines & set(fault["lines"]), fault["patch"]


def test_a_race_with_right_values_fails_until_it_is_mended():
    kernel = SOFTMAX / "op_kernel" / "row_softmax.cpp"
    expect = {"y": "np.exp(x) / np.exp(x).sum(-1, keepdims=True)"}
    result = checked(SOFTMAX, expect=expect)
    (race,) = result.hazards
    assert (result.verdict, result.outputs_passed) == ("fail", True)
    assert race.site.line == line_with(kernel, "DataCopyPad(yGm")
    assert race.other.site.line == line_with(kernel, "Muls(y")
    mended = kernel.read_text().replace("VECIN, 2> outQueue", "VECOUT, 2> outQueue")
    assert checked(kernel, expect=expect, unsaved={kernel: mended}).passed


def test_a_wrong_element_leads_to_its_core_and_line(cli, tmp_path):
    change = "op_kernel/*.cpp", "shift = tiling.shift", "shift = GetBlockIdx() == 3"
    folder = example("scale_shift", tmp_path, change)
    line = line_with(folder / "op_kernel" / "scale_shift.cpp", "DataCopyPad(yGm")
    result = cli("check", folder, "--expect", "y=x")
    assert result.exit_code == 1
    assert f"written by DataCopyPad (core 3, scale_shift.cpp:{line})" in result.stdout


def test_a_direct_launch_says_that_nothing_wrote_its_tail(cli):
    tensors = [w for name in "xyz" for w in ("--tensor", f"{name}=float32[8,203]")]
    options = "--block-dim", 8, "--attr", "length=203", "--expect", "z=x+y"
    source = resource_path("examples", "direct_add", "direct_add.cpp")
    result = cli("check", source, *tensors, *options)
    assert result.exit_code == 1
    assert "Element [0, 200] of output 0 was written by nothing" in result.stdout
    assert "short-copy" in result.stdout


LAUNCHED = """
#ifdef ASCENDC_CPU_DEBUG
#include "not_here.h"
#endif
using namespace AscendC;
template <typename T, uint32_t N>
__global__ __vector__ void twice(__gm__ T* x, __gm__ T* z) {
    for (uint32_t i = N * block_idx; i < N * block_idx + N; i++) z[i] = x[i] * FACTOR;
}
int main() {
    constexpr uint32_t half = 8;
    constexpr uint32_t length = half + half;
    using Element = float;
    twice<Element, length * 2><<<2, 0, stream>>>(x, z);
}
"""
GENERATOR = """
import argparse, numpy as np
argparse.ArgumentParser().parse_args()
x = np.arange(64, dtype=np.float32)
x.tofile("input/input_x.bin")
(2 * x).tofile("output/golden.bin")
"""


@pytest.mark.parametrize(("factor", "status"), [(2, 0), (3, 1)])
def test_a_direct_launch_follows_its_file_and_its_gen_data(
    cli, tmp_path, factor, status
):
    (source := tmp_path / "twice.asc").write_text(LAUNCHED)
    (script := tmp_path / "gen_data.py").write_text(GENERATOR)
    options = "-D", f"FACTOR={factor}", "--golden-script", script
    result = cli("check", source, *options, "--json")
    assert (result.exit_code, result.json["values_checked"]) == (status, True)
    assert result.json["tiling"]["block_dim"] == 2
    other = cli("check", source, *options, "--tensor", "x=float16[64]")
    assert (other.exit_code, "makes x as float32[64]" in other.stderr) == (2, True)
    script.write_text(GOLDENS["script.py"])
    assert "name them with --expect" in cli("check", source, *options).stderr


@pytest.mark.parametrize(
    ("ending", "old", "new", "said"),
    [
        ("op_host/*.cpp", "context->SetBlockDim", "//", "is SetBlockDim missing?"),
        ("op_host/*.cpp", "raw->SetDataSize", "//", "SetDataSize missing?"),
        ("op_kernel/*.cpp", "inQueue.EnQue", "inQueue.Enque", "Enque"),
        ("op_kernel/*.cpp", "Muls(y", "Mulls(y", "Mulls"),
    ],
)
def test_a_slip_is_a_finding_with_its_cause(cli, tmp_path, ending, old, new, said):
    result = cli("check", example("scale_shift", tmp_path, (ending, old, new)))
    assert (result.exit_code, said in result.stdout) == (1, True)


def test_without_a_reference_the_values_are_not_called_right(cli):
    result = cli("check", SCALE_SHIFT)
    assert (result.exit_code, result.stdout.split()[0]) == (0, "CLEAN")
    assert "values not checked" in result.stdout


GOLDENS = {
    "gen_data.py": """
import numpy as np
x = np.linspace(-1, 1, 5000, dtype=np.float16).reshape(5, 1000)
x.tofile("./input/input_x.bin")
(x * FACTOR).tofile("./output/golden.bin")
""",
    "golden.py": """
__golden__ = {"kernel": {"scale_shift": "reference"}}
def reference(x, *, scale, shift, **others):
    return x * FACTOR + shift
""",
    "script.py": """
import sys, numpy as np
np.save(sys.argv[-1] + "/output_0.npy", np.load(sys.argv[1]) * FACTOR)
""",
}


@pytest.mark.parametrize("name", GOLDENS)
def test_each_kind_of_golden_script_decides(name, tmp_path):
    for factor, verdict in (("2", "pass"), ("3", "fail")):
        (script := tmp_path / name).write_text(GOLDENS[name].replace("FACTOR", factor))
        result = checked(SCALE_SHIFT, golden_script=script, attributes={"scale": "2"})
        assert (result.verdict, result.values_checked) == (verdict, True)


def test_tiling_names_its_fields_and_follows_the_chip(cli):
    spec = "--tensor", "x=float16[100000,100000]"  # which is never allocated
    found = cli("tiling", SCALE_SHIFT, *spec, *ATTRIBUTES, "--cores", 8, "--json").json
    assert (found["key"], found["block_dim"]) == ("2", 8)
    assert found["fields"]["coreLength"] == 10**10 // 8
    assert found["fields"]["shift"] == -0.25
    assert np.frombuffer(bytes.fromhex(found["data_hex"]), "<u8")[0] == 10**10
    assert found["outputs"] == [{"name": "y", "shape": [10**5] * 2, "dtype": "float16"}]


def test_a_refusal_has_the_operators_own_message_and_line(cli):
    result = cli("tiling", SOFTMAX, "--tensor", "x=float32[2,50000]", "--json")
    (problem,) = result.json["problems"]
    assert result.exit_code == 1
    assert "a row has 50000 elements" in problem["message"]
    assert problem["line"] == line_with(
        SOFTMAX / "op_host/row_softmax.cpp", "a row has"
    )


@pytest.mark.parametrize(
    ("option", "value", "said"),
    [
        ("--tensor", "x=int8[4]", "no column of the OpDef has x int8"),
        ("--tensor", "w=float32[4]", "'w' is none of its tensors: x, y"),
        ("--attr", "scale=big", "scale is of type float"),
        ("--attr", "factor=2", "has no attribute 'factor'"),
    ],
)
def test_bad_choices_are_explained(cli, option, value, said):
    result = cli("tiling", SCALE_SHIFT, option, value)
    assert (result.exit_code, said in result.stderr) == (2, True)


def test_a_crash_in_host_code_has_its_line(cli, tmp_path):
    change = "op_host/*.cpp", "GetInputDesc(0)", "GetInputDesc(5)"
    folder = example("scale_shift", tmp_path, change)
    (problem,) = cli("tiling", folder, "--json").json["problems"]
    assert problem["line"] == line_with(folder / "op_host/scale_shift.cpp", change[2])


def test_host_code_may_name_functions_for_other_chips(cli, tmp_path):
    declared = "namespace other { int Tile(int); struct Way { virtual int Go(); }; }\n"
    used = "if (total == 7) return other::Tile(other::Way().Go());\nconst bool isHalf"
    folder = example(
        "scale_shift",
        tmp_path,
        ("op_host/*.cpp", "namespace optiling {", declared + "namespace optiling {"),
        ("op_host/*.cpp", "const bool isHalf", used),
    )
    assert cli("tiling", folder).exit_code == 0
    reached = cli("tiling", folder, "--tensor", "x=float32[7]")
    assert (reached.exit_code, "neither its files" in reached.stderr) == (2, True)


def test_a_workspace_runs_an_operator_only_when_trusted(cli, tmp_path):
    example("scale_shift", tmp_path)
    workspace = tmp_path / "opscope.toml"
    workspace.write_text(
        'version = 1\n[[case]]\nname = "op"\nkernel = "scale_shift"\n'
        'attributes = { scale = "2" }\n'
    )
    refused = cli("run", workspace)
    assert (refused.exit_code, "not trusted" in refused.output) == (2, True)
    report = tmp_path / "report.html"
    assert cli("run", workspace, "--trust", "--report", report).exit_code == 0
    assert "scale=2" in report.read_text()


@pytest.mark.parametrize("side", ["host", "kernel"])
def test_the_runtime_compiles_without_a_warning(side):
    toolkit = toolkit_for(side, Settings(), Task())
    flags = "-Wall", "-Wextra", "-Werror", "-fsyntax-only"
    own = "-iquote", SOURCES / side / "runtime"
    units = [f"runtime{half}.cpp" for half in range(2)]
    if side == "kernel":
        own += "-iquote", SOURCES / side / "cube"
        units.append(toolkit.cube_runtime(Task()).with_suffix(".cpp"))
    outcome = toolkit.run([*flags, *own, *units], toolkit.folder, 300, Task())
    assert (outcome.ok, outcome.stderr) == (True, "")
