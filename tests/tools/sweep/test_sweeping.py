import shlex
from xml.etree import ElementTree

import pytest
from tests.ascendc.cpu.running import example, line_with

from opscope.base import Settings, Task, resource_path
from opscope.case import Case
from opscope.tools.sweep import Sweep, sweep

ROW_RELU = resource_path("examples", "row_relu")
SCALE_SHIFT = resource_path("examples", "scale_shift")
SIZES = ("--tensor", "x=float32[m,n]", "--range", "m=1..64", "--range", "n=1..9000")
RELU = ("--expect", "y=np.maximum(x, 0)")


def again(cli, failure):
    return cli(*shlex.split(failure["command"])[1:], "--json")


def test_a_lost_remainder_is_shrunk_and_its_command_shows_it(cli, tmp_path):
    change = ("op_host/*.cpp", "DivUp(total, cores)", "total / cores")
    folder = example("scale_shift", tmp_path, change)
    junit, page = tmp_path / "sweep.xml", tmp_path / "sweep.html"
    result = cli(
        *("sweep", folder, *SIZES, "--expect", "y=x * scale + shift", "--runs", 6),
        *("--budget", 600, "--junit", junit, "--report", page, "--json"),
    )
    (failure,) = result.json["failures"]
    assert (result.exit_code, failure["kind"]) == (1, "mismatch")
    # The first size with two cores, whose shares of 2,048 leave one element over.
    assert (failure["sizes"], failure["shrunk"]) == ({"m": 1, "n": 4097}, True)
    assert failure["rule"].endswith("is 2, fails when m*n mod 16 is 1")
    assert again(cli, failure).json["outputs"][0]["mismatches"] == 1
    (failed,) = ElementTree.parse(junit).iter("failure")
    assert failure["command"] in failed.text
    assert 'class="cross"' in page.read_text()


def test_a_right_operator_passes_with_its_coverage_here_and_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    case = Case(SCALE_SHIFT).changed(
        tensors={"x": "float32[n]"}, expect={"y": "x * scale + shift"}
    )
    request = Sweep(case, {"n": "1..9000"}, 600, 90)
    result = sweep(request, settings=Settings(), task=Task())
    assert (result.verdict, result.reached, result.unreached) == (
        "pass",
        ["1", "2"],
        [],
    )
    assert {"float16", "40 cores", "scale=0.0", "special values"} <= {*result.tried}
    sizes = {trial.point.sizes[0] for trial in result.runs}
    assert {4095, 4096, 4097, 4104} <= sizes  # where the second core starts
    refusal = line_with(SCALE_SHIFT / "op_host/scale_shift.cpp", "GRAPH_FAILED")
    assert [span for file in result.files for span in file.unrun] == [
        (refusal, refusal)
    ]
    with distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        short, address = Sweep(case, request.ranges, 600, 25), cluster.scheduler_address
        remote = sweep(short, scheduler=address, settings=Settings(), task=Task())
        assert all(worker.state.executed_count for worker in cluster.workers.values())
    assert remote.trials == result.trials[:25]


def test_a_crash_and_a_hang_stop_nothing_else(cli, tmp_path):
    faults = (
        "if (plan.columns == 3) *(volatile int*)8 = 1;\n"
        "for (volatile int n = plan.columns; n == 5;) {}\n TPipe pipe;"
    )
    folder = example("row_relu", tmp_path, ("op_kernel/*.cpp", "TPipe pipe;", faults))
    found = cli(
        *("sweep", folder, "--range", "n=1..8", *RELU, "--cores", 1),
        *("--budget", 600, "--json"),
    ).json
    assert [(f["kind"], f["sizes"], f["rule"]) for f in found["failures"]] == [
        ("crash", {"n": 3}, "fails when n is 3"),
        ("deadlock", {"n": 5}, "fails when n is 5"),
    ]
    assert "--timeout" in found["failures"][1]["command"]
    assert found["keys"] == {"reached": ["1"], "unreached": ["2"]}
    kernel = folder / "op_kernel/row_relu.cpp"
    unbuilt = [
        line_with(kernel, "const uint32_t tail"),
        line_with(kernel, "- tail, tail"),
    ]
    assert found["coverage"][-1]["never_ran"] == [unbuilt]


