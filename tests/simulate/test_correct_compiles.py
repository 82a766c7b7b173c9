"""The real compiler on varied kernels: every stage runs, and no pass is accused."""

from pathlib import Path

import pytest

OWN = sorted(p.name.partition(".")[0] for p in Path(__file__).parent.glob("kernels/*"))
CLASSIC = [
    "bias_softmax",
    "rms_norm",
    "swiglu",
    "column_sum",
    "dynamic_axpy",
    "dot_exp",
]


def assert_all_match(result):
    assert result.failure is None
    assert result.stages.passed, result.report()
    skipped = [v.label for v in result.stages.verdicts if v.verdict == "unsupported"]
    assert skipped == ["convert-hivm-to-std"]
    assert len(result.stages.ran) > 20


@pytest.mark.parametrize("name", CLASSIC + OWN)
def test_every_stage_matches(check_all, kernel, name):
    assert_all_match(check_all(kernel(name)))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("attention", {"flags": ("--enable-auto-multi-buffer=true",)}),
        ("long_sum", {"flags": ("--enable-auto-multi-buffer=true",), "block_dim": 2}),
        ("row_max", {"flags": ("--enable-hivm-graph-sync-solver=false",)}),
        ("middle_sum", {"flags": ("--enable-hivm-inject-barrier-all-sync",)}),
        ("rope", {"soc": "Ascend910_9391", "block_dim": 40}),
    ],
)
def test_other_options(check_all, kernel, name, options):
    assert_all_match(check_all(kernel(name), **options))


def test_a_decomposed_tanh_is_drift_although_beyond_the_standard(check_all, kernel):
    result = check_all(kernel("tanh_small"))
    first = next(v for v in result.stages.verdicts if v.drift > 1e-8)
    assert (first.label, first.verdict) == ("hfusion-normalize-ops", "match")
    assert result.outputs[0].comparison.max_ulp_error > 1000
    assert "from exp and log" in result.notes[-1]
    assert result.passed


def test_a_real_miscompile_cube_and_vector_are_never_synchronised(check_all):
    result = check_all(Path(__file__).parent / "unsynchronised_matmul.mlir")
    assert "sync_block" not in result.compiled.text(result.stages.last.stage)
    assert result.stages.first_wrong.label == "hivm-split-mix-kernel"
    assert result.hazards[0].kind == "race"


def test_stages_before_a_failed_pass_are_checked(check_all, kernel):
    result = check_all(kernel("select_clip"))
    assert result.compiled.failed_pass == "hivm-plan-memory"
    assert result.stages.passed
    assert not result.passed


def test_a_real_miscompile_a_padded_tile_outgrows_its_buffer(check_all):
    result = check_all(Path(__file__).parent / "overrunning_arg_max.mlir")
    assert result.stages.first_wrong.label == "hivm-set-buffer-size"
    assert result.hazards[0].addresses == "UB buffer bytes 0..28771"
    assert "memref<21504xi8" in result.compiled.text(result.hazards[0].stage)


def test_the_compilers_gelu_approximation_is_drift_and_is_named(check_text):
    result = check_text("""
    !t = !torch.vtensor<[37,200],f32>
    func.func @k(%x: !t) -> !t {
      %exact = torch.constant.str "none"
      %0 = torch.aten.gelu %x, %exact : !t, !torch.str -> !t
      return %0 : !t
    }""")
    assert_all_match(result)
    found = result.outputs[0].comparison
    assert 4e-4 < found.max_abs_error < 5e-4
    assert "tanh approximation" in found.report()


def test_an_argument_as_the_start_of_a_reduction_is_an_output(check_text):
    result = check_text("""
    func.func @k(%x: tensor<24x40xf32>, %out: tensor<24xf32>) -> tensor<24xf32> {
      %sum = linalg.reduce { arith.addf } ins(%x : tensor<24x40xf32>)
        outs(%out : tensor<24xf32>) dimensions = [1]
      return %sum : tensor<24xf32>
    }""")
    assert_all_match(result)
