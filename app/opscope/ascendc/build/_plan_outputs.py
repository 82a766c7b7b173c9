"""What a build plan is written out as: the kernel's JSON, and compile_commands.json."""

import json
from pathlib import Path
from typing import Any

from opscope.ascendc._kernel_types import AIC_ONLY, AIV_ONLY
from opscope.ascendc.build._plan import BuildPlan
from opscope.ascendc.keys import TilingKey
from opscope.ascendc.tiling import TilingStructs
from opscope.base import Task, write_atomically

_MAGIC = "RT_DEV_BINARY_MAGIC_ELF"


def expected_json(
    plan: BuildPlan, structs: TilingStructs | None, most_keys: int | None = None
) -> dict[str, Any]:
    """The fields of ``kernel_meta/K.json`` that the source settles."""
    keys, soc = plan.keyset.keys, plan.kernel.soc
    declared = any(key.typing.declared for key in keys)
    core_type, magic = "AiCore", _MAGIC
    if plan.mixed:
        core_type = "MIX"
    elif soc.split and AIV_ONLY in plan.kinds:
        core_type, magic = "VectorCore", f"{_MAGIC}_AIVEC"
    elif soc.split and AIC_ONLY in plan.kinds:
        magic = f"{_MAGIC}_AICUBE"
    elif soc.build.core_type:
        core_type = soc.build.core_type
    elif mixed := [kind.json_name for kind in plan.kinds if kind.mixed]:
        core_type = mixed[0]
    fields: dict[str, Any] = {
        "binFileName": plan.name,
        "binFileSuffix": ".o",
        "kernelName": plan.name,
        "coreType": core_type,
        "magic": magic,
    }
    if (size := parameter_size(plan, structs)) is not None:
        fields["opParaSize"] = size
    per_key = declared and (
        plan.mixed or (not soc.split and soc.type_macros == "taken")
    )
    if plan.mixed:
        fields["taskRation"] = "tilingKey" if declared else next(iter(plan.kinds)).ratio
    if plan.keyset.deterministic_macro:
        fields["deterministic"] = str(plan.kernel.deterministic).lower()
    if not plan.options.static_shape:
        fields["blockDim"] = -1
        fields["kernelList"] = [
            _list_entry(plan.name, key, per_key) for key in keys[:most_keys]
        ]
    return fields


def parameter_size(plan: BuildPlan, structs: TilingStructs | None) -> int | None:
    sizes = {structs.size_for(key) if structs else None for key in plan.keyset.keys}
    if None in sizes or not sizes:
        return None
    largest = max(size or 0 for size in sizes)
    if not plan.options.oom:
        return largest + 8
    return largest + -largest % 8 + 8 + 8 * (len(plan.tensor_names()) + 1)


def _list_entry(name: str, key: TilingKey, with_type: bool) -> dict[str, Any]:
    entry: dict[str, Any] = {"kernelName": f"{name}_{key.value}"}
    if with_type and (kind := key.typing.kind):
        entry |= {"tilingKey": key.value, "kernelType": kind.json_name}
        entry["taskRation"] = kind.ratio
        if kind.split:
            entry["crossCoreSync"] = int(kind.mixed)
    if key.deterministic is not None:
        entry["deterministic"] = str(key.deterministic).lower()
    return entry


def write_compile_commands(plan: BuildPlan, path: Path, *, task: Task) -> int:
    """Returns the number of commands.

    They name the kernel's own file in place of the wrapper that includes it, which
    exists only during a build, so that editors can use them.
    """
    entry, entries = plan.kernel.entry, []
    wrapper = f"{plan.name}_kernel.cpp"
    for count, step in enumerate(plan.steps()):
        if count % 1000 == 0:
            task.progress(count, None, "compile commands")
        arguments = [str(entry) if word == wrapper else word for word in step.arguments]
        record = {
            "directory": str(entry.parent),
            "file": str(entry),
            "output": step.output,
            "arguments": arguments,
        }
        entries.append(json.dumps(record, ensure_ascii=False))
    write_atomically(path, ("[\n" + ",\n".join(entries) + "\n]\n").encode())
    return len(entries)
