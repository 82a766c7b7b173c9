"""Recordings of the real compiler's stages, and of Triton scripts."""

import numpy as np
import pytest

from opscope.base import Settings, Task, resource_path
from opscope.case import Case
from opscope.check import check
from opscope.chip import sample_blocks
from opscope.tools.trace import Region, chain_of, trace_check, trace_launches

DOT = """import torch, torch_npu, triton, triton.language as tl
@triton.jit
def dot(a, b, c):
    i, j = tl.arange(0, 32)[:, None], tl.arange(0, 32)[None, :]
    total = tl.zeros((32, 32), tl.float32)
    for k in range(0, 64, 32):
        x, y = tl.load(a + i * 64 + k + j), tl.load(b + (k + i) * 32 + j)
        total = tl.dot(x, y, total)
    tl.store(c + i * 32 + j, total)
a, b = torch.randn(32, 64).half().npu(), torch.randn(64, 32).half().npu()
dot[(1,)](a, b, torch.empty(32, 32).npu())
"""


def checked(example, file, **choices):
    case = Case(resource_path("examples", example, file)).changed(**choices)
    return check(case, settings=Settings(), task=Task())


def test_a_compiled_kernel_is_replayed_and_followed_through_its_reduction():
    result = checked("rms_norm", "rms_norm.mlir")
    run, y = trace_check(result, task=Task()), result.outputs[0].actual
    (tensor,) = run.recording.outputs
    addresses = tensor.form.offsets()
    end = run.replay.read(tensor.memory, 0, addresses, y.dtype, 1 << 30)
    assert end.values.tobytes() == y.tobytes()

    at = np.ravel_multi_index((3, 5), y.shape)
    links = chain_of(run.replay, tensor.memory, addresses[at], y.dtype, task=Task())
    x, weight = result.golden.inputs
    inputs = {link.value for link in links if link.mark == "input"}
    assert {x[3, 5], weight[5]} <= inputs <= {*x[3].tolist(), weight[5].item()}
    assert max(link.among for link in links) > 1

    stages = (s for s in result.compiled.stages if s.pass_name == "hivm-plan-memory")
    early = trace_check(result, next(s.index for s in stages if s.changed), task=Task())
    assert (run.has_times, early.has_times) == (True, False)


def test_a_product_is_followed_to_its_own_row_and_column(tmp_path):
    (path := tmp_path / "dot.py").write_text(DOT)
    result = check(Case(path), settings=Settings(), task=Task())
    (run,) = trace_launches(result, task=Task())
    c = Region(*next(each for each in run.recording.tensors if each.name == "c"))
    place = c.memory, c.address(20 * 32 + 5), c.form.dtype
    links = chain_of(run.replay, *place, task=Task())
    inputs = {link.where for link in links if link.mark == "input"}
    depths = [k for k in range(64) if {f"a[20, {k}]", f"b[{k}, 5]"} <= inputs]
    assert ([k // 32 for k in depths], len(inputs)) == ([0, 1], 4)


def test_an_overrun_in_a_large_grid_is_in_the_sample():
    path = resource_path("examples", "triton_missing_mask", "gated_silu.py")
    text = path.read_text().replace("(4096, 5000)", "(204800, 204900)")
    result = checked("triton_missing_mask", path.name, unsaved={path: text})
    whole, overrun = trace_launches(result, task=Task())
    (estimate,) = whole.estimates
    assert (estimate.blocks, len(estimate.block_times)) == (200, 24)
    assert "A sample of 24 of the 200 blocks" in whole.limits[0]
    assert estimate.microseconds == pytest.approx(5 * estimate.block_times[0], 0.01)

    hazard = overrun.like(result.hazards[0])
    assert hazard.summary == result.hazards[0].summary
    (step,) = overrun.hazards[hazard]
    assert overrun.core_name(overrun.steps.core[step]) == "program 200"
    event, _, form = next(each for each in overrun.steps.accesses(step) if each[1])
    stop = overrun.recording.trace.events["address"][event] + form.span
    assert (stop, form.bounds[1]) == (4 * 201 * 1024, 4 * 204900)


@pytest.mark.parametrize("blocks", [1, 2, 23, 65, 100_000])
def test_a_sample_has_both_ends_and_what_is_asked_for(blocks):
    sample = sample_blocks(blocks, [blocks // 3])
    assert len(set(sample)) == len(sample) == min(blocks, 24)
    assert {0, blocks // 3, blocks - 1} <= set(sample) <= set(range(blocks))
