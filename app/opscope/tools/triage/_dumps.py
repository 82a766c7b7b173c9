"""The tensors in a dump folder, in execution order where the dump records one."""

import contextlib
import csv
import dataclasses
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from natsort import natsorted

from opscope.base import InputError, OpscopeError, Task, note_input, read_text
from opscope.tensors import is_tensor_file, list_members
from opscope.tools.triage._statistics import Statistics, read_statistics

MAX_TENSORS = 1_000_000
MAX_INDEX_BYTES = 1 << 30

Role = Literal["input", "output"]

_MSPROBE_INDEX = "dump.json"
_MSPROBE_DATA = "dump_tensor_data"
# The groups of dump.json that are inputs, and their names in its files' names.
_MSPROBE_INPUTS = {
    "input": "input",
    "input_args": "input",
    "input_kwargs": "kwargs",
    "parameters": "parameters",
}
# What these return is whatever the memory held.
_UNINITIALISED = re.compile(r"\.(new_)?empty(_like|_strided|_with_format)?\.\d+\.")
# <type>.<op>.<task>[.<stream>].<time>, and what msaccucmp adds when it exports one.
_CANN_NAME = re.compile(
    r"(?P<op>[^.]+\..+?)(?:\.\d+){1,4}\.(?P<time>\d{10,})"
    r"(?:\.(?P<member>(?:input|output)\.\d+)\..*(?:npy|bin))?"
)
_ROLE_IN_NAME = re.compile(
    r"(?:(?P<op>.*)[._:-])?(?:input|kwargs|parameters|intensor|"
    r"(?P<output>output|outtensor))s?(?:[_-]?(?:\d+|[a-z]))?(?:[.:].*)?",
    re.IGNORECASE,
)
# <id>_<op>/[<id>_<op inside it>/]...<before or after>, under the number of the round.
_ATB_FOLDER = re.compile(
    r"(?:(?P<scope>.*?)/)??(?P<op>(?:\d+_[A-Za-z][^/]*/)*)(before|after)"
)
_ATB_FILE = re.compile(r"(in|out)tensor\d+(?=\.bin$)")
# Folders whose names change from run to run: a process id, or a start time.
_MSPROBE_PROCESS = re.compile(r"proc\d+|rank")
_ATB_PROCESS = re.compile(r"(\d+)_\d+")
_START_TIME = re.compile(r"(?:\w*dump_)?20\d{6}_?\d{6}")
_ARCHIVES = (".npz", ".pt", ".pth", ".safetensors")


@dataclass(frozen=True, slots=True)
class DumpedTensor:
    """`scope` is its folder (step, rank), and `name` is the same in every run.

    A file that could not be listed stands for all its tensors, with a `problem`.
    `spec` is the dump's index if the values were not `saved`.
    """

    scope: str
    name: str
    op: str
    role: Role
    spec: str
    suffix: str = ""
    problem: str = ""
    statistics: Statistics | None = None
    saved: bool = True


@dataclass(frozen=True)
class DumpFolder:
    """`rivals` are the most runs or processes that lie side by side anywhere in it."""

    tensors: tuple[DumpedTensor, ...]
    formats: frozenset[str]
    ordered: bool
    rivals: dict[str, list[str]]


@dataclass(frozen=True)
class _Format:
    """`read` takes the names that it understands out of the folder's list."""

    name: str
    read: Callable[[Path, str, list[str]], Iterator[DumpedTensor]]
    ordered: bool


def read_dump(root: Path, *, task: Task) -> DumpFolder:
    if not root.is_dir():
        raise InputError("is not a folder", root)
    tensors: list[DumpedTensor] = []
    found = set()
    rivals: dict[str, list[str]] = {}
    for folder, scope, names in _folders(root.absolute(), "", set(), tensors, rivals):
        for format in _FORMATS:
            for tensor in format.read(folder, scope, names):
                task.progress(len(tensors), None, f"Listing {root.name}")
                note_input(tensor.spec)  # an unpaired one is never opened
                tensors.append(tensor)
                found.add(format)
                if len(tensors) > MAX_TENSORS:
                    raise InputError(
                        f"holds more than the limit of {MAX_TENSORS:,} tensors; "
                        "open one step or rank of it",
                        root,
                    )
    if all(tensor.problem for tensor in tensors):
        reason = f" ({tensors[0].problem})" if tensors else ""
        raise InputError(f"holds no tensors that can be compared{reason}", root)
    ordered = all(format.ordered for format in found)
    if not any(format.ordered for format in found):
        tensors = natsorted(
            tensors, lambda t: f"{t.scope}/{t.name}".strip("/").split("/")
        )
    return DumpFolder(tuple(tensors), frozenset(f.name for f in found), ordered, rivals)


