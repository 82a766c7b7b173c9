"""A Case as plain data for a stored file, and as the command that gives it again."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from opscope.base import InputError, to_record
from opscope.case._case import Case
from opscope.case._choices import CHOICES

_BLANK = Case(Path("/"))
_DEFAULTS = _BLANK.choices()
_FOR_PAIRS = {*vars(_BLANK.read_options), *vars(_BLANK.criteria)}
_FOR_KERNELS = CHOICES.keys() - vars(_BLANK.read_options).keys()
# Stored even at their defaults, so that a colleague sees where to change them.
_ALWAYS = ("seed", "standard")
_PATH_FIELDS = ("golden_script", "op_file", "include_dirs", "python", "directory")
_BY_POSITION = ("scalars", "buffers")


def _each(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: change(item) for key, item in value.items()}
    return (
        tuple(map(change, value)) if isinstance(value, list | tuple) else change(value)
    )


def _moved(name: str, value: Any, move: Callable[[str], str]) -> Any:
    is_path = CHOICES[name].is_path
    return _each(value, lambda v: move(str(v)) if is_path and is_path(str(v)) else v)


def choice_from(name: str, stored: Any, folder: Path | None = None) -> Any:
    """A choice's value in a Case. Its paths are relative to `folder`, if given."""
    value = to_record(CHOICES[name].stored, stored, None, name)
    value = _moved(name, value, (lambda v: _absolute(v, folder)) if folder else str)
    if name in _BY_POSITION:
        return {int(key): item for key, item in value.items()}
    return _each(value, Path) if name in _PATH_FIELDS else value


def _absolute(spec: str, folder: Path) -> str:
    # Backslashes come from colleagues on Windows.
    return os.path.normpath(folder / spec.replace("\\", "/"))


def case_from_table(table: Mapping[str, Any], folder: Path) -> Case:
    is_kernel = "kernel" in table
    if not is_kernel and not table.keys() >= {"golden", "actual"}:
        raise InputError("needs either kernel, or both golden and actual")
    files = (
        {"kernel": "source"} if is_kernel else {"golden": "golden", "actual": "source"}
    )
    known = [
        *files,
        *(n for n in CHOICES if n in (_FOR_KERNELS if is_kernel else _FOR_PAIRS)),
    ]
    choices = {}
    for key, value in table.items():
        if key not in known:
            raise InputError(
                f"unknown key {key}; this kind of case has {', '.join(known)}"
            )
        if key not in files:
            choices[key] = choice_from(key, value, folder)
        elif isinstance(value, str) and value and "\0" not in value:
            choices[files[key]] = Path(_absolute(value, folder))
        else:
            raise InputError(f"{key} must be a path, not {value!r:.80}")
    return _BLANK.changed(**choices)


def _chosen(case: Case, move: Callable[[str], str]) -> Iterator[tuple[str, Any]]:
    names = _FOR_PAIRS if case.golden else _FOR_KERNELS
    for name, value in case.choices().items():
        if name in names and (name in _ALWAYS or value != _DEFAULTS[name]):
            yield name, _moved(name, value, move)


def case_to_table(case: Case, folder: Path) -> dict[str, Any]:
    """All but its unsaved edits, with paths relative to `folder`."""

    def relative(spec: str | Path) -> str:
        return Path(os.path.relpath(spec, folder)).as_posix()

    table: dict[str, Any] = {"kernel": relative(case.source)}
    if case.golden:
        table = {"golden": relative(case.golden), "actual": table["kernel"]}
    for name, value in _chosen(case, relative):
        if isinstance(value, Mapping):
            value = {str(key): item for key, item in value.items()}
        table[name] = list(value) if isinstance(value, tuple) else value
    return table


def command_line(*words: str | Path) -> str:
    return shlex.join(["opscope", *map(str, words)])


def command_of(case: Case) -> str:
    absolute: Callable[[str | Path], str] = os.path.abspath  # which also tidies ".."
    words = ["compare", absolute(case.golden)] if case.golden else ["check"]
    words.append(absolute(case.source))
    for name, value in _chosen(case, absolute):
        flag = CHOICES[name].flag
        if value is True:
            words.append(flag)
        elif value != _DEFAULTS[name]:
            for text in _texts(name, value):
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return command_line(*words)


def _texts(name: str, value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={item}" for key, item in value.items()]
    if not isinstance(value, tuple):
        return [str(value)]
    if CHOICES[name].whole:
        return [",".join(map(str, value))]
    if name == "flags":
        return [shlex.join(value)]
    return [
        str(item) if item != "" else "-" if name == "inputs" else "auto"
        for item in value
    ]
