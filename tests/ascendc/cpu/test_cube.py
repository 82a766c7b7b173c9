"""The cube unit's instructions, against layouts and products that NumPy makes."""

import re

import ml_dtypes
import numpy as np
import pytest
from tests.ascendc.cpu.running import checked, example, line_with, run_body

from opscope.ascendc.cpu import MissingNameError

SET_UP = (
    "using T = typename decltype(a)::PrimType; "
    "using S = typename GetDstType<T>::Type; "
    "LocalTensor<T> a1(TPosition::A1, 0, 0), b1(TPosition::B1, 1 << 17, 0), "
    "a2(TPosition::A2, 0, 0), b2(TPosition::B2, 0, 0); "
    "LocalTensor<S> c(TPosition::CO1, 0, 0); "
    "auto then = [] { PipeBarrier<PIPE_ALL>(); };"
)


def whole(*shape, dtype="e", seed=0):
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(dtype)


def fractals(x, order, width=None):
    """`order` permutes bands, rows, runs and the elements of a run."""
    width = width or 32 // x.itemsize
    x = np.pad(x, [(0, -len(x) % 16), (0, -x.shape[1] % width)])
    return x.reshape(len(x) // 16, 16, -1, width).transpose(order).ravel()


def zz(x):
    return fractals(x, (0, 2, 1, 3))


def nz(x, width=None):
    return fractals(x, (2, 0, 1, 3), width)


def product(a, b):
    return (a.astype("d") @ b.astype("d")).astype("i" if a.itemsize == 1 else "f")


def run(body, expected, which=0, **tensors):
    tensors["y"] = np.zeros_like(expected)
    exact = {"rtol": 0, "atol": 0, "attributes": {"which": str(which)}}
    return run_body(
        f"{SET_UP}\n{body}", tensors, {"y": expected}, cores="__cube__", **exact
    )


def assert_right(result):
    assert (result.verdict, result.hazards) == ("pass", ())


def cases(*bodies):
    return "\n".join(f"if (which == {n}) {{ {b} }}" for n, b in enumerate(bodies))


@pytest.mark.parametrize("dtype", ["e", "f", ml_dtypes.bfloat16, "b"])
def test_mmad_takes_zz_and_zn_and_gives_nz(dtype):
    a, b = whole(30, 70, dtype=dtype), whole(70, 40, dtype=dtype)
    left, right = zz(a), nz(b.T)
    body = (
        f"LoadData(a2, a, {{0, {left.nbytes // 512}, 1}}); "
        f"LoadData(b2, b, {{0, {right.nbytes // 512}, 1}}); then(); "
        "Mmad(c, a2, b2, {30, 40, 70, 0, false, true}); then(); "
        "Fixpipe<S, S, CFG_NZ>(y, c, FixpipeParamsV220(48, 32, 32, 64, false));"
    )
    assert_right(run(body, nz(product(a, b), 16), a=left, b=right))


@pytest.mark.parametrize("dtype", ["e", "f", "b"])
def test_squares_are_transposed_on_the_way_to_l0b(dtype):
    size = 32 if dtype == "b" else 16
    a, b = whole(16, size, dtype=dtype), whole(size, size, dtype=dtype, seed=1)
    body = (
        f"LoadData(a2, a, LoadData2DParams{{0, {a.nbytes // 512}, 1}}); "
        f"DataCopy(b1, b, Nd2NzParams{{1, {size}, {size}, 0, {size}, {size}, 1, 0}}); "
        "then(); LoadDataWithTranspose(b2, b1, {0, 1, 1, 0, 0}); then(); "
        f"Mmad(c, a2, b2, {{16, {size}, {size}, 0, false, true}}); then(); "
        f"Fixpipe(y, c, FixpipeParamsV220({size}, 16, 16, {size}, false));"
    )
    assert_right(run(body, product(a, b), a=zz(a), b=b))


def test_a_convolution_is_unfolded_with_its_padding():
    image, weights = whole(6, 8, 16), whole(3, 3, 16, 16)
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)], constant_values=2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    expected = np.einsum("hwcij,ijcn->hwn", windows[:, ::2].astype("f"), weights)
    body = (
        "DataCopy(a1, a, 768); "
        "DataCopy(b1, b, Nd2NzParams{1, 144, 16, 0, 16, 144, 1, 0}); then(); "
        "uint8_t pads[] = {1, 1, 1, 1}, none[4] = {}; using P = LoadData3DParamsV2<T>; "
        "LoadData(a2, a1, P(pads, 6, 8, 16, 144, 24, 0, 0, 2, 1, 3, 3, 1, 1, 0, 0, 2));"
        "LoadData(b2, b1, P(none, 1, 144, 16, 16, 144, 0, 0, 1, 1, 1, 1, 1, 1, 0,0,0));"
        "then(); Mmad(c, a2, b2, {24, 16, 144, 0, false, true}); then(); "
        "Fixpipe(y, c, FixpipeParamsV220(16, 24, 32, 16, false));"
    )
    assert_right(run(body, expected.reshape(24, 16), a=image, b=weights))


