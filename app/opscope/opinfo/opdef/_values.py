"""The values of the C++ interpreter, and the parts of ``std::`` that OpDefs use.

Numbers, booleans and text are Python's. An enumerator is its name, a map is a `Map`,
every other container is a list, and a struct is a dict.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from opscope.cpp import BINARY, Unevaluated
from opscope.socs import DATA_TYPES

MAX_ITEMS = 100_000


@dataclass(frozen=True)
class Unknown:
    """Stands for what could not be evaluated, so that the rest still can."""

    reason: str


class Enumerator(str):
    """Without its namespace: ``DT_FLOAT``, ``FORMAT_ND``, ``REQUIRED``."""


class Map(list[Any]):
    """Its [key, value] pairs, so that it iterates as a list does."""

    @staticmethod
    def rank(pair: list[Any]) -> tuple[int, Any]:
        """A std::map iterates in the order of its keys."""
        return DATA_TYPES.get(pair[0], 0) if type(pair[0]) is Enumerator else 0, pair[0]

    def index_of(self, key: Any) -> int:
        return next((i for i, pair in enumerate(self) if pair[0] == key), len(self))

    def slot(self, key: Any) -> Any:
        """The pair for `key`, added if need be."""
        if (index := self.index_of(key)) == len(self):
            self.append([key, []])
        return self[index]


class ApiObject:
    """An object of CANN's API. Its C++ methods are the capitalised ones."""

    line = 0  # of the call in progress


@dataclass(frozen=True)
class VectorIterator:
    """An iterator."""

    items: list[Any]
    index: int

    def __add__(self, steps: int) -> "VectorIterator":
        return replace(self, index=self.index + steps)

    def __sub__(self, other: "int | VectorIterator") -> "int | VectorIterator":
        return (
            self.index - other.index
            if isinstance(other, VectorIterator)
            else self + -other
        )


def copied(value: Any) -> Any:
    """C++ copies on assignment."""
    if isinstance(value, list):
        return type(value)(map(copied, value))
    if isinstance(value, dict):
        return {name: copied(item) for name, item in value.items()}
    return copy.deepcopy(value) if isinstance(value, ApiObject) else value


def sized(count: int) -> int:
    if not 0 <= count <= MAX_ITEMS:
        raise Unevaluated(f"a list of {count:,} items")
    return count


def operate(sign: str, left: Any, right: Any) -> Any:
    value = BINARY[sign](left, right)
    if isinstance(value, str | list):
        sized(len(value))
    elif type(value) is int and value.bit_length() > 64:
        raise OverflowError
    return value


def between(first: VectorIterator, last: VectorIterator) -> list[Any]:
    return first.items[first.index : last.index]


def make_vector(*args: Any) -> list[Any]:
    match args:
        case []:
            return []
        case [VectorIterator() as first, VectorIterator() as last]:
            return between(first, last)
        case [list(items)]:
            return items[:]
        case [int(count), value]:
            return [copied(value) for _ in range(sized(count))]
        case [int(count)]:
            return [Unknown("an item that was never set")] * sized(count)
    raise Unevaluated("this constructor of std::vector")


def _insert(items: list[Any], at: VectorIterator, *args: Any) -> None:
    new = (
        [args[0]]
        if len(args) == 1 and type(args[0]) is not list
        else make_vector(*args)
    )
    sized(len(items) + len(new))
    items[at.index : at.index] = new


def _assign(items: list[Any], *args: Any) -> None:
    items[:] = make_vector(*args)


def _resize(items: list[Any], count: int, *value: Any) -> None:
    items[:] = items[:count] + make_vector(max(count - len(items), 0), *value)


def _append(items: list[Any], *args: Any) -> None:
    items.append(copied(args[0]) if len(args) == 1 else list(args))


def _fill(first: VectorIterator, last: VectorIterator, value: Any) -> None:
    for index in range(first.index, last.index):
        first.items[index] = value


def _find(first: VectorIterator, last: VectorIterator, value: Any) -> VectorIterator:
    items = between(first, last)
    return first + items.index(value) if value in items else last


METHODS: dict[str, Callable[..., Any]] = {
    "size": len,
    "length": len,
    "empty": lambda items: not items,
    "begin": lambda items: VectorIterator(items, 0),
    "cbegin": lambda items: VectorIterator(items, 0),
    "end": lambda items: VectorIterator(items, len(items)),
    "cend": lambda items: VectorIterator(items, len(items)),
    "at": lambda items, key: (
        items[items.index_of(key)][1] if type(items) is Map else items[key]
    ),
    "find": lambda pairs, key: VectorIterator(pairs, pairs.index_of(key)),
    "count": lambda pairs, key: int(pairs.index_of(key) < len(pairs)),
    "front": lambda items: items[0],
    "back": lambda items: items[-1],
    "c_str": str,
    "data": lambda items: items,
    "reserve": lambda items, count: None,
    "clear": list.clear,
    "pop_back": list.pop,
    "push_back": _append,
    "emplace_back": _append,
    "insert": _insert,
    "assign": _assign,
    "resize": _resize,
    "fill": lambda items, value: _assign(items, len(items), value),
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: METHODS[name] for name in ("size", "begin", "end", "cbegin", "cend")},
    **dict.fromkeys(("move", "static_cast"), lambda v: v),
    **dict.fromkeys(("make_pair", "make_tuple"), lambda *values: list(values)),
    "string": str,
    "to_string": str,
    "min": min,
    "max": max,
    "strcmp": lambda a, b: (a > b) - (a < b),
    "fill": _fill,
    "fill_n": lambda first, count, value: _fill(first, first + count, value),
    "find": _find,
    "for_each": lambda first, last, function: list(map(function, between(first, last))),
}
