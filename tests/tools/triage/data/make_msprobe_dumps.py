"""Writes one side of msprobe.tar.gz. Needs PyTorch and mindstudio-probe.

python make_msprobe_dumps.py golden|actual module          # one process, with backward
python make_msprobe_dumps.py golden|actual ranks 0 & (the same with 1)

The actual side computes GELU by its tanh approximation: in "ranks", only on rank 1 in
step 1, from where all_reduce spreads the error to rank 0.
"""

import sys
from pathlib import Path

import torch
from msprobe.pytorch import PrecisionDebugger

side, kind = sys.argv[1:3]
ranks = kind == "ranks"
rank = int(sys.argv[3]) if ranks else 0
if ranks:
    store = Path(f"{side}.store").absolute().as_uri()
    torch.distributed.init_process_group("gloo", store, rank=rank, world_size=2)
torch.manual_seed(rank)
model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU())
debugger = PrecisionDebugger(
    task="tensor", dump_path=f"{kind}/{side}", level="L1" if ranks else "mix"
)
for step in range(2 if ranks else 1):
    faulty = side == "actual" and (not ranks or (step, rank) == (1, 1))
    model[1].approximate = "tanh" if faulty else "none"
    x = 3 * torch.randn(3, 8)
    debugger.start(model=model)
    y = model(x)
    if ranks:
        y = y.detach()
        torch.distributed.all_reduce(y)
    else:
        torch.add(y, other=y).sum().backward()
    debugger.stop()
    debugger.step()
