"""How the ops of the torch dialect read their operands."""

import dataclasses
from collections.abc import Callable, Sequence

from opscope.mlir.ir import Operation, Value
from opscope.tools.fusion._access import (
    GATHERS,
    MOVES,
    REDUCES,
    RESHAPES,
    UNKNOWN,
    Access,
    Emit,
    Matmul,
    Opaque,
    Pointwise,
    Read,
    constant,
    constant_of,
    element_of,
    is_tensor,
    scalar_text,
    shape_of,
    splat,
)
from opscope.tools.fusion._index import broadcast_index, identity, unit_reshape_index

# These look at a tensor's shape or type, and at none of its elements.
SHAPE_QUERIES = frozenset(
    {
        "torch.aten._assert_tensor_metadata",
        "torch.aten.dim",
        "torch.aten.empty_like",
        "torch.aten.new_empty",
        "torch.aten.numel",
        "torch.aten.size",
        "torch.aten.size.int",
        "torch.aten.sym_size.int",
        "torch.bind_symbolic_shape",
        "torch.prim.device",
        "torch.prim.dtype",
    }
)

_INFIX = {
    "mul": "{} * {}",
    "div": "{} / {}",
    "true_divide": "{} / {}",
    "neg": "-{}",
    "reciprocal": "1 / {}",
    "relu": "max({}, 0)",
    "maximum": "max({}, {})",
    "minimum": "min({}, {})",
    "clamp_min": "max({}, {})",
    "clamp_max": "min({}, {})",
    "max.other": "max({}, {})",
    "min.other": "min({}, {})",
    "eq": "{} == {}",
    "ne": "{} != {}",
    "lt": "{} < {}",
    "le": "{} <= {}",
    "gt": "{} > {}",
    "ge": "{} >= {}",
    "masked_fill": "where({1}, {2}, {0})",
    "fill": "{1}",
}
# Written as calls, under their own names.
_FUNCTIONS = """
    abs acos acosh addcdiv addcmul asin asinh atan atan2 atanh bitwise_and
    bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor ceil celu
    clamp copysign cos cosh deg2rad dequantize div.Scalar_mode div.Tensor_mode elu erf
    erfc erfinv exp exp2 expm1 fake_quantize_per_tensor_affine fix floor floor_divide
    fmax fmin fmod frac gelu gelu_backward hardshrink hardsigmoid hardswish hardtanh
    heaviside hypot int_repr isclose isfinite isinf isnan isneginf isposinf ldexp
    leaky_relu lerp log log10 log1p log2 log_sigmoid logaddexp logaddexp2 logical_and
    logical_not logical_or logical_xor logit mish nan_to_num pow quantize_per_tensor
    rad2deg relu6 remainder round rsqrt selu sgn sigmoid sigmoid_backward sign signbit
    silu sin sinh softplus softshrink special_expm1 sqrt square tan tanh tanh_backward
    threshold threshold_backward trunc where.Scalar where.ScalarOther where.ScalarSelf
    where.self xlogy __and__ __or__ __xor__ __lshift__ __rshift__
"""


def torch_access(op: Operation) -> Access:
    """Looks up ``add.Tensor`` under that name first, then under ``add``."""
    name = op.name.removeprefix("torch.").removeprefix("aten.")
    entry = _OPS.get(name) or _OPS.get(name.partition(".")[0], UNKNOWN)
    if isinstance(entry, Opaque):
        return entry
    return entry(op) if len(op.results) == 1 and is_tensor(op.result) else UNKNOWN


def _pointwise(
    result: Value, operands: Sequence[Value], spell: Callable[..., str]
) -> Pointwise:
    """Broadcasts become explicit here. `spell` gets the text of every operand."""
    tensors = [value for value in operands if is_tensor(value)]

    def body(registers: Sequence[str], _: Sequence[str], emit: Emit) -> str:
        held = dict(zip(tensors, registers, strict=True))
        texts = [held.get(value) or scalar_text(value) for value in operands]
        return emit(spell(*texts), element_of(result))

    return Pointwise(
        tuple(_broadcast(value, result) for value in tensors),
        body,
        tuple(value for value in operands if not is_tensor(value)),
    )


def _broadcast(value: Value, result: Value) -> Read:
    return Read(value, broadcast_index(shape_of(value), shape_of(result)))


def _spelled(spell: Callable[..., str]) -> Callable[[Operation], Access]:
    return lambda op: _pointwise(op.result, op.operands, spell)


def _call(name: str) -> Callable[[Operation], Access]:
    function = name.partition(".")[0].strip("_")
    return _spelled(lambda *texts: f"{function}({', '.join(texts)})")


def _scaled(factor: str, text: str) -> str:
    return text if factor in ("1", "1.0") else f"{factor} * {text}"


def _copy(op: Operation) -> Access:
    return Pointwise((_broadcast(op.operands[0], op.result),))


def _cast(op: Operation) -> Access:
    return _pointwise(
        op.result, op.operands[:1], f"{element_of(op.result)}({{}})".format
    )


def _dropout(op: Operation) -> Access:
    _, probability, training = map(constant_of, op.operands)
    if probability == 0 or (not isinstance(training, Value) and not training):
        return _copy(op)
    return Opaque("in training it draws random numbers, which this model leaves out")


