"""What a sweep is asked: a Case with names in place of sizes, and their ranges."""

import ast
import functools
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import CodeType
from typing import NamedTuple

from opscope.base import InputError
from opscope.case import Case, command_of

DEFAULT_BUDGET = 40.0
MAX_NAMES = 16
MAX_SIZE = 1 << 40

_SPEC = re.compile(r"\s*(\w+)\s*\[([^\]]*)\]\s*(?:=(.*))?")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_BOUNDS = re.compile(r"(-?[0-9]{1,20})(?:\s*\.\.\s*(-?[0-9]{1,20}))?")
_ARITHMETIC = (
    *(ast.Expression, ast.BinOp, ast.UnaryOp, ast.Name, ast.Load, ast.Constant),
    *(ast.Add, ast.Sub, ast.USub, ast.Mult, ast.FloorDiv, ast.Mod),
)
_MAX_FORMULA = 200

Values = Mapping[str, int | str]


@dataclass(frozen=True)
class Sweep:
    """A range is ``LOW..HIGH`` or a list. No `runs` is as many as suit the `budget`."""

    case: Case
    ranges: Mapping[str, str] = field(default_factory=dict)
    budget: float = DEFAULT_BUDGET
    runs: int | None = None

    @property
    def named(self) -> dict[str, str]:
        """The tensors and attributes that name a range."""
        case = self.case
        given = {**case.golden_options.tensors, **case.operator_options.attributes}
        return {
            name: text
            for name, text in given.items()
            if self.ranges.keys() & names_in(text)
            and text != name
            and (name not in case.golden_options.tensors or Spec.of(text))
        }

    @property
    def command(self) -> str:
        words = [
            w for n, text in self.ranges.items() for w in ("--range", f"{n}={text}")
        ]
        words += ["--budget", f"{self.budget:g}"] * (self.budget != DEFAULT_BUDGET)
        words += ["--runs", str(self.runs)] * bool(self.runs)
        check = command_of(self.case).replace("check", "sweep", 1)
        return f"{check} {shlex.join(words)}".rstrip()


class Range(NamedTuple):
    name: str
    low: int
    high: int

    @property
    def least(self) -> int:
        """Its smallest value that leaves a tensor something to hold."""
        return min(max(self.low, 1), self.high) if self.low >= 0 else self.low


def parse_ranges(words: Iterable[str]) -> dict[str, str]:
    ranges: dict[str, str] = {}
    for word in words:
        name, _, text = (part.strip() for part in word.partition("="))
        if not (name.isidentifier() and text):
            raise InputError(f"{word!r} is not a range; write it as n=1..9000")
        if name in ranges:
            raise InputError(f"the range of {name} is given twice")
        range_of(name, text)
        ranges[name] = text
    return ranges


def range_of(name: str, text: str) -> Range | tuple[int | str, ...]:
    if bounds := _BOUNDS.fullmatch(text):
        low, high = int(bounds[1]), int(bounds[2] or bounds[1])
        if low > high:
            raise InputError(f"{name}={text} is empty; the lower end comes first")
        if max(-low, high) > MAX_SIZE:
            raise InputError(f"{name}={text} is past the limit of {MAX_SIZE:,}")
        return Range(name, low, high)
    items = [item.strip() for item in text.split(",")]
    if len(items) < 2 or not all(items) or ".." in text:
        raise InputError(
            f"{name}={text} is not a range; write it as {name}=1..9000, in whole "
            f"numbers, or as a list such as {name}=64,128"
        )
    return tuple(int(v) if _BOUNDS.fullmatch(v) else v for v in dict.fromkeys(items))


class Spec(NamedTuple):
    """A tensor to generate. Each size, and each of its values, may be a formula."""

    dtype: str
    dims: tuple[str, ...]
    values: str | None = None

    @classmethod
    def of(cls, text: str) -> "Spec | None":
        if not (found := _SPEC.fullmatch(text)):
            return None
        dims = found[2].replace("，", ",").strip().rstrip(",")
        if re.fullmatch(r"[\d\sx×*,]*", dims):  # as `check` takes a shape
            dims = ",".join(re.findall(r"\d+", dims)) if dims != "x" else dims
        parts = tuple(dim.strip() for dim in dims.split(",")) if dims else ()
        return cls(found[1], parts, found[3])

    def __str__(self) -> str:
        values = "" if self.values is None else f"={self.values}"
        return f"{self.dtype}[{','.join(self.dims)}]{values}"


def specs_of(case: Case) -> dict[str, Spec]:
    given = case.golden_options.tensors.items()
    return {name: spec for name, text in given if (spec := Spec.of(text))}


def names_in(text: str) -> list[str]:
    return _NAME.findall(text)


@functools.cache
def _compiled(formula: str) -> CodeType:
    try:
        tree = ast.parse(formula.strip() * (len(formula) < _MAX_FORMULA), mode="eval")
        nodes = list(ast.walk(tree))
        numbers = (n.value for n in nodes if isinstance(n, ast.Constant))
        if all(isinstance(node, _ARITHMETIC) for node in nodes) and all(
            type(number) is int for number in numbers
        ):
            return compile(tree, "size", "eval")
    except (SyntaxError, ValueError):
        pass
    raise InputError(
        f"{formula!r} is not a size; use names, whole numbers and + - * // %"
    )


def size_of(formula: str, values: Values) -> int:
    """-1, which no shape takes, if it divides by zero."""
    code = _compiled(formula)
    for name in (n for n in code.co_names if not isinstance(values.get(n), int)):
        raise InputError(f"{name} in {formula!r} has no range of whole numbers")
    try:
        return int(eval(code, {"__builtins__": {}}, values))
    except ZeroDivisionError:
        return -1


def filled(text: str, values: Values) -> str:
    """An attribute or a list of values, with the items that name a range worked out."""

    def item(found: re.Match[str]) -> str:
        if (name := found[0].strip()) in values:
            return str(values[name])
        has_names = values.keys() & names_in(name) and '"' not in name
        return str(size_of(name, values)) if has_names else found[0]

    return re.sub(r"[^,\[\]]+", item, text)