def _folders(
    folder: Path,
    scope: str,
    ancestors: set[Path],
    tensors: list[DumpedTensor],
    rivals: dict[str, list[str]],
) -> Iterator[tuple[Path, str, list[str]]]:
    """Each folder with its scope and file names; an unreadable one joins `tensors`."""
    if (real := folder.resolve()) in ancestors:
        return
    try:
        entries = [e for e in os.scandir(folder) if not e.name.startswith(".")]
    except OSError as error:
        problem = InputError(f"cannot be read: {error.strerror}", folder)
        tensors.append(_unreadable(scope, folder.name, folder, problem))
        return
    children = natsorted(entry.name for entry in entries if os.path.isdir(entry))  # noqa: PTH112
    names = natsorted({entry.name for entry in entries}.difference(children))
    indexed = _MSPROBE_INDEX in names
    yield folder, scope, names
    if "before" in children:
        children.sort(key=lambda child: child == "after")
    alike: dict[str, list[str]] = {}
    for child in children:
        label = child
        if word := _stable_name(folder / child):
            taken = [f"{word}0"] if f"{word}0" in children else []
            group = alike.setdefault(word, taken)
            label = f"{word}{len(group)}" if word.isalpha() else word + "+" * len(group)
            label = child if label in children else label
            group.append(child)
            kind = "runs" if word == "run" else "processes"
            rivals[kind] = max(rivals.get(kind, []), group, key=len)
        inner = scope if child == _MSPROBE_DATA else f"{scope}/{label}".lstrip("/")
        # Files stay in an index's list only if it did not account for its data folder.
        if not (child == _MSPROBE_DATA and indexed and _MSPROBE_INDEX not in names):
            yield from _folders(
                folder / child, inner, ancestors | {real}, tensors, rivals
            )


def _stable_name(folder: Path) -> str:
    """What stands for a folder whose name changes from run to run; else nothing."""
    if (atb := _ATB_PROCESS.fullmatch(folder.name)) and any(folder.glob("*/*_*/after")):
        return f"rank{atb[1]}"
    if _MSPROBE_PROCESS.fullmatch(folder.name):
        return "rank"
    return "run" if _START_TIME.fullmatch(folder.name) else ""


def _unreadable(scope: str, name: str, path: Path, error: OpscopeError) -> DumpedTensor:
    return DumpedTensor(scope, name, name, "output", str(path), problem=str(error))


def _read_msprobe(folder: Path, scope: str, names: list[str]) -> Iterator[DumpedTensor]:
    if _MSPROBE_INDEX not in names:
        return
    path = folder / _MSPROBE_INDEX
    try:
        ops = _msprobe_ops(path)
    except InputError as error:
        # A run that crashed leaves it cut short; its tensor files are still read.
        yield _unreadable(scope, _MSPROBE_INDEX, path, error)
        return
    if ops is None:
        return
    names.remove(_MSPROBE_INDEX)
    # The index's own dump_data_dir is where the dump was made, not where it is now.
    data = str(folder / _MSPROBE_DATA)
    listed = set()
    for op, groups in ops.items():
        if not isinstance(groups, dict) or _UNINITIALISED.search(op):
            continue
        for group in sorted(groups, key=lambda g: g not in _MSPROBE_INPUTS):
            role: Role = "input" if group in _MSPROBE_INPUTS else "output"
            prefix = f"{op}.{_MSPROBE_INPUTS.get(group, group)}"
            for name, entry in _tensor_entries(prefix, groups[group]):
                if "parameters_grad" in op:
                    name = name.removesuffix(".0")
                figures = read_statistics(entry)
                # A tensor that was not saved has "-1", or no such key.
                file = str(entry.get("data_name")).rpartition("/")[2].replace("\0", "")
                stem, _, suffix = file.rpartition(".")
                if stem and file not in listed:
                    listed.add(file)
                    spec = f"{data}/{file}"
                    yield DumpedTensor(scope, stem, op, role, spec, suffix, "", figures)
                elif figures and not stem:
                    listed.add(name)
                    yield DumpedTensor(
                        scope,
                        name,
                        op,
                        role,
                        str(path),
                        statistics=figures,
                        saved=False,
                    )
    if ops and not listed:
        reason = 'it has incomplete statistics only; dump again with "task": "tensor"'
        yield _unreadable(scope, _MSPROBE_INDEX, path, InputError(reason, path))


