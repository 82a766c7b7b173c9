"""Operations, their regions and their values. All compare by identity."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from opscope.base import InputError
from opscope.mlir._locations import UNKNOWN, Location
from opscope.mlir.ir._attributes import SymbolRef
from opscope.mlir.ir._types import Type

_FUNCTIONS = ("func.func", "util.func")


@dataclass(eq=False, slots=True)
class Value:
    """The result or block argument number `index` of `owner`."""

    name: str
    type: Type
    owner: "Operation | Block" = field(repr=False)
    index: int


@dataclass(eq=False, slots=True, repr=False)
class Block:
    label: str
    arguments: tuple[Value, ...] = ()
    operations: list["Operation"] = field(default_factory=list)


@dataclass(eq=False, slots=True, repr=False)
class Region:
    blocks: list[Block] = field(default_factory=list)


@dataclass(eq=False, slots=True, repr=False)
class Operation:
    """`attributes` includes the properties, and is shared between similar ops."""

    name: str
    operands: tuple[Value, ...]
    attributes: Mapping[str, Any]
    parent: "Operation | None"
    results: tuple[Value, ...] = ()
    regions: tuple[Region, ...] = ()
    successors: tuple[Block, ...] = ()
    location: Location = UNKNOWN

    def __repr__(self) -> str:
        return f"<{self.name} at line {self.location.line}>"

    @property
    def dialect(self) -> str:
        return self.name.partition(".")[0]

    @property
    def result(self) -> Value:
        (only,) = self.results
        return only

    @property
    def body(self) -> Block:
        """The entry block of the first region."""
        return self.regions[0].blocks[0]

    def operand_groups(self) -> tuple[tuple[Value, ...], ...]:
        """The operands, split as ``operandSegmentSizes`` says."""
        ends = accumulate(self.attributes["operandSegmentSizes"], initial=0)
        return tuple(self.operands[start:end] for start, end in pairwise(ends))

    def walk(self) -> Iterator["Operation"]:
        """This op and all ops inside it, in the order of the text."""
        stack = [self]
        while stack:
            op = stack.pop()
            yield op
            for region in reversed(op.regions):
                for block in reversed(region.blocks):
                    stack += reversed(block.operations)


@dataclass(frozen=True, eq=False)
class Module:
    """A whole file, and the name of the tool that accepted it."""

    root: Operation
    path: Path | None = None
    tool: str = ""

    def walk(self) -> Iterator[Operation]:
        return self.root.walk()

    @cached_property
    def symbols(self) -> Mapping[str, Operation]:
        """Of two nested symbols with one name, the outer one."""
        found: dict[str, Operation] = {}
        for op in self.walk():
            name = op.attributes.get("sym_name")
            if isinstance(name, str) and op is not self.root:
                known = found.get(name)
                if not known or known.name == self.root.name or op.parent is self.root:
                    found[name] = op
        return found

    @cached_property
    def functions(self) -> Mapping[str, Operation]:
        """Definitions and declarations."""
        return {name: op for name, op in self.symbols.items() if op.name in _FUNCTIONS}

    def entry(self, name: str | None = None) -> Operation:
        """The function `name`, or else the one that is most likely the kernel."""
        defined = {n: f for n, f in self.functions.items() if f.regions[0].blocks}
        if not defined:
            raise InputError("holds no function with a body", self.path)
        if name is not None:
            if function := defined.get(name.removeprefix("@")):
                return function
            raise InputError(
                f"has no function named {name}; it has {', '.join(defined)}", self.path
            )
        called = {
            callee.name
            for op in self.walk()
            if isinstance(callee := op.attributes.get("callee"), SymbolRef)
        }
        return min(
            defined.values(),
            key=lambda function: (
                function.attributes["sym_name"] in called,
                "hacc.entry" not in function.attributes,
                "hivm.backup_function" in function.attributes,
                function.attributes.get("sym_visibility") == "private",
            ),
        )
