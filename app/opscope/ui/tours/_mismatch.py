"""From a mismatch to its cause and its pass: the planted miscompile."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from opscope.ui.shell import Workbench
from opscope.ui.tours._tour import (
    Move,
    Step,
    Tour,
    example_folder,
    expect,
    open_example,
)
from opscope.ui.views.check import check_view
from opscope.ui.views.pipeline import pipeline_panel
from opscope.ui.views.simulate import show_stages

if TYPE_CHECKING:
    from opscope.ui.views.accuracy import AccuracyPanel
    from opscope.ui.views.check._view import CheckView
    from opscope.ui.views.pipeline._panel import PipelinePanel

_EXAMPLE = "planted_miscompile"


def _checked(workbench: Workbench) -> Move["CheckView"]:
    log = example_folder(_EXAMPLE) / "planted.log"
    result = check_view(workbench, log).result
    if not (result and result.stages):
        yield from open_example(workbench, _EXAMPLE)  # which checks it
    return check_view(workbench, log)


def _accuracy(workbench: Workbench) -> Move["AccuracyPanel"]:
    panel = (yield from _checked(workbench)).panel
    yield
    expect(panel.comparison, "the check's result")
    panel.pages.setCurrentWidget(panel.pages.map)
    return panel


def _mismatch(workbench: Workbench) -> Move[QWidget]:
    panel = yield from _accuracy(workbench)
    panel.pages.map.fit_button.click()
    yield
    return panel.pages


def _cause(workbench: Workbench) -> Move[QWidget]:
    panel = yield from _accuracy(workbench)
    causes = expect(panel.comparison, "the check's result").causes
    panel.findings.shown.emit(expect(next(iter(causes), None), "a cause"))
    yield
    return panel.findings


def _element(workbench: Workbench) -> Move[QWidget]:
    panel = yield from _accuracy(workbench)
    panel.pages.map.worst_button.click()
    workbench.docks.reveal("Inspector")
    yield
    return workbench.docks.inspector


def _stages(workbench: Workbench) -> Move["PipelinePanel"]:
    result = expect((yield from _checked(workbench)).result, "the check's result")
    expect(result.stages, "the stages' verdicts")
    show_stages(workbench, result, activate=True)
    yield
    return pipeline_panel(workbench)


def _verdicts(workbench: Workbench) -> Move[QWidget]:
    return (yield from _stages(workbench)).overviews


def _diff(workbench: Workbench) -> Move[QWidget]:
    return (yield from _stages(workbench)).tabs


TOUR = Tour(
    "From a mismatch to its cause and its pass",
    "Trace wrong numbers to the rows that were lost, and to the pass that lost them.",
    (
        Step(
            "The output is wrong",
            "This is a real compiler's log with one fault planted by us. Check ran its "
            "last stage on the simulator. The heatmaps show the golden, that output "
            "and the error: a thin band at the bottom is wrong.",
            ("golden", "device"),
            _mismatch,
        ),
        Step(
            "Where, and why",
            "Opscope tests known kinds of fault against the pattern of the errors, and "
            "names those that fit. A click on a cause shows it in the plots: here, "
            "the last rows were never written.",
            ("tiling", "block"),
            _cause,
        ),
        Step(
            "One element",
            "Click a cell, and the Inspector gives both values, their bits and their "
            "distance in ULP. For a simulated output it names the core and store that "
            "wrote it; here, nothing did.",
            ("ULP", "AIV"),
            _element,
        ),
        Step(
            "Every stage, run",
            "Check also ran each stage that changed the IR, on the same inputs. The "
            "plot of error against stage is flat until one pass, and wrong from there "
            "on.",
            ("stage", "pass"),
            _verdicts,
        ),
        Step(
            "The first wrong pass",
            "Its diff holds the planted fault: the bound that sizes the last tile "
            "went from 203 rows to 200. Open a dump log of your own and press Check "
            "(F5) to do the same.",
            ("HIVM", "UB"),
            _diff,
        ),
    ),
)
