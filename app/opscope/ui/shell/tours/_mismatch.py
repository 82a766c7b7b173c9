"""From a mismatch to its cause and its pass: the planted miscompile."""

from typing import Any

from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell.tours._tour import (
    Move,
    Step,
    Tour,
    checked_example,
    expect,
    view_of,
)

_EXAMPLE = "planted_miscompile"


def _accuracy(nav: Navigator) -> Move[Any]:
    view = yield from view_of((yield from checked_example(nav, _EXAMPLE)), "accuracy")
    expect(view.panel.comparison, "the check's result")
    view.panel.pages.setCurrentWidget(view.panel.pages.map)
    return view


def _mismatch(nav: Navigator) -> Move[Any]:
    pages = (yield from _accuracy(nav)).panel.pages
    pages.map.fit_button.click()
    yield
    return pages


def _cause(nav: Navigator) -> Move[Any]:
    panel = (yield from _accuracy(nav)).panel
    panel.findings.shown.emit(
        expect(next(iter(panel.comparison.causes), None), "a cause")
    )
    yield
    return panel.findings


def _element(nav: Navigator) -> Move[Any]:
    view = yield from _accuracy(nav)
    view.panel.pages.map.worst_button.click()
    yield
    return view.details


def _stages(nav: Navigator) -> Move[Any]:
    tab = yield from checked_example(nav, _EXAMPLE)
    tab.show_evidence()
    return (yield from view_of(tab, "passes"))


def _verdicts(nav: Navigator) -> Move[Any]:
    view = yield from _stages(nav)
    view.show_overview(view.errors)
    return view.overviews


def _diff(nav: Navigator) -> Move[Any]:
    view = yield from _stages(nav)
    view.overviews.hide()
    return view.tabs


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
            "Click a cell, and the details give both values, their bits and their "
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
