"""Things that a kernel must not do, and where in a run something happened."""

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Literal, NamedTuple

HazardKind = Literal[
    "out-of-bounds",
    "uninitialized",
    "race",
    "deadlock",
    "misaligned",
    "ub-overflow",
    "use-after-free",
    "missing-key",
]


class Breach(Enum):
    """The rule that was broken: its kind of hazard, and its words."""

    OUTSIDE = "out-of-bounds", "{access}, but {detail}"
    GUESSED = "out-of-bounds", "{access}, but {detail}, a length that Opscope chose"
    BESIDE = "out-of-bounds", "{access}, in its storage but not in the view of {detail}"
    MALFORMED = "out-of-bounds", "{op} {detail}"
    UNWRITTEN = "uninitialized", "{access}, never written, and it reaches an output"
    LAST_BLOCK = "out-of-bounds", "{access}, within its last block: {detail}"
    UNWRITTEN_SCALAR = "uninitialized", "{access}, never written"
    UNWRITTEN_USED = "uninitialized", "{access}, never written, and it reaches {other}"
    ZERO_DIVISOR = "uninitialized", "{op} divides by 0, and that reaches an output"
    NEVER_STORED = "uninitialized", "{detail}"
    MISALIGNED = "misaligned", "{access}, which must start at a multiple of {detail}"
    UB_OVERFLOW = "ub-overflow", "{op} {detail}"
    FREED = "use-after-free", "{access} after {other}"
    MISSING_KEY = "missing-key", "{detail}"
    OVERLAP = "race", "{access}, over a part of its source that it has yet to read"
    STUCK = "deadlock", "{op} waits for ever: {detail}"
    PIPES = "race", "{access}, which {other}, with no flag or barrier between them"
    CORES = "race", "{access}, which {other}, and nothing orders the two"
    OLD_VALUE = (
        "race",
        "{access}, which {other}: the adapter reads what an atomic returns with a "
        "plain load, so that value is not atomic",
    )
    EQUAL_BYTES = "race", "{access}, which {other}, but no value changes"
    NEVER_SET = "deadlock", "{op} waits for ever: nothing sets {detail}"
    SET_TWICE = "deadlock", "{op} sets {detail} again, with no wait since {other}"
    LEFT_SET = "deadlock", "{op} sets {detail}, and nothing waits for it"
    LEAKED = "deadlock", "{op} takes a tensor that is never freed"
    ENDLESS = "deadlock", "{op} {detail}"


@dataclass(frozen=True)
class Site:
    """One execution of one op. Without a `path`, `line` is in the stage's own IR."""

    op: str
    core: str
    iteration: tuple[int, ...] = ()  # the enclosing loops' counters, outermost first
    path: Path | None = None
    line: int | None = None
    block: int | None = field(default=None, compare=False)

    @property
    def place(self) -> str:
        if self.line is None:
            return ""
        return f"{self.path.name}:{self.line}" if self.path else f"line {self.line}"

    @property
    def loops(self) -> str:
        counters = ", ".join(map(str, self.iteration))
        return (
            counters and f"loop {'indices' if ',' in counters else 'index'} {counters}"
        )

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.core, self.loops, self.place)))


class ByteRange(NamedTuple):
    """With a `size`, `memory` is an argument whose element 0 is at `origin`."""

    memory: str
    start: int
    stop: int
    size: int = 0
    origin: int = 0

    def __str__(self) -> str:
        if self.size:
            ends = (
                (at - self.origin) // self.size for at in (self.start, self.stop - 1)
            )
            return f"{self.memory}[{'..'.join(map(str, dict.fromkeys(ends)))}]"
        return f"{self.memory} bytes {self.start}..{self.stop - 1}"


@dataclass(frozen=True)
class Access:
    """One side of a hazard. `pipe` is empty in code that has no pipes yet."""

    site: Site
    verb: str = ""  # "reads", "writes" or "updates", if it touches memory
    bytes: ByteRange | None = None
    pipe: str = ""
    event: int | None = None  # its index in the trace

    def to_json(self) -> dict[str, Any]:
        site = self.site
        return {
            "op": site.op,
            "core": site.core,
            "pipe": self.pipe or None,
            "access": self.verb or None,
            "iteration": list(site.iteration),
            "addresses": str(self.bytes or ""),
            "argument": self.bytes.memory if self.bytes and self.bytes.size else None,
            "file": site.path and str(site.path),
            "line": site.line,
        }


class Remedy(NamedTuple):
    """What would order a race. `source` and `target` are pipes."""

    kind: Literal["flag", "barrier", "signal", "partition", "atomic", "wait"]
    source: str
    target: str

    def __str__(self) -> str:
        after = self.source and f", set after pipe {self.source}"
        return {
            "flag": f"a flag from {self.source} to {self.target}",
            "barrier": f"a barrier on pipe {self.source}",
            "signal": f"a flag between the two cores{after}",
            "partition": "separate bytes for each core, or a barrier across the cores",
            "wait": "the Matmul object's result to be waited for first",
            "atomic": "an atomic, or separate elements for each program",
        }[self.kind]


@dataclass(frozen=True)
class Hazard:
    """`other` is the earlier of two accesses. The bytes of both are those in common."""

    breach: Breach
    access: Access
    other: Access | None = None
    remedy: Remedy | None = None
    detail: str = ""
    pass_name: str | None = None
    stage: int | None = None

    @property
    def kind(self) -> HazardKind:
        return self.breach.value[0]

    @property
    def site(self) -> Site:
        return self.access.site

    @property
    def addresses(self) -> str:
        return str(self.access.bytes or "")

    @property
    def message(self) -> str:
        this, other = self.access, ""
        pipe = this.pipe and f" on pipe {this.pipe}"
        access = f"{this.site.op}{pipe} {this.verb} {this.bytes or 'an empty tensor'}"
        if that := self.other:
            pipe = that.pipe and f"on pipe {that.pipe}"
            # At the end of the message, brackets would run into those of the summary.
            is_last = self.breach.value[1].endswith("{other}") and that.site.place
            place = f"at {that.site.place}" if is_last else f"({that.site})"
            words = that.site.op, that.verb, pipe, place
            other = " ".join(filter(None, words))
        words_of: str = self.breach.value[1]
        return words_of.format(
            op=this.site.op, access=access, other=other, detail=self.detail
        )

    @property
    def summary(self) -> str:
        remedy = f"; it needs {self.remedy}" if self.remedy else ""
        return f"{self.message} ({self.site}){remedy}".replace(" ()", "")

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "pass": self.pass_name,
            "summary": self.summary,
            "stage": self.stage,
            "rule": self.breach.name.lower().replace("_", "-"),
            **self.access.to_json(),
            "other": self.other and self.other.to_json(),
            "remedy": self.remedy and self.remedy._asdict(),
        }
