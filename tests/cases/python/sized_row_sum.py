"""Row sums. The kernel drops a last block that has only one element."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def row_sum_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    total = tl.zeros([BLOCK], tl.float32)
    for start in range(0, tl.maximum(n - 1, 1), BLOCK):
        offs = start + tl.arange(0, BLOCK)
        total += tl.load(x_ptr + row * n + offs, mask=offs < n, other=0.0)
    tl.store(out_ptr + row, tl.sum(total))


def run(m, n):
    assert n > 2, "rows have three elements or more"
    x = torch.rand(m, n, device="npu") + 1
    out = torch.empty(m, device="npu")
    row_sum_kernel[(m,)](x, out, n, BLOCK=384)
    torch.testing.assert_close(out, x.sum(1), rtol=1e-5, atol=1e-3)
