"""Saving a failure as one file and one command, after checking that it fails again."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from opscope.base import (
    InputError,
    Settings,
    Task,
    find_tool,
    has_tool,
    printable,
    read_text,
    run_process,
    scratch_folder,
    tool_environment,
    write_atomically,
)
from opscope.mlir import MODULE, places
from opscope.pipeline._run import PipelineRun, Stage
from opscope.pipeline._source_map import SOURCE_NAME
from opscope.pipeline.logs._diagnostics import plain, read_problems

HANG_SECONDS = 5.0  # a pass that normally takes milliseconds counts as hung after this

_READERS = ("bishengir-opt", "bishengir-opt-a5", "iree-opt", "torch-mlir-opt")
# A log is untrusted: nothing in it may add a pass or name a file to write.
_PLAIN_PASS = re.compile(r"[\w-]+(\{[\w=, -]*\})?")


@dataclass(frozen=True)
class Reproducer:
    path: Path
    command: str
    single_pass: bool  # else the tool's whole pipeline
    confirmed: bool  # whether the command was seen to fail in the same way

    def describe(self) -> str:
        what = "the failing pass alone" if self.single_pass else "the whole pipeline"
        if self.confirmed:
            return f"Runs {what}; checked here to fail in the same way."
        return f"Runs {what}; not confirmed, as it did not fail in the same way here."


@dataclass(frozen=True)
class _Candidate:
    tool: Path
    arguments: tuple[str, ...]
    text: str
    single_pass: bool


def save_reproducer(
    run: PipelineRun, path: Path, *, settings: Settings, task: Task
) -> Reproducer:
    """Prefer the failing pass on its own input; it may lack options, so try it."""
    if run.status not in ("failed", "timeout"):
        raise InputError("did not fail, so there is nothing to reproduce", run.source)
    if path.resolve() == run.source.resolve():
        raise InputError("is the source; give the reproducer another name", path)
    candidates = list(_candidates(run, settings))
    if not candidates:
        raise InputError("does not show a failing pass with its input", run.source)
    working = next(
        (c for c in candidates if _fails_alike(c, run, settings, task)), None
    )
    chosen = working or candidates[-1 if run.commands else 0]
    argv = [str(chosen.tool), str(path.absolute()), *chosen.arguments, "-o", os.devnull]
    command = shlex.join(argv)
    if run.reader.endswith("-a5") and not chosen.single_pass:
        command = f'PATH={shlex.quote(str(chosen.tool.parent))}:"$PATH" {command}'
    reproducer = Reproducer(path, command, chosen.single_pass, working is not None)
    lines = (run.message, reproducer.describe(), command)
    comment = "".join(f"// {part}\n" for line in lines for part in line.splitlines())
    write_atomically(path, printable(comment + chosen.text).encode())
    return reproducer


def _candidates(run: PipelineRun, settings: Settings) -> Iterator[_Candidate]:
    stage = run.failed_stage
    text = run.text_before(stage.index) if stage else ""
    if stage and text and _PLAIN_PASS.fullmatch(stage.label):
        arguments = (f"--pass-pipeline={_pipeline(stage, text)}",)
        for name in (run.reader,) if run.reader else _READERS:
            if has_tool(name, settings):
                yield _Candidate(find_tool(name, settings), arguments, text, True)
    if run.commands:
        last = run.commands[-1]
        yield _Candidate(last.tool, last.arguments, read_text(last.input), False)


def _pipeline(stage: Stage, text: str) -> str:
    """The pass, nested as deep as the op that it ran on."""
    nesting = [MODULE]
    found = list(places(text))
    if stage.function:
        targets = [place for place in found if place.unit.symbol == stage.function]
        if target := max(targets, key=lambda place: place.indent, default=None):
            nesting = [p.unit.op for p in found if p.start <= target.start < p.end]
    invocation = stage.label + stage.pass_options
    if not _PLAIN_PASS.fullmatch(invocation):
        invocation = stage.label
    return "".join(f"{op}(" for op in nesting) + invocation + ")" * len(nesting)


def _fails_alike(
    candidate: _Candidate, run: PipelineRun, settings: Settings, task: Task
) -> bool:
    limit = (run.options and run.options.timeout) or settings.time_limit
    may_hang = run.ending in ("hang", "cut")
    task.progress(0, None, f"trying {candidate.tool.name}")
    with scratch_folder() as folder:
        (folder / SOURCE_NAME).write_text(candidate.text, "utf-8")
        outcome = run_process(
            [candidate.tool, SOURCE_NAME, *candidate.arguments, "-o", os.devnull],
            task=task,
            timeout=min(limit, HANG_SECONDS) if may_hang else limit,
            cwd=folder,
            env=tool_environment(candidate.tool),
        )
    if may_hang:
        return outcome.timed_out
    if run.ending == "crash":
        return outcome.crashed or "Stack dump" in outcome.stderr
    said = read_problems(plain(outcome.stderr), run.source_map)
    return not outcome.ok and any(p.message == run.message for p in said)
