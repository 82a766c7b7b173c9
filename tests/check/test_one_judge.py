"""One verdict for one kernel, whatever the flags; and no pass on nothing."""

from pathlib import Path

import numpy as np
import pytest
from tests.check.samples import settings_with

from opscope.base import Settings, has_tool, resource_path, save_settings
from opscope.golden import APPROXIMATIONS
from opscope.testing import check

HERE = Path(__file__).parent
SCALE = HERE.parent / "simulate" / "kernels" / "masked_scale.ttadapter.mlir"

pytestmark = pytest.mark.skipif(
    not has_tool("bishengir-compile", Settings()),
    reason="the Ascend compiler has no wheel for this platform",
)


@pytest.fixture
def write(tmp_path):
    def write(text, name="k.mlir"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "words"), [("gelu", "tanh approximation"), ("tanh", "from exp and log")]
)
def test_a_known_approximation_passes_and_is_named_whatever_the_flags(cli, name, words):
    plain, staged = (
        cli("check", HERE / f"{name}.mlir", "--json", *flags)
        for flags in ([], ["--all-stages"])
    )
    for result in (plain, staged):
        assert (result.exit_code, result.json["verdict"]) == (0, "pass")
        assert [output["passed"] for output in result.json["outputs"]] == [True]
        assert words in result.json["notes"][-1]
    assert plain.json["outputs"] == staged.json["outputs"]


def test_an_approximation_excuses_no_more_than_its_bound(tmp_path):
    right = check(HERE / "gelu.mlir").outputs[0].golden
    save_settings(settings_with(npu=f"cp {tmp_path}/y.npy output/"))
    for error, verdict in ((4e-4, "pass"), (2e-3, "fail")):
        np.save(tmp_path / "y.npy", right + np.float32(error) * (right > 1))
        assert check(HERE / "gelu.mlir", device="npu").verdict == verdict
    assert check(HERE / "gelu.mlir", rtol=1e-6, atol=1e-6).verdict == "fail"


def test_the_bound_of_a_substitute_holds():
    from math import erf

    (row,) = (row for row in APPROXIMATIONS["ascend"] if row.substitute)
    x = np.linspace(-12, 12, 48001)
    exact = x / 2 * (1 + np.vectorize(erf)(x / np.sqrt(2)))
    assert 0.9 * row.bound < np.abs(row.substitute(x) - exact).max() < row.bound


def test_more_stages_remove_no_finding():
    log = resource_path("examples", "planted_miscompile", "planted.log")
    plain, staged = check(log), check(log, all_stages=True)
    assert plain.verdict == staged.verdict == "fail"
    assert set(plain.findings) < set(staged.findings)
    assert not any(finding.verdict == "inconclusive" for finding in staged.findings)


def test_a_kernel_that_is_its_own_golden_says_so_until_it_gets_a_reference(cli, write):
    wrong = write(SCALE.read_text().replace("arith.mulf", "arith.subf"))
    own = cli("check", wrong)
    assert own.exit_code == 0
    assert own.stdout.startswith("CLEAN")
    assert "no hazard; values not checked" in own.stdout.splitlines()[0]
    assert "PASS" not in own.stdout
    for kernel, status in ((wrong, 1), (SCALE, 0)):
        result = cli("check", kernel, "--expect", "0=x * alpha", "--json")
        assert (result.exit_code, result.json["reference"]) == (status, "given")


def test_a_golden_script_for_a_kernel_on_raw_buffers(write):
    script = write(
        "import sys, numpy as np\n"
        "x, _, _, alpha = map(np.load, sys.argv[1:5])\n"
        "np.save(sys.argv[-1] + '/output_0.npy', x * alpha + 1)",
        "golden.py",
    )
    result = check(SCALE, golden_script=script)
    assert (result.verdict, result.values_checked) == ("fail", True)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--expect=z=x", "has no output 'z'; it has: out"),
        ("--expect=out=np.nope(x)", "has no attribute 'nope'"),
        ("--expect=out=x[:5]", "has shape [5]"),
        ("--expect=out=__import__('os').abort().npy", "No such file"),
        ("--expect=out", "is not NAME=WHAT"),
        ("--tensor=q=float32[4]", "has no input 'q'"),
        ("--tensor=x=float16[100]", "%x is [?] float32"),
        ("--tensor=x=n", "not buffers of one type"),
    ],
)
def test_a_reference_or_input_that_does_not_fit(cli, option, words):
    result = cli("check", SCALE, option)
    assert (result.exit_code, words in result.stderr) == (2, True), result.stderr


