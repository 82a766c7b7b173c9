"""A compile or a check as an answer, and as problems."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from opscope.base import Problem
from opscope.ui.model._answer import Answer, Level, briefly

if TYPE_CHECKING:
    from opscope.check import Result, ScriptResult
    from opscope.pipeline import PipelineRun

_EVIDENCE = {"wrong-pass": "passes", "hazard": "hazards", "unchecked": "passes"}


def compile_answer(run: "PipelineRun") -> Answer:
    if run.status == "running":
        return Answer("note", f"Cancelled; {run.summary()}", view="passes")
    if run.status not in ("failed", "timeout"):
        end = "; normal end (hivmc needs CANN)" * (run.status == "stopped")
        return Answer("note", run.summary() + end, run.notes, "passes")
    problem, stage = run.problems[0], run.failed_stage
    return Answer(
        "fail",
        run.message.partition(" (possible reason")[0],
        (run.summary(), *run.notes[-1:], run.message),
        "memory" if run.failed_pass == "hivm-plan-memory" else "passes",
        stage.index if stage else None,
        problem.path,
        problem.line,
        ("compile.reproducer",) * bool(stage or run.commands),
    )


def check_answer(result: "Result", *ways_out: str) -> Answer:
    from opscope.devices import PipelineDevice

    level: Level = result.verdict
    first = next((f for f in result.findings if f.verdict == level != "pass"), None)
    others = (f.summary for f in result.findings if f.summary != result.headline)
    notes = (*others, *result.golden.notes)
    otherwise = "call" if result.run and result.run.tiling else "passes"
    plots = "accuracy" if result.outputs else otherwise
    if first is None:
        level = "pass" if result.values_checked else "clean"
        return Answer(level, result.headline, notes, plots)
    if first.kind == "failure" and result.failure:
        if result.compiled and result.compiled.failed_stage:
            answer, error = compile_answer(result.compiled), result.failure
            if not result.kernel.capture:
                return answer
            text = error.message.partition(". Check it on IREE")[0]
            place: dict[str, Any] = {"path": error.path, "line": error.line}
            return replace(answer, text=text, commands=ways_out, **place)
        text, commands = briefly(result.failure), ways_out
    else:
        unexplained = not result.stages and isinstance(result.device, PipelineDevice)
        text = result.headline
        commands = ("check.stages",) * (unexplained and first.kind == "mismatch")
    view = _EVIDENCE.get(first.kind, plots) if result.stages else plots
    if result.hazards and first.kind in ("hazard", "wrong-pass"):
        first = next(f for f in result.findings if f.kind == "hazard")
        view = "hazards"
    return Answer(
        level, text, notes, view, first.stage, first.path, first.line, commands
    )


def script_answer(result: "ScriptResult") -> Answer:
    level: Level = result.verdict
    first = next((f for f in result.findings if f.verdict == level != "pass"), None)
    notes = tuple(f.summary for f in result.findings if f.summary != result.headline)
    view = "launches" if result.launches else "printed"
    if first is None:
        level = "pass" if result.values_checked else "clean"
        return Answer(level, result.headline, notes, view)
    if first.kind != "assert" and first.launch is not None:
        launch = result.launches[first.launch]
        if launch.verdict != "pass":  # else one of its configs is meant
            view = {"failure": "passes", **_EVIDENCE}.get(first.kind, view)
            view = (
                "memory" if launch.overflow else view if launch.kernel else "launches"
            )
    return Answer(
        level, result.headline, notes, view, first.stage, first.path, first.line
    )


def script_problems(result: "ScriptResult") -> list[Problem]:
    """A note that has a line may be the very cause of a failed assert."""
    kinds: dict[object, str] = {
        (h.site.path, h.site.line): h.kind for h in result.hazards
    }
    return [
        Problem(
            "error" if found.verdict == "fail" else "warning",
            found.summary,
            found.path or result.case.source,
            found.line,
            rule=kinds.get((found.path, found.line), found.kind)
            if found.kind == "hazard"
            else found.kind,
        )
        for found in result.findings
        if found.verdict != "pass"
        or (found.kind == "note" and found.line and not result.passed)
    ]


def check_problems(result: "Result") -> list[Problem]:
    problems = list(result.compiled.problems if result.compiled else result.problems)
    compile_failed = any(problem.severity == "error" for problem in problems)
    hazards = iter(result.hazards)
    for found in result.findings:
        rule = next(hazards).kind if found.kind == "hazard" else found.kind
        told = (found.kind == "failure" and compile_failed) or (
            found.kind == "wrong-pass" and result.hazards
        )
        if found.verdict != "pass" and not told:
            problems.append(
                Problem(
                    "error" if found.verdict == "fail" else "warning",
                    found.summary,
                    found.path or result.case.source,
                    found.line,
                    rule=rule,
                )
            )
    return problems
