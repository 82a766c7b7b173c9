"""What checking every stage found."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from opscope.chip import Hazard
from opscope.devices import Run, StageRun

_SPLIT = "hivm-split-mix-kernel"


@dataclass(frozen=True)
class StageVerdict:
    """`error` is the largest absolute difference from the golden; NaN has none."""

    index: int
    pass_name: str | None
    verdict: Literal["match", "mismatch", "fault", "unsupported"]
    message: str = ""
    error: float | None = None
    mismatches: int = 0
    hazards: tuple[Hazard, ...] = ()
    output: int = 0  # the first that is wrong
    closed: bool = False  # a step of the vendor's that nobody else can run

    @property
    def label(self) -> str:
        return self.pass_name or "input"

    @property
    def is_wrong(self) -> bool:
        return self.verdict in ("mismatch", "fault")

    @property
    def drift(self) -> float:
        return (self.error or 0.0) if self.verdict == "match" else 0.0

    def of(self, stage: StageRun) -> "StageVerdict":
        """The verdict of a stage whose outputs alone have this one."""
        name = stage.pass_name
        found = replace(self, index=stage.index, pass_name=name, closed=stage.closed)
        if hazards := tuple(replace(h, pass_name=name) for h in stage.run.hazards):
            message = hazards[0].summary
            return replace(found, verdict="fault", message=message, hazards=hazards)
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "index": self.index,
            "pass": self.pass_name,
            "verdict": self.verdict,
            "drift": self.drift,
            "max_abs_error": self.error,
            "mismatches": self.mismatches,
            "message": self.message,
        }


@dataclass(frozen=True, eq=False)
class StageCheck:
    """`last` is the last stage that ran."""

    verdicts: tuple[StageVerdict, ...]
    last: Run

    @property
    def first_wrong(self) -> StageVerdict | None:
        return next((stage for stage in self.verdicts if stage.is_wrong), None)

    @property
    def passed(self) -> bool:
        return self.first_wrong is None

    @property
    def ran(self) -> tuple[StageVerdict, ...]:
        return tuple(s for s in self.verdicts if s.verdict != "unsupported")

    @property
    def hidden_end(self) -> tuple[StageVerdict, ...]:
        """The stages after the last that ran, but for the vendor's closed steps."""
        last = self.ran[-1].index
        return tuple(s for s in self.verdicts if s.index > last and not s.closed)

    @property
    def hazards(self) -> tuple[Hazard, ...]:
        """Each under the stage where it appears, not again for those that keep it."""
        found: list[Hazard] = []
        for before, stage in zip([None, *self.ran], self.ran, strict=False):
            # By kind alone, since later passes rename, move and merge the ops.
            kinds = {hazard.kind for hazard in before.hazards} if before else ()
            new = [hazard for hazard in stage.hazards if hazard.kind not in kinds]
            # A pass that is handed a wrong program answers for nothing.
            excused = before and before.is_wrong
            found += [replace(h, pass_name=None) if excused else h for h in new]
        return tuple(found)

    @property
    def headline(self) -> str:
        wrong = self.first_wrong
        if wrong is None:
            drift = max(stage.drift for stage in self.ran)
            size = f", with drift of up to {drift:.2g}" if drift else " exactly"
            return f"All {len(self.ran)} simulated stages match{size}"
        if wrong.pass_name is None:
            return "The input is already wrong, before any pass"
        return f"First wrong pass: {wrong.pass_name} (stage {wrong.index})"

    @property
    def caveats(self) -> tuple[str, ...]:
        """What weakens the blame on the first wrong pass."""
        wrong, notes = self.first_wrong, []
        if wrong is None:
            return ()
        right = max((s.index for s in self.ran if s.index < wrong.index), default=-1)
        if skipped := [s.label for s in self.verdicts if right < s.index < wrong.index]:
            notes.append(
                f"The fault may also come from {', '.join(dict.fromkeys(skipped))}, "
                "which could not be simulated."
            )
        if wrong.label == _SPLIT and any(h.kind == "race" for h in wrong.hazards):
            notes.append(
                "The split may only expose the race: the signals between cube and "
                "vector cores are the work of the cross-core sync pass before it."
            )
        if not self.ran[-1].is_wrong:
            notes.append("Later stages are right again, and so is the last.")
        return tuple(notes)


def locate_device_fault(check: StageCheck, device_passed: bool) -> str:
    """On which side of the last simulated stage a real device puts the fault."""
    last, wrong = check.ran[-1], check.first_wrong
    if wrong and last.is_wrong:
        where = f"at or before the last simulated stage, from {wrong.label} on"
        if device_passed:
            return (
                f"The device's output is right, but the simulation is wrong {where}. "
                "A hazard can stay hidden on hardware for many runs."
            )
        return f"The fault is {where}: the simulation is wrong too."
    if device_passed:
        return "The device and the last simulated stage both match the golden."
    return (
        f"The fault is after the last simulated stage ({last.label}), which is right: "
        "look at the vendor's library and code generator, the launch and its tiling "
        "data, or the hardware."
    )
