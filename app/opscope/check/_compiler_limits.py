"""What the toolchain is known to get wrong or lack, so that the user is not blamed."""

import re
from pathlib import Path

from opscope.base import CompileError
from opscope.mlir import op_name
from opscope.pipeline import PipelineRun, SourceMap
from opscope.sources import Kernel

# By the op in which the adapter's IR shows it.
_ADAPTER_FAULTS = {
    "arith.mulsi_extended": "It makes tl.umulhi signed, which tl.rand and its kin use",
}
_MATMUL = re.compile(
    r"torch\.aten\.(?:b?mm|matmul|linear|addmm|baddbmm|scaled_dot\w+)$"
)


def _first(text: str, path: Path, op: re.Pattern[str]) -> tuple[Path, int] | None:
    """The Python line of the first such op."""
    for number, line in enumerate(text.split("\n"), 1):
        if op.match(op_name(line) or ""):
            return SourceMap(path, text).of_line(number)
    return None


def known_fault(kernel: Kernel) -> tuple[str, tuple[Path, int]] | None:
    for name, cause in _ADAPTER_FAULTS.items():
        if place := _first(kernel.text, kernel.path, re.compile(re.escape(name))):
            return f". {cause}", place
    return None


def as_compilers_limit(failure: CompileError, run: PipelineRun) -> CompileError:
    """For a module that PyTorch has just run, and so is not what is wrong."""
    if not run.reader.startswith("bishengir"):
        return failure
    matmul = _first(run.source_text, run.source, _MATMUL)
    placed = (
        (p.path, p.line) for p in run.problems if p.severity == "error" and p.line
    )
    said = failure.message.partition(" (possible reason")[0]
    known = ", as for any with a matmul" * bool(matmul)
    return CompileError(
        f"the Ascend compiler's limit, and no fault of the module{known}: "
        f"{run.failed_pass or 'it'} fails ({said[:200]}). Check it on IREE instead, "
        "with --device iree",
        *(matmul or next(placed, (run.source, None))),
    )
