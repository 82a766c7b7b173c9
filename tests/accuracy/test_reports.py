"""Public bug reports, imitated in NumPy. Each test names the report that it follows."""

import ml_dtypes
import numpy as np
import pytest

from opscope.accuracy import Context, compare
from opscope.base import Task
from opscope.case import Criteria


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def triage(golden, actual, criteria=Criteria(), **known):
    return compare(golden, actual, criteria, context=Context(**known), task=Task())


def first_two(*pair, **known):
    result = triage(*pair, **known)
    assert not result.passed
    return {cause.kind: cause.summary for cause in result.causes[:2]}


def test_dirty_k_padding(rng):
    """tile-ai/tilelang-ascend issue 1341: K = 200 is consumed as 208."""
    x, y = (
        rng.standard_normal(s).astype("f2").astype("f4")
        for s in ((64, 208), (208, 128))
    )
    x[:57, 200:] = 0
    golden, actual = (x[:, :200] @ y[:200]).astype("f2"), (x @ y).astype("f2")
    assert "last 7 of 64 rows" in first_two(golden, actual)["tail"]
    found = first_two(golden, actual, inputs=(x[:, :200], y[:200]))
    assert "dirty padding" in found["lost-terms"]


@pytest.mark.parametrize("head", [60, 100])
def test_a_partial_tile_runs_into_the_next_row(rng, head):
    """fla-org/flash-linear-attention issue 1251."""
    golden = rng.standard_normal((2, 63, head)).astype("f2")
    memory = np.zeros(golden.size + 16, "f2")
    for row in reversed(range(126)):
        padded = np.pad(golden.reshape(-1, head)[row], (0, -head % 16))
        memory[row * head :][: padded.size] = padded
    found = first_two(golden, memory[: golden.size].reshape(golden.shape))
    assert "rounded up to 32 bytes" in found["overrun"]


def test_short_rows_land_in_32_byte_slots(rng):
    """tile-ai/tilelang-ascend pull 1777: an (M, 1) column, broadcast along rows."""
    column = rng.standard_normal((64, 1)).astype("f4")
    loaded = np.pad(column, ((0, 0), (0, 7))).reshape(-1, 1)[:64]
    assert "pitch" in first_two(column, loaded)
    assert "pitch" in first_two(*(np.tile(x, 32) for x in (column, loaded)))


def test_spare_programs_all_take_block_0(rng):
    """flagos-ai/FlagGems issue 6446: an in-place log runs there many times."""
    golden = np.log(rng.uniform(0.1, 2, 41 * 1024)).astype("f4")
    actual = golden.copy()
    actual[:1024] = np.nan
    assert "0 to 1,023" in first_two(golden, actual)["core"]


def test_buffers_refilled_too_soon(rng):
    """tile-ai/tilelang-ascend issue 1660: runs differ."""
    golden = rng.standard_normal((64, 512)).astype("f2")
    first, second = golden.copy(), golden.copy()
    first[[7, 30, 31, 50]] += (0.2 * rng.standard_normal((4, 512))).astype("f2")
    second[[12, 50]] += (0.2 * rng.standard_normal((2, 512))).astype("f2")
    assert first_two(golden, first, second_run=second)["stale"].startswith("a race")
    repeated = triage(golden, first, second_run=first)
    assert "stale" not in [cause.kind for cause in repeated.causes]
    assert "a race is unlikely" in repeated.notes[0]


def test_a_row_pitch_of_the_whole_buffer(rng):
    """tile-ai/tilelang-ascend issue 1263: only row 0 lands where it should."""
    golden = rng.standard_normal((64, 128)).astype("f2")
    actual = np.zeros_like(golden)
    actual[0] = golden[0]
    assert "pitch" in first_two(golden, actual)


def test_a_transposed_view_loses_its_strides(rng):
    """hw-native-sys/pypto issue 1209."""
    x = rng.standard_normal((48, 16)).astype("f4")
    assert "passes once" in first_two(x.T, x.reshape(16, 48))["transpose"]


