"""Follows the directives of a source, and expands only the lines that can matter."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from opscope.base import InputError, Problem, Severity, Task
from opscope.cpp._expressions import compile_expression
from opscope.cpp._headers import HeaderSearch, is_toolkit_header
from opscope.cpp._macros import ExpandedLine, Macros
from opscope.cpp._numbers import ExpressionError
from opscope.cpp._source import (
    IDENTIFIER,
    SPLICE,
    CodeBlock,
    Directive,
    SourceCache,
    SourceLine,
    open_parentheses,
)

MAX_INCLUDES = 20_000
_MAX_INCLUDE_DEPTH = 200
_MAX_SELF_INCLUDES = 16

_HEADER_NAME = r'(?:"([^"]*)"|<([^>]*)>)'
_HAS_INCLUDE = re.compile(rf"__has_include(?:_next)?\s*\(\s*{_HEADER_NAME}\s*\)")
_HAS_FEATURE = re.compile(r"\b__has_\w+\s*\([^()]*\)")
_SAVED_MACRO = re.compile(r'(push|pop)_macro\s*\(\s*"(\w+)"')
_LINE_END = re.compile(f"[\n{SPLICE}]")
_DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))")


@dataclass(frozen=True)
class MissingInclude:
    name: str
    place: SourceLine

    @property
    def toolkit(self) -> bool:
        return is_toolkit_header(self.name)


@dataclass(frozen=True)
class UndefinedName:
    """A name that a condition read as 0, or else only tested with ``defined``."""

    name: str
    place: SourceLine
    read_as_zero: bool


@dataclass
class TranslationUnit:
    """What one pass found. `files` has the source's #include that led to each."""

    macros: Macros
    lines: list[ExpandedLine] = field(default_factory=list)
    active: list[CodeBlock] = field(default_factory=list)
    skipped: list[tuple[CodeBlock, Directive]] = field(default_factory=list)
    conditions: list[Directive] = field(default_factory=list)
    files: dict[Path, SourceLine] = field(default_factory=dict)
    missing: dict[str, MissingInclude] = field(default_factory=dict)
    undefined: dict[str, UndefinedName] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    consulted: frozenset[str] = frozenset()  # the names whose definitions mattered
    given: Mapping[str, str] = field(default_factory=dict)  # on the command line

    @cached_property
    def tested(self) -> frozenset[str]:
        """The names in its conditions, and in the macros that they use."""
        names = {n for part in self.conditions for n in IDENTIFIER.findall(part.text)}
        bodies = (self.macros.definitions[n].text for n in names if n in self.macros)
        return frozenset(names.union(*map(IDENTIFIER.findall, bodies)))

    def adopt(self, given: Mapping[str, str]) -> bool:
        """Become the pass for these defines, if that would have gone the same way."""
        differing = {name for name, _ in self.given.items() ^ given.items()}
        if not self.consulted.isdisjoint(differing):
            return False
        for name in differing:
            if name in self.macros and self.macros.definitions[name].place:
                continue  # the source defines it anew
            self.macros.undefine(name)
            if name in given:
                self.macros.define(f"{name} {given[name]}")
        self.given = given
        return True


@dataclass
class _Branch:
    directive: Directive
    active: bool
    done: bool  # an earlier arm was taken, or the whole #if is skipped
    guessed: bool = False  # it turned on a name that the real build may define


