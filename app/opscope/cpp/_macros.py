"""The macro table. pcpp expands; a macro is handed to it only once it is needed."""

import bisect
import functools
import itertools
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pcpp

from opscope.base import InputError
from opscope.cpp._source import IDENTIFIER, LITERAL, SPLICE, CodeBlock, SourceLine

# Tokens that expansion may handle: a fixed allowance, and more for each one read.
_FREE_WORK = 200_000
_WORK_PER_TOKEN = 200
_LONG_LIST = 400
_MAX_REMEMBERED = 1 << 18  # characters
_MAX_VERSIONS = 32

_PLAIN_KEY = re.compile(r"\bTILING_KEY_IS\(([0-9]\w*)\)")
_KEY_MACROS = {
    "TILING_KEY_VAR": "TILING_KEY_VAR g_tilingKey",
    "TILING_KEY_IS": "TILING_KEY_IS(key) (TILING_KEY_VAR == (key))",
}

_WRAPPER = re.compile(r"\w+\((?:(\w+), )?\.\.\.\) (@@.*\{)__VA_ARGS__\}")
_TOKEN = re.compile(
    r"(?P<CPP_WS>[ \t\f\v]+|\n)|(?P<CPP_ID>[A-Za-z_]\w*)|(?P<CPP_DPOUND>##)"
    rf"|(?P<OTHER>\d[\w.']*|{LITERAL}|.)"
)


@dataclass(frozen=True)
class ExpandedLine:
    """A line as the compiler would print it, and where each part was written."""

    text: str
    offsets: Sequence[int]
    places: Sequence[SourceLine]
    spellings: Mapping[int, str] = field(default_factory=dict)  # macro behind a number

    def place_of(self, offset: int = 0) -> SourceLine:
        return self.places[max(bisect.bisect_right(self.offsets, offset) - 1, 0)]


class MacroDefinition(NamedTuple):
    text: str  # from the name on
    place: SourceLine | None  # None for what is built in


@functools.lru_cache(maxsize=4096)
def _predefined(text: str) -> tuple[str, MacroDefinition]:
    return re.split(r"\W", text, maxsplit=1)[0], MacroDefinition(text, None)


_Expansion = tuple[list[ExpandedLine], list[str]]


@functools.lru_cache(maxsize=4096)
def _expansions(
    *statement: object,
) -> list[tuple[dict[str, MacroDefinition | None], _Expansion]]:
    """What a statement has become before, each time with the macros that it met."""
    return []


class _Token:
    """What pcpp needs of a token, and the place that it would otherwise overwrite."""

    __slots__ = ("expanded_from", "lineno", "place", "source", "type", "value")

    def __init__(self, kind: str, value: str, place: SourceLine | None) -> None:
        self.type = kind
        self.value = value
        self.place = place
        self.source = ""
        self.lineno = 0
        self.expanded_from: list[str] = []

    def __copy__(self) -> "_Token":
        twin = _Token(self.type, self.value, self.place)
        twin.expanded_from += self.expanded_from
        return twin


def _tokenize(text: str, place: SourceLine | None) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        kind, value = match.lastgroup or "", match.group()
        if kind == "CPP_WS":
            if place and (lines := value.count(SPLICE) + (value == "\n")):
                place = SourceLine(place.path, place.line + lines)
            value = value if value == "\n" else " "
        tokens.append(_Token(kind, value, place))
    return tokens


