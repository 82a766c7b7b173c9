"""The table of named standards, and choosing one for a pair of tensors."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from opscope.accuracy import _cann_rules as cann
from opscope.accuracy import _msprobe_rules as msprobe
from opscope.accuracy._rules import NanFails, NoLongRun, Polygraphy, Rule, ShareAllowed
from opscope.accuracy._tolerance import Tolerance, is_exact
from opscope.base import InputError, UnsupportedError
from opscope.case import Criteria
from opscope.tensors import DType

_COMMON = ("float16", "bfloat16", "float32")
_TABLED = tuple(cann.LIMITS)
_TORCH = {"float16": 1e-3, "bfloat16": 1.6e-2, "float32": 1.3e-6, "complex64": 1.3e-6}


@dataclass(frozen=True)
class Standard:
    """`make` is given the dtype; None stands for Opscope's default tolerance.

    `dtypes` lists the floating-point types that it is defined for, if not all.
    Only an `adjustable` one takes the user's rtol and atol.
    """

    name: str
    title: str
    summary: str
    make: Callable[[DType], Rule] | None
    dtypes: tuple[str, ...] = ()
    adjustable: bool = False
    three_way: bool = False
    judges_integers: bool = False


def _mixed(dtype: DType, row: str = "") -> Rule:
    limits = cann.LIMITS[row or dtype.name]
    return cann.Mixed(Tolerance(dtype, limits.rtol, limits.atol), limits)


def _three_way(level: str, *ratios: float) -> Standard:
    mare, mere, rmse = ratios
    return Standard(
        f"three-way-{level.lower()}",
        f"Three-way ratios, {level}",
        f"MARE, MERE and RMSE at most {mare:g}, {mere:g} and {rmse:g} times those of "
        "a third output, such as a GPU's",
        lambda t: cann.ThreeWay(Tolerance(t), cann.LIMITS[t.name], (mare, mere, rmse)),
        _COMMON,
        three_way=True,
    )


def _thousandth(dtype: DType) -> float:
    return 1e-4 if dtype.bits >= 32 else 1e-3


def _sample(dtype: DType) -> Rule:
    rtol, atol = (1e-6, 1e-9) if dtype.bits >= 32 else (1e-3, 1e-5)
    return ShareAllowed(Tolerance(dtype, rtol, atol), _thousandth(dtype))


def _torch(dtype: DType) -> Rule:
    if dtype.name in _TORCH:
        return NanFails(Tolerance(dtype, _TORCH[dtype.name], 1e-5))
    both = 1e-7 if dtype.bits >= 64 else 0.0
    return NanFails(Tolerance(dtype, both, both))


_TABLE = (
    Standard(
        "default",
        "Opscope default",
        "every element within the rounding noise of its row and column, and no slope, "
        "bias or spread that rounding cannot explain",
        None,
        adjustable=True,
    ),
    Standard(
        "mixed",
        "CANN mixed tolerance",
        "99% of elements within atol + rtol × |golden|, and none beyond a cap",
        _mixed,
        _TABLED,
        adjustable=True,
    ),
    Standard(
        "mixed-hf32",
        "CANN mixed tolerance, HF32",
        "the same, for float32 results that were computed in HF32",
        lambda t: _mixed(t, "hfloat32"),
        ("float32",),
        adjustable=True,
    ),
    Standard(
        "mere-mare",
        "CANN MERE/MARE",
        "mean relative error under a threshold, and the largest under ten times it",
        lambda t: cann.MereMare(Tolerance(t), cann.LIMITS[t.name]),
        _TABLED,
    ),
    Standard(
        "cann-bench",
        "cann-bench",
        "MERE/MARE, or else few enough errors among small, cancelled and normal values",
        lambda t: cann.CannBench(Tolerance(t), cann.LIMITS[t.name]),
        _TABLED,
    ),
    _three_way("L0", 10, 2, 2),
    _three_way("L1", 5, 1.5, 1.5),
    _three_way("L2", 2, 1.2, 1.2),
    Standard(
        "dual-thousandth",
        "Dual thousandth",
        "at most 0.1% of elements beyond 0.1% relative error (float32: 0.01%)",
        lambda t: ShareAllowed(Tolerance(t, _thousandth(t)), _thousandth(t)),
        _COMMON,
    ),
    Standard(
        "dual-thousandth-contest",
        "Dual thousandth, contest rules",
        "every absolute and relative error under 0.001 (float32: 0.0001)",
        lambda t: cann.BothUnder(Tolerance(t, _thousandth(t), _thousandth(t))),
        _COMMON,
    ),
    Standard(
        "sample",
        "Samples' verify_result.py",
        "at most 0.1% of elements fail isclose (float32: 0.01%)",
        _sample,
        _COMMON,
        adjustable=True,
    ),
    Standard(
        "sample-old",
        "Older verify_result.py",
        "fails only if too many elements err both absolutely and relatively",
        lambda t: cann.OldSample(Tolerance(t, _thousandth(t), _thousandth(t))),
        _COMMON,
    ),
    Standard(
        "cosine",
        "msprobe cosine",
        "cosine at least 0.99 (0.9 if errors are under 0.001), and no error over 1",
        lambda t: msprobe.Cosine(Tolerance(t, atol=0.001)),
        (*_COMMON, "float64"),
    ),
    Standard(
        "api-checker",
        "msprobe API checker",
        "cosine over 0.99, then tiny errors or few enough large relative ones",
        lambda t: msprobe.ApiChecker(Tolerance(t, _thousandth(t))),
        _COMMON,
    ),
    Standard(
        "ulp",
        "msprobe ULP rule",
        "under 0.1% of elements beyond 1 ULP (float32: 5% beyond 32, or a mean of 64)",
        lambda t: msprobe.UlpShare(Tolerance(t, ulps=32 if t.bits == 32 else 1)),
        _COMMON,
    ),
    Standard(
        "torch",
        "torch.testing",
        "assert_close with its default tolerances; NaN always fails",
        _torch,
        adjustable=True,
    ),
    Standard(
        "numpy",
        "numpy.testing",
        "assert_allclose with rtol 1e-7",
        lambda t: Rule(Tolerance(t, 1e-7)),
        adjustable=True,
    ),
    Standard(
        "polygraphy",
        "Polygraphy",
        "no element beyond both atol and rtol (1e-5); NaN and Inf always fail",
        lambda t: Polygraphy(Tolerance(t, 1e-5, 1e-5)),
        adjustable=True,
    ),
    Standard(
        "akg",
        "AKG allclose",
        "rtol 1e-5 and atol 1e-8; NaN always fails",
        lambda t: NanFails(Tolerance(t, 1e-5, 1e-8)),
        adjustable=True,
    ),
    Standard(
        "akg-runs",
        "AKG result analysis",
        "fails only on 16 consecutive elements beyond 0.5%",
        lambda t: NoLongRun(Tolerance(t, 0.005)),
        adjustable=True,
    ),
    Standard(
        "hifloat8-codes",
        "Test kit, hifloat8",
        "at most 0.1% of byte codes over 1 apart; unsound, as a sign flip passes",
        lambda t: cann.ByteCodes(Tolerance(t)),
        ("hifloat8",),
    ),
    Standard(
        "quantized",
        "Quantized integers",
        "every element within 1, for int4 and int8 quantization",
        lambda t: Rule(Tolerance(t, atol=1)),
        ("int4", "int8", "uint4", "uint8"),
        judges_integers=True,
    ),
    Standard(
        "exact",
        "Exact",
        "every element equal, as in IREE's matmul tests",
        lambda t: Rule(Tolerance(t)),
    ),
)
STANDARDS: Mapping[str, Standard] = {standard.name: standard for standard in _TABLE}


def standard_of(criteria: Criteria) -> Standard:
    """Raises `InputError` for criteria that make no sense."""
    if not (standard := STANDARDS.get(criteria.standard)):
        raise InputError(
            f"unknown standard {criteria.standard!r}; known: {', '.join(STANDARDS)}"
        )
    for name, value in (("rtol", criteria.rtol), ("atol", criteria.atol)):
        if value is not None and not 0 <= value < math.inf:
            raise InputError(f"{name} must be finite and not negative, not {value}")
    if criteria.is_custom and not standard.adjustable:
        raise InputError(f"the {standard.name} standard takes no rtol or atol")
    return standard


def rule_of(criteria: Criteria, default: Tolerance, *, has_third: bool) -> Rule:
    """Raises `UnsupportedError` if the standard says nothing about such data."""
    standard, dtype = standard_of(criteria), default.dtype
    if not standard.make or (is_exact(dtype) and not standard.judges_integers):
        rule = Rule(default)
    elif standard.dtypes and dtype.name not in standard.dtypes:
        raise UnsupportedError(f"{standard.name} is not defined for {dtype}")
    elif standard.three_way and not has_third:
        raise UnsupportedError(f"{standard.name} needs a third output (--third)")
    else:
        rule = standard.make(dtype)
    return rule.overridden(criteria.rtol, criteria.atol)
