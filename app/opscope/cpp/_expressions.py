"""C integer constant expressions, compiled once and then evaluated many times."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from opscope.cpp._numbers import BINARY, UNARY, ExpressionError, number

Lookup = Callable[[str], int]
Evaluate = Callable[[Lookup], int]

_MASK = (1 << 64) - 1
_MAX_TOKENS = 20_000
_TOKEN = re.compile(
    r"\d[\w']*|'(?:\\.|[^'\\])'|(?:::)?[A-Za-z_]\w*(?:::\w+)*|<<|>>|[<>=!]=|&&|\|\||\S"
)
_WORDS = {"and": "&&", "or": "||", "not": "!", "true": "1", "false": "0"}


class _Node(NamedTuple):
    evaluate: Evaluate
    unsigned: bool = False


_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_LEVELS = "||, &&, |, ^, &, == !=, < > <= >=, << >>, + -, * / %"
_PRECEDENCE = {
    sign: level
    for level, signs in enumerate(_LEVELS.split(","))
    for sign in signs.split()
}


@functools.lru_cache(maxsize=4096)
def compile_expression(text: str) -> Evaluate:
    """A function of `lookup`, which gives the value of each name that is reached."""
    tokens = [_WORDS.get(token, token) for token in _TOKEN.findall(text)]
    if len(tokens) > _MAX_TOKENS:
        raise ExpressionError("the expression is too long")
    tokens.reverse()
    try:
        root = _conditional(tokens).evaluate
    except RecursionError:
        raise ExpressionError("the expression is nested too deeply") from None
    if tokens:
        raise ExpressionError(f"unexpected {tokens[-1]!r}")

    def evaluate(lookup: Lookup) -> int:
        try:
            return int(root(lookup))
        except RecursionError:
            raise ExpressionError("the expression is nested too deeply") from None

    return evaluate


def no_names(name: str) -> int:
    raise ExpressionError(f"the value of {name} is not known")


def constant_value(text: str, lookup: Lookup = no_names) -> int | None:
    try:
        return compile_expression(text)(lookup)
    except ExpressionError:
        return None


def _accept(tokens: list[str], token: str) -> bool:
    return bool(tokens and tokens[-1] == token and tokens.pop())


def _expect(tokens: list[str], token: str) -> None:
    if not _accept(tokens, token):
        raise ExpressionError(f"{token!r} is missing")


def _conditional(tokens: list[str]) -> _Node:
    test = _binary(tokens, 0)
    if not _accept(tokens, "?"):
        return test
    then = _conditional(tokens)
    _expect(tokens, ":")
    otherwise = _conditional(tokens)
    return _Node(
        lambda names: (then if test.evaluate(names) else otherwise).evaluate(names),
        then.unsigned or otherwise.unsigned,
    )


def _binary(tokens: list[str], lowest: int) -> _Node:
    left = _operand(tokens)
    while tokens and (level := _PRECEDENCE.get(tokens[-1], -1)) >= lowest:
        symbol = tokens.pop()
        operands = [left, _binary(tokens, level + 1)]
        if symbol in BINARY:
            left = _arithmetic(symbol, *operands)
            continue
        while _accept(tokens, symbol):  # a long chain must not nest
            operands.append(_binary(tokens, level + 1))
        left = _logical(any if symbol == "||" else all, operands)
    return left


def _logical(apply: Callable[..., int], operands: list[_Node]) -> _Node:
    return _Node(lambda names: apply(node.evaluate(names) for node in operands))


def _arithmetic(symbol: str, left: _Node, right: _Node) -> _Node:
    apply, first, second = BINARY[symbol], left.evaluate, right.evaluate
    if left.unsigned or (right.unsigned and symbol not in ("<<", ">>")):
        return _Node(
            lambda names: apply(first(names) & _MASK, second(names) & _MASK) & _MASK,
            symbol not in _COMPARISONS,
        )

    def signed(names: Lookup) -> int:
        value: int = apply(first(names), second(names))
        # A name may stand for a key, which uses all 64 bits.
        return value if -_MASK <= value <= _MASK else value & _MASK

    return _Node(signed)


def _operand(tokens: list[str]) -> _Node:
    if not tokens:
        raise ExpressionError("an operand is missing")
    token = tokens.pop()
    if token == "(":
        inner = _conditional(tokens)
        _expect(tokens, ")")
        return inner
    if apply := UNARY.get(token):
        evaluate, unsigned = _operand(tokens)
        mask = _MASK if unsigned else -1
        return _Node(lambda n: apply(evaluate(n)) & mask, unsigned and token != "!")
    if token[0].isdigit():
        return _literal(token)
    if token[0] == "'" and len(token) > 2:
        return _Node(lambda _: ord(token[-2]))
    if token.lstrip(":").split("::")[0].isidentifier():
        return _Node(lambda names: names(token))
    raise ExpressionError(f"unexpected {token!r}")


def _literal(token: str) -> _Node:
    value = number(token)
    if not isinstance(value, int):
        raise ExpressionError(f"{token} is not an integer")
    return _Node(lambda _: value, "u" in token.lower() or value >> 63 > 0)
