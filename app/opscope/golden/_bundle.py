"""Copies functions out of this program, with the helpers that they use."""

import ast
import inspect
import pprint
import re
import symtable
import textwrap
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

_ANNOTATED_LOCAL = re.compile(r"^(\s+\w+): \w+ = ", re.MULTILINE)
# NPU hosts often have Python 3.9, whose zip does not take it.
_STRICT = re.compile(r",\s*strict=(True|False)")


class Bundle:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.definitions: dict[str, str] = {}

    def add(self, function: Callable[..., Any]) -> str:
        """Returns the name under which the script can call `function`."""
        name = function.__name__
        if name not in self.definitions:
            source = self.definitions[name] = _plain_source(function)
            table = symtable.symtable(source, name, "exec")
            for used in sorted(set(_global_names(table))):
                if used in function.__globals__:
                    self._add_global(used, function.__globals__[used])
        return name

    def _add_global(self, name: str, value: object) -> None:
        if isinstance(value, ModuleType):
            alias = "" if value.__name__ == name else f" as {name}"
            self.imports.add(f"import {value.__name__}{alias}")
        elif isinstance(value, FunctionType):
            self.add(value)
        else:
            text = textwrap.fill(pprint.saferepr(value), 72, subsequent_indent="    ")
            self.definitions[name] = f"{name} = {text}"


def _global_names(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_global())
    for inner in table.get_children():
        yield from _global_names(inner)


def _plain_source(function: Callable[..., Any]) -> str:
    """As written, less the decorators and the annotations."""
    source = inspect.getsource(function)
    lines = source.splitlines()
    nodes = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef)]
    for node in sorted(nodes, key=lambda node: -node.lineno):
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        first = min([node.lineno, *(part.lineno for part in node.decorator_list)]) - 1
        last = next(
            number
            for number in range(node.lineno - 1, len(lines))
            if " -> " in lines[number]
        )
        header = f"def {node.name}({ast.unparse(node.args)}):"
        lines[first : last + 1] = [" " * node.col_offset + header]
    return _ANNOTATED_LOCAL.sub(r"\1 = ", _STRICT.sub("", "\n".join(lines)))