def test_inputs_by_name(write):
    kernel = write("""!t = !torch.vtensor<[?,?],f32>
    func.func @k(%x: !t, %y: !t) -> !t {
      %0 = torch.aten.mul.Tensor %x, %y : !t, !t -> !t
      return %0 : !t
    }""")
    y = np.full((3, 5), 2, np.float32)
    choices = {"tensors": {"x": "float32[3,5]", "%y": y}, "device": "iree"}
    assert check(kernel, expect={0: "2 * x"}, **choices).passed
    assert check(kernel, expect={0: "x + y"}, **choices).verdict == "fail"


def inconclusive(cli, *words):
    result = cli("check", *words, "--json")
    found = result.json
    assert (result.exit_code, found["verdict"]) == (2, "inconclusive")
    assert not found["passed"]
    return found["reason"]


@pytest.mark.parametrize("flags", [[], ["--all-stages"]])
def test_a_kernel_with_no_store(cli, write, flags):
    lines = SCALE.read_text().splitlines()
    text = "\n".join(line for line in lines if "materialize_in" not in line)
    assert "stores nothing in %out" in inconclusive(cli, write(text), *flags)


def test_a_mask_that_the_users_scalar_leaves_empty(cli):
    assert "stores nothing" in inconclusive(cli, SCALE, "--scalar", "4=0")


def test_a_golden_that_is_all_nan(cli, write, tmp_path):
    np.save(tmp_path / "x.npy", np.full((64, 256), np.nan, np.float32))
    words = HERE / "gelu.mlir", "--device", "iree", "--inputs", tmp_path / "x.npy"
    assert "NaN" in inconclusive(cli, *words)


@pytest.fixture
def clean_log():
    """The planted example, up to the pass that is wrong."""
    text = resource_path("examples", "planted_miscompile", "planted.log").read_text()
    return text[: text.rindex("// -----//", 0, text.index("(hivm-flatten-ops)"))]


@pytest.mark.parametrize("flags", [[], ["--all-stages"]])
def test_a_log_that_is_cut_short(cli, write, clean_log, flags):
    assert inconclusive(cli, write(clean_log[:-200], "cut.log"), *flags)


def test_stages_that_hide_the_end_of_the_pipeline(cli, write):
    source = (HERE / "tanh.mlir").read_text()
    opaque = source.replace("torch.aten.tanh", "torch.aten.bernoulli.x")
    dumps = [source, *(opaque.replace("1.0", f"{n}.0") for n in range(2, 5))]
    log = "".join(f"// -----// IR Dump After P (p) //----- //\n{d}\n" for d in dumps)
    reason = inconclusive(cli, write(log, "dumps.log"), "--all-stages")
    assert "the end of the pipeline was not simulated: 3 stages" in reason


@pytest.mark.public_files
def test_generated_tables_are_chosen_so_that_the_kernel_does_work(public_files):
    result = check(public_files / "field/pass-on-nothing/k.ttadapter")
    (output,) = result.outputs
    assert (result.verdict, output.actual.size) == ("pass", 64)
    np.testing.assert_allclose(output.actual, np.exp(result.golden.inputs[0]), 1e-6)


@pytest.mark.public_files
def test_a_hazard_in_the_source_is_named_and_the_run_goes_on(public_files):
    result = check(public_files / "field/zero-length-buffers/k.ttadapter")
    (hazard,) = result.hazards
    assert (hazard.kind, hazard.site.op) == ("out-of-bounds", "memref.load")
    assert (hazard.pass_name, result.outputs[0].actual.size) == (None, 32)
