"""Generated matmul test suites: the cases, their MLIR and data, and running them."""

from opscope.matmul._cases import Case
from opscope.matmul._data import case_data
from opscope.matmul._emit import describe_case, emit_cases
from opscope.matmul._results import STATUS_WORDS, CaseResult, tally, write_suite_junit
from opscope.matmul._run import run_cases
from opscope.matmul._source import case_source
from opscope.matmul._suite import (
    ACCUMULATE,
    MAX_SEED,
    RHS_LAYOUTS,
    Suite,
    load_suite,
    save_suite,
)
from opscope.matmul._tilings import TILINGS
from opscope.matmul._types import KNOWN_TYPES

__all__ = [
    "ACCUMULATE",
    "KNOWN_TYPES",
    "MAX_SEED",
    "RHS_LAYOUTS",
    "STATUS_WORDS",
    "TILINGS",
    "Case",
    "CaseResult",
    "Suite",
    "case_data",
    "case_source",
    "describe_case",
    "emit_cases",
    "load_suite",
    "run_cases",
    "save_suite",
    "tally",
    "write_suite_junit",
]
