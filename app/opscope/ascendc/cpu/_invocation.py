"""The tensors and attributes of one call of an operator."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opscope.ascendc.cpu._attributes import packed
from opscope.ascendc.cpu._definition import Definition, Port
from opscope.case import GoldenOptions
from opscope.socs import DATA_TYPES, FORMATS
from opscope.tensors import (
    AUTO,
    DTYPES,
    Array,
    DType,
    Shape,
    format_shape,
    random_array,
)

_MAX_HOST_BYTES = 1 << 20  # of an input whose values tiling may read
BY_NUMBER = {DATA_TYPES[d.cann]: d for d in DTYPES if d.cann in DATA_TYPES}


@dataclass(frozen=True, eq=False)
class Operand:
    """One tensor. Those of a list are named x0, x1 and so on, as CANN names them."""

    name: str
    port: int
    dtype: DType
    shape: Shape
    values: Array | None = None  # the user's own
    file: str = ""

    @property
    def nbytes(self) -> int:
        return -(-math.prod(self.shape) * self.dtype.bits // 8)

    def data(self, options: GoldenOptions, position: int) -> Array:
        if self.values is not None:
            return self.values
        name = "".join(options.distributions[position : position + 1]) or AUTO
        if name == AUTO and self.dtype.kind in ("int", "uint"):
            name = "positive"  # which suits indices and counts
        seed, dtype = options.seed, self.dtype.numpy
        return random_array(
            self.shape, dtype, seed=seed, position=position, distribution=name
        )

    def __str__(self) -> str:
        return f"{self.name} {self.dtype}{format_shape(self.shape)}"

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "shape": list(self.shape), "dtype": self.dtype.name}


@dataclass(frozen=True, eq=False)
class Invocation:
    """`column` is of the OpDef's dtypes. `guessed` names inputs whose shape is ours."""

    definition: Definition
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    column: int = 0
    guessed: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        chosen = ", ".join(str(x) for x in self.inputs if x.name in self.guessed)
        return [f"Opscope chose {chosen} (--tensor)."] * bool(chosen)

    def overwrites(self, output: Operand) -> int | None:
        """An output with an input's name is that input's memory."""
        names = [x.name for x in self.inputs]
        return names.index(output.name) if output.name in names else None

    def format_of(self, port: Port) -> int:
        return in_column(port.formats, self.column, FORMATS["FORMAT_ND"])

    def dtype_of(self, port: Port) -> DType | None:
        """Also of a port with no tensor, for which the build still names one."""
        own = (x.dtype for x in self.operands_of(port))
        return next(own, BY_NUMBER.get(in_column(port.dtypes, self.column, -1)))

    def operands_of(self, port: Port) -> list[Operand]:
        is_input = any(port is each for each in self.definition.inputs)
        ports = self.definition.inputs if is_input else self.definition.outputs
        side = self.inputs if is_input else self.outputs
        return [x for x in side if x.port >= 0 and ports[x.port] is port]

    def request(self, options: GoldenOptions) -> list[Any]:
        """For the host runtime."""

        def tensor(operand: Operand, port: Port) -> tuple[Any, ...]:
            is_known = port.reads_values or operand.values is not None
            data = b""
            if (
                is_known
                and operand in self.inputs
                and operand.nbytes <= _MAX_HOST_BYTES
            ):
                data = operand.data(options, self.inputs.index(operand)).tobytes()
            dtype = DATA_TYPES[operand.dtype.cann]
            return dtype, self.format_of(port), list(operand.shape), data

        definition = self.definition
        sides = (
            [[tensor(x, port) for x in self.operands_of(port)] for port in ports]
            for ports in (definition.inputs, definition.outputs)
        )
        values = (
            packed(self.attributes[a.name], a.type) for a in definition.attributes
        )
        return [*sides, list(values)]


def in_column(numbers: Sequence[int], column: int, default: int) -> int:
    return numbers[min(column, len(numbers) - 1)] if numbers else default
