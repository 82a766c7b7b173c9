"""Blocks in lockstep give what they give one at a time, bit for bit."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tests.simulate.conftest import stated_launch

from opscope.base import Settings, Task
from opscope.case import Case, CompileOptions, Launch
from opscope.devices.simulator import _stages
from opscope.golden import golden_of
from opscope.pipeline import compile_source
from opscope.simulate import Signature, _host, simulate
from opscope.sources import read_kernel

LOOP = Path(__file__).parents[2] / "benchmarks" / "kernels" / "long_loop.ttadapter"


@pytest.fixture
def gangs(monkeypatch):
    """The sizes of those that ran to their end."""
    sizes, spread = [], _host.spread_events
    monkeypatch.setattr(
        _host,
        "spread_events",
        lambda chip, teams: (sizes.append(len(teams)), spread(chip, teams)),
    )
    return sizes


def both_ways(path, launch, **options):
    """For every third stage and the last: in lockstep, and core by core."""
    tools = {"settings": Settings(), "task": Task()}
    case = Case(path, launch=launch, compile_options=CompileOptions(**options))
    kernel = read_kernel(case, **tools)
    inputs = golden_of(kernel, case.golden_options, **tools).inputs
    run = compile_source(kernel.text, path, kernel.options, **tools)
    stages = _stages.readable_stages(run)[0]
    stages = [*stages[::3], stages[-1]]
    base, signature = _stages.base_conditions(run, launch), None
    for stage, module in zip(
        stages, _stages.read_stages(run, stages, **tools), strict=True
    ):
        conditions = _stages.conditions_at(run, stage, module, base)
        signature, pair = signature or Signature.of(module, None), []
        for lockstep in (True, False):
            chosen = replace(conditions, lockstep=lockstep)
            result, signature = simulate(
                module, signature, inputs, chosen, provenance=True, task=Task()
            )
            pair.append(result)
        yield pair


def writers(provenance):
    return (
        provenance and np.array([str(s) for s in provenance.stores])[provenance.writers]
    )


def assert_same(pairs):
    for together, alone in pairs:
        assert together.hazards == alone.hazards
        for one, other in zip(together.outputs, alone.outputs, strict=True):
            assert one.tobytes() == other.tobytes()
        for one, other in zip(together.provenance, alone.provenance, strict=True):
            np.testing.assert_array_equal(writers(one), writers(other))


def test_a_loop(gangs):
    assert_same(both_ways(LOOP, Launch(grid=(5, 1, 1), scalars={4: 3})))
    assert set(gangs) == {5}


@pytest.mark.parametrize("name", ["masked_scale", "looped_dot", "attention"])
def test_triton_kernels(kernel, gangs, name):
    assert_same(both_ways(kernel(name), stated_launch(kernel(name))))
    assert gangs


@pytest.mark.parametrize("name", ["stable_softmax", "compare_mask", "transpose_add"])
def test_scheduled_kernels(kernel, gangs, name):
    assert_same(both_ways(kernel(name), Launch(), block_dim=8))
    assert gangs


@pytest.mark.parametrize("name", ["read_race", "same_bytes"])
def test_blocks_that_share_bytes_are_judged_one_at_a_time(name):
    path = Path(__file__).parent / "field" / f"{name}.ttadapter"
    pairs = list(both_ways(path, Launch(grid=(4, 1, 1))))
    assert_same(pairs)
    assert all(together.hazards or together.notes for together, _ in pairs)
