"""What the stand-in says. The user's code shares its process, so all is checked."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from opscope.sources._capture import RawTensor
from opscope.tensors import dtype_named

_Size = Annotated[int, Meta(ge=0)]
_Place = tuple[str, int]


class _Message(Struct, tag=str.lower, frozen=True):
    pass


class Stored(Struct, frozen=True):
    file: Annotated[str, Meta(pattern=r"^\w+$")]
    dtype: str
    shape: tuple[_Size, ...]

    def within(self, folder: Path) -> RawTensor:
        return RawTensor(folder / self.file, dtype_named(self.dtype), self.shape)


class Tensor(_Message, frozen=True):
    """`offset` and `strides` count elements of the `storage`."""

    name: str
    dtype: str
    storage: _Size
    offset: _Size
    shape: tuple[_Size, ...]
    strides: tuple[_Size, ...]


class Scalar(_Message, frozen=True):
    name: str
    kind: str  # Triton's name, such as fp32
    value: str


class Config(Struct, frozen=True):
    name: str
    restored: tuple[str, ...]  # the arguments that the autotuner puts back


class Launched(_Message, tag="launch", frozen=True):
    """Its files are in the folder `number`. An autotuner's try has a `config`."""

    number: _Size
    kernel: str
    ir: str
    options: dict[str, bool | int | str]
    grid: tuple[int, int, int]
    definition: _Place
    caller: _Place | None
    test: str
    config: Config | None
    arguments: tuple[Tensor | Scalar, ...]
    addresses: tuple[int, ...]  # of each storage
    constants: dict[str, int]


class Interpreted(_Message, frozen=True):
    changed: tuple[_Size, ...] = ()
    overruns: bool = False
    doubt: str = ""


class Adapted(_Message, frozen=True):
    ir: str


class Refused(_Message, frozen=True):
    """An autotuner's config that Triton itself would not compile."""

    config: str
    message: str


class Started(_Message, frozen=True):
    """PyTorch is loaded, so the time from here on is the user's."""


class Test(_Message, frozen=True):
    name: str


class Note(_Message, frozen=True):
    text: str


class Pair(Struct, frozen=True):
    actual: Stored
    expected: Stored
    rtol: float | None = None
    atol: float | None = None


class Failure(_Message, frozen=True):
    """A "launch" has been reported already; the "unusable" cannot run here."""

    cause: Literal["assert", "error", "launch", "unusable"]
    message: str
    file: str | None = None
    line: int | None = None
    test: str = ""
    pair: Pair | None = None  # what an assert compared

    @property
    def path(self) -> Path | None:
        return Path(self.file) if self.file else None


class Signature(_Message, frozen=True):
    inputs: dict[str, Stored]


class Exported(_Message, frozen=True):
    ir: str
    outputs: tuple[Stored, ...]


class End(_Message, frozen=True):
    """`asserted`: whether the script judged values that came from a kernel."""

    exit: int
    asserted: bool = False
    tests: dict[str, int] = {}


Message = (
    Launched
    | Interpreted
    | Adapted
    | Refused
    | Started
    | Test
    | Note
    | Failure
    | Signature
    | Exported
    | End
)
