"""Running a kernel's entry on the arrays of a golden."""

from collections.abc import Callable, Sequence
from typing import Any

from opscope.base import Task, UnsupportedError
from opscope.golden._inputs import is_torch_scalar
from opscope.interpret import evaluate, torch
from opscope.mlir import ir
from opscope.tensors import Array


def output_types(entry: ir.Operation) -> list[ir.Type]:
    """A result that is None, such as attention weights not asked for, is left out."""
    found = [of for of in entry.attributes["function_type"].results if not _is_none(of)]
    for of in found:
        element = of.element if isinstance(of, ir.ShapedType) else of
        numeric = is_torch_scalar(of) or of.is_quantised
        if isinstance(element, ir.DialectType) and not numeric:
            raise UnsupportedError(
                f"a result is a {of}, but a golden holds only tensors of plain numbers",
                *entry.location,
            )
    return found


def output_names(entry: ir.Operation) -> tuple[str, ...]:
    returned = entry.regions[0].blocks[-1].operations[-1].operands
    return tuple(value.name for value in returned if not _is_none(value.type))


def _is_none(of: ir.Type) -> bool:
    return of.text == "!torch.none"


def run_entry(
    module: ir.Module,
    entry: ir.Operation,
    inputs: Sequence[Array],
    task: Task,
    *,
    float64: bool = False,
    observe: Callable[[ir.Operation, tuple[Any, ...]], None] | None = None,
) -> tuple[Array, ...]:
    """`inputs` stay as they are, even if the kernel writes to its arguments."""
    operands, mutates = [], torch.mutates(entry)
    for array, argument in zip(inputs, entry.body.arguments, strict=True):
        if is_torch_scalar(argument.type):
            operands.append(array.item())
        else:
            mutable = mutates or getattr(argument.type, "kind", "") == "torch.tensor"
            operands.append(array.copy() if mutable else array)
    name = entry.attributes["sym_name"]
    results = evaluate(
        module, name, operands, task=task, float64=float64, observe=observe
    )
    pairs = zip(results, entry.attributes["function_type"].results, strict=True)
    return tuple(y for y, of in pairs if not _is_none(of))
