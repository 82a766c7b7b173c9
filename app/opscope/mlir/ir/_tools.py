"""Has a real ``*-opt`` check MLIR text and print it in the generic form.

Each toolchain knows other dialects and another version of MLIR, so the likeliest is
asked first and the others after it.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from opscope.base import (
    InputError,
    OpscopeError,
    Problem,
    ProcessOutcome,
    Settings,
    Task,
    ToolError,
    find_tool,
    has_tool,
    read_text,
    reused,
    run_process,
    scratch_folder,
)
from opscope.mlir.ir._operations import Module
from opscope.mlir.ir._reader import read_generic
from opscope.mlir.ir._source import FILE_NAME, Source
from opscope.socs import socs_named_in

_PRINT = (
    "--mlir-print-op-generic",
    "--mlir-print-local-scope",
    "--mlir-print-debuginfo",
)
_SPLIT = "\n// opscope: next text\n"
_ASCEND_DIALECTS = ("hivm", "hfusion", "hacc", "annotation", "memref_ext", "mathExt")
_DIAGNOSTIC = re.compile(
    rf"^(?:{re.escape(FILE_NAME)}:(\d+):(\d+)|\S.*?): (error|warning|note): (.*)", re.M
)
# torch-mlir's importer writes in-place ops that its own verifier refuses. No compiler
# takes them, but they have a golden.
_UNVERIFIED = ("--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=false")
_IN_PLACE = re.compile(r"'torch\.aten\.\w+[^_]_(\.\w+)?' op operand #0 .*vtensor")
_TOKEN = re.compile(r'[%@!#^"]?[\w$.#-]*"?')
_LONGEST_MESSAGE = 600


def read_module(path: Path, *, settings: Settings, task: Task) -> Module:
    return parse(read_text(path), path=path, settings=settings, task=task)


def parse(
    text: str,
    *,
    path: Path | None = None,
    settings: Settings,
    task: Task,
    tool: str | None = None,
    keep_locations: bool = False,
) -> Module:
    """Read MLIR in any form; `path` only labels it, and `tool` overrides the guess.

    Locations and value names are those of `text`. With `keep_locations`, an op's own
    ``loc(...)`` wins, which leads from a compiler's stage back to its source.
    """
    source = Source(text, path, keep_locations=keep_locations)
    name, outcome, problems = _first_to_accept(source, tool, _PRINT, settings, task)
    if any(_IN_PLACE.match(problem.message) for problem in problems):
        flags = _PRINT + _UNVERIFIED
        name, outcome, problems = _first_to_accept(source, name, flags, settings, task)
    if not outcome.ok:
        error = next(p for p in problems if p.severity == "error")
        raise InputError(error.message, path, error.line, error.column)
    return Module(read_generic(outcome.stdout, source, task), path, name)


def parse_many(
    texts: Sequence[str], *, tool: str, settings: Settings, task: Task
) -> Iterator[Module | OpscopeError]:
    """Like `parse` with `keep_locations` for each text, but starts `tool` once."""
    sources, first_line = [], 1
    for text in texts:
        sources.append(Source(text, None, keep_locations=True, first_line=first_line))
        first_line += sources[-1].text.count("\n") + _SPLIT.count("\n")
    flags = (f"--split-input-file={_SPLIT}", f"--output-split-marker={_SPLIT}")
    joined = _SPLIT.join(source.text for source in sources)
    printed = _run(tool, joined, _PRINT + flags, settings, task).stdout.split(_SPLIT)
    if len(printed) != len(texts):  # one of them crashed the tool
        printed = [""] * len(texts)
    for text, source, generic in zip(texts, sources, printed, strict=True):
        result: Module | OpscopeError
        try:
            if generic.strip():
                result = Module(read_generic(generic, source, task), None, tool)
            else:  # alone, for an error with its place
                result = parse(
                    text, settings=settings, task=task, tool=tool, keep_locations=True
                )
        except OpscopeError as error:
            result = error
        yield result


def verify(
    text: str, path: Path | None, settings: Settings, task: Task
) -> tuple[Problem, ...]:
    """What the real parser and verifier have to say about `text`."""
    source = Source(text, path, keep_locations=False)
    return _first_to_accept(source, None, ("-o", os.devnull), settings, task)[2]


def _uses_dialect(text: str, dialect: str) -> bool:
    """Outside comments and paths. A regex here would hold the GIL and stall typing."""
    position = 0
    while (start := text.find(f"{dialect}.", position)) >= 0:
        line_start = text.rfind("\n", position, start) + 1
        if text.find("/", max(line_start, position), start) >= 0:
            position = text.find("\n", start) + 1 or len(text)
        elif text[start - 1 : start] in ' \t\n"#{':
            return True
        else:
            position = start + 1
    return False


def _candidates(text: str, settings: Settings) -> list[str]:
    ascend = ["bishengir-opt", "bishengir-opt-a5"]
    if any(soc.ir_reader == ascend[1] for soc in socs_named_in(text)):
        ascend.reverse()
    if any(_uses_dialect(text, dialect) for dialect in _ASCEND_DIALECTS):
        names = ascend
    else:
        names = ["iree-opt", ascend[0], *(["torch-mlir-opt"] * ("torch." in text))]
    custom = [pipeline.tool for pipeline in settings.pipelines.values()]
    found = [n for n in dict.fromkeys(names + custom) if n and has_tool(n, settings)]
    return found or names[:1]  # `find_tool` then says how to get it


def _first_to_accept(
    source: Source,
    tool: str | None,
    flags: tuple[str, ...],
    settings: Settings,
    task: Task,
) -> tuple[str, ProcessOutcome, tuple[Problem, ...]]:
    """If all refuse, the refusal of the tool that read furthest."""
    refusals = []
    for name in [tool] if tool else _candidates(source.text, settings):
        outcome = _run(name, source.text, flags, settings, task)
        if outcome.timed_out:
            raise ToolError(outcome.describe(), source.path)
        answer = name, outcome, _problems(outcome, source)
        if outcome.ok:
            return answer
        refusals.append(answer)
    return max(refusals, key=lambda refusal: _reach(refusal[2]))


def _run(
    tool: str, text: str, flags: tuple[str, ...], settings: Settings, task: Task
) -> ProcessOutcome:
    def run() -> ProcessOutcome:
        with scratch_folder() as folder:
            (folder / FILE_NAME).write_bytes(text.encode("utf-8", "replace"))
            return run_process(
                [find_tool(tool, settings), FILE_NAME, *flags],
                task=task,
                timeout=settings.time_limit,
                cwd=folder,
            )

    return reused((tool, text, flags), run)


def _reach(problems: tuple[Problem, ...]) -> tuple[bool, int]:
    first = next(p for p in problems if p.severity == "error")
    # The verifier, whose messages start with the op's name, runs after all is parsed.
    return bool(re.match(r"'[\w.]+' op ", first.message)), first.line or 0


def _problems(outcome: ProcessOutcome, source: Source) -> tuple[Problem, ...]:
    problems = []
    for line, column, severity, message in _DIAGNOSTIC.findall(outcome.stderr):
        if message.startswith("see current operation"):
            continue
        if len(message) > _LONGEST_MESSAGE:
            message = message[:_LONGEST_MESSAGE] + "…"
        if _IN_PLACE.match(message):
            message += "; to compile an in-place op, export with run_decompositions()"
        if not int(line or 0):
            problems.append(Problem(severity, message, source.path))
            continue
        place = source.at(int(line), int(column))
        start = place.column or 1
        token = _TOKEN.match(source.line(place.line), start - 1)
        end = max(token.end() if token else 0, start) + 1
        problems.append(Problem(severity, message, *place, end))
    if not outcome.ok and not any(p.severity == "error" for p in problems):
        detail = outcome.stderr.strip().partition("\n")[0][:_LONGEST_MESSAGE]
        message = f"{outcome.describe()} while reading this IR: {detail}"
        problems.append(Problem("error", message.removesuffix(": "), source.path))
    return tuple(problems)
