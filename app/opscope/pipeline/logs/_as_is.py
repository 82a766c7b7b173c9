"""IR that is run as it is, such as the ``kernel.npuir.mlir`` that Triton saves.

That file is all that the compiler printed when asked for the IR after its
synchronisation pass: one dump for each function, among its warnings.
"""

import dataclasses
import re
from pathlib import Path

from opscope.base import InputError, Problem
from opscope.case import CompileOptions
from opscope.mlir import (
    COMMENT,
    STRING,
    SUFFIX,
    places,
    without_comments,
    without_tool_output,
)
from opscope.pipeline._run import PipelineRun, Stage
from opscope.pipeline._snapshots import FileSpan, Snapshot
from opscope.pipeline._source_map import SourceMap
from opscope.pipeline._targets import target_soc
from opscope.pipeline.logs._diagnostics import read_problems
from opscope.pipeline.logs._scanner import DumpHeader, parse_header

SYNC_PASSES = ("hivm-graph-sync-solver", "hivm-inject-sync")

_HEADER = re.compile(r"^//.{0,8}( IR Dump .*)", re.M)
# The solver ends each function with a barrier, also where it needs no flag.
_SYNC = re.compile(r'hivm\.hir\.(?:set_flag|pipe_barrier.*\s+"?(?:func\.)?return)')
_PLANNED = re.compile(r"hivm\.hir\.pointer_cast|hivm\.storage_aligned")
_UNPLANNED = re.compile(r"memref\.alloc\b|tensor\.empty|bufferization\.")
_ASCEND_DIALECT = re.compile(r"\b(?:hivm|hfusion|hacc)\.")
_HALF = re.compile(rf"func\.func @({SUFFIX})_mix_(ai[cv])\(")


def ends_sync(header: DumpHeader | None) -> bool:
    return bool(
        header
        and header.after
        and not header.failed
        and header.pass_name in SYNC_PASSES
    )


def is_synchronised(text: str) -> bool:
    """Whether IR already has its addresses and flags, and cannot be compiled again."""
    if "hivm.hir." not in text:
        return False
    if any(ends_sync(parse_header(line.encode())) for line in _HEADER.findall(text)):
        return True
    code = without_comments(text)
    kernels = [
        body
        for body in code.split("func.func")
        if "hivm.hir." in body and _PLANNED.search(body)
    ]
    return (
        bool(kernels)
        and all(map(_SYNC.search, kernels))
        and not _UNPLANNED.search(code)
    )


def run_as_is(text: str, path: Path, options: CompileOptions) -> PipelineRun:
    """A run whose one stage is the IR in `text`, with its line numbers."""
    ir = _last_dumps(without_tool_output(text))
    if not ir.strip():
        raise InputError("is empty", path)
    # The compiler may have got over an error by starting again.
    said = read_problems(text if ir != text else "", SourceMap(path, ""))
    soc = target_soc(ir, options, path)
    run = PipelineRun(
        path,
        "ok",
        (Stage(0, None, "Input", True, after=0),),
        (Snapshot(FileSpan(path, 0, len(ir))),),
        ir,
        dataclasses.replace(options, soc=soc.unique_name),
        reader=soc.ir_reader if _ASCEND_DIALECT.search(without_comments(ir)) else "",
        as_is=True,
        synchronised=is_synchronised(text),
        notes=tuple(
            f"The file also holds the compiler's error: {problem.message}"
            for problem in said[:3]
            if problem.severity == "error"
        ),
    )
    return marked_if_cut(run)


def marked_if_cut(run: PipelineRun) -> PipelineRun:
    """Of a run of one stage. A mixed kernel's two functions mean nothing apart."""
    code = re.sub(f"{STRING}|{COMMENT}", "", run.text(0))
    halves = set(_HALF.findall(code))
    missing = {(name, half) for name, _ in halves for half in ("aic", "aiv")} - halves
    if code.count("{") > code.count("}"):
        message = "The IR is cut short: a brace is never closed."
    elif missing:
        message = "@{}_mix_{}, the kernel's other half, is missing.".format(
            *min(missing)
        )
    else:
        return run
    warning = Problem("warning", message, run.source)
    return dataclasses.replace(run, ending="cut", message=message, problems=(warning,))


def _last_dumps(text: str) -> str:
    """Functions one after another are a module, but a retry prints them again."""
    starts = [found.start() for found in _HEADER.finditer(text)]
    edges = zip([0, *starts], [*starts, len(text)], strict=True)
    dumps, seen = [], set()
    for start, end in reversed(list(edges)):
        dump = text[start:end]
        unit = next((place.unit for place in places(dump)), None)
        if unit in seen:
            dump = "\n" * dump.count("\n")
        elif unit:
            seen.add(unit)
        dumps.append(dump)
    return "".join(reversed(dumps))