class _Expander(pcpp.Preprocessor):  # type: ignore[misc]
    """pcpp with a work limit, source places, and linear time on long lists."""

    def __init__(self, table: "Macros") -> None:
        self._table = table
        super().__init__()
        self.macros.clear()
        self.allowance = _FREE_WORK
        self.errors: list[str] = []
        self._call_place: SourceLine | None = None

    def on_error(self, file: str, line: int, msg: str) -> None:
        self.errors.append(msg)

    def collect_args(self, tokenlist: list[_Token], ignore_errors: bool = False) -> Any:
        self._call_place = tokenlist[0].place
        return super().collect_args(tokenlist, False)

    def macro_expand_args(self, macro: Any, args: list[list[_Token]]) -> list[_Token]:
        place = self._call_place
        tokens: list[_Token] = super().macro_expand_args(macro, args)
        for token in tokens:
            token.place = token.place or place
            self.allowance -= len(token.value) >> 5  # ## and # make tokens grow
        return tokens

    def expand_macros(
        self, tokens: list[_Token], expanding_from: Sequence[str] = ()
    ) -> list[_Token]:
        self._table.consulted |= (names := {token.value for token in tokens})
        if any(name.startswith("ASCENDC_TPL_") for name in names):
            tokens = _unwrapped(tokens, self._table.definitions)
            names = {token.value for token in tokens}
        for name in names:
            if name in self._table and name not in self.macros:
                text, place = self._table.definitions[name]
                place = None if self._table.markers is None else place
                self.define(body := _tokenize(text, place))
                self.allowance += _WORK_PER_TOKEN * len(body)
        expanded: list[_Token] = []
        for part in _split_at_commas(tokens) if len(tokens) > _LONG_LIST else [tokens]:
            expanded += super().expand_macros(part, list(expanding_from))
        self.allowance -= len(expanded) + 1
        if self.allowance < 0:
            raise OverflowError
        return expanded


def _unwrapped(
    tokens: list[_Token], definitions: Mapping[str, MacroDefinition]
) -> list[_Token]:
    """Expands the built-in macros that only put braces around their arguments.

    Template keys nest them three deep around thousands of tokens, all of which pcpp
    would copy and scan again at each level.
    """
    done: list[_Token] = []
    is_wrapper: list[bool] = []  # for each parenthesis that is open
    index = 0
    while index < len(tokens):
        token = tokens[index]
        index += 1
        known = definitions.get(token.value) if all(is_wrapper) else None
        form = _WRAPPER.fullmatch(known.text) if known and not known.place else None
        ahead = (i for i in range(index, len(tokens)) if tokens[i].type != "CPP_WS")
        if form and (head := list(itertools.islice(ahead, 3 if form[1] else 1))):
            words = [tokens[i].value for i in head]
            if words[0] == "(" and (not form[1] or words[2:] == [","]):
                opening = form[2].replace(f"##{form[1]}", "".join(words[1:2]))
                token, index = _Token("OTHER", opening, token.place), head[-1] + 1
                is_wrapper.append(True)
        elif token.value == "(":
            is_wrapper.append(False)
        elif token.value == ")" and is_wrapper and is_wrapper.pop():
            token = _Token("OTHER", "}", token.place)
        elif token.value == "\n" and any(is_wrapper):
            token = _Token("CPP_WS", " ", token.place)
        done.append(token)
    return tokens if is_wrapper else done


def _split_at_commas(tokens: list[_Token]) -> Iterable[list[_Token]]:
    """pcpp copies the rest of its input at every call, so give it short inputs."""
    depth = start = 0
    for index, token in enumerate(tokens):
        depth += (token.value == "(") - (token.value == ")")
        if not depth and token.value in ",;{}" and index - start > _LONG_LIST // 4:
            yield tokens[start:index]
            start = index
    yield tokens[start:]