class Preprocessor:
    """One pass. Each of `definitions` is what would follow ``#define``.

    Only lines that lead to `markers` are expanded and kept. With None all are, and
    each header is read once.
    """

    def __init__(
        self,
        search: HeaderSearch,
        cache: SourceCache,
        markers: frozenset[str] | None,
        definitions: Iterable[str],
        task: Task,
    ) -> None:
        self._search, self._cache, self._task = search, cache, task
        self._macros = Macros(markers)
        self._macros.predefine(definitions)
        self._unit = TranslationUnit(self._macros)
        self._stack: list[Path] = []
        self._once: set[Path] = set()
        self._includes = 0
        self._keeps_all = markers is None
        # A macro call may go on over many lines, and over directives too.
        self._statement: list[CodeBlock] = []
        self._depth = 0

    def run(self, path: Path) -> TranslationUnit:
        self._read(path, SourceLine(path, 1))
        self._end_statement()
        for name in self._unit.undefined.keys() & self._macros.definitions.keys():
            if not self._unit.undefined[name].read_as_zero:  # an include guard
                del self._unit.undefined[name]
        self._unit.consulted = frozenset(self._macros.consulted)
        return self._unit

    def _read(self, path: Path, via: SourceLine) -> None:
        self._task.check()
        self._unit.files.setdefault(path, via)
        self._stack.append(path)
        branches: list[_Branch] = []
        for part in self._cache.parts(path):
            active = not branches or branches[-1].active
            if isinstance(part, CodeBlock):
                if active:
                    self._code(part)
                else:
                    decisive = next(b for b in branches if not b.active)
                    self._unit.skipped.append((part, decisive.directive))
            elif part.name in ("if", "ifdef", "ifndef"):
                branches.append(_Branch(part, False, not active))
                self._enter(branches[-1], part)
            elif part.name.startswith("elif") or part.name in ("else", "endif"):
                if not branches:
                    self._report(part, f"#{part.name} has no #if")
                elif part.name == "endif":
                    branches.pop()
                else:
                    self._enter(branches[-1], part)
            elif active:
                self._directive(part, any(branch.guessed for branch in branches))
        for branch in branches:
            self._report(branch.directive, f"#{branch.directive.name} has no #endif")
        self._stack.pop()

    def _report(
        self, at: Directive, message: str, sure: bool = True, rule: str = "preprocessor"
    ) -> None:
        severity: Severity = "error" if sure else "warning"
        self._unit.problems.append(at.place.problem(severity, rule, message))

    def _enter(self, branch: _Branch, directive: Directive) -> None:
        if branch.done:
            branch.active = False
            return
        branch.directive = directive
        branch.done = branch.active = directive.name == "else" or self._test(branch)

    def _test(self, branch: _Branch) -> bool:
        directive = branch.directive
        self._unit.conditions.append(directive)
        text = directive.text.replace(SPLICE, " ")
        if directive.name.endswith("def") and text in self._macros:
            self._macros.consulted.add(text)
            return not directive.name.endswith("ndef")
        if directive.name.endswith("def"):
            negation = "!" if directive.name.endswith("ndef") else ""
            text = f"{negation}defined {text.split()[0] if text.split() else ''}"
        tested: set[str] = set()

        def note(name: str, read_as_zero: bool) -> int:
            branch.guessed = True
            self._macros.consulted.add(name)
            known = self._unit.undefined.get(name)
            if not known or read_as_zero > known.read_as_zero:
                found = UndefinedName(name, directive.place, read_as_zero)
                self._unit.undefined[name] = found
            return 0

        def defined(match: re.Match[str]) -> str:
            tested.add(name := match[1] or match[2])
            self._macros.consulted.add(name)
            known = name in self._macros or name == "__has_include"
            return "1" if known else str(note(name, False))

        def has_include(match: re.Match[str]) -> str:
            name = match[1] or match[2] or ""
            found = self._search.find(name, directive.place.path)
            return str(int(bool(found or is_toolkit_header(name))))

        text = _HAS_FEATURE.sub("0", _HAS_INCLUDE.sub(has_include, text))
        text = _DEFINED.sub(defined, text)
        text = self._expand_condition(text, defined, directive.place)
        try:
            evaluate = compile_expression(text)
            return bool(evaluate(lambda name: note(name, name not in tested)))
        except ExpressionError as error:
            # Most often a function-like macro from a header that is not here.
            call = re.search(r"([A-Za-z_]\w*)\s*\(", text)
            if call:
                note(call[1], True)
            why = f"{call[1]} is not defined" if call else error
            message = (
                f"this #{directive.name} cannot be evaluated and is taken as false"
            )
            self._report(directive, f"{message}: {why}", sure=not call)
            return False

    def _expand_condition(
        self, text: str, defined: Callable[[re.Match[str]], str], place: SourceLine
    ) -> str:
        """A macro may itself say ``defined(X)``, where X must stay unexpanded."""
        for _ in range(8):
            names = self._macros.definitions.keys() & IDENTIFIER.findall(text)
            texts = {n: self._macros.definitions[n].text[len(n) :] for n in names}
            bodies = {n: t for n, t in texts.items() if "defined" in t and t[0] != "("}
            if not bodies:
                break
            text = _DEFINED.sub(defined, _substitute(text, bodies))
        return _DEFINED.sub(defined, self._macros.expand_text(text, place))

    def _directive(self, directive: Directive, guessed: bool) -> None:
        text = directive.text.replace(SPLICE, " ").strip()
        if self._depth <= 0:
            self._end_statement()
        match directive.name:
            case "define":
                self._macros.define(directive.text, directive.place)
            case "undef" if text:
                self._macros.undefine(text.split()[0])
            case "include" | "include_next":
                self._include(text, directive)
            case "pragma" if text == "once":
                self._once.add(self._search.real(directive.place.path))
            case "pragma" if text.startswith("pack"):
                self._unit.active.append(CodeBlock(f"#pragma {text}", directive.place))
            case "pragma" if saved := _SAVED_MACRO.match(text):
                (self._macros.push if saved[1] == "push" else self._macros.pop)(
                    saved[2]
                )
            case "error":
                doubt = ", perhaps because a define is missing" if guessed else ""
                message = f"#error {text} is reached{doubt}"
                self._report(directive, message, not guessed, "error-directive")

    def _include(self, text: str, directive: Directive) -> None:
        place = directive.place
        if text[:1] not in ('"', "<"):
            text = self._macros.expand_text(text, place).strip()
        match = re.match(_HEADER_NAME, text)
        name = (match[1] or match[2]) if match else text
        if not name:
            self._report(directive, "#include names no file")
            return
        path = self._search.find(name, place.path)
        if not path:
            self._unit.missing.setdefault(name, MissingInclude(name, place))
            return
        if (self._keeps_all and path in self._unit.files) or (
            self._once and self._search.real(path) in self._once
        ):
            return
        if self._stack.count(path) >= _MAX_SELF_INCLUDES:
            start = len(self._stack) - 1 - self._stack[::-1].index(path)
            cycle = " -> ".join(file.name for file in [*self._stack[start:], path])
            raise InputError(f"include cycle without a guard: {cycle}", *place)
        self._includes += 1
        if self._includes > MAX_INCLUDES or len(self._stack) >= _MAX_INCLUDE_DEPTH:
            raise InputError(
                f"more than {MAX_INCLUDES:,} includes, or {_MAX_INCLUDE_DEPTH} deep",
                *place,
            )
        self._read(path, self._unit.files[place.path] if self._stack[1:] else place)

    def _code(self, block: CodeBlock) -> None:
        self._unit.active.append(block)
        is_whole = self._keeps_all or not self._matters(block)
        for piece in (block,) if is_whole else block.pieces:
            if self._matters(piece):
                self._lines(piece)
            else:
                self._end_statement()
                self._keep(piece)

    def _matters(self, block: CodeBlock) -> bool:
        relevant = self._macros.relevant(block.names)
        return bool(relevant or self._depth or block.open_parentheses)

    def _lines(self, block: CodeBlock) -> None:
        path, number = block.place
        for text in block.text.split("\n"):
            if text.strip():
                if self._depth <= 0 and not self._continues(text):
                    self._end_statement()
                self._statement.append(CodeBlock(text + "\n", SourceLine(path, number)))
                self._depth += open_parentheses(text)
            number += 1 + text.count(SPLICE)

    def _keep(self, *blocks: CodeBlock) -> None:
        for block in blocks if self._keeps_all else ():
            starts = [0, *(end.end() for end in _LINE_END.finditer(block.text))]
            path, first = block.place
            places = [SourceLine(path, first + n) for n in range(len(starts))]
            self._unit.lines.append(ExpandedLine(block.text, starts, places))

    def _continues(self, text: str) -> bool:
        """Whether `text` holds the arguments or name that the last line still lacks."""
        if not self._statement:
            return False
        unnamed = "__global__" in self._statement[0].text and len(self._statement) < 6
        return text.lstrip().startswith("(") or (
            unnamed and not any(re.search("[{;]", b.text) for b in self._statement)
        )

    def _end_statement(self) -> None:
        statement, self._statement, self._depth = self._statement, [], 0
        text = "".join(block.text for block in statement)
        if not text or not self._macros.relevant(frozenset(IDENTIFIER.findall(text))):
            self._keep(*statement)
            return
        self._task.check()
        lines, errors = self._macros.expand(statement)
        self._unit.lines += _joined(lines) if "__global__" in text else lines
        place = statement[0].place
        self._unit.problems += (place.problem("error", "macro", e) for e in errors)


def _substitute(text: str, bodies: Mapping[str, str]) -> str:
    return IDENTIFIER.sub(lambda word: bodies.get(word.group(), word.group()), text)


def _joined(lines: list[ExpandedLine]) -> list[ExpandedLine]:
    """A function's head on one line, so that its name and parameters can be read."""
    text = ""
    offsets: list[int] = []
    places: list[SourceLine] = []
    for line in lines:
        offsets += (len(text) + offset for offset in line.offsets)
        places += line.places
        text += line.text + " "
    return [ExpandedLine(text, offsets, places)]
