"""Runs the statements, declarations and functions around an OpDef's calls."""

import contextlib
from collections import ChainMap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tree_sitter import Node

from opscope.base import Task
from opscope.cpp import (
    SyntaxTree,
    Unevaluated,
    base_name,
    brief,
    child,
    declared_name,
    descendants,
    node_text,
    parameters,
)
from opscope.opinfo.opdef._expressions import MISMATCHES, Evaluator, Scope, TooLong
from opscope.opinfo.opdef._values import Unknown, copied, make_vector

_MAX_DEPTH = 30
_WRAPPERS = (
    "namespace_definition",
    "declaration_list",
    "linkage_specification",
    "template_declaration",
    "ERROR",
)


class _Jump(Exception):
    def __init__(self, kind: str, value: Any = None) -> None:
        self.kind, self.value = kind, value


class OpDefInterpreter(Evaluator):
    """A statement of type T is run by the method ``_run_T``.

    Globals and members are evaluated on first use, so the tiling code that shares a
    file with an OpDef is never looked at.
    """

    def __init__(self, source: SyntaxTree, path: Path, task: Task) -> None:
        super().__init__(source, path, task)
        self.globals: Scope = ChainMap()
        self._depth = 0
        self._declare(source.root, self.globals)

    def lookup(self, name: str, scope: Scope) -> Any:
        value = scope[name]
        if isinstance(value, tuple):  # a declaration that has not run yet
            declaration, home = value
            home[name] = Unknown(f"{name} is defined by itself")
            self._run_declaration(declaration, home)
            return home[name]
        return value

    def closure(self, node: Node, scope: Scope) -> Callable[..., Any]:
        return lambda *args: self._call(node, args, scope)

    def make_struct(self, struct: Node, args: list[Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        scope = self.globals.new_child(fields)
        members = child(struct, "body").named_children
        self._declare(child(struct, "body"), scope)
        constructor = fields.pop(base_name(child(struct, "name")), None)
        given = iter(() if constructor else args)
        for member in members:
            if member.type == "field_declaration":
                for name in map(
                    declared_name, member.children_by_field_name("declarator")
                ):
                    value = next(given, self.lookup(name, scope))
                    fields[name] = self.convert(child(member, "type"), value, scope)
        if constructor:
            constructor(*args)
        return fields

    def run_constructor(self, classes: list[Node], this: Any) -> None:
        """`classes` is the op's class after those that it derives from."""
        scope = self.globals.new_child({"this": this})
        names = [base_name(child(node, "name")) for node in classes]
        for node in classes:
            self._declare(child(node, "body"), scope)
        for name, overloads in self.globals.items():
            owner, _, method = name.rpartition("::")
            if owner in names:
                scope[method] = _Overloads(self, scope, overloads.nodes)
        if isinstance(constructor := scope.get(names[-1]), _Overloads):
            constructor(names[-1])

    def _declare(self, parent: Node, scope: Scope) -> None:
        for node in parent.named_children:
            if node.type in _WRAPPERS:
                self._declare(node, scope)
            elif node.type == "function_definition":
                name = declared_name(node)
                written = "".join(
                    node_text(child(node, "declarator")).partition("(")[0].split()
                )
                name = "::".join(written.lstrip("&*").split("::")[-2:]) or name
                if not isinstance(scope.maps[0].get(name), _Overloads):
                    scope[name] = _Overloads(self, scope, [])
                scope[name].nodes.append(node)
            elif node.type in ("declaration", "field_declaration"):
                self._declare_type(node.child_by_field_name("type") or node, scope)
                for declarator in node.children_by_field_name("declarator"):
                    name = declared_name(declarator)
                    if not isinstance(scope.maps[0].get(name), _Overloads):
                        scope[name] = node, scope
            else:
                self._declare_type(node, scope)

    def _declare_type(self, node: Node, scope: Scope) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if node.type in ("struct_specifier", "class_specifier") and name and body:
            self.types[base_name(name)] = node
        elif node.type == "alias_declaration" and name:
            self.types[node_text(name)] = child(child(node, "type"), "type")
        elif node.type == "type_definition":
            self.types[declared_name(node)] = child(node, "type")
        elif node.type == "enum_specifier" and body:
            number: Any = 0
            with contextlib.suppress(Unevaluated, TypeError):
                for item in body.named_children:
                    if value := item.child_by_field_name("value"):
                        number = self.evaluate(value, scope)
                    scope[node_text(child(item, "name"))] = number
                    number += 1

    def _call(self, function: Node, args: tuple[Any, ...], scope: Scope) -> Any:
        if self._depth >= _MAX_DEPTH:
            raise TooLong
        scope = scope.new_child()
        for index, parameter in enumerate(parameters(function)):
            if index < len(args):
                value = args[index]
            else:
                value = self.evaluate(child(parameter, "default_value"), scope)
            if declarator := parameter.child_by_field_name("declarator"):
                shaped = self.convert(child(parameter, "type"), value, scope)
                value = value if shaped == value else shaped  # it may be a reference
                self._bind(declarator, value, scope)
        self._depth += 1
        try:
            self._initialize_members(function, scope)
            self._run(child(function, "body"), scope)
        except _Jump as jump:
            kind = function.child_by_field_name("type")
            return self.convert(kind, jump.value, scope) if kind else jump.value
        finally:
            self._depth -= 1
        return None

    def _initialize_members(self, constructor: Node, scope: Scope) -> None:
        lists = (n for n in constructor.children if n.type == "field_initializer_list")
        for initializer in (part for node in lists for part in node.named_children):
            name, arguments = (
                node_text(initializer.children[0]),
                initializer.children[-1],
            )
            if name == "OpDef":
                continue
            args = [self.evaluate(arg, scope) for arg in arguments.named_children]
            if isinstance(base := scope.parents.get(name), _Overloads):
                base(*args)
            else:
                is_copy = len(args) == 1 and arguments.type == "argument_list"
                scope.parents[name] = copied(args[0]) if is_copy else args

    def _bind(self, declarator: Node, value: Any, scope: Scope) -> None:
        if declarator.type not in ("reference_declarator", "pointer_declarator"):
            value = copied(value)
            self.step(len(value) // 10 if type(value) is list else 0)
        names = [
            n
            for n in descendants(declarator)
            if n.type == "structured_binding_declarator"
        ]
        if not names:
            scope[declared_name(declarator)] = value
            return
        parts = value.values() if isinstance(value, dict) else value
        scope.update(zip(map(node_text, names[0].named_children), parts, strict=False))

    def _run(self, node: Node, scope: Scope) -> None:
        """What cannot be evaluated is noted, and spoils only what it mentions."""
        self.step()
        try:
            if run := getattr(self, f"_run_{node.type}", None):
                run(node, scope)
            elif node.type.endswith("_statement") or node.type == "ERROR":
                raise Unevaluated(brief(node))
            else:
                self._declare_type(node, scope)
        except (Unevaluated, *MISMATCHES) as error:
            reason = str(error) if isinstance(error, Unevaluated) else brief(node)
            self.note(node, reason)
            self._spoil(node, reason, scope)

    def _spoil(self, node: Node, reason: str, scope: Scope) -> None:
        returns = False
        for part in descendants(node):
            returns |= part.type == "return_statement"
            if (
                part.type == "identifier"
                and type(value := scope.get(node_text(part))) is list
            ):
                value.append(Unknown(reason))
            elif part.type == "assignment_expression":
                with contextlib.suppress(Unevaluated, *MISMATCHES):
                    self.assign(child(part, "left"), Unknown(reason), scope)
        if returns:
            raise _Jump("return", Unknown(reason))

    def _run_compound_statement(self, node: Node, scope: Scope) -> None:
        scope = scope.new_child()
        for statement in node.named_children:
            self._run(statement, scope)

    _run_else_clause = _run_compound_statement

    def _run_expression_statement(self, node: Node, scope: Scope) -> None:
        if node.has_error:
            raise Unevaluated(f"a syntax error in {brief(node)}")
        for expression in node.named_children:
            self.evaluate(expression, scope)

    def _run_declaration(self, node: Node, scope: Scope) -> None:
        kind = child(node, "type")
        self._declare_type(kind, scope)
        for declarator in node.children_by_field_name("declarator"):
            initial = node.child_by_field_name("default_value")
            if declarator.type == "init_declarator":
                initial, declarator = (
                    child(declarator, "value"),
                    child(declarator, "declarator"),
                )
            try:
                self._bind(
                    declarator, self._initial(kind, declarator, initial, scope), scope
                )
            except (Unevaluated, *MISMATCHES) as error:
                reason = str(error) if isinstance(error, Unevaluated) else brief(node)
                scope[declared_name(declarator)] = Unknown(reason)

    def _initial(
        self, kind: Node, declarator: Node, initial: Node | None, scope: Scope
    ) -> Any:
        if declarator.type == "function_declarator":
            # `vector<T> a(n, v)` parses as a function when n and v are plain names.
            args = [self._identifier(p, scope) for p in parameters(declarator)]
            return self.construct(kind, args, scope, braces=False)
        array = next(
            (n for n in descendants(declarator) if n.type == "array_declarator"), None
        )
        if initial is None:
            if array:
                return make_vector(self.evaluate(child(array, "size"), scope))
            return self.construct(kind, [], scope, braces=True)
        if initial.type == "argument_list":
            args = [
                self.evaluate(argument, scope) for argument in initial.named_children
            ]
            return self.construct(kind, args, scope, braces=False)
        value = self.evaluate(initial, scope)
        if array and type(value) is list:
            return [self.convert(kind, item, scope) for item in value]
        if initial.type == "initializer_list" and node_text(kind) != "auto":
            return self.construct(kind, value, scope, braces=True)
        return float(value) if node_text(kind) in ("float", "double") else value

    def _run_if_statement(self, node: Node, scope: Scope) -> None:
        holds = self.evaluate(child(node, "condition"), scope)
        if branch := node.child_by_field_name(
            "consequence" if holds else "alternative"
        ):
            self._run(branch, scope)

    def _run_switch_statement(self, node: Node, scope: Scope) -> None:
        value = self.evaluate(child(node, "condition"), scope)
        cases = child(node, "body").named_children
        labels = [case.child_by_field_name("value") for case in cases]
        matches = [
            i for i, n in enumerate(labels) if n and self.evaluate(n, scope) == value
        ]
        start = [*matches, *(i for i, n in enumerate(labels) if not n), len(cases)][0]
        try:
            for case, label in zip(cases[start:], labels[start:], strict=True):
                for statement in case.named_children[bool(label) :]:
                    self._run(statement, scope)
        except _Jump as jump:
            if jump.kind != "break":
                raise

    def _run_for_statement(self, node: Node, scope: Scope) -> None:
        scope = scope.new_child()
        start, condition, update = map(
            node.child_by_field_name, ("initializer", "condition", "update")
        )
        if start:
            (self._run if start.type == "declaration" else self.evaluate)(start, scope)
        while not condition or self.evaluate(condition, scope):
            if not self._iterate(node, scope):
                break
            if update:
                self.evaluate(update, scope)

    _run_while_statement = _run_for_statement

    def _run_for_range_loop(self, node: Node, scope: Scope) -> None:
        for item in list(self.evaluate(child(node, "right"), scope)):
            inner = scope.new_child()
            self._bind(child(node, "declarator"), item, inner)
            if not self._iterate(node, inner):
                break

    def _iterate(self, loop: Node, scope: Scope) -> bool:
        """Run a loop's body; False if it breaks."""
        try:
            self._run(child(loop, "body"), scope)
        except _Jump as jump:
            if jump.kind == "return":
                raise
            return jump.kind == "continue"
        return True

    def _run_return_statement(self, node: Node, scope: Scope) -> None:
        values = [self.evaluate(value, scope) for value in node.named_children]
        raise _Jump(node.type.removesuffix("_statement"), *values[:1])

    _run_break_statement = _run_continue_statement = _run_return_statement


class _Overloads:
    """The functions of one name, told apart by their number of parameters."""

    def __init__(
        self, interpreter: OpDefInterpreter, scope: Scope, nodes: list[Node]
    ) -> None:
        self.nodes = nodes
        self._interpreter = interpreter
        self._scope = scope

    def __call__(self, *args: Any) -> Any:
        fitting = [n for n in self.nodes if len(parameters(n)) >= len(args)]
        node = min(fitting or self.nodes, key=lambda n: len(parameters(n)))
        return self._interpreter.closure(node, self._scope)(*args)
