"""Programs whose PyTorch results the differential test holds Opscope to.

Each takes tensors of `TENSORS` by name. After a change, run `export_programs.py`.
"""

import torch
import torch.ao.quantization.fx._decomposed
from torch.nn import functional as F

aten, prims, quantized = torch.ops.aten, torch.ops.prims, torch.ops.quantized_decomposed

torch.manual_seed(0)
INF, NAN = float("inf"), float("nan")
TENSORS = {
    "x": torch.randn(3, 8),
    "y": torch.randn(3, 8),
    "unit": torch.rand(3, 8) * 0.9 + 0.05,
    "row": torch.randn(8),
    "square": torch.randn(8, 8),
    "scalar": torch.tensor(0.1234567),
    "odd": torch.tensor([NAN, INF, -INF, -0.0, 0.5, 1.5, -2.5, 470.0]),
    "half": torch.randn(3, 8).half(),
    "brain": torch.randn(3, 8).bfloat16(),
    "ints": torch.randint(-99, 99, (3, 8), dtype=torch.int32),
    "small": torch.randint(1, 7, (3, 8), dtype=torch.int32),
    "signed": torch.randint(-128, 128, (8, 8), dtype=torch.int8),
    "unsigned": torch.randint(0, 256, (3, 8), dtype=torch.uint8),
    "mask": torch.rand(3, 8) > 0.4,
    "labels": torch.tensor([5, 0, 5]),
    "order": torch.rand(3, 8).argsort()[:, :4].contiguous(),
    "line": torch.randn(2, 4, 7),
    "image": torch.randn(1, 4, 6, 7),
    "volume": torch.randn(1, 2, 4, 5, 4),
    "filters": torch.randn(4, 2, 3, 3),
    "channel": torch.randn(4),
    "heads": torch.randn(1, 4, 5, 8),
}

PROGRAMS = {}
# As written, as PyTorch decomposes it, and as torch-mlir decomposes it.
FORMS = ("whole", "decomposed", "lowered")
# For programs on which torch-mlir's own decompositions fail or differ from PyTorch.
UNLOWERED = ("whole", "decomposed")


def program(function=None, **options):
    """`dynamic` names the inputs whose first dimension is symbolic. `forms` limits
    the exported forms, where the exporter fails on the others."""

    def add(function):
        PROGRAMS[function.__name__] = function, options
        return function

    return add(function) if function else add


def each(names, *args):
    """Calls ATen overloads by name, as the public functions do not reach them all."""
    results = []
    for name in names.split():
        packet, _, overload = name.partition(".")
        results.append(getattr(getattr(aten, packet), overload or "default")(*args))
    return results


@program
def arithmetic(x, y, unit, row):
    return (
        each("add.Tensor sub.Tensor rsub.Tensor mul.Tensor div.Tensor", x, row),
        each("add.Scalar sub.Scalar rsub.Scalar", x, 1.5, 2),
        each("mul.Scalar div.Scalar fmod.Scalar remainder.Scalar", x, -0.7),
        each("floor_divide.Scalar copysign.Scalar clamp_min clamp_max", x, -0.7),
        each("true_divide.Tensor floor_divide remainder.Tensor fmod.Tensor", x, y),
        each("maximum minimum max.other min.other copysign.Tensor", x, y),
        each("clamp_min.Tensor clamp_max.Tensor", x, y),
        each("clamp clip hardtanh", x, -0.5, 0.25),
        each("neg abs absolute square reciprocal sign sgn frac", x),
        each("addcmul addcdiv lerp.Tensor clamp.Tensor", x, y, unit),
        [torch.div(x, y, rounding_mode=mode) for mode in ("trunc", "floor")],
        aten.div.Scalar_mode(x, 0.3, rounding_mode="floor"),
        (torch.add(x, y, alpha=-2.5), x.lerp(y, 0.3), x.round(decimals=1)),
        (x**3, unit**-0.5, unit**y, 2**x, torch.remainder(2.5, y), x.clamp(1, -1)),
    )


@program
def special_values(odd, row):
    return (
        each("round floor ceil trunc fix relu sign isnan isinf isfinite", odd),
        each("isposinf isneginf signbit exp sqrt sigmoid tanh erf argmax", odd),
        each("maximum minimum fmax fmin", odd, row),
        (odd.nan_to_num(), odd.half().nan_to_num(1, 2), odd.clamp(-1, 1), row * INF),
        (odd.max(0), odd.sort(descending=True), odd[2:].softmax(0), odd[2:].nansum()),
    )


