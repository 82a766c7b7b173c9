"""The expected outputs of a kernel, derived from its IR, and inputs that suit it."""

from opscope.golden._compute import compute_golden, exact_outputs as exact_outputs
from opscope.golden._distributions import (
    DISTRIBUTIONS as DISTRIBUTIONS,
    random_array as random_array,
)
from opscope.golden._intermediates import (
    Intermediate as Intermediate,
    values_at as values_at,
)
from opscope.golden._records import Golden, GoldenOptions
from opscope.golden._script import export_script
from opscope.golden._survey import (
    Statistics as Statistics,
    ValueSummary as ValueSummary,
    statistics_of as statistics_of,
    survey as survey,
)

__all__ = ["Golden", "GoldenOptions", "compute_golden", "export_script"]