def test_fixpipe_adds_a_bias_rectifies_and_quantises_each_column():
    a, b, bias = (
        whole(16, 32, dtype="b"),
        whole(32, 16, dtype="b"),
        whole(16, dtype="i"),
    )
    scales, offsets = np.linspace(0.25, 4, 16, dtype="f"), np.arange(-8, 8)
    words = scales.view("I") | (offsets % 512 << 37 | 1 << 46).astype("L")
    scaled = np.rint(np.maximum(product(a, b) + bias, 0) * scales)
    body = (
        "LocalTensor<S> d1(TPosition::C1, 0, 0), d2(TPosition::C2, 0, 0); "
        "LocalTensor<uint64_t> q1(TPosition::C1, 512, 0); "
        "LoadData(a2, a, LoadData2DParams{0, 1, 1}); DataCopy(d1, d, 16); "
        "LoadData(b2, b, LoadData2DParams{0, 1, 1}); DataCopy(q1, q, 16); then(); "
        "DataCopy(d2, d1, {1, 1, 0, 0}); then(); "
        "Mmad(c, a2, b2, d2, {16, 16, 32, 0, false, false}); then(); "
        "Fixpipe(y, c, q1, FixpipeParamsV220(16, 16, 16, 16, true, VREQ8));"
    )
    expected = np.clip(scaled + offsets, -128, 127).astype("b")
    tensors = {"a": zz(a), "b": nz(b.T), "d": bias, "q": words}
    assert_right(run(body, expected, **tensors))


MMAD = "Mmad(c, a2, b2, {{16, 16, 16, {}, false, true}});"
STORE = "Fixpipe(y, c, FixpipeParamsV220(16, 16, 16, 16, false, {}, 0, 1, 0, 0, {}));"
PLAIN = MMAD.format(0), STORE.format("NoQuant", 0)
MISUSES = {
    " ".join(PLAIN): "race",
    f"{MMAD.format(2)} {STORE.format('NoQuant', 3)}": "deadlock",
    f"{PLAIN[0]} then(); {STORE.format('F322F16', 0)}": "out-of-bounds",
    "Mmad(c, b2, a2, {16, 16, 16, 0, false, true});": "out-of-bounds",
    f"Mmad(c, a2, b2, {{16, 16, 32, 0, 0, 1}}); then(); {PLAIN[1]}": "uninitialized",
    "Mmad(c, a2[16], b2, {16, 16, 16, 0, false, true});": "misaligned",
    "TPipe p; TBuf<TPosition::A2> big; p.InitBuffer(big, 1 << 17);": "ub-overflow",
}


def misused(which):
    a = whole(16, 16)
    load = "LoadData({0}2, a, LoadData2DParams{{0, 1, 1}});".format
    right = f"{MMAD.format(3)} {STORE.format('NoQuant', 3)}"
    lacking = "SetLoadDataRepeat({0, 2, 0});"
    body = f"{load('a')} {load('b')} then();\n{cases(*MISUSES, right, lacking)}"
    return run(body, product(a, a.T), which, a=a)


@pytest.mark.parametrize("which", range(len(MISUSES)))
def test_a_misuse_is_found_at_its_line(which):
    found = [(hazard.kind, hazard.site.line) for hazard in misused(which).hazards]
    assert found[0] == (list(MISUSES.values())[which], 4 + which)


def test_a_flag_beyond_the_chips_sixteen_stops_the_run(tmp_path):
    folder = example("matmul_relu", tmp_path)
    kernel = folder / "op_kernel/matmul_relu.cpp"
    text = re.sub(r"(CrossCoreSetFlag<[^>]*>\()", r"\g<1>16 + ", kernel.read_text())
    shapes = {"a": "float16[32,32]", "b": "float16[32,32]"}
    result = checked(folder, tensors=shapes, unsaved={kernel: text})
    assert "takes a flag from 0 to 15" in result.headline


def test_unit_flags_order_mmad_and_fixpipe():
    assert_right(misused(len(MISUSES)))


