"""Python numbers, sizes and lists: the arithmetic of symbolic shapes."""

import math
from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import DTYPE_CODES, DType, Tensor, native
from opscope.interpret.torch._table import Family, op


@op(Family.SCALAR, "size.int sym_size.int size")
def size_of(x: Tensor, dim: int | None = None) -> Any:
    return list(x.shape) if dim is None else x.shape[dim]


@op(Family.SCALAR, "numel sym_numel")
def numel(x: Tensor) -> int:
    return int(x.size)


@op(Family.SCALAR, "dim")
def rank_of(x: Tensor) -> int:
    return int(x.ndim)


@op(Family.SCALAR, "len.t len.Tensor")
def length_of(items: list[Any]) -> int:
    return len(items)


@op(Family.SCALAR, "prim.dtype")
def dtype_code(_x: Tensor, *, source: DType, packed: bool) -> int:
    codes = {name: code for code, name in DTYPE_CODES.items()}
    return 45 if packed else codes[np.dtype(source).name]


@op(Family.SCALAR, "item _local_scalar_dense ScalarImplicit")
def item(x: Tensor) -> Any:
    return native(x).item()


@op(Family.SCALAR, "Int.Tensor Int.float Int.Scalar Int.bool IntImplicit")
def to_int(x: Tensor) -> int:
    return int(item(x))


@op(Family.SCALAR, "Float.Tensor Float.Scalar FloatImplicit")
def to_float(x: Tensor) -> float:
    return float(item(x))


@op(Family.SCALAR, "Bool.Tensor Bool.int Bool.float is_nonzero")
def to_bool(x: Tensor) -> bool:
    return bool(item(x))


@op(Family.SCALAR, "add.int add.float add.float_int add add.t")
def scalar_add(a: Any, b: Any) -> Any:
    return a + b


@op(Family.SCALAR, "sub.int sub.float sub")
def scalar_sub(a: Any, b: Any) -> Any:
    return a - b


@op(Family.SCALAR, "mul.int mul.float mul.int_float mul.float_int mul")
def scalar_mul(a: Any, b: Any) -> Any:
    return a * b


@op(Family.SCALAR, "div.int div.float div")
def scalar_div(a: Any, b: Any) -> Any:
    return a / b


@op(Family.SCALAR, "floordiv.int floordiv.float")
def scalar_floordiv(a: Any, b: Any) -> Any:
    return a // b


@op(Family.SCALAR, "remainder.int fmod.int")
def scalar_mod(a: Any, b: Any) -> Any:
    """The importer writes Python's % as fmod."""
    return a % b


@op(Family.SCALAR, "pow.int_float")
def scalar_pow(a: Any, b: Any) -> Any:
    return a**b


@op(Family.SCALAR, "prim.max.int")
def scalar_max(a: Any, b: Any) -> Any:
    return max(a, b)


@op(Family.SCALAR, "prim.min.int")
def scalar_min(a: Any, b: Any) -> Any:
    return min(a, b)


@op(Family.SCALAR, "eq.int eq.float eq.bool eq.int_list")
def scalar_eq(a: Any, b: Any) -> Any:
    return a == b


@op(Family.SCALAR, "ne.int ne.float ne.bool ne.float_int ne.int_list")
def scalar_ne(a: Any, b: Any) -> Any:
    return a != b


@op(Family.SCALAR, "lt.int lt.float lt.float_int")
def scalar_lt(a: Any, b: Any) -> Any:
    return a < b


@op(Family.SCALAR, "le.int le.float")
def scalar_le(a: Any, b: Any) -> Any:
    return a <= b


@op(Family.SCALAR, "gt.int gt.float gt.float_int")
def scalar_gt(a: Any, b: Any) -> Any:
    return a > b


@op(Family.SCALAR, "ge.int ge.float ge.float_int")
def scalar_ge(a: Any, b: Any) -> Any:
    return a >= b


@op(Family.SCALAR, "__and__.bool")
def scalar_and(a: Any, b: Any) -> Any:
    return a and b


@op(Family.SCALAR, "__or__.bool")
def scalar_or(a: Any, b: Any) -> Any:
    return a or b


@op(Family.SCALAR, "__getitem__.t prim.TupleIndex")
def list_item(a: Any, b: Any) -> Any:
    return a[b]


@op(Family.SCALAR, "__not__")
def scalar_not(a: bool) -> bool:
    return not a


@op(Family.SCALAR, "neg.int neg.float")
def scalar_neg(a: float) -> float:
    return -a


@op(Family.SCALAR, "prim.abs.Scalar")
def scalar_abs(a: float) -> float:
    return abs(a)


@op(Family.SCALAR, "all.bool")
def all_true(items: list[bool]) -> bool:
    return all(items)


@op(Family.SCALAR, "any.bool")
def any_true(items: list[bool]) -> bool:
    return any(items)


@op(Family.SCALAR, "_shape_as_tensor")
def shape_as_tensor(x: Tensor) -> Tensor:
    return np.array(x.shape)


@op(Family.SCALAR, "prim.device")
def device_of(_x: Tensor) -> str:
    return "cpu"


@op(Family.SCALAR, "sqrt.int")
def scalar_sqrt(a: float) -> float:
    return math.sqrt(a)


@op(Family.SCALAR, "ceil.float ceil.Scalar")
def scalar_ceil(a: float) -> int:
    return math.ceil(a)


@op(Family.SCALAR, "prim.ListConstruct prim.TupleConstruct")
def make_list(*items: Any) -> list[Any]:
    return list(items)


@op(Family.SCALAR, "prim.ListUnpack prim.TupleUnpack")
def unpack(items: list[Any]) -> tuple[Any, ...]:
    return tuple(items)


@op(Family.SCALAR, "torch.derefine prim.unchecked_cast")
def unchanged(value: Any) -> Any:
    return value


@op(Family.SCALAR, "_assert_scalar _assert_async.msg torch.runtime.assert")
def require(condition: Tensor, message: str) -> None:
    if not condition:
        raise ValueError(f"an assertion fails: {message}")


@op(
    Family.SCALAR,
    "torch.symbolic_int torch.bind_symbolic_shape sym_constrain_range "
    "sym_constrain_range_for_size _assert_tensor_metadata",
)
def ignore(*_: Any) -> None:
    """Facts for the compiler, which compute nothing."""
