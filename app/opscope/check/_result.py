"""What a check found. `_judge` makes its verdict; everything else only shows it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from opscope.base import OpscopeError, Problem, Verdict
from opscope.case import Case
from opscope.check._outputs import CheckedOutput, Reference
from opscope.check._repeats import Repeats
from opscope.check._stages import StageCheck
from opscope.chip import Hazard, Provenance
from opscope.devices import Device, PipelineDevice, Run, WatchedDevice
from opscope.golden import Golden
from opscope.pipeline import PipelineRun
from opscope.simulate import in_tritons_terms
from opscope.sources import Kernel

FindingKind = Literal[
    "wrong-pass",
    "front-end",
    "failure",
    "assert",
    "hazard",
    "repeats",
    "mismatch",
    "unchecked",
    "note",
    "remark",
]

_MAX_HAZARD_LINES = 5


@dataclass(frozen=True)
class Finding:
    """`verdict` is the best that a result with this finding can have."""

    kind: FindingKind
    verdict: Verdict
    summary: str
    path: Path | None = None
    line: int | None = None
    stage: int | None = None
    output: int | None = None
    launch: int | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """`failure` left no outputs to judge, as a failed compile does. `refusal` is why
    something that was asked for could not be run.
    """

    case: Case
    kernel: Kernel
    device: Device
    reference: Reference
    run: Run | None = None
    outputs: tuple[CheckedOutput, ...] = ()
    failure: OpscopeError | None = None
    refusal: OpscopeError | None = None
    stages: StageCheck | None = None
    repeats: Repeats | None = None
    witness: tuple[CheckedOutput, ...] = ()  # by output: the Python, against its IR
    findings: tuple[Finding, ...] = ()
    verdict: Verdict = "inconclusive"
    headline: str = ""

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def reason(self) -> str:
        return self.headline if self.verdict == "inconclusive" else ""

    @property
    def golden(self) -> Golden:
        return self.reference.golden

    @property
    def compiled(self) -> PipelineRun | None:
        return self.kernel.compiled

    @property
    def device_label(self) -> str:
        return self.device.label(self.kernel)

    @property
    def values_checked(self) -> bool:
        """A kernel on raw buffers says how, not what, so it is no reference."""
        return not (self.kernel.takes_buffers or self.golden.is_blank) or (
            0 < len(self.golden.given) == len(self.golden.outputs)
            and not (self.golden.is_blank and not self.outputs)
        )

    @property
    def simulation(self) -> Run | None:
        """The simulated run whose tiles and cores are the device's too, if any is."""
        if isinstance(self.device, WatchedDevice):
            return self.run
        shared = isinstance(self.device, PipelineDevice)
        return self.stages.last if self.stages and shared else None

    @property
    def is_traceable(self) -> bool:
        """Whether a simulated run has taken place, if only as far as a hazard."""
        has_stopped = self.golden.hazards and self.golden.inputs and self.compiled
        return bool(self.simulation or has_stopped) and not self.failure

    def provenance(self, output: int) -> Provenance | None:
        """Which simulated store wrote each element of this output."""
        traces = self.simulation.provenance if self.simulation else ()
        return traces[output] if traces else None

    @property
    def hazards(self) -> tuple[Hazard, ...]:
        """Each kind once: from the stages where they have it, else from the source.

        But a launch's source wins, since it is nearest to the Python.
        """
        watched = self.stages or self.run
        own, found = self.golden.hazards, watched.hazards if watched else ()
        if self.kernel.pointers:
            kinds = {hazard.kind for hazard in own}
            later = (hazard for hazard in found if hazard.kind not in kinds)
            return tuple(map(self._in_tritons_terms, (*own, *later)))
        kinds = {hazard.kind for hazard in found}
        return (*(h for h in own if h.kind not in kinds), *found)

    @property
    def harmless(self) -> tuple[Hazard, ...]:
        """What looks like a hazard, and is none."""
        found = self.golden.harmless or (self.run.notes if self.run else ())
        return (
            tuple(map(self._in_tritons_terms, found)) if self.kernel.pointers else found
        )

    def _in_tritons_terms(self, hazard: Hazard) -> Hazard:
        return in_tritons_terms(hazard, self.kernel.pointers, self.kernel.launch.grid)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The errors that left no outputs."""
        first = self.failure
        errors = (first, *getattr(first, "others", ())) if first else ()
        return tuple(
            Problem("error", e.message, e.path, e.line, e.column) for e in errors
        )

    @property
    def outputs_passed(self) -> bool:
        repeated = self.repeats is None or self.repeats.passed
        return repeated and all(output.comparison.passed for output in self.outputs)

    @property
    def notes(self) -> tuple[str, ...]:
        named = (f.summary for f in self.findings if f.kind == "note")
        return (*self.golden.notes, *named)

    @property
    def lines(self) -> tuple[str, ...]:
        """The findings that neither a comparison nor a note shows."""
        told = [f for f in self.findings if f.kind not in ("mismatch", "note")]
        more = [f for f in told if f.kind == "hazard"][_MAX_HAZARD_LINES:]
        rest = [f"and {len(more)} more hazards; --json lists them"] * bool(more)
        return (*(f.summary for f in told if f not in more), *rest)

    def report(self) -> str:
        clean = self.passed and not self.values_checked
        what = f"{self.device_label} against the {self.golden.label}"
        if clean or self.reason or (self.golden.is_blank and not self.values_checked):
            what = f"{self.headline} ({self.device_label})"
        elif self.golden.given or self.golden.witnessed is self.golden.outputs:
            what = f"{self.device_label} against {self.golden.label}"
        lines = [
            f"{'CLEAN' if clean else self.verdict.upper()} {self.case.source}: {what}",
            *(f"note: {note}" for note in self.notes),
        ]
        for index, output in enumerate(self.outputs):
            found, name = output.comparison, self.golden.output_names[index]
            is_own = self.kernel.takes_buffers and index not in self.golden.given
            if is_own and (found.passed or self.golden.is_blank):
                alike = "as the source itself gives them"
                alike = "with no reference" if self.golden.is_blank else alike
                lines.append(
                    f"output {index} ({name}): {found.elements:,} elements, {alike}"
                )
            else:
                lines.append(f"output {index} {found.report()}")
        lines += (line for line in self.lines if line not in lines[0])
        if printed := self.run and self.run.printed.rstrip():
            lines += ["the kernel printed:", printed]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        golden, stages = self.golden, self.stages
        wrong = stages.first_wrong if stages else None
        is_own = golden.outputs and not golden.is_blank
        reference = "given" if golden.given else "source" if is_own else "none"
        capture = self.kernel.capture
        if capture and reference == "source" and not capture.doubt:
            reference = capture.witness
        run, tiling = self.run, self.run and self.run.tiling
        return {
            "verdict": self.verdict,
            "passed": self.passed,
            "reason": self.reason,
            "message": self.headline,
            "device": self.device.name,
            "device_label": self.device_label,
            "reference": reference,
            "values_checked": self.values_checked,
            "outputs": [output.comparison.to_json() for output in self.outputs],
            "stages": [s.to_json() for s in stages.verdicts] if stages else [],
            "first_wrong_pass": wrong.pass_name if wrong else None,
            "hazards": [hazard.to_json() for hazard in self.hazards],
            "failed_pass": self.compiled.failed_pass if self.compiled else None,
            "repeats": self.repeats.to_json() if self.repeats else None,
            **(
                {"tiling": tiling.to_json(), "printed": run.printed}
                if run and tiling
                else {}
            ),
            "problems": [p.to_json() for p in self.problems],
            "findings": list(self.lines),
            "notes": list(self.notes),
        }
