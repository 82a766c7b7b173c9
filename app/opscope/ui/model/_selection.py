"""What is selected in a tab. Any view may set it, and all views follow it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from opscope.case import Case, Criteria
from opscope.ui.widgets import Details

if TYPE_CHECKING:
    from opscope.accuracy import Comparison, Context, Tiling
    from opscope.pipeline import PipelineRun
    from opscope.tensors import Array, Shape


def _no_context() -> "Context":
    from opscope.accuracy import Context  # loads NumPy

    return Context()


@dataclass(frozen=True, eq=False)
class ArrayPair:
    """Two tensors to plot. `comparison` saves a pass, if it is known already.

    `describe` adds to an element's details, such as the store that wrote it.
    """

    golden: "Array"
    actual: "Array"
    golden_label: str = "Golden"
    actual_label: str = "Device"
    title: str = "Values"
    criteria: Criteria | None = None
    context: "Context" = field(default_factory=_no_context)
    comparison: "Comparison | None" = None
    describe: "Callable[[Shape], Details] | None" = None
    is_own_golden: bool = False  # so that equal values prove little


class Dimming(NamedTuple):
    """Lines by real path, and why they are dimmed, as in "not built for key 1"."""

    reason: str
    lines: Mapping[Path, frozenset[int]]


class Selection(QObject):
    """Each part has a signal. `line_changed(origin)` names the widget that chose the
    line, so that it does not scroll under the user's hand."""

    line_changed = Signal(object)
    dimming_changed = Signal()
    stage_changed = Signal()
    pair_changed = Signal()
    tiling_changed = Signal()
    other_run_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.line: tuple[Path, int] | None = None
        self.dimming: Dimming | None = None
        self.stage: int | None = None
        self.pair: ArrayPair | Case | None = None  # a Case names two files
        self.tiling: Tiling | None = None
        self.other_run: PipelineRun | None = None  # to compare the subject's with

    def select_line(self, path: Path, line: int, origin: object = None) -> None:
        self.line = path, line
        self.line_changed.emit(origin)

    def dim(self, dimming: Dimming | None) -> None:
        self.dimming = dimming
        self.dimming_changed.emit()

    def select_stage(self, index: int) -> None:
        self.stage = index
        self.stage_changed.emit()

    def select_pair(self, pair: ArrayPair | Case) -> None:
        self.pair = pair
        self.pair_changed.emit()

    def select_tiling(self, tiling: "Tiling") -> None:
        self.tiling = tiling
        self.tiling_changed.emit()

    def select_other_run(self, run: "PipelineRun") -> None:
        self.other_run = run
        self.other_run_changed.emit()
