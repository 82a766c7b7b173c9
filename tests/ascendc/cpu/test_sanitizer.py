"""Faults of a kernel, each at its line. The races are in tests/chip."""

import numpy as np
import pytest
from tests.ascendc.cpu.running import run_body

from opscope.base import UnsupportedError

X = np.arange(64, dtype="f")
SET_UP = (
    "TPipe pipe; TQue<TPosition::VECIN, 1> in; TBuf<> buf; "
    "pipe.InitBuffer(in, 1, 256); pipe.InitBuffer(buf, 256); "
    "auto b = buf.Get<float>(); "
    "auto a = in.AllocTensor<float>(); DataCopy(a, x, 64); in.EnQue(a); "
    "a = in.DeQue<float>();"
)
STORE = "PipeBarrier<PIPE_ALL>(); DataCopy(y, b, 64);"
FAULTS = {
    "DataCopy(b, x[8], 64);": "out-of-bounds",
    "DataCopy(y[8], a, 64);": "out-of-bounds",
    "Abs(b, a, 72);": "out-of-bounds",
    "b.SetValue(0, ((__gm__ float*)x_)[100]);": "out-of-bounds",
    "ReduceSum(b, a, a, 64); DataCopy(y, b, 8);": "race",
    "Abs(b[1], a, 8);": "misaligned",
    "TBuf<> more; pipe.InitBuffer(more, 200000);": "ub-overflow",
    "in.FreeTensor(a); Abs(b, a, 64);": "use-after-free",
    "in.AllocTensor<float>();": "deadlock",
    "in.DeQue<float>();": "deadlock",
    "Add(b, a, b, 64);": "uninitialized",
    "y.SetValue(0, b.GetValue(3));": "uninitialized",
}


def run(body, **choices):
    return run_body(f"{SET_UP}\n{body}\n{STORE}", {"x": X, "y": X}, **choices)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_at_its_line(fault):
    body = "\n".join(f"if (which == {n}) {{ {f} }}" for n, f in enumerate(FAULTS))
    which = list(FAULTS).index(fault)
    result = run(body, attributes={"which": str(which)})
    assert result.verdict == "fail"
    found = [(hazard.kind, hazard.site.line) for hazard in result.hazards]
    assert (FAULTS[fault], 3 + which) in found


def test_unwritten_lanes_that_reach_no_output_are_no_hazard():
    body = "Duplicate(b, 1.0f, 8); Abs(a, b, 64); Brcb(b, a, 1, {1, 8});"
    result = run(body, expect={"y": np.ones(64, "f")})
    assert (result.verdict, result.hazards) == ("pass", ())


def test_a_tensor_that_is_never_freed_is_a_note():
    (note,) = run("Abs(b, a, 64);").run.notes
    assert (note.site.line, "never freed" in note.message) == (2, True)
    assert run("Abs(b, a, 64); in.FreeTensor(a);").run.notes == ()


def test_auto_sync_orders_only_what_the_compiler_would():
    body = "Abs(a, a, 64); Abs(b, a, 64);"
    assert run(body).passed
    assert [hazard.kind for hazard in run(body, auto_sync="off").hazards] == ["race"]


def test_an_endless_loop_is_a_finding_at_its_line():
    body = "Abs(b, a, 64);\nwhile (which) a.GetValue(0);"
    assert run(body).passed  # which also builds it, within the usual limit
    result = run(body, attributes={"which": "1"}, timeout=1)
    assert [(h.kind, h.site.line) for h in result.hazards] == [("deadlock", 4)]


def test_a_crash_is_a_finding_at_its_line():
    result = run("*(volatile int*)8 = 1;")
    assert (result.verdict, result.failure.line) == ("fail", 3)


def test_cores_that_poll_memory_finish_but_do_not_pass():
    body = (
        "if (GetBlockIdx()) y.SetValue(0, -1);\n"
        "else { while (y.GetValue(0) != -1) {} y.SetValue(32, -2); }"
    )
    want = np.where(X == 0, -1, np.where(X == 32, -2, X)).astype("f")
    result = run_body(body, {"y": X}, {"y": want}, block_dim=2)
    assert (result.verdict, result.outputs_passed) == ("inconclusive", True)
    assert "polling memory (k.cpp:3)" in result.reason


def test_a_table_in_the_kernels_own_constants_can_be_copied_in():
    body = (
        "static const __gm__ float table[64] = {7}; GlobalTensor<float> t; "
        "t.SetGlobalBuffer((__gm__ float*)table); DataCopy(b, t, 64);"
    )
    assert run(body, expect={"y": 7 * (X == 0).astype("f")}).passed


def test_a_kernel_that_stores_nothing_does_not_pass():
    assert run_body("x.GetValue(0);", {"x": X}).verdict == "inconclusive"


def test_printf_and_dump_tensor_are_kept():
    body = 'printf("core %d: %f", GetBlockIdx(), 1.5f); Abs(b, a, 64);'
    printed = run(f"{body} DumpTensor(b, 7, 8);").run.printed
    assert "core 0: 1.5" in printed
    assert "[0, 1, 2, 3, 4, 5, 6, 7]" in printed


def test_a_call_that_we_lack_is_named_with_its_line():
    with pytest.raises(UnsupportedError, match=r"does not have.* BatchNorm") as caught:
        run("BatchNorm(b, a, 64);")
    assert caught.value.line == 3


def test_the_users_own_compile_errors_are_problems():
    result = run("Abs(b, a, lenght);\nint n = ;")
    assert result.verdict == "fail"
    assert [problem.line for problem in result.problems] == [3, 4]
    assert "lenght" in result.problems[0].message


@pytest.mark.parametrize(
    ("shift", "kinds"), [("Left", []), ("Right", ["uninitialized"])]
)
def test_a_shift_moves_only_the_junk_bits_of_a_word(shift, kinds):
    body = (
        "auto words = b.ReinterpretCast<uint32_t>(); "
        "auto bytes = b.ReinterpretCast<uint8_t>(); "
        f"bytes.SetValue(0, 5); Shift{shift}(words, words, 1u, 1); "
        "uint8_t low = bytes.GetValue(0); Adds(b, a, float(low), 64);"
    )
    assert [hazard.kind for hazard in run(body).hazards] == kinds


@pytest.mark.parametrize(
    ("use", "kinds"),
    [
        ("a.SetValue(9, b.GetValue(3)); Duplicate(b, 1.0f, 64);", []),
        ("a.SetValue(9, b.GetValue(3)); Abs(b, a, 64);", ["uninitialized"]),
        ("float junk = b.GetValue(3); Adds(b, a, junk, 64);", ["uninitialized"]),
    ],
)
def test_junk_that_a_scalar_only_copies_is_blamed_where_it_is_used(use, kinds):
    assert [hazard.kind for hazard in run(use).hazards] == kinds
