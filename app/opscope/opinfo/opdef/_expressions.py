"""Evaluates the C++ expressions that occur in OpDef constructors."""

import abc
import operator
import re
from collections import ChainMap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tree_sitter import Node

from opscope import cpp
from opscope.base import Task
from opscope.opinfo.opdef._api import AiCoreConfig, Incomplete, is_ignored
from opscope.opinfo.opdef._values import (
    FUNCTIONS,
    METHODS,
    ApiObject,
    Enumerator,
    Map,
    Unknown,
    VectorIterator,
    copied,
    make_vector,
    operate,
)

Scope = ChainMap[str, Any]

_MAX_STEPS = 500_000
_ENUMERATOR = re.compile(
    r"(?:\w+::)*(?:(?:DT|FORMAT)_\w+|REQUIRED|OPTIONAL|DYNAMIC|VIRTUAL|IGNORE)"
    r"|(?:\w+::)*(?:FollowType|DependScope|ScalarType)::\w+"
)
_NUMBER_TYPE = re.compile(
    r"(?:unsigned|long|short|u?int\w*|size_t|float|double|bool)\b.*"
)
# What Python raises where the C++ does something that these values cannot.
MISMATCHES = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)


class TooLong(Exception):
    """The constructor seems not to end."""


class Evaluator(abc.ABC):
    """A node of type T is evaluated by the method ``_T``."""

    def __init__(self, source: cpp.SyntaxTree, path: Path, task: Task) -> None:
        self.types: dict[str, Node] = {}  # structs, and aliases of other types
        self.notes: dict[int, str] = {}
        self._source, self._path, self._task = source, path, task
        self._steps = 0

    def step(self, cost: int = 1) -> None:
        self._steps += cost
        self._task.check()
        if self._steps > _MAX_STEPS:
            raise TooLong

    def line(self, node: Node) -> int:
        """In the source: for a header's code, that of the #include."""
        path, line = self._source.place_of(node)
        return line if path == self._path else self._source.unit.files[path].line

    def note(self, node: Node, reason: str) -> None:
        self.notes.setdefault(self.line(node), reason)

    @abc.abstractmethod
    def lookup(self, name: str, scope: Scope) -> Any:
        """Raises `KeyError` if it is not declared."""

    @abc.abstractmethod
    def closure(self, node: Node, scope: Scope) -> Callable[..., Any]: ...

    @abc.abstractmethod
    def make_struct(self, struct: Node, args: list[Any]) -> dict[str, Any]: ...

    def evaluate(self, node: Node, scope: Scope) -> Any:
        self.step()
        try:
            value = getattr(self, f"_{node.type}")(node, scope)
        except MISMATCHES:
            raise cpp.Unevaluated(cpp.brief(node)) from None
        if isinstance(value, Unknown):
            raise cpp.Unevaluated(value.reason)
        return value

    def construct(
        self, kind: Node, args: list[Any], scope: Scope, *, braces: bool
    ) -> Any:
        """A value of type `kind`, from ``{args}`` or ``(args)``."""
        self.step()
        name = cpp.base_name(kind)
        if declared := self.types.get(name):
            if declared.child_by_field_name("body"):
                return self.make_struct(declared, args)
            return self.construct(declared, args, scope, braces=braces)
        if name == "OpAICoreConfig":
            is_copy = args and isinstance(args[0], AiCoreConfig)
            return copied(args[0]) if is_copy else AiCoreConfig(self.line(kind), *args)
        if name in ("vector", "array", "initializer_list", "list"):
            return self._container(kind, args if braces else make_vector(*args), scope)
        if name in ("map", "unordered_map"):
            return Map(sorted(args, key=Map.rank) if braces else copied(args[0]))
        if args and type(args[0]) is Enumerator:  # keeps its name through any cast
            return args[0] if len(args) == 1 else args
        if _NUMBER_TYPE.fullmatch(name):
            return (float if name in ("float", "double") else int)(*args)
        if name == "string":
            return "".join(args)
        return args[0] if len(args) == 1 else args

    def _container(self, kind: Node, items: list[Any], scope: Scope) -> list[Any]:
        while kind.type in ("qualified_identifier", "type_descriptor"):
            kind = kind.child_by_field_name("name") or cpp.child(kind, "type")
        arguments = kind.child_by_field_name("arguments")
        if arguments is None:
            return items
        element, *size = arguments.named_children
        is_flat = cpp.base_name(element) in ("DataType", "Format")
        if is_flat and items and type(items[0]) in (list, int):
            return make_vector(*items)  # braces, but not a list of enumerators
        if size and len(items) == 1 and type(items[0]) is list:
            items = items[0] if len(items[0]) == self._size(size[0], scope) else items
        items = [self.convert(element, item, scope) for item in items]
        if size and not items:
            return make_vector(self._size(size[0], scope))
        return items

    def _size(self, node: Node, scope: Scope) -> int:
        is_name = node.type == "type_descriptor"  # a parser cannot tell it from a type
        return int(
            self._identifier(node, scope) if is_name else self.evaluate(node, scope)
        )

    def convert(self, kind: Node, value: Any, scope: Scope) -> Any:
        """Give a braced list the structure of its declared type."""
        if type(value) is not list:
            return value
        kind = kind.child_by_field_name("type") or kind
        name = cpp.base_name(kind)
        if name in self.types or name in ("vector", "array", "map", "unordered_map"):
            return self.construct(kind, value, scope, braces=True)
        return value

    def assign(self, target: Node, value: Any, scope: Scope) -> None:
        if target.type == "subscript_expression":
            items, index = self._subscript(target, scope)
            items[index] = value
        elif target.type == "field_expression":
            owner = self.evaluate(cpp.child(target, "argument"), scope)
            if isinstance(owner, dict):
                owner[cpp.node_text(cpp.child(target, "field"))] = value
            else:
                self.assign(cpp.child(target, "field"), value, scope)
        elif target.type in ("identifier", "field_identifier"):
            name = cpp.node_text(target)
            names = next((m for m in scope.maps if name in m), scope.maps[-1])
            if type(names.get(name)) is type(value) is list:
                names[name][:] = value  # it may be a reference to another list
            else:
                names[name] = value
        else:
            raise cpp.Unevaluated(cpp.brief(target))

    def _number_literal(self, node: Node, scope: Scope) -> int | float:
        return cpp.number(cpp.node_text(node))

    def _string_literal(self, node: Node, scope: Scope) -> str:
        return re.sub(r"\\(.)", r"\1", cpp.node_text(node).partition('"')[2][:-1])

    def _concatenated_string(self, node: Node, scope: Scope) -> str:
        return "".join(self.evaluate(part, scope) for part in node.named_children)

    def _true(self, node: Node, scope: Scope) -> bool:
        return node.type == "true"

    _false = _true

    def _null(self, node: Node, scope: Scope) -> None:
        return None

    def _this(self, node: Node, scope: Scope) -> Any:
        return scope["this"]

    def _identifier(self, node: Node, scope: Scope) -> Any:
        name = cpp.base_name(node)
        if cpp.node_text(node).startswith("ge::") and _ENUMERATOR.fullmatch(name):
            return Enumerator(name)  # even where a variable has that name
        try:
            return self.lookup(name, scope)
        except KeyError:
            if _ENUMERATOR.fullmatch(cpp.node_text(node).lstrip(":")):
                return Enumerator(name)
            if name in cpp.LIMITS:
                return cpp.LIMITS[name]
            raise cpp.Unevaluated(f"{name} is not declared in any file found") from None

    _qualified_identifier = _field_identifier = _identifier

    def _initializer_list(self, node: Node, scope: Scope) -> list[Any]:
        items = [copied(self.evaluate(item, scope)) for item in node.named_children]
        self.step(sum(len(item) for item in items if type(item) is list))
        return items

    def _parenthesized_expression(self, node: Node, scope: Scope) -> Any:
        return [self.evaluate(part, scope) for part in node.named_children][-1]

    _comma_expression = _condition_clause = _parenthesized_expression

    def _cast_expression(self, node: Node, scope: Scope) -> Any:
        return self.evaluate(cpp.child(node, "value"), scope)

    def _pointer_expression(self, node: Node, scope: Scope) -> Any:
        value = self.evaluate(cpp.child(node, "argument"), scope)
        return value.items[value.index] if isinstance(value, VectorIterator) else value

    def _sizeof_expression(self, node: Node, scope: Scope) -> int:
        """In items, which is right for the idiom ``sizeof(a) / sizeof(a[0])``."""
        if node.parent is None or cpp.node_text(node.parent).count("sizeof") != 2:
            raise cpp.Unevaluated(cpp.brief(node))
        if node.prev_sibling:
            return 1
        return len(self.evaluate(cpp.child(node, "value"), scope))

    def _unary_expression(self, node: Node, scope: Scope) -> Any:
        function = cpp.UNARY[cpp.node_text(cpp.child(node, "operator"))]
        return function(self.evaluate(cpp.child(node, "argument"), scope))

    def _binary_expression(self, node: Node, scope: Scope) -> Any:
        sign = cpp.node_text(cpp.child(node, "operator"))
        left = self.evaluate(cpp.child(node, "left"), scope)
        if sign in ("&&", "||") and bool(left) == (sign == "||"):
            return bool(left)
        right = self.evaluate(cpp.child(node, "right"), scope)
        return bool(right) if sign in ("&&", "||") else operate(sign, left, right)

    def _conditional_expression(self, node: Node, scope: Scope) -> Any:
        holds = self.evaluate(cpp.child(node, "condition"), scope)
        return self.evaluate(
            cpp.child(node, "consequence" if holds else "alternative"), scope
        )

    def _assignment_expression(self, node: Node, scope: Scope) -> Any:
        target = cpp.child(node, "left")
        value = copied(self.evaluate(cpp.child(node, "right"), scope))
        if sign := cpp.node_text(cpp.child(node, "operator"))[:-1]:
            value = operate(sign, self.evaluate(target, scope), value)
        self.assign(target, value, scope)
        return value

    def _update_expression(self, node: Node, scope: Scope) -> Any:
        target, sign = cpp.child(node, "argument"), cpp.child(node, "operator")
        old = self.evaluate(target, scope)
        new = operate(cpp.node_text(sign)[0], old, 1)
        self.assign(target, new, scope)
        return new if sign.start_byte < target.start_byte else old

    def _subscript(self, node: Node, scope: Scope) -> tuple[Any, Any]:
        items = self.evaluate(cpp.child(node, "argument"), scope)
        index = self.evaluate(cpp.child(node, "indices").named_children[0], scope)
        return (items.slot(index), 1) if type(items) is Map else (items, index)

    def _subscript_expression(self, node: Node, scope: Scope) -> Any:
        items, index = self._subscript(node, scope)
        return items[index]

    def _field_expression(self, node: Node, scope: Scope) -> Any:
        owner = self.evaluate(cpp.child(node, "argument"), scope)
        field = cpp.child(node, "field")
        if isinstance(owner, VectorIterator):
            owner = owner.items[owner.index]
        if isinstance(owner, ApiObject):
            return self._identifier(field, scope)
        if isinstance(owner, list):
            return owner[("first", "second").index(cpp.node_text(field))]
        return owner[cpp.node_text(field)]

    def _lambda_expression(self, node: Node, scope: Scope) -> Any:
        return self.closure(node, scope)

    def _compound_literal_expression(self, node: Node, scope: Scope) -> Any:
        args = self.evaluate(cpp.child(node, "value"), scope)
        return self.construct(cpp.child(node, "type"), args, scope, braces=True)

    def _call_expression(self, node: Node, scope: Scope) -> Any:
        callee = cpp.child(node, "function")
        name = cpp.base_name(callee.child_by_field_name("field") or callee)
        if callee.type == "field_expression":
            owner = self.evaluate(cpp.child(callee, "argument"), scope)
            return self._call_method(owner, name, node, scope)
        if callee.type in ("lambda_expression", "parenthesized_expression"):
            return self.evaluate(callee, scope)(*self._arguments(node, scope))
        if (limit := cpp.numeric_limit(cpp.node_text(callee))) is not None:
            return limit
        if (
            name[:1].isupper()
            and hasattr(scope.get("this"), name)
            and name not in scope
        ):
            return self._call_method(scope["this"], name, node, scope)
        return self._function(callee, name, scope)(*self._arguments(node, scope))

    def _function(self, callee: Node, name: str, scope: Scope) -> Any:
        try:
            return self.lookup(name, scope)
        except KeyError:
            if name == "get":
                index = int(cpp.node_text(callee).partition("<")[2].strip("> "))
                return operator.itemgetter(index)
            if name in FUNCTIONS:
                return FUNCTIONS[name]
        built_in = name in ("vector", "OpAICoreConfig", "ScalarVar")
        if built_in or name in self.types or _NUMBER_TYPE.fullmatch(name):
            return lambda *args: self.construct(callee, list(args), scope, braces=False)
        raise cpp.Unevaluated(f"{name} is not defined in any file found")

    def _arguments(self, call: Node, scope: Scope) -> list[Any]:
        return [
            self.evaluate(a, scope) for a in cpp.child(call, "arguments").named_children
        ]

    def _call_method(self, owner: Any, name: str, call: Node, scope: Scope) -> Any:
        callee = cpp.child(call, "function")
        if isinstance(owner, dict):
            return owner[name](*self._arguments(call, scope))
        if not isinstance(owner, ApiObject):
            self.step(len(owner) // 100)
            return METHODS[name](owner, *self._arguments(call, scope))
        if owner is scope.get("this") and (name in scope or not hasattr(owner, name)):
            return self._function(callee, name, scope)(*self._arguments(call, scope))
        if is_ignored(owner, name):
            return owner
        place = callee.child_by_field_name("field") or callee
        if not (name[:1].isupper() and hasattr(owner, name)):
            self.note(place, f"{name}() is not a known method")
            return owner
        args = []
        for argument in cpp.child(call, "arguments").named_children:
            try:
                args.append(self.evaluate(argument, scope))
            except cpp.Unevaluated as error:
                self.note(place, f"an argument of {name}: {error}")
                args.append(Unknown(str(error)))
        owner.line = self.line(place)
        try:
            return getattr(owner, name)(*args)
        except Incomplete as error:
            self.note(place, f"an argument of {name}: {error}")
            return owner
