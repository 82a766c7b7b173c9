"""From an op in the IR to the function or constant that it stands for."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from opscope.base import InputError, OpscopeError, UnsupportedError
from opscope.interpret._program import require_memory
from opscope.interpret.torch import _mutation as mutation
from opscope.interpret.torch._casts import same
from opscope.interpret.torch._footprint import largest_shape
from opscope.interpret.torch._numbers import fitted
from opscope.interpret.torch._scalars import ignore
from opscope.interpret.torch._table import TABLE, Family, TorchOp, name_of
from opscope.mlir import ir

CONSTANTS = (
    *(f"torch.constant.{kind}" for kind in ("bool", "int", "float", "number")),
    *(f"torch.constant.{kind}" for kind in ("none", "str", "device")),
    "torch.vtensor.literal",
)

# What ops compute in, and so what their results cost, whatever type is declared.
_WORKING_TYPE = np.dtype(np.float64)
# How NumPy and the ops answer operands that make no sense.
_REFUSALS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

_MOVES = (Family.VIEW, Family.JOIN, Family.INDEXING, Family.CREATION, Family.SCALAR)

_signature = functools.cache(inspect.signature)


@dataclass(frozen=True)
class Call:
    """``function(*operands, **keywords)``, and the type of each tensor result.

    `in_place` stores the result in the first operand; `copied` gives it new memory.
    """

    function: Callable[..., Any]
    keywords: Mapping[str, Any] = field(default_factory=dict)
    dtypes: tuple[np.dtype[Any] | None, ...] = ()
    in_place: bool = False
    copied: bool = False


def constant_value(op: ir.Operation) -> Any:
    value = op.attributes.get("value")
    if not isinstance(value, ir.DenseElements):
        return value
    try:
        return value.array.view(np.uint8) if op.result.type.is_packed else value.array
    except OpscopeError as error:
        raise type(error)(error.message, *op.location) from None


def resolve(op: ir.Operation) -> Call:
    """For any torch op but a constant."""
    name, entry = name_of(op), TABLE.get(mutation.plain_name(op))
    if entry is None:
        raise UnsupportedError(f"{name} is not supported", *op.location)
    in_place = mutation.works_in_place(op)
    if in_place and (view := mutation.lost_view(op)):
        raise UnsupportedError(
            f"{name} on the result of {name_of(view)} is not supported; export with "
            "run_decompositions()",
            *op.location,
        )
    _check_storage(op, entry)
    function = entry.function
    signature = _signature(function)
    try:
        dtypes = tuple(_declared_dtype(result.type) for result in op.results)
        keywords: dict[str, Any] = {}
        if "source" in signature.parameters:
            keywords["source"] = op.operands[0].type.dtype
        if "result" in signature.parameters:
            keywords["result"] = dtypes[0]
        if "message" in op.attributes and "message" in signature.parameters:
            keywords["message"] = op.attributes["message"]
        if "packed" in signature.parameters:
            keywords["packed"] = op.operands[0].type.is_packed
        signature.bind(*op.operands, **keywords)
    except UnsupportedError as error:
        raise UnsupportedError(f"{name}: {error.message}", *op.location) from None
    except (TypeError, IndexError):
        raise UnsupportedError(
            f"{name} with {len(op.operands)} operands is not supported", *op.location
        ) from None
    return Call(function, keywords, dtypes, in_place, mutation.needs_own_memory(op))


def _check_storage(op: ir.Operation, entry: TorchOp) -> None:
    """The integers that hold packed and quantised tensors must not pass for values."""
    types = [value.type for value in (*op.operands, *op.results)]
    tensors = [of for of in types if isinstance(of, ir.ShapedType)]
    if any(of.is_quantised for of in tensors):
        copies = entry.function is same and all(of.is_quantised for of in tensors)
        fits = copies or entry.family is Family.QUANTISATION or entry.function is ignore
        reason = "quantised tensors; dequantise them first"
    elif any(of.is_packed for of in tensors):
        fits = (
            entry.family in _MOVES
            or entry.function is ignore
            or (entry.family is Family.CAST and all(of.is_packed for of in tensors))
        )
        reason = "float4_e2m1fn_x2, which PyTorch only moves and views as other types"
    else:
        return
    if not fits:
        raise UnsupportedError(
            f"{name_of(op)} is not supported on {reason}", *op.location
        )


def _declared_dtype(of: ir.Type) -> np.dtype[Any] | None:
    if not isinstance(of, ir.ShapedType) or isinstance(of.element, ir.DialectType):
        return None  # not a tensor, or a quantised one
    if of.element is None:
        raise UnsupportedError(f"the result type {of} does not name its dtype")
    return of.dtype


def bind(op: ir.Operation) -> Callable[..., Any]:
    """What the interpreter calls with the operands' values."""
    if op.name in CONSTANTS:
        value = constant_value(op)
        if isinstance(value, np.ndarray) and mutation.needs_own_memory(op):
            return lambda: mutation.fresh(value)  # a module's buffer may be updated
        return lambda: value
    call, entry = resolve(op), TABLE[mutation.plain_name(op)]
    for result in op.results:
        shape = getattr(result.type, "shape", None) or ()
        require_memory([size or 0 for size in shape], _WORKING_TYPE)
    own: Callable[..., Any] = mutation.fresh if call.copied else np.asarray

    def run(*operands: Any) -> Any:
        try:
            require_memory(largest_shape(entry, operands), _WORKING_TYPE)
            returned = call.function(*operands, **call.keywords)
        except _REFUSALS as error:
            raise InputError(f"{name_of(op)} failed: {error}") from error
        if not op.results:
            return ()
        if call.in_place:
            return mutation.store(operands[0], fitted(returned, call.dtypes[0]))
        values = returned if isinstance(returned, tuple) else (returned,)
        # A broadcast takes no memory until it is rounded.
        require_memory(getattr(values[0], "shape", ()), _WORKING_TYPE)
        results = tuple(
            value if dtype is None else own(fitted(value, dtype))
            for value, dtype in zip(values, call.dtypes, strict=True)
        )
        if call.dtypes[0] is not None:
            _check_shape(results[0].shape, op.results[0].type)
        return results if len(results) > 1 else results[0]

    return run


def _check_shape(shape: tuple[int, ...], declared: ir.Type) -> None:
    """The dialect's verifier checks few shapes, so hand-written IR can be wrong."""
    assert isinstance(declared, ir.ShapedType)
    if not declared.admits(shape):
        raise ValueError(f"the result has shape {list(shape)}, but is a {declared}")