class Macros:
    """`markers` are the words whose appearance makes a line worth expanding.

    With None every macro is, and what it yields is placed where it is used.
    """

    def __init__(self, markers: frozenset[str] | None) -> None:
        self.definitions: dict[str, MacroDefinition] = {}
        self.markers = markers
        self.consulted: set[str] = set()
        self._leads: dict[str, bool] = {}
        self._pushed: dict[str, list[MacroDefinition | None]] = {}

    @functools.cached_property
    def _expander(self) -> _Expander:
        return _Expander(self)

    def __contains__(self, name: str) -> bool:
        return name in self.definitions

    def predefine(self, texts: Iterable[str]) -> None:
        """Each starts with the macro's name. For a table that is still empty."""
        self.definitions.update(map(_predefined, texts))

    def define(self, text: str, place: SourceLine | None = None) -> None:
        if name := IDENTIFIER.match(text := text.lstrip(f" {SPLICE}")):
            self.undefine(name.group())
            self.definitions[name.group()] = MacroDefinition(text, place)

    def undefine(self, name: str) -> None:
        self.definitions.pop(name, None)
        if "_expander" in vars(self):
            self._expander.macros.pop(name, None)
        self._leads.clear()

    def push(self, name: str) -> None:
        self._pushed.setdefault(name, []).append(self.definitions.get(name))

    def pop(self, name: str) -> None:
        if stack := self._pushed.get(name):
            self.undefine(name)
            if definition := stack.pop():
                self.definitions[name] = definition

    def relevant(self, names: frozenset[str]) -> frozenset[str]:
        """Those of `names` that are markers or may expand to one."""
        macros = self.definitions.keys() & names
        if (markers := self.markers) is None:
            return frozenset(macros)
        return (names & markers).union(m for m in macros if self._leads_to(m, markers))

    def _leads_to(self, name: str, markers: frozenset[str]) -> bool:
        if name not in self._leads:
            self._leads[name] = False
            seen, pending = {name}, [name]
            while pending:
                text = self.definitions[pending.pop()].text
                used = set(IDENTIFIER.findall(text))
                if "##" in text or "@@" in text or not used.isdisjoint(markers):
                    self._leads[name] = True
                    break
                pending += (fresh := (self.definitions.keys() & used) - seen)
                seen |= fresh
        return self._leads[name]

    def expand(self, blocks: Sequence[CodeBlock]) -> _Expansion:
        """The lines that `blocks` become, and the misuses of macros in them."""
        if len(blocks) == 1 and (text := self._plain_keys(blocks[0].text)):
            return [ExpandedLine(text, (0,), (blocks[0].place,))], []
        statement = tuple((block.text, block.place) for block in blocks)
        earlier = _expansions(self.markers is None, statement)
        for used, result in earlier:
            if all(map(operator.eq, map(self.definitions.get, used), used.values())):
                self.consulted.update(used)
                return result
        before, self.consulted = self.consulted, set()
        try:
            result = self._expand(blocks)
        finally:
            names, self.consulted = self.consulted, before
            before |= names
        if sum(len(line.text) for line in result[0]) < _MAX_REMEMBERED:
            earlier.append(
                ({name: self.definitions.get(name) for name in names}, result)
            )
            del earlier[:-_MAX_VERSIONS]
        return result

    def _expand(self, blocks: Sequence[CodeBlock]) -> _Expansion:
        expander, place = self._expander, blocks[0].place
        tokens = [t for block in blocks for t in _tokenize(block.text, block.place)]
        expander.allowance += _WORK_PER_TOKEN * len(tokens)
        expander.errors = []
        try:
            expanded = expander.expand_macros(list(tokens))
        except (OverflowError, RecursionError):
            name = next((t.value for t in tokens if t.value in self), "a macro")
            message = (
                f"runaway macro: {name} would expand to over {_FREE_WORK:,} tokens"
            )
            raise InputError(message, *place) from None
        except (IndexError, AttributeError, TypeError):
            raise InputError("a macro used here is malformed", *place) from None
        return _lines(expanded, place), expander.errors

    def _plain_keys(self, line: str) -> str | None:
        """A short cut for the commonest line, whose only macro is a key's test."""
        text, count = _PLAIN_KEY.subn(r"(g_tilingKey == (\1))", line.rstrip())
        if not count or re.search(f"[\"'\n{SPLICE}]", text):
            return None
        usual = all(
            name in self and self.definitions[name].text == definition
            for name, definition in _KEY_MACROS.items()
        )
        done = self.definitions.keys().isdisjoint(IDENTIFIER.findall(text))
        return " ".join(text.split()) if usual and done else None

    def expand_text(self, text: str, place: SourceLine) -> str:
        if self.definitions.keys().isdisjoint(IDENTIFIER.findall(text)):
            return text
        return "\n".join(line.text for line in self.expand([CodeBlock(text, place)])[0])


def _lines(tokens: list[_Token], place: SourceLine) -> list[ExpandedLine]:
    lines, parts, length = [], [""], 0
    offsets, places, spellings = [0], [place], dict[int, str]()
    for token in tokens:
        value = token.value
        if value == "\n" and not token.expanded_from:
            lines.append(ExpandedLine("".join(parts), offsets, places, spellings))
            spellings = {}
            parts, length, offsets, places = [""], 0, [0], [token.place or place]
            continue
        if value.isspace():
            if parts[-1] == " ":
                continue
            value = " "
        elif token.place and token.place != places[-1]:
            offsets.append(length)
            places.append(token.place)
        if token.expanded_from and value[:1].isdigit():
            spellings[length] = token.expanded_from[0]
        parts.append(value)
        length += len(value)
    return (
        [*lines, ExpandedLine("".join(parts), offsets, places, spellings)]
        if length
        else lines
    )
