"""A user's pytest file. Each test has one feature or one fault, which its name says."""

import pytest
import torch
import torch_npu
import triton
import triton.language as tl
from triton.language.extra.cann import libdevice


@triton.jit
def scale(x_ptr, y_ptr, n, factor, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + i, mask=i < n)  # MARK: big load
    tl.store(y_ptr + i, x * factor, mask=i < n)


def scaled(x, factor, block=64):
    y = torch.empty_like(x)
    scale[(triton.cdiv(x.numel(), block),)](x, y, x.numel(), factor, BLOCK=block)
    return y


def test_devices():
    device = torch.device("npu", 0)
    torch.npu.set_device(device)
    x = torch.randn(100, generator=torch.Generator(device="npu"), device=device)
    assert x.is_npu and x.device.type == "npu" and x.device == device
    assert not x.cpu().is_npu and x.npu() is x
    assert torch.nn.Linear(2, 2).npu().weight.is_npu
    before = x.cpu()
    scale[(2,)](x, x, 100, 2.0, BLOCK=64)
    assert torch.equal(x.cpu(), before * 2)


def test_repeats():
    x = torch.ones(100).npu()
    assert triton.testing.do_bench(lambda: scaled(x, 3.0)) != 0
    assert all(scaled(x, 3.0).sum() == 300 for _ in range(3))


class Scaled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return scaled(x, 5.0)

    @staticmethod
    def backward(ctx, dy):
        return scaled(dy * torch.ones(1, device="npu"), 5.0)


def test_backward():
    x = torch.randn(100, device="npu", requires_grad=True)
    Scaled.apply(x).sum().backward()
    torch.testing.assert_close(x.grad, torch.full_like(x, 5))


@triton.jit
def bent(x_ptr, y_ptr):
    i = tl.arange(0, 64)
    x = tl.load(x_ptr + i)
    tl.store(y_ptr + i, x * x + libdevice.tanh(x.to(tl.float32)).to(tl.bfloat16))


def test_bfloat16():
    x = torch.randn(64).bfloat16().npu()
    bent[(1,)](x, y := torch.empty_like(x))
    torch.testing.assert_close(y, x * x + x.tanh(), atol=0.02, rtol=0.02)


@triton.jit
def fill(table_ptr):
    target = tl.load(table_ptr + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(target + tl.arange(0, 8), tl.full((8,), 7, tl.float32))


def test_pointer_table():
    parts = [torch.zeros(8).npu() for _ in range(3)]
    fill[(3,)](torch.tensor([part.data_ptr() for part in parts]).npu())
    assert torch.stack(parts).eq(7).all()


def test_unwritten_tail():
    x = torch.ones(100).npu()
    expected = (x * 2).cpu()
    y = torch.empty_like(x)
    scale[(1,)](x, y, 100, 2.0, BLOCK=64)
    assert torch.allclose(y.cpu(), expected)  # MARK: tail


@triton.jit
def high(x_ptr, y_ptr):
    i = tl.arange(0, 8)
    x = tl.load(x_ptr + i)
    tl.store(y_ptr + i, tl.umulhi(x, x + 1))  # MARK: umulhi


def test_umulhi():
    x = torch.full((8,), -2, dtype=torch.int32).npu()
    high[(1,)](x, torch.empty_like(x))


@triton.jit
def positives(x_ptr, y_ptr, n):
    i = tl.arange(0, 64)
    x = tl.load(x_ptr + i, mask=i < n, other=0.0)
    tl.store(y_ptr + i, x, mask=x > 0)  # MARK: data mask


def test_data_mask():
    positives[(1,)](torch.randn(50).npu(), torch.zeros(50).npu(), 50)


def test_overflow():
    scaled(torch.ones(1 << 17).npu(), 2.0, block=1 << 17)


def test_expected_overflow():
    with pytest.raises(triton.compiler.errors.MLIRCompilationError):
        scaled(torch.ones(1 << 17).npu(), 2.0, block=1 << 17)


@triton.autotune([triton.Config({"BLOCK": n}) for n in (1 << 17, 32, 64)], key=["n"])
@triton.jit
def tuned(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y_ptr + i, tl.load(x_ptr + i, mask=i < n) + 1, mask=i < n)


def test_autotune():
    x, y = torch.ones(96).npu(), torch.zeros(96).npu()
    tuned[lambda meta: (96 // meta["BLOCK"] or 1,)](x, y, 96)  # 64 leaves a tail
    assert y.eq(2).all()


@triton.jit
def helper(x):
    return tl.reshape(x, (3,))  # MARK: reshape


@triton.jit
def malformed(x_ptr):
    tl.store(x_ptr, tl.sum(helper(tl.arange(0, 8))))


def test_malformed():
    malformed[(1,)](torch.zeros(8).npu())


def test_fused():
    torch_npu.npu_rms_norm(torch.ones(2, 8).npu(), torch.ones(8).npu())  # MARK: fused
