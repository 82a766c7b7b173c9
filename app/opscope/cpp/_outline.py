"""Looks up structs, aliases and constants by name in preprocessed C++.

A kernel's headers are megabytes of templates in a dialect of C++, so declarations are
located by pattern, and only the few that are needed get expanded and parsed.
"""

import bisect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from opscope.cpp._expressions import constant_value
from opscope.cpp._macros import Macros
from opscope.cpp._numbers import ExpressionError
from opscope.cpp._source import LITERAL, SPLICE, CodeBlock, SourceLine
from opscope.cpp._templates import UNKNOWN

Scope = tuple[str, ...]

_DECORATION = (
    r"(?:alignas\s*\((?:[^()]|\([^()]*\))*\)\s*"
    r"|__attribute__\s*\(\([^;{]{0,80}?\)\)\s*)*"
)
_BRACES = re.compile(
    rf"(?=[{{}}\"'Rnscuet])(?:{LITERAL}"
    r"|\b(?P<keyword>namespace|struct|class|union|enum(?:\s+(?:class|struct))?)"
    rf"\s+{_DECORATION}(?P<name>\w+(?:::\w+)*)(?:\s+final)?\s*(?::[^;{{}}()]{{0,300}})?\{{"
    r"|(?P<unnamed>\benum\s*(?::[\w\s:]{1,40})?\{)"
    rf"|\btypedef\s+(?P<typedef>struct|union|enum)\s*{_DECORATION}(?:\w+\s*)?\{{|[{{}}])"
)
_TEMPLATE_HEAD = re.compile(r"\btemplate\s*<([^;{}]*)>\s*$")
_SPECIALISATION = re.compile(r">\s*(?:struct|class|union)\s+(\w+)\s*<")
_ALIAS = re.compile(
    r"\busing\s+(\w+)\s*=\s*([^;{}]{1,300});|\btypedef\s+([^;{}]{1,300}?)\s+(\w+)\s*;"
)
_CONSTANT = re.compile(
    r"\bconst(?:expr)?\s[\w\s:]{1,80}?\b(\w+)\s*(?:=\s*([^;{}]{1,400})|\{([^;{}]{1,400})\});"
)
_HOST_STRUCT = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\)")
_PACK = re.compile(r"#pragma pack\s*\(([^()]*)\)")
_CAST = re.compile(r"\bstatic_cast\s*<[\w\s:]+>|\(\s*(?:u?int\d*(?:_t)?|size_t)\s*\)")


class Declaration(NamedTuple):
    """`kind` is struct, host struct, enum, alias or constant."""

    kind: str
    name: str
    scope: Scope
    offset: int
    text: str


class _Region(NamedTuple):
    keyword: str
    names: Scope
    start: int
    end: int


