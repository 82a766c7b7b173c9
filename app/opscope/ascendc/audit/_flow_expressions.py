"""The possible values of a tiling function's expressions, for one variant."""

import abc
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tree_sitter import Node

from opscope import cpp
from opscope.ascendc.audit._host_code import HostFunction
from opscope.ascendc.audit._possible import (
    HIDDEN,
    INPUT,
    Doubt,
    Marker,
    Origin,
    Possible,
    Variables,
    computed,
    either,
    only,
    truths,
    unknown_from,
)
from opscope.base import Task
from opscope.socs import DATA_TYPES

FAILED = 0xFFFFFFFF

_MAX_STEPS = 20_000
_CONSTANTS = {
    **{prefix + name: n for name, n in DATA_TYPES.items() for prefix in ("", "C_")},
    "GRAPH_SUCCESS": 0,
    "GRAPH_FAILED": FAILED,
    "GRAPH_PARAM_INVALID": FAILED,
}
_CONTEXT = re.compile(r"(?i)\w*(context|ctx)_?")
_MAX_TABLE = 4_000  # characters


class NotFollowed(Exception):
    """The function is too long, or jumps in a way that is not followed."""


class Tensor(NamedTuple):
    """The description of a port; `dtype` is None where the index says too little."""

    port: int
    dtype: int | None
    is_required: bool


class Instance(NamedTuple):
    kind: str
    has_context: bool


@dataclass
class Frame:
    function: HostFunction
    names: set[str] = field(default_factory=set)
    returns: list[tuple[Variables, Possible, Doubt]] = field(default_factory=list)
    failures: list[tuple[Variables, Possible, Doubt]] = field(default_factory=list)
    jumps: list[Variables] = field(default_factory=list)  # by break and continue


