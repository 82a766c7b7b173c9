"""A workspace's results, gathered case by case for HTML and JUnit XML."""

import contextlib
from pathlib import Path

from opscope.accuracy import Comparison, load_pair
from opscope.base import OpscopeError, Task
from opscope.check import CheckResult
from opscope.reports._commands import command_line, compare_command
from opscope.reports._document import Section, Table, write_report
from opscope.reports._junit import JUnitCase, write_junit
from opscope.reports._sections import check_section, compare_section, triage_section
from opscope.triage import Triage
from opscope.workspace import CaseResult, CompareRequest


class WorkspaceReport:
    """Keeps no result, so that the tensors of one case can go before the next runs."""

    def __init__(self, workspace: Path, *, plots: bool = True) -> None:
        self._workspace = workspace
        self._plots = plots
        self._cases: list[JUnitCase] = []
        self._rows: list[tuple[object, ...]] = []
        self._sections: list[Section] = []

    @property
    def passed(self) -> bool:
        return all(case.status == "passed" for case in self._cases)

    @property
    def headline(self) -> str:
        passed = sum(case.status == "passed" for case in self._cases)
        return f"{passed} of {len(self._cases)} cases passed"

    def add(self, result: CaseResult, *, task: Task) -> None:
        case, verdict, message = result.case, result.verdict, result.message
        self._cases.append(
            JUnitCase(case.name, verdict, message, result.seconds, result.details)
        )
        self._rows.append((case.name, verdict, message, case.status, case.notes))
        if self._plots:
            own = (("Status", case.status), ("Notes", case.notes))
            self._sections.append(
                self._section(result, task).with_facts(case.name, own)
            )

    def write_junit(self, path: Path) -> None:
        write_junit(path, self._workspace.parent.name, self._cases)

    def write(self, path: Path) -> None:
        header = ("Case", "Verdict", "Finding", "Status", "Notes")
        overview = Section(
            f"Workspace {self._workspace.parent.name}",
            self.passed,
            self.headline,
            command_line("run", self._workspace),
            tables=(Table("Cases", header, tuple(self._rows)),),
        )
        write_report(path, [overview, *self._sections])

    def _section(self, result: CaseResult, task: Task) -> Section:
        outcome, request = result.outcome, result.case.request
        if isinstance(outcome, CheckResult):
            return check_section(outcome, task=task)
        if isinstance(outcome, Triage):
            return triage_section(outcome, task=task)
        if isinstance(outcome, Comparison) and isinstance(request, CompareRequest):
            with contextlib.suppress(OpscopeError):  # the files may have gone since
                names = (request.golden, request.actual)
                pair = load_pair(*names, request.options)
                command = compare_command(*names, request.criteria, request.options)
                return compare_section(names, pair, outcome, command, task=task)
        command = command_line("run", self._workspace, f"--case={result.case.name}")
        return Section("", result.verdict == "passed", result.message, command)
