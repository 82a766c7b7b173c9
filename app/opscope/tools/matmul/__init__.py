"""Generated matmul test suites: the cases, their MLIR and data, and running them."""

from opscope.tools.matmul._cases import MatmulCase
from opscope.tools.matmul._data import case_data
from opscope.tools.matmul._emit import describe_case, emit_cases
from opscope.tools.matmul._operator import run_on_operator
from opscope.tools.matmul._results import (
    STATUS_WORDS,
    MatmulResult,
    tally,
)
from opscope.tools.matmul._run import run_cases
from opscope.tools.matmul._source import case_source
from opscope.tools.matmul._suite import (
    ACCUMULATE,
    MAX_SEED,
    RHS_LAYOUTS,
    Suite,
    load_suite,
    save_suite,
)
from opscope.tools.matmul._tilings import TILINGS
from opscope.tools.matmul._types import KNOWN_TYPES
