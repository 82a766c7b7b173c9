"""Scalar ops of a linalg body, spelled as expressions."""

from collections.abc import Sequence

from opscope.mlir.ir import Operation, SymbolRef
from opscope.tools.fusion._access import element_of
from opscope.tools.fusion._index import affine_text

_TEMPLATES = {
    "addf": "{} + {}",
    "addi": "{} + {}",
    "subf": "{} - {}",
    "subi": "{} - {}",
    "mulf": "{} * {}",
    "muli": "{} * {}",
    "divf": "{} / {}",
    "negf": "-{}",
    "andi": "{} & {}",
    "ori": "{} | {}",
    "xori": "{} ^ {}",
    "maximumf": "max({}, {})",
    "maxsi": "max({}, {})",
    "minimumf": "min({}, {})",
    "minsi": "min({}, {})",
    "select": "where({}, {}, {})",
    "absf": "abs({})",
    "absi": "abs({})",
    "powf": "pow({}, {})",
    "fpowi": "pow({}, {})",
}
_CASTS = ("extf", "truncf", "extsi", "trunci", "sitofp", "fptosi", "index_cast")

# In the order of the predicates' numbers. An unordered one is also true for a NaN.
_PREDICATES = {
    "cmpf": (
        "False",
        *(f"{{}} {relation} {{}}" for relation in ("==", ">", ">=", "<", "<=")),
        "{0} < {1} or {0} > {1}",
        "{0} == {0} and {1} == {1}",
        "not ({0} < {1} or {0} > {1})",
        *(f"not {{}} {relation} {{}}" for relation in ("<=", "<", ">=", ">")),
        "{} != {}",
        "{0} != {0} or {1} != {1}",
        "True",
    ),
    "cmpi": (
        *(f"{{}} {relation} {{}}" for relation in ("==", "!=", "<", "<=", ">", ">=")),
        *(f"unsigned({{}}) {r} unsigned({{}})" for r in ("<", "<=", ">", ">=")),
    ),
}


def spell_scalar_op(op: Operation, operands: Sequence[str]) -> str:
    """Infix where that says exactly the same; else a call under the op's own name."""
    name = op.name
    if op.dialect in ("arith", "math"):
        name = name.partition(".")[2]
    if name in _TEMPLATES:
        return _TEMPLATES[name].format(*operands)
    if name in _PREDICATES:
        return str(_PREDICATES[name][op.attributes["predicate"]].format(*operands))
    if name == "affine.apply":
        applied = op.attributes["map"]
        return affine_text(applied.results[0], operands, operands[applied.dims :])
    if name in _CASTS:
        name = element_of(op.result)
    if isinstance(callee := op.attributes.get("callee"), SymbolRef):
        name = callee.name
    return f"{name}({', '.join(operands)})"