@program(forms=["whole"])
def promotion(x, half, brain, scalar, ints, small, unsigned, mask, signed):
    long = ints.long() * 41
    # Whole vectors, since PyTorch's loop over a tail rounds once more.
    brains, halves = ([v.repeat(8, 1), v.flip(0).repeat(8, 1)] for v in (brain, half))
    return (
        (ints / small, ints * x, ints * 2.5, small.sqrt(), long * half, half * scalar),
        (half + 0.1234567, half * 0.1234567, brain / 0.1234567, half + brain),
        (half.new_tensor(0.1) == 0.1, ints > 2.5, unsigned + 200, unsigned + signed[0]),
        (torch.add(*brains, alpha=0.3), torch.sub(*halves, alpha=0.3)),
        (unsigned.sub(unsigned[0], alpha=3), F.hardshrink(brain * 0 + 0.3, 0.3)),
        (mask + (x > 0), mask * mask, unsigned.sum(), mask.sum(1), mask.cumsum(1)),
        (
            half.new_ones(4096, 2).sum(0),
            brain.new_ones(4096).sum(),
            (half - 12).sigmoid(),
        ),
        (aten.sum.dim_IntList(x, []), aten.sum.dim_IntList(x, None)),
        ((x * 9).sum(1, dtype=torch.int32), half.softmax(1, torch.float32)),
        (torch.cat([half, ints, x]), torch.where(mask, ints, half), ints**2),
    )


@program
def integers(ints, small, mask, x):
    return (
        each("floor_divide remainder.Tensor fmod.Tensor", ints, -small),
        each("bitwise_and.Tensor bitwise_or.Tensor bitwise_xor.Tensor", ints, small),
        each("bitwise_and.Scalar bitwise_or.Scalar bitwise_xor.Scalar", ints, 21),
        each("__and__.Tensor __or__.Tensor __xor__.Tensor", mask, x > 0),
        each("__and__.Scalar __or__.Scalar __xor__.Scalar", ints, -6),
        each("bitwise_left_shift.Tensor bitwise_right_shift.Tensor", ints, small),
        each("__lshift__.Tensor __rshift__.Tensor", ints, small),
        each("__lshift__.Scalar bitwise_left_shift.Tensor_Scalar", ints, 3),
        each("__rshift__.Scalar bitwise_right_shift.Tensor_Scalar", ints, 3),
        (~ints, ~mask, torch.div(ints, small, rounding_mode="trunc"), ints**small),
    )


@program
def comparisons(x, y, small, mask, scalar):
    names = ["eq", "ne", "lt", "le", "gt", "ge"]
    return (
        [each(f"{name}.Tensor", small, small.flip(0)) for name in names],
        [each(f"{name}.Scalar", small, 3) for name in names],
        each("logical_and logical_or logical_xor", mask, small - 2),
        (mask.logical_not(), torch.isclose(x, y, 0.5, 0.5), torch.where(mask, x, y)),
        (torch.where(mask, 1.0, y), torch.where(mask, x, 2), torch.where(mask, 1, 0)),
        (x.masked_fill(mask, -INF), x.masked_fill(mask, scalar)),
    )


@program
def functions(x, y, unit):
    return (
        each("exp exp2 expm1 special_expm1 sin cos tan atan sinh cosh tanh asinh", x),
        each("erf special_erf erfc deg2rad rad2deg sinc angle frexp.Tensor", x),
        each("log log2 log10 log1p sqrt rsqrt asin acos atanh logit lgamma", unit),
        each("atan2 hypot logaddexp logaddexp2 ldexp.Tensor", x, y),
        ((unit + 1).acosh(), (2 * unit - 1).erfinv(), x.xlogy(unit), x.logit(0.1)),
    )


@program(forms=UNLOWERED)
def activations(x, y, row):
    z = 4 * x
    return (
        each("relu relu6 sigmoid special_expit log_sigmoid silu gelu selu mish", z),
        each("hardsigmoid hardswish hardshrink softshrink glu", z),
        each("leaky_relu elu celu", z, 0.3),
        (F.gelu(z, approximate="tanh"), F.softplus(z, 2, 5), F.threshold(z, 1, -3)),
        (F.prelu(z, row), aten._prelu_kernel(z, row), aten.log_sigmoid_forward(z)[0]),
        each("dropout feature_dropout native_dropout", x, 0.5, False),
        each("sigmoid_backward tanh_backward silu_backward gelu_backward", y, x),
        aten.gelu_backward(y, x, approximate="tanh"),
        aten.threshold_backward(y, x, 0),
        each("_softmax_backward_data _log_softmax_backward_data", y, x, 1, x.dtype),
    )


