"""A user's code, built with our runtime: compiling it, running it, and its lines."""

import bisect
import functools
import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from elftools.elf.elffile import ELFFile

from opscope.ascendc.cpu._compiler import Toolkit
from opscope.ascendc.cpu._coverage import Coverage, Line, block_lines
from opscope.ascendc.cpu._diagnostics import compile_error
from opscope.ascendc.cpu._mirror import Mirror
from opscope.base import (
    CompileError,
    OpscopeError,
    Task,
    ask_program,
    cached,
    digest,
    is_reusing,
    reused,
    write_atomically,
)

MAX_BYTES = psutil.virtual_memory().total // 2
_GRACE_SECONDS = 30  # to say where it was, and to save its tensors

_UNDEFINED = re.compile(
    r"undefined (?:reference to|symbol:) [`']?(?:\w+ for )?(\w[\w:]*)"
)
_STUB = """extern "C" void opscope_undefined();
void stub{0}() __asm__("{1}") __attribute__((weak));
void stub{0}() {{ opscope_undefined(); }}
"""

Place = tuple[Path | None, int | None]


def compile_unit(
    toolkit: Toolkit, sources: Mirror, unit: str, timeout: float, task: Task
) -> Path | OpscopeError:
    """The object of `unit`, which includes the mirror's 0.h; or why there is none."""

    def build(folder: Path) -> None:
        sources.write(folder)
        (folder / "unit.cpp").write_text(unit, "utf-8", "surrogateescape")
        outcome = toolkit.compile(folder, timeout, task)
        (folder / "errors").write_text("" if outcome.ok else outcome.stderr or " ")
        for copy in folder.glob("*.h"):
            copy.unlink()

    key = digest([toolkit.headers, unit, *sources.texts.values()])
    folder = cached(key, build, task)
    if errors := (folder / "errors").read_text():
        return compile_error(errors, sources)
    return folder / "unit.o"


def stand_ins(stderr: str, objects: Iterable[Path]) -> str:
    """C++ that defines what the linker has missed, as functions that stop the run."""
    # Linkers name a symbol as C++ does. Its mangled form has the same words.
    missed = [re.findall(r"\w+", name) for name in _UNDEFINED.findall(stderr)]
    wanted: set[str] = set()
    for file in objects if missed else ():
        with file.open("rb") as stream:
            symbols = ELFFile(stream).get_section_by_name(".symtab").iter_symbols()
            wanted |= {s.name for s in symbols if s["st_shndx"] == "SHN_UNDEF"}
    names = (
        name
        for name in sorted(wanted)
        if any([name] == w or all(f"{len(x)}{x}" in name for x in w) for w in missed)
    )
    return "".join(_STUB.format(at, name) for at, name in enumerate(names))


def request_words(values: Iterable[Any]) -> Iterable[str]:
    """As common/exchange.h reads them. A list is its length and then its items."""
    for value in values:
        if isinstance(value, str | bytes):
            data = value.encode() if isinstance(value, str) else value
            yield f"x{data.hex()}"
        elif isinstance(value, list):
            yield str(len(value))
            yield from request_words(value)
        elif isinstance(value, tuple):
            yield from request_words(value)
        else:
            yield str(value if isinstance(value, float) else int(value))


@dataclass(frozen=True, eq=False)
class Program:
    """`files` are the user's; the first stands for all where no line is known."""

    folder: Path
    files: Sequence[Path]

    def run(
        self, request: Sequence[Any], scratch: Path, timeout: float, task: Task
    ) -> Any:
        words = request_words([float(min(timeout, 1e6)), MAX_BYTES, *request])
        (scratch / "request").write_text(" ".join(words))
        outcome = ask_program(
            [self.folder / "program"],
            os.fsencode(scratch).hex().encode(),
            timeout=timeout + _GRACE_SECONDS,
            task=task,
        )
        if outcome.ok:  # the program has stayed, and says how its copy ended
            errors = (scratch / "errors").read_text("utf-8", "replace")
            outcome = replace(outcome, returncode=int(outcome.stdout), stderr=errors)
        if not outcome.ok or not (scratch / "reply").is_file():
            said = "".join(f": {line}" for line in outcome.stderr.splitlines()[-1:])
            words_of = outcome.describe().replace("program", "its code", 1)
            raise CompileError(f"{words_of}{said}", self.files[0])
        if is_reusing():
            ran = np.fromfile(scratch / "blocks", np.uint32)
            coverage().add(self.folder, self._blocks, ran)
        return json.loads((scratch / "reply").read_text("utf-8", "replace"))

    def place(self, frames: Iterable[int]) -> Place:
        """The innermost of these return addresses that is in the user's code."""
        addresses, rows = self._lines
        for frame in frames:
            if (at := bisect.bisect_right(addresses, frame - 1)) and rows[at - 1][0]:
                return rows[at - 1]
        return self.files[0], None

    @functools.cached_property
    def _blocks(self) -> dict[int, set[Line]]:
        return block_lines(self.folder / "program", *self._lines)

    @functools.cached_property
    def _lines(self) -> tuple[list[int], list[Place]]:
        kept = self.folder / "lines.json"
        if not kept.exists():
            table = sorted(_line_table(self.folder / "program"))
            write_atomically(kept, json.dumps(table).encode())
        own = {str(file): file for file in self.files}
        table = json.loads(kept.read_bytes())
        return [row[0] for row in table], [(own.get(r[2]), r[3]) for r in table]


def coverage() -> Coverage:
    """Of all that has run while `reusing`."""
    return reused(Coverage, Coverage)


def _line_table(program: Path) -> Iterable[tuple[int, int, str, int]]:
    """Each address where the line changes, its rank among equals, file and line."""
    with program.open("rb") as file:
        dwarf = ELFFile(file).get_dwarf_info(relocate_dwarf_sections=False)
        for unit in dwarf.iter_CUs():
            lines = dwarf.line_program_for_CU(unit)
            folders = [b"", *lines["include_directory"]]
            names = [
                str(Path(*map(os.fsdecode, (folders[entry.dir_index], entry.name))))
                for entry in lines["file_entry"]
            ]
            for rank, entry in enumerate(lines.get_entries()):
                if (state := entry.state) and state.end_sequence:
                    yield state.address, -1, "", 0
                elif state:
                    yield state.address, rank, names[state.file - 1], state.line
