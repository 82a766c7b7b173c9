"""Keys announced by ``TILING_KEY_IS`` and ``TILING_KEY_LIST``, misreads included."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from opscope.ascendc.keys._key_set import Absence
from opscope.ascendc.keys._markers import KeyTest
from opscope.ascendc.keys._template import KEY_BITS
from opscope.base import Fix, Problem, TextEdit
from opscope.cpp import IDENTIFIER, Macros, SourceCache, SourceLine, constant_value

_DIGITS = re.compile(r"-?[0-9]{1,40}")
_PLAIN = re.compile(r"(0|[1-9][0-9]*)[uUlL]{0,3}")
_NOT_DECIMAL = re.compile(r"\b(0[xX][\da-fA-F']+|0[bB]?[\d']+|\d+'[\d']+)")
_LONGEST_LINE = 2_000  # each fix reads its whole line
_MISREADS = (
    (r"0[xX][\da-fA-F']+\w*", "hex-key", "it stops at the x"),
    (r"0[bB][01']+\w*", "binary-key", "it stops at the b"),
    (r"0[0-7]+[uUlL]*", "octal-key", "it ignores the leading 0, but C++ does not"),
    (r"[\d']+[uUlL]*", "separator-key", "it stops at the digit separator"),
    (r"[A-Za-z_:][\w:]*", "constexpr-key", "it cannot see constexpr or enum values"),
    (r"\(.*", "parenthesized-key", "it stops at the parenthesis"),
    (r".*", "arithmetic-key", "it does no arithmetic"),
)


class PlainKey(NamedTuple):
    place: SourceLine
    leader: int | None


class PlainKeys:
    """`evaluate` gives the value that C++ would, for saying what was meant."""

    def __init__(
        self,
        tests: Sequence[KeyTest],
        evaluate: Callable[[str], int | None] = constant_value,
        fix: Callable[[SourceLine, int], Fix | None] | None = None,
    ) -> None:
        self.keys: dict[int, PlainKey] = {}
        self.absent: dict[int, Absence] = {}
        self.problems: list[Problem] = []
        self._evaluate, self._fix = evaluate, fix
        for test in dict.fromkeys(tests):
            read = (self._read(argument, test.place) for argument in test.arguments)
            values = [value for value in read if value is not None]
            if test.grouped and values:
                self._add_list(values, test.place)
            elif values and not self._is_compiled(values[0]):
                self.keys[values[0]] = PlainKey(test.place, None)

    def _is_compiled(self, value: int) -> bool:
        return value in self.keys and self.keys[value].leader is None

    def _add_list(self, values: list[int], place: SourceLine) -> None:
        leader, *followers = values
        if self._is_compiled(leader):
            return
        if len(values) != 2:
            self._reject(place, f"TILING_KEY_LIST takes two keys, not {len(values)}")
        self.keys[leader] = PlainKey(place, None)
        for value in followers:
            if self._is_compiled(value):
                self._reject(
                    place, f"key {value} follows {leader}, but is a key already"
                )
            else:
                self.keys[value] = PlainKey(place, leader)

    def _reject(self, place: SourceLine, message: str) -> None:
        self.problems.append(place.problem("error", "key-list", message))

    def _read(self, text: str, place: SourceLine) -> int | None:
        digits = _DIGITS.match(text)
        taken = int(digits.group()) if digits else None
        if taken is not None and not 0 <= taken < 1 << KEY_BITS:
            message = f"key {taken} is not an unsigned {KEY_BITS}-bit number"
            self.problems.append(place.problem("error", "key-range", message))
            return None
        if _PLAIN.fullmatch(text):
            return taken
        meant = self._evaluate(text)
        if meant is not None and meant == taken:
            return taken
        rule, why = next((r, w) for p, r, w in _MISREADS if re.fullmatch(p, text))
        outcome = "no key" if taken is None else f"key {taken}"
        instead = "" if meant is None else f" instead of {meant}"
        message = f"CANN builds {outcome}{instead} for {text}: {why}"
        advice = f"; write {'a decimal number' if meant is None else meant}"
        problem = place.problem("warning", rule, message + advice)
        if meant is not None:
            self.absent[meant] = Absence(message, place)
            if self._fix and re.fullmatch(r"\d[\w']*", text):
                problem = dataclasses.replace(problem, fix=self._fix(place, meant))
        self.problems.append(problem)
        return taken


def decimal_fix(
    macros: Macros, cache: SourceCache, used: SourceLine, meant: int
) -> Fix | None:
    """Rewrites the number on that line, or in a macro that is used there."""
    if len(cache.line(used)) > _LONGEST_LINE:
        return None
    names = macros.definitions.keys() & IDENTIFIER.findall(cache.line(used))
    edits = tuple(
        TextEdit(place.line, found.start() + 1, place.line, found.end() + 1, str(meant))
        for place in {used, *(macros.definitions[name].place for name in names)}
        if place and place.path == used.path
        for found in _NOT_DECIMAL.finditer(cache.line(place))
        if constant_value(found[1]) == meant
    )
    return Fix(f"Write {meant}", edits) if len(edits) == 1 else None