@program
def casts(x, odd, ints, half):
    floats = (
        "bfloat16 float16 float8_e5m2 float8_e4m3fn float8_e5m2fnuz float8_e4m3fnuz"
    )
    whole = "bool uint8 int8 int16 int32 int64 uint32"
    values = torch.cat([x.flatten() * 100, odd, torch.tensor([1.003, 257, 1e5, 1e-3])])
    return (
        [values.to(getattr(torch, name)) for name in floats.split()],
        [(x * 300).to(getattr(torch, name)) for name in whole.split()],
        (values.to(torch.float8_e8m0fnu), x.double() / 3, (ints * 99).to(torch.int8)),
        (x.type_as(half), x.to(half), x.to("cpu", torch.half), half.view(torch.int16)),
        aten.to.dtype_layout(x, dtype=torch.half),
        each("clone alias alias_copy detach _to_copy", x),
        (x.t().contiguous(), aten.copy(x, ints[0]), ints.view(torch.uint8)),
    )


@program
def complex_numbers(x, y, unit):
    z = torch.view_as_complex(x.reshape(3, 4, 2)) * torch.polar(unit[:, :4], y[:, 4:])
    spectrum = torch.fft.rfft(x)
    return (
        (torch.view_as_real(z), z.abs(), z.real, z.imag, torch.complex(x, y)),
        (z.conj().resolve_conj(), z.conj_physical()),
        (torch.fft.fft(x, 6, 0, "ortho"), torch.fft.ifft(z), torch.fft.irfft(spectrum)),
    )


@program
def quantisation(x, unit, signed):
    scales, zeros = unit[:, 0] / 20, torch.tensor([3, -5, 0])
    limits = -128, 127, torch.int8
    q = quantized.quantize_per_tensor(x, 0.013, 4, *limits)
    by_row = quantized.quantize_per_channel(x, scales.double(), zeros, 0, *limits)
    scale = x.abs().amax(1, True) / 127
    dynamic = (x / scale).round().clamp(-128, 127).to(torch.int8)
    return (
        (q, quantized.dequantize_per_tensor(q, 0.013, 4, *limits), by_row),
        quantized.dequantize_per_channel(by_row, scales.double(), zeros, 0, *limits),
        torch._int_mm(dynamic, signed) * scale,
    )


@program
def more_quantisation(x, unit, signed, row):
    limits = -128, 127, torch.int8
    scale, zero = quantized.choose_qparams.tensor(x, -128, 127, 1e-7, torch.int8)
    q = quantized.quantize_per_tensor.tensor(x, scale, zero, *limits)
    scales, zeros = unit[:, :2] / 20, (unit[:, 2:4] * 9).round()
    token = scales[:, :1], zeros[:, :1], *limits
    by_row = scales[:, 0], zeros[:, 0].int(), 0, -20, 20
    return (
        (q, scale, quantized.dequantize_per_tensor.tensor(q, scale, zero, *limits)),
        quantized.quantize_per_token(x, *token),
        quantized.dequantize_per_token(q, *token, torch.float32),
        quantized.quantize_per_channel_group(x, scales, zeros, *limits, 4),
        quantized.dequantize_per_channel_group(q, scales, zeros, *limits, 4, x.dtype),
        torch.fake_quantize_per_tensor_affine(x, 0.1, 2, -8, 7),
        aten.fake_quantize_per_tensor_affine_cachemask(x, 0.1, 2, -8, 7),
        torch.fake_quantize_per_channel_affine(x, *by_row),
        aten.fake_quantize_per_channel_affine_cachemask(x, *by_row),
        aten._weight_int8pack_mm(x, signed, row),
    )


@program
def reductions(line, x, small, mask):
    return (
        each("sum mean prod max min var std var_mean argmax argmin median", x),
        each("sum.dim_IntList mean.dim amax amin logsumexp", line, [0, -1], True),
        each("max.dim min.dim argmax argmin prod.dim_int", small, 1, True),
        each("any all count_nonzero", mask),
        each("any.dim all.dim count_nonzero", mask, 0),
        each("any.dims all.dims count_nonzero.dim_IntList", mask, [0]),
        each("var.dim std.dim var_mean.dim", line, [1], False),
        [f(line, (1, 2), correction=2) for f in (torch.var, torch.std, torch.var_mean)],
        (torch.std_mean(x, 1, correction=0), x.aminmax(dim=0), x.trace(), x.diff()),
        [torch.linalg.vector_norm(x, order, 1) for order in (0, 1, 2, 3, INF, -INF)],
        (torch.linalg.norm(x, dim=1), aten.norm(x), aten.norm(x, 1, [0], True)),
        each("cumsum cumprod logcumsumexp", x, 1),
        each("cummax cummin", small, 1),
    )


@program
def sorting(x, y, small, labels):
    edges = x.sort().values
    return (
        (
            edges,
            x.argsort(0),
            x.topk(3),
            x.topk(2, 0, False),
            x.kthvalue(3),
            x.median(1),
        ),
        (small.sort(stable=True, descending=True), small.argsort(stable=True)),
        (torch.searchsorted(edges, y), torch.bucketize(y, edges[0], right=True)),
        (small.float().histc(4, 1, 5), torch.isin(small, labels)),
    )


