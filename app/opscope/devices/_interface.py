"""The one shape that every device has: a kernel and calls in, a result per call out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from opscope.ascendc.cpu import OperatorTiling
from opscope.base import CompileError, OpscopeError, Settings, Task
from opscope.chip import Hazard, Provenance, Recording
from opscope.pipeline import PipelineRun
from opscope.sources import Kernel


@dataclass(frozen=True)
class TensorSpec:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, array: NDArray[Any]) -> Self:
        return cls(array.shape, array.dtype)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


@dataclass(frozen=True)
class Call:
    """One call of `function`, or of the first public one. Scalars are 0-d arrays.

    `outputs` says how to read results that do not describe themselves, such as raw
    files. It never reshapes or converts those that do.
    """

    inputs: tuple[NDArray[Any], ...]
    function: str = ""
    outputs: tuple[TensorSpec, ...] = ()
    input_names: tuple[str, ...] = ()
    guessed: frozenset[int] = frozenset()  # the inputs whose length nobody stated
    # For each output the input that it overwrites, if a clean run has shown that.
    held_by: tuple[int | None, ...] = ()


@dataclass(frozen=True, eq=False)
class Run:
    """What one call gave. Only a device that watches its memory has the later fields.

    `finished` is false if a hazard ended the run, which leaves outputs unwritten.
    """

    outputs: tuple[NDArray[Any], ...] = ()
    seconds: float = 0.0
    error: OpscopeError | None = None
    hazards: tuple[Hazard, ...] = ()
    notes: tuple[Hazard, ...] = ()  # what looks like a hazard, and is harmless
    provenance: tuple[Provenance | None, ...] = ()
    finished: bool = True
    stage: int | None = None
    tiling: OperatorTiling | None = None
    printed: str = ""  # by the kernel
    remarks: tuple[str, ...] = ()
    unchecked: str = ""  # why a run with no finding proves too little


@dataclass(frozen=True)
class Runs:
    results: tuple[Run, ...]
    compile_seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class StageRun:
    """A `closed` stage is a step of the vendor's that nobody else can run."""

    index: int
    pass_name: str | None
    run: Run
    closed: bool = False


class Device(ABC):
    name: str
    summary: str
    takes: type[Kernel] = Kernel  # that kind of kernel and no other

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def suits(self, kernel: Kernel) -> bool:
        """Whether to take this device where the user has chosen none."""
        return False

    def toolchain(self, kernel: Kernel) -> str:
        """Whose known approximations its results may have."""
        return self.name

    @abstractmethod
    def label(self, kernel: Kernel) -> str:
        """What produced the outputs, in words that go beside every result."""

    @abstractmethod
    def run(self, kernel: Kernel, calls: Sequence[Call], *, task: Task) -> Runs:
        """Compile once, or raise `CompileError`, and make the calls in order.

        A call that fails carries its error and does not stop the others. Inputs are
        left unchanged.
        """


class WatchedDevice(Device):
    """Sees every access, so its runs have hazards and the writer of each element."""

    @abstractmethod
    def record(
        self,
        kernel: Kernel,
        call: Call,
        stage: int | None,
        blocks: Collection[int],
        *,
        task: Task,
    ) -> Recording:
        """The last stage by default. A sample of the blocks has `blocks` in it."""


class PipelineDevice(Device):
    """Runs what the Case's pipeline compiles, so that its stages speak for it too."""


class StagedDevice(PipelineDevice, WatchedDevice):
    """Runs any stage of a kernel that is `compiled`."""

    @abstractmethod
    def run_stages(
        self,
        kernel: Kernel,
        call: Call,
        each: Callable[[StageRun], None],
        *,
        task: Task,
    ) -> None:
        """Every changed stage, in order. Equal outputs are the same object."""

    @abstractmethod
    def run_stage(
        self,
        kernel: Kernel,
        call: Call,
        index: int,
        edited: Kernel | None,
        *,
        task: Task,
    ) -> Run:
        """One stage, or an `edited` text in its place."""


def compile_failure(run: PipelineRun) -> CompileError | None:
    if run.status not in ("failed", "timeout"):
        return None
    placed = next((p for p in run.problems if p.severity == "error" and p.line), None)
    if placed:
        return CompileError(run.message, placed.path, placed.line, placed.column)
    return CompileError(run.message, run.source)
