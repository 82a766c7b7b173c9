"""Reads the generic form as the tools print it: one op or block label to a line.

Most ops of a function repeat the attributes and types of another, so the text after
the operands is parsed once for each spelling.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from opscope.base import Task, UnsupportedError
from opscope.mlir._lexer import STRING, SUFFIX, VALUE, MalformedError, unquote
from opscope.mlir.ir._operations import Block, Operation, Region, Value
from opscope.mlir.ir._source import Source, result_names
from opscope.mlir.ir._syntax import Syntax
from opscope.mlir.ir._types import FunctionType, Type

_HEAD = re.compile(rf'(?:(%[^="]*) = )?({STRING})\(([^)]*)\)(?:\[([^\]]*)\])?')
_LABEL = re.compile(rf"\^{SUFFIX}")
_VALUE = re.compile(VALUE)
_NO_ATTRIBUTES: Mapping[str, Any] = MappingProxyType({})
_UNDEFINED = Type("")
_LINES_PER_CHECK = 4096


@dataclass
class _Scope:
    """A region that is being read."""

    op: Operation | None
    results: str | None = None
    region: Region = field(default_factory=Region)
    labels: dict[str, Block] = field(default_factory=dict)

    def block(self, label: str) -> Block:
        return self.labels.setdefault(label, Block(label))


def read_generic(text: str, source: Source, task: Task) -> Operation:
    """The top-level op of `text`, which a tool has printed for `source`."""
    reader = _Reader(source)
    line = ""
    try:
        for number, line in enumerate(text.split("\n")):
            if number % _LINES_PER_CHECK == 0:
                task.check()
            reader.read(line.strip())
        return reader.finish()
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if type(error) is RecursionError else error
        place = source.locate(line.rpartition(" loc(")[2])
        raise UnsupportedError(
            f"the generic form of this IR cannot be read: {cause}",
            place.path or source.path,
            place.line,
        ) from None


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._scopes = [_Scope(None)]
        self._values: dict[str, Value] = {}
        self._used_early: set[str] = set()
        self._tails: dict[str, tuple[Mapping[str, Any], tuple[Type, ...]]] = {}

    def read(self, line: str) -> None:
        if not line or line.startswith("//"):
            return
        if line[0] == "^":
            self._block(line)
        elif line[0] == "}":
            self._end_of_region(line)
        else:
            self._operation(line)

    def finish(self) -> Operation:
        blocks = self._scopes[0].region.blocks
        if len(self._scopes) > 1 or not blocks or len(blocks[0].operations) != 1:
            raise MalformedError("expected one whole module")
        if self._used_early:
            raise MalformedError(f"{min(self._used_early)} is never defined")
        return blocks[0].operations[0]

    def _operation(self, line: str) -> None:
        head = _HEAD.match(line)
        if not head:
            raise MalformedError(f"expected an op at '{line[:40]}'")
        results, name, operands, successors = head.groups()
        scope = self._scopes[-1]
        uses = tuple(map(self._use, operands.split(", "))) if operands else ()
        op = Operation(unquote(name), uses, _NO_ATTRIBUTES, scope.op)
        if successors:
            op.successors = tuple(map(scope.block, successors.split(", ")))
        if not scope.region.blocks:
            scope.region.blocks.append(scope.block("^bb0"))
        scope.region.blocks[-1].operations.append(op)
        if line.endswith("({"):
            op.attributes = self._tail(line[head.end() : -2])[0]
            self._open_region(op, results)
        else:
            self._complete(op, results, line[head.end() :])

    def _open_region(self, op: Operation, results: str | None) -> None:
        self._scopes.append(_Scope(op, results))
        op.regions += (self._scopes[-1].region,)

    def _end_of_region(self, line: str) -> None:
        scope = self._scopes.pop()
        if scope.op is None:
            raise MalformedError("a region ends that never began")
        if line == "}, {":
            self._open_region(scope.op, scope.results)
        else:
            self._complete(scope.op, scope.results, line[2:])

    def _complete(self, op: Operation, results: str | None, rest: str) -> None:
        tail, marker, annotation = rest.rpartition(" loc(")
        attributes, types = self._tail(tail if marker else rest)
        op.attributes = {**op.attributes, **attributes} if op.attributes else attributes
        op.location = self._source.locate(annotation)
        if results is None:
            return
        names = result_names(results) if len(types) != 1 else [results]
        op.results = tuple(
            [
                self._define(name, of, op, index)
                for index, (name, of) in enumerate(zip(names, types, strict=True))
            ]
        )
        if self._source.has_names:
            written = self._source.result_names(op.location)
            for value, name in zip(op.results, written, strict=False):
                value.name = name

    def _tail(self, text: str) -> tuple[Mapping[str, Any], tuple[Type, ...]]:
        """``<{properties}> {attributes} : (operands) -> results``, each optional."""
        if known := self._tails.get(text):
            return known
        syntax = Syntax(text, self._source.resources)
        attributes: dict[str, Any] = {}
        if syntax.accept("<"):
            properties = syntax.attribute()
            syntax.expect(">")
            if isinstance(properties, dict):
                attributes = properties
        if syntax.at("{"):
            attributes |= syntax.dictionary()
        signature = syntax.type() if syntax.accept(":") else None
        types = signature.results if isinstance(signature, FunctionType) else ()
        self._tails[text] = MappingProxyType(attributes), types
        return self._tails[text]

    def _block(self, line: str) -> None:
        syntax = Syntax(line, self._source.resources)
        scope = self._scopes[-1]
        block = scope.block(syntax.take(_LABEL, "a block label"))
        scope.region.blocks.append(block)

        def argument() -> Value:
            name = syntax.take(_VALUE, "an argument")
            syntax.expect(":")
            value = self._define(name, syntax.type(), block, 0)
            location = self._source.locate(
                syntax.bracketed() if syntax.accept("loc") else ""
            )
            if self._source.has_names:
                value.name = self._source.argument_name(location) or name
            return value

        if syntax.accept("("):
            block.arguments = syntax.items(argument, ")")
            for index, value in enumerate(block.arguments):
                value.index = index

    def _use(self, name: str) -> Value:
        value = self._values.get(name)
        if value is None:  # defined in a later block, or later in a graph region
            value = self._values[name] = Value(name, _UNDEFINED, Block(""), 0)
            self._used_early.add(name)
        return value

    def _define(
        self, name: str, of: Type, owner: Operation | Block, index: int
    ) -> Value:
        if name in self._used_early:
            self._used_early.remove(name)
            value = self._values[name]
            value.type, value.owner, value.index = of, owner, index
        else:
            value = self._values[name] = Value(name, of, owner, index)
        return value