def _reshape(op: Operation) -> Access:
    source, result = shape_of(op.operands[0]), shape_of(op.result)
    index = unit_reshape_index(source, result)
    # A view may trade one dynamic size against another.
    ambiguous = source.count(None) > 1 and "squeeze" not in op.name
    if index is None or ambiguous:
        return RESHAPES
    return Pointwise((Read(op.operands[0], index),))


def _permute(op: Operation) -> Access:
    source, *arguments = op.operands
    order = list(range(rank := len(shape_of(source))))
    if len(arguments) == 1 and isinstance(listed := arguments[0].owner, Operation):
        arguments = list(listed.operands)
    axes = [constant_of(axis) for axis in arguments]
    if not all(isinstance(axis, int) and -rank <= axis < rank for axis in axes):
        return MOVES
    if "permute" in op.name:
        order = [axis % rank for axis in axes]
    elif axes:
        order[axes[0]], order[axes[1]] = order[axes[1]], order[axes[0]]
    else:
        order.reverse()
    if sorted(order) != list(range(rank)):
        return MOVES
    index = tuple(f"{{{order.index(axis)}}}" for axis in range(rank))
    return Pointwise((Read(source, index),))


def _triangle(comparison: str) -> Callable[[Operation], Access]:
    def access(op: Operation) -> Access:
        source, diagonal = op.operands

        def body(registers: Sequence[str], at: Sequence[str], emit: Emit) -> str:
            kept = f"{at[-1]} - {at[-2]} {comparison} {scalar_text(diagonal)}"
            return emit(f"where({kept}, {registers[0]}, 0)", element_of(op.result))

        rank = len(shape_of(source))
        read = Read(source, identity(rank))
        return Pointwise((read,), body, (diagonal,)) if rank > 1 else UNKNOWN

    return access


def _filled(position: int) -> Callable[[Operation], Access]:
    """Through a register, since the value is rounded to the tensor's type."""
    return lambda op: _pointwise(op.result, [op.operands[position]], str)


def _biased(
    op: Operation, bias: Value, factors: Sequence[Value], spell: Callable[..., str]
) -> Access:
    if not is_tensor(bias):
        return Matmul(op.result)
    product = dataclasses.replace(op.result, name="mm")
    return Matmul(product, _pointwise(op.result, [product, bias, *factors], spell))


def _linear(op: Operation) -> Access:
    return _biased(op, op.operands[2], (), "{} + {}".format)


def _addmm(op: Operation) -> Access:
    return _biased(
        op,
        op.operands[0],
        op.operands[3:],
        lambda mm, bias, beta, alpha: f"{_scaled(alpha, mm)} + {_scaled(beta, bias)}",
    )


def _each(names: str, entry: "_Entry") -> dict[str, "_Entry"]:
    return dict.fromkeys(names.split(), entry)


_Entry = Callable[[Operation], Access] | Opaque

_OPS: dict[str, _Entry] = {
    **_each("mm bmm matmul mv _int_mm", lambda op: Matmul(op.result)),
    "linear": _linear,
    **_each("addmm baddbmm", _addmm),
    **{name: _spelled(template.format) for name, template in _INFIX.items()},
    **{name: _call(name) for name in _FUNCTIONS.split()},
    "add": _spelled(lambda x, y, alpha: f"{x} + {_scaled(alpha, y)}"),
    "sub": _spelled(lambda x, y, alpha: f"{x} - {_scaled(alpha, y)}"),
    "rsub": _spelled(lambda x, y, alpha: f"{y} - {_scaled(alpha, x)}"),
    "triu": _triangle(">="),
    "tril": _triangle("<="),
    **_each("to _to_copy type_as prims.convert_element_type", _cast),
    **_each(
        "expand expand_as broadcast_to clone contiguous alias detach lift_fresh_copy "
        "tensor_static_info_cast copy.to_vtensor",
        _copy,
    ),
    "dropout": _dropout,
    **_each(
        "view _unsafe_view reshape view_as flatten unflatten squeeze unsqueeze "
        "prims.squeeze prims.collapse prims.split_dim",
        _reshape,
    ),
    "view.dtype": UNKNOWN,
    **_each("permute transpose t numpy_T", _permute),
    "vtensor.literal": lambda op: splat(op.attributes["value"]),
    **_each("zeros zeros_like new_zeros", lambda _: constant("0")),
    **_each("ones ones_like new_ones", lambda _: constant("1")),
    **_each("scalar_tensor prim.NumToTensor.Scalar", _filled(0)),
    **_each("full full_like", _filled(1)),
    "new_full": _filled(2),
    **_each(
        "sum mean prod max min amax amin aminmax argmax argmin any all var std "
        "var_mean norm linalg_vector_norm logsumexp cumsum cumprod softmax _softmax "
        "_safe_softmax log_softmax _log_softmax layer_norm native_layer_norm rms_norm "
        "group_norm native_group_norm sort topk convolution conv1d conv2d conv3d "
        "max_pool2d avg_pool2d adaptive_avg_pool2d scaled_dot_product_attention",
        REDUCES,
    ),
    **_each(
        "slice select narrow split split_with_sizes chunk unbind cat stack flip roll "
        "repeat tile constant_pad_nd pad slice_scatter select_scatter diagonal movedim "
        "as_strided glu",
        MOVES,
    ),
    **_each(
        "gather index index_select embedding scatter scatter_add index_put "
        "masked_select take_along_dim",
        GATHERS,
    ),
}
