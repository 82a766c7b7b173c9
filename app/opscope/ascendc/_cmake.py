"""What an operator's CMakeLists.txt files say about its kernel. Nothing is run."""

import re
from collections.abc import Iterator
from pathlib import Path

from opscope.cpp import read_source
from opscope.opinfo import CustomOption, short_soc_name
from opscope.socs import Soc

_FILES = ("CMakeLists.txt", "op_host/CMakeLists.txt", "op_kernel/CMakeLists.txt")
_COMMENT = re.compile(r'("[^"\n]*")|#.*')
_CALL = re.compile(r"^[ \t]*(\w+)[ \t]*\(([^()]*)", re.MULTILINE)
_WORD = re.compile(r'"([^"]*)"|((?:[^\s"]|"[^"]*")+)')
_KEYWORDS = re.compile(
    "OP_NAME|OP_TYPE|COMPUTE_UNITS?|OPTIONS|KERNEL_(SRC|DIR|FILE)|AUTO_SYNC"
    "|SIMPLIFIED_KEY|IMPL_MODE"
)
_KERNEL_CALLS = (
    "add_ops_compile_options",
    "npu_op_kernel_options",
    "add_kernel_sources",
    "npu_op_kernel_sources",
)
SELECTING_OPTIONS = ("--tiling_key", "--kernel-template-input")

_Arguments = dict[str, list[str]]  # by keyword; those before any are under ""


def cmake_options(folder: Path, op_type: str, soc: Soc) -> tuple[CustomOption, ...]:
    """The custom compile options, for a project that has not been configured yet."""
    options = []
    for path, line, arguments in _calls(folder, soc):
        ops = arguments.get("OP_NAME") or arguments[""][-1:] or ["ALL"]
        words = arguments.get("OPTIONS", [])
        if [word.lower() for word in arguments.get("AUTO_SYNC", ())] == ["false"]:
            words = ["--cce-auto-sync=off", *words]
        if ops[0] in ("ALL", op_type):
            options += [CustomOption(w, path, line) for w in words if "$" not in w]
    return tuple(options)


def cmake_entry(folder: Path, op_type: str, soc: Soc | None) -> Path | None:
    """The kernel's entry file, where a build file names it."""
    files = (
        folder.joinpath("op_kernel", *arguments.get("KERNEL_DIR", ())[:1], name)
        for _, _, arguments in _calls(folder, soc)
        if op_type in arguments.get("OP_TYPE", [op_type])
        for name in arguments.get("KERNEL_SRC", []) + arguments.get("KERNEL_FILE", [])
    )
    return next(filter(Path.is_file, files), None)


def _calls(folder: Path, soc: Soc | None) -> Iterator[tuple[Path, int, _Arguments]]:
    """Calls under an ``if`` are left out, but for the one that a checkout meets."""
    for path in filter(Path.is_file, (folder / name for name in _FILES)):
        text = _COMMENT.sub(lambda found: found[1] or "", read_source(path))
        taken: list[bool] = []
        for call in _CALL.finditer(text):
            name = call[1].lower()
            if name in ("else", "elseif", "endif"):
                del taken[-1:]
            if name in ("if", "else", "elseif"):
                taken.append(name == "if" and call[2].strip() == "BUILD_OPEN_PROJECT")
            elif name in _KERNEL_CALLS and all(taken):
                arguments = _arguments(call[2])
                units = arguments.get("COMPUTE_UNITS") or arguments.get("COMPUTE_UNIT")
                if not (units and soc) or any(_is_for(unit, soc) for unit in units):
                    yield path, text.count("\n", 0, call.start()) + 1, arguments


def _is_for(unit: str, soc: Soc) -> bool:
    """The build shortens each name, so one chip stands for its series."""
    return short_soc_name(unit) == soc.short_name


def _arguments(text: str) -> _Arguments:
    arguments: _Arguments = {"": []}
    keyword = ""
    for quoted, bare in _WORD.findall(text):
        if _KEYWORDS.fullmatch(bare):
            keyword = bare
        else:
            is_one = '"' in bare or (quoted or bare).startswith(SELECTING_OPTIONS)
            words = [quoted or bare] if is_one else (quoted or bare).split(";")
            arguments.setdefault(keyword, []).extend(words)
    return arguments
