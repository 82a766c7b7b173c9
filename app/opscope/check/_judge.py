"""The one judge. Each piece of evidence gives its findings, and the worst decides.

No finding depends on the absence of other evidence, so asking for more stages or more
runs can add findings, and never removes one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from opscope.base import worst_verdict
from opscope.check._compiler_limits import known_fault
from opscope.check._result import Finding, Result
from opscope.check._script_findings import SCRIPT_SOURCES, what_the_script_passed
from opscope.check._script_result import ScriptResult
from opscope.check._stages import StageVerdict, locate_device_fault
from opscope.chip import Breach
from opscope.devices import StagedDevice

R = TypeVar("R", bound=Result)


def judge(evidence: R) -> R:
    sources: Iterable[Any] = (
        SCRIPT_SOURCES if isinstance(evidence, ScriptResult) else _SOURCES
    )
    findings = tuple(finding for source in sources for finding in source(evidence))
    verdict = worst_verdict(["pass", *(finding.verdict for finding in findings)])
    first = next((f for f in findings if f.verdict == verdict != "pass"), None)
    headline = first.summary if first else _what_passed(evidence)
    return replace(evidence, findings=findings, verdict=verdict, headline=headline)


def _what_passed(result: Result) -> str:
    if isinstance(result, ScriptResult):
        return what_the_script_passed(result)
    if result.witness and not result.values_checked:
        return (
            "the interpreter, the adapter's IR and the compiled kernel agree; no hazard"
        )
    if not result.values_checked:
        done = "compiled faithfully"
        if result.compiled and result.compiled.as_is:
            done = "ran as it is"
        elif result.run and result.run.tiling:
            done = f"ran {result.run.tiling.summary}"
        some = "some " * bool(result.golden.given)
        return f"{done}, no hazard; {some}values not checked"
    if result.stages and isinstance(result.device, StagedDevice):
        return result.stages.headline
    the = "" if result.golden.given or result.kernel.capture else "the "
    return f"{result.device_label} matches {the}{result.golden.label}"


def _wrong_pass(result: Result) -> Iterator[Finding]:
    if result.stages and (wrong := result.stages.first_wrong):
        headline = result.stages.headline
        if wrong.pass_name is None and wrong.hazards:  # which then speak for themselves
            yield Finding("remark", "pass", headline)
        else:
            place = _place(_origin(result, wrong.output))
            yield Finding(
                "wrong-pass", "fail", headline, *place, wrong.index, wrong.output
            )
        details = [wrong.message] * (not wrong.hazards) + [*result.stages.caveats]
        yield from (Finding("remark", "pass", text) for text in details)


def _front_end(result: Result) -> Iterator[Finding]:
    """The Python against its first IR, which no pass of the compiler has touched."""
    capture, golden = result.kernel.capture, result.golden
    if not capture or golden.is_blank:
        return
    maker = "triton-ascend's adapter" if capture.pointers else "torch-mlir's export"
    for index, output in enumerate(result.witness):
        if (found := output.comparison).verdict == "fail":
            name = golden.output_names[index]
            summary = (
                f"{maker} is at fault: its IR and {capture.label} differ on "
                f"{'output ' * name.isdecimal()}{name}, where {found.summary}"
            )
            cause, place = known_fault(result.kernel) or (
                "",
                _place(_origin(result, index)),
            )
            yield Finding("front-end", "fail", summary + cause, *place, output=index)
    stored = {capture.pointers[at].storage for at in golden.held_by if at is not None}
    for at, pointer in capture.pointers.items() if not golden.hazards else ():
        if at in capture.witnessed and pointer.storage not in stored:
            summary = f"{maker} is at fault: its IR never stores to {pointer.name}"
            yield Finding("front-end", "fail", summary)
    if capture.doubt:
        summary = f"Triton's interpreter cannot judge the adapter: {capture.doubt}."
        yield Finding("note", "pass", summary)
    elif not capture.overruns and any(
        h.breach is Breach.OUTSIDE for h in golden.hazards
    ):
        site = result.hazards[0].site
        summary = (
            f"{maker} is at fault: its IR leaves a tensor at {site.place}, and in "
            f"{capture.label} the kernel does not. Under a mask that is not one range, "
            "the adapter touches the whole block"
        )
        yield Finding("front-end", "fail", summary, site.path, site.line)


def _failure(result: Result) -> Iterator[Finding]:
    if error := result.failure:
        failed = result.compiled and result.compiled.failed_stage
        stage = failed.index if failed else None
        yield Finding("failure", "fail", str(error), error.path, error.line, stage)
        for other in getattr(error, "others", ()):
            yield Finding("failure", "fail", str(other), other.path, other.line)


def _hazards(result: Result) -> Iterator[Finding]:
    for hazard in result.hazards:
        site, blamed = hazard.site, hazard.pass_name
        summary = f"{hazard.kind}{f' in {blamed}' if blamed else ''}: {hazard.summary}"
        line = site.line if site.path else None
        yield Finding("hazard", "fail", summary, site.path, line, hazard.stage)


def _outputs(result: Result) -> Iterator[Finding]:
    if repeats := result.repeats:
        fine = repeats.passed or repeats.identical  # then the outputs speak for all
        yield Finding("repeats", "pass" if fine else "fail", repeats.summary)
    for index, output in enumerate(result.outputs):
        found = output.comparison
        is_own = result.golden.is_blank and index not in result.golden.given
        # A launch may well give only NaN; its script judges that.
        is_own |= found.verdict == "inconclusive" and bool(result.kernel.pointers)
        if not found.passed and not is_own:
            causes = [cause.summary for cause in found.causes[:1]]
            summary = "; ".join([f"Output {index}: {found.summary}", *causes])
            place = _place(origin := _origin(result, index))
            yield Finding("mismatch", found.verdict, summary, *place, output=index)
            yield from filter(None, [origin])
        for text in output.approximations:
            summary = f"Output {index} is within a known approximation: {text}."
            yield Finding("note", "pass", summary, output=index)


def _place(found: Finding | None) -> tuple[Path | None, int | None]:
    return (found.path, found.line) if found else (None, None)


def _origin(result: Result, output: int | None) -> Finding | None:
    """At the store of a wrong element; if there was none, at that of the first."""
    if output is None or output >= len(result.outputs):
        return None
    trace = result.provenance(output)
    wrong = result.outputs[output].comparison.first_mismatch
    if not trace or wrong is None:
        return None
    writer = trace.writer(wrong)
    site = writer or trace.writer((0,) * len(wrong))
    by = f"by {writer.op} ({writer})" if writer else "by nothing"
    summary = f"Element {list(wrong)} of output {output} was written {by}"
    place = (site.path, site.line) if site and site.path else (None, None)
    return Finding("remark", "pass", summary, *place)


def _unchecked(result: Result) -> Iterator[Finding]:
    golden, compiled, reasons = result.golden, result.compiled, []
    if compiled and compiled.ending == "cut":
        reasons.append(compiled.message or "the log is cut short")
    if result.refusal:
        reasons.append(str(result.refusal))
    if result.run and result.run.unchecked:
        reasons.append(result.run.unchecked)
    if result.stages and golden.finished and (hidden := result.stages.hidden_end):
        reasons.append(f"the end of the pipeline was not simulated: {_skipped(hidden)}")
    # IR that is run as it is may be a fragment, with hazards to find but no output.
    fragment = compiled and compiled.as_is and not golden.outputs
    if golden.idle and not fragment:
        reasons.append(f"{golden.idle}, so nothing was checked")
    elif (
        result.values_checked
        and not any(y.size for y in golden.outputs)
        and not result.kernel.takes_buffers
    ):
        reasons.append(f"@{golden.entry} has no output to compare")
    yield from (Finding("unchecked", "inconclusive", reason) for reason in reasons)


def _skipped(stages: tuple[StageVerdict, ...]) -> str:
    more = f"{len(stages)} stages from " * (len(stages) > 1)
    return f"{more}{stages[0].label} ({stages[0].message})"


def _remarks(result: Result) -> Iterator[Finding]:
    for note in result.compiled.notes if result.compiled else ():
        yield Finding("note", "pass", note)
    if result.run and result.run.tiling and result.values_checked:
        yield Finding("remark", "pass", f"Launch: {result.run.tiling.summary}")
    for remark in result.run.remarks if result.run else ():
        yield Finding("note", "pass", remark)
    for harmless in result.harmless:
        site, word = (
            harmless.site,
            "Suspect"
            if result.hazards or harmless.breach is Breach.BESIDE
            else "Harmless",
        )
        line = site.line if site.path else None
        yield Finding("note", "pass", f"{word}: {harmless.summary}.", site.path, line)
    if not (stages := result.stages):
        return
    texts = [stages.headline] * stages.passed
    skipped = [s for s in stages.verdicts if s.verdict == "unsupported"]
    for message in dict.fromkeys(stage.message for stage in skipped):
        alike = tuple(stage for stage in skipped if stage.message == message)
        texts.append(f"Not simulated: {_skipped(alike)}")
    if result.outputs and result.simulation and result.simulation is not result.run:
        texts.append(locate_device_fault(stages, result.outputs_passed))
    yield from (Finding("remark", "pass", text) for text in texts)


# In the order in which a reader should learn of them.
_SOURCES = (_wrong_pass, _failure, _front_end, _hazards, _outputs, _unchecked, _remarks)
