"""The Matmul object and the library calls of attention, against NumPy."""

import numpy as np
import pytest
from tests.ascendc.cpu.running import checked, run_body
from tests.ascendc.cpu.test_cube import assert_right, cases, nz, product, whole

from opscope.base import resource_path

M, N, K = 40, 24, 50
A, B, BIAS = whole(M, K), whole(K, N), whole(N, dtype="f")
C = product(A, B)


def matrix(dtype, layout="ND", more=""):
    return f"MatmulType<TPosition::GM, CubeFormat::{layout}, {dtype}{more}>"


def run(body, expected, which=0, sides=None, **tensors):
    """The first vector core runs `body`, from line 3, with base blocks of 16."""
    sides = sides or (matrix("half", more=", true"), matrix("half"), matrix("float"))
    head = (
        f"TCubeTiling t{{1, {M}, {N}, {K}, {K}, {M}, {N}, {K}, 16, 16, 16}}; "
        f"t.isBias = 1; TPipe pipe; Matmul<{', '.join(sides)}> mm; "
        "REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t); "
        "if (GetSubBlockIdx()) return; TBuf<> ub; pipe.InitBuffer(ub, 4096); "
        "auto u = ub.Get<float>(); mm.SetTensorA(a); mm.SetTensorB(b);"
    )
    tensors = {"a": A, "b": B, "y": np.zeros_like(expected)} | tensors
    exact = {"rtol": 0, "atol": 0, "attributes": {"which": str(which)}}
    return run_body(f"{head}\n{body}", tensors, {"y": expected}, **exact)


def tiles(c):
    return [c[m : m + 16, n : n + 16] for n in (0, 16) for m in (0, 16, 32)]


PASS_ON = f"DataCopy(u, w, {M * N}); PipeBarrier<PIPE_ALL>(); DataCopy(y, u, {M * N});"
WAYS = {
    "mm.IterateAll(y);": C,
    "mm.SetBias(d); while (mm.Iterate()) mm.GetTensorC(y);": C + BIAS,
    "mm.SetTensorA(at, true); mm.IterateAll(y); mm.IterateAll(y, 1);": 2 * C,
    "mm.SetTail(-1, -1, 7); mm.IterateAll(y);": product(A[:, :7], B[:7]),
    f"mm.IterateAll<false>(w, 0, false, true); mm.WaitIterateAll(); {PASS_ON}": C,
    "int o = 0; mm.SetWorkspace(w); mm.Iterate<false>(); "
    "for (int size : (int[]){256, 256, 128, 128, 128, 64}) { "
    "mm.GetTensorC<false>(u, 0, true); PipeBarrier<PIPE_ALL>(); "
    "DataCopy(y[o], u, size); o += size; PipeBarrier<PIPE_ALL>(); }": np.concatenate(
        tiles(C), axis=None
    ).reshape(M, N),
}
FAULTS = {
    f"mm.IterateAll<false>(w, 0, false, true); PipeBarrier<PIPE_ALL>(); {PASS_ON}": (
        "it needs the Matmul object's result to be waited for first"
    ),
    "mm.IterateAll<false>(y); mm.WaitIterateAll();": "waits for ever",
    "mm.GetTensorC(y);": "has no Iterate before it",
    "mm.SetTensorB(b, true); mm.IterateAll(y);": "does not have ISTRANS",
    f"mm.SetTail({M + 16}); mm.IterateAll(y);": "reads GM a_ bytes",
    "t.isBias = 0; mm.Init(&t); mm.SetBias(d); mm.IterateAll(y);": "isBias 0",
    "t.baseM = t.baseN = 256; mm.Init(&t); mm.IterateAll(y);": "L0C has 131072",
}


def used(which, expected):
    more = {"at": A.T.copy(), "d": BIAS, "w": np.ones_like(C)}
    return run(cases(*WAYS, *FAULTS), expected, which, **more)


@pytest.mark.parametrize("which", range(len(WAYS)))
def test_each_way_to_iterate_is_right_and_quiet(which):
    result = used(which, list(WAYS.values())[which])
    assert_right(result)
    assert result.run.tiling.kernel_type.short_name == "MIX_AIC_1_2"


@pytest.mark.parametrize("fault", FAULTS)
def test_the_caller_is_held_to_what_the_object_promises(fault):
    which = len(WAYS) + list(FAULTS).index(fault)
    hazard = used(which, C).hazards[0]
    assert hazard.site.line == 3 + which
    assert FAULTS[fault] in hazard.summary


def test_a_shape_beyond_the_tiling_is_noted():
    (note,) = used(len(WAYS) + 4, C).run.notes
    assert f"M {M + 16}, N {N}, K {K}, beyond its tiling's M {M}" in note.message


def test_nz_operands_of_int8_are_dequantised():
    a, b = A.astype("b"), B.astype("b")
    sides = matrix("int8_t", "NZ"), matrix("int8_t", "NZ", ", true"), matrix("half")
    body = "mm.SetTensorB(b, true); mm.SetQuantScalar(0x3f000000); mm.IterateAll(y);"
    assert_right(run(body, (C / 2).astype("e"), 0, sides, a=nz(a), b=nz(b.T)))


