"""Where a sweep looks, and what it sees there. Workers send these as plain data."""

import json
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

T = TypeVar("T")

# "doubt": the values differ, but the reference may be as much to blame. "unchecked": it
# ran, and proved too little. "unsupported": Opscope cannot run it.
Status = Literal["pass", "fail", "doubt", "unchecked", "unsupported", "refused"]


class Point(NamedTuple):
    """`setting` picks an option of each axis. `values` are inputs' distributions."""

    sizes: tuple[int, ...]
    setting: tuple[int, ...]
    values: tuple[str, ...] = ()

    def moved(self, axis: int, size: int) -> "Point":
        return self._replace(sizes=(*self.sizes[:axis], size, *self.sizes[axis + 1 :]))

    def chosen(self, axis: int, option: int) -> "Point":
        old = self.setting
        return self._replace(setting=(*old[:axis], option, *old[axis + 1 :]))


class Tiled(Struct, frozen=True):
    """`path` stands for the branches taken. `elements` are the largest tensor's."""

    key: str = ""
    cores: int = 0
    path: int = 0
    fields: dict[str, int] = {}
    elements: int = 0
    refusal: str = ""


class Cause(NamedTuple):
    what: str
    file: str = ""
    line: int | None = None


class Fault(Struct, frozen=True):
    """One that only shows at the time limit has that as its `timeout`."""

    kind: str
    cause: Cause
    summary: str
    timeout: float | None = None


class Outcome(Struct, frozen=True):
    """`tiles` are the lengths of its longest stores, and `kinds` those of its inputs.

    An input's kind is empty if it has the user's own values, or may be an index.
    """

    status: Status
    faults: tuple[Fault, ...] = ()
    reason: str = ""
    values_checked: bool = False
    tiles: tuple[int, ...] = ()
    kinds: tuple[str, ...] = ()
    finished: bool = False
    has_reference: bool = True  # false if the Case's did not suit this point

    @property
    def ran(self) -> bool:
        return self.status not in ("unsupported", "refused")

    @property
    def is_complete(self) -> bool:
        """Whether it would have shown any other fault too."""
        return self.status == "pass" or (self.status == "fail" and self.finished)


class Trial(NamedTuple):
    point: Point
    tiled: Tiled
    outcome: Outcome


class Question(Struct, frozen=True):
    step: Literal["tile", "run"]
    points: list[Point]
    tiled: Tiled = Tiled()  # for a run


class Reply(Struct, frozen=True):
    """`keys` and `lines` are those that this worker has not told of before."""

    tilings: list[Tiled] = []
    outcomes: list[Outcome] = []
    keys: list[str] = []
    lines: list[tuple[str, int, bool]] = []  # whether each has run, or is only built
    bug: str = ""


def encoded(message: Question | Reply) -> bytes:
    """Not by msgspec alone, which refuses file names that are not Unicode."""
    return json.dumps(msgspec.to_builtins(message)).encode()


def decoded(line: str, kind: type[T]) -> T:
    return msgspec.convert(json.loads(line), kind)
