"""The Pipeline panel and the Compile action."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QMenu

from opscope.ui.shell import Choice, TextView, View, Workbench
from opscope.ui.views.pipeline._marks import StageMark

if TYPE_CHECKING:
    from opscope.case import CompileOptions
    from opscope.ui.views.pipeline._panel import PipelinePanel

_KEY = "pipeline"


def __getattr__(name: str) -> Any:
    if name != "PipelinePanel":
        raise AttributeError(name)
    from opscope.ui.views.pipeline._panel import PipelinePanel

    return PipelinePanel


def install(workbench: Workbench) -> None:
    workbench.actions_.add(
        "compile",
        "Compile",
        functools.partial(_compile, workbench),
        menu="Run",
        shortcut="F7",
        icon="run",
        toolbar=10,
        tip="Run the pipeline on this kernel and list its stages",
    )
    workbench.add_opener(
        "Pipeline stages", _is_dump, functools.partial(_open, workbench), 10
    )
    workbench.run_bar.pipeline.set_source(functools.partial(_pipelines, workbench))
    workbench.run_bar.soc.set_source(_socs)
    workbench.editor_menu_requested.connect(_extend_editor_menu)


def pipeline_panel(workbench: Workbench, activate: bool = True) -> "PipelinePanel":
    from opscope.ui.views.pipeline._panel import PipelinePanel

    return workbench.show_view(_KEY, lambda: PipelinePanel(workbench), activate)


def compile_options(workbench: Workbench) -> "CompileOptions":
    """What the toolbar says."""
    from opscope.case import CompileOptions
    from opscope.pipeline import split_flags

    chosen = workbench.run_bar.options()
    flags = split_flags(chosen.flags)
    return CompileOptions(chosen.pipeline, chosen.soc, chosen.block_dim, flags)


def _compile(workbench: Workbench) -> None:
    from opscope.pipeline import compile_source

    source, options = workbench.current_source(), compile_options(workbench)
    settings = workbench.settings
    panel = pipeline_panel(workbench)
    panel.source_path = source.path
    panel.start(
        f"Compiling {source.path.name}",
        source.path,
        lambda task: compile_source(
            source.text, source.path, options, settings=settings, task=task
        ),
    )


def _is_dump(path: Path) -> bool:
    from opscope.pipeline import is_dump

    return is_dump(path)


def _open(workbench: Workbench, path: Path) -> View:
    from opscope.pipeline import load_run

    settings = workbench.settings
    panel = pipeline_panel(workbench)
    panel.source_path = path  # for Check, until the run names the log
    panel.start(
        f"Reading {path.name}",
        path,
        lambda task: load_run(path, settings=settings, task=task),
    )
    return panel


def _pipelines(workbench: Workbench) -> list[Choice]:
    from opscope.pipeline import describe_pipeline, pipeline_names, why_unavailable

    settings = workbench.settings
    return [
        Choice(name, describe_pipeline(name, settings), why_unavailable(name, settings))
        for name in pipeline_names(settings)
    ]


def _socs() -> list[Choice]:
    from opscope.pipeline import ascend_targets
    from opscope.socs import DEFAULT_SOC

    names = [DEFAULT_SOC.name, *(soc.name for soc in ascend_targets())]
    return [Choice(name) for name in dict.fromkeys(names)]


def _extend_editor_menu(view: TextView, menu: QMenu, line: int) -> None:
    if view.workbench.tabs.find(_KEY) is None:
        return
    panel = pipeline_panel(view.workbench, activate=False)
    if panel.follows(view):
        action = menu.addAction("Show What This Line Became")
        action.triggered.connect(
            lambda: pipeline_panel(view.workbench).show_lineage(view.path, line)
        )
