"""Each kind of result as a section of a report."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np

from opscope.accuracy import Comparison, load_pair
from opscope.accuracy.plots import Projection
from opscope.base import OpscopeError, Settings, Task, read_text, scratch_folder
from opscope.case import Case, command_of
from opscope.check import Result, ScriptResult, StageCheck
from opscope.pipeline import PipelineRun, save_reproducer, stage_changes
from opscope.reports._document import Section, Table, TensorDetail
from opscope.reports._plots import Sample, error_chart, heatmaps
from opscope.tensors import Array, dtype_of, format_shape
from opscope.tools.run_workspace import CASE_WORDS
from opscope.tools.triage import Triage

_MAX_DIFF_LINES = 2000
_METRICS = ("Elements", "Mismatches", "Max abs error", "Cosine")


class _Pair(Protocol):
    @property
    def golden(self) -> Array: ...

    @property
    def actual(self) -> Array: ...


def _metrics(found: Comparison | None) -> tuple[object, ...]:
    if found is None:
        return (None,) * len(_METRICS)
    return (found.elements, found.mismatches, found.max_abs_error, found.cosine)


def _detail(
    name: str,
    pair: _Pair,
    found: Comparison,
    task: Task,
    axes: Projection | None = None,
) -> TensorDetail:
    golden, actual = pair.golden, pair.actual
    if axes and not axes.fold and golden.ndim > 1:
        fixed = {a: at for a, at in enumerate(axes.fixed) if at is not None}
        fixed = {a: at for a, at in fixed.items() if a not in (axes.rows, axes.columns)}
        index = tuple(
            slice(fixed[a], fixed[a] + 1) if a in fixed else slice(None)
            for a in range(golden.ndim)
        )
        golden, actual = (
            np.moveaxis(array[index], (axes.rows, axes.columns), (-2, -1))
            for array in (golden, actual)
        )
        chosen = "".join(f", axis {a} at {at}" for a, at in fixed.items())
        name += f" (axis {axes.rows} down, axis {axes.columns} across{chosen})"
    return TensorDetail(name, found, heatmaps(golden, actual, task=task))


def _summary(details: Iterable[TensorDetail]) -> Table:
    """Only for CSV, so it has no title: the page shows each tensor in full."""
    rows = (
        (
            detail.name,
            CASE_WORDS[detail.comparison.verdict],
            *_metrics(detail.comparison),
            "; ".join(f"{c.kind}: {c.summary}" for c in detail.comparison.causes),
        )
        for detail in details
    )
    return Table("", ("Tensor", "Verdict", *_METRICS, "Causes"), tuple(rows))


def compare_section(
    names: tuple[str, str],
    pair: _Pair,
    found: Comparison,
    command: str,
    *,
    axes: Projection | None = None,
    task: Task,
) -> Section:
    """`names` say where the golden and the actual came from."""
    golden, actual = names
    name = actual.rpartition("/")[2]
    details = (_detail(name, pair, found, task, axes),)
    causes = found.causes
    return Section(
        f"Comparison of {name}",
        found.verdict,
        causes[0].summary if causes else found.summary,
        command,
        (("Golden", golden), ("Actual", actual)),
        tensors=details,
        tables=(_summary(details),),
    )


def check_section(
    result: Result, *, axes: Mapping[int, Projection] | None = None, task: Task
) -> Section:
    """`axes` are those that the window shows, by output."""
    request, golden, stages = result.case, result.golden, result.stages
    details = tuple(
        _detail(f"Output {index}", out, out.comparison, task, (axes or {}).get(index))
        for index, out in enumerate(result.outputs)
    )
    if isinstance(result, ScriptResult):
        return _script_section(result, details)
    inputs = zip(golden.input_names, golden.inputs, golden.input_sources, strict=True)
    described = (
        f"{name}: {format_shape(array.shape)} {dtype_of(array)}, {source}"
        for name, array, source in inputs
    )
    wrong = stages.first_wrong if stages else None
    notes = list(result.notes)
    if result.simulation or stages:
        notes.append(
            "Simulated results model what the code means, not timing or the last bit "
            "of the hardware's functions."
        )
    if request.unsaved:
        notes.append("The kernel had unsaved edits; the command below reads its file.")
    commands = result.compiled.commands if result.compiled else ()
    return Section(
        f"Check of {request.source.name}",
        "clean" if result.passed and not result.values_checked else result.verdict,
        result.headline,
        command_of(replace(request, device=result.device.name)),
        (
            ("Kernel", f"@{golden.entry} in {request.source}"),
            ("Device", result.device_label),
            ("Golden", golden.label),
            ("Inputs", "\n".join(described)),
            ("Compilers", "\n".join(str(command.tool) for command in commands)),
            ("First wrong pass", wrong.label if wrong else ""),
        ),
        tuple(text for text in result.lines if text != result.headline),
        tuple(notes),
        error_chart(
            "Largest error by stage",
            _stage_samples(stages),
            len(stages.verdicts),
            stages.verdicts.index(wrong) if wrong else None,
        )
        if stages
        else None,
        details,
        (*([_stage_table(stages)] if stages else []), _summary(details)),
        tuple(_listings(result, task)),
    )


def _script_section(result: ScriptResult, details: tuple[TensorDetail, ...]) -> Section:
    header = ("#", "Kernel", "Test", "Config", "Verdict", "UB bytes", "Finding")
    rows = (
        (at, x.label, x.test, x.config, CASE_WORDS[x.verdict], x.ub_bytes, x.headline)
        for at, launch in enumerate(result.launches, 1)
        for x in (launch, *launch.configs)
    )
    printed = _cut(list(result.printed))
    return Section(
        f"Check of {result.case.source.name}",
        "clean" if result.passed and not result.values_checked else result.verdict,
        result.headline,
        command_of(result.case),
        (("Device", result.device_label),),
        tuple(text for text in result.lines if text != result.headline),
        result.notes,
        tensors=details,
        tables=(Table("Launches", header, tuple(rows)),),
        listings=(("What the script printed", printed),) * bool(printed),
    )


def _listings(result: Result, task: Task) -> Iterator[tuple[str, str]]:
    run, wrong = result.compiled, result.stages and result.stages.first_wrong
    if run and wrong and run.stages[wrong.index].has_input:
        yield f"What {wrong.label} changed", _cut(list(stage_changes(run, wrong.index)))
    if printed := result.run and result.run.printed:
        yield "What the kernel printed", _cut(printed.splitlines())
    if run and result.failure:
        yield from _reproducer(run, result.device.settings, task)


def _reproducer(
    run: PipelineRun, settings: Settings, task: Task
) -> Iterator[tuple[str, str]]:
    if run.failed_stage:
        with contextlib.suppress(OpscopeError), scratch_folder() as folder:
            file = folder / "reproducer.mlir"
            save_reproducer(run, file, settings=settings, task=task)
            text = read_text(file).replace(f"{folder}/", "")
            yield f"{file.name}, with its command", text


def compile_section(
    run: PipelineRun, case: Case, *, settings: Settings, task: Task
) -> Section:
    """A compile alone checks nothing, so it never passes."""
    failed = run.status in ("failed", "timeout")
    changed = tuple((s.index, s.label) for s in run.stages if s.changed or s.failed)
    return Section(
        f"Compile of {case.source.name}",
        "fail" if failed else "inconclusive",
        run.message if failed else f"Compiled, and not checked: {run.summary()}",
        command_of(case),
        (("Compilers", "\n".join(str(command.tool) for command in run.commands)),),
        notes=tuple(run.notes),
        tables=(Table("Changed stages", ("Stage", "Pass"), changed),),
        listings=tuple(_reproducer(run, settings, task)),
    )


def _cut(lines: list[str]) -> str:
    more = len(lines) - _MAX_DIFF_LINES
    return "\n".join(
        lines[:_MAX_DIFF_LINES] + [f"and {more:,} more lines"] * (more > 0)
    )


def _stage_samples(stages: StageCheck) -> list[Sample]:
    return [
        Sample(at, math.inf if s.error is None else s.error, not s.is_wrong, s.label)
        for at, s in enumerate(stages.verdicts)
        if s.verdict != "unsupported"
    ]


def _stage_table(stages: StageCheck) -> Table:
    header = ("Stage", "Pass", "Verdict", "Max abs error", "Detail")
    rows = ((s.index, s.label, s.verdict, s.error, s.message) for s in stages.verdicts)
    return Table("Changed stages", header, tuple(rows))


def triage_section(triage: Triage, *, task: Task) -> Section:
    request = triage.request
    shown = triage.first_divergence or triage.first_mismatch
    details = []
    if shown and shown.comparison:
        with contextlib.suppress(OpscopeError):  # the files may have gone since
            pair = load_pair(shown.pair.golden, shown.pair.actual, request.read_options)
            name, found = shown.pair.name, shown.comparison
            details.append(_detail(name, pair, found, task))
    samples = (
        Sample(row.index, row.error, row.status == "passed", row.pair.name)
        for row in triage.rows
        if row.error is not None
    )
    header = ("#", "Tensor", "Role", "Verdict", *_METRICS, "Finding")
    rows = (
        (
            r.index + 1,
            r.pair.name,
            r.pair.role,
            r.status,
            *_metrics(r.comparison),
            r.finding,
        )
        for r in triage.rows
    )
    return Section(
        f"Triage of {request.source.absolute().name}",
        triage.verdict,
        triage.headline,
        command_of(request),
        (
            ("Golden", str(request.golden)),
            ("Actual", str(request.source)),
            ("Standard", request.criteria.name),
            ("Tensors", triage.tally),
        ),
        notes=triage.notes,
        chart=error_chart(
            "Largest error along the model",
            samples,
            len(triage.rows),
            shown.index if shown else None,
        ),
        tensors=tuple(details),
        tables=(Table("Tensors", header, tuple(rows)),),
    )
