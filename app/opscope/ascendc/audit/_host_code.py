"""An operator's tiling functions, each parsed only when it is reached."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tree_sitter import Node

from opscope import cpp
from opscope.base import InputError, Task
from opscope.socs import SOCS, Soc

_NOT_TILING = re.compile(r"op_api|aclnn|fallback|infer_?shape|_graph|^test")
_MACRO_CALL = re.compile(r"\b([A-Z][A-Z0-9_]{2,})\s*\(")
# CANN's own: each takes a condition, a message and what to do if it holds.
_CHECK = re.compile(r"OPS?_(?:CHECK(?:_IF)?|TILING_CHECK|ERR_IF)")
_SILENT = re.compile(r"LOG|REPORT|PRINT|CHECK_NULL|NULL_CHECK")
_RETURN = re.compile(r"\breturn\b([^;]*)\)$")
_PLAIN_RESULT = re.compile(r"\s*(?:true|false|[\w:]*SUCCESS|\d\w*|nullptr)?\s*")
_MAX_EXPANSIONS = 200


@dataclass(frozen=True, eq=False)
class HostFunction:
    code: cpp.Code
    definition: cpp.Definition

    @cached_property
    def _text(self) -> str:
        body = self.code.text[self.definition.start : self.definition.end]
        return f"void f({self.definition.parameters}) {_plain(body, self.code)}"

    @cached_property
    def tree(self) -> Node | None:
        """None if the parser does not understand all of it."""
        root = cpp.parse(self._text)
        return None if root.has_error else root.named_children[0]

    def place_of(self, node: Node) -> cpp.SourceLine:
        row = node.start_point[0] - self.definition.parameters.count("\n")
        offset = self.definition.start
        for _ in range(row):
            offset = self.code.text.find("\n", offset) + 1
        line = self.code.text[offset : offset + 400]
        return self.code.place_of(offset + len(line) - len(line.lstrip(" ")))


def _plain(body: str, code: cpp.Code) -> str:
    """With checks as ``if``, logging left out and the source's own macros expanded."""
    position, budget = 0, _MAX_EXPANSIONS
    while call := _MACRO_CALL.search(body, position):
        name, end = call[1], cpp.closing(body, call.end() - 1)
        whole, position = body[call.start() : end], call.end()
        result = _RETURN.search(whole)
        if name in code.macros and budget and not _CHECK.fullmatch(name):
            new, budget = code.expand(whole), budget - 1
            position = call.start() + (new == whole)
        elif result:
            condition = "__opscope_unknown"
            if _CHECK.fullmatch(name):
                condition = _first_argument(body[call.end() : end])
            returned = (
                result[1] if _PLAIN_RESULT.fullmatch(result[1]) else "GRAPH_FAILED"
            )
            new, position = f"if ({condition}) return {returned}", call.start()
        elif _SILENT.search(name):
            new, position = "0", call.start()
        else:
            continue
        # A statement's macro may go without its semicolon.
        ends = "" if re.match(r"\s*[-+*/;,)?:<>=&|.]", body[end : end + 200]) else ";"
        lines = "\n" * whole.count("\n")
        body = body[: call.start()] + new.replace("\n", " ") + ends + lines + body[end:]
    return body


def _first_argument(text: str) -> str:
    """One of a macro, for which only parentheses protect a comma."""
    depth = 0
    for match in re.finditer("[(),]", text):
        depth += (match.group() == "(") - (match.group() == ")")
        if not depth and match.group() == ",":
            return text[: match.start()]
    return "__opscope_unknown"


class _OperatorHeaders(cpp.HeaderSearch):
    """A repository's common headers are large, and hold no operator's keys."""

    def find(self, name: str, includer: Path) -> Path | None:
        found = super().find(name, includer)
        home = found and cpp.operator_folder(found)
        return found if home and home.name not in ("inc", "include", "common") else None


class HostCode:
    def __init__(self, folder: Path, cache: cpp.SourceCache, task: Task) -> None:
        self._host, self._cache, self._task = folder / "op_host", cache, task
        self._texts: dict[Path, str] = {}
        for file in sorted(self._host.rglob("*.c*")):
            name = str(file.relative_to(self._host))
            if file.suffix in (".cpp", ".cc") and not _NOT_TILING.search(name):
                try:
                    self._texts[file] = cache.text(file)
                except InputError:
                    continue
        self._codes: dict[Path, cpp.Code] = {}
        self._functions: dict[tuple[int, int], HostFunction] = {}

    def files_for(self, soc: Soc) -> tuple[Path, ...]:
        others = {a for chip in SOCS for a in chip.arch_folders} - {*soc.arch_folders}
        return tuple(
            file
            for file in self._texts
            if others.isdisjoint(file.relative_to(self._host).parts)
        )

    def tiling_function(
        self, op_type: str, files: tuple[Path, ...]
    ) -> HostFunction | None:
        """The one that is registered for the op, if there is exactly one."""
        name = re.escape(op_type)
        pattern = re.compile(
            rf"\bIMPL_OP\w*\s*\(\s*{name}\s*\)[^;]*?\.\s*Tiling\s*\(\s*([\w:]+)"
            rf"|\bclass\s+{name}\b(?:(?!\bclass\b)[\s\S])*?\bSetTiling\s*\(\s*([\w:]+)"
        )
        named = [
            (file, (found[1] or found[2]).rpartition(":")[2])
            for file in files
            if re.search(r"IMPL_OP|SetTiling\s*\(", self._texts[file])
            if (found := pattern.search(self._code(file).text))
        ]
        if len(named) != 1:
            return None
        functions = self.functions(named[0][1], self._code(named[0][0]), files)
        return functions[0] if len(functions) == 1 else None

    def functions(
        self, name: str, caller: cpp.Code, files: tuple[Path, ...]
    ) -> list[HostFunction]:
        """Those that the caller's own file has, or else those of the other files."""
        if own := list(self._functions_in(caller, name)):
            return own
        codes = (self._code(file) for file in files if name in self._texts[file])
        return [found for code in codes for found in self._functions_in(code, name)]

    def _functions_in(self, code: cpp.Code, name: str) -> Iterator[HostFunction]:
        for definition in code.named(name):
            if definition.kind == "function":
                new = HostFunction(code, definition)
                yield self._functions.setdefault((id(code), definition.start), new)

    def _code(self, file: Path) -> cpp.Code:
        if file not in self._codes:
            search = _OperatorHeaders(file, (), [self._host, *self._host.parents[1:3]])
            unit = cpp.Preprocessor(search, self._cache, frozenset(), (), self._task)
            self._codes[file] = cpp.Code(unit.run(file))
        return self._codes[file]
