"""The tiling key, tiling data, block count and core type of compiled kernels."""

import re
from dataclasses import dataclass

from opscope.base import Task
from opscope.mlir import SYMBOL, VALUE, functions, inline_aliases, unquote
from opscope.pipeline._run import PipelineRun
from opscope.pipeline.memory._tiling_data import TiledAxis, TilingItem, explain_tiling

_BLOCK_DIM = re.compile(r"hacc\.block_dim = (\d{1,18})")
_CORE_TYPE = re.compile(r"func_core_type<(\w+)>")
_TILING_FUNCTION = re.compile(rf"#hacc\.tiling_function<({SYMBOL})>")
_TILING_RESULT = re.compile(
    r"(\w+) \{hacc\.arg_type = #hacc\.arg_type<tiling_(key|data)>"
)
_CONSTANT = re.compile(rf"({VALUE}) = arith\.constant (-?\d{{1,19}}) :")
_RETURN = re.compile(r"^  return ([^:\n]*)", re.M)
_CASE = re.compile(rf"case (\d{{1,20}}) \{{\n(?:[^}}\n]*\n)*?.*call ({SYMBOL})")


@dataclass(frozen=True)
class KernelFacts:
    function: str
    tiling_key: int | None
    block_dim: int | None
    core_type: str  # "AIV", "AIC", "MIX", or "" if not inferred yet
    tiling_function: str
    tiling_data: tuple[TilingItem, ...]
    stage: int  # the last that shows the kernel
    axes: tuple[TiledAxis, ...] = ()  # of a vector kernel's loops, outermost first


def tiling_facts(run: PipelineRun, *, task: Task) -> tuple[KernelFacts, ...]:
    """One record per device kernel of the last stage.

    Later passes fold tiling data into the kernel or pack it into a struct, so it is
    read from the stages that still have it as the tiling function's results.
    """
    stages = [s for s in run.stages if s.changed and not s.failed]
    last = functions(inline_aliases(run.text(stages[-1].index))) if stages else {}
    kernels = {
        name: head
        for name, body in last.items()
        if "function_kind<DEVICE>" in (head := body.partition("\n")[0])
        and "hacc.entry" in head
        and head.endswith("{")
    }
    if not kernels:
        return ()
    keys: dict[str, int] = {}
    tiled_by: dict[str, str] = {}
    results: dict[str, list[TilingItem]] = {}
    for number, stage in enumerate(stages):
        task.progress(number, len(stages))
        text = run.text(stage.index)
        if "tiling_key" not in text and "tiling_data" not in text:
            if tiled_by:
                break
            continue
        for name, body in functions(inline_aliases(text)).items():
            if named := _TILING_FUNCTION.search(body.partition("\n")[0]):
                tiled_by.setdefault(name, unquote(named[1][1:]))
            if name not in results and (values := _tiling_results(body)):
                results[name] = values
            if "arg_type<tiling_key>" in body and "scf.index_switch" in body:
                for key, callee in _CASE.findall(body):
                    keys.setdefault(unquote(callee[1:]), int(key))
        if tiled_by and "arg_type<tiling_struct>" in text:
            break
    originals: dict[str, str] = {}
    for stage in stages:
        if stage.pass_name == "hfusion-auto-schedule":
            originals = (
                functions(inline_aliases(run.text_before(stage.index))) | originals
            )
    facts = []
    for name, head in kernels.items():
        # A mixed kernel is split into a cube and a vector function after tiling.
        whole = re.sub(r"_mix_ai[cv]$", "", name)
        function = tiled_by.get(whole, "")
        values = results.get(function, [])
        returned = next((v.value for v in values if v.name == "key"), None)
        # With no host function to pick one, each kernel's name ends in its key.
        stem, _, suffix = whole.rpartition("_")
        if returned is None and function == f"{stem}_tiling_function":
            returned = int(suffix) if re.fullmatch(r"\d{1,19}", suffix) else None
        blocks, core = _BLOCK_DIM.search(head), _CORE_TYPE.search(head)
        data = [value for value in values if value.name != "key"]
        unscheduled = originals.get(function.removesuffix("_tiling_function"), "")
        data, axes = explain_tiling(data, unscheduled)
        facts.append(
            KernelFacts(
                name,
                keys.get(whole, returned),
                int(blocks[1]) if blocks else None,
                "MIX" if "hivm.part_of_mix" in head else core[1] if core else "",
                function,
                tuple(data),
                stages[-1].index,
                axes,
            )
        )
    return tuple(facts)


def _tiling_results(function: str) -> list[TilingItem]:
    declared = _TILING_RESULT.findall(function.partition("\n")[0].partition(") -> ")[2])
    returned = _RETURN.search(function)
    if not returned:
        return []
    constants = {name: int(value) for name, value in _CONSTANT.findall(function)}
    values: list[TilingItem] = []
    operands = re.findall(VALUE, returned[1])
    for (kind, role), operand in zip(declared, operands, strict=False):
        number = sum(value.name != "key" for value in values)
        name = "key" if role == "key" else f"tiling_data[{number}]"
        values.append(TilingItem(name, kind, constants.get(operand)))
    return values
