"""The linalg dialect. In the generic form every named op spells out its body, so only
its indexing maps have to be known here.
"""

from typing import Any

import numpy as np

from opscope.interpret._machine import Machine
from opscope.interpret._numbers import widened
from opscope.interpret._registry import Step, builds, runs
from opscope.interpret.dialects._structured import Structured, projection
from opscope.interpret.dialects._views import declared_shape
from opscope.mlir.ir import AffineExpr, AffineMap, Operation

_ELEMENTWISE = (
    "abs add ceil copy div div_unsigned elemwise_binary elemwise_unary erf exp fill "
    "floor log map max min mul negf powf reciprocal round rsqrt select sqrt square sub "
    "tanh"
)
# The axes of each operand. A capital is an output position plus the window's offset:
# H is h * stride + y * dilation, and likewise W from w and x, and D from d and z.
_AXES = {
    "dot": "k,k,",
    "matvec": "mk,k,m",
    "vecmat": "k,kn,n",
    "matmul": "mk,kn,mn",
    "matmul_unsigned": "mk,kn,mn",
    "matmul_transpose_a": "km,kn,mn",
    "matmul_transpose_b": "mk,nk,mn",
    "quantized_matmul": "mk,kn,,,mn",
    "batch_matvec": "bmk,bk,bm",
    "batch_vecmat": "bk,bkn,bn",
    "batch_matmul": "bmk,bkn,bmn",
    "batch_matmul_transpose_a": "bkm,bkn,bmn",
    "batch_matmul_transpose_b": "bmk,bnk,bmn",
    "batch_reduce_matmul": "bmk,bkn,mn",
    "quantized_batch_matmul": "bmk,bkn,,,bmn",
    "mmt4d": "mkab,nkcb,mnac",
    "conv_1d": "W,x,w",
    "conv_1d_ncw_fcw": "ncW,fcx,nfw",
    "conv_1d_nwc_wcf": "nWc,xcf,nwf",
    "conv_2d": "HW,yx,hw",
    "conv_2d_nchw_fchw": "ncHW,fcyx,nfhw",
    "conv_2d_ngchw_gfchw": "ngcHW,gfcyx,ngfhw",
    "conv_2d_ngchw_fgchw": "ngcHW,fgcyx,ngfhw",
    "conv_2d_nhwc_fhwc": "nHWc,fyxc,nhwf",
    "conv_2d_nhwc_hwcf": "nHWc,yxcf,nhwf",
    "conv_3d_ncdhw_fcdhw": "ncDHW,fczyx,nfdhw",
    "conv_3d_ndhwc_dhwcf": "nDHWc,zyxcf,ndhwf",
    "depthwise_conv_1d_ncw_cw": "ncW,cx,ncw",
    "depthwise_conv_1d_nwc_wc": "nWc,xc,nwc",
    "depthwise_conv_2d_nchw_chw": "ncHW,cyx,nchw",
    "depthwise_conv_2d_nhwc_hwc": "nHWc,yxc,nhwc",
    "depthwise_conv_2d_nhwc_hwcm": "nHWc,yxcm,nhwcm",
    **{f"pooling_ncw_{kind}": "ncW,x,ncw" for kind in ("max", "sum")},
    **{f"pooling_nchw_{kind}": "ncHW,yx,nchw" for kind in ("max", "sum")},
    **{f"pooling_nwc_{kind}": "nWc,x,nwc" for kind in ("max", "min", "sum")},
    **{f"pooling_nhwc_{kind}": "nHWc,yx,nhwc" for kind in ("max", "min", "sum")},
    **{f"pooling_ndhwc_{kind}": "nDHWc,zyx,ndhwc" for kind in ("max", "min", "sum")},
}
_WINDOW = {"D": "z", "H": "y", "W": "x"}


def apply_body(m: Machine, op: Operation, *operands: Any) -> Any:
    """Run an op whose operands all have the shape of its one output, or are scalars."""
    *sources, target = operands
    values = [m.read(source, op) for source in sources]
    shapes = {value.shape for value in values if value.ndim} - {target.shape}
    if shapes:  # the general path checks and explains
        maps = [projection(target.ndim, range(np.ndim(v))) for v in values]
        maps.append(projection(target.ndim, range(target.ndim)))
        return Structured(op, maps, 1)(m, op, *values, target)
    outer = m.indices
    m.indices = lambda axis: np.indices(target.shape, sparse=True)[axis]
    (result,) = m.run(op.body, [*values, target])
    m.indices = outer
    return m.deliver(target, result, op, op.operands[-1].type)


runs(*(f"linalg.{name}" for name in _ELEMENTWISE.split()))(apply_body)


@runs("linalg.index")
def _index(m: Machine, op: Operation) -> Any:
    return m.indices(op.attributes["dim"])


@builds("linalg.generic", "linalg.contract", "linalg.elementwise")
def _generic(op: Operation) -> Step:
    if "indexing_maps" not in op.attributes:
        return apply_body
    return Structured(op, op.attributes["indexing_maps"], len(op.operand_groups()[1]))


@builds(*(f"linalg.{name}" for name in _AXES))
def _named(op: Operation) -> Step:
    if "indexing_maps" in op.attributes:
        return _generic(op)
    operands = _AXES[op.name.removeprefix("linalg.")].split(",")
    loops = list(dict.fromkeys("".join(reversed(operands)).lower()))
    spatial = [letter for letter in operands[0] if letter.isupper()]

    def scaled(letter: str, attribute: str, position: int) -> AffineExpr:
        factors = op.attributes.get(attribute)
        factor = 1 if factors is None else int(factors.array[position])
        axis = AffineExpr("dim", loops.index(letter))
        return AffineExpr("*", axis, AffineExpr("constant", factor))

    def index(letter: str) -> AffineExpr:
        if letter.islower():
            return AffineExpr("dim", loops.index(letter))
        position = spatial.index(letter)
        start = scaled(letter.lower(), "strides", position)
        return AffineExpr("+", start, scaled(_WINDOW[letter], "dilations", position))

    maps = [AffineMap(len(loops), 0, tuple(map(index, axes))) for axes in operands]
    return Structured(op, maps, 1)


@builds("linalg.reduce")
def _reduce(op: Operation) -> Step:
    rank, count = len(declared_shape(op.operands[0])), len(op.operands) // 2
    kept = [axis for axis in range(rank) if axis not in op.attributes["dimensions"]]
    maps = [projection(rank, range(rank))] * count + [projection(rank, kept)] * count
    return Structured(op, maps, count)


@runs("linalg.broadcast")
def _broadcast(m: Machine, op: Operation, source: Any, target: Any) -> Any:
    values = np.expand_dims(m.read(source, op), op.attributes["dimensions"])
    return m.deliver(target, values, op, op.operands[1].type)


@runs("linalg.transpose")
def _transpose(m: Machine, op: Operation, source: Any, target: Any) -> Any:
    values = m.read(source, op).transpose(op.attributes["permutation"])
    return m.deliver(target, values, op, op.operands[1].type)


@runs("linalg.softmax")
def _softmax(m: Machine, op: Operation, source: Any, target: Any) -> Any:
    values, axis = widened(m.read(source, op)), op.attributes["dimension"]
    powers = np.exp(values - values.max(axis, keepdims=True))
    total = powers.sum(axis, np.float64, keepdims=True)
    return m.deliver(target, powers / total, op, op.operands[1].type)
