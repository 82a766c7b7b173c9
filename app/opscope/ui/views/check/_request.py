"""Between the window's choices and a `Case`, both ways."""

import shlex
from pathlib import Path

from opscope.base import InputError
from opscope.case import Case
from opscope.devices import default_device
from opscope.socs import DEFAULT_SOC, find_soc
from opscope.sources import Kernel
from opscope.ui.editor import MLIR, PLAIN, language_for
from opscope.ui.shell import RunOptions, Workbench
from opscope.ui.views.golden import options_for, set_options
from opscope.ui.views.pipeline import compile_options, pipeline_panel
from opscope.ui.views.simulate import launch_for, set_launch


def current_kernel(workbench: Workbench) -> Path:
    """The kernel of the current tab, or the dump log that it shows."""
    view = workbench.tabs.current()
    path = view.source_path if view else None
    if view and not path and view is workbench.tabs.find("pipeline"):
        run = pipeline_panel(workbench).run
        path = run.source if run else None
    if path is None or language_for(path) not in (MLIR, PLAIN):
        raise InputError("Open a kernel first: an MLIR file, or one of the examples.")
    return path


def window_request(workbench: Workbench, path: Path) -> Case:
    editor = workbench.text_view(path)
    device = workbench.run_bar.options().device
    return Case(
        path,
        {path: editor.text()} if editor and editor.is_modified() else {},
        device=device,
        compile_options=compile_options(workbench),
        golden_options=options_for(workbench, path),
        launch=launch_for(workbench, path),
        all_stages=device == "simulator",
    )


def set_window_choices(workbench: Workbench, request: Case) -> None:
    options = request.compile_options
    device = (
        request.device
        or default_device(Kernel("", options=options), workbench.settings).name
    )
    flags = shlex.join(options.flags)
    workbench.run_bar.set_options(
        RunOptions(
            options.pipeline,
            find_soc(options.soc or DEFAULT_SOC.name).name,
            options.block_dim,
            device,
            flags,
        )
    )
    set_options(workbench, request.source, request.golden_options)
    set_launch(workbench, request.source, request.launch)
