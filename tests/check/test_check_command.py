import html
import re
import shlex

import numpy as np
import pytest
from tests.check.samples import (
    RIGHT,
    SECOND_UNWRITTEN,
    SWAP,
    on_third_run,
    settings_with,
)

from opscope.base import resource_path, save_settings
from opscope.tensors import dtype_named, round_to


@pytest.fixture
def kernel(tmp_path):
    path = tmp_path / "算子 <b>'swap.mlir"
    path.write_bytes(b"\xef\xbb\xbf" + SWAP.replace("\n", "\r\n").encode())
    return path


@pytest.fixture
def check_on(cli, kernel):
    def run(command, *options):
        save_settings(settings_with(npu=command))
        return cli("check", kernel, "--device", "npu", *options)

    return run


def test_iree_agrees_with_pytorch_on_the_users_inputs(cli, cases, tmp_path):
    kernel, data = (cases / "pytorch" / f"rope_f16.{end}" for end in ("mlir", "npz"))
    with np.load(data) as stored:
        inputs = [f"{data}:{name}" for name in sorted(stored) if "input" in name]
        expected = stored["output_0"]
    options = ("--device", "iree", "--out", tmp_path, "--json", "--inputs", *inputs)
    result = cli("check", kernel, *options)
    assert (result.exit_code, result.json["device"]) == (0, "iree")
    assert (result.json["stages"], result.json["first_wrong_pass"]) == ([], None)
    for name in ("golden_0.npy", "actual_0.npy"):
        np.testing.assert_allclose(np.load(tmp_path / name), expected, 4e-3, 4e-3)


def test_a_failed_ascend_compile_is_a_finding_with_its_line(cli, cases):
    result = cli("check", cases / "kernels/matmul_bias_relu.mlir", "--json")
    assert (result.exit_code, result.json["device"]) == (1, "simulator")
    assert (result.json["outputs"], bool(result.json["failed_pass"])) == ([], True)
    assert re.search(r"matmul_bias_relu\.mlir:\d+", result.json["message"])


def test_each_output_is_judged_alone(check_on):
    result = check_on(SECOND_UNWRITTEN, "--json")
    assert result.exit_code == 1
    first, second = result.json["outputs"]
    assert (first["passed"], second["mismatches"]) == (True, 32)
    assert result.json["message"].startswith("Output 1: 32 of 32 elements mismatch")


@pytest.mark.parametrize(
    ("fault", "distinct", "words"),
    [
        (SECOND_UNWRITTEN, 2, "suspect a race"),
        ("echo aicore error; exit 7", 1, "aicore error"),
    ],
    ids=["wrong", "crashed"],
)
def test_one_bad_run_in_five_fails_the_check(
    check_on, tmp_path, fault, distinct, words
):
    result = check_on(on_third_run(fault, tmp_path / "runs"), "--repeat", 5, "--json")
    repeats = result.json["repeats"]
    assert (result.exit_code, repeats["failed_runs"]) == (1, [3])
    assert repeats["distinct_results"] == distinct
    assert words in result.json["message"]


def test_a_device_that_leaves_nothing_is_no_pass(check_on):
    result = check_on("true")
    assert result.exit_code == 2
    assert "device npu: the command left no .bin or .npy file" in result.stderr


def test_an_output_of_another_shape_fails_and_leaves_no_old_file(check_on, tmp_path):
    np.save(flat := tmp_path / "flat.npy", np.zeros(32, np.float32))
    np.save(old := tmp_path / "actual_0.npy", np.zeros(1))
    command = f"{RIGHT}; cp {shlex.quote(str(flat))} output/output_1.npy"
    result = check_on(command, "--out", tmp_path, "--json")
    assert (result.exit_code, old.exists()) == (1, False)
    assert "output 1 the shape [32], but the golden's is [4, 8]" in result.stdout


