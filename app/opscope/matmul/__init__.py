"""Generated matmul test suites: the cases, their MLIR and data, and running them."""

from opscope.matmul._cases import Case as Case
from opscope.matmul._data import case_data as case_data
from opscope.matmul._emit import (
    describe_case as describe_case,
    emit_cases as emit_cases,
)
from opscope.matmul._results import (
    STATUS_WORDS as STATUS_WORDS,
    CaseResult as CaseResult,
    tally as tally,
    write_suite_junit as write_suite_junit,
)
from opscope.matmul._run import run_cases as run_cases
from opscope.matmul._source import case_source as case_source
from opscope.matmul._suite import (
    ACCUMULATE as ACCUMULATE,
    MAX_SEED as MAX_SEED,
    RHS_LAYOUTS as RHS_LAYOUTS,
    Suite as Suite,
    load_suite as load_suite,
    save_suite as save_suite,
)
from opscope.matmul._tilings import TILINGS as TILINGS
from opscope.matmul._types import KNOWN_TYPES as KNOWN_TYPES

__all__: list[str] = []
