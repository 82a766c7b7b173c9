"""Opening what a compiler has left on disk: a dump log or a folder of dumps."""

import dataclasses
import functools
import re
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted

from opscope.base import InputError, Task
from opscope.errorlog import is_error_log, read_logs
from opscope.mlir import places
from opscope.pipeline._dump_text import decode
from opscope.pipeline._run import PipelineRun
from opscope.pipeline._run_folder import RunFolder, file_stamp
from opscope.pipeline._snapshots import NOTHING
from opscope.pipeline.logs._as_is import SYNC_PASSES, ends_sync, marked_if_cut
from opscope.pipeline.logs._prefixes import copy_without, line_prefix
from opscope.pipeline.logs._recorder import Recorder
from opscope.pipeline.logs._scanner import (
    BLOCK_BYTES,
    MAX_DUMP_BYTES,
    DumpHeader,
    PassDump,
    find_header,
)
from opscope.pipeline.logs._segments import read_log

MAX_FOLDER_FILES = 200_000
_SNIFF_BYTES = 16 << 20
# `0_2_cse.mlir` from --mlir-print-ir-tree-dir; `kernel.3.flow.mlir` from IREE's phases.
_TREE_FILE = re.compile(r"((?:\d{1,10}_)+)(.*)\.mlir")
_NUMBERED_FILE = re.compile(r"(?:.*\.)?\d+[._-](.+)\.mlir")
_HOW_TO_MAKE_ONE = "compile with --mlir-print-ir-after-all and save standard error"


def is_dump(path: Path) -> bool:
    """Whether `path` is a dump log or a dump folder, judged from its beginning."""
    try:
        if path.is_dir():
            files = [file.name for file in path.glob("*.mlir")]
            numbered = len(files) > 1 and all(map(_NUMBERED_FILE.fullmatch, files))
            return numbered or any(path.glob("builtin_module_*/"))
        head = _head(path)
    except OSError:
        return False
    if path.suffix.lower() != ".mlir":
        return find_header(head, 0) is not None
    # One stage, saved with its header, is a source file.
    return _has_two_headers(head) and not _is_npuir(head)


def _is_npuir(data: bytes) -> bool:
    """Whether its dumps are all of one stage, the one after synchronisation."""
    at = 0
    while (found := find_header(data, at)) and ends_sync(found[0]):
        at = found[2]
    return at > 0 and not found


def refuse_run_time_log(path: Path, task: Task) -> None:
    """No compile is behind one, so advice on making dumps would mislead."""
    events = read_logs([path], task=task).events if is_error_log(path) else ()
    if events and events[0].kind not in ("compile-failed", "test-failed"):
        first = events[0]
        raise InputError(
            f"is a run-time log, which `opscope explain` reads. {first.summary}. "
            f"Next: {first.next}",
            first.at.path,
            first.at.number,
        )


def open_dump(path: Path, *, task: Task) -> PipelineRun:
    try:
        files = _files_in_order(path) if path.is_dir() else [path]
        folder, notes = None, []
        if files == [path] and (prefix := line_prefix(_head(path))):
            folder = RunFolder.create()
            files = [folder.path / "dumps.log"]
            if others := copy_without(prefix, path, files[0], task):
                notes.append(
                    f"Lines without the others' time stamp or prefix: {others:,}. "
                    "Any IR in them may be missing."
                )
        stamps = {file: file_stamp(file) for file in files}
        total = sum(size for size, _ in stamps.values())
        blank = PipelineRun(path, "running", (), (), folder=folder, stamps=stamps)
        recorder = Recorder(blank, task)
        done = 0

        def progress(offset: int) -> None:
            task.progress((done + offset) >> 20, total >> 20)

        for file in files:
            if file != path and not folder and not _starts_with_header(file):
                recorder.feed([_whole_file(file, stamps[file][0])])
            else:
                read_log(file, recorder, progress, task)
            done += stamps[file][0]
    except OSError as error:
        place = error.filename or path
        raise InputError(f"cannot be read: {error.strerror}", place) from None
    run = recorder.conclude(None)
    if not recorder.saw_dump:
        refuse_run_time_log(path, task)
        said = f" (it says: {run.message})" if run.message else ""
        raise InputError(
            f"has no 'IR Dump' header in UTF-8 text{said}; {_HOW_TO_MAKE_ONE}", path
        )
    if not run.snapshots:
        raise InputError(
            "has dump headers but no whole dump; it is cut short, or its lines carry "
            "a prefix that differs in more than its numbers",
            path,
        )
    if {stage.pass_name for stage in run.stages} <= {*SYNC_PASSES} and not run.ending:
        # Each dump is one function of the same stage.
        last = run.stages[-1]
        whole = last._replace(index=0, changed=True, function="", before=NOTHING)
        run = marked_if_cut(dataclasses.replace(run, stages=(whole,)))
    return dataclasses.replace(run, notes=(*run.notes, *notes))


