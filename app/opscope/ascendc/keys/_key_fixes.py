"""Quick fixes that write a misread key's number in decimal."""

import dataclasses
import re
from collections.abc import Iterator

from opscope.ascendc.keys._key_set import KeySet
from opscope.base import Fix, Problem, TextEdit
from opscope.cpp import IDENTIFIER, Macros, SourceCache, SourceLine, constant_value

_RULES = ("hex-key", "binary-key", "octal-key", "separator-key")
_LONGEST_LINE = 2_000  # each problem reads its whole line
_NOT_DECIMAL = re.compile(r"\b(0[xX][\da-fA-F']+|0[bB]?[\d']+|\d+'[\d']+)")


def with_fixes(keyset: KeySet, macros: Macros, cache: SourceCache) -> Iterator[Problem]:
    """The problems; a fix goes to a number on their line, or in a macro used there."""
    for problem in keyset.problems:
        if problem.rule not in _RULES or not (problem.path and problem.line):
            yield problem
            continue
        used = SourceLine(problem.path, problem.line)
        if len(cache.line(used)) > _LONGEST_LINE:
            yield problem
            continue
        names = macros.definitions.keys() & IDENTIFIER.findall(cache.line(used))
        places = {used, *(macros.definitions[name].place for name in names)}
        edits = [
            TextEdit(place.line, found.start() + 1, place.line, found.end() + 1, meant)
            for place in places
            if place and place.path == problem.path
            for found in _NOT_DECIMAL.finditer(cache.line(place))
            if problem.message.endswith(
                f"; write {(meant := str(constant_value(found[1])))}"
            )
        ]
        fix = Fix(f"Write {edits[0].text}", (edits[0],)) if len(edits) == 1 else None
        yield dataclasses.replace(problem, fix=fix)
