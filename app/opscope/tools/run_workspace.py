"""Running a case. Whatever goes wrong with it is its result, not the run's end."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from opscope.accuracy import Comparison, compare_files
from opscope.base import OpscopeError, Settings, Task, Verdict
from opscope.case import Case
from opscope.check import Result, check
from opscope.project import SavedCase, code_in, fingerprint, untrusted_folders
from opscope.tools.triage import Triage, triage

CaseVerdict = Literal["passed", "failed", "inconclusive", "error"]

CASE_WORDS: dict[Verdict, CaseVerdict] = {
    "pass": "passed",
    "fail": "failed",
    "inconclusive": "inconclusive",
}


class UntrustedError(OpscopeError):
    """The case holds code, and `path` lies in no folder that the user has trusted."""


Outcome = Result | Comparison | Triage | OpscopeError


@dataclass(frozen=True, eq=False)
class CaseResult:
    """`stamp` is the fingerprint that its files had when the run began."""

    case: SavedCase
    outcome: Outcome
    seconds: float
    stamp: int

    @property
    def verdict(self) -> CaseVerdict:
        if isinstance(self.outcome, OpscopeError):
            return (
                "inconclusive" if isinstance(self.outcome, UntrustedError) else "error"
            )
        return CASE_WORDS[self.outcome.verdict]

    @property
    def values_checked(self) -> bool:
        return not isinstance(self.outcome, Result) or self.outcome.values_checked

    @property
    def message(self) -> str:
        outcome = self.outcome
        if isinstance(outcome, OpscopeError):
            return str(outcome)
        if isinstance(outcome, Comparison):
            return "; ".join(
                [outcome.summary, *(c.summary for c in outcome.causes[:1])]
            )
        return outcome.headline

    @property
    def remarks(self) -> tuple[str, ...]:
        """The warnings and notes that the case's own command would print."""
        outcome = self.outcome
        if isinstance(outcome, OpscopeError):
            return ()
        found = [outcome] if isinstance(outcome, Comparison) else []
        if isinstance(outcome, Result):
            found = [output.comparison for output in outcome.outputs]
        notes = () if isinstance(outcome, Comparison) else outcome.notes
        warnings = (f"warning: {text}" for each in found for text in each.warnings)
        return (*warnings, *(f"note: {text}" for text in notes))

    @property
    def details(self) -> str:
        outcome = self.outcome
        return str(outcome) if isinstance(outcome, OpscopeError) else outcome.report()

    def to_json(self) -> dict[str, Any]:
        outcome = self.outcome
        return {
            "name": self.case.name,
            "passed": self.verdict == "passed",
            "verdict": self.verdict,
            "message": self.message,
            "remarks": self.remarks,
            "seconds": self.seconds,
            "status": self.case.status,
            "result": None if isinstance(outcome, OpscopeError) else outcome.to_json(),
        }


def run_case(
    case: SavedCase,
    workspace: Path,
    *,
    settings: Settings,
    task: Task,
    scheduler: str = "",
    trust: bool = False,
) -> CaseResult:
    """`scheduler` is a Dask cluster, for two folders."""
    started, stamp = time.monotonic(), fingerprint(case.paths)
    outcome: Outcome
    try:
        if not trust:
            _require_trust(case.request, workspace, settings)
        outcome = judge_case(
            case.request, settings=settings, task=task, scheduler=scheduler
        )
    except OpscopeError as error:
        outcome = error.with_traceback(None)  # its frames hold the case's tensors
    except OSError as error:
        outcome = OpscopeError(error.strerror or str(error), error.filename)
    except MemoryError:
        outcome = OpscopeError("this needs more memory than is free")
    return CaseResult(case, outcome, time.monotonic() - started, stamp)


def _require_trust(case: Case, workspace: Path, settings: Settings) -> None:
    for folder in untrusted_folders(case, workspace, settings):
        raise UntrustedError(
            f"not run: the case holds {' and '.join(code_in(case))}, and this folder "
            "is not trusted; trust it in the window, or give --trust",
            folder,
        )


def judge_case(
    case: Case, *, settings: Settings, task: Task, scheduler: str = ""
) -> Result | Comparison | Triage:
    """A kernel, two tensors or two folders."""
    if case.golden is None:
        return check(case, settings=settings, task=task)
    if case.is_folders:
        return triage(case, scheduler=scheduler, task=task)
    pair = case.golden, case.source
    return compare_files(*pair, case.criteria, case.read_options, task=task)
