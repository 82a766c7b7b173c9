"""Recordings of Ascend C, held against the check's outputs and against NumPy."""

import json

import numpy as np
import pytest
from tests.ascendc.cpu.running import checked, example, line_with, run_body

from opscope.base import Task
from opscope.case import choice_from
from opscope.chip import PIPES
from opscope.tools.trace import UNWRITTEN, Region, chain_of, trace_check
from opscope.ui.model import example_named

CALL = {
    "tensors": {"x": "float32[8,32768]"},
    "attributes": {"scale": "1.5", "shift": "-0.25"},
}
X = np.arange(256, dtype="f")
BODY = """TPipe pipe; TBuf<> one, two; pipe.InitBuffer(one, 1024);
pipe.InitBuffer(two, 1024); auto a = one.Get<float>(), b = two.Get<float>();
DataCopy(a, x, 256); SetFlag<HardEvent::MTE2_V>(0); WaitFlag<HardEvent::MTE2_V>(0);
if (which == 0) { uint64_t mask[2] = {0x0f0f, 0}; Abs(b, a, mask, 2, {1, 1, 8, 16}); }
if (which == 1) { Exp(b, a, 256);
  Sub(b, b, b, 256);
  ReduceSum(b, b, a, 256); }
if (which == 2) { WaitFlag<HardEvent::MTE3_V>(1); SetFlag<HardEvent::V_MTE3>(1);
  WaitFlag<HardEvent::V_MTE3>(1); SetFlag<HardEvent::MTE3_V>(1); Abs(b, a, 256); }
if (which == 3) { DataCopy(b[128], x, 128);
  PipeBarrier<PIPE_ALL>();
  for (int i = 0; i < 8; ++i) Div(b, a, a, 128);
  PipeBarrier<PIPE_ALL>(); }
if (which == 4) for (int i = 0; i < 700000; ++i) b.SetValue(0, a.GetValue(0));
SetFlag<HardEvent::V_MTE3>(2); WaitFlag<HardEvent::V_MTE3>(2); DataCopy(y, b, 256);"""


def traced(result):
    return trace_check(result, task=Task())


def body(which):
    return traced(run_body(BODY, {"x": X, "y": X}, attributes={"which": str(which)}))


def chain(run, element, name="y_"):
    (tensor,) = (each for each in run.recording.tensors if each.name == name)
    place = tensor.memory, 4 * element, np.dtype("f")
    return chain_of(run.replay, *place, task=Task())


def named(run, op):
    return [step for step in range(len(run.steps)) if run.steps.op(step) == op]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return example("scale_shift", tmp_path_factory.mktemp("operator"))


@pytest.fixture(scope="module")
def result(folder):
    return checked(folder, cores=2, **CALL)


def test_memory_can_be_seen_at_any_step(result):
    run, x = traced(result), result.golden.inputs[0].ravel()
    y = run.replay.regions(0)[-1]
    end = run.replay.region(y, len(run.steps) - 1, 0, x.size)
    assert end.values.tobytes() == result.outputs[0].actual.tobytes()
    assert (run.replay.region(y, 0, 0, x.size).writers == UNWRITTEN).all()

    third = [step for step in named(run, "Muls") if run.steps.is_access[step]][2]
    tile = int(run.recording.facts["tileLength"])
    buffers = [each for each in run.replay.regions(third) if each.queue]
    assert [each.queue.state for each in buffers] == ["held", "free", "held", "free"]
    held = run.replay.region(buffers[2], third, 0, tile)
    assert (held.values == x[2 * tile : 3 * tile] * np.float32(1.5)).all()
    before = run.steps.after(third, "loop turn", -1)
    earlier = run.replay.region(buffers[2], before, 0, tile).values
    assert (earlier == end.values[:tile]).all()
    assert run.steps.op(run.replay.next_write(buffers[2], 5, third, 1)) == "Adds"
    assert run.replay.next_write(y, 5, third, -1) == named(run, "DataCopyPad")[1]


def test_an_element_is_followed_back_to_its_input(result):
    run, x = traced(result), result.golden.inputs[0].ravel()[200_001]
    links = chain(run, 200_001, "y")
    ops = [link.step is not None and run.steps.op(link.step) for link in links]
    assert ops == ["DataCopyPad", "Adds", "Muls", "DataCopyPad", False]
    scaled = x * np.float32(1.5)
    assert [link.value for link in links] == [*[scaled - 0.25] * 2, scaled, x, x]
    assert (links[-1].where, links[-1].mark) == ("x[6, 3393]", "input")


