"""The part of the IREE device that runs compiled code, and so may crash."""

import pickle
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opscope.base import InputError, OpscopeError, Task, ToolError
from opscope.devices._interface import Call, Run, TensorSpec

# One letter per argument: r is a tensor, i and I integers, f and F floats. The Python
# binding shows this only in a function's repr.
_CONVENTION = re.compile(r"\(0([A-Za-z]*)_[A-Za-z]*\), reflection")
_RUNTIME_PLACE = re.compile(r"^Error invoking function: |\S+\.cc?:\d+: [A-Z_]+; ")


def run_calls(
    path: Path, calls: Sequence[Call], files: Sequence[Path], *, task: Task
) -> None:
    """Leave each result in its file at once, where a later crash cannot take it."""
    import iree.runtime as runtime  # slow to import, and only a child needs it

    context = runtime.SystemContext(config=runtime.Config("local-sync"))
    try:
        module = runtime.VmModule.copy_buffer(context.instance, path.read_bytes())
        context.add_vm_module(module)
    except (RuntimeError, ValueError) as error:
        raise ToolError(f"IREE cannot load the kernel: {_reason(error)}") from None
    names = [n for n in module.function_names if not re.search(r"^__|\$async$", n)]
    for call, file in zip(calls, files, strict=True):
        task.check()
        name = call.function or next(iter(names), "")
        try:
            if name not in names:
                raise InputError(f"there is no public function @{name}".rstrip(" @"))
            result = _invoke(context.modules[module.name][name], name, call)
        except OpscopeError as error:
            result = Run(error=error)
        except (RuntimeError, ValueError, TypeError, IndexError) as error:
            message = f"IREE cannot run @{name}: {_reason(error)}"
            result = Run(error=ToolError(message))
        partial = file.with_suffix(".part")
        partial.write_bytes(pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
        partial.replace(file)


def _invoke(function: Any, name: str, call: Call) -> Run:
    found = _CONVENTION.search(repr(function))
    kinds = found[1].replace("v", "") if found else "r" * len(call.inputs)
    if len(kinds) != len(call.inputs):
        raise InputError(f"@{name} takes {len(kinds)} inputs, not {len(call.inputs)}")
    arguments = [_argument(a, kind) for a, kind in zip(call.inputs, kinds, strict=True)]
    started = time.perf_counter()
    returned = function(*arguments)
    seconds = time.perf_counter() - started
    if not isinstance(returned, tuple):
        returned = () if returned is None else (returned,)
    specs = dict(enumerate(call.outputs))
    outputs = (_output(value, specs.get(i)) for i, value in enumerate(returned))
    return Run(tuple(outputs), seconds)


def _argument(array: NDArray[Any], kind: str) -> object:
    if kind == "r":
        return np.asarray(array, order="C")
    if kind in "fF":
        return float(array.item())
    # The VM has no narrow floats and no unsigned integers: both travel as bits.
    return int(array.view(f"i{array.itemsize}").item())


def _output(value: Any, spec: TensorSpec | None) -> NDArray[Any]:
    if isinstance(value, float):
        return np.array(value, spec.dtype if spec else None)
    if isinstance(value, int):
        bits = np.array(value, np.int64)
        return bits.astype(f"i{spec.dtype.itemsize}").view(spec.dtype) if spec else bits
    array = np.array(value.to_host())  # a copy: a later call may reuse the buffer
    # IREE's integers have no sign; the source says which they are.
    signless = array.dtype.kind in "iu" and spec and spec.dtype.kind in "iu"
    if signless and spec and spec.dtype.itemsize == array.itemsize:
        return array.view(spec.dtype)
    return array


def _reason(error: Exception) -> str:
    reason = _RUNTIME_PLACE.sub("", str(error)).partition("\n")[0]
    return re.sub(r"while (invoking|calling) [^;]*; ", "", reason).rstrip("; ")