class Expressions(abc.ABC):
    """A node of type T is evaluated by the method ``_T``, and any other is hidden.

    There are no objects: a member goes by its name, or else by how it is spelled.
    """

    def __init__(self, entry: HostFunction, task: Task) -> None:
        self.frames = [Frame(entry)]
        self.variables: Variables = {}
        self.doubt = Doubt.NONE
        self._task, self._steps = task, 0
        self._ways: dict[str, set[str]] = {}  # in which each member has been written

    @abc.abstractmethod
    def _call_expression(self, node: Node) -> Possible: ...

    @abc.abstractmethod
    def fork(
        self, condition: Node, then: Callable[[], Any], otherwise: Callable[[], Any]
    ) -> tuple[list[Any], Doubt]:
        """What each arm that may be taken returns."""

    def evaluate(self, node: Node) -> Possible:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            self._task.check()
            raise NotFollowed
        method = getattr(self, "_" + node.type, None)
        return method(node) if method else HIDDEN

    def known(self, item: Any, node: Node) -> Possible:
        return {item: Origin(Doubt.NONE, (self.frames[-1].function, node))}

    def compute(
        self, function: Callable[..., Any], node: Node, *operands: Possible
    ) -> Possible:
        return computed(
            function, operands, (self.frames[-1].function, node), self.doubt
        )

    def slot(self, node: Node) -> object:
        """Where the value of an lvalue is kept; None if it is not."""
        if node.type in ("pointer_expression", "parenthesized_expression"):
            return self.slot(node.named_children[-1])
        if node.type == "field_expression":
            return cpp.node_text(cpp.child(node, "field"))
        if node.type != "identifier":
            return None
        name = cpp.node_text(node)
        return (len(self.frames), name) if name in self.frames[-1].names else name

    def assign(self, target: Node, value: Possible) -> None:
        while target.type == "subscript_expression":
            target, value = cpp.child(target, "argument"), HIDDEN
        if isinstance(slot := self.slot(target), str):
            self.set_member(_path(target), value)
        elif slot:
            self.variables[slot] = value

    def set_member(self, path: str, value: Possible) -> None:
        """One that is written in a single way can be read through any alias."""
        root, name = path.partition(".")[0], path.rpartition(".")[2]
        ways = self._ways.setdefault(name, set())
        for other in ways:
            if other.partition(".")[0] != root:  # it may be the same object
                self.variables[other] = HIDDEN
        ways.add(path)
        self.variables[path] = value
        self.variables[name] = value if len(ways) == 1 else HIDDEN

    def member(self, path: str) -> Possible | None:
        root, name = path.partition(".")[0], path.rpartition(".")[2]
        ways = self._ways.get(name, ())
        is_apart = any(w != path and w.partition(".")[0] == root for w in ways)
        if len(ways) > 1 or is_apart:
            return self.variables.get(path, HIDDEN)
        return self.variables.get(name)

    def _number_literal(self, node: Node) -> Possible:
        number = cpp.constant_value(cpp.node_text(node))
        return INPUT if number is None else self.known(number, node)

    def _true(self, node: Node) -> Possible:
        return self.known(int(node.type == "true"), node)

    _false = _null = _true

    def _sizeof_expression(self, node: Node) -> Possible:
        size = self.frames[-1].function.code.value(cpp.node_text(node), {}, None)
        return INPUT if size is None else self.known(size, node)

    def _identifier(self, node: Node) -> Possible:
        slot = self.slot(node)
        is_member = isinstance(slot, str)
        if (
            found := self.member(f"this.{slot}")
            if is_member
            else self.variables.get(slot)
        ):
            return found
        name, function = cpp.node_text(node), self.frames[-1].function
        if _CONTEXT.fullmatch(name):
            return self.known(Marker.CONTEXT, node)
        item = _constant(function.code, name, function.definition)
        return HIDDEN if item is None else self.known(item, node)

    _qualified_identifier = _identifier

    def _field_expression(self, node: Node) -> Possible:
        name = cpp.node_text(cpp.child(node, "field"))
        if name in ("first", "second"):
            pair = self.evaluate(cpp.child(node, "argument"))
            return self.compute(lambda p: _listed(p)[name == "second"], node, pair)
        if _CONTEXT.fullmatch(name):
            return self.known(Marker.CONTEXT, node)
        return HIDDEN if "[" in (path := _path(node)) else self.member(path) or HIDDEN

    def _subscript_expression(self, node: Node) -> Possible:
        table = self.evaluate(cpp.child(node, "argument"))
        index = self.evaluate(cpp.child(node, "indices").named_children[0])
        return self.compute(item_at, node, table, index)

    def _initializer_list(self, node: Node) -> Possible:
        items = [self.evaluate(item) for item in node.named_children]
        if len(items) == 1 and not isinstance(only(items[0]), tuple):
            return items[0]
        listed = tuple(map(only, items))
        return self.known(listed, node) if listed and None not in listed else HIDDEN

    def _parenthesized_expression(self, node: Node) -> Possible:
        return [self.evaluate(part) for part in node.named_children][-1]

    _comma_expression = _condition_clause = _parenthesized_expression

    def _cast_expression(self, node: Node) -> Possible:
        return self.evaluate(node.named_children[-1])

    _pointer_expression = _cast_expression

    def _unary_expression(self, node: Node) -> Possible:
        sign = cpp.node_text(cpp.child(node, "operator"))
        operand = self.evaluate(cpp.child(node, "argument"))
        if sign not in cpp.UNARY:
            return HIDDEN
        return self.compute(lambda item: cpp.UNARY[sign](item + 0), node, operand)

    def _binary_expression(self, node: Node) -> Possible:
        left, operator, right = node.children
        sign, first = cpp.node_text(operator), self.evaluate(left)
        if sign in cpp.BINARY:
            second = self.evaluate(right)
            if first is HIDDEN or second is HIDDEN:
                return HIDDEN
            if first is INPUT or second is INPUT:
                return unknown_from((first, second))
            return self.compute(functools.partial(_operate, sign), node, first, second)
        decisive = sign in ("||", "or")
        if truths(first)[0] == {decisive}:
            return self.known(int(decisive), node)
        second = self.evaluate(right)
        if truths(second)[0] == {decisive}:
            return self.known(int(decisive), node)
        if undecided := [v for v in (first, second) if len(truths(v)[0]) > 1]:
            return unknown_from(undecided) if len(first) == len(second) == 1 else HIDDEN
        return self.known(int(not decisive), node)

    def _conditional_expression(self, node: Node) -> Possible:
        condition, then, otherwise = node.named_children
        values, doubt = self.fork(
            condition, lambda: self.evaluate(then), lambda: self.evaluate(otherwise)
        )
        return either(values, doubt)

    def _assignment_expression(self, node: Node) -> Possible:
        target, operator, source = node.children
        value = self.evaluate(source)
        if sign := cpp.node_text(operator)[:-1]:
            apply = functools.partial(_operate, sign)
            value = self.compute(apply, node, self.evaluate(target), value)
        self.assign(target, value)
        return value

    def _update_expression(self, node: Node) -> Possible:
        target = cpp.child(node, "argument")
        step = 1 if "++" in cpp.node_text(node) else -1
        self.assign(target, self.compute(step.__radd__, node, self.evaluate(target)))
        return HIDDEN

    def _lambda_expression(self, node: Node) -> Possible:
        if "SetTilingKey" in cpp.node_text(node):
            raise NotFollowed
        self.forget_assigned(node)
        return HIDDEN

    def forget_assigned(self, node: Node) -> None:
        """For code that runs any number of times."""
        for part in cpp.descendants(node):
            if part.type in ("assignment_expression", "update_expression"):
                target = part.named_children[0]
                self.assign(target, HIDDEN)


