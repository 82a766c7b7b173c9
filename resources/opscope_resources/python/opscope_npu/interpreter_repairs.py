"""Where Triton's interpreter is wrong or lacking, which a witness must not be."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import triton.language as tl
from triton.language.extra.ascend import libdevice
from triton.runtime import interpreter as stock
from triton.runtime.jit import JITFunction

Handle = stock.TensorHandle

# By the names after ``__hmf_``, without their type's suffix.
_LIBRARY: dict[str, Any] = {
    "recip": np.reciprocal,
    "relu": lambda x: np.maximum(x, 0),
    "round": lambda x: np.copysign(np.floor(np.abs(x.astype(np.float64)) + 0.5), x),
    "log1p": np.log1p,
    "tan": np.tan,
    "atan": np.arctan,
    "tanh": np.tanh,
    "pow": np.power,
    "powi": np.power,
    "ldexp": np.ldexp,
    "isinf": np.isinf,
    "isnan": np.isnan,
}


def scalar(value: Any, kind: Any) -> Any:
    data = np.array([value]).astype(stock._get_np_dtype(kind))
    return tl.tensor(Handle(data, kind), kind)


def _values(handle: Any) -> Any:
    """The interpreter keeps a bfloat16 as its bits, and would compute with those."""
    kind = handle.dtype.scalar
    if kind.is_fp8():
        raise NotImplementedError("float8")
    if kind.is_bf16():
        return (handle.data.astype(np.uint32) << 16).view(np.float32)
    return handle.data


def _handle(values: Any, kind: Any) -> Any:
    if kind.is_fp8():
        raise NotImplementedError("float8")
    if not kind.is_bf16():
        return Handle(np.asarray(values).astype(stock._get_np_dtype(kind)), kind)
    bits = np.array(values, np.float32).view(np.uint32)
    nearest = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return Handle(np.where(np.isnan(values), 0x7FC0, nearest).astype(np.uint16), kind)


class Builder(stock.InterpreterBuilder):  # type: ignore[misc]
    def _apply(self, op: Any, *operands: Any) -> Any:
        values, kind = op(*map(_values, operands)), operands[-1].dtype.scalar
        if values.dtype == bool:
            return Handle(values, tl.int1)
        return _handle(values, kind) if kind.is_bf16() else Handle(values, kind)

    def unary_op(self, x: Any, op: Any) -> Any:
        return self._apply(op, x)

    def binary_op(self, x: Any, y: Any, op: Any) -> Any:
        return self._apply(op, x, Handle(y.data, x.dtype))

    def ternary_op(self, x: Any, y: Any, z: Any, op: Any) -> Any:
        return self._apply(op, x, y, z)

    def cast_impl(self, x: Any, kind: Any) -> Any:
        return _handle(_values(x), kind.scalar)

    def get_int1_ty(self) -> Any:
        return tl.int1

    def get_all_ones_value(self, kind: Any) -> Any:
        return _handle([-1], kind.scalar)

    def get_bf16(self, value: float) -> Any:
        return _handle([value], tl.bfloat16)

    def create_fp_to_fp(self, x: Any, kind: Any, rounding: Any) -> Any:
        if rounding not in (None, stock._ir.ROUNDING_MODE.RTNE):
            raise NotImplementedError("rounding towards zero")
        return self.cast_impl(x, kind)

    def create_frem(self, x: Any, y: Any) -> Any:
        return self._apply(np.fmod, x, y)

    def create_minnumf(self, x: Any, y: Any) -> Any:
        return self._apply(np.fmin, x, y)

    def create_maxnumf(self, x: Any, y: Any) -> Any:
        return self._apply(np.fmax, x, y)

    def create_umulhi(self, x: Any, y: Any) -> Any:
        kind = f"u{x.data.dtype.itemsize}"
        high = super().create_umulhi(
            *(Handle(h.data.view(kind), h.dtype) for h in (x, y))
        )
        return Handle(high.data.view(x.data.dtype), x.dtype.scalar)

    def create_fma(self, *operands: Any) -> Any:
        return self._apply(lambda x, y, z: x * y + z, *operands)

    def create_rsqrt(self, x: Any) -> Any:
        return self._apply(lambda v: 1 / np.sqrt(v), x)

    def create_tanh(self, x: Any) -> Any:
        return self._apply(np.tanh, x)

    def create_erf(self, x: Any) -> Any:
        return _handle(stock.np_erf_fp64(_values(x)), x.dtype.scalar)

    def create_dot(self, a: Any, b: Any, start: Any, *_: Any) -> Any:
        wide = np.float32 if start.dtype.scalar.is_floating() else np.int64
        product = _values(a).astype(wide) @ _values(b).astype(wide)
        return _handle(product + _values(start), start.dtype.scalar)

    def create_extern_elementwise(self, *call: Any) -> Any:
        _, _, symbol, operands, kind, _ = call
        name = symbol.removeprefix("__hmf_")
        names = (name, name.removesuffix("f"), name.removesuffix("Dh"), name[:-2])
        if not (op := next(filter(None, map(_LIBRARY.get, names)), None)):
            raise NotImplementedError(symbol)
        return _handle(op(*map(_values, operands)), kind.scalar)

    def create_atomic_rmw(self, op: Any, pointers: Any, values: Any, *rest: Any) -> Any:
        if values.dtype.scalar.is_bf16():
            raise NotImplementedError("bfloat16 atomics")
        return super().create_atomic_rmw(op, pointers, values, *rest)

    def create_gather(self, x: Any, indices: Any, axis: int) -> Any:
        return Handle(np.take_along_axis(x.data, indices.data, axis), x.dtype.scalar)

    def create_extract_scalar(self, x: Any, indices: Any) -> Any:
        return Handle(x.data[tuple(map(_number, indices))].reshape(1), x.dtype.scalar)

    def create_extract_slice(self, x: Any, *window: Any) -> Any:
        return Handle(x.data[_slices(*window)], x.dtype.scalar)

    def create_insert_slice(self, x: Any, part: Any, *window: Any) -> Any:
        whole = x.data.copy()
        whole[_slices(*window)] = part.data
        return Handle(whole, x.dtype.scalar)


def _number(value: Any) -> int:
    value = getattr(value, "value", value)
    return int(value.data.item() if isinstance(value, Handle) else value)


def _slices(*window: Any) -> tuple[slice, ...]:
    axes = zip(*([_number(value) for value in part] for part in window))
    return tuple(slice(at, at + size * step, step) for at, size, step in axes)


def _counted(*bounds: Any, step: Any = 1, **_: Any) -> Iterator[Any]:
    """In compiled code a loop's counter is a tensor, with a tensor's arithmetic."""
    is_wide = any(getattr(b, "dtype", None) == tl.int64 for b in bounds)
    whole = (0, *bounds, step) if len(bounds) == 1 else (*bounds, step)[:3]
    return (scalar(i, tl.int64 if is_wide else tl.int32) for i in range(*whole))


def _in_float32(apply: Any) -> Any:
    """NumPy would round a 16-bit sum at each step, which no vector unit does."""

    def widened(self: Any, operands: Any) -> Any:
        kinds = [tensor.dtype for tensor in operands]
        is_narrow = [k.is_floating() and k.primitive_bitwidth < 32 for k in kinds]
        wide = [t.to(tl.float32) if n else t for t, n in zip(operands, is_narrow)]
        found = apply(self, tuple(wide))
        results = found if isinstance(found, tuple) else (found,)
        back = [y.to(k) if n else y for y, k, n in zip(results, kinds, is_narrow)]
        return tuple(back) if isinstance(found, tuple) else back[0]

    return widened


class _Logic(stock.ASTTransformer):  # type: ignore[misc]
    """Compiled, ``and``, ``or`` and ``not`` work on each element of a tensor."""

    def visit_Assign(self, node: ast.Assign) -> Any:
        node.value = self.visit(node.value)
        return super().visit_Assign(node)

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        name = "logical_and" if isinstance(node.op, ast.And) else "logical_or"
        return self._call(name, node.values)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        is_not = isinstance(node.op, ast.Not)
        return (
            self._call("__not__", [node.operand])
            if is_not
            else self.generic_visit(node)
        )

    def _call(self, name: str, operands: list[ast.expr]) -> ast.Call:
        arguments = [ast.Constant(name), *map(self.visit, operands)]
        return ast.Call(ast.Name(_logic.__name__, ast.Load()), arguments, [])


def _logic(name: str, *operands: Any) -> Any:
    if any(isinstance(each, tl.tensor) for each in operands):
        builder = stock.interpreter_builder
        tensors = [tl.semantic.to_tensor(each, builder) for each in operands]
        return getattr(tl.tensor, name)(*tensors)
    first, last = operands[0], operands[-1]
    return {"logical_and": first and last, "logical_or": first or last}.get(
        name, not first
    )


def _with_constants(op: Any) -> Any:
    """In compiled code the numbers of a window are constexprs."""

    def wrapped(value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return [tl.constexpr(n) if type(n) is int else n for n in value]
        return value

    def call(*args: Any, **kwargs: Any) -> Any:
        return op(*map(wrapped, args), **{k: wrapped(v) for k, v in kwargs.items()})

    return call


def repair() -> None:
    stock.FunctionRewriter.ast_transformer = _Logic()
    builder, changed = stock.interpreter_builder, {}
    builder.__class__ = Builder
    builder.options = stock.InterpreterOptions(
        sanitize_overflow=False,
        default_dot_input_precision="ieee",
        allowed_dot_input_precisions=("ieee", "hf32"),
    )
    builder.codegen_fns["min_dot_size"] = lambda *_: (1, 1, 1)
    for name in ("extract_slice", "insert_slice", "get_element"):
        original = getattr(tl, name)
        changed[original] = _with_constants(functools.partial(_with_builder, original))
    for namespace in (tl, tl.core, tl.tensor, tl.math, libdevice):
        stock._patch_builtin(namespace, builder)
    stock._patch_lang_tensor(tl.tensor)
    stock._patch_lang_core(tl)
    stock._patch_lang_core(tl.core)
    tl.tensor.__index__ = lambda self: int(self.handle.data.item())
    tl.tensor.T = property(tl.trans)
    tl.range = _counted
    vars(tl).update({original.__name__: op for original, op in changed.items()})
    tl.compile_hint = tl.multibuffer = lambda *_, **__: None
    for kind in (stock.ReduceOps, stock.ScanOps):
        kind.apply_impl = _in_float32(kind.apply_impl)

    @functools.cache
    def rewritten(function: Any) -> Any:
        names = function.__globals__
        for name, value in list(names.items()):
            if callable(value) and getattr(value, tl.core.TRITON_BUILTIN, None) is True:
                names[name] = changed.get(
                    value, functools.partial(_with_builder, value)
                )
        names[_logic.__name__] = _logic
        if not function.__module__.startswith("triton."):
            names["range"] = _counted
        return stock.InterpretedFunction(function).rewrite()

    JITFunction.__call__ = lambda self, *a, **k: rewritten(self.fn)(*a, **k)


def _with_builder(builtin: Any, *args: Any, **kwargs: Any) -> Any:
    return builtin(*args, **{**kwargs, "_builder": stock.interpreter_builder})