def _msprobe_ops(path: Path) -> dict[str, Any] | None:
    """None for a dump.json of some other program."""
    try:
        index = json.loads(read_text(path, max_bytes=MAX_INDEX_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", path, error.lineno) from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"not valid JSON: {error}", path) from None
    ops = index.get("data") if isinstance(index, dict) else None
    return ops if isinstance(ops, dict) else None


def _tensor_entries(name: str, value: object) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with the name that msprobe gives its file."""
    pending = [(name, value)]
    while pending:
        name, item = pending.pop()
        if isinstance(item, dict) and (
            "data_name" in item or ("dtype" in item and "shape" in item)
        ):
            yield name, item
        elif isinstance(item, dict | list):
            inner = item.items() if isinstance(item, dict) else enumerate(item)
            pending += reversed([(f"{name}.{key}", each) for key, each in inner])


def _read_atb(folder: Path, scope: str, names: list[str]) -> Iterator[DumpedTensor]:
    if not (place := _ATB_FOLDER.fullmatch(scope)):
        return
    files = {name: match for name in names if (match := _ATB_FILE.match(name))}
    names[:] = [name for name in names if name not in files]
    before = folder.name == "before"
    for name, match in files.items():
        if (before and match[1] == "out") or _is_filtered(folder / name):
            continue
        # An input that was also saved afterwards shows what the op did to it in place.
        changed = not before and (folder.with_name("before") / name).exists()
        role: Role = "input" if match[1] == "in" and not changed else "output"
        label = f"{place['op']}{folder.name}/{match[0]}"
        yield DumpedTensor(
            place["scope"] or "", label, place["op"][:-1], role, str(folder / name)
        )


def _is_filtered(path: Path) -> bool:
    """At filter level 2, the file of a kernel's tensor holds only its own name."""
    if not path.parent.parent.name.endswith("Kernel"):
        return False
    with contextlib.suppress(OSError), path.open("rb") as file:
        return f"\ndata={path.name}".encode() in file.read(512)
    return False


def _read_cann(folder: Path, scope: str, names: list[str]) -> Iterator[DumpedTensor]:
    renamed = _long_names(folder / "mapping.csv") if "mapping.csv" in names else {}
    files = {n: m for n in names if (m := _CANN_NAME.fullmatch(renamed.get(n, n)))}
    names[:] = [name for name in names if name not in files]
    runs: dict[str, list[str]] = {}
    listed = set()
    # Task and stream numbers differ between runs, so an op is known by type and name.
    for name, match in sorted(files.items(), key=lambda item: int(item[1]["time"])):
        times = runs.setdefault(match["op"], [])
        if match["time"] not in times[-1:]:
            times.append(match["time"])
        op = match["op"] + (f"#{len(times)}" if len(times) > 1 else "")
        path = folder / name
        try:
            specs = {match["member"]: str(path)}
            if not match["member"]:
                specs = {member: f"{path}:{member}" for member in list_members(path)}
            if not specs:
                raise InputError("cut short, or not a CANN dump", path)
        except OpscopeError as error:
            yield _unreadable(scope, op, path, error)
            continue
        for member, spec in specs.items():
            kind = member.partition(".")[0]
            # Buffers and workspaces are scratch memory.
            if kind in ("input", "output") and (op, member) not in listed:
                listed.add((op, member))
                role: Role = "input" if kind == "input" else "output"
                yield DumpedTensor(scope, f"{op}.{member}", op, role, spec)


def _long_names(path: Path) -> dict[str, str]:
    """CANN gives a file with an overlong name a number, and lists the name here."""
    try:
        rows = csv.reader(read_text(path).splitlines())
        return {row[0].strip(): row[1].strip() for row in rows if len(row) > 1}
    except (InputError, csv.Error):
        return {}


def _read_plain(folder: Path, scope: str, names: list[str]) -> Iterator[DumpedTensor]:
    for name in names:
        path = folder / name
        if not is_tensor_file(path):
            continue
        stem = name if path.suffix[1:].isdigit() else path.stem
        tensor = _named_tensor(scope, stem, str(path), path.suffix)
        # msprobe's own files each hold one tensor, so they need not be opened.
        if stem != name and (
            path.suffix.lower() not in _ARCHIVES or folder.name == _MSPROBE_DATA
        ):
            yield tensor
            continue
        try:
            members = list_members(path)
        except OpscopeError as error:
            yield dataclasses.replace(tensor, problem=str(error))
            continue
        for member in members:
            spec = f"{path}:{member}"
            yield _named_tensor(scope, f"{stem}:{member}", spec, path.suffix)
        if not members:
            yield tensor


def _named_tensor(scope: str, name: str, spec: str, suffix: str) -> DumpedTensor:
    """``conv1.input.0`` belongs to ``conv1``; any other is an op's only output."""
    match = _ROLE_IN_NAME.fullmatch(name)
    role: Role = "input" if match and not match["output"] else "output"
    op = (match["op"] or "") if match else name
    return DumpedTensor(scope, name, op, role, spec, suffix.lstrip("."))


PLAIN = "plain files"
_FORMATS = (
    _Format("msprobe", _read_msprobe, ordered=True),
    _Format("CANN offline dump", _read_cann, ordered=True),
    _Format("ATB", _read_atb, ordered=True),
    _Format(PLAIN, _read_plain, ordered=False),
)