def test_a_golden_that_rounds_ties_up(rng):
    """hw-native-sys/pypto-lib pull 844: at the cast, before the error is amplified."""
    exact = rng.standard_normal(131072).astype("f2").astype("f4")
    by_hand = ((exact.view("u4") + 0x8000) >> 16).astype("u2").view(ml_dtypes.bfloat16)
    (cause,) = triage(by_hand, exact.astype(ml_dtypes.bfloat16)).causes
    assert (cause.kind, "tie" in cause.summary) == ("rounding", True)


def test_an_empty_group_is_skipped(rng):
    """tgale96/grouped_gemm issue 36: its gradient should be zero."""
    golden = rng.standard_normal((5, 32, 48)).astype(ml_dtypes.bfloat16)
    golden[3] = 0
    first, second = golden.copy(), golden.copy()
    for run in (first, second):
        run[3].view("u2")[:] = rng.integers(1 << 16, size=(32, 48))
    assert "unwritten" in first_two(golden, first)
    assert "unwritten" in first_two(golden, first, second_run=second)


def test_offsets_wrap(rng):
    """ROCm/triton issue 944, with 16 bits for its 32."""
    golden = rng.standard_normal(104_000).astype(ml_dtypes.bfloat16)
    actual = golden.copy()
    actual[1 << 16 :] = 0
    assert "2^16 elements" in first_two(golden, actual)["index-wrap"]


def test_split_k_partials_in_bfloat16(rng):
    """modular/modular issue 7165."""
    brain = ml_dtypes.bfloat16
    x, y = (rng.standard_normal((8, 64, 512)).astype(brain).astype("f4") for _ in "xy")
    partials = x @ y.swapaxes(1, 2)
    actual = np.add.accumulate(partials.astype(brain))[-1]
    assert "narrow-accumulator" in first_two(partials.sum(0).astype(brain), actual)


def test_a_sum_of_squares_overflows(rng):
    """xlite-dev/LeetCUDA pull 335: zeros, with no Inf or NaN in sight."""
    x = (10 * rng.standard_normal((32, 4096))).astype("f2")
    golden = x / np.sqrt(np.mean(x.astype("f4") ** 2, -1, keepdims=True))
    with np.errstate(over="ignore"):
        actual = x / np.sqrt(np.sum(x * x, -1, keepdims=True) / np.float16(4096))
    assert "dividing by infinity" in first_two(golden, actual)["overflow"]
    assert "sum of squares" in first_two(golden, actual, inputs=(x,))["overflow"]


def test_zeros_pass_a_loose_tolerance(rng):
    """ScalingIntelligence/KernelBench issue 165."""
    powers = np.exp(rng.random((2, 393216), "f4"))
    golden = powers / powers.sum(-1, keepdims=True)
    loose = triage(golden, golden, Criteria(rtol=1e-2, atol=1e-2))
    assert loose.warnings == ("an all-zero output would also pass (custom)",)
    assert not triage(golden, 0 * golden).passed


def test_a_constant_or_noise_passes_a_loose_tolerance(rng):
    """Xilinx/mlir-air issue 1427."""
    values = rng.uniform(0.5, 1, (256, 64))
    golden = (values.cumsum(0) / np.arange(1, 257)[:, None]).astype(ml_dtypes.bfloat16)
    for actual in (np.full(values.shape, 0.75), rng.uniform(0.5, 1, values.shape)):
        actual = actual.astype(golden.dtype)
        loose = triage(golden, actual, Criteria(rtol=0.2, atol=0.5))
        assert loose.passed
        assert "a constant output would also pass" in loose.warnings[0]
        assert not triage(golden, actual).passed


def test_a_constant_does_not_correlate(rng):
    """tenstorrent/tt-metal issue 24928."""
    golden = rng.standard_normal((32, 32)).astype("f4")
    result = triage(golden, np.ones_like(golden))
    assert abs(result.cosine) < 0.1
    assert result.causes[0].kind == "unwritten"
