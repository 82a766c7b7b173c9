"""Causes that leave every value intact: the wrong dtype, layout or axis order."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from opscope.accuracy._causes._evidence import Cause, Elements, Evidence, mostly
from opscope.accuracy._causes._readings import (
    Permuted,
    Reading,
    Retyped,
    Side,
    Unblocked,
)
from opscope.accuracy._causes._tuning import VALUES
from opscope.accuracy._elements import spread, widen
from opscope.accuracy._noise import plain_tolerance
from opscope.accuracy._rules import percent
from opscope.tensors import (
    LAYOUTS,
    Array,
    Blocking,
    Shape,
    dtype_named,
    dtype_of,
    format_shape,
)

_SIDES: tuple[Side, ...] = ("actual", "golden")
_BLOCK_SIZES = (16, 8, 32, 64, 4)
_STORED_TYPES = (
    "float16 bfloat16 float32 float64 int8 uint8 int16 uint16 int32 uint32 int64 "
    "float8_e4m3fn float8_e5m2 hifloat8"
)
_FOUR_BIT_TYPES = "int4 uint4 float4_e2m1fn float4_e1m2"


def reread(case: Evidence, reading: Reading, sample: Elements) -> tuple[Array, Array]:
    """Whether each pair matches in the new reading, and whether it exists in it."""
    on_golden = reading.side == "golden"
    values, exists = reading.values(
        case.golden if on_golden else case.actual, sample.flat
    )
    g, a = (widen(values), sample.a) if on_golden else (sample.g, widen(values))
    tolerance, flat = case.tolerance, None if on_golden else sample.flat
    if isinstance(reading, Retyped):
        other = case.actual if on_golden else case.golden
        pair = (values[exists], other) if on_golden else (other, values)
        tolerance, flat = plain_tolerance(*pair), None
        if not on_golden and tolerance.rtol:
            atol = tolerance.atol + case.tolerance.uniform.atol
            tolerance = dataclasses.replace(tolerance, atol=atol)
        if on_golden and not reading.dtype.is_float:  # rounded to the actual's type
            tolerance = dataclasses.replace(tolerance, rtol=case.tolerance.rtol)
    return tolerance.accepts(g, a, flat) & exists, exists


def confirmed(
    case: Evidence, kind: str, readings: Iterable[Reading]
) -> Iterator[Cause]:
    """A cause for the reading that mends the most mismatches, if nearly all."""
    # Negative integers, read as floats, are all NaN.
    is_filled = case.filler is not None and (kind != "dtype" or case.filler == 0)
    # Among values that are all but right, one matches another anyway.
    if is_filled or case.count < 4 or case.is_slight:
        return
    probe, best = case.wrong.thinned(48), None
    for reading in readings:
        matches, exists = reread(case, reading, probe)
        if not mostly(matches[exists], 0.7):
            continue
        matches, exists = reread(case, reading, case.wrong)
        known = case.wrong.where(exists)
        kept = known.a if reading.side == "golden" else known.g
        if mostly(matches[exists]) and exists.mean() > 0.1:
            if case.beyond_chance(kept, kept) and (not best or matches.sum() > best[0]):
                best = matches.sum(), reading
            if matches.all():
                break
    if best:
        yield _described(case, kind, best[1])


def _described(case: Evidence, kind: str, reading: Reading) -> Cause:
    whole = case.sample(spread(case.size, VALUES))  # whatever the band
    matches, exists = reread(case, reading, whole)
    change = f"once the {reading.side} is {reading.title}"
    if matches.all():
        sampled = whole.flat.size < case.size
        where = f" (in a sample of {matches.size:,} elements)" * sampled
        return Cause(kind, f"passes {change}{where}", 1.0, "actual", reading=reading)
    if mostly(matches[exists], 0.98):
        rest = "the rest lie outside it" if not exists.all() else "the rest stay wrong"
        summary = f"{percent(matches.mean())} of elements match {change}; {rest}"
        return Cause(kind, summary, 0.98, "actual", reading=reading)
    summary = f"the wrong elements, and only those, match {change}"
    return Cause(kind, summary, 0.92, "actual", reading=reading)


def wrong_dtype(case: Evidence) -> Iterator[Cause]:
    yield from confirmed(case, "dtype", _retypings(case))
    g, a = case.wrong.finite()[1:]
    if case.dtype.is_float and case.filler is None and np.unique(a).size > 2:
        whole = (a == np.trunc(g)) | (a == np.floor(g)) | (a == np.rint(g))
        if a.size >= 16 and mostly(whole, 0.99):
            summary = "the wrong values are the golden's, cut to whole numbers"
            yield Cause("dtype", f"{summary}, as by an integer type", 0.9, "density")


def _retypings(case: Evidence) -> Iterator[Reading]:
    for side in _SIDES:
        own = dtype_of(getattr(case, side))
        names = _FOUR_BIT_TYPES if own.bits == 4 else _STORED_TYPES
        for dtype in map(dtype_named, names.split()):
            if dtype != own:
                yield Retyped(f"read as {dtype}", side, own, dtype)
        if own.bits >= 16:
            yield Retyped("read as big-endian", side, own, own, swapped=True)
    # The bits were misread first, and the values converted to another type later.
    own = dtype_of(case.actual)
    halves = map(dtype_named, ("float16", "bfloat16", "int16", "uint16"))
    for stored, dtype in itertools.permutations(halves, 2):
        if dtype.is_float and own.bits > 16:
            title = f"narrowed to {stored} and its bits read as {dtype}"
            yield Retyped(title, "actual", stored, dtype)


def wrong_layout(case: Evidence) -> Iterator[Cause]:
    yield from confirmed(case, "layout", _unblockings(case))


def _unblockings(case: Evidence) -> Iterator[Reading]:
    shape = case.shape
    usual = max(int(32 / case.element_bytes), 1)
    for side, c0 in itertools.product(_SIDES, dict.fromkeys([usual, *_BLOCK_SIZES])):
        for layout in LAYOUTS.values():
            for origin in layout.origins:
                # A matrix that is one block across merely has another pitch.
                is_pitch = "B" in origin and math.prod(shape[-1:]) <= c0
                if layout.holds(shape, origin) and not is_pitch:
                    blocking = Blocking(layout, shape, origin, c0)
                    yield Unblocked(f"read as {blocking}", side, blocking)
        for height, width in _matrices(case):
            if width % c0 == 0 and width > c0:
                yield from _fractals(case.size, height, width, c0, side)
    if case.size % 2 == 0 and dtype_of(case.actual).bits == 4:
        yield _SwappedPairs("read with the high nibble first", "actual")


@dataclasses.dataclass(frozen=True)
class _SwappedPairs(Reading):
    def _source(self, flat: Array, size: int) -> Array:
        return flat ^ 1


def _matrices(case: Evidence) -> Iterator[tuple[int, int]]:
    """The heights and widths of the matrices that a kernel may see in the tensor."""
    shape = tuple(size for size in case.shape if size > 1)
    if len(shape) < 2:  # raw data, whose true shape is unknown
        widths = (w for w in range(16, 8193, 16) if case.size % w == 0)
        yield from ((case.size // width, width) for width in widths)
        return
    yield shape[-2], shape[-1]
    if len(shape) > 2:
        yield case.size // shape[-1], shape[-1]


def _fractals(
    size: int, height: int, width: int, c0: int, side: Side
) -> Iterator[Reading]:
    batch, matrix = size // (height * width), f"{height}×{width}"
    title = f"read as a {matrix} matrix in"
    stored: Shape = (batch, width // c0, height, c0)
    yield Permuted(f"{title} FRACTAL_NZ (C0 = {c0})", side, stored, (0, 2, 1, 3))
    for rows in {16, c0}:
        if height % rows:
            continue
        logical = (batch, height // rows, rows, width // c0, c0)
        orders = {"ZZ": (0, 1, 3, 2, 4), "ZN": (0, 1, 3, 4, 2), "NN": (0, 3, 1, 4, 2)}
        for name, order in orders.items():
            stored = tuple(logical[axis] for axis in order)
            full = f"{title} {rows}×{c0} fractals, {name} order"
            yield Permuted(full, side, stored, _inverse(order))


def _inverse(order: Shape) -> Shape:
    return tuple(np.argsort(order).tolist())


def transposed(case: Evidence) -> Iterator[Cause]:
    for cause in confirmed(case, "transpose", _transpositions(case)):
        yield cause
        assert isinstance(cause.reading, Permuted)
        order, rank = cause.reading.order, len(case.shape)
        channels_last = (0, *range(2, rank), 1)
        if rank in (4, 5) and channels_last in (order, _inverse(order)):
            summary = "that is the difference between channels first and channels last"
            yield dataclasses.replace(cause, kind="layout", summary=summary)


def _transpositions(case: Evidence) -> Iterator[Reading]:
    shape, size = case.shape, case.size
    moving = [axis for axis, length in enumerate(shape) if length > 1][-5:]
    for side in _SIDES:
        for axes in itertools.islice(itertools.permutations(moving), 1, None):
            moved = dict(zip(moving, axes, strict=True))
            order = tuple(moved.get(axis, axis) for axis in range(len(shape)))
            stored = tuple(shape[axis] for axis in order)
            title = f"read as {format_shape(stored)} and transposed"
            title += f" by {_inverse(order)}" * (len(shape) > 2)
            yield Permuted(title, side, stored, _inverse(order))
    divisors = (d for d in range(2, min(math.isqrt(size), 8192) + 1) if size % d == 0)
    for rows in divisors:
        for stored in {(rows, size // rows), (size // rows, rows)}:
            title = f"read as {format_shape(stored)} and transposed"
            yield Permuted(title, "actual", stored, (1, 0))
    if len(shape) < 2:
        return
    for tile in (16, 8, 32, 64, 128, 4):
        if shape[-1] % tile == 0 and shape[-2] % tile == 0:
            tiles = (size // (shape[-1] * tile), tile, shape[-1] // tile, tile)
            title = f"transposed within each {tile}×{tile} tile"
            yield Permuted(title, "actual", tiles, (0, 3, 2, 1))
            if shape[-1] == shape[-2]:
                grid = (size // shape[-1] ** 2, *tiles[2:], *tiles[2:])
                title = f"transposed in whole {tile}×{tile} tiles"
                yield Permuted(title, "actual", grid, (0, 3, 2, 1, 4))
