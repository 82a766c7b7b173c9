"""A sweep as a section of a report, and as JUnit XML."""

from collections.abc import Iterator
from pathlib import Path

from opscope.reports._document import Section, Table
from opscope.reports._junit import JUnitCase, write_junit
from opscope.reports._plots import size_map
from opscope.tools.sweep import SweepResult


def sweep_section(result: SweepResult) -> Section:
    request = result.request
    found = (("failed", result.failures), ("in doubt", result.doubts))
    failures = tuple(
        (word, f.fault.kind, f.where, f.fault.summary, f.rule, len(f.trials), f.command)
        for word, group in found
        for f in group
    )
    keys = tuple(
        (key, "failed" if failed else "passed" if runs else "not reached", runs, failed)
        for key, runs, failed in result.key_coverage
    )
    lines = tuple(
        (str(f.path), f.statements, f.ran, ", ".join(f.spans)) for f in result.files
    )
    header = ("Verdict", "Kind", "Smallest case", "Finding", "Rule", "Runs", "Command")
    notes = ["It had unsaved edits; the commands read the files."] * bool(
        request.case.unsaved
    )
    return Section(
        f"Sweep of {request.case.source.name}",
        "clean"
        if result.verdict == "pass" and not result.values_checked
        else result.verdict,
        result.headline,
        request.command,
        (
            ("Source", str(request.case.source)),
            ("Ranges", ", ".join(f"{n}={text}" for n, text in request.ranges.items())),
            ("Tried", ", ".join(result.tried)),
            ("Coverage", result.coverage),
        ),
        notes=(
            *result.notes,
            *notes,
            "Runs are simulated on the CPU, unless the device is your own.",
        ),
        tables=(
            Table("", header, failures),
            *[Table("Keys", ("Key", "Verdict", "Runs", "Failed"), keys)] * bool(keys),
            *[
                Table(
                    "Statements",
                    ("File", "Statements", "Ran", "Lines that never ran"),
                    lines,
                )
            ]
            * bool(lines),
        ),
        listings=tuple(
            (
                "; ".join(filter(None, (f"{word.capitalize()}: {f.headline}", f.rule))),
                f.command,
            )
            for word, group in found
            for f in group
        ),
        map=size_map(result),
    )


def _cases(result: SweepResult) -> Iterator[JUnitCase]:
    for failure in result.failures:
        details = "\n".join(
            filter(None, (failure.headline, failure.rule, failure.command))
        )
        name = f"{failure.fault.kind} at {failure.where}"
        yield JUnitCase(name, "failed", failure.fault.summary, details=details)
    for key, runs, failed in result.key_coverage:
        if not runs:
            yield JUnitCase(f"key {key}", "skipped", "not reached")
        elif not (failed or result.reason):
            yield JUnitCase(f"key {key}", "passed", details=f"{runs} runs")
    if not result.failures:
        yield JUnitCase(
            "sweep",
            "inconclusive" if result.reason else "passed",
            result.reason,
            result.seconds,
            result.report(),
        )


def write_sweep_junit(path: Path, result: SweepResult) -> None:
    write_junit(path, f"sweep.{result.request.case.source.stem}", _cases(result))
