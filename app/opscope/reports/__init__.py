"""Results as files for other people and programs: HTML, CSV and JUnit XML."""

from opscope.reports._commands import (
    command_line as command_line,
    compare_command as compare_command,
)
from opscope.reports._document import Section as Section, write_report as write_report
from opscope.reports._junit import JUnitCase as JUnitCase, write_junit as write_junit
from opscope.reports._sections import (
    check_section as check_section,
    compare_section as compare_section,
    triage_section as triage_section,
)
from opscope.reports._workspace import (
    CaseSummary as CaseSummary,
    WorkspaceReport as WorkspaceReport,
)

__all__: list[str] = []
