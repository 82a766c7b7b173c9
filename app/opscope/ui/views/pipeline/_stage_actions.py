"""What is said of a stage, and what can be done with one."""

import functools
from pathlib import Path

from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from opscope.base import InputError
from opscope.pipeline import Phase, PipelineRun, Reproducer, Stage, save_reproducer
from opscope.ui.model import KernelSubject, scratch_file
from opscope.ui.views.pipeline._marks import StageMark
from opscope.ui.views.pipeline._stage_list import stage_result
from opscope.ui.widgets import Buttons, Details


def details(
    run: PipelineRun,
    stage: Stage,
    phase: Phase | None,
    mark: StageMark | None,
    links: Buttons,
) -> Details:
    is_last = stage.index == len(run.stages) - 1
    rows = [("Verdict", mark.tooltip)] if mark else []
    rows += [("Phase", f"{phase.name}. {phase.summary}")] if phase else []
    rows.append(("Stage", f"{stage.index} of {len(run.stages) - 1}"))
    if stage.pass_name:
        rows += [
            ("Class", stage.title),
            ("Ran on", f"@{stage.function}" if stage.function else "the module"),
            ("Result", stage_result(stage)),
        ]
    if stage.pass_options:
        rows.append(("Options", stage.pass_options.strip("{}")))
    if tools := [c.tool.name for c in run.commands if c.first_stage <= stage.index]:
        rows.append(("Tool", tools[-1]))
    texts = [run.message] * (stage.failed or is_last) + [*run.notes] * stage.failed
    return Details(stage.label, rows, "\n\n".join(filter(None, texts)), links)


def open_in_editor(subject: KernelSubject, run: PipelineRun, stage: Stage) -> None:
    """With its locations, so that it can be compiled or checked in turn."""
    read = run.text_before if stage.failed else run.text
    name = f"{run.source.stem[:80]}.{stage.index}.mlir"
    subject.services.jobs.start(
        "Reading a stage",
        lambda _: scratch_file(name, read(stage.index)),
        owner=subject,
        on_done=subject.services.nav.open_source,
        quiet=True,
    )


def ask_for_reproducer(subject: KernelSubject, parent: QWidget) -> None:
    run, services = subject.run, subject.services
    if not run or run.status not in ("failed", "timeout"):
        raise InputError("A reproducer is for a compile that has failed.")
    suggestion = run.source.with_name(f"{run.source.stem}.reproducer.mlir")
    name, _ = QFileDialog.getSaveFileName(
        parent, "Save reproducer", str(suggestion), "MLIR (*.mlir)"
    )
    settings = services.settings

    def tell(saved: Reproducer) -> None:
        copy = functools.partial(QApplication.clipboard().setText, saved.command)
        show = functools.partial(services.nav.open_source, saved.path)
        services.tell(
            f"Saved {saved.path.name}, with the command at its top. {saved.describe()}",
            "note" if saved.confirmed else "warning",
            [("Copy command", copy), ("Open", show)],
        )

    if name:
        services.jobs.start(
            "Checking the reproducer",
            lambda task: save_reproducer(run, Path(name), settings=settings, task=task),
            owner=subject,
            key="reproducer",
            on_done=tell,
        )
