"""The simulator in the window: stage verdicts, hazards, provenance and launches."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from opscope.base import InputError
from opscope.ui.shell import TextView, Workbench
from opscope.ui.views.simulate._provenance import provenance_details

if TYPE_CHECKING:
    from opscope.case import Launch
    from opscope.check import Result

_launches: "WeakKeyDictionary[Workbench, dict[Path, Launch]]" = WeakKeyDictionary()


def install(workbench: Workbench) -> None:
    workbench.actions_.add(
        "simulate.launch",
        "&Launch Settings…",
        functools.partial(_edit_launch, workbench),
        tip="Set the grid, scalars and buffer sizes of a Triton or HIVM kernel",
    )
    workbench.actions_.add(
        "simulate.edited",
        "Check as the Selected &Stage",
        functools.partial(_check_edited, workbench),
        tip="Simulate this editor's IR on the last check's inputs, against its golden",
    )


def launch_for(workbench: Workbench, path: Path) -> "Launch":
    from opscope.case import Launch

    return _launches.get(workbench, {}).get(path.resolve(), Launch())


def set_launch(workbench: Workbench, path: Path, launch: "Launch") -> None:
    _launches.setdefault(workbench, {})[path.resolve()] = launch


def follow_check(workbench: Workbench, partial: object) -> None:
    """Show the run and the verdicts that a check publishes, as they arrive."""
    from opscope.check import StageVerdict
    from opscope.pipeline import PipelineRun
    from opscope.ui.views.simulate._verdicts_page import find_page, verdicts_page

    if isinstance(partial, PipelineRun):
        verdicts_page(workbench).begin(partial)
    elif isinstance(partial, StageVerdict) and (page := find_page(workbench)):
        page.add(partial)


def show_stages(workbench: Workbench, result: "Result", activate: bool) -> None:
    from opscope.ui.views.simulate._verdicts_page import verdicts_page

    page = verdicts_page(workbench)
    page.show_result(result)
    if activate:
        workbench.activate(page.panel)


def stop_following(workbench: Workbench) -> None:
    from opscope.ui.views.simulate._verdicts_page import find_page

    if page := find_page(workbench):
        page.stop()


def _edit_launch(workbench: Workbench) -> None:
    from opscope.ui.views.simulate._launch_dialog import edit_launch

    edit_launch(workbench)


def _check_edited(workbench: Workbench) -> None:
    from opscope.ui.views.simulate._verdicts_page import find_page

    page, view = find_page(workbench), workbench.tabs.current()
    if not (page and isinstance(view, TextView) and page.check_edited(view)):
        raise InputError(
            "Check a kernel first, select one of its stages in the Pipeline tab, and "
            "choose Open this IR in an editor."
        )
