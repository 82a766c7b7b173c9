"""The one table of ops, and helpers for reading their operands and attributes."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from opscope.base import UnsupportedError
from opscope.mlir.ir import Operation

# Called with the machine, the op and its operands. Several results form a tuple.
Step = Callable[..., Any]
# Called once for an op, before anything runs.
Builder = Callable[[Operation], Step]

BUILDERS: dict[str, Builder] = {}
DYNAMIC = -(2**63)


def builds(*names: str) -> Callable[[Builder], Builder]:
    """Register a function that studies an op and returns the step that runs it."""

    def add(builder: Builder) -> Builder:
        BUILDERS.update(dict.fromkeys(names, builder))
        return builder

    return add


def runs(*names: str) -> Callable[[Step], Step]:
    """Register a step that needs no preparation."""

    def add(step: Step) -> Step:
        builds(*names)(lambda op: step)
        return step

    return add


def ignore(*names: str) -> None:
    """Register ops that have no effect on any value."""
    runs(*names)(lambda *_: ())


def unsupported(op: Operation, form: str = "") -> UnsupportedError:
    what = f"{op.name} {form}".strip()
    return UnsupportedError(f"{what} is not supported", *op.location)


def groups(op: Operation, operands: Sequence[Any]) -> list[list[Any]]:
    """The operands' values, split as ``operandSegmentSizes`` says."""
    rest = iter(operands)
    return [list(islice(rest, size)) for size in op.attributes["operandSegmentSizes"]]


def mixed(
    static: Iterable[int | None],
    dynamic: Iterable[Any],
    read: Callable[[Any], int] = int,
) -> tuple[int, ...]:
    """A static list with its dynamic entries filled in."""
    rest = iter(dynamic)
    return tuple([read(next(rest)) if n in (None, DYNAMIC) else n or 0 for n in static])


def keyword(op: Operation, name: str, default: str = "") -> str:
    """The case of an enum attribute, such as ``rint`` of ``#hivm.round_mode<rint>``."""
    attribute = op.attributes.get(name)
    return default if attribute is None else str(attribute.body)


def results(values: Sequence[Any]) -> Any:
    """What a step returns for these results."""
    return values[0] if len(values) == 1 else tuple(values)
