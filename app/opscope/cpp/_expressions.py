"""C integer constant expressions, compiled once and then evaluated many times."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

Lookup = Callable[[str], int]
Evaluate = Callable[[Lookup], int]

_MASK = (1 << 64) - 1
_MAX_TOKENS = 20_000
_TOKEN = re.compile(
    r"\d[\w']*|'(?:\\.|[^'\\])'|(?:::)?[A-Za-z_]\w*(?:::\w+)*|<<|>>|[<>=!]=|&&|\|\||\S"
)
_LITERAL = re.compile(r"(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?l{0,2}|l{1,2}u)")
_WORDS = {"and": "&&", "or": "||", "not": "!", "true": "1", "false": "0"}


class ExpressionError(ValueError):
    """The text is not an integer expression, or has no value."""


class _Node(NamedTuple):
    evaluate: Evaluate
    unsigned: bool = False


def _divide(left: int, right: int) -> int:
    if not right:
        raise ExpressionError("division by zero")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "|": (3, operator.or_),
    "^": (4, operator.xor),
    "&": (5, operator.and_),
    "==": (6, operator.eq),
    "!=": (6, operator.ne),
    "<": (7, operator.lt),
    ">": (7, operator.gt),
    "<=": (7, operator.le),
    ">=": (7, operator.ge),
    "<<": (8, lambda left, right: left << (right & 63)),
    ">>": (8, lambda left, right: left >> (right & 63)),
    "+": (9, operator.add),
    "-": (9, operator.sub),
    "*": (10, operator.mul),
    "/": (10, _divide),
    "%": (10, lambda left, right: left - right * _divide(left, right)),
}
_LOGICAL: dict[str, tuple[int, Callable[..., bool]]] = {"||": (1, any), "&&": (2, all)}
_UNARY: dict[str, Callable[[int], int]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
}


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
    test = _binary(tokens, 1)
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
    while tokens and (entry := _BINARY.get(tokens[-1]) or _LOGICAL.get(tokens[-1])):
        precedence, apply = entry
        if precedence < lowest:
            break
        symbol = tokens[-1]
        operands = [left]
        while _accept(tokens, symbol):
            operands.append(_binary(tokens, precedence + 1))
            if symbol in _BINARY:
                break
        if symbol in _BINARY:
            left = _arithmetic(symbol, *operands)
        else:
            left = _logical(apply, [node.evaluate for node in operands])
    return left


def _logical(apply: Callable[..., int], operands: list[Evaluate]) -> _Node:
    return _Node(lambda names: apply(operand(names) for operand in operands))


def _arithmetic(symbol: str, left: _Node, right: _Node) -> _Node:
    apply, first, second = _BINARY[symbol][1], left.evaluate, right.evaluate
    if left.unsigned or (right.unsigned and symbol not in ("<<", ">>")):
        return _Node(
            lambda names: apply(first(names) & _MASK, second(names) & _MASK) & _MASK,
            symbol not in _COMPARISONS,
        )

    def signed(names: Lookup) -> int:
        value = apply(first(names), second(names))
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
    if apply := _UNARY.get(token):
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
    match = _LITERAL.fullmatch(token.lower().replace("'", ""))
    if not match or len(token) > 80:
        raise ExpressionError(f"{token[:80]} is not an integer")
    digits, suffix = match.groups()
    value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    if value > _MASK:
        raise ExpressionError(f"{token} does not fit in 64 bits")
    return _Node(lambda _: value, "u" in suffix or value >> 63 > 0)