def test_the_command_in_a_report_gives_the_result_again(check_on, cli, tmp_path):
    np.save(given := tmp_path / "y $(1).npy", np.ones((4, 8), np.float32))
    options = ("--seed", 7, "--rtol", 0.25, "--repeat", 2, "--inputs", "-", given)
    first = check_on(
        SECOND_UNWRITTEN, "--json", "--report", tmp_path / "r.html", *options
    )
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;" in page
    assert "算子 <b>" not in page
    assert page.count("<img") == 6
    _, *words = shlex.split(html.unescape(re.search("<pre>(.*)</pre>", page)[1]))
    assert cli(*words, "--json").json == first.json


@pytest.mark.parametrize("device", ["iree", "simulator"])
def test_a_kernel_with_no_output_is_no_pass(cli, kernel, device):
    kernel.write_text("func.func @idle(%x: !torch.vtensor<[3],f32>) { return }")
    result = cli("check", kernel, "--device", device, "--pipeline", "linalg")
    assert (result.exit_code, "@idle has no output" in result.stderr) == (2, True)


def test_a_device_fault_is_placed_after_the_last_simulated_stage(check_on):
    result = check_on(SECOND_UNWRITTEN, "--all-stages", "--pipeline=linalg", "--json")
    assert (result.exit_code, result.json["first_wrong_pass"]) == (1, None)
    assert "match" in {stage["verdict"] for stage in result.json["stages"]}
    assert "The fault is after the last simulated stage" in result.json["findings"][-1]


@pytest.mark.parametrize(("narrow", "passed"), [("bf16", True), ("f8E5M2", False)])
def test_wider_intermediates_pass_unless_the_kernel_quantizes(
    cli, tmp_path, narrow, passed
):
    wide = "tensor<999xbf16>"
    square = f"%1 = arith.mulf %a, %a : {wide}"
    if narrow != "bf16":
        square = f"""%s = arith.mulf %a, %a : {wide}
        %0 = arith.truncf %s : {wide} to tensor<999x{narrow}>
        %1 = arith.extf %0 : tensor<999x{narrow}> to {wide}"""
    (tmp_path / "k.mlir").write_text(f"""func.func @f(%a: {wide}) -> {wide} {{
        {square}
        %2 = arith.subf %1, %a : {wide}
        return %2 : {wide}
    }}""")
    bf16 = dtype_named("bf16")
    a = round_to(np.linspace(0.5, 1.5, 999), bf16)
    a.tofile(tmp_path / "a.bin")
    round_to(a.astype("f8") ** 2 - a.astype("f8"), bf16).tofile(tmp_path / "z.bin")
    save_settings(settings_with(npu=f"cp {tmp_path}/z.bin output/"))
    words = (tmp_path / "k.mlir", "--device", "npu", "--inputs", tmp_path / "a.bin")
    result = cli("check", *words, "--repeat", "2")
    assert (result.exit_code == 0, "more precise" in result.stdout) == (passed, passed)
    assert cli("check", *words, "--standard", "exact").exit_code == 1


def test_saved_tensors_never_replace_an_input(check_on, tmp_path):
    check_on(RIGHT, "--out", tmp_path)
    files = {path: path.read_bytes() for path in tmp_path.glob("*.npy")}
    first, second = (tmp_path / f"input_{n}.npy" for n in (0, 1))
    assert check_on(RIGHT, "--out", tmp_path, "--inputs", first, second).exit_code == 0
    swapped = check_on(RIGHT, "--out", tmp_path, "--inputs", second, first)
    assert (swapped.exit_code, "is also an input" in swapped.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.npy")} == files


def test_a_report_shows_the_wrong_passs_diff_or_a_reproducer(cli, cases, tmp_path):
    log = resource_path("examples", "planted_miscompile", "planted.log")
    cli("check", log, "--all-stages", "--report", report := tmp_path / "r.html")
    assert re.search("What hivm-flatten-ops changed.*\n<pre>@@", report.read_text())
    cli("check", cases / "kernels/matmul_bias_relu.mlir", "--report", report)
    assert re.search(r"// \S*bishengir-\w+ reproducer.mlir", report.read_text())
