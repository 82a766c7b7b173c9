"""Breaking up the torch ops that the Ascend compiler lacks, such as ``layer_norm``.

torch-mlir's pass keeps each op's types, where PyTorch computes a 16-bit op in float32
and rounds once. It also takes variances in float64, which the chip lacks. Both are put
right here, so that no error of the decomposition is laid at the compiler's door.
"""

import functools
import itertools
import re
from collections.abc import Set
from dataclasses import replace

from opscope.mlir import VALUE, op_names
from opscope.pipeline._run import PipelineRun
from opscope.pipeline.compile._toolchains import CompilePlan, ToolStep
from opscope.pipeline.logs._unconverted_ops import unconverted_ops

DECOMPOSE_PASS = "torch-decompose-complex-ops"

_ROUNDS_OFTEN = re.compile(r"norm|soft|logsumexp|var|std|mean|mish|lu\b|hard|lerp|addc")
_OP = re.compile(
    rf"^ *((?:{VALUE}, )*{VALUE}) = (torch\.aten\.\S+) (.*)"
    r" : (.*) -> (.*?)( loc\(.*)?$",
    re.M,
)
_HALF = re.compile(r"(?<=\],)b?f16(?=>$)")
_SCALAR_TYPES = {"f16": 5, "f32": 6, "bf16": 15}  # PyTorch's numbers


def decomposing_plan(plan: CompilePlan, failed: PipelineRun) -> CompilePlan:
    """`plan`, after decomposing what it `failed` on.

    Other ops stay whole, as the compiler has better lowerings for some. If the failure
    names no op, all are decomposed.
    """
    used = _aten_ops(failed.source_text)
    lacking = unconverted_ops(failed).keys() or used
    legal = ",".join(sorted(op.removeprefix("torch.") for op in used - lacking))
    tool = plan.steps[0].tool
    widen = ToolStep(tool, (), rewrite=functools.partial(_widen, lacking))
    decompose = ToolStep(
        tool,
        (f"--{DECOMPOSE_PASS}" + (legal and f"=legal-ops={legal}"),),
        rewrite=str if ",f64>" in failed.source_text else _without_float64,
    )
    return replace(plan, steps=(widen, decompose, *plan.steps))


def decomposition_note(run: PipelineRun) -> str:
    last = max(stage.index for stage in run.stages if stage.label == DECOMPOSE_PASS)
    gone = _aten_ops(run.source_text) - _aten_ops(run.text(last))
    return (
        f"The Ascend compiler cannot lower the source as it is, so Opscope first ran "
        f"{DECOMPOSE_PASS} on {', '.join(sorted(gone))}, with sums in float32."
    )


def _aten_ops(text: str) -> set[str]:
    return {op for op in op_names(text) if op.startswith("torch.aten.")}


def _without_float64(module: str) -> str:
    return module.replace(",f64>", ",f32>")


def _widen(ops: Set[str], module: str) -> str:
    """Put casts to and from float32 around these ops, in a printed module."""
    fresh = (f"%widened_{number}" for number in itertools.count())

    def cast(result: str, value: str, old: str, new: str, location: str) -> list[str]:
        dtype, false, none = itertools.islice(fresh, 3)
        number = _SCALAR_TYPES[new[:-1].rpartition(",")[2]]
        return [
            f"{dtype} = torch.constant.int {number}{location}",
            f"{false} = torch.constant.bool false{location}",
            f"{none} = torch.constant.none{location}",
            f"{result} = torch.aten.to.dtype {value}, {dtype}, {false}, {false}, {none}"
            f" : {old}, !torch.int, !torch.bool, !torch.bool, !torch.none"
            f" -> {new}{location}",
        ]

    def rewrite(op: re.Match[str]) -> str:
        results, operands, ins, outs = (op[n].split(", ") for n in (1, 3, 4, 5))
        if not (op[2] in ops and _ROUNDS_OFTEN.search(op[2])):
            return op[0]
        before, after, location = [], [], op[6] or ""
        for values, types in ((operands, ins), (results, outs)):
            for n, (value, half) in enumerate(zip(values, types, strict=False)):
                if _HALF.search(half):
                    values[n], types[n] = next(fresh), _HALF.sub("f32", half)
                    if values is operands:
                        before += cast(values[n], value, half, types[n], location)
                    else:
                        after += cast(value, values[n], types[n], half, location)
        wide = "{} = {} {} : {} -> {}".format(
            *map(", ".join, (results, [op[2]], operands, ins, outs))
        )
        return "\n".join([*before, wide + location, *after])

    return _OP.sub(rewrite, module)
