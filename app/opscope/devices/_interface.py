"""The one shape that every device has: a kernel and calls in, a result per call out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from opscope.base import OpscopeError, Settings, Task, ToolError
from opscope.case import CompileOptions, Launch
from opscope.pipeline import PipelineRun


class CompileError(ToolError):
    """The device's compiler refused the kernel, crashed on it or never returned."""


@dataclass(frozen=True)
class Kernel:
    """Source text with one or more public functions. `path` is never read.

    `compiled` is a run of this text with these options, if the caller has one.
    """

    text: str
    path: Path | None = None
    iree_flags: tuple[str, ...] = ()
    options: CompileOptions = field(default_factory=CompileOptions)
    compiled: PipelineRun | None = None
    launch: Launch = field(default_factory=Launch)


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


@dataclass(frozen=True)
class CallResult:
    """`details` is the device's own: the simulator's hazards and provenance."""

    outputs: tuple[NDArray[Any], ...] = ()
    seconds: float = 0.0
    error: OpscopeError | None = None
    details: object = None


@dataclass(frozen=True)
class DeviceRun:
    results: tuple[CallResult, ...]
    compile_seconds: float = 0.0


class Device(ABC):
    name: str

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def label(self, kernel: Kernel) -> str:
        """What produced the outputs, in words that go beside every result."""

    @abstractmethod
    def run(self, kernel: Kernel, calls: Sequence[Call], *, task: Task) -> DeviceRun:
        """Compile once, or raise `CompileError`, and make the calls in order.

        A call that fails carries its error and does not stop the others. Inputs are
        left unchanged.
        """
