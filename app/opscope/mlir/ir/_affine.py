"""Affine maps and sets, including the semi-affine ones that tiling produces."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import add, floordiv, mod, mul
from typing import Any, NamedTuple

from opscope.mlir.ir._scanner import Scanner

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": add,
    "*": mul,
    "floordiv": floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": mod,
}
_SUM = re.compile(r"[+-]")
_PRODUCT = re.compile(r"\*|floordiv|ceildiv|mod")
_LEAF = re.compile(r"([ds]?)(\d+)")
_LEAF_KINDS = {"d": "dim", "s": "symbol", "": "constant"}
_RELATION = re.compile(r"[>=]= 0")


class AffineExpr(NamedTuple):
    """An operator and its operands, or a dim, symbol or constant and its number."""

    kind: str
    left: Any
    right: Any = None


def _evaluate(expr: AffineExpr, operands: Sequence[Any], dims: int) -> Any:
    kind, left, right = expr
    if right is not None:
        return _OPERATORS[kind](
            _evaluate(left, operands, dims), _evaluate(right, operands, dims)
        )
    if kind == "constant":
        return left
    return operands[left if kind == "dim" else dims + left]


@dataclass(frozen=True)
class AffineMap:
    dims: int
    symbols: int
    results: tuple[AffineExpr, ...]

    def evaluate(self, operands: Sequence[Any]) -> tuple[Any, ...]:
        """`operands` are the dims, then the symbols: integers, or arrays of them."""
        return tuple([_evaluate(e, operands, self.dims) for e in self.results])

    @property
    def positions(self) -> tuple[int | None, ...]:
        """For each result, its dim if it is nothing more than a dim."""
        return tuple(e.left if e.kind == "dim" else None for e in self.results)


@dataclass(frozen=True)
class AffineSet:
    """The points where every expression of `zero` is 0 and of `positive` is >= 0."""

    dims: int
    symbols: int
    zero: tuple[AffineExpr, ...]
    positive: tuple[AffineExpr, ...]

    def contains(self, operands: Sequence[int]) -> bool:
        return all(_evaluate(e, operands, self.dims) == 0 for e in self.zero) and all(
            _evaluate(e, operands, self.dims) >= 0 for e in self.positive
        )


def read_map(scanner: Scanner) -> AffineMap:
    dims, symbols = _variables(scanner)
    scanner.expect("->")
    scanner.expect("(")
    return AffineMap(dims, symbols, scanner.items(lambda: _sum(scanner), ")"))


def read_set(scanner: Scanner) -> AffineSet:
    dims, symbols = _variables(scanner)
    scanner.expect(":")
    scanner.expect("(")
    constraints = scanner.items(
        lambda: (_sum(scanner), scanner.take(_RELATION, "a constraint")), ")"
    )
    zero = tuple(e for e, relation in constraints if relation == "== 0")
    positive = tuple(e for e, relation in constraints if relation == ">= 0")
    return AffineSet(dims, symbols, zero, positive)


def _variables(scanner: Scanner) -> tuple[int, int]:
    scanner.expect("(")
    dims = scanner.items(scanner.name, ")")
    symbols = scanner.items(scanner.name, "]") if scanner.accept("[") else ()
    return len(dims), len(symbols)


def _sum(scanner: Scanner) -> AffineExpr:
    expr = _product(scanner)
    while sign := scanner.match(_SUM):
        term = _product(scanner)
        expr = AffineExpr("+", expr, term if sign[0] == "+" else _negated(term))
    return expr


def _product(scanner: Scanner) -> AffineExpr:
    expr = _factor(scanner)
    while operator := scanner.match(_PRODUCT):
        expr = AffineExpr(operator[0], expr, _factor(scanner))
    return expr


def _factor(scanner: Scanner) -> AffineExpr:
    if scanner.accept("-"):
        return _negated(_factor(scanner))
    if scanner.accept("("):
        expr = _sum(scanner)
        scanner.expect(")")
        return expr
    if leaf := scanner.match(_LEAF):
        return AffineExpr(_LEAF_KINDS[leaf[1]], int(leaf[2]))
    raise scanner.expected("an affine expression")


def _negated(expr: AffineExpr) -> AffineExpr:
    if expr.kind == "constant":
        return AffineExpr("constant", -expr.left)
    return AffineExpr("*", expr, AffineExpr("constant", -1))