@program
def shapes_from_data(x, mask, small, labels):
    return (
        (mask.nonzero(), x[mask], x.masked_select(mask), x[torch.where(mask)]),
        (mask.nonzero(as_tuple=True), labels.bincount(minlength=8)),
        torch.unique(small, return_inverse=True, return_counts=True),
        torch.unique_consecutive(small, return_inverse=True, return_counts=True),
        (x.repeat_interleave(labels, 0), torch.repeat_interleave(labels)),
        x * small[0, 0].item(),
    )


@program(forms=UNLOWERED)
def norms(x, y, row, image, channel):
    variance = channel.abs() + 0.5
    running = channel, -channel, channel / 2, variance
    return (
        (x.softmax(0), x.log_softmax(1), F.normalize(x), F.cosine_similarity(x, y)),
        each("_softmax _log_softmax", x, 1, False),
        aten._safe_softmax(x.masked_fill(y[:, :1] > 0, -INF), 1),
        (F.layer_norm(x, [8], row, y[0]), F.layer_norm(image, [6, 7])),
        (F.rms_norm(x, [8], row, 1e-6), F.rms_norm((x / 999).half(), [8])),
        aten.native_layer_norm(x, [8], None, row, 0.1),
        (F.group_norm(image, 2, channel, -channel), F.instance_norm(image)),
        aten.native_group_norm(image, None, None, 1, 4, 42, 2, 0.1),
        F.batch_norm(image, channel / 2, variance, channel, -channel),
        each(
            "native_batch_norm _native_batch_norm_legit", image, *running, 0, 0.1, 0.1
        ),
        aten._native_batch_norm_legit_no_training(image, *running, 0.1, 0.1)[0],
        aten._native_batch_norm_legit.no_stats(image, None, None, True, 0.1, 0.1),
        aten._native_batch_norm_legit_functional(image, *running, True, 0.1, 0.1),
        each("_weight_norm _weight_norm_interface", x, y[:, :1].contiguous(), 0),
    )


@program(forms=UNLOWERED)
def losses(x, y, unit, row, labels, image):
    pixels = (image[:, 0] > 0).long()
    return (
        (F.mse_loss(x, y), F.l1_loss(x, y, reduction="sum"), F.smooth_l1_loss(x, y)),
        (F.huber_loss(x, y, delta=0.5), F.kl_div(x, unit, reduction="none")),
        F.binary_cross_entropy(unit, y.sigmoid()),
        F.binary_cross_entropy_with_logits(x, unit, pos_weight=row),
        F.cross_entropy(x, labels, row.abs(), ignore_index=0, label_smoothing=0.1),
        (F.cross_entropy(x, unit), F.nll_loss(x, labels, reduction="none")),
        aten.nll_loss_forward(x, labels, row, 1, -100),
        aten.nll_loss2d_forward(image, pixels, None, 2, -100),
    )


@program
def products(x, y, row, square, line, half, heads):
    other = line.transpose(1, 2)
    return (
        (x.mm(square), line.bmm(other), heads @ square, x.mv(row), row.dot(row)),
        (
            half @ square.half(),
            row @ square,
            row.outer(x[0]),
            F.linear(heads, square, row),
        ),
        torch.addmm(row, x, square, beta=0.5, alpha=2),
        each("baddbmm addbmm", row[:4], line, other),
        (torch.addmv(row, square, row), torch.linalg.cross(x[:, :3], y[:, :3])),
        (torch.einsum("bhqd,bhkd->bhqk", heads, heads), torch.tensordot(x, y, 2)),
        F.bilinear(x[:, :4], y[:, :7], line, row[:2]),
        (torch.cdist(x, y), aten._cdist_forward(x, y, 1, None)),
    )


@program
def attention(heads, square):
    key, value = heads.flip(2), heads.flip(3)
    attend = F.scaled_dot_product_attention
    return (
        attend(heads, key, value, is_causal=True),
        attend(heads, key, value, square[:5, :5] > 0.8, scale=0.5),
        attend(heads, key[:, :2], value[:, :2], square[:5, :5], enable_gqa=True),
        aten._scaled_dot_product_flash_attention_for_cpu(heads, key, key, 0, True)[0],
    )


@program(forms=UNLOWERED)
def convolutions(line, image, volume, filters, channel):
    cube = filters[..., None].expand(-1, -1, -1, -1, 2)
    settings = [1, 2], [1, 0], [1, 1], False, [0, 0], 2
    return (
        F.conv1d(line, filters[..., 0], channel, 2, 1, 1, 2),
        F.conv2d(image, filters, channel, (2, 1), (1, 2), (1, 2), 2),
        (
            F.conv2d(image[0], filters[:, :1], groups=4),
            F.conv3d(volume, cube, None, 2, 1),
        ),
        F.conv1d(line, filters[..., 0, :2], padding="same", groups=2),
        F.conv2d(image, filters, padding="valid", groups=2),
        F.conv3d(volume, cube, padding="same"),
        F.conv_transpose1d(line, filters[..., 0], None, 2),
        F.conv_transpose2d(image, filters, channel, 2, 1, (1, 0), 2, (1, 2)),
        F.conv_transpose3d(volume, cube[:2], padding=1),
        aten.convolution(image, filters, None, *settings),
        aten._convolution(image, filters, None, *settings, False, False, False, False),
        F.fold(F.unfold(image, (2, 3), 1, 1, 2), (6, 7), (2, 3), 1, 1, 2),
    )


