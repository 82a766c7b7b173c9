"""An exception as one message, at the user's own line."""

from __future__ import annotations

import re
import sys
import traceback
from pathlib import Path
from typing import Any

from .asserts import is_users

_LONGEST = 400
_LOCATION = re.compile(r'([^\s"(]+\.py)"?:(\d+):\d+\)*: error: (.*)')
_LOCALS = (("actual", "expected"), ("actual", "desired"))


class NeedsNpu(AttributeError):
    """As an AttributeError, it lets a script probe for an op and do without."""


class Reported(Exception):
    """Ends a script or a test at a launch, of which Opscope has said all there is."""


class NotExported(Exception):
    """A module that runs, but of which no graph can be made."""

    def __init__(self, cause: Exception) -> None:
        said = brief(str(cause).strip().partition("\n")[0])
        if "DataDependent" in type(cause).__name__ or "data-dependent" in said:
            said = "what it does here depends on a tensor's values"
        super().__init__(f"it runs in eager PyTorch, but cannot be exported: {said}")


def brief(error: object) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return " ".join(lines[:4])[:_LONGEST]


def describe(error: BaseException, folder: Path) -> dict[str, Any]:
    """`cause` is "assert", "error", "launch" or "unusable"."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_users(frame.filename)]
    file, line = (own[-1].filename, own[-1].lineno) if own else (None, None)
    name, cause = type(error).__name__, "error"
    message, pair = f"{name}: {brief(error)}".rstrip(": "), None
    if isinstance(error, Reported):
        cause, message = "launch", brief(error)
    elif isinstance(error, SyntaxError):
        cause, message = "unusable", f"{name}: {error.msg}"
        file, line = error.filename, error.lineno
    elif isinstance(error, ModuleNotFoundError):
        cause = "unusable"
        message = f"the package {error.name} is not installed in {sys.executable}"
        if str(error.name).startswith(("torch_npu.", "triton.")):
            message = f"{error.name} is not in this release, or needs an NPU"
    elif isinstance(error, (NeedsNpu, NotExported)):
        cause, message = "unusable", str(error)
    elif found := re.search(r"'_OpNamespace' '(\w+)' .* '(\w+)'", message):
        cause, message = (
            "unusable",
            "torch.ops.{}.{} is not here".format(*found.groups()),
        )
    elif isinstance(error, ImportError) and "'torch_npu" in message:
        cause, message = "unusable", f"{message.partition(' (')[0]}: it needs an NPU"
    elif isinstance(error, NotImplementedError) and "implemented for" in message:
        cause, message = "unusable", f"PyTorch lacks this on the CPU: {brief(error)}"
    elif isinstance(error, AssertionError) or name == "Failed":
        cause, pair = "assert", _save_pair(error, folder)
        # pytest's account of a plain assert is mostly the tensors' text.
        said = "" if str(error).startswith("assert ") else brief(error)
        message = said or (own and own[-1].line) or name
    elif placed := _in_kernel(error):
        file, line, message = placed
    return {
        "cause": cause,
        "message": message,
        "file": file,
        "line": line,
        "pair": pair,
    }


def _in_kernel(error: BaseException) -> tuple[str, int, str] | None:
    """Triton counts lines from the ``def``, and nests an error for each call."""
    if "triton.compiler" not in sys.modules:
        return None
    from triton.compiler.errors import CompilationError, MLIRCompilationError

    from .launches import KERNELS

    if isinstance(error, MLIRCompilationError):
        found = _LOCATION.search(str(error))
        said = found[3] if found else brief(str(error).partition("error:\n")[2])
        message = f"triton-ascend's adapter fails: {said[:_LONGEST]}"
        own = found and is_users(found[1])
        return (found[1], int(found[2]), message) if found and own else None
    place, cause = None, error
    while isinstance(cause, CompilationError):
        file, first = KERNELS.get(cause.src, ("<", 0))
        if is_users(file):
            place = file, first + getattr(cause.node, "lineno", 1) - 1
        if not (inner := cause.__cause__ or cause.__context__):
            break
        cause = inner
    said = brief(getattr(cause, "error_message", None) or cause)
    return place and (*place, f"Triton cannot compile this: {said}")


def _save_pair(error: BaseException, folder: Path) -> dict[str, Any] | None:
    """The two tensors that the failed assert compared, for Opscope to explain."""
    if "torch" not in sys.modules:
        return None
    import numpy as np
    import torch

    from .device import COMPUTED, MODE, marks
    from .files import save_tensor

    found, MODE.unequal = MODE.unequal, ()
    for frame, _ in traceback.walk_tb(error.__traceback__):
        names = frame.f_locals
        for one, other in _LOCALS:
            if one in names and other in names and "rtol" in names:
                found = names[one], names[other], names
    if not found or not all(
        isinstance(t, (torch.Tensor, np.ndarray)) for t in found[:2]
    ):
        return None
    with torch._C.DisableTorchFunction():
        try:
            actual, expected = map(torch.as_tensor, found[:2])
        except (TypeError, ValueError):
            return None
        if actual.shape != expected.shape:
            return None
        if marks(expected) & COMPUTED > marks(actual) & COMPUTED:
            actual, expected = expected, actual
        limits = {key: found[2].get(key) for key in ("rtol", "atol")}
        return {
            "actual": save_tensor(actual, folder),
            "expected": save_tensor(expected, folder),
            **{k: float(v) for k, v in limits.items() if isinstance(v, (int, float))},
        }
