"""A case of a workspace, and its form as a TOML table."""

import dataclasses
import math
import operator
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opscope.case import MAX_REPEATS, Case
from opscope.tensors import split_spec


@dataclass(frozen=True)
class SavedCase:
    """`status` and `notes` are the engineer's, and have no effect on a verdict."""

    name: str
    request: Case
    status: str = ""
    notes: str = ""

    @property
    def unsaved_parts(self) -> tuple[str, ...]:
        """What a workspace cannot hold of this case."""
        request = self.request
        parts = {
            "compiler flags": request.compile_options.flags,
            "the golden script": request.golden_options.golden_script,
            "unsaved edits": request.text is not None,
        }
        return tuple(name for name, present in parts.items() if present)

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files and folders that its result depends on."""
        request = self.request
        if request.golden:
            return (split_spec(request.golden)[0], split_spec(request.source)[0])
        inputs = filter(None, request.golden_options.inputs)
        return (request.source, *(split_spec(spec)[0] for spec in inputs))


@dataclass(frozen=True)
class _Kind:
    """What a key accepts, and how its value differs between file and memory."""

    wanted: str
    accepts: Callable[[Any], bool]
    read: Callable[[Any, Path], Any] = lambda value, _: value
    write: Callable[[Any, Path], Any] = lambda value, _: value


def _absolute(spec: str, folder: Path) -> str:
    # Backslashes come from colleagues on Windows.
    return spec and os.path.normpath(folder / spec.replace("\\", "/"))


def _relative(spec: str | Path, folder: Path) -> str:
    return (spec and Path(os.path.relpath(spec, folder)).as_posix()) or ""


def _whole(low: int, high: int) -> _Kind:
    return _Kind(
        f"a whole number from {low} to {high}",
        lambda value: type(value) is int and low <= value <= high,
    )


def _list_of(item: _Kind, length: int | None = None) -> _Kind:
    return _Kind(
        f"a list{f' of {length}' if length else ''}, each {item.wanted}",
        lambda value: (
            isinstance(value, list)
            and length in (None, len(value))
            and all(map(item.accepts, value))
        ),
        lambda value, folder: tuple(item.read(v, folder) for v in value),
        lambda value, folder: [item.write(v, folder) for v in value],
    )


def _by_position(item: _Kind) -> _Kind:
    return _Kind(
        f"a table by argument position, such as {{ 2 = 128 }}, each {item.wanted}",
        lambda value: (
            isinstance(value, dict)
            and all(k.isdecimal() and item.accepts(v) for k, v in value.items())
        ),
        lambda value, _: {int(key): v for key, v in value.items()},
        lambda value, _: {str(key): v for key, v in value.items()},
    )


_TEXT = _Kind("text", lambda value: isinstance(value, str) and "\0" not in value)
_FLAG = _Kind("true or false", lambda value: isinstance(value, bool))
_NUMBER = _Kind("a number", lambda value: type(value) in (int, float))
_TOLERANCE = _Kind(
    "a number of 0 or more", lambda v: _NUMBER.accepts(v) and 0 <= v < math.inf
)
_SECONDS = _Kind("a number above 0", lambda v: _NUMBER.accepts(v) and v > 0)
_SIZE = _whole(0, 2**63 - 1)
_INPUT = _Kind("a path", _TEXT.accepts, _absolute, _relative)
_SPEC = dataclasses.replace(_INPUT, accepts=lambda v: _TEXT.accepts(v) and bool(v))
_PATH = dataclasses.replace(_SPEC, read=lambda v, folder: Path(_absolute(v, folder)))

# Key in the file: the request's attribute, and its kind. A workspace is not trusted, so
# it holds nothing that could run code: no compiler flags and no golden script.
_CRITERIA_KEYS = {
    "standard": ("criteria.standard", _TEXT),
    "rtol": ("criteria.rtol", _TOLERANCE),
    "atol": ("criteria.atol", _TOLERANCE),
}
_CHECK_KEYS = {
    "kernel": ("source", _PATH),
    "pipeline": ("compile_options.pipeline", _TEXT),
    "soc": ("compile_options.soc", _TEXT),
    "block_dim": ("compile_options.block_dim", _whole(1, 65535)),
    "timeout": ("compile_options.timeout", _SECONDS),
    "device": ("device", _TEXT),
    "all_stages": ("all_stages", _FLAG),
    "repeat": ("repeat", _whole(1, MAX_REPEATS)),
    "entry": ("golden_options.entry", _TEXT),
    "seed": ("golden_options.seed", _SIZE),
    "dims": ("golden_options.dims", _list_of(_SIZE)),
    "inputs": ("golden_options.inputs", _list_of(_INPUT)),
    "distributions": ("golden_options.distributions", _list_of(_TEXT)),
    "float64": ("golden_options.float64", _FLAG),
    "grid": ("launch.grid", _list_of(_whole(1, 2**31 - 1), 3)),
    "scalars": ("launch.scalars", _by_position(_NUMBER)),
    "buffers": ("launch.buffers", _by_position(_SIZE)),
    **_CRITERIA_KEYS,
}
_COMPARE_KEYS = {
    "golden": ("golden", _PATH),
    "actual": ("source", _PATH),
    "dtype": ("read_options.dtype", _TEXT),
    "shape": ("read_options.shape", _list_of(_SIZE)),
    **{
        key: (f"read_options.{key}", _TEXT)
        for key in ("golden_dtype", "actual_dtype", "golden_layout", "actual_layout")
    },
    **_CRITERIA_KEYS,
}
_OWN_KEYS = ("name", "status", "notes")
# Written even at their defaults, so that a colleague sees the same whatever theirs are.
_ALWAYS = ("soc", "seed", "standard")
_BLANK = Case(Path("/"))


def case_from_table(table: Mapping[str, Any], folder: Path) -> SavedCase:
    """Raises ValueError, worded for the user."""
    is_check = "kernel" in table
    if not is_check and not table.keys() >= {"golden", "actual"}:
        raise ValueError("needs either kernel, or both golden and actual")
    keys = _CHECK_KEYS if is_check else _COMPARE_KEYS
    request: Any = _BLANK
    for key, value in table.items():
        if key not in keys and key not in _OWN_KEYS:
            known = ", ".join([*_OWN_KEYS, *keys])
            raise ValueError(f"unknown key {key}; a case of this kind has {known}")
        attribute, kind = keys.get(key, ("", _TEXT))
        if not kind.accepts(value):
            raise ValueError(f"{key} must be {kind.wanted}, not {value!r:.80}")
        if attribute:
            request = _replaced(request, attribute, kind.read(value, folder))
    name = table.get("name") or table["kernel" if is_check else "actual"]
    return SavedCase(name, request, table.get("status", ""), table.get("notes", ""))


def case_to_table(case: SavedCase, folder: Path) -> dict[str, Any]:
    is_check = case.request.golden is None
    table: dict[str, Any] = {"name": case.name}
    for key, (attribute, kind) in (_CHECK_KEYS if is_check else _COMPARE_KEYS).items():
        get = operator.attrgetter(attribute)
        if key in _ALWAYS or get(case.request) != get(_BLANK):
            table[key] = kind.write(get(case.request), folder)
    own = {"status": case.status, "notes": case.notes}
    return table | {key: text for key, text in own.items() if text}


def _replaced(record: Any, attribute: str, value: object) -> Any:
    name, _, inner = attribute.partition(".")
    new = _replaced(getattr(record, name), inner, value) if inner else value
    return dataclasses.replace(record, **{name: new})
