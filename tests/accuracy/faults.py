"""Seeded faults of every kind, over varied shapes, dtypes, data and tile sizes."""

import math
from dataclasses import dataclass, field

import numpy as np

from opscope.accuracy import Context
from opscope.case import Criteria
from opscope.tensors import dtype_named, round_to, spacing, to_float64

FLOATS = ("float16", "bfloat16", "float32")
FAULTS = {}


@dataclass
class Fault:
    golden: np.ndarray
    actual: np.ndarray
    context: Context = field(default_factory=Context)
    criteria: Criteria = field(default_factory=Criteria)


class Maker:
    """`exact` values are float64; `pair` rounds them as a golden and a device would."""

    def __init__(self, *seed):
        self.rng = np.random.default_rng(seed)
        self.dtype = dtype_named(self.pick(*FLOATS))

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    @property
    def block(self):
        """The elements in 32 bytes."""
        return 256 // self.dtype.bits

    def shape(self, last=None, rank=None):
        rank = rank or self.pick(1, 2, 2, 3, 4)
        outer = {1: (), 2: (self.between(20, 130),), 3: (3, self.between(9, 40))}
        outer = outer.get(rank, (2, self.between(2, 5), self.between(5, 17)))
        usual = self.between(2000, 20000) if rank == 1 else self.between(33, 300)
        return (*outer, last or self.pick(usual, usual // 32 * 32))

    def data(self, shape, *kinds):
        kind = self.pick(*kinds or ("normal", "normal", "uniform", "relu", "softmax"))
        x = self.rng.standard_normal(shape)
        if kind == "softmax":
            return np.exp(x) / np.exp(x).sum(-1, keepdims=True)
        x = {"normal": x, "relu": np.maximum(x, 0)}.get(kind, self.rng.random(shape))
        return x * self.pick(1, 1, 0.05, 30)

    def rounded(self, values, dtype=None):
        return to_float64(round_to(values, dtype_named(dtype) if dtype else self.dtype))

    def pair(self, exact, wrong, noise=True, **more):
        """The device's last bit is not the golden's, and the golden may be wider."""
        if noise:
            wrong = wrong * (1 + 2e-7 * self.rng.standard_normal(wrong.shape))
        wider = dtype_named(self.pick(self.dtype.name, self.dtype.name, "float32"))
        return Fault(round_to(exact, wider), round_to(wrong, self.dtype), **more)

    def spoil(self, exact, region):
        """Wrong values of any sort in `region`."""
        size = np.abs(exact).mean()
        noise = self.rng.standard_normal(exact.shape)
        other = self.pick(
            0 * exact, size * noise, exact + size * noise, exact * 1.5, noise * np.nan
        )
        return self.pair(exact, np.where(region, other, exact))

    def operands(self, depth, *kinds):
        kind = self.pick(*kinds or ("normal", "normal", "uniform"))
        draw = self.rng.standard_normal if kind == "normal" else self.rng.random
        rows, columns = self.between(24, 80), self.between(24, 80)
        return self.rounded(draw((rows, depth))), self.rounded(draw((depth, columns)))


def fault(function):
    FAULTS[function.__name__.replace("_", "-")] = function
    return function


def index_along(shape, axis):
    """Each element's index along `axis`, or its flat index."""
    if axis is None:
        return np.arange(math.prod(shape)).reshape(shape)
    return np.indices(shape)[axis]


@fault
def tail(m):
    tile, shape = m.pick(16, 32, 48, 64, 128, 256), list(m.shape())
    axis = m.pick(-1, -1, m.between(0, len(shape) - 1))
    shape[axis] = m.between(1, 5) * tile + m.between(1, tile - 1)
    if math.prod(shape) > 200_000:
        shape = [shape[axis], 40]
        axis = 0
    region = index_along(shape, axis) >= shape[axis] // tile * tile
    return m.spoil(m.data(shape), region)


@fault
def core(m):
    cores, shape = m.pick(4, 8, 20, 24, 40, 48), m.shape()
    wrong, split = m.between(0, cores - 2), m.pick("flat", "rows", "tiles", "grid")
    if split == "rows":
        shape = (cores * m.between(2, 6) + m.pick(0, 0, 3), m.between(30, 200))
        rows = np.array_split(np.arange(shape[0]), cores)[wrong]
        region = np.isin(index_along(shape, 0), rows)
    elif split == "grid":
        shape, side = (m.between(5, 8) * 32, m.between(5, 9) * 32), m.pick(16, 32)
        rows, columns = np.indices(shape) // side
        region = (rows * (shape[1] // side) + columns) % cores == wrong % 24
    elif split == "tiles":
        tile = m.pick(32, 64, 128)
        shape = (cores * m.between(2, 5), tile * m.pick(1, 2, 3))
        region = index_along(shape, None) // tile % cores == wrong
    else:
        unit = m.pick(1, m.block)
        share = -(-math.prod(shape) // (cores * unit)) * unit
        region = index_along(shape, None) // share == wrong % (cores // 2)
    return m.spoil(m.data(shape), region)


def unaligned_copies(m):
    """A shape, the length of each copy, and each element's offset in its copy."""
    length = m.between(2, 20) * m.block + m.between(1, m.block - 1)
    shape = m.pick(m.shape(length, m.pick(2, 3)), (length * m.pick(8, 20, 40),))
    return shape, length, index_along(shape, None) % length


@fault
def short_copy(m):
    shape, length, offset = unaligned_copies(m)
    exact = m.data(shape)
    lost = offset >= length // m.block * m.block
    return m.pair(exact, np.where(lost, m.pick(0, 0, np.nan, 7), exact))


@fault
def overrun(m):
    shape, length, offset = unaligned_copies(m)
    region = (offset < -length % m.block) & (index_along(shape, None) >= length)
    return m.spoil(m.data(shape), region)


@fault
def index_wrap(m):
    limit = m.pick(1 << 16, (1 << 19) // m.dtype.bits, 255 * 2048 // m.dtype.bits)
    size = m.between(limit // 100 + 20, limit // 45) * 100
    exact = m.data(m.pick((size,), (size // 100, 100)))
    flat = index_along(exact.shape, None)
    beyond = m.pick(0, exact.reshape(-1)[flat % limit])
    return m.pair(exact, np.where(flat < limit, exact, beyond))


@fault
def dtype(m):
    written, read = m.pick(
        ("bfloat16", "float16"),
        ("float16", "bfloat16"),
        ("float32", "int32"),
        ("float16", "float32"),
        ("float32", "float16"),
    )
    exact = m.data(m.shape()) * (100 if read == "int32" else 1)
    read = dtype_named(read).numpy
    data = round_to(exact, dtype_named(written)).tobytes() + bytes(4 * exact.size)
    actual = np.frombuffer(data, read, exact.size).reshape(exact.shape)
    return Fault(exact.astype(np.float32 if read.kind == "i" else read), actual)


@fault
def layout(m):
    c0 = m.pick(m.block, 16)
    n, c, h, w = m.between(1, 3), c0 * m.between(2, 4), m.between(3, 9), m.between(3, 9)
    rows = 16 * m.between(2, 6)
    shape, split, order = m.pick(
        ((rows, c), (rows, -1, c0), (1, 0, 2)),
        ((n, rows, c), (n, rows, -1, c0), (0, 2, 1, 3)),
        ((n, c, h, w), (n, -1, c0, h, w), (0, 1, 3, 4, 2)),
        ((n, c, 3, h, w), (n, -1, c0, 3, h, w), (0, 3, 1, 4, 5, 2)),
        ((rows, c, 3, 3), (rows, -1, c0, 3, 3), (1, 3, 4, 0, 2)),
    )
    exact = m.data(shape)
    return m.pair(exact, exact.reshape(split).transpose(order).reshape(shape))


@fault
def transpose(m):
    exact = m.data(m.pick(m.shape(rank=m.pick(2, 3, 4)), (64, 64)))
    first, second = m.rng.choice(exact.ndim, 2, replace=False)
    return m.pair(exact, exact.swapaxes(first, second).reshape(exact.shape))


@fault
def shift(m):
    exact = m.data(m.shape())
    lag = m.pick(1, -1, 2, 3, -5, 8, 16, -32)
    moved = np.roll(exact, lag, m.pick(None, None, -1))
    if m.pick(True, False) and lag > 0:
        moved.reshape(-1)[:lag] = 0
    return m.pair(exact, moved)


@fault
def pitch(m):
    exact = m.data(m.shape(rank=m.pick(2, 2, 3)))
    width = exact.shape[-1]
    other = m.pick(width // 16 * 16 + 16, width + 1, width - 3, 2 * width, width + 40)
    offsets = np.add.outer(np.arange(exact.size // width) * other, np.arange(width))
    memory = np.zeros(offsets.max() + exact.size)
    if m.pick("read", "write") == "read":
        memory[: exact.size] = exact.reshape(-1)
        return m.pair(exact, memory[offsets].reshape(exact.shape))
    memory[offsets.reshape(-1)] = exact.reshape(-1)
    return m.pair(exact, memory[: exact.size].reshape(exact.shape))


@fault
def unwritten(m):
    exact = m.data(m.shape())
    start = m.between(0, exact.size - 200)
    stop = m.pick(exact.size, m.between(start + 50, exact.size))
    result = m.pair(exact, exact)
    junk = np.frombuffer(m.rng.bytes(result.actual.nbytes), result.actual.dtype)
    fill = m.pick(0, 0, np.nan, -1, junk[start:stop])
    result.actual.reshape(-1)[start:stop] = fill
    return result


@fault
def stale(m):
    tile, lag = m.pick(32, 64, 128, 256), m.pick(1, 2)
    exact = m.data((m.between(12, 60), tile * m.pick(1, 2, 4)))
    tiles = exact.reshape(-1, tile)
    wrong = tiles.copy()
    late = m.rng.choice(np.arange(lag, len(tiles)), m.between(1, 6), replace=False)
    wrong[late] = tiles[late - lag]
    return m.pair(exact, wrong.reshape(exact.shape))


@fault
def not_computed(m):
    x, y = (round_to(m.data((40, 96), "normal"), m.dtype) for _ in "xy")
    context = m.pick(Context(inputs=(y, x)), Context(previous=x))
    return Fault(round_to(to_float64(x) + y, m.dtype), x, context)


@fault
def lost_terms(m):
    depth = m.pick(64, 200, 256, 1024)
    x, y = m.operands(depth)
    kept = depth - m.pick(8, 16, depth // 8, depth // 4, depth // 2)
    if m.dtype.name == "bfloat16":
        kept = min(kept, depth - depth // 16)
    return m.pair(x @ y, x[:, :kept] @ y[:kept])


def per_channel(m, shape, low, high):
    sizes = [1] * len(shape)
    if len(shape) > 1:
        axis = m.between(0, len(shape) - 1)
        sizes[axis] = shape[axis]
    return m.rng.uniform(low, high, sizes)


@fault
def scale(m):
    exact = m.data(m.shape())
    blocks = (
        2.0 ** m.rng.integers(-1, 2, exact.size)[index_along(exact.shape, None) // 32]
    )
    factor = m.pick(1.1, 2, 0.5, -1, 0.125, per_channel(m, exact.shape, 1.1, 2), blocks)
    return m.pair(exact, exact * factor)


@fault
def bias(m):
    exact = m.data(m.shape())
    offset = m.pick(0.05, -0.5, 3, per_channel(m, exact.shape, 0.2, 1))
    return m.pair(exact, exact + offset * exact.std())


@fault
def narrow_accumulator(m):
    narrow = m.dtype.name if m.dtype.bits == 16 else m.pick("float16", "bfloat16")
    step = m.pick(1, 4, 16)
    x, y = m.operands(step * m.pick(64, 128), "normal", "normal", "normal", "uniform")
    total = 0
    for k in range(0, len(y), step):
        total = m.rounded(total + x[:, k : k + step] @ y[k : k + step], narrow)
    return m.pair(x @ y, total, noise=False)


@fault
def narrow_intermediate(m):
    m.dtype, narrow = m.pick(
        (dtype_named("float32"), "float16"),
        (dtype_named("float32"), "bfloat16"),
        (dtype_named("float16"), "bfloat16"),
    )
    exact = m.data(m.shape(), "normal", "uniform", "relu")
    factor = m.pick(1, 1, 1.7)
    return m.pair(exact * factor, m.rounded(exact, narrow) * factor, noise=False)


@fault
def rounding(m):
    m.dtype = dtype_named(m.pick("float16", "bfloat16", "int8"))
    exact = m.data(m.shape(), "normal", "uniform")
    if not m.dtype.is_float:
        exact *= 100 / np.abs(exact).max()
    step = spacing(exact, m.dtype)
    mode = m.pick(np.trunc, np.trunc, np.floor, np.ceil)
    golden = m.pick(m.dtype, dtype_named("float32")) if m.dtype.is_float else m.dtype
    criteria = m.pick(
        Criteria(), Criteria(rtol=0, atol=0) if golden == m.dtype else Criteria()
    )
    actual = round_to(mode(exact / step) * step, m.dtype)
    return Fault(round_to(exact, golden), actual, criteria=criteria)


@fault
def overflow(m):
    x = m.data(m.shape(rank=2), "normal")
    x /= x.std()
    way = m.pick("infinite", "saturated", "square", "rows", "wrapped")
    if way == "wrapped":
        exact = (x * 20000).astype(np.int32)
        return Fault(exact, exact.astype(np.int16).astype(np.int32))
    if way == "square":
        squares = (120 * x) ** 2
        return m.pair(
            np.sqrt(squares), np.where(squares > 65504, np.inf, np.sqrt(squares))
        )
    if way == "rows":
        large = m.rng.random((len(x), 1)) < 0.2
        return m.pair(x, np.where(large, m.pick(0, np.nan), x))
    exact = x * 30000
    beyond = np.sign(x) * (np.inf if way == "infinite" else 65504)
    wrong = np.where(np.abs(exact) > 65504, beyond, exact)
    return Fault(exact.astype(np.float32), round_to(wrong, m.dtype))


@fault
def underflow(m):
    exact = np.exp(m.rng.uniform(-14, -5, m.shape())) * m.rng.choice([-1, 1])
    return m.pair(exact, np.where(np.abs(exact) < m.pick(2**-14, 1e-5), 0, exact))


@fault
def unexplained(m):
    exact = m.data(m.shape(), "normal", "uniform")
    noise = m.rng.standard_normal(exact.shape) * exact.std()
    scattered = m.rng.random(exact.shape) < m.pick(0.003, 0.02, 0.1)
    other = m.rng.permutation(exact.reshape(-1)).reshape(exact.shape)
    return m.pair(
        exact,
        m.pick(
            exact + scattered * noise,
            exact + scattered * exact.std(),
            exact + 0.5 * noise,
            other,
        ),
    )


def correct(m):
    """Rounded once, or summed in float32 in another order."""
    if m.pick(True, False, False):
        exact = m.data(m.shape())
        return m.pair(exact, exact)
    x, y = m.operands(m.pick(16, 200, 512, 2048))
    step, total = m.pick(1, 16, 128) if len(y) <= 512 else 16, np.float32(0)
    for k in reversed(range(0, len(y), step)):
        total = total + x[:, k : k + step].astype("f4") @ y[k : k + step].astype("f4")
    exact = m.pick(x @ y, x.astype("f4") @ y.astype("f4"))
    golden = m.pick(exact, round_to(exact, m.dtype))
    return Fault(golden, round_to(total, m.dtype))
