"""Pipes, flags and double buffering, on a kernel that runs as the tour goes."""

import re
from typing import Any

from opscope.ui.model import KernelSubject
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell.tours._tour import (
    Move,
    Step,
    Tour,
    checked_example,
    expect,
    view_of,
)

# Enough for several tiles on each of two cores.
_CHOICES: dict[str, Any] = {"tensors": {"x": "float32[2,5120]"}, "cores": 2}


def _traced(nav: Navigator, buffers: int, page: str) -> Move[Any]:
    """The tour's own copy of the kernel, with so many buffers for each queue."""
    tab = yield from checked_example(nav, "scale_shift")
    subject, editor = tab.subject, expect(tab.editor, "the kernel")
    assert isinstance(subject, KernelSubject)
    text = re.sub(r"(BUFFER_NUM = )\d+", rf"\g<1>{buffers}", editor.text())
    if text != editor.text():
        editor.editor.replace_text(text)
        editor.save()
    subject.change(**_CHOICES)
    yield
    if subject.stale:
        subject.check()
        yield
    tab.arranged = True  # the tour's text leaves no room for the source too
    tab.panes.split([])
    view = yield from view_of(tab, "execution")
    expect(view.run, "the trace")
    view.pages.setCurrentWidget(getattr(view, page))
    return view


def _at(view: Any, op: str, turn: int) -> int:
    steps = view.run.steps
    own = [s for s in range(len(steps)) if steps.op(s) == op and not steps.is_hidden[s]]
    step: int = expect(next(iter(own[turn:]), None), op)
    view.go_to(step)
    return step


def _pipes(nav: Navigator) -> Move[Any]:
    view = yield from _traced(nav, 2, "instruction")
    _at(view, "DataCopyPad", 0)
    return view.timeline


def _flags(nav: Navigator) -> Move[Any]:
    view = yield from _traced(nav, 2, "instruction")
    view.timeline.frame([_at(view, "DeQue", 0)])
    return view.timeline


def _buffers(nav: Navigator) -> Move[Any]:
    view = yield from _traced(nav, 2, "buffers")
    view.timeline.show_core(0)
    _at(view, "Muls", 1)
    return view.pages


def _one_buffer(nav: Navigator) -> Move[Any]:
    yield from _traced(nav, 2, "time")  # to compare with
    return (yield from _traced(nav, 1, "time")).timeline


def _cost(nav: Navigator) -> Move[Any]:
    return (yield from _traced(nav, 1, "time")).pages


TOUR = Tour(
    "Pipes, flags and double buffering",
    "Watch a kernel run pipe by pipe, and see what a second buffer is for.",
    (
        Step(
            "A core has several pipes",
            "This kernel computes y = x * scale + shift, tile by tile. MTE2 copies a "
            "tile in, V computes, and MTE3 copies the result out. Each pipe has a lane "
            "here, and they all work at the same time.",
            ("pipe", "UB"),
            _pipes,
        ),
        Step(
            "Only flags order them",
            "V must not start before its tile has arrived. EnQue sets a flag when the "
            "copy ends, and DeQue waits for it: that is the arrow. The hatched stretch "
            "is V standing still. Without the arrow, the two would race.",
            ("pipe",),
            _flags,
        ),
        Step(
            "Each queue has two buffers",
            "While V works on one, MTE2 fills the other. Here is UB after the second "
            "tile's Muls, with what it wrote marked. Press Step and Back, and watch "
            "the buffers go from free to held to enqueued.",
            ("UB",),
            _buffers,
        ),
        Step(
            "With only one",
            "The tour has set BUFFER_NUM to 1 and checked again. Now MTE2 must wait "
            "until V has freed the one buffer, so the two take turns, and gaps open "
            "between the copies.",
            ("pipe",),
            _one_buffer,
        ),
        Step(
            "What that costs",
            "The estimate has risen, and the conclusion names the copy that no longer "
            "overlaps. Every time here is estimated from a table; none is measured.",
            ("block",),
            _cost,
        ),
    ),
)
