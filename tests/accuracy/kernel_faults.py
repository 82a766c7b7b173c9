"""A second set of faults: bugs put into small model kernels, a few for each cause.

It follows the ways that real kernels go wrong, and shares no code with `faults`.
Nothing tells the comparison the tile size or the number of cores.
"""

import math

import ml_dtypes
import numpy as np

BUGS = []
RIGHT = []
HALF, BRAIN, SINGLE = map(np.dtype, (np.float16, ml_dtypes.bfloat16, np.float32))


def bug(kind):
    def register(function):
        BUGS.append((kind, function))
        return function

    return register


def right(function):
    RIGHT.append(function)
    return function


class Run:
    """One seeded launch: its dtype, and the data and sizes that it draws."""

    def __init__(self, name, seed):
        self.rng = np.random.default_rng([seed, *name.encode()])
        self.dtype = self.one(HALF, BRAIN, SINGLE)

    def one(self, *options):
        return options[self.rng.integers(len(options))]

    def number(self, low, high):
        return int(self.rng.integers(low, high + 1))

    @property
    def block(self):
        return 32 // self.dtype.itemsize

    def outer(self):
        return self.one(
            (), (self.number(4, 96),), (64,), (4, self.number(3, 24)), (2, 3, 8)
        )

    def shape(self, *widths):
        outer = self.outer()
        width = self.one(*widths or (64, 100, 128, 200, 256, 333, 512, 1000))
        return (*outer, width) if outer or widths else (width * self.number(4, 40),)

    def normal(self, *shape):
        return self.stored(self.rng.standard_normal(shape))

    def output(self, shape):
        """What some op would rightly give."""
        x, y = self.normal(*shape), self.normal(*shape)
        return self.one(
            lambda: x + y,
            lambda: x * y,
            lambda: x / (1 + np.exp(-1.702 * x)),
            lambda: np.exp(x),
            lambda: np.tanh(x),
            lambda: 1 / (1 + np.exp(-x)),
            lambda: self.rng.uniform(1, 100, shape) + self.rng.uniform(1, 100, shape),
            lambda: self.rng.uniform(0.5, 2, shape),
            lambda: 3 + x,
            lambda: x * 1e-2,
        )()

    def leftover(self, shape):
        """What a buffer holds before the kernel writes to it."""
        return self.one(
            np.zeros(shape),
            np.zeros(shape),
            np.full(shape, self.one(np.nan, -1.0, 12345.0)),
            self.rng.standard_normal(shape) * self.one(1, 10, 1000),
        )

    def garbled(self, good):
        """Values that were computed, but wrongly."""
        noise = self.rng.standard_normal(good.shape) * good.std()
        return self.one(good + noise, good + 0.3 * noise, self.leftover(good.shape))

    def stored(self, values, dtype=None):
        with np.errstate(all="ignore"):
            return np.asarray(values).astype(dtype or self.dtype).astype(np.float64)

    def files(self, good, out):
        with np.errstate(all="ignore"):
            golden = self.one(self.dtype, self.dtype, SINGLE, np.float64)
            return good.astype(golden), out.reshape(good.shape).astype(self.dtype)

    def product(self, depth):
        rows, columns = self.one(16, 32, 50, 64, 96), self.one(32, 48, 64, 100)
        x, y = self.normal(rows, depth), self.normal(depth, columns)
        return (np.abs(x), np.abs(y)) if self.one(0, 0, 1) else (x, y)


