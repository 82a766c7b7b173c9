"""Naming where and why a result is wrong.

A test is a function of a `Evidence` that yields causes; a new one is one entry below.
"""

import dataclasses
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
from opscope.accuracy._causes._evidence import Cause, Evidence, Test
from opscope.accuracy._causes._lines import lines_of
from opscope.accuracy._rules import percent
from opscope.tensors import is_complex

_MAX_CAUSES = 3
_WORTH_NAMING = 0.4
_ACCOUNTS_FOR_ALL = 0.98


def _located(case: Evidence) -> Iterator[Cause]:
    """The tightest regions. All but the best are marked down as alternatives."""
    regions = [*_patterns.both_tails(case), *_patterns.tile_grid(case)]
    regions += _patterns.shared_cache_lines(case)
    for line in lines_of(case):
        for test in (_regions.one_run, _patterns.periodic, _patterns.aligned_blocks):
            regions += test(case, line)
    regions = [r for r in regions if r.cause.strength >= _WORTH_NAMING]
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
)
_NUMERIC: tuple[Test, ...] = (
    _precision.stalled_sum,
    _range.overflow,
    _range.underflow,
    _precision.rounding,
    _linear.scale_or_bias,
    _linear.slight_bias,
    _linear.lost_terms,
    _linear.dirty_padding,
    _precision.too_narrow,
    _displacement.only_first_row,
)
_ON_A_PASS: tuple[Test, ...] = (_precision.slight_scale, _precision.rounding)


def find_causes(case: Evidence) -> tuple[Cause, ...]:
    """At most three, best first."""
    is_real = not (is_complex(case.golden) or is_complex(case.actual))

    def run(*tests: Test) -> None:
        for test in tests:
            case.task.check()
            case.found += list(test(case))

    with np.errstate(all="ignore"):
        if not case.count:
            run(*_ON_A_PASS * is_real)
            return tuple(case.found[:1])
        for test in _READINGS * is_real:
            run(test)
            if _best(case) >= _ACCOUNTS_FOR_ALL:
                break
        else:
            moved = _best(case) >= 0.9
            run(_located, *_NUMERIC * (is_real and not moved), _contents.unwritten)
        run(_contents.race)
        return _ranked(case) or (_unexplained(case),)


def _best(case: Evidence) -> float:
    return max((cause.strength for cause in case.found), default=0)


def _ranked(case: Evidence) -> tuple[Cause, ...]:
    repeatable = case.context.second_run is not None and not case.has(
        "stale", strength=0.99
    )
    no_race = repeatable or case.has("overflow", strength=0.9)
    best: dict[str, Cause] = {}
    for cause in sorted(case.found, key=lambda cause: -cause.strength):
        mere_pattern = cause.kind == "stale" and cause.strength < 0.7
        if cause.strength >= _WORTH_NAMING and not (no_race and mere_pattern):
            best.setdefault(cause.kind, cause)
    return tuple(best.values())[:_MAX_CAUSES]


def _unexplained(case: Evidence) -> Cause:
    if case.count == 1:
        _, g, a = case.wrong
        return Cause(
            "unexplained", f"one element holds {a[0]:.6g} instead of {g[0]:.6g}"
        )
    summary = (
        f"{percent(case.count / case.size)} of the elements are wrong, in no known "
        "pattern of place or value"
    )
    return Cause("unexplained", summary)
