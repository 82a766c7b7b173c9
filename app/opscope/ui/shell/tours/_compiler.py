"""From torch op to NPU instructions: rms_norm through the Ascend compiler."""

from typing import Any

from PySide6.QtWidgets import QWidget

from opscope.ui.model import KernelSubject
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell.tours._tour import Move, Step, Tour, expect, open_example, view_of

_FOLLOWED_OP = "torch.aten.sum.dim_IntList"


def _source(nav: Navigator) -> Move[QWidget]:
    tab = yield from open_example(nav, "rms_norm")
    return expect(nav.open_file(tab.subject.path), "rms_norm.mlir").pane


def _compiled(nav: Navigator, pass_name: str, view: str = "passes") -> Move[Any]:
    """A view, at the first stage that `pass_name` changed."""
    tab = yield from open_example(nav, "rms_norm")
    subject = tab.subject
    assert isinstance(subject, KernelSubject)
    if subject.stale or not (subject.run and subject.run.status == "stopped"):
        subject.compile()
        yield
    stages = expect(subject.run, "the compiler's stages").stages
    found = (s for s in stages if s.pass_name == pass_name and s.changed)
    stage = expect(next(found, None), f"the pass {pass_name}")
    subject.selection.select_stage(stage.index)
    tab.panes.split([])
    return (yield from view_of(tab, view))


def _stages(nav: Navigator) -> Move[QWidget]:
    stages: QWidget = (yield from _compiled(nav, "convert-torch-to-hfusion")).stages
    return stages


def _tiling(nav: Navigator) -> Move[QWidget]:
    return _compiled(nav, "hfusion-auto-schedule", "tiling")


def _lineage(nav: Navigator) -> Move[QWidget]:
    view = yield from _compiled(nav, "convert-hfusion-to-hivm")
    path = view.subject.path
    lines = enumerate(view.services.files.text_of(path).splitlines(), 1)
    line = next((number for number, text in lines if _FOLLOWED_OP in text), None)
    editor = nav.open_source(path, expect(line, _FOLLOWED_OP))
    yield
    return expect(editor, path.name).pane


def _memory(nav: Navigator) -> Move[QWidget]:
    return _compiled(nav, "hivm-plan-memory", "memory")


def _flags(nav: Navigator) -> Move[QWidget]:
    tabs: QWidget = (yield from _compiled(nav, "hivm-graph-sync-solver")).tabs
    return tabs


TOUR = Tour(
    "From torch op to NPU instructions",
    "Follow rms_norm through the real Ascend compiler: tiling, memory and flags.",
    (
        Step(
            "A kernel in torch ops",
            "This is RMS normalisation as PyTorch exports it: whole tensors, with no "
            "word of cores or memories. Next presses Compile (F7), which runs the "
            "vendor's own compiler on this machine.",
            ("pipeline", "SoC"),
            _source,
        ),
        Step(
            "Every pass, and what it changed",
            "Over 300 passes ran; the list has those that changed the IR, by phase. "
            "Click one for its diff. This one turned the torch ops into linalg and "
            "HFusion ops.",
            ("pass", "stage", "HFusion"),
            _stages,
        ),
        Step(
            "Tiling",
            "The whole tensor does not fit on chip. hfusion-auto-schedule fused the "
            "ops into one loop over tiles, and shared the tiles among the blocks. Here "
            "are its numbers, and how they cut the tensor.",
            ("tiling", "block", "UB"),
            _tiling,
        ),
        Step(
            "What one line became",
            "Now the ops are NPU instructions. The source line with the sum is "
            "selected, and the ops that it became are lit beside it. Click another "
            "line, or an op, to follow it.",
            ("HIVM", "AIV", "GM"),
            _lineage,
        ),
        Step(
            "The memory plan",
            "Each box is a buffer: its address in UB against the time that it lives. "
            "Buffers that never live together share bytes. A plan that crosses the "
            "capacity line is the classic UB overflow; the gallery has one.",
            ("UB",),
            _memory,
        ),
        Step(
            "Flags between the pipes",
            "Loads, vector ops and stores run at the same time, so this pass put "
            "set_flag and wait_flag between them. Press Check (F5) to run every stage "
            "on the simulator, which would report a missing flag as a race.",
            ("pipe", "golden"),
            _flags,
        ),
    ),
)
