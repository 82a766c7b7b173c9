"""Collecting the ops that follow one matmul."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from opscope.base import UnsupportedError
from opscope.mlir.ir import Operation, Value
from opscope.tools.fusion._access import Matmul, Opaque, Pointwise, shape_of
from opscope.tools.fusion._dataflow import Dataflow, owner
from opscope.tools.fusion._index import compose, identity, shape_text

MAX_OPS = 500


@dataclass(frozen=True)
class Obstacle:
    """An op that reads `operands`, values of the epilogue, in some other way."""

    op: Operation
    operands: tuple[Value, ...]
    reason: str


@dataclass(frozen=True)
class Epilogue:
    """`values` are in program order, and include those computed from inputs alone.

    It ends at its `obstacles`, and at `next_matmuls`: each of those is a kernel of its
    own, so what it reads is an output.
    """

    product: Value
    values: Mapping[Value, Pointwise]
    outputs: tuple[Value, ...]
    obstacles: tuple[Obstacle, ...]
    next_matmuls: tuple[Operation, ...]

    @property
    def inputs(self) -> tuple[Value, ...]:
        read = (read.value for each in self.values.values() for read in each.reads)
        computed = {self.product, *self.values}
        return tuple(value for value in dict.fromkeys(read) if value not in computed)

    def fusible_part(self) -> "Epilogue":
        """Without the obstacles, which then read their operands from memory."""
        stored = (value for obstacle in self.obstacles for value in obstacle.operands)
        outputs = tuple(dict.fromkeys((*self.outputs, *stored)))
        return dataclasses.replace(self, outputs=outputs, obstacles=())


def collect_epilogue(result: Value, flow: Dataflow) -> Epilogue:
    matmul = flow.access(result)
    assert isinstance(matmul, Matmul)
    inside = {result: matmul.bias}  # computed from the product, at its own coordinate
    obstacles: dict[Operation, Obstacle] = {}
    next_matmuls: dict[Operation, None] = {}
    beyond: set[Value] = set()  # can be computed only once the epilogue has finished
    position, end = flow.position[result], _last_use(result, flow)
    while position < end:
        position += 1
        value = flow.values[position]
        sources, access, op = flow.sources[value], flow.access(value), owner(value)
        operands = tuple(source for source in sources if source in inside)
        if not beyond.isdisjoint(sources):
            beyond.add(value)
        elif not operands or not flow.is_live(value):
            continue
        elif isinstance(access, Matmul):
            next_matmuls[op] = None
            beyond.add(value)
        elif reason := _objection(value, access, operands):
            obstacles.setdefault(op, Obstacle(op, operands, reason))
            beyond.add(value)
        else:
            assert isinstance(access, Pointwise)
            inside[value] = access
            end = max(end, _last_use(value, flow))

    def is_needed_later(value: Value) -> bool:
        users = flow.users[value]
        return any(u not in inside and owner(u) not in obstacles for u in users)

    returned = (value for value in flow.leaving if value in inside)
    values = _with_side_producers(matmul.product, inside, flow)
    if len(values) > MAX_OPS:
        raise UnsupportedError(
            f"this matmul's epilogue has {len(values):,} ops, past the limit of "
            f"{MAX_OPS}",
            *owner(result).location,
        )
    return Epilogue(
        matmul.product,
        values,
        tuple(dict.fromkeys((*returned, *filter(is_needed_later, inside)))),
        tuple(obstacles.values()),
        tuple(next_matmuls),
    )


def _last_use(value: Value, flow: Dataflow) -> int:
    return max((flow.position[user] for user in flow.users[value]), default=0)


def _objection(value: Value, access: Pointwise | Opaque, own: tuple[Value, ...]) -> str:
    """Why `value` cannot be computed from the same element of `own`, if it cannot."""
    if isinstance(access, Opaque):
        return access.reason
    shape = shape_of(value)
    for read in access.reads:
        if read.value in own and read.index != identity(len(shape)):
            here = [f"d{axis}" for axis in range(len(shape))]
            return (
                f"element ({', '.join(here)}) of its {shape_text(shape)} result needs "
                f"element ({', '.join(compose(here, read.index))}) of "
                f"{read.value.name}, which is {shape_text(shape_of(read.value))}"
            )
    return ""


def _with_side_producers(
    product: Value, inside: Mapping[Value, Pointwise | None], flow: Dataflow
) -> dict[Value, Pointwise]:
    """Add the elementwise ops and broadcasts that feed them, before their users."""

    def side_access(value: Value) -> Pointwise | None:
        access = flow.access(value)
        if value is product or not isinstance(access, Pointwise):
            return None
        # Arithmetic on another matmul's result belongs to that one's epilogue.
        return None if access.body and value in flow.after_matmul else access

    values: dict[Value, Pointwise] = {}
    pending = [(value, access) for value, access in inside.items() if access][::-1]
    while pending:
        value, access = pending[-1]
        missing = [
            (read.value, found)
            for read in reversed(access.reads)
            if read.value not in values and (found := side_access(read.value))
        ]
        if missing:
            pending += missing
        else:
            values[value] = access
            pending.pop()
    return values