def test_what_is_lacking_is_named_with_its_line():
    with pytest.raises(MissingNameError, match="SetLoadDataRepeat") as raised:
        misused(len(MISUSES) + 1)
    assert raised.value.line == 5 + len(MISUSES)


def mixed(folder, m=200, k=300, n=150, *change, cores=4):
    changes = [("op_kernel/*.cpp", *change)] * bool(change)
    source = example("matmul_relu", folder, *changes)
    tensors = {"a": f"float16[{m},{k}]", "b": f"float16[{k},{n}]"}
    expect = {"y": "np.maximum(a.astype('f') @ b.astype('f'), 0)"}
    result = checked(source, tensors=tensors, expect=expect, cores=cores)
    return result, source / "op_kernel" / "matmul_relu.cpp"


def test_a_mixed_kernel_is_right_and_quiet_at_every_tail(tmp_path):
    result, file = mixed(tmp_path)
    assert_right(result)
    assert result.run.tiling.summary == "key 0 on 2 cube cores and 4 vector cores"
    for m, k, n in (1, 1, 1), (129, 65, 17), (256, 128, 256):
        tensors = {"a": f"float16[{m},{k}]", "b": f"float16[{k},{n}]"}
        expect = result.case.golden_options.expect
        other = checked(file, tensors=tensors, expect=expect)
        assert (other.verdict, other.hazards, other.run.notes) == ("pass", (), ())


@pytest.mark.parametrize(
    ("old", "new", "kind", "place"),
    [
        ("CrossCoreWaitFlag(TILE_IS_READY);", "", "race", "DataCopyPad(sums"),
        (
            "PIPE_MTE2>(TILE_IS_TAKEN)",
            "PIPE_MTE2>(7)",
            "deadlock",
            "Flag(TILE_IS_TAKEN",
        ),
        (
            "C0Stride = AlignUp(rows, FRACTAL)",
            "C0Stride = rows",
            "uninitialized",
            "LoadData(t",
        ),
        ("step == 0", "false", "uninitialized", "Mmad(sums"),
    ],
    ids=["no wait", "wrong flag", "wrong NZ stride", "L0C not cleared"],
)
def test_a_seeded_fault_is_a_hazard_at_its_line(tmp_path, old, new, kind, place):
    result, file = mixed(tmp_path, 200, 40, 150, old, new)
    found = [
        (hazard.kind, side.site.line)
        for hazard in result.hazards
        for side in (hazard.access, hazard.other)
        if side
    ]
    assert result.verdict == "fail"
    assert (kind, line_with(file, place)) in found


def test_a_lost_tail_of_k_is_a_mismatch(tmp_path):
    result, _ = mixed(tmp_path, 64, 100, 64, "DivCeil(wholeK, DEPTH)", "wholeK / DEPTH")
    assert (result.verdict, result.hazards) == ("fail", ())


def test_a_cube_core_meets_its_one_vector_core_at_a_barrier_of_all():
    body = (
        "TPipe pipe; TBuf<> ub; pipe.InitBuffer(ub, 32); auto u = ub.Get<int32_t>();\n"
        "if ASCEND_IS_AIC { x.SetValue(16 * GetBlockIdx(), GetBlockIdx() + 1); }\n"
        "if (which) SyncAll(); else SyncAll<false>();\n"
        "Duplicate(u, x.GetValue(16 * (1 - GetBlockIdx())) * GetTaskRatio(), 8); "
        "PipeBarrier<PIPE_ALL>(); DataCopy(y[8 * GetBlockIdx()], u, 8);"
    )
    tensors = {"x": np.zeros(32, "i"), "y": np.zeros(16, "i")}
    expect = {"y": np.repeat([2, 1], 8).astype("i")}
    choices = {"cores": "__mix__(1, 1)", "block_dim": 2}
    assert_right(run_body(body, tensors, expect, **choices))
    apart = run_body(body, tensors, expect, attributes={"which": "1"}, **choices)
    assert {hazard.kind for hazard in apart.hazards} == {"race"}


def test_a_tensor_is_placed_by_writing_its_position():
    body = (
        "LocalTensor<float> u; u.InitBuffer(64, 8); "
        "u.address_.logicPos = uint8_t(TPosition::A1); "
        "y.SetValue(0, u.GetPosition() == int(TPosition::A1)); "
        "y.SetValue(1, uint32_t(u.GetPhyAddr()));"
    )
    expected = np.array([1, 64], np.int32)
    assert_right(run_body(body, {"y": 0 * expected}, {"y": expected}))
