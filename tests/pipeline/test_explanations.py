"""Phases, and the names given to tiling data and buffers, against real compiles."""

import re
from pathlib import Path

import pytest

from opscope.base import Settings, Task
from opscope.case import CompileOptions
from opscope.pipeline import (
    Stage,
    compile_source,
    group_phases,
    memory_plans,
    tiling_facts,
)

ADAPTER = Path(__file__).parents[1] / "cases" / "triton" / "product_950.ttadapter"


def phases_by_pass(stages):
    phases = group_phases(stages)
    assert [n for phase in phases for n in phase.stages] == list(range(len(stages)))
    return {stages[n].label: phase.name for phase in phases for n in phase.stages}


@pytest.mark.parametrize("name", ["bias_softmax", "dynamic_axpy"])
def test_the_phases_of_an_ascend_compile(compiled, name):
    stages = compiled(name).stages
    expected = {
        "input": "Input",
        "convert-torch-to-hfusion": "Torch lowering",
        "hfusion-fuse-ops": "Fusion",
        "hfusion-auto-schedule": "Tiling",
        "hivm-split-mix-kernel": "Cube and vector",
        "one-shot-bufferize": "Bufferization",
        "hivm-plan-memory": "Memory and synchronisation",
        "convert-hivm-to-std": "Final lowering",
    }
    assert phases_by_pass(stages).items() >= expected.items()
    names = [phase.name for phase in group_phases(stages)]
    assert len(names) == len(set(names)) == 11


@pytest.mark.parametrize(
    ("passes", "phases"),
    [
        ("", []),
        ("mine cse", ["Passes"] * 2),
        ("cse one-shot-bufferize mine", ["Passes", "Bufferization", "Bufferization"]),
        ("iree-stream-conversion cse iree-vm-conversion", ["Stream", "Stream", "VM"]),
    ],
)
def test_an_unknown_pass_stays_in_the_phase_before_it(passes, phases):
    stages = [Stage(n, name, name, True) for n, name in enumerate(passes.split())]
    assert list(phases_by_pass(stages).values()) == phases


@pytest.mark.parametrize(
    ("name", "axes"),
    [
        ("bias_softmax", [(100, 4, False), (1000, 1008, True)]),
        ("column_sum", [(3001, 204, True), (77, 80, False)]),
        ("swiglu", [(65, 31, False), (513, 520, False)]),
        ("dynamic_axpy", [(None, None, False)] * 2),
    ],
)
def test_tiling_data_is_named(compiled, name, axes):
    run = compiled(name)
    kernel = tiling_facts(run, task=Task())[0]
    assert [(axis.extent, axis.tile, axis.reduced) for axis in kernel.axes] == axes
    values = {item.name: item.value for item in kernel.tiling_data}
    assert list(values)[:2] == ["tile[0]", "tile[1]"]
    scheduled = next(s for s in run.stages if s.label == "hfusion-auto-schedule")
    marks = re.findall(r"buffer_size_in_byte = (\d+)", run.text(scheduled.index))
    assert values["buffer_bytes"] == min(map(int, marks))


def test_the_buffers_that_overflow(compiled):
    (plan,) = memory_plans(compiled("select_clip"), task=Task())
    assert [b.value for b in plan.at_peak] == ["%x", "%1", "%2", "%3", ""]
    assert {b.dtype for b in plan.at_peak} == {"f32"}
    assert sum(b.total for b in plan.at_peak) == plan.required
    assert "buffer-count-tuning" in plan.advice()


def test_what_is_said_to_fit_does_fit(ascend):
    def compile_block(size):
        text = ADAPTER.read_text().replace("28672", str(size))
        options = CompileOptions(soc="Ascend910B1")
        return compile_source(text, ADAPTER, options, settings=Settings(), task=Task())

    (plan,) = memory_plans(compile_block(28672), task=Task())
    assert [b.type_text for b in plan.at_peak] == ["f32[28672]"] * 2
    assert "at most 85%" in plan.advice()
    assert compile_block(int(28672 * 0.85)).status == "stopped"
