"""From torch op to NPU instructions: rms_norm through the Ascend compiler."""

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
from opscope.ui.views.pipeline import pipeline_panel

if TYPE_CHECKING:
    from opscope.ui.views.pipeline._panel import PipelinePanel

_FOLLOWED_OP = "torch.aten.sum.dim_IntList"


def _source(workbench: Workbench) -> Move[QWidget]:
    folder = yield from open_example(workbench, "rms_norm")
    return expect(workbench.text_view(folder / "rms_norm.mlir"), "rms_norm.mlir").pane


def _compiled(workbench: Workbench, pass_name: str) -> Move["PipelinePanel"]:
    """The Pipeline tab, at the first stage that `pass_name` changed."""
    panel = pipeline_panel(workbench, activate=False)
    path = example_folder("rms_norm") / "rms_norm.mlir"
    if not (panel.run and panel.run.source == path and panel.run.status == "stopped"):
        yield from _source(workbench)
        workbench.actions_.trigger("compile")
        yield
    panel = pipeline_panel(workbench)
    stages = expect(panel.run, "the compiler's stages").stages
    found = (s for s in stages if s.pass_name == pass_name and s.changed)
    panel.select_stage(expect(next(found, None), f"the pass {pass_name}").index)
    panel.tabs.setCurrentWidget(panel.tabs.diff)
    yield
    return panel


def _stages(workbench: Workbench) -> Move[QWidget]:
    return (yield from _compiled(workbench, "convert-torch-to-hfusion")).stages


def _tiling(workbench: Workbench) -> Move[QWidget]:
    return (yield from _compiled(workbench, "hfusion-auto-schedule")).tabs


def _lineage(workbench: Workbench) -> Move[QWidget]:
    panel = yield from _compiled(workbench, "convert-hfusion-to-hivm")
    run = expect(panel.run, "the compiler's stages")
    lines = enumerate(workbench.source_of(run.source).text.splitlines(), 1)
    line = next((number for number, text in lines if _FOLLOWED_OP in text), None)
    panel.show_lineage(run.source, expect(line, _FOLLOWED_OP))
    yield
    return panel.overviews


def _memory(workbench: Workbench) -> Move[QWidget]:
    panel = yield from _compiled(workbench, "hivm-plan-memory")
    panel.tabs.setCurrentWidget(panel.tabs.memory)
    yield
    return panel.tabs


def _flags(workbench: Workbench) -> Move[QWidget]:
    return (yield from _compiled(workbench, "hivm-graph-sync-solver")).tabs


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
            "Over 300 passes ran; the list shows those that changed the IR. Click any "
            "of them for its diff. This one turned the torch ops into linalg and "
            "HFusion ops.",
            ("pass", "stage", "HFusion"),
            _stages,
        ),
        Step(
            "Tiling",
            "The whole tensor does not fit on chip. This pass fused the ops into one "
            "loop over tiles, shared the tiles among the blocks, and wrote a host "
            "function that computes their size.",
            ("tiling", "block", "UB"),
            _tiling,
        ),
        Step(
            "What one line became",
            "Now the ops are NPU instructions. The source line with the sum is "
            "selected below, and the ops that it became are lit above. Click another "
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
