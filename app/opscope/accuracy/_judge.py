"""The one rule for a pair, which the verdict, the causes and the plots all follow."""

from dataclasses import replace

import numpy as np

from opscope.accuracy._context import Context
from opscope.accuracy._elements import widen
from opscope.accuracy._noise import default_tolerance
from opscope.accuracy._standards import rule_of
from opscope.case import Criteria
from opscope.tensors import Array


class Judge:
    """`rule` compares the actual with `reference`; `tolerance` marks the mismatches.

    Causes need a sound idea of which elements are wrong, and many named standards
    lack one. So `tolerance` is the `default`, unless the user has given their own.
    """

    def __init__(
        self, golden: Array, actual: Array, criteria: Criteria, context: Context
    ) -> None:
        self.is_default = criteria.standard == "default" and not criteria.is_custom
        if not self.is_default:
            context = replace(context, noise=None, allowance=None)
        self.default = default_tolerance(golden, actual, context)
        self.rule = rule_of(criteria, self.default, has_third=context.third is not None)
        is_own = criteria.is_custom or criteria.standard in ("exact", "quantized")
        self.tolerance = self.rule.tolerance if is_own else self.default
        self.reference = golden
        if context.noise is not None and context.exact is not None:
            self.reference = _exact_within_range(golden, np.asarray(context.exact))


def _exact_within_range(golden: Array, exact: Array) -> Array:
    """Where the declared types overflow, a correct program does so too."""
    if exact.dtype.kind not in "fc":
        return exact
    wide = widen(golden)
    finite = np.isfinite(wide) & np.isfinite(exact)
    return exact if finite.all() else np.where(finite, exact, wide)