def test_a_sweep_that_ran_nothing_is_inconclusive(cli):
    result = cli("sweep", ROW_RELU, "--range", "n=0", "--json")
    assert (result.exit_code, result.json["runs"]) == (2, 0)
    assert "tiling refuses x float32[0]" in result.json["reason"]
    assert result.json["keys"] == {"reached": [], "unreached": ["1", "2"]}


def test_cancel_keeps_what_was_found():
    task = Task(on_partial=lambda partial: partial.failures and task.cancel())
    case = Case(ROW_RELU).changed(tensors={"x": "float32[3,2*n+1]"})
    result = sweep(Sweep(case, budget=600), settings=Settings(), task=task)
    assert (result.ending, result.verdict) == ("cancelled", "fail")
    assert len(result.tilings) < 1000  # of 20,000 sizes
    assert result.failures[0].sizes["n"] % 1024 < 4
    assert result.files


def test_an_mlir_kernel_gets_its_dynamic_sizes_from_the_ranges(cli):
    kernel = resource_path("examples", "dynamic_axpy", "dynamic_axpy.mlir")
    wrong = "0=x + 2 * y + (x.shape[1] > 5)"
    found = cli(
        *("sweep", kernel, "--range", "rows=2", "--range", "n=1..9", "--expect", wrong),
        *("--pipeline", "linalg", "--device", "simulator", "--budget", 600, "--json"),
    ).json
    (failure,) = found["failures"]
    assert failure["rule"] == "fails when n is at least 6"
    assert "--dim 2 --dim 6" in failure["command"]


def test_a_triton_script_is_swept_through_its_function(cli, cases):
    source = f"{cases}/python/sized_row_sum.py:run"
    found = cli(
        "sweep", source, "--attr", "m=1", "--range", "n=2,384,385", "--json"
    ).json
    (failure,) = found["failures"]
    assert (failure["kind"], failure["sizes"]) == ("mismatch", {"n": 385})
    assert (found["runs"], found["refused"]) == (2, 1)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--range", "n=9..1"), "is empty"),
        (("--range", "n=1...9"), "is not a range"),
        (("--range", "n=1e3"), "is not a range"),
        (("--range", "1..9"), "is not a range"),
        (("--range", "n=1..2", "--range", "n=3"), "given twice"),
        (("--range", f"n=1..{10**15}"), "past the limit"),
        ((*SIZES, "--range", "k=1..2"), "nothing has the size k"),
        (("--tensor", "x=float32[n**9]"), "is not a size"),
        (("--tensor", "x=float32[exit()]"), "is not a size"),
        (("--tensor", "x=float33[n]"), "unknown dtype"),
        (("--tensor", "x=float32[1]"), "no size that can vary"),
        (("--budget", "nan"), "not a time"),
    ],
)
def test_a_request_that_cannot_be_used_says_why(cli, words, said):
    result = cli("sweep", ROW_RELU, *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr


def test_sizes_that_are_fixed_are_not_swept_in_vain(cli):
    kernel = resource_path("examples", "dynamic_axpy", "dynamic_axpy.mlir")
    result = cli("sweep", kernel, "--tensor", "x=float32[2,3]", "--range", "n=1..9")
    assert (result.exit_code, "the sizes of x are given" in result.stderr) == (2, True)


def test_a_static_kernel_has_nothing_to_sweep(cli, cases):
    result = cli("sweep", cases / "kernels/swiglu.mlir", "--range", "n=1..9")
    assert (result.exit_code, "no size that can vary" in result.stderr) == (2, True)
