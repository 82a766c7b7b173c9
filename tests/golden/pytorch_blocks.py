"""Whole blocks of models, written as people write them."""

import torch
from pytorch_programs import FORMS, INF, UNLOWERED, program
from torch._higher_order_ops.while_loop import while_loop
from torch.nn import functional as F

WITH_LINALG = (*FORMS, "linalg")


@program(dynamic=["x", "y"], forms=UNLOWERED)
def symbolic_shapes(x, y, square):
    n = x.shape[0]
    joined = torch.cat([x, y]).view(2 * n, 2, 4).transpose(0, 1).reshape(n * 4, -1)
    causal = torch.arange(n)[:, None] >= torch.arange(n)
    scores = (x @ square @ y.T).masked_fill(~causal, -INF).softmax(-1)
    return (
        (joined, scores, x[: n - 1], x.new_zeros(n + 1, 2 * n), x.sum(0) / n),
        (x[0].expand(n, -1), x * (-n % 4), x.flatten()[x.numel() - 2 :]),
    )


LAYER = torch.nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True)
CNN = torch.nn.Sequential(
    torch.nn.Conv2d(4, 6, 3, padding=1),
    torch.nn.BatchNorm2d(6),
    torch.nn.Hardswish(),
    torch.nn.MaxPool2d(2),
    torch.nn.AdaptiveAvgPool2d(1),
    torch.nn.Flatten(),
    torch.nn.Linear(6, 3),
)


@program(model=LAYER.eval(), forms=WITH_LINALG)
def transformer_layer(heads):
    return LAYER(heads[0])


@program(model=CNN.eval(), forms=WITH_LINALG)
def cnn(image):
    return CNN(image)


@program
def moe_routing(x, square, heads):
    weights, experts = (x @ square[:, :4]).softmax(-1).topk(2)
    weights = weights / weights.sum(-1, keepdim=True)
    chosen = F.one_hot(experts, 4)
    tokens = experts.flatten().argsort(stable=True) // 2
    hidden = torch.einsum("td,tkfd->tkf", x, heads[0][experts])
    mixed = (F.silu(hidden) * weights[..., None]).sum(1)
    return (
        mixed,
        chosen.sum((0, 1)).cumsum(0),
        torch.zeros_like(x).index_add(0, tokens, x[tokens]),
    )


@program(forms=UNLOWERED)
def experts_in_a_loop(half, square, heads):
    weights, experts = (half.float() @ square[:, :3]).softmax(-1).topk(2)
    chosen, y = F.one_hot(experts, 3).permute(2, 1, 0), torch.zeros_like(half)
    for expert in range(3):
        rank, token = torch.where(chosen[expert])
        hidden = F.silu(half[token] * heads[0, expert, 0].half())
        y.index_add_(0, token, (hidden * weights[token, rank, None]).half())
    return y


@program(forms=UNLOWERED)
def in_place(x, y, labels, mask):
    z = x * 2
    kept, flipped = z.clone(), z.flip(0)
    z += y
    z.relu_().mul_(0.5).clamp_(0, 1)
    filled = torch.zeros_like(x)
    flat = filled.view(-1)
    filled[:, 1:3] = z[:, :2]
    filled[0] += 1
    filled.t()[1, 2] = 7
    filled[:, 4:].masked_fill_(mask[:, :4], 3).unsqueeze_(0).add_(1)
    filled.chunk(2, 1)[1].index_add_(1, labels % 4, y[:, :3])
    either = mask.clone()
    either |= x > 0
    return z, kept, flipped, filled, flat * 2, either


@program(forms=["whole"])
def loop(x):
    start = torch.tensor(0), x
    return while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * 2 + 1), start)


@program(forms=["decomposed", "linalg"])
def sampling(x, y, order, heads):
    values, places = x.sort(descending=True)
    tail = values.softmax(-1).cumsum(-1) > 0.8
    return (
        (places, values.masked_fill(tail, -INF), x.topk(2, largest=False)),
        (x.scatter_add(1, order // 2, y), x.scatter(1, order, y)),
        F.scaled_dot_product_attention(heads, heads, heads.flip(2), is_causal=True),
    )


@program(forms=UNLOWERED)
def packed_weights(half, ints, unit, brain):
    nibbles = torch.stack([(ints[0] * 40503 >> 4 * i) & 15 for i in range(8)])
    exponent = brain.float().abs().amax(1, True).log2().floor() - 8
    scale = torch.exp2(exponent).to(torch.float8_e8m0fnu)
    q = (brain / scale.float()).clamp(-448, 448).to(torch.float8_e4m3fn)
    return half @ ((nibbles - 8).half() * unit[0].half()), scale, q, q.view(torch.uint8)


@program(forms=["whole"])
def rare_dtypes(x, y, ints):
    z = torch.complex(x.half(), y.half())
    cast = torch.complex(y, x).to(torch.complex32)
    pairs = (ints * 37).to(torch.uint8).view(torch.float4_e2m1fn_x2).t()[1:]
    return (
        (z, cast, z + cast, z * cast, z.real, z.imag, torch.view_as_real(cast)),
        (torch.cat([z, cast]), z.to(torch.complex64), z.conj_physical()),
        (pairs, pairs.view(torch.uint8)),
    )


TRAINING_NORM = torch.nn.BatchNorm2d(4)


@program(model=TRAINING_NORM, forms=["whole"])
def updated_buffers(image):
    return TRAINING_NORM(image)
