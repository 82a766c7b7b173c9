"""The output of a stage, edited or not, or of a real device, against the golden."""

import functools
from pathlib import Path

from opscope.base import InputError, Problem
from opscope.check import (
    CheckedOutput,
    Result,
    check_file,
    check_stage,
    locate_device_fault,
)
from opscope.sources import Kernel
from opscope.ui.model import KernelSubject
from opscope.ui.views import TextView
from opscope.ui.views._sites import output_pair
from opscope.ui.views.pipeline._marks import mark_for


def open_stage(subject: KernelSubject, result: Result, stage: int, output: int) -> None:
    """Outputs are not kept for every stage, so this one runs again."""
    subject.services.jobs.start(
        f"Simulating stage {stage}",
        lambda task: check_stage(result, stage, task=task),
        owner=subject,
        key="output",
        on_done=functools.partial(_show, subject, output, f"Stage {stage}"),
    )


def check_edited(subject: KernelSubject, editor: TextView | None) -> None:
    result, stage = subject.result, subject.selection.stage
    if not (result and editor and editor.path != subject.path) or stage is None:
        raise InputError(
            "Check a kernel first, select one of its stages under Passes, and choose "
            "Open this IR in an editor."
        )
    edited = Kernel(editor.text(), editor.path)

    def tell(found: Result) -> None:
        assert found.stages
        (verdict,) = found.stages.verdicts
        problems = [
            Problem("error", h.summary, h.site.path, h.site.line, rule=h.kind)
            for h in verdict.hazards
        ]
        editor.report_on(edited.text, problems)
        show = functools.partial(_show, subject, verdict.output, "Edited stage", found)
        editor.banner.show_message(
            f"As stage {verdict.index}. {mark_for(verdict).tooltip}",
            "error" if verdict.is_wrong else "note",
            [("Show its output", show)] * bool(found.outputs),
        )

    subject.services.jobs.start(
        f"Simulating {edited.path.name}",
        lambda task: check_stage(result, stage, edited, task=task),
        owner=editor,
        key="edited stage",
        on_done=tell,
    )


def open_device(
    subject: KernelSubject, result: Result, path: Path, output: int
) -> None:
    def show(found: CheckedOutput) -> None:
        assert result.stages
        passed = found.comparison.passed
        subject.show_pair(output_pair(subject, result, output, path.name, found))
        side = locate_device_fault(result.stages, passed)
        subject.services.tell(f"{path.name}: {side}", "note" if passed else "error")

    subject.services.jobs.start(
        f"Comparing {path.name}",
        lambda task: check_file(result, output, path, task=task),
        owner=subject,
        key="output",
        on_done=show,
    )


def _show(subject: KernelSubject, output: int, name: str, found: Result) -> None:
    if output >= len(found.outputs):
        raise InputError(f"{name} has no output to compare: {found.headline}")
    subject.show_pair(output_pair(subject, found, output, name))
