"""Running a case. Whatever goes wrong with it is its result, not the run's end."""

import time
from dataclasses import dataclass
from typing import Any, Literal

from opscope.accuracy import Comparison, compare_files
from opscope.base import OpscopeError, Settings, Task
from opscope.check import CheckResult, check
from opscope.project._saved_case import SavedCase
from opscope.project._watch import fingerprint
from opscope.tools.triage import Triage, triage

Outcome = CheckResult | Comparison | Triage | OpscopeError


@dataclass(frozen=True, eq=False)
class CaseResult:
    """`stamp` is the fingerprint that its files had when the run began."""

    case: SavedCase
    outcome: Outcome
    seconds: float
    stamp: int

    @property
    def verdict(self) -> Literal["passed", "failed", "error"]:
        if isinstance(self.outcome, OpscopeError):
            return "error"
        return "passed" if self.outcome.passed else "failed"

    @property
    def message(self) -> str:
        outcome = self.outcome
        if isinstance(outcome, OpscopeError):
            return str(outcome)
        if isinstance(outcome, Comparison):
            causes = [cause.summary for cause in outcome.causes[:1]]
            return "; ".join([outcome.headline.partition(": ")[2], *causes])
        return outcome.headline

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
            "seconds": self.seconds,
            "status": self.case.status,
            "result": None if isinstance(outcome, OpscopeError) else outcome.to_json(),
        }


def run_case(
    case: SavedCase, *, settings: Settings, task: Task, scheduler: str = ""
) -> CaseResult:
    """`scheduler` is a Dask cluster, for two folders."""
    started, stamp = time.monotonic(), fingerprint(case.paths)
    outcome: Outcome
    try:
        outcome = _outcome(case, scheduler, settings, task)
    except OpscopeError as error:
        outcome = error.with_traceback(None)  # its frames hold the case's tensors
    except OSError as error:
        outcome = OpscopeError(error.strerror or str(error), error.filename)
    except MemoryError:
        outcome = OpscopeError("this needs more memory than is free")
    return CaseResult(case, outcome, time.monotonic() - started, stamp)


def _outcome(
    case: SavedCase, scheduler: str, settings: Settings, task: Task
) -> Outcome:
    request = case.request
    if request.golden is None:
        return check(request, settings=settings, task=task)
    if request.is_folders:
        return triage(request, scheduler=scheduler, task=task)
    pair = request.golden, request.source
    return compare_files(*pair, request.criteria, request.read_options, task=task)
