"""Naming where and why a result is wrong.

A test is a function of an `Evidence` that yields causes; a new one is one entry below.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from opscope.accuracy._causes import (
    _contents,
    _displacement,
    _linear,
    _patterns,
    _precision,
    _range,
    _regions,
    _reinterpret,
)
from opscope.accuracy._causes import _tuning as tuning
from opscope.accuracy._causes._bands import bands_of
from opscope.accuracy._causes._evidence import PLACES, Cause, Evidence, Test
from opscope.accuracy._causes._lines import lines_of
from opscope.accuracy._rules import percent
from opscope.tensors import is_complex


def _located(case: Evidence) -> Iterator[Cause]:
    """The tightest regions. All but the best are marked down as alternatives."""
    regions = [*_patterns.both_tails(case), *_patterns.tile_grid(case)]
    regions += _patterns.shared_cache_lines(case)
    for line in lines_of(case):
        for test in (_regions.one_run, _patterns.periodic, _patterns.aligned_blocks):
            regions += test(case, line)
    regions = [r for r in regions if r.cause.strength >= tuning.WORTH_NAMING]
    best_fill = max(
        (min(r.fill, 1) for r in regions if not math.isnan(r.fill)), default=0
    )
    causes = [r.cause for r in regions if not r.fill < max(0.75 * best_fill, 0.15)]
    causes.sort(key=lambda cause: -cause.strength)
    for cause in causes:
        if cause.kind == "stale" and causes[0].kind != "stale":
            continue
        # These two can describe the very same elements, and neither says more.
        is_tie = {cause.kind, causes[0].kind} <= {"tail", "short-copy"}
        factor = 1 if is_tie or cause.kind == causes[0].kind else 0.7
        yield dataclasses.replace(cause, strength=cause.strength * factor)


# Tried in order: later tests look at what earlier ones have found.
_READINGS: tuple[Test, ...] = (
    _contents.not_computed,
    _reinterpret.wrong_dtype,
    _reinterpret.transposed,
    _reinterpret.wrong_layout,
    _contents.wrapped_writes,
    _displacement.displaced,
    _displacement.slotted_column,
)
_NUMERIC: tuple[Test, ...] = (
    _precision.stalled_sum,
    _range.overflow,
    _range.underflow,
    _precision.rounding,
    _linear.scale_or_bias,
    _contents.leak,
    _contents.rotated_rows,
    _linear.lost_terms,
    _linear.on_average,
    _linear.few_lost_terms,
    _linear.dirty_padding,
    _precision.too_narrow,
    _displacement.only_first_row,
)
_WITHOUT_MISMATCHES: tuple[Test, ...] = (_linear.on_average, _precision.too_narrow)


def find_causes(case: Evidence) -> tuple[Cause, ...]:
    """Best first. Of two faults, each has one of the first two."""
    with np.errstate(all="ignore"):
        causes = _search(case)
        if case.count and not case.systematic and _best(case) < tuning.PROVEN:
            causes = _two_faults(case) or causes
        return tuple(causes or [_placed(case, _unexplained(case))])


def _search(case: Evidence) -> list[Cause]:
    """The causes that account for the whole of `case` as one fault."""
    is_real = not (is_complex(case.golden) or is_complex(case.actual))

    def run(*tests: Test) -> None:
        for test in tests:
            case.task.check()
            case.found += list(test(case))

    if not case.count:
        run(
            *(_precision.rounding,) * is_real,
            *_WITHOUT_MISMATCHES * bool(case.systematic),
        )
    elif case.is_faint:
        run(*(_linear.on_average,) * is_real)
    else:
        for test in _READINGS * is_real:
            run(test)
            if _best(case) >= tuning.PROVEN:
                break
        else:
            moved = _best(case) >= tuning.SIGNATURE
            # A slight error of the whole crosses the limit at places of no meaning.
            is_sparse = case.systematic and case.cohesion < tuning.NEARLY_ALL
            run(*(_located,) * (not is_sparse), *_NUMERIC * (is_real and not moved))
            run(_contents.unwritten)
        run(_contents.race)
    return [_placed(case, cause) for cause in _ranked(case)]


def _two_faults(whole: Evidence) -> list[Cause]:
    """If a band and the rest are each explained, and not by the same thing."""

    def kinds(case: Evidence, *, places: bool) -> set[str]:
        sure = (c.kind for c in case.found if c.strength >= tuning.CONFIDENT)
        return {kind for kind in sure if (kind in PLACES) == places}

    for band in itertools.islice(bands_of(whole), tuning.SPLITS_TRIED):
        one, rest = (
            dataclasses.replace(whole, band=band._replace(inside=inside), found=[])
            for inside in (True, False)
        )
        if rest.count < tuning.FEWEST_IN_A_FAULT and not rest.systematic:
            return []
        second = _search(rest)
        if (
            rest.region.share > tuning.WIDEST_BAND and rest.count > rest.size / 4
        ):  # the band's outline is no place of its own
            second = [cause for cause in second if cause.kind not in PLACES]
        if not second or second[0].strength < tuning.CONFIDENT:
            # Noise all around must not hide a box whose own errors have a signature.
            if band.outer and _best(whole) < tuning.SIGNATURE:
                first = [c for c in _search(one) if c.kind not in PLACES]
                if first and first[0].strength >= tuning.SIGNATURE:
                    return [first[0], *(second[:1] or [_unexplained(rest)])]
            continue
        first = _search(one)
        what, where = kinds(rest, places=False), kinds(rest, places=True)
        differs = (what and not what & kinds(one, places=False)) or (
            where and not where & (kinds(whole, places=True) | kinds(one, places=True))
        )
        # The band was picked for its outline, so that is no evidence of a second
        # fault, unless its values differ in kind or the rest is fully accounted for.
        stands_apart = (
            kinds(one, places=False) - what
            or second[0].strength >= tuning.SIGNATURE
            or second[0].kind in PLACES
        )
        is_sure = first and first[0].strength >= tuning.CONFIDENT
        if differs and stands_apart and is_sure:
            others = sorted(first[1:] + second[1:], key=lambda cause: -cause.strength)
            return [first[0], second[0], *others][: tuning.MAX_CAUSES]
    return []


def _best(case: Evidence) -> float:
    return max((cause.strength for cause in case.found), default=0)


def _ranked(case: Evidence) -> list[Cause]:
    repeatable = case.context.second_run is not None and not case.has(
        "stale", strength=0.99
    )
    fits = functools.partial(case.has, strength=tuning.SIGNATURE)
    overflows = case.has("overflow", strength=tuning.CONFIDENT)
    plainer = overflows or fits("scale", "bias", "pairing", "index-wrap")
    # A factor says what and not where, but whole heads need no core to name them.
    is_slices = case.region.ranges[-2:] == tuple(map(range, case.shape[-2:]))
    is_slices &= (
        case.region.share < 1 and case.count > case.region.share * case.size / 2
    )
    needs_no_core = (
        overflows or fits("pairing", "stale", "shift") or (plainer and is_slices)
    )
    best: dict[str, Cause] = {}
    for cause in sorted(case.found, key=lambda cause: -cause.strength):
        is_weak = cause.strength < tuning.SHARED
        is_guess = {
            "core": (is_weak and plainer)
            or (needs_no_core and cause.strength < tuning.SIGNATURE),
            "stale": (is_weak and repeatable)
            or (plainer and cause.strength < tuning.PROVEN),
            "lost-terms": is_weak and plainer,
        }.get(cause.kind)
        if cause.strength >= tuning.WORTH_NAMING and not is_guess:
            best.setdefault(cause.kind, cause)
    return list(best.values())[: tuning.MAX_CAUSES]


def _placed(case: Evidence, cause: Cause) -> Cause:
    """With its region, in words too unless the summary says as much."""
    region = case.region
    said = cause.kind in PLACES and region.narrowed_axes < 2
    if region.share > 0.8 or said:
        return dataclasses.replace(cause, region=region)
    summary = f"{cause.summary} ({region.words})"
    return dataclasses.replace(cause, summary=summary, region=region)


def _unexplained(case: Evidence) -> Cause:
    summary = (
        f"{'another ' * bool(case.band)}{percent(case.count / case.size)} of the "
        "elements are wrong, in no known pattern of place or value"
    )
    if not case.count:
        summary = "errors throughout, of no known kind"
    elif case.count == 1:
        _, g, a = case.wrong
        summary = f"one element holds {a[0]:.6g} instead of {g[0]:.6g}"
    if case.is_faint:
        summary = (
            "the errors are so small that a correct but ill-conditioned computation "
            "may have them; checking the kernel itself can tell"
        )
    return Cause("unexplained", summary)