class Outline:
    def __init__(
        self, blocks: Sequence[CodeBlock], macros: Macros | None = None
    ) -> None:
        self._blocks, self._macros = blocks, macros
        self._values: dict[int, int | None] = {}

    def find(self, name: str, scope: Scope, *kinds: str) -> Declaration | None:
        """The best match: using-directives are not followed, so any scope may do."""
        *qualifiers, last = name.removeprefix("::").split("::")
        matches = [d for d in self._by_name.get(last, ()) if d.kind in kinds]
        count = len(qualifiers)
        exact = [d for d in matches if list(d.scope[-count:]) == qualifiers]
        # What a class inherits, or has through an alias, must not be guessed.
        owner = qualifiers[-1] if qualifiers else None
        owners = {d.kind for d in self._by_name.get(owner or "", ())}
        of_class = owner and (owner.startswith(UNKNOWN) or owners & {"struct", "alias"})
        matches = exact if exact or of_class else matches

        def nearness(declaration: Declaration) -> int:
            outer = declaration.scope[: len(declaration.scope) - count]
            return len(outer) if scope[: len(outer)] == outer else -1

        return max(matches, key=nearness, default=None)

    def declarations(self, name: str, kind: str) -> list[Declaration]:
        return [found for found in self._by_name.get(name, ()) if found.kind == kind]

    def host_structs(self) -> list[str]:
        found = itertools.chain.from_iterable(self._by_name.values())
        return [d.name for d in found if d.kind == "host struct"]

    def is_specialised(self, name: str) -> bool:
        return name in self._specialised

    def evaluate(
        self,
        text: str,
        scope: Scope = (),
        prepare: Callable[[str, Scope], str] | None = None,
    ) -> int | None:
        """`prepare` rewrites `text`, and the definitions of the constants it uses."""
        values = {} if prepare else self._values

        def value_of(text: str, scope: Scope) -> int | None:
            text = _CAST.sub("", prepare(text, scope) if prepare else text)
            text = re.sub(r"\bsizeof\s*\(\s*u?int(\d+)_t\s*\)", r"(\1/8)", text)
            return constant_value(text, lambda name: lookup(name, scope))

        def lookup(name: str, scope: Scope) -> int:
            found = self.find(name, scope, "constant")
            if found and found.offset not in values:
                values[found.offset] = None  # ends a definition in terms of itself
                values[found.offset] = value_of(self.expanded(found), found.scope)
            if not found or (value := values[found.offset]) is None:
                raise ExpressionError(f"{name} is not known")
            return value

        return value_of(text, scope)

    def expanded(self, declaration: Declaration) -> str:
        place = self.place_of(declaration.offset)
        text = declaration.text
        return self._macros.expand_text(text, place) if self._macros else text

    def place_of(self, offset: int) -> SourceLine:
        index = bisect.bisect_right(self._starts, offset) - 1
        return self._blocks[index].place_of(offset - self._starts[index])

    def packing_at(self, offset: int) -> int | None:
        """The limit on alignment that ``#pragma pack`` has set."""
        current: int | None = None
        stack: list[int | None] = []
        for match in _PACK.finditer(self.text, 0, offset):
            words = [word.strip() for word in match[1].split(",")]
            if words[0] == "pop":
                current = stack.pop() if stack else None
                continue
            if words[0] == "push":
                stack.append(current)
            if words != ["push"]:
                current = constant_value(words[-1])
        return current

    @cached_property
    def _specialised(self) -> frozenset[str]:
        return frozenset(_SPECIALISATION.findall(self.text))

    @cached_property
    def _starts(self) -> list[int]:
        lengths = (len(block.text) + 1 for block in self._blocks)
        return list(itertools.accumulate(lengths, initial=0))[:-1]

    @cached_property
    def text(self) -> str:
        """The active code, in which offsets count."""
        return "\n".join(b.text for b in self._blocks).replace(SPLICE, " ")

    @cached_property
    def _regions(self) -> list[_Region]:
        """The named pairs of braces, in the order in which they open."""
        regions, stack = [], []
        for match in _BRACES.finditer(self.text):
            if match.group().endswith("{"):
                stack.append(match)
            elif match.group() == "}" and stack:
                head = stack.pop()
                if head["typedef"]:
                    after = self.text[match.end() : match.end() + 200]
                    if alias := re.match(rf"\s*{_DECORATION}(\w+)", after):
                        start = head.start("typedef")
                        regions.append(
                            _Region(head["typedef"], (alias[1],), start, match.end())
                        )
                elif head["name"] or head["unnamed"]:
                    names = tuple(head["name"].split("::")) if head["name"] else ("",)
                    keyword = head["keyword"] or "enum"
                    regions.append(_Region(keyword, names, head.start(), match.end()))
        return sorted(regions, key=lambda region: region.start)

    @cached_property
    def _by_name(self) -> dict[str, list[Declaration]]:
        by_name: dict[str, list[Declaration]] = {}
        pending = self._regions[::-1]
        around: list[_Region] = []
        for found in sorted(self._declarations(), key=lambda found: found.offset):
            while pending and pending[-1].start < found.offset:
                around.append(pending.pop())
            around = [region for region in around if region.end > found.offset]
            scope = tuple(
                name for r in around if r.keyword != "enum" for name in r.names
            )
            by_name.setdefault(found.name, []).append(found._replace(scope=scope))
        return by_name

    def _declarations(self) -> Iterator[Declaration]:
        text = self.text
        for keyword, names, start, end in self._regions:
            if keyword.startswith("enum"):
                yield Declaration("enum", names[-1], (), start, text[start:end])
                yield from _enumerators(text, text.index("{", start) + 1, end - 1)
            elif keyword != "namespace":
                head = _TEMPLATE_HEAD.search(text[max(start - 300, 0) : start])
                tail = re.match(_DECORATION, text[end : end + 120].lstrip())
                whole = f"{head.group() if head else ''}{text[start:end]}"
                whole += f" {tail.group() if tail else ''};"
                yield Declaration("struct", names[-1], (), start, whole)
        for match in _ALIAS.finditer(text):
            name, target = match[1] or match[4], match[2] or match[3]
            yield Declaration("alias", name, (), match.start(), target)
        for match in _CONSTANT.finditer(text):
            yield Declaration(
                "constant", match[1], (), match.start(), match[2] or match[3]
            )
        for match in _HOST_STRUCT.finditer(text):
            end = text.find("END_TILING_DATA_DEF", match.end())
            body = text[match.end() : max(end, match.end())]
            yield Declaration("host struct", match[1], (), match.start(), body)


def _enumerators(text: str, start: int, end: int) -> Iterator[Declaration]:
    base, step = "0", -1
    for match in re.finditer(r"(\w+)\s*(?:=([^,]*))?(?:,|$)", text[start:end]):
        base, step = (match[2], 0) if match[2] else (base, step + 1)
        offset = start + match.start()
        yield Declaration("constant", match[1], (), offset, f"({base}) + {step}")
