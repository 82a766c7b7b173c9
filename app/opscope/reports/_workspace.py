"""A workspace's results, as HTML, CSV or JUnit XML."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from opscope.accuracy import Comparison, load_pair
from opscope.base import OpscopeError, Task, Verdict, worst_verdict
from opscope.case import command_line, command_of
from opscope.check import Result
from opscope.project import SavedCase
from opscope.reports._document import Section, Table, write_report
from opscope.reports._junit import JUnitCase, write_junit
from opscope.reports._sections import check_section, compare_section, triage_section
from opscope.tools.run_workspace import CaseResult, CaseVerdict
from opscope.tools.triage import Triage

_VERDICTS: dict[str, Verdict] = {
    "passed": "pass",
    "failed": "fail",
    "error": "fail",
    "inconclusive": "inconclusive",
    "skipped": "inconclusive",
}


@dataclass(frozen=True)
class CaseSummary:
    """Holds no tensor, so that those of one case can go before the next runs."""

    case: SavedCase
    verdict: CaseVerdict | Literal["skipped"] = "skipped"
    message: str = "not run"
    seconds: float = 0.0
    details: str = ""
    section: Section | None = None

    @classmethod
    def of(cls, result: CaseResult, *, plots: bool, task: Task) -> Self:
        return cls(
            result.case,
            result.verdict,
            result.message,
            result.seconds,
            result.details,
            _section(result, task) if plots else None,
        )


@dataclass(frozen=True)
class WorkspaceReport:
    workspace: Path
    cases: Sequence[CaseSummary]

    @property
    def verdict(self) -> Verdict:
        return worst_verdict(_VERDICTS[each.verdict] for each in self.cases)

    @property
    def headline(self) -> str:
        verdicts = [each.verdict for each in self.cases]
        text = f"{verdicts.count('passed')} of {len(verdicts)} cases passed"
        others = {"inconclusive": "inconclusive", "skipped": "not run"}
        counts = (
            f"{verdicts.count(v)} {w}" for v, w in others.items() if v in verdicts
        )
        return ", ".join([text, *counts])

    def write_junit(self, path: Path) -> None:
        cases = (
            JUnitCase(c.case.name, c.verdict, c.message, c.seconds, c.details)
            for c in self.cases
        )
        write_junit(path, self.workspace.parent.name, cases)

    def write(self, path: Path) -> None:
        header = ("Case", "Verdict", "Finding", "Status", "Notes")
        rows = (
            (c.case.name, c.verdict, c.message, c.case.status, c.case.notes)
            for c in self.cases
        )
        overview = Section(
            f"Workspace {self.workspace.parent.name}",
            self.verdict,
            self.headline,
            command_line("run", self.workspace),
            tables=(Table("Cases", header, tuple(rows)),),
        )
        ran = (each for each in self.cases if each.verdict != "skipped")
        write_report(path, [overview, *map(self._titled, ran)])

    def _titled(self, summary: CaseSummary) -> Section:
        case = summary.case
        section = summary.section or Section(
            "",
            _VERDICTS[summary.verdict],
            summary.message,
            command_line("run", self.workspace, f"--case={case.name}"),
        )
        return section.with_facts(
            case.name, (("Status", case.status), ("Notes", case.notes))
        )


def _section(result: CaseResult, task: Task) -> Section | None:
    outcome, request = result.outcome, result.case.request
    if isinstance(outcome, Result):
        return check_section(outcome, task=task)
    if isinstance(outcome, Triage):
        return triage_section(outcome, task=task)
    if isinstance(outcome, Comparison) and request.golden:
        with contextlib.suppress(OpscopeError):  # the files may have gone since
            names = (str(request.golden), str(request.source))
            pair = load_pair(*names, request.read_options)
            return compare_section(names, pair, outcome, command_of(request), task=task)
    return None
