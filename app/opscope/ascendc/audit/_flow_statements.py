"""Follows a tiling function's statements along every path that may be taken."""

import re
from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from opscope import cpp
from opscope.ascendc.audit._flow_expressions import (
    FAILED,
    Expressions,
    Instance,
    NotFollowed,
)
from opscope.ascendc.audit._possible import (
    HIDDEN,
    Doubt,
    Marker,
    Possible,
    Variables,
    joined,
    only,
    truths,
    unknown_from,
)

_STATUS_TEST = re.compile(r"\(*\s*(\w+)\s*(!=\s*[\w:]*SUCCESS|==\s*[\w:]*FAILED)\s*\)*")
_SCALAR = re.compile(
    r"auto|DataType|bool|float|double|u?int\w*|size_t|unsigned.*|long.*"
)
_DTYPE = re.compile(r"\bDT_|(?i:d(ata)?_?type)")
_CONTAINER = re.compile(r"(unordered_)?(map|set)|vector|array|initializer_list")
_CALL = re.compile(r"[\w>]\s*\(|[^=!<>]=[^=]|\+\+|--")


class Statements(Expressions):
    """A statement of type T is run by the method ``_run_T``."""

    is_reached = True
    refusal: cpp.SourceLine | None = None  # the first failure that nothing avoids

    def run(self, node: Node) -> None:
        if method := getattr(self, f"_run_{node.type}", None):
            method(node)
        elif node.type.endswith("_statement"):
            raise NotFollowed

    def declare(self, declarator: Node, value: Possible) -> object:
        name = cpp.declared_name(declarator)
        names = cpp.IDENTIFIER.findall(name) if name[:1] == "[" else [name]
        self.frames[-1].names.update(names)
        for each in names:
            self.variables[len(self.frames), each] = value if each == name else HIDDEN
        return len(self.frames), name

    def fork(
        self, condition: Node, then: Callable[[], Any], otherwise: Callable[[], Any]
    ) -> tuple[list[Any], Doubt]:
        ways, doubt = truths(value := self.evaluate(condition))
        if len(ways) == 1:
            return [(then if True in ways else otherwise)()], Doubt.NONE
        narrowed, own = self._narrow(condition)
        if own is None and len(value) > 1:
            doubt = Doubt.COMBINED
        doubt = own or doubt
        if doubt > Doubt.INPUT:
            doubt = _of_dtypes(condition) or doubt
        frame, before, outer = self.frames[-1], self.variables, self.doubt
        exits = len(frame.returns) + len(frame.jumps)
        results, ends = [], []
        for holds, action in ((True, then), (False, otherwise)):
            self.variables, self.doubt = before | narrowed[holds], max(outer, doubt)
            self.is_reached = True
            results.append(action())
            ends += [self.variables] * self.is_reached
        self._meet(ends, doubt)
        has_left = len(frame.returns) + len(frame.jumps) > exits
        self.doubt = max(outer, doubt) if has_left else outer
        return results, doubt

    def _meet(self, ends: list[Variables], doubt: Doubt) -> None:
        self.is_reached = bool(ends)
        if ends:
            self.variables = joined(ends, doubt)

    def _narrow(self, condition: Node) -> tuple[dict[bool, Variables], Doubt | None]:
        """What each arm learns, where the condition turns on a single variable."""
        narrowed: dict[bool, Variables] = {True: {}, False: {}}
        text, depth = cpp.node_text(condition), len(self.frames)
        if (test := _STATUS_TEST.fullmatch(text)) and test[1] in self.frames[-1].names:
            narrowed[True][depth, test[1]] = self.known(FAILED, condition)
            narrowed[False][depth, test[1]] = self.known(0, condition)
            return narrowed, Doubt.HIDDEN
        slots = {
            slot
            for name in cpp.IDENTIFIER.findall(text)
            for slot in (name, (depth, name))
            if len(self.variables.get(slot, ())) > 1
        }
        if len(slots) != 1 or _CALL.search(text):
            return narrowed, None
        whole = self.variables[slot := slots.pop()]
        worst = max(origin.doubt for origin in whole.values())
        for item, origin in whole.items():
            self.variables[slot] = {item: origin}
            ways, doubt = truths(self.evaluate(condition))
            worst = max(worst, doubt) if len(ways) > 1 else worst
            for holds in ways:
                narrowed[holds].setdefault(slot, {})[item] = origin
        self.variables[slot] = whole
        return narrowed, worst or Doubt.HIDDEN

    def _run_compound_statement(self, node: Node) -> None:
        for statement in node.named_children:
            if self.is_reached:
                self.run(statement)

    _run_else_clause = _run_compound_statement

    def _run_expression_statement(self, node: Node) -> None:
        for expression in node.named_children:
            self.evaluate(expression)

    def _run_declaration(self, node: Node) -> None:
        kind = cpp.base_name(cpp.child(node, "type"))
        for declarator in node.children_by_field_name("declarator"):
            initial = declarator.child_by_field_name("value")
            written = cpp.node_text(declarator).partition("=")[0].partition("{")[0]
            is_table = _CONTAINER.fullmatch(kind) or "[" in written
            forms = ("argument_list", "" if is_table else "initializer_list")
            if declarator.type == "function_declarator" or (
                initial and initial.type in forms
            ):
                value = self._constructed(kind, declarator, initial)
            elif initial:
                value = self.evaluate(initial)
                # What is written through a reference or a pointer would be missed.
                is_alias = "&" in written or cpp.node_text(initial).startswith("&")
                if is_alias and not cpp.node_text(node).startswith("const"):
                    self.assign(initial, HIDDEN)
            else:
                is_scalar = _SCALAR.fullmatch(kind)
                value = HIDDEN if is_scalar else self.known(Instance(kind, False), node)
            if kind == "bool" and all(isinstance(item, int) for item in value):
                value = self.compute(lambda item: int(bool(item)), node, value)
            elif kind in ("float", "double"):
                value = unknown_from([value])
            self.declare(declarator, value)

    def _constructed(self, kind: str, declarator: Node, given: Node | None) -> Possible:
        values = [self.evaluate(part) for part in given.named_children] if given else []
        if _SCALAR.fullmatch(kind):
            return values[0] if len(values) == 1 else HIDDEN
        if kind == "PlatformAscendC":
            return unknown_from(())
        # `T name(context)` parses as the declaration of a function.
        has_context = not given or any(only(v) is Marker.CONTEXT for v in values)
        return self.known(Instance(kind, has_context), declarator)

    def _run_if_statement(self, node: Node) -> None:
        otherwise = node.child_by_field_name("alternative")
        condition = cpp.child(node, "condition")
        if (
            len(condition.named_children) > 1
            or "decl" in condition.named_children[0].type
        ):
            raise NotFollowed
        self.fork(
            condition,
            lambda: self.run(cpp.child(node, "consequence")),
            lambda: self.run(otherwise) if otherwise else None,
        )

    def _run_switch_statement(self, node: Node) -> None:
        value = self.evaluate(cpp.child(node, "condition"))
        cases = cpp.child(node, "body").named_children
        labels = [case.child_by_field_name("value") for case in cases]
        numbers = [label and only(self.evaluate(label)) for label in labels]
        default = labels.index(None) if None in labels else len(cases)
        starts = {*range(len(cases)), default}
        if all(isinstance(n, int | None) for n in (*value, *numbers)):
            starts = {numbers.index(n) if n in numbers else default for n in value}
        doubt = Doubt.NONE
        if len(starts) > 1:
            doubt = _of_dtypes(*filter(None, labels)) or truths(value)[1]
        frame, before, outer = self.frames[-1], self.variables, self.doubt
        around, frame.jumps, exits = frame.jumps, [], len(frame.returns)
        for start in sorted(starts):
            self.variables, self.doubt = dict(before), max(outer, doubt)
            self.is_reached = True
            for case, label in zip(cases[start:], labels[start:], strict=True):
                for statement in case.named_children[bool(label) :]:
                    if self.is_reached:
                        self.run(statement)
            frame.jumps += [self.variables] * self.is_reached
        self._meet(frame.jumps, max(doubt, self.doubt))
        frame.jumps = around
        self.doubt = max(outer, doubt) if len(frame.returns) > exits else outer

    def _run_for_statement(self, node: Node) -> None:
        """Any number of rounds: one is followed, from and to a state that fits all."""
        if start := node.child_by_field_name("initializer"):
            (self.run if start.type == "declaration" else self.evaluate)(start)
        if item := node.child_by_field_name("declarator"):
            self.declare(item, HIDDEN)
        self.forget_assigned(node)
        frame, before, outer = self.frames[-1], self.variables, self.doubt
        around, frame.jumps, exits = frame.jumps, [], len(frame.returns)
        self.variables, self.doubt = dict(before), Doubt.COMBINED
        for field in ("condition", "body"):
            if part := node.child_by_field_name(field):
                (self.run if field == "body" else self.evaluate)(part)
        for end in [*frame.jumps, *[self.variables] * self.is_reached]:
            changed = (
                slot for slot, value in end.items() if before.get(slot) is not value
            )
            before = before | dict.fromkeys(changed, HIDDEN)
        self.variables, self.is_reached, frame.jumps = before, True, around
        self.doubt = Doubt.COMBINED if len(frame.returns) > exits else outer

    _run_while_statement = _run_for_range_loop = _run_for_statement

    def _run_do_statement(self, node: Node) -> None:
        if cpp.node_text(cpp.child(node, "condition")).strip("() ") not in (
            "0",
            "false",
        ):
            self._run_for_statement(node)
            return
        frame = self.frames[-1]
        around, frame.jumps = frame.jumps, []
        self.run(cpp.child(node, "body"))
        self._meet([*frame.jumps, *[self.variables] * self.is_reached], self.doubt)
        frame.jumps = around

    def _run_break_statement(self, node: Node) -> None:
        self.frames[-1].jumps.append(self.variables)
        self.is_reached = False

    _run_continue_statement = _run_break_statement

    def _run_return_statement(self, node: Node) -> None:
        frame, parts = self.frames[-1], node.named_children
        value = self.evaluate(parts[0]) if parts else HIDDEN
        has_failed = only(value) == FAILED and "tatus" in frame.function.definition.head
        if has_failed and not self.doubt:
            self.refusal = self.refusal or frame.function.place_of(node)
        ends = frame.failures if has_failed else frame.returns
        ends.append((self.variables, value, self.doubt))
        self.is_reached = False


def _of_dtypes(*tests: Node) -> Doubt:
    """A test of a dtype that was lost on the way says nothing of this variant."""
    is_lost = any(_DTYPE.search(cpp.node_text(test)) for test in tests)
    return Doubt.COMBINED if is_lost else Doubt.NONE
