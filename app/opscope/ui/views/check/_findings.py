"""A check's result in the words of the header, the banner and the Problems dock."""

from opscope.base import Problem, Severity
from opscope.check import Result


def status_of(result: Result) -> str:
    """The plots below speak of one output; this speaks of the whole check."""
    parts = [f"Check {'passed' if result.passed else 'failed'}: {result.device_label}"]
    if result.compiled and result.compiled.failed_pass:
        return f"Check failed: the compile ended in {result.compiled.failed_pass}"
    if (count := len(result.outputs)) > 1:
        right = sum(output.comparison.passed for output in result.outputs)
        parts.append(f"{right} of {count} outputs match")
    if result.stages and result.stages.passed:
        parts.append(f"{len(result.stages.ran)} stages match")
        if skipped := len(result.stages.verdicts) - len(result.stages.ran):
            parts.append(f"{skipped} not simulated")
    if result.repeats and result.repeats.identical:
        parts.append(f"{result.repeats.runs} identical runs")
    return ", ".join(parts)


def banner_of(result: Result) -> tuple[str, Severity] | None:
    """What the plots cannot show."""
    lines = []
    if result.hazards or result.reason or (result.stages and not result.stages.passed):
        lines.append(result.headline)
    if result.stages and result.hazards:
        lines.append(f"{result.hazards[0].kind}: {result.hazards[0].summary}")
    if result.repeats and not result.repeats.identical:
        lines.append(result.repeats.summary)
    if result.stages and not result.passed:
        lines += result.lines[-1:]
    if lines:
        return "\n".join(lines), "note" if result.passed else "error"
    return (" ".join(result.golden.notes), "note") if result.golden.notes else None


def problems_of(result: Result) -> list[Problem]:
    """The Pipeline tab lists the problems of a run whose stages it shows."""
    problems = []
    for hazard in () if result.stages else result.hazards:
        path, line = hazard.site.path, hazard.site.line if hazard.site.path else None
        problems.append(Problem("error", hazard.summary, path, line, rule=hazard.kind))
    if (error := result.failure) and not result.stages:
        problems.append(
            Problem("error", error.message, error.path, error.line, error.column)
        )
    return problems
