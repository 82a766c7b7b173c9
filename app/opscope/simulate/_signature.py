"""What a kernel takes and gives, as its first stage says; later stages add to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from opscope.mlir.ir import Module, Operation, ShapedType, Type

# Arguments that the runtime supplies, by ``hacc.arg_type``.
RUNTIME_ROLES = frozenset(
    {
        "ffts_base_address",
        "sanitizer_addr",
        "sub_workspace",
        "sync_block_lock",
        "tiling_data",
        "tiling_key",
        "tiling_struct",
        "workspace",
    }
)
# The three sizes of the grid, and then the three program ids.
GRID_ARGUMENTS = 6
# Inputs beyond the parameters are reached only by address: their index, so shifted.
ADDRESS_SHIFT = 40
_TRITON_STORE = "bufferization.materialize_in_destination"
_TRITON_ROLES = {
    "SyncBlockLockArgIdx": "sync_block_lock",
    "WorkspaceArgIdx": "workspace",
}


def word(op: Operation, name: str) -> str:
    """The content of a dialect attribute, such as ``HOST``; empty if there is none."""
    return str(getattr(op.attributes.get(name), "body", ""))


def argument_attributes(function: Operation, index: int) -> dict[str, Any]:
    listed = function.attributes.get("arg_attrs")
    return dict(listed[index]) if listed else {}


def role_of(function: Operation, index: int) -> str:
    if role := argument_attributes(function, index).get("hacc.arg_type"):
        return str(role.body)
    if (
        "hacc.entry" not in function.attributes
        or "global_kernel" in function.attributes
    ):
        for attribute, name in _TRITON_ROLES.items():
            if function.attributes.get(attribute) == index:
                return name
    return ""


def has_flags(function: Operation) -> bool:
    """Whether the function orders its own pipes. Tensors leave it to the compiler."""
    ops = list(function.walk())
    return any(
        op.name in ("hivm.hir.set_flag", "hivm.hir.wait_flag") for op in ops
    ) and not any(
        getattr(value.type, "kind", "") == "tensor"
        for op in ops
        for value in op.results
    )


def is_memref(kind: Type) -> bool:
    return isinstance(kind, ShapedType) and kind.kind == "memref"


@dataclass(frozen=True)
class Parameter:
    """One of the user's arguments. A scalar has no shape."""

    position: int
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None
    is_buffer: bool
    is_output: bool
    divisor: int = 1  # of which the kernel was promised a multiple


@dataclass(frozen=True)
class Output:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    # Which input holds it afterwards; None for a result of the function.
    parameter: int | None = None


@dataclass(frozen=True)
class Signature:
    entry: str
    parameters: tuple[Parameter, ...]
    triton: bool
    # For each result, the parameter that the function merely returns, if any.
    passed_through: tuple[int | None, ...] = ()
    # Unknown until the first stage has run.
    outputs: tuple[Output, ...] | None = None

    @classmethod
    def of(cls, module: Module, entry: str | None = None) -> Self:
        halves = (f"{entry}_mix_aic", f"{entry}_mix_aiv")
        if entry not in module.functions:
            entry = next((name for name in halves if name in module.functions), entry)
        function = module.entry(entry)
        name, arguments = function.attributes["sym_name"], function.body.arguments
        if "hivm.part_of_mix" in function.attributes:
            name = name.removesuffix("_mix_aic").removesuffix("_mix_aiv")
        grid = _grid_arguments(function)
        parameters = [
            _parameter(function, index)
            for index in range(len(arguments) - grid)
            if role_of(function, index) not in RUNTIME_ROLES
        ]
        numbers = {arguments[p.position]: n for n, p in enumerate(parameters)}
        returned = function.regions[0].blocks[-1].operations[-1].operands
        return cls(name, tuple(parameters), grid > 0, tuple(map(numbers.get, returned)))

    @property
    def takes_buffers(self) -> bool:
        return self.triton or any(p.is_buffer for p in self.parameters)


def _grid_arguments(function: Operation) -> int:
    marks = ("global_kernel", "mix_mode", "func_dyn_memref_args", *_TRITON_ROLES)
    names = {op.name for op in function.walk()}
    # Older adapters mark nothing, but only Triton's kernels store like this.
    if _TRITON_STORE not in names and not any(m in function.attributes for m in marks):
        return 0
    lowered = "hivm.hir.get_block_idx" in names
    lowered |= "func_dyn_memref_args" in function.attributes
    count = GRID_ARGUMENTS // 2 if lowered else GRID_ARGUMENTS
    last = [str(argument.type) for argument in function.body.arguments[-count:]]
    return count if last == ["i32"] * count else 0


def _parameter(function: Operation, index: int) -> Parameter:
    argument = function.body.arguments[index]
    kind, attributes = argument.type, argument_attributes(function, index)
    shape: Sequence[int | None] | None = None
    if isinstance(kind, ShapedType):
        shape = (None,) if kind.shape is None else kind.shape
    scalars = {
        "!torch.int": np.int64,
        "!torch.float": np.float64,
        "!torch.bool": np.bool_,
    }
    return Parameter(
        index,
        argument.name,
        np.dtype(scalars[str(kind)]) if str(kind) in scalars else kind.dtype,
        None if shape is None else tuple(shape),
        is_memref(kind),
        attributes.get("tt.tensor_kind") == 1 or role_of(function, index) == "output",
        max(attributes.get("tt.divisibility", 1), 1),
    )
