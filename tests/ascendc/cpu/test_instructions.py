"""Instructions against NumPy. Each table is one kernel, which `which` steers."""

import math
import re

import numpy as np
import pytest
from tests.ascendc.cpu.running import run_body

from opscope.base import resource_path

N = 256
RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(0.1, 0.9, N).astype("f")
Y = RANDOM.uniform(-3, 3, N).astype("f")
Z = RANDOM.uniform(-1, 1, N).astype("f")
erf = np.vectorize(math.erf)


def logistic(x):
    return 1 / (1 + np.exp(-x))


def into(index, values, base=Z):
    result = base.copy()
    result[index] = values
    return result


UNARY = {
    **{
        n: getattr(np, n.lower())(X)
        for n in ["Exp", "Sqrt", "Reciprocal", "Log", "Log2", "Log10"]
    },
    **{
        n: getattr(np, f"arc{n[1:]}")(X)
        for n in ["Acos", "Asin", "Asinh", "Atan", "Atanh"]
    },
    "Ln": np.log(X),
    "Rsqrt": X**-0.5,
    "Lgamma": np.vectorize(math.lgamma)(X),
}
SIGNED = {
    **{
        n: getattr(np, n.lower())(Y)
        for n in [
            "Abs",
            "Ceil",
            "Cos",
            "Cosh",
            "Floor",
            "Round",
            "Sign",
            "Sin",
            "Sinh",
            "Tan",
            "Tanh",
            "Trunc",
        ]
    },
    "Relu": np.maximum(Y, 0),
    "Erf": erf(Y),
    "Erfc": 1 - erf(Y),
    "Frac": np.modf(Y)[0],
    "Sigmoid": logistic(Y),
    "Silu": Y * logistic(Y),
    "FasterGelu": Y * logistic(1.702 * Y),
    "Gelu": Y / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (Y + 0.044715 * Y**3))),
}
BINARY = {
    "Add": X + Y,
    "Sub": X - Y,
    "Mul": X * Y,
    "Div": X / Y,
    "Max": np.maximum(X, Y),
    "Min": np.minimum(X, Y),
    "AddRelu": np.maximum(X + Y, 0),
    "SubRelu": np.maximum(X - Y, 0),
    "FusedMulAdd": X * Z + Y,
    "MulAddRelu": np.maximum(X * Z + Y, 0),
    "FusedMulAddRelu": np.maximum(X * Z + Y, 0),
    "MulAddDst": X * Y + Z,
    "Fmod": np.fmod(X, Y),
    "Power": X**Y,
}
SCALAR = {
    "Adds": Y + 0.5,
    "Muls": Y * 0.5,
    "Maxs": np.maximum(Y, 0.5),
    "Mins": np.minimum(Y, 0.5),
    "LeakyRelu": np.where(Y < 0, Y / 2, Y),
    "Axpy": Y * 0.5 + Z,
    "ClampMax": np.minimum(Y, 0.5),
    "ClampMin": np.maximum(Y, 0.5),
}
ROWS, LANES = Y.reshape(4, 64), np.arange(N) % 64
HALVES = np.arange(-N // 2, N // 2) / 2
ROUNDINGS = {
    "RINT": np.rint(HALVES),
    "FLOOR": np.floor(HALVES),
    "CEIL": np.ceil(HALVES),
    "ROUND": np.trunc(HALVES + np.copysign(0.5, HALVES)),
    "TRUNC": np.trunc(HALVES),
}
ORDER = np.argsort(-Y[:32], kind="stable")

# a, b and c hold X, Y and Z; c is the result. t, i, h and m are scratch.
CALLS = {
    **{f"{n}(c, a, 256);": want for n, want in UNARY.items()},
    **{f"{n}(c, b, 256);": want for n, want in SIGNED.items()},
    **{f"{n}(c, a, b, 256);": want for n, want in BINARY.items()},
    **{f"{n}(c, b, 0.5f, 256);": want for n, want in SCALAR.items()},
    "Adds(a, a, 1.0f, 256); Acosh(c, a, 256);": np.arccosh(X + 1),
    "Swish(c, b, 256, 2.0f);": Y * logistic(2 * Y),
    "Add(c, a, b, 100);": into(slice(100), (X + Y)[:100]),
    "Add(c, a, b, 10, 4, {1, 1, 1, 8, 8, 8});": np.where(LANES < 10, X + Y, Z),
    "uint64_t bits[] = {0x5555555555555555, 0}; Abs(c, b, bits, 4, {1, 1, 8, 8});": (
        np.where(LANES % 2, Z, abs(Y))
    ),
    "Add(c, a, b, 64, 4, {1, 1, 1, 8, 8, 0});": X + np.tile(Y[:64], 4),
    "Abs(c, b, 64, 1, {1, 2, 8, 8});": into(
        slice(64), abs(Y).reshape(-1, 8)[:16:2].ravel()
    ),
    "SetMaskCount(); SetVectorMask<float>(0, 70); "
    "Abs<float, false>(c, b, MASK_PLACEHOLDER, 1, {1, 1, 8, 8}); SetMaskNorm();": into(
        slice(70), abs(Y[:70])
    ),
    "SetMaskCount(); SetVectorMask<float>(0, 72); "
    "Copy<float, false>(c, b, MASK_PLACEHOLDER, 2, {1, 1, 9, 0}); SetMaskNorm();": into(
        slice(144), np.tile(Y[:72], 2)
    ),
    "c.SetSize(64); c = a * b;": into(slice(64), (X * Y)[:64]),
    "Duplicate(c, 7.0f, 9);": into(slice(9), 7),
    **{
        "ArithProgression(t, -64.0f, 0.5f, 256); "
        f"Cast(i, t, RoundMode::CAST_{mode}, 256);"
        "Cast(c, i, RoundMode::CAST_NONE, 256);": want
        for mode, want in ROUNDINGS.items()
    },
    "Cast(h, b, RoundMode::CAST_RINT, 256); Cast(c, h, RoundMode::CAST_NONE, 256);": (
        Y.astype("e")
    ),
    "Compare(m, a, b, CMPMODE::LT, 256); "
    "Select(c, m, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 256);": np.minimum(X, Y),
    "CompareScalar(m, b, 0.0f, CMPMODE::GE, 256); "
    "Select(c, m, b, 9.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 256);": np.where(
        Y >= 0, Y, 9
    ),
    "ReduceSum(c, a, t, 200);": into(0, X[:200].sum()),
    "ReduceMin(c, b, t, 200);": into(0, Y[:200].min()),
    "WholeReduceSum(c, b, 50, 4, 1, 1, 8);": into(slice(4), ROWS[:, :50].sum(1)),
    "WholeReduceMax(c, b, 64, 4, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);": into(
        slice(4), ROWS.max(1)
    ),
    "BlockReduceSum(c, b, 4, 64, 1, 1, 8);": into(slice(32), Y.reshape(-1, 8).sum(1)),
    "PairReduceSum(c, b, 4, 64, 1, 1, 8);": into(slice(128), Y.reshape(-1, 2).sum(1)),
    "Brcb(c, b, 4, {1, 8});": Y[:32].repeat(8),
    "ArithProgression(i, 1020, -4, 256); "
    "Gather(c, b, i.ReinterpretCast<uint32_t>(), 0u, 256);": Y[::-1],
    "uint64_t n; GatherMask(c, b, uint8_t(2), false, 0u, {1, 4, 8, 8}, n);": into(
        slice(128), Y[1::2]
    ),
    "Cast(h, b, RoundMode::CAST_RINT, 256); Transpose(h[256], h); "
    "Cast(c, h[256], RoundMode::CAST_NONE, 256);": (
        Y.astype("e").reshape(16, 16).T.ravel()
    ),
    "ArithProgression(i, 0, 1, 32); Sort32(t, b, i.ReinterpretCast<uint32_t>(), 1); "
    "Extract(c, i.ReinterpretCast<uint32_t>(), t, 1); "
    "Cast(c[32], i, RoundMode::CAST_NONE, 32);": into(slice(64), [*Y[ORDER], *ORDER]),
    "uint32_t from[] = {4, 1}, to[] = {4, 64}; "
    "BroadCast<float, 2, 1>(c, b, to, from);": (Y[:4].repeat(64)),
    "DataCopy(c, y, {4, 1, 7, 0});": into(slice(32), ROWS[:, :8].ravel()),
    "DataCopyPad(c, y[3], {1, 20, 0, 0, 0}, {true, 1, 2, 9.0f});": into(
        slice(8), [9, *Y[3:8], 9, 9]
    ),
    "for (int k = 0; k < 5; ++k) c.SetValue(k, ((__gm__ float*)y_)[2 * k]);": into(
        slice(5), Y[:10:2]
    ),
}
BITS = {
    "Not(c, a, 256);": lambda a, b: ~a,
    "And(c, a, b, 256);": np.bitwise_and,
    "Or(c, a, b, 256);": np.bitwise_or,
    "Xor(c, a, b, 256);": np.bitwise_xor,
    "Mul(c, a, b, 256);": np.multiply,  # which wraps
    "ShiftLeft(c, a, int16_t(3), 256);": lambda a, b: a << 3,
    "ShiftRight(c, a, int16_t(3), 256);": lambda a, b: a >> 3,
}


def agrees(table, call, kind, x, y, z, expected):
    cases = "\n".join(f"if (which == {n}) {{ {c} }}" for n, c in enumerate(table))
    local = "LocalTensor<{}> {}(TPosition::VECCALC, {}, 512); ".format
    scratch = [("float", "t"), ("int32_t", "i"), ("half", "h"), ("uint8_t", "m")]
    buffers = [*((kind, name) for name in "abc"), *scratch]
    body = (
        "".join(local(t, name, 2048 * n) for n, (t, name) in enumerate(buffers))
        + "DataCopy(a, x, 256); DataCopy(b, y, 256); DataCopy(c, z, 256);"
        + f"PipeBarrier<PIPE_ALL>();\n{cases}\n"
        + "PipeBarrier<PIPE_ALL>(); DataCopy(z, c, 256);"
    )
    result = run_body(
        body,
        {"x": x, "y": y, "z": z},
        {"z": np.asarray(expected, z.dtype)},
        attributes={"which": str(list(table).index(call))},
    )
    assert result.passed, result.report()
    np.testing.assert_allclose(result.outputs[0].actual, expected, 2e-5, 2e-6)


@pytest.mark.parametrize("call", CALLS)
def test_floats(call):
    agrees(CALLS, call, "float", X, Y, Z, CALLS[call])


@pytest.mark.parametrize("call", BITS)
def test_integers(call):
    a, b = np.random.default_rng(1).integers(-(2**15), 2**15, (2, N), np.int16)
    agrees(BITS, call, "int16_t", a, b, a, BITS[call](a, b))


def test_every_instruction_of_the_table_is_tried():
    table = resource_path(
        "ascendc", "kernel", "include", "instructions.def"
    ).read_text()
    tried = set(re.findall(r"\w+", " ".join([*CALLS, *BITS])))
    assert set(re.findall(r"^\w+\((\w+),", table, re.M)) - tried == set()
