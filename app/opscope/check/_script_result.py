"""What checking a script found: its launches, and what the script itself said."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opscope.base import InputError, Task, Verdict
from opscope.check._result import Finding, Result
from opscope.chip import Hazard
from opscope.sources import Kernel
from opscope.sources.python import Failure

_LISTED = 20
_SHOWN_OUTPUT = 15


@dataclass(frozen=True, eq=False)
class CheckedLaunch:
    """It holds no tensor, as a suite has thousands; its `kernel` can be checked again.

    `configs` are those that the autotuner tried for it, each of which has a `config`.
    """

    name: str
    grid: tuple[int, int, int]
    definition: tuple[Path, int]
    caller: tuple[Path, int] | None = None
    test: str = ""
    config: str = ""
    kernel: Kernel | None = None  # none if it cannot be simulated at all
    verdict: Verdict = "inconclusive"
    headline: str = ""
    findings: tuple[Finding, ...] = ()
    hazards: tuple[Hazard, ...] = ()
    compiles: bool = True
    outputs: tuple[str, ...] = ()  # the arguments that it stores to
    ub_bytes: int | None = None
    details: Mapping[str, Any] = field(default_factory=dict)  # its check's JSON
    configs: tuple["CheckedLaunch", ...] = ()

    @property
    def label(self) -> str:
        sizes = list(self.grid)
        while sizes[1:] and sizes[-1] == 1:
            sizes.pop()
        return f"{self.name}{sizes}"

    @property
    def overflow(self) -> Hazard | None:
        return None if self.compiles else next(iter(self.hazards), None)

    def describe_config(self) -> str:
        ub = f"UB {self.ub_bytes:,} bytes, " if self.ub_bytes else ""
        state = self.verdict if self.compiles else "does not compile"
        why = f": {self.headline}" * (self.verdict != "pass")
        return f"{self.config}: {ub}{state}{why}"

    def to_json(self) -> dict[str, Any]:
        file, line = self.caller or self.definition
        return {
            "hazards": [],
            **self.details,
            "verdict": self.verdict,
            "passed": self.verdict == "pass",
            "reason": self.headline * (self.verdict == "inconclusive"),
            "message": self.headline,
            "kernel": self.name,
            "grid": list(self.grid),
            "file": str(file),
            "line": line,
            "test": self.test or None,
            "config": self.config or None,
            "compiles": self.compiles,
            "ub_bytes": self.ub_bytes,
            "configs": [config.to_json() for config in self.configs],
        }


@dataclass(frozen=True, eq=False)
class ScriptResult(Result):
    """Its `outputs` are what the first failed assert compared, if that is known."""

    launches: tuple[CheckedLaunch, ...] = ()
    failures: tuple[Failure, ...] = ()
    exit: int = 0
    asserted: bool = False  # whether the script judged values that came from a kernel
    tests: Mapping[str, int] = field(default_factory=dict)  # by pytest's outcome
    remarks: tuple[str, ...] = ()
    printed: tuple[str, ...] = ()  # its last lines

    @property
    def values_checked(self) -> bool:
        checked = (launch.details.get("values_checked") for launch in self.launches)
        return self.asserted or (bool(self.launches) and all(checked))

    @property
    def hazards(self) -> tuple[Hazard, ...]:
        """Each once, however many launches have it."""
        runs = (
            each
            for launch in self.launches
            for each in (launch, *(c for c in launch.configs if c.compiles))
            if each.compiles or not self.expects_errors(launch)
        )
        found = {
            (h.breach, h.site.place): h
            for r in reversed([*runs])
            for h in r.hazards[::-1]
        }
        return tuple(reversed(found.values()))

    def expects_errors(self, launch: CheckedLaunch) -> bool:
        """A test that holds after a failed compile was written to see it fail."""
        return bool(launch.test) and all(f.test != launch.test for f in self.failures)

    @property
    def first_launch(self) -> int | None:
        """The one to look at: that of the verdict's finding, or else the last."""
        blamed = (
            f.launch for f in self.findings if f.verdict == self.verdict != "pass"
        )
        last = len(self.launches) - 1 if self.launches else None
        return next((at for at in blamed if at is not None), last)

    def in_depth(self, launch: CheckedLaunch | None = None, *, task: Task) -> Result:
        """A launch's own Result, with its tensors; by default the `first_launch`'s."""
        from opscope.check._launch import check_launch  # which the judge is below

        if launch is None and self.first_launch is not None:
            launch = self.launches[self.first_launch]
        if launch is None or launch.kernel is None:
            cause = launch.headline if launch else "launches no kernel"
            raise InputError(cause, self.case.source)
        settings = self.device.settings
        case = self.case.changed(all_stages=bool(launch.details.get("stages")))
        return check_launch(
            case, launch.kernel, launch.overflow, settings=settings, task=task
        )

    def report(self) -> str:
        word = (
            "CLEAN" if self.passed and not self.values_checked else self.verdict.upper()
        )
        told = [line for line in self.lines if line != self.headline]
        more = [f"and {len(told) - _LISTED} more; --json lists them"] * (
            len(told) > _LISTED
        )
        printed = [f"  {line}" for line in self.printed[-_SHOWN_OUTPUT:]]
        return "\n".join(
            [
                f"{word} {self.case.source}: {self.headline} ({self.device_label})",
                *told[:_LISTED],
                *more,
                *(f"note: {note}" for note in self.notes[:_LISTED]),
                *(
                    f"the assert's tensors: {y.comparison.report()}"
                    for y in self.outputs
                ),
                *self._launch_lines(),
                *["its output ends:"] * bool(printed),
                *printed,
            ]
        )

    def _launch_lines(self) -> Iterator[str]:
        if len(self.launches) > _LISTED:
            asserted = {f.launch for f in self.findings if f.kind == "assert"}
            words = {"pass": "no fault found", "fail": "a fault"}
            counts = Counter(
                (
                    x.name,
                    "an assert fails"
                    if at in asserted
                    else words.get(x.verdict, x.verdict),
                )
                for at, x in enumerate(self.launches)
            )
            yield from (f"{n:5} × {k}: {v}" for (k, v), n in counts.items())
            return
        for number, launch in enumerate(self.launches, 1):
            file, line = launch.caller or launch.definition
            config = f" with {launch.config}" * bool(launch.config)
            what = launch.headline if launch.verdict == "pass" else launch.verdict
            place = f"{file.name}:{line}"
            yield f"launch {number}, {launch.label}{config} at {place}: {what}"
            yield from (f"  {each.describe_config()}" for each in launch.configs)

    def to_json(self) -> dict[str, Any]:
        def first(key: str) -> Any:
            return next(filter(None, (x.details.get(key) for x in self.launches)), None)

        failures = [
            {
                "file": f.file,
                "line": f.line,
                "test": f.test or None,
                "message": f.message,
            }
            for f in self.failures
        ]
        references = {launch.details.get("reference") for launch in self.launches}
        best = (r for r in ("given", "triton-interpreter", "source") if r in references)
        return {
            **super().to_json(),
            "reference": next(best, "none"),
            "first_wrong_pass": first("first_wrong_pass"),
            "failed_pass": first("failed_pass"),
            "script": {
                "exit": self.exit,
                "message": "".join(map(describe_failure, self.failures[:1])),
                "failures": failures,
                "tests": dict(self.tests),
                "output": "\n".join(self.printed),
            },
            "launches": [launch.to_json() for launch in self.launches],
        }


def describe_failure(failure: Failure) -> str:
    place = (
        f"{failure.path.name}:{failure.line}: " if failure.path and failure.line else ""
    )
    return f"{place}{failure.message}"
