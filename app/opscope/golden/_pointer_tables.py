"""Arguments that hold addresses, as those of a grouped matmul do."""

from typing import Any

import numpy as np

from opscope.mlir.ir import Operation, ShapedType, Value


def pointer_arguments(function: Operation) -> dict[int, np.dtype[Any]]:
    """By position, with the type of what they point at."""
    found: dict[int, np.dtype[Any]] = {}
    for op in function.walk():
        if op.name == "hivm.hir.pointer_cast":
            sources = _arguments_behind(op.operands[0], function)
            wide = [a for a in sources if a.type.dtype.itemsize == 8]
            # An address may have an offset added, which comes from a scalar.
            tables = [a for a in wide if isinstance(a.type, ShapedType)]
            found |= {a.index: op.result.type.dtype for a in (tables or wide)[:1]}
    return found


def _arguments_behind(address: Value, function: Operation) -> list[Value]:
    """Nearest first. A load's indices say where an address is, and are none."""
    values = [address]
    for value in values:
        op = value.owner
        if not isinstance(op, Operation):
            continue
        earlier = list(op.operands if op.dialect == "arith" else op.operands[:1])
        if op.name == "memref.alloc":
            copies = (c for c in function.walk() if c.name == "memref.copy")
            earlier = [c.operands[0] for c in copies if c.operands[1] is value]
        values += [v for v in earlier if v not in values]
    return [value for value in values if value in function.body.arguments]
