"""From an operator's folder to the faulty line: the softmax with a race."""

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

_EXAMPLE = "row_softmax"


def _view(nav: Navigator, name: str) -> Move[Any]:
    return (yield from view_of((yield from checked_example(nav, _EXAMPLE)), name))


def _form(nav: Navigator) -> Move[Any]:
    return (yield from _view(nav, "call")).form


def _fields(nav: Navigator) -> Move[Any]:
    return (yield from _view(nav, "call")).table


def _values(nav: Navigator) -> Move[Any]:
    return (yield from _view(nav, "accuracy")).panel.pages


def _race(nav: Navigator) -> Move[Any]:
    tab = yield from checked_example(nav, _EXAMPLE)
    expect(next(iter(tab.subject.result.hazards), None), "the race")
    tab.show_evidence()
    return (yield from view_of(tab, "hazards")).details


def _mend(nav: Navigator) -> Move[Any]:
    yield from _race(nav)
    editor = expect((yield from checked_example(nav, _EXAMPLE)).editor, "the kernel")
    lines = enumerate(editor.text().splitlines(), 1)
    editor.go_to(
        expect(next((n for n, s in lines if "outQueue;" in s), None), "a queue")
    )
    return editor


TOUR = Tour(
    "From an Ascend C operator to its faulty line",
    "Run an operator's own tiling and kernel on the CPU, and find a race.",
    (
        Step(
            "Give it inputs",
            "These fields come from the operator's own OpDef. Type another shape, and "
            "its shape inference and tiling function run again at once.",
            ("tiling",),
            _form,
        ),
        Step(
            "What its tiling decides",
            "The key, the cores and the tiling data that the kernel gets, by name. "
            "Here each of 34 cores takes up to 3 of the 100 rows.",
            ("tiling key",),
            _fields,
        ),
        Step(
            "The values are right",
            "Check ran the unmodified kernel on each simulated core, and its output "
            "matches NumPy's softmax. A test on a chip might well pass too.",
            ("golden",),
            _values,
        ),
        Step(
            "But two pipes race",
            "The vector pipe computes y and MTE3 copies it out. They run side by side, "
            "and nothing makes the copy wait, so it may carry stale data.",
            ("pipe", "UB"),
            _race,
        ),
        Step(
            "Mend it",
            "A queue's position says which pipes it orders: VECIN makes V wait for the "
            "copy in, and VECOUT makes the copy out wait for V. Change it on this line "
            "and press Check; there is no need to save.",
            ("pipe",),
            _mend,
        ),
    ),
)
