"""The editors of op descriptions: an op .ini, an OpDef, and compile options."""

import functools
from pathlib import Path

from opscope.ui.shell import View, Workbench

_CPP_SUFFIXES = (".cpp", ".cc", ".cxx")


def install(workbench: Workbench) -> None:
    workbench.add_opener("Op editor", _accepts, functools.partial(_open, workbench), 20)
    workbench.editors[".ini"] = functools.partial(_open, workbench)
    for name, text, tip in (
        ("new_op", "N&ew Op…", "Add an op to this op .ini, or start a new file"),
        ("import_msopgen", "&Import msopgen JSON…", "Add the ops of an msopgen file"),
        (
            "export_ops_info",
            "E&xport Ops-Info JSON…",
            "Write what CANN's converter would",
        ),
    ):
        slot = functools.partial(_run, workbench, name)
        workbench.actions_.add(name, text, slot, menu="File", tip=tip)


def _accepts(path: Path) -> bool:
    if path.suffix.lower() not in _CPP_SUFFIXES:
        return path.suffix.lower() == ".ini" and path.is_file()
    from opscope.opinfo import declares_ops

    return declares_ops(path)


def _open(workbench: Workbench, path: Path) -> View:
    from opscope.ui.views.opinfo._commands import open_description

    return open_description(workbench, path)


def _run(workbench: Workbench, command: str) -> None:
    from opscope.ui.views.opinfo import _commands

    getattr(_commands, command)(workbench)
