"""The functions and classes of C++ text, and the ``if`` chains in their bodies.

They are found by their brackets, which works in Ascend C's dialect, among macros that
are not defined, and in a file that is being edited.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from opscope.cpp._source import LITERAL

_NOT_CODE = re.compile(
    rf"//(?:\\\n|[^\n])*|/\*[\s\S]*?(?:\*/|\Z)|{LITERAL}|^[ \t]*#(?:\\\n|[^\n])*",
    re.MULTILINE,
)
_PAIRS = {"(": re.compile("[()]"), "{": re.compile("[{}]"), "<": re.compile("[<>;{]")}
_MARK = re.compile("[{};]")
_MAX_HEAD = 6_000
_TEMPLATE = re.compile(r"\btemplate\s*<")
_SCOPE = re.compile(r"\bnamespace\b[\w\s:]*$|\bextern\s*\"\s*\"\s*$")
_TYPE = re.compile(
    r"\b(class|struct|union|enum)(?:\s+(?:class|struct))?\s+"
    r"(?:(?:alignas|__attribute__)\s*\([^;]{0,80}?\)\s*|__\w+__\s+|\w+::)*"
    r"(\w+)\s*(?:<[^;=]*>\s*)?(?:final\s*)?(?::[^:=][^=]*)?$"
)
_CALLEE = re.compile(
    r"(?:\b(\w+)\s*(?:<[^()]{0,600}>\s*)?::\s*)?"
    r"(\boperator\s*(?:\(\)|[^\w\s(]{1,3})|~?\b\w+)\s*(?:<[^()]{0,300}>\s*)?\("
)
_AFTER_PARAMETERS = re.compile(
    r"(?>\s|const\b|override\b|final\b|noexcept\b|&|__attribute__\s*\(\(\w*\)\))*+"
    r"(?:$|->|(?P<members>:)(?!:))"
)
_IF = re.compile(r"\bif\b")
_CONDITION = re.compile(r"\s*if\b\s*(constexpr\b\s*)?(\(|\w+)")
_ELSE = re.compile(r"\s*else\b")
_STATEMENT = re.compile(r"\s*(?:(\{)|(?:for|while|switch)\s*(\()|(if\b))?")
_STATEMENT_END = re.compile(r"[({;}]|\belse\b")


class Definition(NamedTuple):
    """The body runs from the brace at `start` up to `end`. `head` is what precedes."""

    kind: Literal["function", "class", "enum"]
    name: str
    owner: str  # the class that it belongs to
    offset: int  # of the name
    head: str
    parameters: str
    start: int
    end: int

    @property
    def label(self) -> str:
        return f"{self.owner}::{self.name}" if self.owner else self.name

    @property
    def templates(self) -> list[str]:
        """What is in each ``template<...>``; outside its class, a method has two."""
        spans = _template_spans(self.head)
        return [self.head[self.head.index("<", a) + 1 : b - 1] for a, b in spans]


class Arm(NamedTuple):
    """One of an ``if`` chain; a last ``else`` has no `condition`."""

    condition: str
    is_constexpr: bool
    start: int
    end: int
    parts: "Parts"


Chain = tuple[Arm, ...]
Parts = tuple[range | Chain, ...]


def masked(text: str) -> str:
    """With comments, directives and the insides of literals blanked, in place."""

    def blank(match: re.Match[str]) -> str:
        found = match.group()
        spaces = "\n".join(" " * len(line) for line in found.split("\n"))
        if found[0] == "'":
            return found if found[-1] != "'" else f"'{'0' * (len(found) - 2)}'"
        return f'"{spaces[1:-1]}"' if found[0] in 'R"' else spaces

    return _NOT_CODE.sub(blank, text)


def closing(code: str, start: int) -> int:
    """The offset after the partner of the bracket at `start`, or else the length."""
    depth, opener = 0, code[start]
    for match in _PAIRS[opener].finditer(code, start):
        if opener == "<" and match.group() in ";{":
            break
        depth += 1 if match.group() == opener else -1
        if not depth:
            return match.end()
    return len(code)


def definitions(code: str) -> list[Definition]:
    """In `masked` text, in the order in which they begin."""
    found: list[Definition] = []
    scopes: list[int | None] = []  # indexes of classes; None for a namespace
    position = boundary = 0
    while mark := _MARK.search(code, position):
        position = mark.end()
        if mark.group() == "}" and scopes and (index := scopes.pop()) is not None:
            found[index] = found[index]._replace(end=position)
        elif mark.group() == "{":
            boundary = max(boundary, position - _MAX_HEAD)
            head = code[boundary : mark.start()]
            if _SCOPE.search(head):
                scopes.append(None)
                boundary = position
                continue
            around = scopes[-1] if scopes else None
            owner = "" if around is None else found[around].name
            if new := _define(head, boundary, owner):
                found.append(new._replace(start=mark.start(), end=len(code)))
            if new and new.kind == "class":
                scopes.append(len(found) - 1)
            else:
                position = closing(code, mark.start())
                if not new:
                    continue  # an initialiser, after which the head goes on
                found[-1] = found[-1]._replace(end=position)
        boundary = position
    return found


def _template_spans(head: str) -> Iterator[tuple[int, int]]:
    end = 0
    while match := _TEMPLATE.search(head, end):
        yield match.start(), (end := closing(head, match.end() - 1))


def _define(head: str, base: int, owner: str) -> Definition | None:
    position = max((end for _, end in _template_spans(head)), default=0)
    if typed := _TYPE.search(head, position):
        offset = base + typed.start(2)
        if typed[1] == "enum":
            return Definition("enum", typed[2], owner, offset, head, "", 0, 0)
        return Definition("class", typed[2], owner, offset, head, "", 0, 0)
    while callee := _CALLEE.search(head, position):
        if "=" in head[position : callee.start()]:
            return None
        position = closing(head, callee.end() - 1)
        after = _AFTER_PARAMETERS.match(head, position)
        if after and head[position - 1] == ")" and head.count("(") == head.count(")"):
            if after["members"] and head.rstrip()[-1] not in ")}":
                return None  # these braces initialise a member
            name, inside = "".join(callee[2].split()), head[callee.end() : position - 1]
            offset = base + callee.start(2)
            owner = callee[1] or owner
            return Definition("function", name, owner, offset, head, inside, 0, 0)
    return None


def branches(code: str, start: int, end: int) -> Parts:
    """The plain stretches and the ``if`` chains between two offsets, in order."""
    parts: list[range | Chain] = []
    position = start
    while found := _IF.search(code, position, end):
        position = found.end()
        if chain := _chain(code, found.start(), end):
            parts += range(start, found.start()), chain
            start = position = chain[-1].end
    return (*parts, range(start, max(start, end)))


def _chain(code: str, start: int, limit: int) -> Chain:
    arms: list[Arm] = []
    position = start
    while (head := _CONDITION.match(code, position, limit)) or arms:
        condition = ""
        if head:
            position = closing(code, head.start(2)) if head[2] == "(" else head.end()
            condition = code[head.start(2) : position]
        end = min(_statement_end(code, position, limit), limit)
        inside = branches(code, position, end)
        arms.append(Arm(condition, bool(head and head[1]), start, end, inside))
        if not (head and (otherwise := _ELSE.match(code, end, limit))):
            break
        start, position = otherwise.end() - len("else"), otherwise.end()
    return tuple(arms)


def _statement_end(code: str, start: int, limit: int) -> int:
    head = _STATEMENT.match(code, start)
    assert head
    if head[1]:
        return closing(code, head.start(1))
    if head[2]:
        return _statement_end(code, closing(code, head.start(2)), limit)
    if head[3] and (chain := _chain(code, head.start(3), limit)):
        return chain[-1].end
    while mark := _STATEMENT_END.search(code, start, limit):
        if mark.group() not in "({":
            return mark.end() if mark.group() == ";" else mark.start()
        start = closing(code, mark.start())
    return limit