def _path(node: Node) -> str:
    """``(*a)->b`` is ``a.b``, and a bare ``b`` is ``this.b``."""
    path = re.sub(r"[\s()*&]", "", cpp.node_text(node).replace("->", "."))
    return path if "." in path else f"this.{path}"


def _operate(sign: str, left: Any, right: Any) -> int:
    if isinstance(left, int) and isinstance(right, int):
        return int(cpp.BINARY[sign](left, right))
    is_there = (
        left is Marker.CONTEXT or (isinstance(left, Tensor) and left.is_required)
    ) and right == 0
    is_found = right is Marker.END and (left is Marker.END or type(left) is tuple)
    if sign in ("==", "!=") and (is_there or is_found):
        return int((left is right) == (sign == "=="))
    raise TypeError


def _listed(item: Any) -> tuple[Any, ...]:
    if type(item) is not tuple:
        raise TypeError
    return item


def find_item(table: Any, key: Any) -> Any:
    """In a map its pair, and in a set the key itself; else the end."""
    keys = [row[0] if type(row) is tuple else row for row in _listed(table)]
    if not all(isinstance(each, int) for each in (key, *keys)):
        raise TypeError
    return table[keys.index(key)] if key in keys else Marker.END


def item_at(table: Any, key: Any) -> Any:
    if type(_listed(table)[0]) is tuple:
        return _listed(find_item(table, key))[1]
    return table[key]


@functools.lru_cache(maxsize=512)
def _constant(code: cpp.Code, name: str, within: cpp.Definition) -> Any:
    """A number, or the nested tuples of a table that nothing else writes to."""

    def number(text: str) -> int | None:
        value = _CONSTANTS.get(text.strip().rpartition(":")[2])
        return code.value(text, {}, within) if value is None else value

    def item(node: Node) -> Any:
        if node.type == "initializer_list":
            return tuple(map(item, node.named_children))
        return Marker.HIDDEN if (n := number(cpp.node_text(node))) is None else n

    if (value := number(name)) is not None or not name.isidentifier():
        return value
    tables = list(
        re.finditer(rf"{name}(?<!\w{name})\s*(?:\[\w*\]\s*)?=?\s*\{{", code.text)
    )
    if len(tables) != 1 or code.around(start := tables[0].end() - 1):
        return None
    text = code.text[start : cpp.closing(code.text, start)]
    is_changed = re.search(
        rf"{name}(?:\[[^;]*\]\s*=[^=]|\.(?:insert|emplace))", code.text[start:]
    )
    if is_changed or len(text) > _MAX_TABLE:
        return None
    nodes = cpp.descendants(cpp.parse(f"T t = {text};"))
    return next((item(n) or None for n in nodes if n.type == "initializer_list"), None)
