"""What to check, and what a check found."""

from dataclasses import dataclass
from typing import Any

from opscope.accuracy import Comparison, Context
from opscope.base import OpscopeError
from opscope.case import Case
from opscope.check._repeats import Repeats
from opscope.devices.simulator import StageCheck, locate_device_fault
from opscope.golden import Golden
from opscope.pipeline import PipelineRun
from opscope.simulate import Hazard, Provenance, Simulation
from opscope.tensors import Array

_MAX_HAZARD_LINES = 5
_DRIFT = (
    "The output is beyond the standard, but no further than rounding and "
    "approximated functions inside this kernel can take it."
)


@dataclass(frozen=True, eq=False)
class CheckedOutput:
    golden: Array
    actual: Array
    context: Context
    comparison: Comparison


@dataclass(frozen=True, eq=False)
class CheckResult:
    """`failure` is a finding that left no outputs to judge, such as a failed compile.

    `simulation` is there if the outputs are the simulator's.
    """

    request: Case
    device: str
    device_label: str
    golden: Golden
    outputs: tuple[CheckedOutput, ...] = ()
    failure: OpscopeError | None = None
    run: PipelineRun | None = None
    stages: StageCheck | None = None
    simulation: Simulation | None = None
    repeats: Repeats | None = None

    @property
    def hazards(self) -> tuple[Hazard, ...]:
        source = self.stages or self.simulation
        return source.hazards if source else ()

    @property
    def simulated_twin(self) -> Simulation | None:
        """The last stage of the compile that the user's own device also runs.

        Its tiles and cores are the device's too. IREE compiles the source its own way.
        """
        shared = self.stages and not self.simulation and self.device != "iree"
        return self.stages.last if self.stages and shared else None

    def provenance(self, output: int) -> Provenance | None:
        """Which simulated store wrote each element of this output."""
        traced = self.simulation or self.simulated_twin
        return dict(enumerate(traced.provenance)).get(output) if traced else None

    @property
    def outputs_passed(self) -> bool:
        repeated = self.repeats is None or self.repeats.passed
        return repeated and all(output.comparison.passed for output in self.outputs)

    @property
    def passed(self) -> bool:
        if self.failure or self.hazards or (self.stages and not self.stages.passed):
            return False
        return self.outputs_passed or self.drifted

    @property
    def drifted(self) -> bool:
        """The stage check knows harmless drift, which a plain comparison does not."""
        swept = self.stages and self.simulation and self.stages.passed
        repeated = self.repeats is None or self.repeats.identical
        return bool(swept) and repeated and not self.outputs_passed

    @property
    def headline(self) -> str:
        """The one thing to know first."""
        if self.stages and not self.stages.passed:
            return self.stages.headline
        if self.failure:
            return str(self.failure)
        if self.hazards:
            return f"{self.hazards[0].kind}: {self.hazards[0].summary}"
        if self.drifted:
            return _DRIFT
        if self.stages and self.simulation and self.outputs_passed:
            return self.stages.headline
        if self.repeats and not (self.repeats.passed or self.repeats.identical):
            return self.repeats.summary
        for index, output in enumerate(self.outputs):
            found = output.comparison
            if not found.passed:
                cause = f"; {found.causes[0].summary}" if found.causes else ""
                return f"Output {index}: {found.headline.partition(': ')[2]}{cause}"
        return f"{self.device_label} matches the {self.golden.label}"

    @property
    def device_side(self) -> str:
        """Whether the user's device puts a fault before or after the last stage."""
        if not (self.stages and self.outputs and self.simulated_twin):
            return ""
        return locate_device_fault(self.stages, self.outputs_passed)

    @property
    def findings(self) -> tuple[str, ...]:
        """What there is to say besides the comparisons, a sentence each."""
        lines = [str(self.failure)] if self.failure else []
        if self.repeats:
            lines.append(self.repeats.summary)
        if self.stages:
            lines += self.stages.report()
            lines += [_DRIFT] * self.drifted
            lines += filter(None, [self.device_side])
        else:
            lines += (
                f"{h.kind}: {h.summary}" for h in self.hazards[:_MAX_HAZARD_LINES]
            )
        return tuple(lines)

    def report(self) -> str:
        verdict = "PASS" if self.passed else "FAIL"
        lines = [
            f"{verdict} {self.request.source}: {self.device_label} against the "
            f"{self.golden.label}",
            *(f"note: {note}" for note in self.golden.notes),
        ]
        for index, output in enumerate(self.outputs):
            lines.append(f"output {index} {output.comparison.report()}")
        return "\n".join([*lines, *self.findings])

    def to_json(self) -> dict[str, Any]:
        result = {
            "passed": self.passed,
            "device": self.device,
            "device_label": self.device_label,
            "message": self.headline,
            "outputs": [output.comparison.to_json() for output in self.outputs],
            "stages": [],
            "first_wrong_pass": None,
            "hazards": [hazard.to_json() for hazard in self.hazards],
            "failed_pass": self.run.failed_pass if self.run else None,
            "repeats": self.repeats.to_json() if self.repeats else None,
            "findings": list(self.findings),
            "notes": list(self.golden.notes),
        }
        return result | (self.stages.to_json() if self.stages else {})