def test_batches_of_heads_are_broadcast():
    a, b = whole(M, 4, K), whole(K, 2, N)
    expected = np.einsum("mhk,khn->mhn", a.astype("f"), b.repeat(2, 1))
    sides = [
        matrix(t, more=", false, LayoutMode::BSNGD") for t in ("half", "half", "float")
    ]
    layouts = {"A": (2, "D", K), "B": (1, "D", N), "C": (2, "S2", N)}
    body = "".join(
        f"t.{x}LayoutInfoN = 2, t.{x}LayoutInfoG = {g}, t.{x}LayoutInfo{last} = {size};"
        for x, (g, last, size) in layouts.items()
    )
    body += "mm.Init(&t); mm.IterateBatch(y, 4, 2, false);"
    assert_right(run(body, expected.astype("f"), 0, sides, a=a, b=b))


@pytest.mark.parametrize("shape", [(1, 1, 1), (1000, 33, 17), (130, 2100, 515)])
def test_our_tiling_covers_the_product_and_says_that_it_is_ours(shape):
    m, k, n = shape
    result = checked(
        resource_path("examples", "matmul_object"),
        tensors={"a": f"int8[{m},{k}]", "b": f"int8[{k},{n}]"},
        expect={"y": "(a.astype('d') @ b.astype('d')).astype('i')"},
    )
    assert_right(result)
    assert "GetTiling are Opscope's" in result.run.remarks[0]


def test_two_steps_of_flash_softmax_equal_one_softmax():
    x = np.random.default_rng(0).normal(size=(2, 4, 16)).astype("f")
    mask = np.random.default_rng(1).integers(2, size=(4, 32), dtype="B")
    masked = np.stack([np.where(mask[:, :16], np.float32(-9), x[0]), x[1]])
    body = """
        auto at = [](int n) { return LocalTensor<float>(TPosition::LCM, n << 9, 0); };
        auto v = at(0), sum = at(1), top = at(2), shrink = at(3), z = at(5);
        auto m = at(4).ReinterpretCast<uint8_t>();
        DataCopy(v, x, 128); DataCopy(m, mask, 128); PipeBarrier<PIPE_ALL>();
        SelectWithBytesMask(v, v, -9.f, m, m, {4, 16, 32});
        SoftMaxShapeInfo shape{4, 16, 4, 16};
        SoftMaxTiling none;
        SoftmaxFlashV2<float, false>(z, sum, top, v, shrink, sum, top, none, shape);
        SoftmaxFlashV2<float, true>(z, sum, top, v[64], shrink, sum, top, none, shape);
        for (int n : (int[]){0, 64}) SimpleSoftMax(v[n], sum, top, v[n], none, shape);
        PipeBarrier<PIPE_ALL>(); DataCopy(y, v, 128);
    """
    expected = np.exp(masked) / np.exp(masked).sum((0, 2), keepdims=True)
    assert_right(run_body(body, {"x": x, "mask": mask, "y": 0 * x}, {"y": expected}))


def test_the_library_dequantises_and_quantises_by_column():
    x, scale = whole(4, 32, dtype="i") * 9, np.arange(32, dtype="f") / 8
    body = """
        LocalTensor<int32_t> v(TPosition::VECCALC, 0, 128);
        LocalTensor<float> s(TPosition::LCM, 512, 32), f(TPosition::LCM, 1024, 128);
        LocalTensor<int8_t> q(TPosition::VECCALC, 2048, 128);
        DataCopy(v, x, 128); DataCopy(s, scale, 32); PipeBarrier<PIPE_ALL>();
        AscendDequant(f, v, s, DequantParams{4, 32, 32});
        AscendQuant(q, f, 2.f, 3.f, 128);
        PipeBarrier<PIPE_ALL>(); DataCopy(y, q, 128);
    """
    expected = np.rint(x * scale * 2 + 3).clip(-128, 127).astype("b")
    tensors = {"x": x, "scale": scale, "y": 0 * expected}
    assert_right(run_body(body, tensors, {"y": expected}, rtol=0, atol=0))


def test_both_vector_cores_may_ask_for_one_result_but_not_for_two():
    sides = ", ".join(map(matrix, ("half", "half", "float")))

    def kinds(body):
        head = (
            f"TCubeTiling t{{1, {M}, {N}, {K}, {K}, {M}, {N}, {K}, 16, 16, 16}}; "
            f"TPipe pipe; Matmul<{sides}> "
            "mm; REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t); "
            "mm.SetTensorA(a); mm.SetTensorB(b);"
        )
        tensors = {"a": A, "b": B, "y": np.zeros_like(C)}
        result = run_body(f"{head} {body} mm.IterateAll(y);", tensors, {"y": C})
        return [hazard.kind for hazard in result.hazards]

    assert kinds("") == []
    assert kinds("if (GetSubBlockIdx()) mm.SetTail(-1, -1, 7);") == ["race"]
