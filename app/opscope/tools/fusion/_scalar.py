"""The fused epilogue: what happens to one element of the matmul's result.

It is written from the real ops, not from the stand-ins that the rules work on.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

from opscope.mlir.ir import Value
from opscope.tools.fusion._access import element_of, shape_of
from opscope.tools.fusion._dataflow import owner
from opscope.tools.fusion._epilogue import Epilogue
from opscope.tools.fusion._index import (
    Index,
    compose,
    coordinate_names,
    identity,
    offset_formula,
)

Place = Literal["load", "register", "result", "store"]


@dataclass(frozen=True)
class Statement:
    """`value` names what it computes in the source, which is at `line`.

    The ``result`` stays in a register, and leaves with the matmul's own store.
    """

    place: Place
    target: str
    element: str
    expression: str
    value: str
    line: int | None

    def __str__(self) -> str:
        declared = f": {self.element}" * (self.place in ("load", "register"))
        return f"{self.target}{declared} = {self.expression}"


def scalar_epilogue(
    epilogue: Epilogue, offsets: Mapping[tuple[Value, Index], str]
) -> tuple[Statement, ...]:
    """`offsets` has a formula for each input and each index that it is read at."""
    shape = shape_of(epilogue.product)
    same, coordinates = identity(len(shape)), coordinate_names(len(shape))
    statements: dict[object, Statement] = {}

    def assign(place: Place, user: Value, name: str, code: str, element: str) -> str:
        if (code, element) not in statements:
            statements[code, element] = Statement(
                place, f"r{len(statements)}", element, code, name, _line(user)
            )
        return statements[code, element].target

    held = {(epilogue.product, same): "mm"}
    needed = _needed_indices(epilogue, same)
    for value, access in epilogue.values.items():
        for at in needed[value]:
            operands = [(read.value, compose(at, read.index)) for read in access.reads]
            for source, index in operands:
                if (source, index) not in held:
                    load = f"{source.name}[{offsets[source, index]}]"
                    held[source, index] = assign(
                        "load", value, source.name, load, element_of(source)
                    )
            registers = [held[operand] for operand in operands]
            emit = partial(assign, "register", value, value.name)
            here = compose(coordinates, at)
            body = access.body
            held[value, at] = body(registers, here, emit) if body else registers[0]

    full = offset_formula("", shape, same, len(shape))
    outputs = (
        Statement(
            "store" if number else "result",
            f"out{number}[{full}]" if number else "out0",
            element_of(value),
            held[value, same],
            value.name,
            _line(value),
        )
        for number, value in enumerate(epilogue.outputs)
    )
    return (*statements.values(), *outputs)


def _needed_indices(
    epilogue: Epilogue, same: Index
) -> Mapping[Value, dict[Index, None]]:
    """A value on the side may be needed at several coordinates, as v is in v + vᵀ."""
    needed: defaultdict[Value, dict[Index, None]] = defaultdict(dict)
    for output in epilogue.outputs:
        needed[output][same] = None
    for value, access in reversed(list(epilogue.values.items())):
        for at in needed[value]:
            for read in access.reads:
                needed[read.value][compose(at, read.index)] = None
    return needed


def _line(value: Value) -> int | None:
    return owner(value).location.line
