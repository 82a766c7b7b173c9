"""What the wrong elements hold, when it is not a computed result at all."""

import math
from collections.abc import Iterator

import numpy as np

from opscope.accuracy._causes._evidence import Cause, Evidence, mostly, rms
from opscope.accuracy._causes._tuning import FEWEST_CONSTANT
from opscope.accuracy._elements import distinct, spread, take, widen
from opscope.tensors import Array, bits_of

_WRAP_POWERS = (32, 31, 24, 16, 15, 8)


def unwritten(case: Evidence) -> Iterator[Cause]:
    computed = case.has("underflow", "overflow", "narrow-accumulator", strength=0.9)
    if computed or not case.is_regional:
        return
    g, a = case.wrong.finite()[1:]
    if (value := case.filler) is not None:
        held = "NaN" if math.isnan(value) else f"{value:.6g}"
        if value and case.actual.itemsize <= 8:
            code = int(np.median(bits_of(take(case.actual, case.wrong.flat))))
            held += f" (0x{code:0{2 * case.actual.itemsize}X})"
        summary = f"the wrong elements hold {held}"
        summary += ", whatever the golden is" * (np.unique(case.wrong.g).size > 1)
        yield Cause("unwritten", summary, 0.85, "actual")
        if (case.right.a == value).all() and not case.band:
            yield from _nothing_computed(case, value)
    elif is_junk(case):
        summary = "the wrong elements hold junk, of sizes unrelated to the golden's"
        yield Cause("unwritten", summary, 0.84, "actual")
    elif case.count < FEWEST_CONSTANT:
        return
    elif mostly(case.wrong.a == 0, 0.25) and not mostly(case.overall.g == 0, 0.1):
        share = np.mean(case.wrong.a == 0)
        summary = f"{share:.0%} of the wrong elements hold 0, whatever the golden is"
        yield Cause("unwritten", summary, 0.6, "actual")
    elif case.count < 0.8 * case.size and case.cohesion > 0.8 and a.size >= 16:
        explained = case.has("stale", "shift", "pitch", "transpose", strength=0.9)
        if not explained and abs(_correlation(g, a)) < 3 / math.sqrt(a.size):
            summary = "the wrong values bear no relation to the golden, like old memory"
            yield Cause("unwritten", summary, 0.5, "density")


def leak(case: Evidence) -> Iterator[Cause]:
    """Old memory has values of any size. What slips through a mask is tiny."""
    _, g, a = case.wrong
    if case.count < 8 or not mostly(g == 0) or not case.dtype.is_float:
        return
    if mostly((a > 0) & (a < 0.01 * rms(case.overall.finite().g))):
        summary = (
            f"about {np.median(a):.2g} where the golden is exactly 0, as when a "
            "mask is not large enough, or an epsilon is added"
        )
        yield Cause("bias", summary, 0.9, "actual")


def _nothing_computed(case: Evidence, value: float) -> Iterator[Cause]:
    if not case.context.inputs or case.context.previous is None:
        yield Cause(
            "not-computed",
            "no element was computed at all: check that the kernel ran, and that its "
            "tiling key has a branch",
            0.65,
            "actual",
        )
    if value == 0 and case.dtype.name == "float16":
        summary = "or an intermediate overflowed: dividing by infinity also gives 0"
        yield Cause("overflow", summary, 0.45, "actual")


def _correlation(g: Array, a: Array) -> float:
    g, a = g - g.mean(), a - a.mean()
    scale = rms(g) * rms(a)
    return float(np.vdot(g, a).real / g.size / scale) if scale else 0.0


def is_junk(case: Evidence) -> bool:
    """Unrelated to the golden, and with many values far outside its range."""
    g, a = case.wrong.finite()[1:]
    if a.size < 4 or case.has("dtype", "scale", "bias", strength=0.9):
        return False
    ranks = [np.argsort(np.argsort(x.real)).astype(float) for x in (g, a)]
    if abs(_correlation(*ranks)) > max(4 / math.sqrt(a.size), 0.05):
        return False
    sizes = np.abs(case.overall.finite().g)
    sizes = sizes[sizes > 0] if sizes.any() else np.ones(1)
    low, high = np.quantile(sizes, [0.02, 1])
    outside = (np.abs(a) > 4 * high) | ((np.abs(a) < low / 16) & (a != 0))
    return mostly(outside, 0.25)