@program(forms=UNLOWERED)
def pooling(line, image, volume):
    results = []
    for rank, x in enumerate((line, image, volume), 1):
        window, sizes = ([3] * rank, [2] * rank, [1] * rank), [3, 2, 3][:rank]
        maxima = f"max_pool{rank}d max_pool{rank}d_with_indices"
        results += [
            each(maxima, x.relu(), *window, [1] * rank, True),
            each(f"avg_pool{rank}d", x, *window, True, rank == 2),
            each(f"adaptive_avg_pool{rank}d adaptive_max_pool{rank}d", x, sizes),
        ]
    return (
        results,
        (
            F.max_pool2d(image, 2, dilation=2),
            F.avg_pool2d(image, 2, divisor_override=3),
        ),
        aten._adaptive_avg_pool2d(image, [4, 4]),
        aten._adaptive_avg_pool3d(volume, [1, 2, 3]),
        F.max_unpool2d(
            *F.max_pool2d(image, 2, return_indices=True), 2, output_size=(6, 7)
        ),
        F.max_unpool3d(
            *F.max_pool3d(volume, 2, return_indices=True), 2, output_size=(4, 5, 4)
        ),
    )


@program
def resampling(line, image, volume, x):
    results = []
    for data, kind in ((line, "linear"), (image, "bilinear"), (volume, "trilinear")):
        rank, data = data.dim() - 2, data[:, :1]
        sizes = [5, 9, 3][:rank]
        results += [
            F.interpolate(data, scale_factor=1.5),
            F.interpolate(data, sizes, mode="nearest-exact"),
            F.interpolate(data, scale_factor=1.7, mode=kind),
            each(f"upsample_nearest{rank}d", data, sizes),
            each(f"upsample_{kind}{rank}d", data, sizes, True),
        ]
    grid = F.affine_grid(x[None, :2, :3], [1, 4, 3, 4], False)
    return (
        results,
        F.interpolate(image, (4, 9), mode="bicubic"),
        aten.upsample_bicubic2d(image, [4, 3], True),
        aten._upsample_nearest_exact2d(image, [4, 3]),
        F.grid_sample(image, grid, "bilinear", "zeros", False),
        F.grid_sample(image, grid, "nearest", "border", True),
        aten.grid_sampler_2d(image, grid, 2, 2, False),
        aten.grid_sampler_3d(volume, x.reshape(1, 2, 2, 2, 3), 0, 2, True),
        (F.pixel_shuffle(image, 2), F.pixel_unshuffle(image[..., 1:], 3)),
        F.channel_shuffle(image, 2),
    )


@program(forms=UNLOWERED)
def views(x, y, row, line, image):
    return (
        each("view reshape view_copy", x, [4, -1]),
        (aten._unsafe_view(x, [6, 4]), aten._reshape_alias(x, [24], [1])),
        each("view_as reshape_as", x.flatten(), y),
        each("unsqueeze unsqueeze_copy squeeze.dim squeeze_copy.dim", image, 0),
        (image.squeeze(), image.squeeze((0, 1)), x.unflatten(1, (2, -1))),
        each("permute permute_copy", line, [2, 0, -2]),
        each("transpose.int transpose_copy.int swapaxes movedim.int", line, 0, -1),
        (
            line.movedim((0, 1), (2, 0)),
            row.expand_as(x),
            torch.broadcast_tensors(x, row),
        ),
        each("t t_copy numpy_T mT tril triu diagonal diagonal_copy rot90", x),
        each("expand broadcast_to expand_copy", row, [2, -1]),
        (aten.meshgrid([row, x[:, 0]]), torch.meshgrid(row, x[:, 0], indexing="xy")),
        each("slice.Tensor slice_copy.Tensor", x, 1, -7, 2**63 - 1, 2),
        (aten.slice(x, 1, None, None), x[:, 5:2], x[:, -99:99], x.narrow(1, -5, 3)),
        each("select.int select_copy.int", line, 1, -1),
        each("unfold unfold_copy", x, 1, 3, 2),
        (x.flip(0, 1), x.roll(3), x.roll((1, -2), (0, 1)), x.triu(2), x.tril(-1)),
        x.as_strided((2, 3), (5, 2), 1),
    )


