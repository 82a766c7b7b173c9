"""SiLU(gate) * up, as in SwiGLU. Its own assert holds, and it is still wrong."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def gated_silu(gate_ptr, up_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    gate = tl.load(gate_ptr + offsets, mask=inside, other=0.0)
    up = tl.load(up_ptr + offsets, mask=inside, other=0.0)
    result = gate * tl.sigmoid(gate) * up
    tl.store(out_ptr + offsets, result)  # to mend it, add mask=inside


for n in (4096, 5000):
    gate, up = torch.randn(n).npu(), torch.randn(n).npu()
    out = torch.empty_like(gate)
    gated_silu[(triton.cdiv(n, 1024),)](gate, up, out, n, BLOCK=1024)
    torch.testing.assert_close(out, torch.nn.functional.silu(gate) * up)
    print(f"{n} elements match PyTorch")
