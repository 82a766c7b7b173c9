"""An operator's variants: the columns of its description, and its ``*_binary.json``."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from opscope.base import InputError, Problem, read_text
from opscope.opinfo import Op, Port, Tensor

_SPELLINGS = {"float": "float32", "bf16": "bfloat16", "float64": "double"}
_BITS = {"bool": "8", "double": "64"}
_MAX_NAMED = 4


@dataclass(frozen=True)
class Variant:
    """One combination of dtypes and formats, which is built as one binary."""

    tensors: tuple[Tensor, ...]
    binary_name: str = ""
    prebuilt: bool = True  # not so for a column that a binary list leaves out

    @property
    def label(self) -> str:
        return ", ".join(f"{t.name} {t.dtype} {t.format}" for t in self.tensors)


class _Slot(NamedTuple):
    """A port of a listed binary. The runtime goes by its position, not its name."""

    position: int
    tensor: Tensor
    by_width: bool  # any dtype of as many bits will do
    any_format: bool


class _Binary(NamedTuple):
    name: str
    line: int
    slots: tuple[_Slot, ...]

    @property
    def variant(self) -> Variant:
        return Variant(tuple(slot.tensor for slot in self.slots), self.name)


class BinaryList(NamedTuple):
    """Where there is one, the build makes these binaries and no others."""

    path: Path
    op_type: str
    binaries: tuple[_Binary, ...]

    @property
    def variants(self) -> tuple[Variant, ...]:
        return tuple(binary.variant for binary in self.binaries)


def read_binary_list(path: Path) -> BinaryList:
    text = read_text(path)
    lines = (n for n, line in enumerate(text.split("\n"), 1) if "bin_filename" in line)
    try:
        table = json.loads(text)
        binaries = tuple(
            _Binary(str(e.get("bin_filename", "")), next(lines, 1), tuple(_slots(e)))
            for e in table["op_list"]
        )
        return BinaryList(path, str(table["op_type"]), binaries)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        message = f"not a list of an operator's binaries: {error}"
        raise InputError(message, path, getattr(error, "lineno", None)) from None


def tensors_in(entry: Mapping[str, Any]) -> tuple[Tensor, ...]:
    """From a ``*_binary.json`` entry or a built JSON's ``supportInfo``."""
    return tuple(slot.tensor for slot in _slots(entry))


def _slots(entry: Mapping[str, Any]) -> Iterator[_Slot]:
    for side in ("inputs", "outputs"):
        ports = entry.get(side)
        for position, port in enumerate(ports if isinstance(ports, list) else ()):
            port = port[0] if isinstance(port, list) and port else port  # a dynamic one
            if isinstance(port, dict) and {"name", "dtype"} <= port.keys():
                dtype, layout = str(port["dtype"]), str(port.get("format") or "ND")
                dtype = _SPELLINGS.get(dtype, dtype)
                yield _Slot(
                    position,
                    Tensor(str(port["name"]), side == "outputs", dtype, layout),
                    port.get("dtype_match_mode") == "DtypeByte",
                    port.get("format_match_mode") != "FormatFixed",
                )


def variants_of(
    op: Op, listed: BinaryList | None
) -> tuple[tuple[Variant, ...], list[Problem]]:
    """The columns under their own numbers, then listed binaries that equal none.

    The problems are the ways in which the list and the description disagree.
    """
    columns = [op.variant(index) for index in range(op.variant_count)]
    if not listed or not listed.binaries:
        return tuple(map(Variant, columns)), []
    if not columns:
        return listed.variants, []
    match = _Match(op, columns, listed)
    variants = [
        Variant(tensors, match.names.get(index, ""), index in match.names)
        for index, tensors in enumerate(columns)
    ]
    known = set(columns)
    extra = {v.tensors: v for v in listed.variants if v.tensors not in known}
    return (*variants, *extra.values()), list(match.problems())


