"""Results as files for other people and programs: HTML, CSV and JUnit XML."""

from opscope.reports._document import Section, write_report
from opscope.reports._junit import JUnitCase, matmul_junit_case, write_junit
from opscope.reports._log import log_section
from opscope.reports._sections import (
    check_section,
    compare_section,
    compile_section,
    triage_section,
)
from opscope.reports._sweep import sweep_section, write_sweep_junit
from opscope.reports._workspace import CaseSummary, WorkspaceReport
