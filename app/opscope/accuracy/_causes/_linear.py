"""Wrong values that still follow the golden: scaled, offset, or short of terms."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from opscope.accuracy._causes._evidence import Cause, Elements, Evidence, mostly, rms
from opscope.accuracy._causes._readings import Rescaled
from opscope.accuracy._causes._tuning import K_GROUP, MX_BLOCK
from opscope.accuracy._elements import spread
from opscope.accuracy._rules import percent
from opscope.tensors import Array


class _Fit(NamedTuple):
    """``actual = scale * golden + bias``, with each element's own group's terms."""

    scale: Array
    bias: Array
    residual: float


def _fit(case: Evidence, sample: Elements, groups: Array, terms: str) -> _Fit | None:
    """Least squares per group; None unless that leaves little more than rounding."""
    _, groups, counts = np.unique(groups, return_inverse=True, return_counts=True)
    testable = counts[groups] >= len(terms.split()) + 2 + (counts.size > 1)
    if not mostly(testable, 0.5):
        return None
    g, a, groups = sample.g[testable], sample.a[testable], groups[testable]

    def mean(values: Array, weights: Array) -> Array:
        total = np.bincount(groups, weights * values) / np.bincount(groups, weights)
        return np.asarray(total[groups])

    weights = np.ones(g.size)
    for _ in range(3):  # refit without the outliers of the last round
        scale, bias = np.ones(g.size), np.zeros(g.size)
        if terms == "scale":
            scale = mean(a * g, weights) / mean(g * g, weights)
        else:
            if terms == "scale bias":
                centred = g - mean(g, weights)
                scale = mean(a * centred, weights) / mean(centred**2, weights)
            bias = mean(a - scale * g, weights)
        left = np.nan_to_num(np.abs(a - scale * g - bias), nan=np.inf)
        weights = np.where(left <= np.quantile(left, 0.95, method="higher"), 1.0, 1e-9)
    residual, error = rms(left[weights == 1]), rms((a - g)[weights == 1])
    if not residual < 0.5 * error:
        return None
    size = np.maximum(np.abs(scale * g), np.abs(a))
    limit = case.tolerance.limit(size, sample.flat[testable])
    if not case.dtype.is_float:
        limit = limit + (1.0 if "scale" in terms else 0.01)
    elif case.dtype.bits >= 32:
        limit = limit + 4 * case.dtype.epsilon * np.abs(bias)
    if not mostly(left <= limit):
        return None
    # A fit that ignores the golden describes a constant, not a scale.
    if mostly(np.abs(scale * g) <= limit, 0.5) and "scale" in terms:
        return None
    return _Fit(scale, bias, residual)


def _groupings(case: Evidence, flat: Array) -> Iterator[tuple[str, Array]]:
    yield "", np.zeros_like(flat)
    rank = len(case.shape)
    if rank > 1:
        index = np.unravel_index(flat, case.shape)
        for axis in reversed(range(rank)):
            name = {rank - 1: "column", rank - 2: "row"}.get(
                axis, f"index of axis {axis}"
            )
            yield name, index[axis]
        for axis in range(2, rank):
            span = math.prod(case.shape[axis:])
            yield f"run of {span:,} elements", flat // span
        if case.shape[-1] % MX_BLOCK:
            yield f"block of {MX_BLOCK}", flat - index[-1] % MX_BLOCK
        yield (
            f"block of {MX_BLOCK} rows",
            index[-2] // MX_BLOCK * case.size + index[-1],
        )
    for size in (128, MX_BLOCK, 16):
        yield f"block of {size}", flat // size


def scale_or_bias(case: Evidence) -> Iterator[Cause]:
    if case.filler is not None and np.unique(case.wrong.g).size > 1:
        return
    overall, wrong = case.overall.finite(), case.wrong.finite()
    if wrong.flat.size < 0.8 * case.wrong.flat.size:
        return
    if mostly(overall.g == 0, 0.2) and mostly(overall.a == 0, 0.2):
        # A ReLU hides the fault wherever it cuts either side.
        live = wrong.where((wrong.g != 0) & (wrong.a != 0))
        wrong = live if live.flat.size > 0.3 * wrong.flat.size else wrong
    attempts = [(overall, "", np.zeros_like(overall.flat))]
    if case.is_regional:
        attempts += [(wrong, *grouping) for grouping in _groupings(case, wrong.flat)]
    for sample, per, groups in attempts:
        fits = {t: f for t in ("scale", "bias") if (f := _fit(case, sample, groups, t))}
        if not fits and (both := _fit(case, sample, groups, "scale bias")):
            fits = {"scale": both, "bias": both}
        if sample is overall:  # the mismatches may be among the fit's outliers
            fits = {kind: fit for kind, fit in fits.items() if _mends(case, wrong, fit)}
        ranked = sorted(fits.items(), key=lambda item: item[1].residual)
        for kind, fit in ranked:
            strength = 0.92 if fit is ranked[0][1] else 0.55
            yield _described(kind, fit, per, sample is overall, strength)
        if fits:
            if not per:
                yield from _lost_like_terms(sample)
            return


def on_average(case: Evidence) -> Iterator[Cause]:
    """A factor or an offset that shows in the whole, but in no exact fit."""
    if case.has("scale", "bias", "rounding", "narrow-accumulator", strength=0.9):
        return
    if (error := case.systematic) and error.kind != "spread":
        kind = "scale" if error.kind == "slope" else error.kind
        yield Cause(kind, str(error), 0.91, "ulp" if kind == "rounding" else "density")
        return
    is_part = case.is_located or (case.band and case.band.inside)
    _, g, a = (case.wrong if is_part else case.overall).finite()
    slope = _slope(g, a)
    is_new = g.size >= 64 and slope > 0.2 and not case.has("lost-terms", "overflow")
    left = rms(a - slope * g) / rms(a - g)
    if is_new and case.count > 8 and left < 0.5:
        summary = (
            f"roughly {slope:.4g} × golden, which is most of the error but not all"
        )
        yield Cause("scale", summary, 0.9 if left < 0.05 else 0.65, "density")


def _mends(case: Evidence, wrong: Elements, fit: _Fit) -> bool:
    left = np.abs(wrong.a - fit.scale[0] * wrong.g - fit.bias[0])
    return not left.size or mostly(left < 0.7 * np.abs(wrong.a - wrong.g), 0.8)


def _described(kind: str, fit: _Fit, per: str, whole: bool, strength: float) -> Cause:
    values = fit.scale if kind == "scale" else fit.bias
    if per:
        summary = (
            f"each {per} has its own {'factor' if kind == 'scale' else 'offset'}, from "
            f"{np.nanmin(values):.4g} to {np.nanmax(values):.4g}; "
            "then only rounding is left"
        )
        powers = np.log2(np.abs(fit.scale))
        if kind == "scale" and np.ptp(powers) < 0.1 * np.abs(powers).min():
            summary = f"the wrong elements are {np.median(values):.4g} × golden"
            summary += f", plus an offset for each {per}" * bool(fit.bias.any())
        elif (
            kind == "scale"
            and mostly(np.abs(powers - np.rint(powers)) < 0.01)
            and np.rint(powers).any()
        ):
            summary += ". All are powers of two, like e8m0 scales"
        return Cause(kind, summary, strength, "relative")
    scale, bias = float(fit.scale[0]), float(fit.bias[0])
    formula = "golden" if scale == 1 else f"{scale:.5g} × golden"
    formula += f" {'+' if bias > 0 else '−'} {abs(bias):.5g}" * bool(bias)
    summary = f"{'the output is' if whole else 'the wrong elements are'} {formula}"
    summary += ", to within rounding"
    if abs(scale - 2) < 0.01 and not bias:
        summary += ", as if they were added twice"
    reading = (
        Rescaled(f"replaced by {formula}", "golden", scale, bias) if whole else None
    )
    return Cause(kind, summary, strength, "density", reading=reading)


def _lost_like_terms(sample: Elements) -> Iterator[Cause]:
    """In a long sum of like-signed terms, losing some is nearly a scale or a bias."""
    scale = sample.a.mean() / sample.g.mean()
    if 0.2 < scale < 1 and sample.g.std() < 0.25 * abs(sample.g.mean()):
        summary = f"or {percent(1 - scale)} of a sum's similar terms are missing"
        yield Cause("lost-terms", summary, 0.82, "density")


def lost_terms(case: Evidence) -> Iterator[Cause]:
    """What is left of a sum of random terms is uncorrelated with what was lost."""
    if case.filler is not None or case.has("scale", "bias") or not case.is_regional:
        return
    is_dense = case.count > 0.5 * case.size and not case.is_located
    _, g, a = (case.overall if is_dense else case.wrong).finite()
    if g.size < 16 or (mostly(a == 0, 0.25) and not mostly(g == 0, 0.1)):
        return
    lost = g - a
    if mostly(lost * g > 0, 0.98) and abs(g.mean()) > 1.5 * g.std():
        share = lost.mean() / g.mean()
        if 0 < share < 0.9 and _slope(g - g.mean(), a - a.mean()) > 0.05:
            summary = (
                f"every wrong value falls short, by {percent(share)} on average but by "
                "no one factor, as if that share of a sum's terms is missing"
            )
            yield Cause("lost-terms", summary, 0.82, "density")
            return
    if abs(g.mean()) > 0.5 * g.std():
        g, a, lost = (x - x.mean() for x in (g, a, lost))
    share = 1 - _slope(g, a)
    expected = (rms(lost) / rms(g)) ** 2 if rms(g) else 0.0
    noise = math.sqrt(expected / g.size)
    # The loss must stand out from chance, and so must what is left.
    is_clear = min(share, expected) > 2.5 * noise and share < max(0.9, 1 - 3 * noise)
    # Lost terms are spread like the sums, not heaped on a few rows.
    is_even = _evenness(lost) > 0.45 * _evenness(g)
    if (
        is_clear
        and is_even
        and abs(share - expected) < 4 * noise + 0.25 * min(expected, 1 - share)
    ):
        cosine = _slope(g, a) * rms(g) / rms(a)
        summary = (
            f"slope {1 - share:.3f} and cosine {cosine:.3f} are what is left when "
            f"{percent(expected)} of a sum's terms are missing"
        )
        yield Cause("lost-terms", summary, 0.82, "density")
    elif rank := _low_rank(case):
        summary = (
            f"the error has rank {rank}, as when {rank} of a matmul's K terms are "
            "missing, or come from dirty padding"
        )
        yield Cause("lost-terms", summary, 0.82, "density")


def few_lost_terms(case: Evidence) -> Iterator[Cause]:
    """In a vector of sums, too short to show the slope that a small loss leaves."""
    _, g, a = case.overall.finite()
    if case.size not in case.shape or g.size < 16 or case.count < 0.2 * case.size:
        return
    if case.is_located or case.has("scale", "bias", "lost-terms"):
        return
    lost, large = g - a, np.abs(g) > np.median(np.abs(g))
    expected = (rms(lost) / rms(g)) ** 2
    fits = abs(1 - _slope(g, a) - expected) < 3 * math.sqrt(expected / g.size)
    # Terms are bell-shaped, and as large in a small sum as in a large one.
    is_even = 0.6 < rms(lost[large]) / rms(lost[~large]) < 1.6
    is_bell = _evenness(lost) > 0.4
    if fits and is_even and is_bell and 1e-5 < expected < 0.1:
        summary = (
            "small values err as much as large ones: if these are sums, "
            f"leaving out about {percent(expected)} of their terms would do that"
        )
        yield Cause("lost-terms", summary, 0.55, "density")


def dirty_padding(case: Evidence) -> Iterator[Cause]:
    """Too few rows to show a rank, but the inputs are a product's, with K unaligned."""
    if len(case.shape) < 2 or not case.is_regional:
        return
    if case.has("lost-terms", "scale") or case.has("bias", strength=0.9):
        return
    depths = [
        x.shape[-1]
        for x, y in itertools.permutations(case.context.inputs, 2)
        if min(x.ndim, y.ndim) > 1
        and x.shape[-2] == case.shape[-2]
        and sorted(y.shape[-2:]) == sorted((x.shape[-1], case.shape[-1]))
    ]
    _, g, a = case.wrong.finite()
    if depths and depths[0] % K_GROUP and 0.02 < rms(a - g) / rms(g) < 0.6:
        summary = (
            f"K = {depths[0]:,} is consumed in whole groups of {K_GROUP}, and the "
            "error is of the size that a lost tail or dirty padding would give"
        )
        yield Cause("lost-terms", summary, 0.7, "density")


