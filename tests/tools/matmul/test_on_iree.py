"""Generated functions through the real compiler, right and deliberately wrong."""

import dataclasses
import json
from xml.etree import ElementTree

import numpy as np
import pytest

from opscope.base import Settings, Task, find_tool, run_process
from opscope.devices import open_device
from opscope.reports import matmul_junit_case, write_junit
from opscope.sources import Kernel
from opscope.tensors import load_array
from opscope.tools.matmul import Suite, run_cases
from opscope.tools.matmul._run import _batches, _run_module
from opscope.tools.matmul._source import module_source


class Tampered:
    """IREE, given a source that was edited first."""

    def __init__(self, *edits):
        self.iree = open_device("iree", Settings())
        self.label = self.iree.label
        self.edits = edits

    def run(self, kernel, calls, *, task):
        text = kernel.text
        for old, new in self.edits:
            text = text.replace(old, new)
        return self.iree.run(dataclasses.replace(kernel, text=text), calls, task=task)


def failures_in_one_module(*suites):
    """One compile, where `run_cases` would take one per type pair."""
    cases = [case for suite in suites for case in suite.cases()]
    kernel = Kernel(module_source(cases))
    results = _run_module(cases, kernel, open_device("iree", Settings()), Task())
    assert len(results) == len(cases)
    return [
        (result.case.name, result.message) for result in results if not result.passed
    ]


def test_every_type_pair_passes():
    assert not failures_in_one_module(Suite(("all",), ("5x40x3+",)))


def test_dynamic_transposed_and_tiled_forms_pass():
    assert not failures_in_one_module(
        Suite(shapes=("6x3x13", "6x3x2"), dynamic=("n",), rhs="both"),
        Suite(shapes=("6x3x13±", "1x1x1"), dynamic=("all",), tilings=("ragged",)),
        Suite(("f4E2M1FN:f32",), ("3x70x2",), dynamic=("kn",)),
        Suite(shapes=("0x3x2",)),
    )


@pytest.mark.parametrize(
    ("types", "reduction"), [("f32:f32", "[0, 0, 7]"), ("mxf8E5M2:f32", "[0, 0, 1, 7]")]
)
def test_the_compiler_takes_the_tile_sizes(types, reduction):
    cases = Suite((types,), ("64x64x64",), tilings=("ragged",)).cases()
    outcome = run_process(
        [
            find_tool("iree-compile", Settings()),
            "-",
            "--iree-hal-target-device=local",
            "--iree-hal-local-target-device-backends=llvm-cpu",
            "--compile-to=executable-configurations",
        ],
        stdin=module_source(cases).encode(),
        task=Task(),
        timeout=200,
    )
    assert "compilation_info" not in outcome.stdout
    assert "distribution = [30, 20, 0" in outcome.stdout
    assert f"vector_reduction = {reduction}" in outcome.stdout


def test_deliberately_wrong_matmuls_fail_their_suite(tmp_path):
    cases = (
        *Suite(shapes=("4x4x4", "2x5x3+"), rhs="transposed").cases(),
        *Suite(shapes=("6x3x13",), dynamic=("kn",), rhs="transposed").cases(),
        *Suite(shapes=("3x3x3+",)).cases(),
    )
    device = Tampered(
        ("%zero = arith.constant 0.0", "%zero = arith.constant 1.0"),
        (  # N taken from K's axis
            "return %result : tensor<6x?xf32>",
            "%axis = arith.constant 1 : index\n"
            "%k = tensor.dim %rhs, %axis : tensor<?x?xf32>\n"
            "%cut = tensor.extract_slice %result[0, 0] [6, %k] [1, 1]"
            " : tensor<6x?xf32> to tensor<6x?xf32>\n"
            "return %cut : tensor<6x?xf32>",
        ),
        ("return %result : tensor<3x3xf32>", "return %acc : tensor<3x3xf32>"),
    )
    results = run_cases(cases, device, task=Task())
    assert [result.passed for result in results] == [False, True, False, False]
    assert "16 of 16 elements are wrong" in results[0].message
    assert results[2].message == "the result's shape is [6, 3], not [6, 13]"

    write_junit(tmp_path / "junit.xml", "matmul", map(matmul_junit_case, results))
    failed = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == [cases[i].name for i in (0, 2, 3)]


def test_one_case_that_cannot_compile_leaves_its_batch_standing():
    cases = Suite(shapes=("2x2x2", "3x3x3")).cases()
    device = Tampered(("return %result : tensor<2x2", "return %missing : tensor<2x2"))
    published = []
    bad, good = run_cases(cases, device, task=Task(on_partial=published.append))
    assert (bad.status, good.status) == ("cannot-compile", "passed")
    assert "undeclared SSA value" in bad.message
    assert good.compile_seconds > good.run_seconds > 0
    assert published == [bad, good]


def test_batches_are_bounded_and_keep_a_shared_function_together():
    suite = Suite(("f32:f32", "i8:i32"), ("around:8x8x8",), ("none", "all"))
    sizes = [len(batch) for batch in _batches(suite.cases())]
    assert sizes == [16, 12 + 28, 16, 12 + 28]
    huge = Suite(shapes=("around:3000x3000x3000",), dynamic=("all",)).cases()
    assert all(len(batch) == 1 for batch in _batches(huge))


def test_the_command_reports_a_refusal_with_the_compilers_reason(cli, tmp_path):
    junit = tmp_path / "out.xml"
    types = ("--types", "i8:i32", "--types", "f6E3M2FN:f32")
    result = cli("matmul", *types, "--shapes", "2x32x4", "--junit", junit, "--json")
    assert result.exit_code == 1
    assert result.json["passed"] is False
    good, refused = result.json["cases"]
    assert (good["name"], good["passed"]) == ("i8_i32_2x32x4", True)
    assert (refused["status"], refused["passed"]) == ("cannot-compile", False)
    assert refused["message"].startswith("IREE cannot compile this: ")
    assert (
        ElementTree.parse(junit).find(".//error").get("message") == refused["message"]
    )


def test_emitted_files_stand_alone(cli, tmp_path):
    folder = tmp_path / "用例 out"
    options = ("--shapes", "3x5x2+", "--transpose-rhs", "--dynamic", "m")
    types = ("--types", "f32:f32", "--types", "f8E5M2:f32")
    assert cli("matmul", *types, *options, "--emit", folder, "--no-run").exit_code == 0
    wide, narrow = json.loads((folder / "cases.json").read_text())["cases"]
    lhs, rhs, start = (np.load(folder / file["file"]) for file in wide["inputs"])
    assert np.array_equal(
        np.load(folder / wide["expected"]["file"]), start + lhs @ rhs.T
    )
    source = (folder / wide["kernel"]).read_text()
    assert f"@{wide['function']}(%lhs: tensor<?x5xf32>, %rhs: tensor<2x5xf32>" in source
    assert load_array(folder / narrow["inputs"][0]["file"]).dtype == "float8_e5m2"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("--types", "f32:banana"), "banana"),
        (("--shapes", "3x3"), "3x3"),
        (("--device", "nowhere"), "nowhere"),
        (("--suite", "missing.matmul.toml"), "missing.matmul.toml"),
        (("--transpose-rhs", "--rhs", "plain"), "contradicts"),
    ],
)
def test_the_command_refuses_bad_options(cli, args, cause):
    result = cli("matmul", *args)
    assert result.exit_code == 2
    assert cause in result.stderr
