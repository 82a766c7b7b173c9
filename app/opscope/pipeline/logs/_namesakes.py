"""Which op a dump shows, where its first line does not say.

Without module scope, nothing in a log tells apart the functions of one name in
different modules, ops with no name, or a nested module and the whole one.
"""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from opscope.mlir import MODULE, SYMBOL, Unit, places, rfind_bytes
from opscope.pipeline._dump_text import bare_text, dump_text
from opscope.pipeline.logs._module_tree import ModuleTree
from opscope.pipeline.logs._scanner import PassDump

_NESTED_MODULE = re.compile(rb'\n ++"?(?:builtin\.)?module\b')
_SYMBOL = re.compile(SYMBOL)
_SYMBOLS_ASKED = 4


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


class Namesakes:
    def __init__(self, parts: Callable[[], ModuleTree]) -> None:
        self.guessed: set[str] = set()  # shared names, whose dumps went by likeness
        self._parts = parts
        self._certain: tuple[bytes, Unit | None] = (b"", None)  # dumps often repeat
        self._nests = False  # whether the whole module has modules inside it
        self._inputs: dict[tuple[str, int], int] = {}  # hashes, by pass and result
        self._turns: dict[Unit, _Turns] = {}

    def unit(self, dump: PassDump, started: Sequence[Unit | None]) -> Unit | None:
        """`started` are the units on which the dump's pass is known to be running."""
        assert dump.body is not None
        name = dump.unit
        if name and self._parts().count(name) < 2:
            return name
        for unit in started:
            if unit and (unit.name == name if name else unit.op == MODULE):
                return unit
        if dump.body == self._certain[0]:
            return self._certain[1] or self._whole(dump.body, self._nests)
        among: Sequence[int] = ()
        if name is None:
            nests = _has_nested_module(dump.body)
            # One with modules inside it is known for a nested one only by its name.
            may_be_nested = not nests or b"module @" in dump.body
            if self._nests and may_be_nested and None not in started:
                name, among = self._nested_module(dump.body, nests)
            if name is None or not among:
                return self._whole(dump.body, nests)
        elif not name.is_function:
            among = self._holders(dump_text(dump.body), name)
        if len(among) == 1:
            self._certain = dump.body, Unit(name.op, name.symbol, among[0])
            return self._certain[1]
        count = self._parts().count(name)
        turns = self._turns.get(name)
        if not turns or len(turns.passes) != count:
            turns = self._turns[name] = _Turns([[] for _ in range(count)])
        turns.last = self._number(name, among or range(count), dump, turns)
        turns.passes[turns.last].append(dump.header.pass_name)
        return Unit(name.op, name.symbol, turns.last)

    def restart_at(self, module: bytes) -> None:
        self._whole(module, _has_nested_module(module))

    def _whole(self, body: bytes, nests: bool) -> Unit | None:
        self._certain, self._nests = (body, None), nests
        self._inputs.clear()
        self._turns.clear()
        return None

    def _nested_module(self, body: bytes, nests: bool) -> tuple[Unit, Sequence[int]]:
        """Its name, and which of that name it may be: none, if it is the whole one."""
        parts, text = self._parts(), dump_text(body)
        first = list(itertools.islice(places(text), 2))
        name = first[0].unit if first else Unit(MODULE, "")
        if name.symbol or len(first) == 1:  # named, or empty
            return name, range(parts.count(name))
        return name, () if nests else self._holders(text, name)

    def _holders(self, text: str, name: Unit) -> list[int]:
        """The units of this name that had the symbols which `text` has."""
        inside = (p.unit.symbol for p in places(text) if p.indent and p.unit.symbol)
        answers = (self._parts().holders(symbol, name) for symbol in inside)
        known = (numbers for numbers in answers if numbers is not None)
        asked = list(itertools.islice(known, _SYMBOLS_ASKED))
        return sorted(set.intersection(*asked)) if asked else []

    def _number(
        self, name: Unit, among: Sequence[int], dump: PassDump, turns: _Turns
    ) -> int:
        parts, text = self._parts(), bare_text(dump.body or b"").strip()
        texts = [parts.text_of(Unit(name.op, name.symbol, n)).strip() for n in among]
        if not dump.header.after and text in texts:
            return among[texts.index(text)]
        self.guessed.add(f"@{name.symbol}" if name.symbol else name.op)
        due = turns.due(dump.header.pass_name)
        if due is not None and due in among:
            return due
        # Copies of one function get the same dumps, and each is most like the copy
        # that had it first. But a pass makes the same result of the same input.
        step = dump.header.pass_name, hash(text)
        hashes = [hash(known) for known in texts]
        if step in self._inputs and self._inputs[step] in hashes:
            return among[hashes.index(self._inputs[step])]
        # The symbols that an op refers to outlast most passes, so they count first.
        words, symbols = _words(text), set(_SYMBOL.findall(text))
        distances = [
            (len(symbols ^ set(_SYMBOL.findall(k))), Indel.distance(words, _words(k)))
            for k in texts
        ]
        nearest = distances.index(min(distances))
        self._inputs[step] = hashes[nearest]
        return among[nearest]


def _has_nested_module(body: bytes) -> bool:
    end = rfind_bytes(body, b"module") + len(b"module") + 1  # mostly in the first line
    return _NESTED_MODULE.search(body, 0, end) is not None


def _words(text: str) -> list[str]:
    """Lines, for a text so long that comparing its words would be slow."""
    return text.split() if len(text) < 20_000 else text.split("\n")