def _evenness(values: Array) -> float:
    """0.67 for a bell curve, and near 0 if a few values outweigh the rest."""
    return float(np.median(np.abs(values)) / rms(values))


def _slope(x: Array, y: Array) -> float:
    return float(x @ y / (x @ x)) if x.any() else 0.0


def _low_rank(case: Evidence) -> int:
    """Each term of a matrix product adds one to the rank."""
    if len(case.shape) < 2:
        return 0
    height, width = case.shape[-2:]
    matrix = case.positions[0] // (height * width)
    inside = case.positions[case.positions // (height * width) == matrix]
    rows, columns = (np.unique(index) for index in np.divmod(inside, width))
    rows, columns = rows[spread(rows.size, 96)], columns[spread(columns.size, 96)]
    flat = np.add.outer(rows * width, columns)
    _, g, a = case.sample(flat.reshape(-1))
    if min(flat.shape) < 4 or not np.isfinite(a - g).all():
        return 0
    if _evenness(a - g) < 0.05:  # a frame or a cross has a low rank by its outline
        return 0
    energy = np.linalg.svd((a - g).reshape(flat.shape), compute_uv=False) ** 2
    own = np.linalg.svd(g.reshape(flat.shape), compute_uv=False) ** 2
    # A few rows that err far more than the rest have a low rank by their number alone.
    sums = [np.square(a - g).reshape(flat.shape).sum(axis) for axis in (0, 1)]
    lines = min(np.count_nonzero(each > each.max() / 400) for each in sums)
    for rank in range(1, int(0.7 * lines) + 1):
        is_cliff = energy[rank - 1] > 25 * energy[rank]
        if is_cliff and energy[rank:].sum() < 0.05 * energy.sum():
            # A golden of low rank would give any error that follows it one too.
            return rank if own[rank:].sum() > 0.05 * own.sum() else 0
    return 0
