"""Which op a dump shows, where its first line does not say.

Without module scope, nothing in a log tells apart the functions of one name in
different modules, ops with no name, or a nested module and the whole one.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from opscope.pipeline._dumps import Dump
from opscope.pipeline._parts import ModuleParts
from opscope.pipeline._snapshots import dump_text
from opscope.pipeline._syntax import inline_aliases
from opscope.pipeline._units import MODULE, VARIANT, Unit, first_symbol, units_by_name

_NESTED_MODULE = re.compile(rb'\n ++"?(?:builtin\.)?module\b')


@dataclass
class _Turns:
    """Namesakes go through a list of passes one after another, in the text's order."""

    passes: list[list[str]]  # that each has had since the last whole module
    last: int = 0

    def due(self, pass_name: str) -> int | None:
        """Whose turn it is. The first may be having a pass for a second time."""
        last = self.last
        if last and self._lags(last, pass_name):
            return last
        if last + 1 < len(self.passes) and self._lags(last + 1, pass_name):
            return last + 1 if last or self.passes[0][-1] == pass_name else None
        return None

    def _lags(self, number: int, pass_name: str) -> bool:
        had = len(self.passes[number])
        return self.passes[number - 1][had : had + 1] == [pass_name]


class Placer:
    def __init__(self, parts: Callable[[], ModuleParts]) -> None:
        self.guessed: set[str] = set()  # shared names, whose dumps went by likeness
        self._parts = parts
        self._outer: bytes | None = None  # the last module with modules inside it
        self._nested: set[str] | None = None  # their first symbols, once asked for
        self._named: tuple[bytes | None, Unit | None] = (None, None)
        self._inputs: dict[tuple[str, int], int] = {}  # hashes, by pass and result
        self._turns: dict[Unit, _Turns] = {}

    def unit(self, dump: Dump, started: Iterable[Unit | None]) -> Unit | None:
        """`started` are the units on which the dump's pass is known to be running."""
        assert dump.body is not None
        name = dump.unit
        if name is None or name.op == VARIANT:
            if dump.body is not self._named[0]:
                self._named = dump.body, self._name(dump.body, name)
            if (name := self._named[1]) is None:
                self._inputs.clear()
                self._turns.clear()
                return None
        count = self._parts().count(name)
        if count < 2:
            return name
        for unit in started:
            if unit and unit.name == name:
                return unit
        turns = self._turns.get(name)
        if not turns or len(turns.passes) != count:
            turns = self._turns[name] = _Turns([[] for _ in range(count)])
        turns.last = self._number(name, dump, turns)
        turns.passes[turns.last].append(dump.header.pass_name)
        return Unit(name.op, name.symbol, turns.last)

    def _name(self, body: bytes, unit: Unit | None) -> Unit | None:
        if unit:
            return Unit(VARIANT, first_symbol(dump_text(body)))
        twice = body.find(b"module", body.find(b"module") + 1) >= 0
        if twice and _NESTED_MODULE.search(body):
            self._outer, self._nested = body, None
        elif self._outer:
            if self._nested is None:
                units = units_by_name(dump_text(self._outer))
                self._nested = {unit.symbol for unit in units if unit.op == MODULE}
            if (symbol := first_symbol(dump_text(body))) in self._nested:
                return Unit(MODULE, symbol)
            self._outer = None
        return None

    def _number(self, name: Unit, dump: Dump, turns: _Turns) -> int:
        parts, text = self._parts(), inline_aliases(dump_text(dump.body or b"")).strip()
        texts = [
            parts.text_of(Unit(name.op, name.symbol, number)).strip()
            for number in range(len(turns.passes))
        ]
        if not dump.header.after and text in texts:
            return texts.index(text)
        if name.symbol:
            self.guessed.add(name.symbol)
        if (due := turns.due(dump.header.pass_name)) is not None:
            return due
        # Copies of one function get the same dumps, and each is most like the copy
        # that had it first. But a pass makes the same result of the same input.
        step = dump.header.pass_name, hash(text)
        hashes = [hash(known) for known in texts]
        if step in self._inputs and self._inputs[step] in hashes:
            return hashes.index(self._inputs[step])
        words = _words(text)
        distances = [Indel.distance(words, _words(known)) for known in texts]
        nearest = distances.index(min(distances))
        self._inputs[step] = hashes[nearest]
        return nearest


def _words(text: str) -> list[str]:
    """Lines, for a text so long that comparing its words would be slow."""
    return text.split() if len(text) < 20_000 else text.split("\n")