@program(forms=["whole"])
def primitives(x, line, unit):
    return (
        (prims.convert_element_type(x, torch.half), prims.view_of(x), prims.sqrt(unit)),
        (
            prims.collapse(line, 0, 1),
            prims.split_dim(x, 1, 2),
            prims.squeeze(x[:1], [0]),
        ),
        (
            prims.sum(x, [1]),
            prims.var(x, [1], 1),
            prims.broadcast_in_dim(x, [3, 2, 8], [0, 2]),
        ),
        prims.iota(
            5, start=2, step=3, dtype=torch.int64, device="cpu", requires_grad=False
        ),
    )


@program
def joins(x, y, line, image, volume):
    return (
        each("cat concat concatenate stack", [x, y], -1),
        (torch.hstack([x, y]), torch.vstack([x, y]), torch.cat([x, x.new_zeros(0)], 1)),
        each("split.Tensor split_copy.Tensor unsafe_split.Tensor chunk", x, 3, 1),
        each("unsafe_chunk tensor_split.sections", x, 3, 1),
        each("split_with_sizes split_with_sizes_copy split.sizes", x, [1, 7], 1),
        (
            x.tensor_split([2, 3], 1),
            x.split(9, 1),
            each("unbind.int unbind_copy.int", x),
        ),
        (x.repeat(2, 1, 2), x.tile(2), x.repeat_interleave(2, 0)),
        (F.pad(x, (2, -3, -1, 1), value=1.5), aten.constant_pad_nd(x, [-8, 2], -INF)),
        [F.pad(line, (2, 1), mode) for mode in ("reflect", "replicate", "circular")],
        each("reflection_pad1d replication_pad1d", line, [3, -1]),
        each("reflection_pad2d replication_pad2d", image[:, :1], [1, 2, 0, 1]),
        each("reflection_pad3d replication_pad3d", volume[:, :1], [1, 0, 0, 1, 1, 0]),
    )


@program
def indexing(x, square, line, order, labels, mask):
    bags = torch.tensor([0, 5, 5])
    return (
        (x.gather(1, order), x.gather(1, order[:2]), x.take_along_dim(order, 1)),
        (x.take(order), x.index_select(1, labels), F.embedding(order, square)),
        (x[:, labels - 8], square[labels[:, None], order], line[labels % 2, :, labels]),
        (aten._unsafe_index(x, [None, labels]), F.one_hot(labels, 8)),
        aten._unsafe_masked_index(x, mask[:, :3], [None, labels], 2),
        [
            F.embedding_bag(order.flatten(), square, bags, mode=m)
            for m in ("sum", "mean", "max")
        ],
        (x.diag(1), x[0].diag(), x.diag_embed(1, 0, 2)),
    )


@program(forms=UNLOWERED)
def scatters(x, y, square, order, labels, mask, scalar):
    twice, rows = order // 2, order[0, :3]
    return (
        (x.scatter(1, order, y), x.scatter(1, order, 2.5), x.scatter_add(1, twice, y)),
        (
            x.scatter(1, twice, y, reduce="add"),
            x.scatter(1, twice, 2, reduce="multiply"),
        ),
        [
            x.scatter_reduce(1, twice, y, how, include_self=own)
            for how in ("sum", "prod", "mean", "amax", "amin")
            for own in (True, False)
        ],
        (square.index_put((labels,), x, True), square.index_put((rows,), x)),
        each("_index_put_impl _unsafe_index_put", x, [mask], scalar),
        (square.index_add(0, labels, x, alpha=2), square.index_copy(0, rows, x)),
        (square.index_reduce(0, labels, x, "amax"), x.masked_scatter(mask, y)),
        (x.index_fill(1, labels, 7), x.index_fill(1, labels, scalar)),
        (x.slice_scatter(y[:, :3], 1, 1, None, 3), x.select_scatter(y[0], 0, -1)),
        x.diagonal_scatter(y[:, 0], 2),
        x.as_strided_scatter(y[:2, :2], (2, 2), (9, 2), 1),
    )


@program
def creation(x, scalar):
    empty = [
        *(torch.empty(2, 3), torch.empty_like(x), x.new_empty(2)),
        *(torch.empty_strided((2,), (1,)), x.new_empty_strided((2,), (1,))),
        torch.empty_permuted((2, 3), (1, 0)),
    ]
    return (
        [aten.fill(tensor, 2) for tensor in empty],
        (torch.zeros(2, 3), torch.ones(2, dtype=torch.bool), torch.full((2,), -INF)),
        each("zeros_like ones_like zero", x),
        (torch.full_like(x, 2.5), aten.fill(x, scalar), torch.scalar_tensor(3)),
        (x.new_zeros(2), x.new_ones(2), x.new_full((2,), 7, dtype=torch.int8)),
        (torch.arange(5), torch.arange(2, 5), torch.arange(1, -1, -0.3)),
        (torch.linspace(-1, 2, 7), torch.eye(3), torch.eye(2, 4)),
        (torch.tril_indices(3, 4, 1), torch.triu_indices(3, 4, 1)),
        x + torch.tensor([[1.5], [2.5], [-INF]]),
    )


