"""Generated matmul test suites: the cases, their MLIR and data, and running them."""

from opscope.matmul._cases import Case
from opscope.matmul._data import case_data
from opscope.matmul._emit import describe_case, emit_cases
from opscope.matmul._results import STATUS_WORDS, CaseResult, tally, write_suite_junit
from opscope.matmul._run import case_kernel, run_cases
from opscope.matmul._shapes import SHAPE_SETS
from opscope.matmul._suite import (
    ACCUMULATE,
    RHS_LAYOUTS,
    SUITE_SUFFIX,
    Suite,
    load_suite,
    save_suite,
)
from opscope.matmul._tilings import TILINGS
from opscope.matmul._types import KNOWN_TYPES

__all__ = [
    "ACCUMULATE",
    "KNOWN_TYPES",
    "RHS_LAYOUTS",
    "SHAPE_SETS",
    "STATUS_WORDS",
    "SUITE_SUFFIX",
    "TILINGS",
    "Case",
    "CaseResult",
    "Suite",
    "case_data",
    "case_kernel",
    "describe_case",
    "emit_cases",
    "load_suite",
    "run_cases",
    "save_suite",
    "tally",
    "write_suite_junit",
]