@bug("tail")
def loop_count_rounded_down(run):
    tile = run.one(16, 32, 64, 128, 256, 1024, 96)
    length = tile * run.number(2, 9) + run.number(1, tile - 1)
    good = run.output((*run.outer()[: 3 if tile < 200 else 0], length))
    out = run.leftover(good.shape)
    out[..., : length // tile * tile] = good[..., : length // tile * tile]
    return run.files(good, out)


@bug("tail")
def last_rows_miscomputed(run):
    tile = run.one(8, 16, 32, 64, 128)
    rows = tile * run.number(1, 6) + run.number(1, tile - 1)
    good = run.output((*run.one((), (3,), (2, 2)), rows, run.one(16, 64, 72)))
    out = good.copy()
    out[..., rows // tile * tile :, :] = run.garbled(good)[
        ..., rows // tile * tile :, :
    ]
    return run.files(good, out)


@bug("tail")
def flat_tail_of_a_matrix(run):
    good = run.output((run.number(20, 90), run.one(75, 101, 250, 333)))
    done = (good.size - 1) // (tile := run.one(128, 256, 512)) * tile
    out = run.garbled(good).reshape(-1)
    out[:done] = good.reshape(-1)[:done]
    return run.files(good, out)


@bug("tail")
def integer_tail(run):
    run.dtype, tile = np.dtype(run.one("i1", "i4", "i8", "u1")), run.one(32, 64, 128)
    length = tile * run.number(2, 9) + run.number(1, tile - 1)
    good = run.rng.integers(0, 100, (*run.outer(), length)).astype(run.dtype)
    return good, np.where(np.arange(length) < length // tile * tile, good, 0 * good)


@bug("tail")
def tail_on_every_core(run):
    tile = run.one(64, 128, 256)
    share = tile * run.number(2, 5) + run.number(1, 3) * 16
    good = run.output((run.one(4, 8, 20, 40) * share,))
    kept = np.arange(good.size) % share < share // tile * tile
    return run.files(good, np.where(kept, good, run.leftover(good.shape)))


@bug("core")
def one_core_returns_early(run):
    cores, good = run.one(4, 8, 16, 20, 24, 32, 40, 48), run.output(run.shape())
    share, idle = -(-good.size // cores), run.number(0, cores - 2)
    out = good.flatten()
    out[idle * share :][:share] = run.garbled(good).flat[idle * share :][:share]
    return run.files(good, out)


@bug("core")
def last_core_idle(run):
    cores = run.one(4, 8, 16, 20, 24, 40)
    good = run.output((cores * run.one(2, 3, 4, 8, 16), run.one(64, 100, 128)))
    out = good.copy()
    out[-len(good) // cores :] = 0
    return run.files(good, out)


@bug("core")
def strided_rows_of_one_core(run):
    cores, tile = run.one(2, 4, 8, 20, 24), run.one(1, 2, 4, 16)
    good = run.output((tile * run.number(2 * cores, 4 * cores), run.one(32, 50, 128)))
    owner = np.arange(len(good))[:, None] // tile % cores
    wrong = owner == run.number(0, cores - 1)
    return run.files(good, np.where(wrong, run.garbled(good), good))


@bug("core")
def strided_flat_tiles(run):
    cores, tile = run.one(4, 8, 20, 24), run.one(64, 128, 256, 512)
    good = run.output((run.number(3, 6) * cores * tile // 100, 100))
    owner = np.arange(good.size).reshape(good.shape) // tile % cores
    wrong = owner == run.number(0, cores - 1)
    return run.files(good, np.where(wrong, run.garbled(good), good))


@bug("core")
def columns_split_over_cores(run):
    cores, share = run.one(4, 8, 20), run.one(16, 32, 64)
    good = run.output((run.number(8, 60), cores * share))
    wrong = np.arange(cores * share) // share == run.number(0, cores - 2)
    return run.files(good, np.where(wrong, run.garbled(good), good))


@bug("core")
def one_head_per_core(run):
    good = run.output((run.one(1, 2, 4), run.one(4, 8, 12), run.one(16, 33), 64))
    out = good.reshape(-1, *good.shape[2:]).copy()
    out[run.number(0, len(out) - 2)] = run.garbled(good)[0, 0]
    return run.files(good, out)


@bug("short-copy")
def row_length_rounded_down(run):
    width = run.block * run.number(1, 30) + run.number(1, run.block - 1)
    good = run.output((*run.outer(), width))
    copied = np.arange(width) < width // run.block * run.block
    return run.files(good, np.where(copied, good, run.leftover(good.shape)))


@bug("short-copy")
def core_length_rounded_down(run):
    share = run.block * run.number(4, 60) + run.number(1, run.block - 1)
    good = run.output(run.one((8 * share,), (2, 4 * share), (20 * share,)))
    copied = np.arange(good.size) % share < share // run.block * run.block
    return run.files(good, np.where(copied, good.flat, run.leftover(good.size)))


@bug("overrun")
def rows_written_last_to_first(run):
    width = run.block * run.number(2, 30) + run.number(1, run.block - 1)
    good, extra = run.output((*run.outer(), 6, width)), -width % run.block
    out = good.reshape(-1, width).copy()
    out[1:, :extra] = run.leftover((len(out) - 1, extra))
    return run.files(good, out)


@bug("overrun")
def cores_trample_their_neighbours(run):
    share = run.block * run.number(8, 60) + run.number(1, run.block - 2)
    good, extra = run.output((run.one(8, 20, 40) * share,)), -share % run.block
    out = good.reshape(-1, share).copy()
    lost = np.flatnonzero(run.rng.random(len(out) - 1) < run.one(1, 0.6)) + 1
    out[lost, :extra] = run.leftover((lost.size, extra))
    return run.files(good, out)


@bug("overrun")
def fixed_spill_into_the_next_row(run):
    good = run.output((run.number(8, 70), run.one(64, 100, 128, 250)))
    out, extra = good.copy(), run.number(1, run.block)
    out[1:, :extra] = run.one(good[:-1, -extra:], run.garbled(good)[1:, :extra])
    return run.files(good, out)


@bug("index-wrap")
def sixteen_bit_offset(run):
    good = run.output(
        run.one((run.number(70_000, 150_000),), (300, 400), (5, 128, 128))
    )
    limit, at = 65536 // run.one(1, run.dtype.itemsize), np.arange(good.size)
    beyond = run.one(good.flat[at % limit], run.garbled(good).flat)
    return run.files(good, np.where(at < limit, good.flat, beyond))


@bug("index-wrap")
def eight_bit_repeat_count(run):
    limit = 255 * 256 // run.dtype.itemsize
    good = run.output((*run.one((), (), (3,)), limit + run.number(100, limit)))
    done = np.arange(good.shape[-1]) < limit
    return run.files(good, np.where(done, good, run.leftover(good.shape)))


@bug("dtype")
def halves_confused(run):
    written, read = run.one((HALF, BRAIN), (BRAIN, HALF))
    good = run.output(run.shape())
    return good.astype(run.one(read, SINGLE)), good.astype(written).view(read)


@bug("dtype")
def bits_taken_for_another_type(run):
    good = run.output(run.shape())
    whole = np.rint(good / np.abs(good).max() * 120 - run.one(0, 60) * (good > 0))
    return run.one(
        (good.astype("f4"), good.astype("f4").view("i4").astype("f4")),
        (whole.astype("f4"), whole.astype("i4").view("f4")),
        (whole.astype("i4"), whole.astype("f4").view("i4")),
        (good.astype("f2"), good.astype("f2").view("u2")),
    )


@bug("layout")
def left_in_nz(run):
    c0, batch = run.one(16, run.block), run.one((), (), (2,), (2, 3))
    rows, columns = run.one(16, 32, 64, 128), 16 * run.number(2, 12)
    good = run.output((*batch, rows, columns))
    if run.one(0, 0, 1):  # converted once too often
        return run.files(good, good.reshape(-1, columns // c0, rows, c0).swapaxes(1, 2))
    return run.files(good, good.reshape(-1, rows, columns // c0, c0).swapaxes(1, 2))


@bug("layout")
def padded_nz_cut_to_size(run):
    rows, columns = run.number(20, 100), run.number(33, 150)
    good = run.output((rows, columns))
    padded = np.pad(good, ((0, -rows % 16), (0, -columns % 16)))
    blocks = padded.reshape(len(padded), -1, 16).swapaxes(0, 1)
    return run.files(good, blocks.flatten()[: good.size])


@bug("layout")
def channels_elsewhere(run):
    good = run.output((run.number(1, 4), run.one(16, 32, 64), run.number(4, 14), 7))
    blocked = good.reshape(len(good), -1, 16, *good.shape[2:]).transpose(0, 1, 3, 4, 2)
    return run.files(good, run.one(blocked, good.transpose(0, 2, 3, 1)))


@bug("transpose")
def strides_dropped(run):
    side = run.one(16, 48, 100)
    good = run.output((*run.one((), (3,), (2, 4)), side, run.one(side, 24, 130)))
    return run.files(good, good.swapaxes(-1, -2))


@bug("transpose")
def heads_and_tokens_swapped(run):
    good = run.output(
        (run.number(1, 3), run.one(4, 8), run.one(8, 50), run.one(16, 64))
    )
    return run.files(good, good.swapaxes(1, 2))


@bug("shift")
def base_address_off(run):
    good, lag = run.output(run.shape()), run.one(1, 2, 7, 8, 16, 32, 64, 100)
    memory = np.concatenate([run.leftover(lag), good.flatten(), run.leftover(lag)])
    return run.files(good, memory[run.one(0, 2 * lag) :][: good.size])


@bug("shift")
def index_off_by_some(run):
    good = run.output((*run.outer(), run.number(8, 30), run.one(32, 50, 128)))
    return run.files(good, np.roll(good, run.one(1, -1, 2, 4), run.one(-1, -2)))


@bug("pitch")
def padded_rows_copied_whole(run):
    good = run.output((*run.one((), (3,)), run.number(8, 80), run.number(20, 300)))
    extra = run.one(-good.shape[-1] % run.block or 16, 1, 8, 32)
    rows = good.reshape(-1, good.shape[-1])
    padded = np.hstack([rows, run.leftover((len(rows), extra))])
    return run.files(good, padded.flatten()[: good.size])


@bug("pitch")
def source_stride_wrong(run):
    rows, width = run.number(8, 80), run.one(60, 64, 100, 128, 250)
    good, stride = run.output((rows, width)), width + run.one(-8, -1, 1, 4, 16, 28)
    at = np.add.outer(np.arange(rows) * stride, np.arange(width))
    return run.files(good, good.take(at, mode=run.one("wrap", "clip")))


@bug("unwritten")
def a_stretch_never_stored(run):
    good = run.output(run.shape())
    out, start = good.flatten(), run.number(0, good.size // 2)
    length = run.number(good.size // 20 + 8, good.size // 2)
    out[start : start + length] = run.leftover(length)
    return run.files(good, out)


@bug("unwritten")
def a_box_or_some_rows_skipped(run):
    good = run.output((run.number(40, 100), run.number(60, 200)))
    out, top, left = good.copy(), run.number(0, 20), run.number(0, 30)
    rows = run.rng.choice(len(good), run.number(1, 6), replace=False)
    where = run.one(np.s_[top : top + 13, left : left + 27], rows, np.s_[:])
    out[where] = run.one(0, 0, -1, 7.5)
    return run.files(good, out)


@bug("stale")
def copied_out_too_soon(run):
    tile, lag = run.one(16, 64, 128, 512), run.one(1, 2)
    good = run.output(run.one((run.number(16, 64) * tile,), (24, 2 * tile), (32, tile)))
    tiles = good.reshape(-1, tile)
    out = tiles.copy()
    late = np.flatnonzero(run.rng.random(len(out) - lag) < run.one(0.1, 0.3, 0.6)) + lag
    late = np.union1d(late, [run.number(lag, len(out) - 1)])
    start = run.one(0, 0, tile // 2)  # the vector unit got this far
    out[late, start:] = tiles[late - lag, start:]
    return run.files(good, out)


@bug("stale")
def two_dimensional_tiles_repeat(run):
    side = run.one(16, 32)
    good = run.output((side * run.number(3, 6), side * run.number(3, 6)))
    out = good.copy()
    for _ in range(run.number(1, 4)):
        top = side * run.number(0, len(good) // side - 1)
        left = side * run.number(1, good.shape[1] // side - 1)
        rows = slice(top, top + side)
        out[rows, left : left + side] = good[rows, left - side : left]
    return run.files(good, out)


@bug("not-computed")
def input_passed_through(run):
    x = run.normal(*run.shape())
    good = run.one(np.maximum(x, 0), 2 * x, x + 1, np.tanh(x), np.abs(x))
    return *run.files(good, x), {"inputs": (x.astype(run.dtype),)}


@bug("not-computed")
def last_run_still_there(run):
    good = run.output(run.shape())
    earlier = run.output(good.shape).astype(run.dtype)
    return *run.files(good, earlier), {"previous": earlier}


@bug("lost-terms")
def k_tile_skipped(run):
    tile, tiles = run.one(16, 32, 64), run.one(2, 3, 4, 8, 16)
    x, y = run.product(tile * tiles)
    lost = slice(start := tile * run.number(0, tiles - 1), start + tile)
    return run.files(x @ y, x @ y - x[:, lost] @ y[lost])


@bug("lost-terms")
def accumulator_reset_each_tile(run):
    x, y = run.product(64 * run.one(2, 3, 4))
    return run.files(x @ y, x[:, -64:] @ y[-64:])


@bug("lost-terms")
def reduction_stops_short(run):
    length = run.one(100, 200, 300, 1000)
    x = run.one(np.abs, np.positive)(run.normal(run.one(64, 256, 700), length))
    return run.files(x.sum(-1), x[:, : length // 64 * 64].sum(-1))


@bug("scale")
def factor_wrong(run):
    good = run.output(run.shape())
    factor = run.one(2, 0.5, 1.05, 0.9, 1 / math.sqrt(128), 8, -1, 1.25, 100)
    return run.files(good, good * factor)


@bug("scale")
def gamma_or_row_sum_wrong(run):
    good = run.output((*run.outer(), run.number(8, 20), run.one(32, 100, 256)))
    sizes = run.one(good.shape[-1:], (*good.shape[:-1], 1))
    return run.files(good, good * run.rng.uniform(0.5, 1.5, sizes))


@bug("scale")
def one_block_added_twice(run):
    good = run.output(run.shape(64, 128, 256, 512))
    out = good.reshape(-1, 32).copy()
    out[run.rng.choice(len(out), 1 + len(out) // 10)] *= run.one(2, 0.5, 4)
    return run.files(good, out)


@bug("bias")
def bias_left_out(run):
    good = run.output((*run.outer(), run.number(8, 20), run.one(32, 100, 256)))
    sizes = run.one((), good.shape[-1:], (good.shape[-2], 1))
    offset = (run.rng.standard_normal(sizes) + run.one(0, 1)) * good.std()
    return run.files(good, good - offset - 0.1 * good.std() * np.sign(offset))


@bug("bias")
def zero_point_ignored(run):
    good = run.rng.integers(-100, 100, run.shape()).astype(run.one("i1", "i4"))
    return good, good + run.one(1, 3, -8, 20)


@bug("narrow-accumulator")
def product_summed_in_half(run):
    narrow = run.one(HALF, BRAIN) if run.dtype == SINGLE else run.dtype
    step = run.one(1, 8, 16, 32)
    x, y = run.product(max(256, step * run.one(16, 32, 64)))
    total = 0
    for k in range(0, len(y), step):
        total = run.stored(total + x[:, k : k + step] @ y[k : k + step], narrow)
    return run.files(x @ y, total)


@bug("narrow-accumulator")
def row_sum_in_half(run):
    run.dtype = run.one(HALF, BRAIN)
    x = run.rng.uniform(run.one(0, -1), 1, (run.one(256, 1024, 4096), run.one(64, 300)))
    x = x.astype(run.dtype)
    return run.files(x.astype("f8").sum(0), np.add.accumulate(x)[-1])


@bug("narrow-intermediate")
def cast_down_and_up(run):
    run.dtype = SINGLE
    good = run.output(run.shape())
    return run.files(good, run.stored(good, run.one(HALF, BRAIN)))


@bug("narrow-intermediate")
def one_step_in_half(run):
    run.dtype, narrow = SINGLE, run.one(HALF, BRAIN)
    x, y = run.normal(*(shape := run.shape())), run.normal(*shape)
    step = run.one(np.multiply, np.add, lambda x, y: np.exp(x) * y)
    return run.files(step(x, y), step(run.stored(x, narrow), y))


@bug("narrow-intermediate")
def low_bits_masked(run):
    good = run.output(run.shape()).astype("f4")
    return good, (good.view("i4") & -(1 << run.one(13, 16))).view("f4")


@bug("rounding")
def bfloat16_by_truncation(run):
    run.dtype = BRAIN
    good = run.output(run.shape()).astype("f4")
    good *= np.float32(1.37)
    return run.files(good, (good.view("i4") & -(1 << 16)).view("f4"))


@bug("rounding")
def quantized_with_another_mode(run):
    x = run.stored(run.rng.uniform(-100, 100, run.shape()), HALF)
    away = np.sign(x) * np.floor(np.abs(x) + 0.5)
    out = run.one(np.trunc(x), np.floor(x), away, np.floor(x + 0.5))
    return np.rint(x).astype("i1"), out.astype("i1")


@bug("overflow")
def result_too_large_for_half(run):
    good = run.output(run.shape())
    good *= 65504 / np.quantile(np.abs(good), run.one(0.7, 0.95, 0.99))
    out = run.one(np.clip(good, -65504, 65504), good)
    return good.astype("f4"), run.stored(out, HALF).astype(run.one("f2", "f4"))


@bug("overflow")
def softmax_without_its_maximum(run):
    x = run.normal(run.number(32, 90), run.one(64, 200)) * 3.5
    x[run.number(0, 31), 5] = 12
    powers = run.stored(np.exp(x), HALF)
    with np.errstate(all="ignore"):
        out = powers / run.stored(powers.sum(-1, keepdims=True), HALF)
    run.dtype = HALF
    return run.files(np.exp(x) / np.exp(x).sum(-1, keepdims=True), out)


@bug("overflow")
def squares_summed_in_half(run):
    run.dtype = HALF
    x = run.normal(run.number(16, 90), 256)
    x[run.rng.choice(len(x), run.number(2, 8))] *= 40
    squares = (x * x).sum(-1, keepdims=True)
    return run.files(x / np.sqrt(squares), x / np.sqrt(run.stored(squares)))


@bug("overflow")
def integers_wrap_or_saturate(run):
    good = run.rng.integers(-200, 200, run.shape()).astype("i4")
    return run.one(
        (good, good.astype("i1")),
        (good, good.clip(-128, 127)),
        (good.clip(-128, 127).astype("i1"), good.astype("i1")),
    )


@bug("underflow")
def small_results_flushed(run):
    good = run.normal(*run.shape()) * run.one(1e-4, 3e-4, 1e-3)
    return run.files(good, np.where(np.abs(good) < 2**-14, 0, good))


@bug("underflow")
def wide_range_flushed(run):
    shape = run.shape()
    good = 10 ** run.rng.uniform(-7, run.one(-2, 0, 1), shape) * run.one(1, -1)
    return run.files(good, np.where(np.abs(good) < 2**-14, 0, good))


@bug("unexplained")
def bits_flipped_here_and_there(run):
    good = run.output(run.shape())
    out, at = good.flatten(), run.rng.choice(good.size, run.number(3, 40))
    out[at] += (
        good.std() * run.rng.uniform(1, 9, at.size) * run.rng.choice([-1, 1], at.size)
    )
    return run.files(good, out)


@bug("unexplained")
def another_op_altogether(run):
    x, y = run.normal(*(shape := run.shape())), run.normal(*shape)
    return run.files(x + y, run.one(x * y, x - y, run.normal(*shape), np.sin(3 * x)))


@right
def rounded_once(run):
    good = run.output(run.one(run.shape(), (1,), (3, 2), (17,)))
    return run.files(good, good)


@right
def product_in_single(run):
    x, y = run.product(run.one(8, 100, 1024, 4096))
    parts = zip(np.array_split(x.T, 8), np.array_split(y, 8), strict=True)
    return run.files(x @ y, sum(a.T.astype("f4") @ b.astype("f4") for a, b in parts))


@right
def long_sum_in_order(run):
    length, columns = run.one((4096, 64), (1000, 256), (16384, 8), (65536, 1))
    x = run.stored(run.rng.uniform(run.one(0, -1), 1, (length, columns)))
    return run.files(x.sum(0), np.add.accumulate(x.astype("f4"))[-1])


@right
def activation_in_single(run):
    def softmax(x):
        powers = np.exp(x - x.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    def layer_norm(x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(
            x.var(-1, keepdims=True) + 1e-5
        )

    def gelu(x):
        return x / 2 * (1 + np.tanh(0.79788456 * (x + 0.044715 * x**3)))

    op = run.one(softmax, layer_norm, gelu, np.tanh, np.exp, lambda x: x.cumsum(-1))
    x = run.stored(run.normal(*run.shape()) * run.one(0.1, 1, 2))
    return run.files(op(x), op(x.astype("f4")))


@right
def special_values_agree(run):
    good = run.output(run.shape())
    good[run.rng.random(good.shape) < 0.2] = run.one(np.nan, -np.inf, 0, -1e4)
    return run.files(good, good)


@right
def reciprocal_instead_of_division(run):
    x, divisor = run.normal(*run.shape()), run.rng.uniform(1, 9)
    return run.files(x / divisor, x.astype("f4") * np.float32(1 / divisor))
