"""On-chip buffers as the IR shows them, for runs with no report from the compiler."""

import math
import re
from dataclasses import dataclass, replace

from opscope.mlir import VALUE, Location, op_name, unit_of
from opscope.pipeline.diff._listing import Listing
from opscope.pipeline.diff._ssa_values import SsaValues

_ALIGNMENT = 32
_LOOPS = ("scf.for", "scf.while")
_CONSTANT = re.compile(r"= arith\.constant (\d{1,18}) :")
_MEMREF = re.compile(r"memref<((?:(?:\d{1,18}|\?)x)*)(\w+)")
_ALLOCATION = re.compile(
    rf"({VALUE}) = (?:hivm\.hir\.pointer_cast\(([^)]*)\)|memref\.alloca?\()"
    r".*?: memref<((?:\d{1,18}x)*)[a-z]+(\d{1,3}).*address_space<(\w+)>"
)


@dataclass(frozen=True)
class PlannedBuffer:
    """In use from `first` to `last`. With multi-buffering it has several offsets."""

    name: str
    offsets: tuple[int, ...]
    size: int
    first: int
    last: int
    location: Location | None
    temporary: bool = False
    writer: str = ""  # the first op to use it; `location` is that op's, if it has one
    shape: tuple[int | None, ...] = ()  # as its ops see it; None varies by tile
    dtype: str = ""  # as in MLIR
    value: str = ""  # the source's name for what it first holds, such as %x, if certain

    @property
    def type_text(self) -> str:
        sizes = ", ".join("?" if size is None else str(size) for size in self.shape)
        return self.dtype and f"{self.dtype}[{sizes}]"

    @property
    def total(self) -> int:
        """In bytes, with the copies of multi-buffering."""
        return self.size * max(len(self.offsets), 1)

    @property
    def end(self) -> int:
        return max(self.offsets, default=0) + self.size


def buffers_in(listing: Listing) -> dict[tuple[str, str], list[PlannedBuffer]]:
    """Buffers of static size by function and memory. Time is counted in lines.

    A buffer lives from the first to the last op that uses it or a view of it, and to
    the end of any loop that it enters from outside.
    """
    values = SsaValues(listing.lines)
    constants: dict[int, int] = {}
    made: dict[int, tuple[str, str, PlannedBuffer]] = {}
    views: dict[int, set[int]] = {}
    uses: dict[int, list[int]] = {}
    loops: list[tuple[int, int]] = []  # first line and indentation
    function = ""
    for number, line in enumerate(listing.lines):
        mentions = values.ids[values.starts[number] : values.starts[number + 1]]
        defined, op = values.definitions[number], op_name(line)
        indent = len(line) - len(line.lstrip())
        if loops and indent <= loops[-1][1] and not line.endswith("{"):
            start, _ = loops.pop()
            for lines in uses.values():
                if lines[0] < start <= lines[-1]:
                    lines.append(number)
        if op == "func.func" and (unit := unit_of(line)):
            function = unit.symbol
        elif defined and (constant := _CONSTANT.search(line)):
            constants[defined[0]] = int(constant[1])
        elif defined and (match := _ALLOCATION.search(line)):
            addresses = mentions[1 : 1 + (match[2] or "").count("%")]
            bits = math.prod(map(int, match[3].split("x")[:-1])) * int(match[4])
            buffer = PlannedBuffer(
                match[1],
                tuple(constants[value] for value in addresses if value in constants),
                -(-bits // 8),
                number,
                number,
                next(iter(listing.locations[number]), None),
            )
            made[defined[0]] = function, match[5], _typed(buffer, line)
            views[defined[0]] = {defined[0]}
        elif roots := {root for value in mentions for root in views.get(value, ())}:
            is_view = bool(defined) and op not in ("memref.load", "memref.dim")
            if is_view and op != "vector.transfer_read":
                views.update(dict.fromkeys(defined, roots))
            if op == "memref.view":  # of a buffer that was sized in bytes
                for root in roots - uses.keys():
                    made[root] = *made[root][:2], _typed(made[root][2], line)
            if not (is_view and (op or "").startswith("memref.")) and (
                op != "annotation.mark"
            ):
                for root in roots:
                    uses.setdefault(root, []).append(number)
        if op in _LOOPS:
            loops.append((number, indent))
    found: dict[tuple[str, str], list[PlannedBuffer]] = {}
    for value, (function, scope, buffer) in made.items():
        lines = uses.get(value, [buffer.first])
        placed = replace(buffer, first=lines[0], last=lines[-1])
        if value in uses:
            # Allocations are shared and hoisted, so their own locations say little.
            placed = replace(
                placed,
                writer=op_name(listing.lines[lines[0]]) or "",
                location=next(iter(listing.locations[lines[0]]), buffer.location),
            )
        found.setdefault((function, scope), []).append(placed)
    return found


def _typed(buffer: PlannedBuffer, line: str) -> PlannedBuffer:
    """With the type of the line's result."""
    sizes, dtype = (_MEMREF.findall(line) or [("", "")])[-1]
    shape = tuple(None if size == "?" else int(size) for size in sizes.split("x")[:-1])
    return replace(buffer, shape=shape, dtype=dtype)


def first_fit(buffers: list[PlannedBuffer]) -> list[PlannedBuffer]:
    """Give each buffer the lowest address that is free for all of its life."""
    placed: list[PlannedBuffer] = []
    for buffer in sorted(buffers, key=lambda buffer: buffer.first):
        offset = 0
        alive = (other for other in placed if other.last >= buffer.first)
        for other in sorted(alive, key=lambda other: other.offsets):
            if offset + buffer.size > other.offsets[0]:
                offset = max(offset, -(-other.end // _ALIGNMENT) * _ALIGNMENT)
        placed.append(replace(buffer, offsets=(offset,)))
    return placed