@program(forms=["whole"])
def low_precision_products(x, square, scalar):
    a, b = x.to(torch.float8_e4m3fn), square.to(torch.float8_e4m3fn).t()
    experts = torch.stack([square, -square]).bfloat16().mT
    ends = torch.tensor([1, 3], dtype=torch.int32)
    return (
        torch._scaled_mm(
            a.repeat(1, 2),
            b.repeat(2, 2).t().contiguous().t(),
            scalar,
            scalar * 2,
            out_dtype=torch.float32,
        ),
        torch._grouped_mm(x.bfloat16(), experts, ends),
    )


@program(forms=["whole"])
def synonyms(x, y, unit, small, line, scalar):
    comparisons = ["not_equal", "less", "less_equal", "greater", "greater_equal"]
    return (
        each("subtract.Tensor multiply.Tensor divide.Tensor arctan2", x, y),
        each("negative positive resolve_neg detach_copy arcsin arccos arctan", unit),
        each("special_erfc special_erfinv special_log1p ravel fliplr flipud", unit),
        [each(f"{name}.Tensor", small, small.flip(0)) for name in comparisons],
        [each(f"{name}.Scalar", small, 3) for name in comparisons],
        each("alpha_dropout feature_alpha_dropout", x, 0.5, False),
        each(
            "bitwise_left_shift.Scalar_Tensor bitwise_right_shift.Scalar_Tensor",
            99,
            small,
        ),
        each("swapdims moveaxis.int", line, 0, 2),
        each("atleast_1d atleast_2d squeeze_copy", scalar),
        (aten.clip.Tensor(x, y, unit), aten.xlogy.Scalar_Other(x, 2.5)),
        (aten.special_softmax(x, 1), aten.special_logsumexp(x, [1])),
        (aten.linalg_matmul(x, y.T), aten.narrow_copy(x, 1, 2, 3)),
        (aten.as_strided_copy(x, [2, 2], [3, 1]), aten.view_copy(x, torch.int32)),
    )


@program(forms=["whole"])
def rarer_ops(x, y, unit, row, small, mask, odd):
    _, centre, scale = aten.native_layer_norm(x, [8], row, row, 1e-5)
    return (
        (unit.float_power(y), unit.float_power(2.5), (small - 3).heaviside(small)),
        each("dstack column_stack block_diag", [x, y]),
        (torch.logspace(-1, 2, 4), torch.linspace(4.3, -3, 9, dtype=torch.int32)),
        (torch.addr(x, y[:, 0], row, beta=2), x.inner(y), x[:2, :2].kron(y)),
        (aten._euclidean_dist(x, y), F.pairwise_distance(x, y), x.renorm(2, 0, 2.5)),
        (odd[:1].expand(3, 8).where(mask, x).nanmean(1), x.sum_to_size(1, 8)),
        (aten.std_mean(x, True), aten.std_mean.dim(x, [1], False), x.quantile(0.3, 1)),
        (aten.frobenius_norm(x, [1]), torch.linalg.norm(x, "fro")),
        (torch.linalg.matrix_norm(x), torch.isin(small, 3), x.diff(0, prepend=y)),
        (mask.argwhere(), mask.nonzero_static(size=30)),
        aten.native_dropout_backward(x, mask, 2.0),
        aten.native_layer_norm_backward(y, x, [8], centre, scale, row, row, [True] * 3),
        F.embedding_bag(small[0].long(), x.T, torch.tensor([0, 3]), padding_idx=-3),
        aten._embedding_bag(x.T, small[0].long(), torch.tensor([0, 5, 5]))[0],
        torch.tensordot(x[:1], y, ([0], [0])),
    )


@program(forms=["whole"])
def spectra_and_filters(line, image, volume):
    z = torch.fft.rfft2(line)
    return (
        each("fft_fft2 fft_fftn fft_rfftn fft_ifft2 fft_ifftn", line),
        (z, torch.fft.irfft2(z, norm="ortho"), torch.fft.irfftn(z, (4, 7))),
        (aten._fft_c2c(z, [0], 1, True), aten._fft_c2c(z, [1, 2], 2, False)),
        (aten._fft_r2c(line, [1, 2], 0, True), aten._fft_c2r(z, [1, 2], 2, 7)),
        each("_upsample_bilinear2d_aa _upsample_bicubic2d_aa", image, [3, 9], False),
        F.interpolate(image, (4, 3), mode="bilinear", antialias=True),
        F.interpolate(image, scale_factor=0.6, mode="bicubic", antialias=True),
        aten._upsample_nearest_exact1d(line, [5]),
        aten._upsample_nearest_exact3d(volume, [3, 2, 5]),
    )


