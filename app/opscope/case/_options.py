"""The parts of a Case. A function that needs only one of them takes only that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

# In `tensors`, after the name of an output that is also an input's.
OUTPUT_MARK = ":out"


@dataclass(frozen=True)
class CompileOptions:
    """An empty `pipeline` is the default one, and no `timeout` is that of Settings.

    An empty `soc` is the one that the source names, or else the default.
    """

    pipeline: str = ""
    soc: str = ""
    block_dim: int = 8
    flags: tuple[str, ...] = ()
    timeout: float | None = None


@dataclass(frozen=True)
class BuildOptions:
    """Which of an Ascend C operator's binaries is meant, and how it is preprocessed."""

    defines: Mapping[str, str] = field(default_factory=dict)
    include_dirs: tuple[Path, ...] = ()
    op_file: Path | None = None
    op_type: str = ""
    variant: int | None = None
    deterministic: bool = False


@dataclass(frozen=True)
class OperatorOptions:
    """How an Ascend C operator is called. What is left out is the SoC's or its own."""

    attributes: Mapping[str, str] = field(default_factory=dict)
    cores: int | None = None
    ub_bytes: int | None = None
    auto_sync: str = ""


@dataclass(frozen=True)
class ScriptOptions:
    """How a Python file is run. No `directory` is the current one."""

    python: Path | None = None
    arguments: tuple[str, ...] = ()
    directory: Path | None = None


@dataclass(frozen=True)
class GoldenOptions:
    """`inputs` and `distributions` go by position; "" or no entry leaves it to Opscope.

    `tensors` gives inputs by name, and `expect` outputs: each a tensor or a NumPy
    expression. `golden_script` is the user's own golden for the other outputs.
    """

    entry: str | None = None
    seed: int = 0
    dims: tuple[int, ...] = ()
    inputs: tuple[str, ...] = ()
    tensors: Mapping[str, str] = field(default_factory=dict)
    distributions: tuple[str, ...] = ()
    float64: bool = False
    golden_script: Path | None = None
    expect: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Criteria:
    """A standard's name. `rtol` and `atol`, where given, replace its own."""

    standard: str = "default"
    rtol: float | None = None
    atol: float | None = None

    @property
    def is_custom(self) -> bool:
        return self.rtol is not None or self.atol is not None

    @property
    def name(self) -> str:
        if not self.is_custom:
            return self.standard
        return "custom" if self.standard == "default" else f"{self.standard} (custom)"


@dataclass(frozen=True)
class ReadOptions:
    """`dtype` and `shape` describe whichever side of a pair leaves them open.

    `shape` is the logical one. The dtype of one side wins over `dtype`.
    """

    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    actual_layout: str | None = None
    golden_layout: str | None = None
    golden_dtype: str | None = None
    actual_dtype: str | None = None