def test_one_buffer_loses_the_overlap(result, folder):
    kernel = folder / "op_kernel/scale_shift.cpp"
    text = kernel.read_text().replace("BUFFER_NUM = 2", "BUFFER_NUM = 1")
    two = traced(result)
    one = traced(checked(folder, cores=2, unsaved={kernel: text}, **CALL))
    assert one.estimates[0].microseconds > 1.15 * two.estimates[0].microseconds
    (advice,) = (each for each in one.advice[1] if each.kind == "no-overlap")
    assert advice.site.line == line_with(kernel, "DataCopyPad(x,")
    assert "no-overlap" not in [each.kind for each in two.advice[1]]


def test_nothing_starts_before_its_flag_or_its_pipe_is_free(result):
    run = traced(result)
    steps, plan = run.steps, run.plan
    waits = np.flatnonzero(plan.cause >= 0)
    assert waits.size > 100
    assert (plan.start[waits] >= plan.end[plan.cause[waits]] - 1e-6).all()
    for lane in np.unique(lanes := steps.core * len(PIPES) + steps.pipe):
        assert (
            plan.start[lanes == lane][1:] >= plan.end[lanes == lane][:-1] - 1e-6
        ).all()


def test_masked_elements_stay_unwritten():
    run = body(0)
    (step,) = (s for s in named(run, "Abs") if run.steps.is_access[s])
    found = run.replay.region(run.replay.regions(step)[1], step, 0, 256)
    taken = [0, 1, 2, 3, 8, 9, 10, 11]
    written = np.flatnonzero(found.writers != UNWRITTEN)
    assert written.tolist() == [*taken, *(64 + at for at in taken)]
    assert found.values[written].tolist() == [*taken, *(128 + at for at in taken)]
    assert chain(run, 66)[-1].where == "x_[130]"
    assert chain(run, 4)[-1].mark == "unwritten"


def test_a_nan_is_followed_through_a_sum_to_the_overflow():
    run = body(1)
    marked = [link for link in chain(run, 0) if link.mark]
    assert [link.mark for link in marked] == ["NaN", "overflow", "input"]
    assert [run.steps.op(link.step) for link in marked[:2]] == ["Sub", "Exp"]
    assert marked[2].value == 89  # the first whose exponential float32 cannot hold


def test_a_deadlock_has_its_cycle_and_no_estimate():
    run = body(2)
    cycle = run.plan.cycle(min(run.plan.stuck))
    assert [PIPES[run.steps.pipe[step]] for step in cycle] == ["V", "MTE3"]
    assert run.plan.never[named(run, "DataCopy")].tolist() == [False, True]
    assert run.estimates[0].microseconds is None


def test_only_the_barrier_that_orders_nothing_is_needless():
    (advice,) = (each for each in body(3).advice[1] if each.kind == "barrier")
    assert advice.site.line == 12


def test_a_long_trace_is_cut_and_says_so():
    run = body(4)
    assert run.limits == ["The trace is cut after 1,048,576 events."]
    assert run.estimates[0].microseconds is None


def test_the_command_gives_figures_and_a_timeline(cli, folder, tmp_path):
    out = tmp_path / "t.json"
    given = "--tensor", "x=float32[64,4096]", "--attr", "scale=2", "--attr", "shift=1"
    done = cli("trace", folder, *given, "--perfetto", out, "--json")
    (launch,) = done.json["launches"]
    assert (done.exit_code, launch["kernel"]) == (0, "ScaleShift")
    assert launch["pipes"][launch["bound_by"]] == max(launch["pipes"].values()) <= 1
    events = json.loads(out.read_text())["traceEvents"]
    last = max(each["ts"] + each["dur"] for each in events if each["ph"] == "X")
    assert 0.5 * launch["estimated_us"] < last <= launch["estimated_us"]
    flows = [[each["id"] for each in events if each["ph"] == end] for end in "sf"]
    assert flows[0] == flows[1] != []


def test_a_product_is_followed_through_its_fractals(tmp_path):
    folder = example("matmul_relu", tmp_path)
    stored = example_named("matmul_relu").case.items()
    run = traced(checked(folder, **{k: choice_from(k, v) for k, v in stored}))
    y = Region(*run.recording.outputs[0])
    place = y.memory, y.address(66 * y.form.shape[1] + 121), y.form.dtype
    links = chain_of(run.replay, *place, task=Task())
    inputs = [link.where for link in links if link.mark == "input"]
    depths = [k for k in range(300) if {f"a[66, {k}]", f"b[{k}, 121]"} <= set(inputs)]
    assert len(inputs) == 2 * len(depths) > 2

    step = next(s for s in named(run, "Mmad") if run.steps.is_access[s])
    a, b, c = (
        run.replay.region(each, step, 0, each.form.size).values.reshape(each.shape)
        for each in run.replay.regions(step)[:3]
    )
    np.testing.assert_allclose(c, a.astype("f") @ b.astype("f"), atol=1e-4)