def direct_calls(call, x, mask, square, labels):
    """Ops that the exporter folds or rewrites, but that other importers emit."""
    for name in ["add", "sub", "mul", "div", "floordiv", "remainder"]:
        call(f"aten.{name}.int", -7, 2)
    for name in ["eq", "ne", "lt", "le", "gt", "ge"]:
        for left in (1, 2, 3):
            call(f"aten.{name}.int", left, 2)
    for name in [
        "add",
        "sub",
        "mul",
        "div",
        "floordiv",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
    ]:
        call(f"aten.{name}.float", 2.5, 0.75)
    for name in ["add", "sub", "mul", "div", "add.float_int", "mul.float_int"]:
        call(f"aten.{name}", 2.5, 3)
    for name in ["mul.int_float", "pow.int_float"]:
        call(f"aten.{name}", 3, 1.5)
    for name in ["neg.int", "sqrt.int", "Bool.int", "Float.Scalar"]:
        call(f"aten.{name}", 5)
    for name in ["neg.float", "ceil.float", "Int.float", "Int.Scalar"]:
        call(f"aten.{name}", -2.5)
    for name in ["Bool.Tensor", "Float.Tensor", "FloatImplicit", "ScalarImplicit"]:
        call(f"aten.{name}", x[0, 0])
    for name in ["dim", "numel", "sym_numel", "lift_fresh_copy"]:
        call(f"aten.{name}", x)
    for name in ["aten.__and__.bool", "aten.__or__.bool"]:
        call(name, True, False)
    for name in ["prim.max.int", "prim.min.int"]:
        call(name, 3, -4)
    for kind, value in [("int", 3), ("float", 0.1), ("bool", True)]:
        call(f"aten.tensor.{kind}", value, None, None, False)
    sizes = call("aten.size", x)
    call("aten.len.Tensor", x)
    for name in ["eq.int_list", "ne.int_list"]:
        call(f"aten.{name}", sizes, [3, 8])
    for name in ["eq.bool", "ne.bool"]:
        call(f"aten.{name}", True, False)
    for name in ["ne", "lt", "gt", "ge"]:
        call(f"aten.{name}.float_int", 3.0, 3)
    for name in ["aten.Bool.float", "aten.ceil.Scalar", "prim.abs.Scalar"]:
        call(name, -2.5)
    for name in ["all.bool", "any.bool"]:
        call(f"aten.{name}", [True, False])
    call("aten.is_nonzero", x[0, 0])
    call("aten._shape_as_tensor", x)
    call("aten.index_put.hacked_twin", square, [labels], x, True)
    call("aten.__not__", False)
    call("aten.IntImplicit", torch.tensor(7))
    call("aten._local_scalar_dense", x[1, 1])
    call("aten.sym_size.int", x, -1)
    call("aten.sym_constrain_range", 3, 0, 9)
    call("aten.sym_constrain_range_for_size", 3, 0, 9)
    call("aten._assert_async.msg", mask.any(), "no element is set")
    bags = labels, torch.tensor([0, 1]), False, 0, False, None, False, -1
    call("aten._embedding_bag_forward_only", square, *bags)
    groups = x, torch.stack([square, -square]), torch.tensor([1, 3], dtype=torch.int32)
    fallback = "transformers.grouped_mm_fallback"  # that library's stand-in for it
    call("aten._grouped_mm", *groups, None, None, spelt=fallback)
    call("aten.logspace", 0, 1.2, 2, 10.0, 3, None, None, None)
    call("prim.dtype", x.bfloat16())
    call("aten.to.other", x, x.half(), False, False, None)
    call("aten.as_strided", x, [2, 3], [5, 2], 1)
    scale, zero = torch.tensor(0.1), torch.tensor(2, dtype=torch.int32)
    call("aten.fake_quantize_per_tensor_affine.tensor_qparams", x, scale, zero, -8, 7)
    by_row = torch.tensor([0.1, 0.02, 0.005]).double(), torch.tensor([3, -5, 0]), 0
    for code in (12, 13, 14):
        q = call("aten.quantize_per_tensor", x, 0.01, 3, code)
        call("aten.int_repr", q)
        call("aten.dequantize.self", q)
    integers = call("aten.int_repr", call("aten.quantize_per_channel", x, *by_row, 12))
    q = call("aten._make_per_channel_quantized_tensor", integers, *by_row)
    call("aten.dequantize.self", q)
    q = call("aten._make_per_tensor_quantized_tensor", integers, 0.5, -2)
    call("aten.dequantize.tensor", q)
    for code in (7, 9, 10, 27, 28, 29):
        call("aten.to.dtype", square.abs() * 999, code, False, False, None)
