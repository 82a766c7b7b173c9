"""Questions about a kernel's data flow that need no values."""

from collections.abc import Iterator
from typing import Any

from opscope.interpret import torch
from opscope.mlir import ir


def short_name(op: ir.Operation) -> str:
    """``add`` for ``torch.aten.add.Tensor``; other dialects' ops keep their names."""
    name = torch.plain_name(op)
    return name.split(".")[2] if name.startswith("torch.aten.") else name


def full_name(op: ir.Operation) -> str:
    """With the function of an op that takes one, as ``hfusion.elemwise_unary.tanh``."""
    function = getattr(op.attributes.get("fun"), "body", "")
    return f"{op.name}.{function}" if function else op.name


def family_of(op: ir.Operation) -> torch.Family | None:
    entry = torch.TABLE.get(torch.plain_name(op))
    return entry.family if entry else None


def producer(value: ir.Value) -> ir.Operation | None:
    return value.owner if isinstance(value.owner, ir.Operation) else None


def constant(value: ir.Value) -> Any:
    """The number that `value` always is, or None."""
    op = producer(value)
    found = op.attributes.get("value") if op else None
    return found if isinstance(found, int | float) else None


def elements(value: ir.Value) -> tuple[ir.Value, ...]:
    """The members of a list that is spelt out."""
    op = producer(value)
    return op.operands if op and op.name == "torch.prim.ListConstruct" else ()


def shape_of(value: ir.Value) -> tuple[int | None, ...]:
    """Empty for a scalar, and where the rank is unknown."""
    return (value.type.shape or ()) if isinstance(value.type, ir.ShapedType) else ()


def callee(module: ir.Module, op: ir.Operation) -> ir.Operation | None:
    """The function that `op` calls, if it has a body."""
    symbol = op.attributes.get("callee")
    found = isinstance(symbol, ir.SymbolRef) and module.functions.get(symbol.name)
    return found if found and found.regions[0].blocks else None


def reachable_functions(module: ir.Module, entry: ir.Operation) -> list[ir.Operation]:
    functions = [entry]
    for function in functions:
        for op in function.walk():
            if (called := callee(module, op)) and called not in functions:
                functions.append(called)
    return functions


def reachable_ops(module: ir.Module, entry: ir.Operation) -> Iterator[ir.Operation]:
    for function in reachable_functions(module, entry):
        yield from function.walk()


def inputs_behind(op: ir.Operation, entry: ir.Operation) -> list[int]:
    """The positions of the entry's arguments that `op` depends on, nearest first."""
    seen: dict[ir.Value, None] = {}
    ops = [op]
    for user in ops:
        for value in (value for inner in user.walk() for value in inner.operands):
            if value not in seen:
                seen[value] = None
                ops += filter(None, [producer(value)])
    return [value.index for value in seen if value.owner is entry.body]
