"""Integer results that differ as a correct program's may. They still fail."""

import numpy as np

from opscope.accuracy._causes._evidence import Evidence, mostly

_FEW = 0.05  # of the values lie within a 16-bit rounding error of an int8's midpoint


def integer_remark(case: Evidence) -> str:
    """What all the differences look like, if they may be ties or near ties."""
    if case.dtype.kind not in ("int", "uint") or case.golden.dtype.kind == "c":
        return ""
    _, g, a = case.wrong
    if not np.isfinite(g).all() or case.count > case.size / 2:
        return ""
    if (np.abs(a - g) <= 1).all():
        if case.count > max(_FEW * case.size, 2) or case.is_regional:
            return "all are off by one, as another rounding gives"
        return "all are off by one, as values near a tie are when computed another way"
    are_indices = case.dtype.bits >= 32 and min(case.overall.g.min(), a.min()) >= 0
    if not are_indices or case.count < 2 or case.filler is not None:
        return ""
    in_range = a.max() <= 1.1 * case.overall.g.max()
    one_way = case.count >= 4 and (mostly(a > g, 1) or mostly(a < g, 1))
    is_swapped = case.count < 0.2 * case.size and (np.sort(g) == np.sort(a)).all()
    if in_range and one_way and not case.is_regional and np.ptp(a - g):
        way = "later" if a[0] > g[0] else "earlier"
        return f"if these are indices, all are {way} ones, as when ties break that way"
    if is_swapped and case.cohesion > 0.4 and (np.diff(case.wrong.flat) > 1).any():
        return "if these are indices, neighbours have changed places, as ties may"
    return ""