def _head(log: Path) -> bytes:
    with log.open("rb") as file:
        head = file.read(BLOCK_BYTES)
        # Its first two headers are enough, and the window waits for this.
        return head if _has_two_headers(head) else head + file.read(_SNIFF_BYTES)


def _has_two_headers(head: bytes) -> bool:
    first = find_header(head, 0)
    return first is not None and find_header(head, first[2]) is not None


def _starts_with_header(file: Path) -> bool:
    with file.open("rb") as stream:
        return find_header(stream.readline(1 << 16), 0) is not None


def _whole_file(file: Path, size: int) -> PassDump:
    if size > MAX_DUMP_BYTES:
        raise InputError(f"larger than the limit of {MAX_DUMP_BYTES >> 20} MB", file)
    numbered = _TREE_FILE.fullmatch(file.name) or _NUMBERED_FILE.fullmatch(file.name)
    name = numbered.groups()[-1] if numbered else file.stem
    header = DumpHeader(after=True, title=file.name, pass_name=name, module_scope=True)
    return PassDump(header, file, 0, file.read_bytes() or None, None)


def _files_in_order(folder: Path) -> list[Path]:
    if not is_dump(folder) and not folder.name.startswith("builtin_module_"):
        raise InputError(
            "is not a dump folder: it needs numbered .mlir files, as "
            "--mlir-print-ir-tree-dir writes them",
            folder,
        )
    files = []
    for file in folder.rglob("*.mlir"):
        files.append(file)
        if len(files) > MAX_FOLDER_FILES:
            raise InputError(f"holds more than {MAX_FOLDER_FILES:,} dumps", folder)
    counted = [(_counters(file), file) for file in files]
    if not all(counters for counters, _ in counted):
        return natsorted(files, key=str)
    return list(_tree_order(counted, 0))


def _counters(file: Path) -> tuple[int, ...]:
    match = _TREE_FILE.fullmatch(file.name)
    return tuple(map(int, match[1].split("_")[:-1])) if match else ()


def _tree_order(
    files: list[tuple[tuple[int, ...], Path]], level: int
) -> Iterator[Path]:
    """A file's numbers count the dumps so far of each op around it, outermost first.

    They leave open which of two functions came first: the one earlier in the module.
    """
    groups: dict[int, dict[Path | None, list[tuple[tuple[int, ...], Path]]]] = {}
    for counters, file in files:
        below = len(counters) - level - 2
        inner = file.parents[min(below, len(file.parents) - 1)] if below >= 0 else None
        groups.setdefault(counters[level], {}).setdefault(inner, []).append(
            (counters, file)
        )
    for _, group in sorted(groups.items()):
        yield from natsorted((file for _, file in group.pop(None, [])), key=str)
        inners = natsorted(filter(None, group), key=str)
        if len(inners) > 1:
            with group[inners[0]][0][1].open("rb") as stream:
                sample = decode(stream.read(MAX_DUMP_BYTES))
            order = {
                f"{p.unit.op.replace('.', '_')}_{p.unit.symbol}": p.start
                for p in places(sample)
            }
            inners.sort(key=functools.partial(_rank, order, len(sample)))
        for inner in inners:
            yield from _tree_order(group[inner], level + 1)


def _rank(order: dict[str, int], last: int, folder: Path) -> int:
    return order.get(folder.name, last)
