"""The kinds of subject, and which file is which."""

import contextlib
import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from opscope.base import OpscopeError
from opscope.ui.editor import MLIR, language_for
from opscope.ui.model import (
    DumpSubject,
    FoldersSubject,
    KernelSubject,
    OperatorSubject,
    PairSubject,
    PythonSubject,
    Subject,
)

SUITE_SUFFIX = ".matmul.toml"

_SNIFFED_BYTES = 256 << 10
_SNIFFED_FOLDERS = 300
_CPP = (".cpp", ".cc", ".cxx")
_KERNEL_SIGNS = {
    **dict.fromkeys((*_CPP, ".cce", ".asc"), (b"__global__",)),
    ".json": (b'"binFileName"', b'"kernelList"', b'"jsonList"'),
    ".o": (b"\x7fELF",),
    ".i": (b"",),
}


@dataclass(frozen=True)
class Kind:
    """`title` names its tab while it has no file, and `view` opens first.

    `fields` are those of its bar, and `commands` its buttons. The files that its views
    point at open inside it, if it `hosts` them.
    """

    subject: type[Subject] = Subject
    title: str = ""
    view: str = ""
    fields: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    hosts: bool = True


_COMPILE = ("pipeline", "soc", "block_dim", "flags")
_CHECK = ("device", "reference", "repeat", "all_stages")

KINDS = {
    "kernel": Kind(
        KernelSubject,
        fields=("inputs", "launch", *_COMPILE, *_CHECK),
        commands=("compile", "check.run"),
    ),
    "dump": Kind(
        DumpSubject,
        view="passes",
        fields=("seed", "launch", "soc", *_CHECK),
        commands=("check.run",),
    ),
    "operator": Kind(
        OperatorSubject,
        fields=("call", "any_soc", "operator_reference", "target"),
        commands=("build", "check.run"),
    ),
    "python": Kind(
        PythonSubject,
        fields=("entry", "arguments", "soc", "device", "seed", "all_stages"),
        commands=("check.run",),
    ),
    "pair": Kind(PairSubject, "Two tensors", "files", hosts=False),
    "folders": Kind(FoldersSubject, "Model triage", "triage", hosts=False),
    "matmul": Kind(
        KernelSubject, "Matmul suite", "suite", fields=_COMPILE[1:], hosts=False
    ),
    "log": Kind(view="explain"),
    "repository": Kind(view="operators", commands=("check.run",)),
    "workspace": Kind(view="cases"),
    "text": Kind(hosts=False),
    "welcome": Kind(title="Welcome", view="welcome", hosts=False),
    "help": Kind(title="Help", hosts=False),
}


@dataclass(frozen=True)
class Opener:
    """A file is shown in its `editor`, if any; then its tab turns to the `view`."""

    title: str
    kind: str
    accepts: Callable[[Path], bool]
    editor: str = ""
    view: str = ""


def _is_workspace(path: Path) -> bool:
    name = "opscope.toml"  # opscope.project has it too, but is slow to import
    return path.name.endswith(name) or (path / name).is_file()


def _is_description(path: Path) -> bool:
    if path.suffix.lower() not in _CPP:
        return path.suffix.lower() == ".ini" and path.is_file()
    from opscope.opinfo import declares_ops

    return declares_ops(path)


def _is_dump(path: Path) -> bool:
    from opscope.pipeline import is_dump

    return is_dump(path)


def _is_error_log(path: Path) -> bool:
    from opscope.errorlog import is_error_log

    return is_error_log(path)


def _has_kernel(path: Path) -> bool:
    if path.is_dir():
        return (path / "op_kernel").is_dir()
    if not (signs := _KERNEL_SIGNS.get(path.suffix)) or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_SNIFFED_BYTES)
    return any(sign in head for sign in signs)


def _is_repository(path: Path) -> bool:
    """A folder of several operators, judged by a quick look at its upper levels."""
    if (path / "op_host").is_dir():
        from opscope.ascendc import op_types_in

        return len(op_types_in(path)) > 1
    folders = [path] * (path.is_dir() and not _has_kernel(path))
    for folder in itertools.islice(folders, _SNIFFED_FOLDERS):
        if folder != path and (folder / "op_host").is_dir():
            return True
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            first = itertools.islice(entries, _SNIFFED_FOLDERS)
            folders += (Path(e) for e in first if e.is_dir() and e.name[0] != ".")
    return False


def _has_host(path: Path) -> bool:
    return _has_kernel(path) and any(path.glob("op_host/*.cpp"))


def _is_kernel_source(path: Path) -> bool:
    return path.is_file() and path.suffix not in (".o", ".json") and _has_kernel(path)


def _is_tensor(path: Path) -> bool:
    # Asked of every file that is opened, so the usual ones must not load NumPy.
    if path.suffix.lower() in (".mlir", ".ini", ".cpp", ".h", ".toml", ".json", ".log"):
        return False
    from opscope.tensors import is_tensor_file

    return path.is_file() and is_tensor_file(path)


def _is_model_dump(path: Path) -> bool:
    indexes = path.glob("step*/*/dump.json") if path.is_dir() else ()
    both_sides = (path / "golden").is_dir() and (path / "actual").is_dir()
    return both_sides or (path / "dump_tensor_data").is_dir() or any(indexes)


def _is_mlir(path: Path) -> bool:
    # The editor's verifier does not know Triton's own dialect.
    return path.is_file() and language_for(path) is MLIR and not _is(".ttir")(path)


def _is(suffix: str) -> Callable[[Path], bool]:
    return lambda path: path.suffix.lower() == suffix and path.is_file()


_TEXT = "_text_view:TextView"

# The first that accepts a path opens it.
OPENERS = (
    Opener("Workspace", "workspace", _is_workspace),
    Opener("Op editor", "operator", _is_description, "opinfo._commands:op_editor"),
    Opener("Passes", "dump", _is_dump),
    Opener("Kernel and its keys", "operator", _is_kernel_source, _TEXT, "keys"),
    Opener("Operators", "repository", _is_repository),
    Opener("Operator", "operator", _has_host, view="call"),
    Opener("Tiling keys", "operator", _has_kernel, view="keys"),
    Opener("Accuracy", "pair", _is_tensor),
    Opener("Matmul suite", "matmul", lambda p: p.name.lower().endswith(SUITE_SUFFIX)),
    Opener("Model triage", "folders", _is_model_dump),
    Opener("MLIR kernel", "kernel", _is_mlir, "mlir._view:MlirView"),
    Opener("Triton IR", "kernel", _is(".ttir"), _TEXT),
    Opener("Python", "python", _is(".py"), _TEXT),
    Opener("Error log", "log", _is_error_log),
    Opener("Text editor", "text", Path.is_file, _TEXT),
)


def openers_for(path: Path) -> list[Opener]:
    found = []
    for opener in OPENERS:
        # What is wrong with an unreadable file is said when it is opened.
        with contextlib.suppress(OSError, OpscopeError):
            if opener.accepts(path):
                found.append(opener)
    return found
