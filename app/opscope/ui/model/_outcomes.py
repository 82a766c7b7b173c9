"""A compile or a check as an answer, and as problems."""

from pathlib import Path
from typing import TYPE_CHECKING

from opscope.base import Problem
from opscope.ui.model._answer import Answer, Level, briefly

if TYPE_CHECKING:
    from opscope.check import Finding, Result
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
            return compile_answer(result.compiled)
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
        level, text, notes, view, first.stage, *_place(result, first), commands
    )


def check_problems(result: "Result") -> list[Problem]:
    problems = list(result.compiled.problems) if result.compiled else []
    compile_failed = any(problem.severity == "error" for problem in problems)
    problems += () if result.compiled else result.problems[1:]
    hazards = iter(result.hazards)
    for found in result.findings:
        rule = next(hazards).kind if found.kind == "hazard" else found.kind
        told = (found.kind == "failure" and compile_failed) or (
            found.kind == "wrong-pass" and result.hazards
        )
        if found.verdict != "pass" and not told:
            path, line = _place(result, found)
            problems.append(
                Problem(
                    "error" if found.verdict == "fail" else "warning",
                    found.summary,
                    path or result.case.source,
                    line,
                    rule=rule,
                )
            )
    return problems


def _place(result: "Result", found: "Finding") -> tuple[Path | None, int | None]:
    """Of a wrong output, the line whose store wrote its first wrong element.

    If nothing wrote that, it is the line that wrote the output's first element.
    """
    if found.line or found.output is None or found.output >= len(result.outputs):
        return found.path, found.line
    trace = result.provenance(found.output)
    wrong = result.outputs[found.output].comparison.first_mismatch
    if trace and wrong is not None:
        site = trace.writer(wrong) or trace.writer((0,) * len(wrong))
        if site and site.path and site.line:
            return site.path, site.line
    return None, None
