"""The expected outputs of a kernel, derived from its IR, and inputs that suit it."""

from opscope.golden._approximations import APPROXIMATIONS
from opscope.golden._compute import compute_golden, exact_outputs
from opscope.golden._error_budget import Allowance, Budget, allowance_of, error_budgets
from opscope.golden._intermediates import Intermediate, values_at
from opscope.golden._kernels import golden_of, signature_of
from opscope.golden._operators import own_goldens, suggested_reference
from opscope.golden._records import Golden
from opscope.golden._script import export_script
from opscope.golden._value_ranges import Statistics, ValueSummary, statistics_of, survey