class _Match:
    """Which binary serves each column. Optional ports have no say in that."""

    def __init__(
        self, op: Op, columns: Sequence[tuple[Tensor, ...]], listed: BinaryList
    ) -> None:
        self._op, self._columns, self._listed = op, columns, listed
        self.names: dict[int, str] = {}
        self._strays: list[_Binary] = []
        self._tables: dict[object, dict[object, list[int]]] = {}
        exact = {binary.variant.tensors: binary.name for binary in listed.binaries}
        for binary in listed.binaries:
            served = self._served_by(binary)
            self._strays += [binary] * (not served)
            for index in served:
                self.names.setdefault(index, exact.get(columns[index], binary.name))

    def _port(self, slot: _Slot) -> Port | None:
        side = self._op.outputs if slot.tensor.is_output else self._op.inputs
        return side[slot.position] if slot.position < len(side) else None

    def _served_by(self, binary: _Binary) -> list[int]:
        slots = [
            (slot, port)
            for slot in binary.slots
            if (port := self._port(slot)) and port.param_type != "optional"
        ]
        shape = tuple((port.name, s.tensor.is_output, s[2:]) for s, port in slots)
        if shape not in self._tables:
            table = self._tables[shape] = {}
            for index, column in enumerate(self._columns):
                own = {tensor[:2]: tensor for tensor in column}
                traits = tuple(
                    _traits(slot, own.get((port.name, port.is_output), slot.tensor))
                    for slot, port in slots
                )
                table.setdefault(traits, []).append(index)
        return self._tables[shape].get(
            tuple(_traits(s, s.tensor) for s, _ in slots), []
        )

    def problems(self) -> Iterator[Problem]:
        op, listed = self._op, self._listed

        def warn(rule: str, message: str, line: int = 1) -> Problem:
            return Problem("warning", message, listed.path, line, rule=rule)

        if listed.op_type != op.name:
            yield warn("binary-op", f"its op_type is {listed.op_type}, not {op.name}")
        for binary in listed.binaries:
            if extra := [s.tensor.name for s in binary.slots if not self._port(s)]:
                message = f"it lists more ports than {op.name} has: {', '.join(extra)}"
                yield warn("binary-ports", message, binary.line)
                break
        if strays := self._strays:
            message = (
                f"no variant of {op.name} is {_dtypes(strays[0].variant.tensors)}, "
                "which is built here"
            )
            more = f"; the same goes for {len(strays) - 1:,} more" * (len(strays) > 1)
            yield warn("binary-stray", message + more, strays[0].line)
        if left := [i for i in range(len(self._columns)) if i not in self.names]:
            message = (
                f"{op.name} accepts {describe_variants(left, self._columns[left[0]])}, "
                "but this list builds no binary for that"
            )
            yield warn("binary-missing", message)


def _traits(slot: _Slot, tensor: Tensor) -> tuple[str, str]:
    dtype = tensor.dtype
    if slot.by_width:
        dtype = _BITS.get(dtype) or "".join(re.findall(r"\d+", dtype)[:1])
    return dtype, "" if slot.any_format else tensor.format


def _dtypes(tensors: Sequence[Tensor]) -> str:
    kinds = [f"{t.dtype} {t.format}".removesuffix(" ND") for t in tensors]
    if len(set(kinds)) == 1:
        return kinds[0]
    firsts = {kind: t.name for t, kind in reversed([*zip(tensors, kinds, strict=True)])}
    return ", ".join(f"{firsts[kind]} {kind}" for kind in dict.fromkeys(kinds))


def describe_variants(numbers: Sequence[int], first: Sequence[Tensor]) -> str:
    """As in ``bfloat16 (variant 2)``; `first` is the tensors of the first of them."""
    others = ", ".join(map(str, numbers[1:_MAX_NAMED]))
    more = f" and {len(numbers) - _MAX_NAMED:,} more" * (len(numbers) > _MAX_NAMED)
    also = f"; also {others}{more}" * bool(others)
    return f"{_dtypes(first)} (variant {numbers[0]}{also})"
