"""Real compiles, shared between the tests of the core and of the window."""

import functools
from pathlib import Path

from opscope.base import Settings, Task
from opscope.case import CompileOptions
from opscope.pipeline import load_run

KERNELS = Path(__file__).parents[1] / "cases" / "kernels"
HIVM = """\
func.func @twice(%in: memref<16xf32, #hivm.address_space<gm>>,
                 %out: memref<16xf32, #hivm.address_space<gm>>) {
  %ub = memref.alloc() : memref<16xf32, #hivm.address_space<ub>>
  hivm.hir.load ins(%in : memref<16xf32, #hivm.address_space<gm>>)
                outs(%ub : memref<16xf32, #hivm.address_space<ub>>)
  hivm.hir.store ins(%ub : memref<16xf32, #hivm.address_space<ub>>)
                 outs(%out : memref<16xf32, #hivm.address_space<gm>>)
  return
}
"""


@functools.cache
def compile_kernel(name, **options):
    path = KERNELS / f"{name}.mlir"
    return load_run(path, CompileOptions(**options), settings=Settings(), task=Task())
