"""IR as Triton's adapter and the compiler really write it."""

from pathlib import Path

import numpy as np
import pytest

from opscope.base import UnsupportedError
from opscope.case import Launch
from opscope.testing import check

FIELD = Path(__file__).parent / "field"
X = np.random.default_rng(0).uniform(0.5, 1.5, 64).astype("f4")


@pytest.mark.parametrize(
    ("name", "programs", "expected"),
    [
        ("cumprod", 1, "np.cumprod(arg2)"),
        ("sort", 2, "np.sort(arg2.reshape(2, 32)).ravel()"),
        ("libdevice", 1, "np.tanh(arg2) + np.log1p(arg2) + arg2**arg2"),
    ],
)
def test_library_calls_give_numpys_values_at_every_stage(name, programs, expected):
    result = check(
        FIELD / f"{name}.ttadapter",
        inputs=[X],
        grid=(programs, 1, 1),
        expect={"arg3": expected},
        all_stages=True,
    )
    assert (result.verdict, result.values_checked) == ("pass", True), result.report()
    assert len(result.stages.ran) == len(result.stages.verdicts) - 1 > 20


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("triton_builtin", lambda a, c: np.cumsum(a.reshape(-1, 16), 1).ravel()),
        ("triton_assume", lambda a, b, c: a * b),
        ("pointer_table", lambda table, c, behind: np.exp(behind)),
    ],
)
def test_generated_inputs(name, expected):
    result = check(FIELD / f"{name}.ttadapter")
    arrays = [x for x in result.golden.inputs if x.ndim]
    (output,) = result.outputs
    assert (result.verdict, output.actual.size > 0) == ("pass", True)
    np.testing.assert_allclose(output.actual, expected(*arrays), 1e-5, 1e-5)


def test_an_address_from_another_machine_is_refused():
    with pytest.raises(UnsupportedError, match="0x7f00 is in no buffer"):
        check(FIELD / "pointer_table.ttadapter", inputs=[np.array([0x7F00])])


def test_two_arguments_share_a_buffer():
    result = check(FIELD / "alias.ttadapter", inputs=[X], tensors={"arg3": "arg2"})
    assert result.passed
    np.testing.assert_array_equal(result.outputs[-1].actual[:32], X[:32] + 1)


@pytest.mark.parametrize(
    ("name", "programs", "kind", "place"),
    [
        ("read_race", 2, "race", ("kernels.py", 45)),
        ("hazard_line", 4, "race", ("bug_race.py", 15)),
        ("data_mask", 2, "out-of-bounds", ("kernels.py", 26)),
    ],
)
def test_a_hazard_of_the_source_is_at_its_python_line(name, programs, kind, place):
    launch = {"scalars": {4: 50}, "buffers": {3: 50}} if name == "data_mask" else {}
    path = FIELD / f"{name}.ttadapter"
    result = check(path, grid=(programs, 1, 1), all_stages=True, **launch)
    first = result.hazards[0]
    assert (first.kind, first.site.path.name, first.site.line) == (kind, *place)
    assert {hazard.pass_name for hazard in result.hazards} == {None}


def test_programs_that_write_equal_bytes_get_a_note():
    result = check(FIELD / "same_bytes.ttadapter", grid=(2, 1, 1))
    assert (result.verdict, result.hazards) == ("pass", ())
    assert "but no value changes" in result.notes[-1]


@pytest.mark.parametrize(
    ("name", "kind", "remedy"),
    [
        ("double_set", "deadlock", None),
        ("no_s_to_v", "race", ("flag", "S", "V")),
        ("no_v_barrier", "race", ("barrier", "V", "V")),
    ],
)
def test_handwritten_flags_are_left_as_they_are(name, kind, remedy):
    (hazard,) = check(FIELD / f"{name}.mlir", all_stages=True).hazards
    assert (hazard.kind, hazard.remedy, hazard.pass_name) == (kind, remedy, None)


def test_a_grid_that_loops_over_the_cores(check_all):
    flags = ("--enable-auto-blockify-loop",)
    result = check_all(FIELD / "addf.ttadapter.mlir", Launch((100, 1, 1)), flags=flags)
    assert (result.verdict, result.outputs[0].actual.size) == ("pass", 6400)


def test_both_vector_cores_run_at_every_stage(check_all):
    result = check_all(FIELD / "subvec.ttadapter.mlir")
    assert (result.verdict, result.outputs[0].actual.size) == ("pass", 1024)


def test_an_unguarded_atomic_store_of_a_mixed_kernel_adds_twice(check_all):
    flags = ("--enable-auto-bind-sub-block=false",)
    (output,) = check_all(FIELD / "mixatomic.ttadapter.mlir", flags=flags).outputs
    np.testing.assert_allclose(output.actual, 2 * output.golden, 1e-5)


def test_a_dropped_result_is_no_fault(check_all):
    result = check_all(FIELD / "quantise.mlir")
    assert result.stages.passed
    assert result.compiled.failed_pass == "hivm-infer-mem-scope"


def test_the_halves_of_a_mixed_kernel_run_together():
    result = check(FIELD / "halves.npuir.mlir")
    a, b = (x.astype("f4") for x in result.golden.inputs[:2])
    wanted = np.abs(a.reshape(32, -1) @ b.reshape(-1, 32)).ravel()
    assert result.passed
    np.testing.assert_allclose(result.outputs[0].actual, wanted, 1e-3, 1e-3)
