"""The code that one pass keeps, with its definitions, and its constants as they
stand inside a template."""

import bisect
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from opscope.base import InputError
from opscope.cpp._definitions import Definition, closing, definitions, masked
from opscope.cpp._expressions import constant_value
from opscope.cpp._macros import Macros
from opscope.cpp._numbers import ExpressionError
from opscope.cpp._outline import Declaration, Outline
from opscope.cpp._preprocessor import TranslationUnit
from opscope.cpp._source import IDENTIFIER, CodeBlock, SourceLine
from opscope.cpp._templates import UNKNOWN, split_list, substitute

Arguments = Mapping[str, str]

_MAX_DEPTH = 16
_SIZES = {"half": 2, "bfloat16_t": 2, "float": 4, "double": 8, "bool": 1} | {
    f"{sign}int{bits}_t": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_SYNONYMS = {"int": "int32_t", "float16_t": "half", "float32_t": "float"}
_SIZE_OF = re.compile(r"\bsizeof\s*\(\s*(\w+)\s*\)")
_SAME = re.compile(
    r"(?:\w+::)*(?:is_same|IsSameType|IsSame)(?:_v|V)?\s*<\s*(\w+)\s*,\s*(\w+)\s*>"
    r"(?:\s*::\s*value\b|\s*\(\))?"
)
_CAST = re.compile(
    r"\bstatic_cast\s*<[\w\s:]+>|\(\s*u?int\d*(?:_t)?\s*\)|\b(?:(?:un)?likely|u?int\d+_t)(?=\()"
)
_QUOTED = re.compile(r"""\"(?:\\.|[^"\\\n])*\"|'(?:\\.|[^'\\\n])'|#pragma[^\n]*""")
_DECLARES = {
    "constant": r"NAME\s*(?:=[^=]|[{}]|,[\w\s,=]*\})",
    "alias": r"NAME\s*[=;]",
}
_LOGIC = {sign: re.compile(rf"[()]|{re.escape(sign)}") for sign in ("||", "&&")}


class _File:
    """The blocks that a pass keeps of one file. Offsets count in their text."""

    def __init__(self, blocks: tuple[CodeBlock, ...]) -> None:
        self.outline = Outline(blocks)
        self.names = frozenset[str]().union(*(block.names for block in blocks))
        self.text = _QUOTED.sub(lambda literal: masked(literal[0]), self.outline.text)
        self._declared: dict[tuple[str, str], list[Declaration]] = {}

    @cached_property
    def definitions(self) -> list[Definition]:
        return definitions(self.text)

    def declarations(self, name: str, kind: str) -> list[Declaration]:
        if (name, kind) not in self._declared:
            likely = re.search(_DECLARES[kind].replace("NAME", name), self.text)
            found = self.outline.declarations(name, kind) if likely else []
            self._declared[name, kind] = found
        return self._declared[name, kind]


_file = functools.lru_cache(maxsize=256)(_File)


class Code:
    """Macros named in `open_names` are left unexpanded, to be given as arguments.

    A file is looked into only when a name that it has is asked for.
    """

    def __init__(self, unit: TranslationUnit, open_names: Iterable[str] = ()) -> None:
        blocks: dict[Path, list[CodeBlock]] = {}
        for block in unit.active:
            blocks.setdefault(block.place.path, []).append(block)
        self._files = [_file(tuple(each)) for each in blocks.values()]
        lengths = (len(file.text) + 1 for file in self._files)
        self._starts = list(itertools.accumulate(lengths, initial=0))[:-1]
        self.text = "\n".join(file.text for file in self._files)
        self.macros = Macros(None)
        self.macros.definitions.update(unit.macros.definitions)
        for name in open_names:
            self.macros.undefine(name)
        self.asked: set[str] = set()  # every name that a value has depended on
        self._file = SourceLine(next(iter(unit.files)), 1)
        self._expanded: dict[str, str] = {}
        self._definitions: dict[int, list[Definition]] = {}
        self._named: dict[str, list[Definition]] = {}
        self._mentions: dict[str, list[int]] = {}

    def mentioning(self, name: str) -> Iterator[Definition]:
        """All definitions of the files that have that name anywhere."""
        return (d for index in self._having(name) for d in self._definitions_in(index))

    def named(self, name: str) -> list[Definition]:
        if name not in self._named:
            self._named[name] = [d for d in self.mentioning(name) if d.name == name]
        return self._named[name]

    def declarations(self, name: str, kind: str) -> list[Declaration]:
        """`kind` is constant or alias."""
        return [
            found._replace(offset=found.offset + self._starts[index])
            for index in self._having(name)
            for found in self._files[index].declarations(name, kind)
        ]

    def place_of(self, offset: int) -> SourceLine:
        index = bisect.bisect_right(self._starts, offset) - 1
        return self._files[index].outline.place_of(offset - self._starts[index])

    def around(self, offset: int) -> Definition | None:
        """The innermost definition whose body holds `offset`."""
        found = self._definitions_in(bisect.bisect_right(self._starts, offset) - 1)
        return next((d for d in reversed(found) if d.start <= offset < d.end), None)

    def _having(self, name: str) -> list[int]:
        if name not in self._mentions:
            files = enumerate(self._files)
            self._mentions[name] = [i for i, file in files if name in file.names]
        return self._mentions[name]

    def _definitions_in(self, index: int) -> list[Definition]:
        if index not in self._definitions:
            base = self._starts[index]
            self._definitions[index] = [
                d._replace(
                    offset=d.offset + base, start=d.start + base, end=d.end + base
                )
                for d in self._files[index].definitions
            ]
        return self._definitions[index]

    def expand(self, text: str) -> str:
        """A stretch that cuts through a macro's call stays as it is."""
        if text not in self._expanded:
            try:
                whole = text.count("(") == text.count(")")
                done = self.macros.expand_text(text, self._file) if whole else text
            except InputError:
                done = text
            self._expanded[text] = done if done is text else masked(done)
        return self._expanded[text]

    def holds(
        self, condition: str, arguments: Arguments, within: Definition | None
    ) -> bool | None:
        """None if that is not settled when the code is compiled."""
        text = condition.strip()
        while (
            text.startswith("(") and closing(text, 0) == len(text) and text[-1] == ")"
        ):
            text = text[1:-1].strip()
        for sign, decisive in (("||", True), ("&&", False)):
            if "?" not in text and len(terms := _split(text, sign)) > 1:
                truths = {self.holds(term, arguments, within) for term in terms}
                if decisive in truths:
                    return decisive
                return None if None in truths else not decisive
        value = self.value(text, arguments, within)
        return None if value is None else bool(value)

    def value(
        self,
        text: str,
        arguments: Arguments,
        within: Definition | None,
        depth: int = 0,
    ) -> int | None:
        def lookup(name: str) -> int:
            values = {
                self.value(found.text, own, within, depth + 1)
                for found, own in self._constants(name, arguments, within)
                if depth < _MAX_DEPTH
            }
            if len(values) != 1 or (value := values.pop()) is None:
                raise ExpressionError(f"{name} is not known")
            return value

        text = self.expand(text)
        self.asked.update(IDENTIFIER.findall(text))
        text = _SAME.sub(_is_same, _CAST.sub("", substitute(text, arguments)))
        text = _SIZE_OF.sub(lambda size: str(_SIZES.get(_type(size[1]), UNKNOWN)), text)
        return constant_value(text, lookup)

    def _constants(
        self, name: str, arguments: Arguments, within: Definition | None
    ) -> list[tuple[Declaration, Arguments]]:
        """Those that `name` may mean, each with the arguments that apply to it."""
        *scope, last = name.split("::")
        qualifier = "".join(scope[-1:])
        if within and not scope and re.search(rf"\b{last}\b", within.parameters):
            return []
        ranked: dict[int, list[tuple[Declaration, Arguments]]] = {}
        for found in self.declarations(last, "constant"):
            home = self.around(found.offset)
            if qualifier:
                if qualifier in (home and home.name, *found.scope[-1:]):
                    ranked.setdefault(0, []).append((found, {}))
            elif home and within and (home == within or home.name == within.owner):
                ranked.setdefault(int(home != within), []).append((found, arguments))
            elif not home or (home.kind == "enum" and "class" not in home.head):
                ranked.setdefault(2, []).append((found, arguments))
        return ranked[min(ranked)] if ranked else []


def bind(parameters: str, given: Iterable[str] = ()) -> dict[str, str]:
    """A template's arguments by name. Those that are not given match nothing."""
    declared = (part.partition("=")[0] for part in split_list(parameters))
    names = [(IDENTIFIER.findall(part) or [""])[-1] for part in declared]
    unknown = {name: UNKNOWN + name for name in names}
    plain = len(split_list(parameters.partition("...")[0])) - ("..." in parameters)
    return unknown | dict(zip(names[:plain], given, strict=False))


def _type(name: str) -> str:
    return _SYNONYMS.get(name, name)


def _is_same(test: re.Match[str]) -> str:
    first, second = _type(test[1]), _type(test[2])
    return str(int(first == second)) if {first, second} <= _SIZES.keys() else UNKNOWN


def _split(text: str, sign: str) -> list[str]:
    terms, start, depth = [], 0, 0
    for match in _LOGIC[sign].finditer(text):
        depth += (match.group() == "(") - (match.group() == ")")
        if match.group() == sign and not depth:
            terms.append(text[start : match.start()])
            start = match.end()
    return [*terms, text[start:]]
