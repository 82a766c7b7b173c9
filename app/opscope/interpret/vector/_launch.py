"""Hands vector code to the vector unit. To the core, all of it is one instruction."""

import functools
import hashlib
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from opscope.interpret._machine import Machine
from opscope.interpret._memory import Buffer
from opscope.interpret._program import TAKEOVERS, Program, is_vector_function
from opscope.interpret._registry import Step, results
from opscope.interpret.vector._arguments import PIPE, Arguments
from opscope.interpret.vector._loops import captured
from opscope.interpret.vector._program import VectorProgram, is_native
from opscope.interpret.vector._unit import InOrder, VectorUnit, kind_of
from opscope.interpret.vector._vector import is_tritons
from opscope.interpret.vector._views import View
from opscope.mlir.ir import Module, Operation
from opscope.tensors import Array

_DIALECTS = ("vector", "ave")
_REMEMBERED_BYTES = 1 << 27


class _Outcome(NamedTuple):
    arguments: Sequence[Any]
    results: Sequence[Any]


class _Outcomes:
    """Most passes leave a vector function as it was, and it then gets the same data."""

    def __init__(self) -> None:
        self.known: dict[Hashable, _Outcome] = {}
        self._bytes = 0

    def add(self, key: Hashable, outcome: _Outcome) -> None:
        views = [v for v in (*outcome.arguments, *outcome.results) if type(v) is View]
        storages = {v.storage for v in views} | {
            v.usage.written for v in views if v.usage
        }
        self._bytes += sum(storage.data.size + 1000 for storage in storages) + 1000
        self.known[key] = outcome
        if self._bytes > _REMEMBERED_BYTES:
            self.known, self._bytes = {}, 0


_OUTCOMES = _Outcomes()


def _fingerprint(root: Operation) -> bytes:
    """Equal for equal code, whatever its names and places."""
    numbers: dict[object, int] = {}
    parts: list[object] = []
    for op in root.walk():
        inner = [v for r in op.regions for block in r.blocks for v in block.arguments]
        values = (*op.operands, *op.results, *inner)
        parts += op.name, [len(b.operations) for r in op.regions for b in r.blocks]
        parts += [(numbers.setdefault(v, len(numbers)), v.type.text) for v in values]
        if op.name != "func.func":
            own = op.attributes
            parts += own, [getattr(value, "literal", 0) for value in own.values()]
    return hashlib.sha256(repr(parts).encode()).digest()


class _Code:
    """The step for `op`, which runs `root`: itself, or the function that it calls."""

    def __init__(self, module: Module, op: Operation, root: Operation) -> None:
        self._module, self._root = module, root
        self._inputs = captured(op) if op is root else list(op.operands)
        self._key = _fingerprint(root), is_tritons(op)

    @functools.cached_property
    def _program(self) -> tuple[VectorProgram, Step]:
        program, root = VectorProgram(self._module, self._root), self._root
        if root.name != "func.func":
            return program, program.step(root)
        program.prepare(root)
        return program, lambda u, op, *own: results(u.call(root, own))

    def __call__(self, m: Machine, op: Operation, *_: Any) -> Any:
        given = [m.values[value] for value in self._inputs]
        for number, value in enumerate(self._inputs):
            if type(given[number]) is Buffer and kind_of(value) == "tensor":
                given[number] = m.read(given[number], op, PIPE)
        arguments, (after, made) = self._run(m, op, given, ())
        # Only now is it known what was read, for which the core may have other data.
        if changed := arguments.announce_reads(m, op, after):
            arguments, (after, made) = self._run(m, op, given, changed)
        arguments.write_back(m, op, after)
        pairs = zip(op.results, made, strict=True)
        return results([arguments.given_out(*pair, after, m.lanes) for pair in pairs])

    def _run(
        self,
        m: Machine,
        op: Operation,
        given: Sequence[Any],
        changed: Sequence[tuple[Buffer, Array]],
    ) -> tuple[Arguments, _Outcome]:
        while True:
            arguments = Arguments(self._inputs, given, changed)
            key = self._key, m.lanes, m.float64, arguments.digest()
            if outcome := _OUTCOMES.known.get(key):
                return arguments, outcome
            program, step = self._program
            u = VectorUnit(program, m, program.in_order)
            u.values = dict(zip(self._inputs, arguments.values, strict=True))
            try:
                made = step(u, op, *[u.values[value] for value in op.operands])
            except InOrder as dependent:
                program.in_order.add(dependent.loop)
                continue
            parts = [made] if len(op.results) == 1 else made if op.results else ()
            _OUTCOMES.add(key, outcome := _Outcome(arguments.values, parts))
            return arguments, outcome


def _take_over(program: Program, op: Operation) -> Step | None:
    """A call of a vector function, a loop of vector code, or one vector op."""
    if op.name == "func.call":
        callee = program.module.functions.get(op.attributes["callee"].name)
        if callee and is_vector_function(callee):
            return _Code(program.module, op, callee)
    is_loop = op.name == "scf.for" and all(map(is_native, op.walk()))
    if any(inner.dialect in _DIALECTS for inner in (op.walk() if is_loop else [op])):
        return _Code(program.module, op, op)
    return None


TAKEOVERS.append(_take_over)
