"""The text that AscendC::DumpTensor prints, amid whatever else is in a log."""

import collections
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from natsort import natsorted

from opscope.base import InputError, UnsupportedError, read_text
from opscope.tensors._dtypes import Array, DType, find_dtype
from opscope.tensors._stored import Bytes, Members, StoredTensor, source_name
from opscope.tensors._values import round_to

_PREFIX = r"\[(?:(AI[VC]) )?Block (\d+)(?:/\d+)?\]"
_MARKERS = re.compile(
    rf"{_PREFIX}|DumpHead:[ \t]*(?P<head>.*)|DumpTensor:(?P<fields>[^\[\n]*)"
    rf"(?P<reshaped>\s*(?:{_PREFIX}\s*)?shape is .*)?"
)
_FIELD = re.compile(r"(\w+)[ \t]*=[ \t]*([\w.-]+)")
_BRACKET = re.compile(r"[\[\]]|DumpTensor:|DumpHead:")
_TAG = re.compile(rf"{_PREFIX}|\[(?:DEBUG|INFO|WARN|WARNING|ERROR)\]")
_PRINTED_STEP = 1e-6


@dataclass(frozen=True)
class _Record:
    """One call's output. `body` is the bracketed text, or None if it never ends."""

    line: int
    core: str
    fields: dict[str, str]
    body: str | None


def read_dump_log(path: Path, data: Bytes) -> Members:
    """A member ``DESC.CORE.N`` per call, and ``DESC`` for all of a desc's, joined."""
    calls: dict[str, dict[str, list[_Record]]] = collections.defaultdict(dict)
    for record in _records(read_text(path)):
        desc = record.fields.get("desc", "0")
        calls[desc].setdefault(record.core, []).append(record)
    if not calls:
        raise InputError("holds no DumpTensor output", path)
    groups = {}
    for desc, cores in calls.items():
        single = {
            f"{desc}.{core}.{number}": [record]
            for core in natsorted(cores)
            for number, record in enumerate(cores[core])
        }
        groups[desc] = [record for (record,) in single.values()]
        if len(single) > 1:
            groups |= single
    return {
        name: functools.partial(_tensor, records, path, name)
        for name, records in groups.items()
    }


def _records(text: str) -> Iterator[_Record]:
    core, line, counted = "core0", 1, 0
    for match in _MARKERS.finditer(text):
        if match["head"] is not None:
            head = dict(_FIELD.findall(match["head"]))
            if named := re.match(r"(AI[VC]|MIX)-\d+", match["head"]):
                core = named[0]
            elif "block_id" in head:
                core = f"core{head['block_id']}"
        elif match["fields"] is None:
            core = f"{match[1]}-{match[2]}" if match[1] else f"core{match[2]}"
        else:
            line += text.count("\n", counted, match.start())
            counted = match.start()
            fields = dict(_FIELD.findall(match["fields"]))
            if match["reshaped"]:  # a ShapeInfo of another size decides what is shown
                fields.pop("dump_size", None)
            yield _Record(line, core, fields, _bracketed(text, match.end()))


def _bracketed(text: str, position: int) -> str | None:
    depth = start = 0
    for match in _BRACKET.finditer(text, position):
        if match[0] == "[":
            start = start if depth else match.start()
            depth += 1
        elif match[0] != "]":
            break
        elif depth:
            depth -= 1
            if not depth and not _TAG.fullmatch(text, start, match.end()):
                return re.sub(_PREFIX, "", text[start : match.end()])
    return None


def _tensor(records: list[_Record], path: Path, name: str) -> StoredTensor:
    type_name = records[0].fields.get("data_type", "")
    if not (dtype := find_dtype(type_name)) or dtype.kind == "complex":
        raise UnsupportedError(
            f"data_type {type_name!r} is not supported", path, records[0].line
        )
    for record in records:
        if find_dtype(record.fields.get("data_type", "")) != dtype:
            raise InputError(
                f"desc {name} is used for several dtypes; name one call, as in "
                f"{name}.{record.core}.0",
                path,
                record.line,
            )
    values = np.concatenate([_values(record, dtype, path) for record in records])
    notes = []
    if len(records) > 1:
        notes.append(f"{len(records)} DumpTensor calls were joined, core by core")
    if dtype.is_float:
        notes.append("DumpTensor prints six decimals, so small values have lost digits")
    return StoredTensor(
        source_name(path, name),
        values,
        dtype,
        None,
        resolution=_PRINTED_STEP if dtype.is_float else 0.0,
        notes=tuple(notes),
    )


def _values(record: _Record, dtype: DType, path: Path) -> Array:
    if record.body is None:
        raise InputError(
            "cut short: this DumpTensor list never ends", path, record.line
        )
    # A dash fills the places of a ShapeInfo that lie beyond the dumped elements.
    words = [word for word in re.findall(r"[^\s,\[\]]+", record.body) if word != "-"]
    stated = record.fields.get("dump_size", "")
    if stated.isdecimal() and int(stated[:20]) != len(words):
        raise InputError(
            f"dump_size is {stated}, but {len(words)} values follow", path, record.line
        )
    try:
        if dtype.is_float:
            return round_to([float(word) for word in words], dtype)
        return np.array([int(word) for word in words], dtype.numpy)
    except (ValueError, OverflowError) as error:
        raise InputError(f"not {dtype} values: {error}", path, record.line) from None
