"""The verdict on each matmul of a module, and everything that led to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from opscope.base import InputError, Settings, Task, UnsupportedError
from opscope.mlir.ir import Operation, Value, parse
from opscope.tools.fusion._access import element_of, shape_of
from opscope.tools.fusion._dataflow import find_matmuls, owner
from opscope.tools.fusion._epilogue import Epilogue, collect_epilogue
from opscope.tools.fusion._graphs import epilogue_graph, with_markers
from opscope.tools.fusion._index import (
    Index,
    Shape,
    identity,
    offset_formula,
    size_names,
)
from opscope.tools.fusion._rewrite import Graph, RewriteStep, rewrite
from opscope.tools.fusion._rules import RULES
from opscope.tools.fusion._scalar import Statement, scalar_epilogue

CAVEAT = "This is the verdict of Opscope's access model, not of a compiler."

_PROPAGATE = RULES.tagged("normalize", "topology")
_DISCHARGE = RULES.tagged("discharge")


@dataclass(frozen=True)
class SourceOp:
    op: str
    result: str
    line: int | None

    def __str__(self) -> str:
        return f"{self.op} at line {self.line}" if self.line else self.op


@dataclass(frozen=True)
class Blocker:
    source: SourceOp
    reason: str

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"


@dataclass(frozen=True)
class InputAccess:
    """One load. An input that is read at two coordinates has two."""

    name: str
    shape: Shape
    element: str
    offset: str


@dataclass(frozen=True)
class FusionExplanation:
    """`inputs`, `fused` and `code` describe the fusible part: all, with no `blocker`.

    The graphs are the epilogue as imported, then with its markers, then as the `steps`
    left it; and last the fusible part with loads, reduced to its index programs.
    """

    function: str
    matmul: SourceOp
    shape: Shape
    element: str
    imported: Graph
    marked: Graph
    steps: tuple[RewriteStep, ...]
    remaining: Graph
    indexed: Graph
    blocker: Blocker | None
    fused: tuple[SourceOp, ...]
    inputs: tuple[InputAccess, ...]
    code: tuple[Statement, ...]
    assumptions: tuple[str, ...]
    next_matmuls: tuple[SourceOp, ...]

    @property
    def fusible(self) -> bool:
        return self.blocker is None

    @property
    def sizes(self) -> dict[str, int | None]:
        """What the names in the offset formulas stand for."""
        return dict(zip(size_names(len(self.shape)), self.shape, strict=True))


def explain_fusion(
    text: str, path: Path | None = None, *, settings: Settings, task: Task
) -> tuple[FusionExplanation, ...]:
    """One explanation per matmul, in the order of the text; at least one."""
    module = parse(text, path=path, settings=settings, task=task)
    matmuls = [
        (name, result, flow)
        for name, function in module.functions.items()
        for result, flow in find_matmuls(function)
    ]
    if not matmuls:
        raise InputError("holds no matmul of the torch or linalg dialect", path)
    matmuls.sort(key=lambda found: owner(found[1]).location.line or 0)
    explanations = []
    for done, (name, result, flow) in enumerate(matmuls):
        task.progress(done, len(matmuls), f"@{name}")
        epilogue = collect_epilogue(result, flow)
        try:
            explanations.append(_explain(name, epilogue, task))
        except UnsupportedError as error:
            raise UnsupportedError(error.message, *owner(result).location) from None
    return tuple(explanations)


def _explain(function: str, epilogue: Epilogue, task: Task) -> FusionExplanation:
    imported, _ = epilogue_graph(epilogue)
    marked = with_markers(imported)
    settled, propagation = rewrite(marked, _PROPAGATE, task=task)
    remaining, discharge = rewrite(settled, _DISCHARGE, task=task)

    part = epilogue.fusible_part()
    copy, leaves = epilogue_graph(part)
    indexed, _ = rewrite(with_markers(copy, loads=True), _PROPAGATE, task=task)
    shape = shape_of(epilogue.product)
    offsets = {
        (value, index): offset_formula(value.name, shape_of(value), index, len(shape))
        for value, index in index_programs(indexed, leaves, len(shape))
    }
    loads = (
        InputAccess(value.name, shape_of(value), element_of(value), offset)
        for (value, _), offset in offsets.items()
    )
    return FusionExplanation(
        function=function,
        matmul=_source(owner(epilogue.product)),
        shape=shape,
        element=element_of(epilogue.product),
        imported=imported,
        marked=marked,
        steps=propagation + discharge,
        remaining=remaining,
        indexed=indexed,
        blocker=_first_blocker(epilogue) if remaining else None,
        fused=tuple(dict.fromkeys(_source(owner(value)) for value in part.values)),
        inputs=tuple(dict.fromkeys(loads)),
        code=scalar_epilogue(part, offsets),
        assumptions=tuple(
            dict.fromkeys(a for load in offsets for a in _assumptions(*load, shape))
        ),
        next_matmuls=tuple(map(_source, epilogue.next_matmuls)),
    )


def index_programs(
    graph: Graph, leaves: Mapping[int, Value], rank: int
) -> list[tuple[Value, Index]]:
    """Read off the obligations that stopped at a load, in the order of the inputs."""
    nodes = {node.id: node for node in graph}
    found = set()
    for obligation in (node for node in graph if node.op == "up"):
        like, target = (nodes[operand] for operand in obligation.operands)
        if target.op == "load":
            index = identity(rank) if like.index is None else like.index
            found.add((target.operands[0], index))
    return [(leaves[leaf], index) for leaf, index in sorted(found)]


def _first_blocker(epilogue: Epilogue) -> Blocker:
    first = epilogue.obstacles[0]
    return Blocker(_source(first.op), first.reason)


def _source(op: Operation) -> SourceOp:
    return SourceOp(op.name, op.results[0].name, op.location.line)


def _assumptions(value: Value, index: Index, result: Shape) -> Iterator[str]:
    """A ``?`` is not known to equal any other size; torch would broadcast a 1."""
    coordinates = identity(len(result))
    for axis, size in enumerate(shape_of(value)):
        if index[axis] in coordinates:
            followed = coordinates.index(index[axis])
            if None in (size, result[followed]):
                name = size_names(len(result))[followed]
                yield f"axis {axis} of {value.name} has the size {name} at run time"