def not_computed(case: Evidence) -> Iterator[Cause]:
    context, wrong = case.context, case.wrong
    suspects = {f"input {n}": x for n, x in enumerate(context.inputs)}
    if context.previous is not None:
        suspects["the output buffer's earlier content"] = context.previous
    for name, suspect in suspects.items():
        if suspect.size != case.size:
            continue
        held = widen(take(suspect, wrong.flat))
        is_buffer = suspect is context.previous
        if mostly(case.same(held, wrong.a)) and (
            is_buffer or case.beyond_chance(held, held)
        ):
            whole = case.count > 0.9 * case.size or not case.is_located
            kind = "unwritten" if is_buffer and not whole else "not-computed"
            yield Cause(kind, f"the wrong elements equal {name}", 0.97, "actual")


def rotated_rows(case: Evidence) -> Iterator[Cause]:
    """Rows that keep their length were turned another way, or put in another order."""
    width = case.shape[-1] if len(case.shape) > 1 else 0
    if not 4 <= width <= 4096 or case.has("shift", "transpose", "layout", "scale"):
        return
    rows = distinct(case.wrong.thinned(32).flat // width)
    flat = np.add.outer(rows * width, np.arange(width))
    _, g, a = case.sample(flat)
    wanted, got, errors = (np.linalg.norm(x, axis=1) for x in (g, a, a - g))
    near = np.maximum(2 * case.dtype.epsilon, 1e-5) * wanted
    # Rows that are normalised have one length anyway.
    if rows.size < 4 or wanted.std() < 4 * near.mean() or not case.dtype.is_float:
        return
    if mostly((np.abs(got - wanted) < near) & (errors > math.sqrt(width) * near)):
        summary = (
            "each wrong row has the golden's length but another direction, as when a "
            "rotary embedding pairs halves instead of neighbours, or has another angle"
        )
        if mostly(case.same(np.sort(g), np.sort(a)), 0.99):
            summary = "each wrong row has the golden's values, in another order"
        yield Cause("pairing", summary, 0.9, "density")


def race(case: Evidence) -> Iterator[Cause]:
    if (second := case.context.second_run) is None:
        return
    wrong = case.wrong
    changed = ~case.same(wrong.a, widen(take(second, wrong.flat)))
    # Junk is often tiny, and then passes for a golden's 0.
    mended = case.same(wrong.g, widen(take(second, wrong.flat))) & (wrong.g != 0)
    if mostly(changed, 0.05):
        # Memory that is never written changes too, but never to the right value.
        proven = mostly(mended, 0.05) or not case.has("unwritten", strength=0.8)
        yield Cause(
            "stale",
            f"a race: {changed.mean():.0%} of the wrong elements change in the second "
            f"run, and {mended.mean():.0%} become right",
            0.99 if proven else 0.6,
        )


def wrapped_writes(case: Evidence) -> Iterator[Cause]:
    """An index that wraps reads the beginning again, or overwrites it."""
    wrong = case.wrong
    units = dict.fromkeys([(1, "elements"), (case.element_bytes, "bytes")])
    for power, (unit, noun) in ((p, u) for p in _WRAP_POWERS for u in units):
        period = int(2**power / unit)
        if period >= case.size or (power == 8 and unit != 1):
            continue
        if not mostly(case.is_wrong(period + spread(case.size - period, 1024)), 0.4):
            continue
        part = wrong.where(wrong.flat < period)
        if part.flat.size:
            source = part.flat + (case.size - 1 - part.flat) // period * period
            what = "later values have overwritten the first"
        else:
            part, source = wrong, wrong.flat % period
            what = "later elements repeat the first"
        held = widen(take(case.golden, source))
        if mostly(case.same(held, part.a)) and case.beyond_chance(held, held):
            summary = f"{what} {period:,}, as if an index wrapped at 2^{power} {noun}"
            yield Cause("index-wrap", summary, 0.99 if power > 8 else 0.8, "actual")
            return
