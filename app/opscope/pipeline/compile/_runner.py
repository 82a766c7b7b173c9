"""Running a pipeline's tools and recording their dumps as they appear."""

import contextlib
import dataclasses
import os
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from opscope.base import (
    InputError,
    OpscopeError,
    ProcessOutcome,
    Settings,
    Task,
    ToolError,
    find_tool,
    read_text,
    reused,
    run_process,
    tool_environment,
)
from opscope.case import CompileOptions
from opscope.mlir import without_tool_output
from opscope.pipeline._run import PipelineRun, ToolRun
from opscope.pipeline._run_folder import RunFolder
from opscope.pipeline._source_map import SOURCE_NAME
from opscope.pipeline._targets import target_soc
from opscope.pipeline.compile._decomposition import decomposing_plan, decomposition_note
from opscope.pipeline.compile._toolchains import (
    CompilePlan,
    ToolStep,
    pipeline_names,
    plan,
)
from opscope.pipeline.logs._as_is import is_synchronised, run_as_is
from opscope.pipeline.logs._diagnostics import read_problems
from opscope.pipeline.logs._files import is_dump, open_dump, refuse_run_time_log
from opscope.pipeline.logs._recorder import Recorder
from opscope.pipeline.logs._scanner import DumpScanner

MAX_LOG_BYTES = 8 << 30

# Printing is most of a compile's time, so a result is printed only if it is new. The
# dump before each pass is what names a pass that hangs or crashes.
_DUMP_FLAGS = (
    "--mlir-print-ir-before-all",
    "--mlir-print-ir-after-all",
    "--mlir-print-ir-after-change",
    "--mlir-print-ir-module-scope",
    "--mlir-disable-threading",
    "--mlir-print-debuginfo",
)
_MEMORY_REPORTS = ("memory_info.json", "memory_info_aic.json", "memory_info_aiv.json")
_LOG_NAME = "dumps.log"
_LOG_SUFFIXES = (".log", ".err", ".stderr")
_ARCHIVE_SUFFIXES = (".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip")
_DEFAULT_OPTIONS = CompileOptions()


class _NothingLeftToSee(Exception):
    """Ends a compiler that would only repeat itself."""


def load_run(
    path: Path,
    options: CompileOptions = _DEFAULT_OPTIONS,
    *,
    settings: Settings,
    task: Task,
) -> PipelineRun:
    """Compile an MLIR file, or index a dump log or folder."""
    if path.suffix.lower() in _ARCHIVE_SUFFIXES and path.is_file():
        raise InputError("is compressed; unpack it first", path)
    if path.is_dir() or path.suffix.lower() in _LOG_SUFFIXES or is_dump(path):
        return open_dump(path, task=task)
    refuse_run_time_log(path, task)
    return compile_source(read_text(path), path, options, settings=settings, task=task)


def compile_source(
    text: str,
    path: Path,
    options: CompileOptions = _DEFAULT_OPTIONS,
    *,
    settings: Settings,
    task: Task,
) -> PipelineRun:
    """Compile `text`, which `path` only names, and publish the run as it grows.

    A pass that fails, hangs or crashes is a result; unparsable text is an error. IR
    that is past synchronisation is taken as it is.
    """
    key = compile_source, text, options
    return reused(key, lambda: _compiled(text, path, options, settings, task))


def _compiled(
    text: str, path: Path, options: CompileOptions, settings: Settings, task: Task
) -> PipelineRun:
    options = dataclasses.replace(
        options,
        pipeline=options.pipeline or pipeline_names(settings)[0],
        timeout=options.timeout or settings.time_limit,
    )
    if not text.strip():
        raise InputError("is empty", path)
    if options.pipeline == "ascend" and is_synchronised(text):
        return run_as_is(text, path, options)
    text = without_tool_output(text)
    named = text if options.pipeline == "ascend" else ""
    soc = options.soc or target_soc(named, options, path).name
    options = dataclasses.replace(options, soc=soc)
    chosen = plan(text, path, options, settings)
    blank = PipelineRun(path, "running", (), (), text, options, chosen.reader)
    run = _run_plan(blank, chosen, settings, task)
    if chosen.lowers_torch and run.status == "failed" and len(run.commands) == 1:
        chosen = decomposing_plan(chosen, run)
        with contextlib.suppress(InputError):  # the first failure then stands
            again = _run_plan(blank, chosen, settings, task)
            if len(again.commands) == len(chosen.steps):
                notes = (decomposition_note(again), *again.notes)
                return dataclasses.replace(again, notes=notes)
    return run


def _run_plan(
    blank: PipelineRun, chosen: CompilePlan, settings: Settings, task: Task
) -> PipelineRun:
    tools = [find_tool(step.tool, settings) for step in chosen.steps]
    folder = RunFolder.create()
    try:
        return _run_steps(
            dataclasses.replace(blank, folder=folder), chosen, tools, task
        )
    except OpscopeError as error:  # after Cancel, the published stages stay readable
        folder.remove()
        error.path = error.path or blank.source
        raise


def _run_steps(
    blank: PipelineRun, chosen: CompilePlan, tools: list[Path], task: Task
) -> PipelineRun:
    assert blank.folder
    assert blank.options
    assert blank.options.timeout
    started = time.monotonic()
    recorder = Recorder(blank, task)
    commands = []
    text, reports = blank.source_text, bytearray()
    for number, (step, tool) in enumerate(zip(chosen.steps, tools, strict=True)):
        work = blank.folder.path / f"step-{number}"
        work.mkdir()
        (work / SOURCE_NAME).write_text(text, "utf-8")
        first_stage = len(recorder.index.stages)
        commands.append(ToolRun(tool, step.arguments, work / SOURCE_NAME, first_stage))
        left = blank.options.timeout - (time.monotonic() - started)
        outcome = _run_tool(tool, step, work, left, recorder, reports, task)
        if not outcome.ok:
            if not recorder.saw_dump and not (outcome.timed_out or outcome.crashed):
                raise _refusal(blank, recorder.output, outcome)
            break
        recorder.index.finish()
        if step.rewrite:
            text = step.rewrite(read_text(work / "output"))
    outcome = dataclasses.replace(outcome, seconds=time.monotonic() - started)
    silent = time.time() - (work / _LOG_NAME).stat().st_mtime
    for line in recorder.output.splitlines()[:500]:
        task.log(line[:1000])
    return dataclasses.replace(
        recorder.conclude(outcome, silent),
        commands=tuple(commands),
        memory_reports=bytes(reports),
    )


def _run_tool(
    tool: Path,
    step: ToolStep,
    work: Path,
    time_limit: float,
    recorder: Recorder,
    reports: bytearray,
    task: Task,
) -> ProcessOutcome:
    log = work / _LOG_NAME
    scanner = DumpScanner(log)
    argv = [str(tool), SOURCE_NAME, *step.arguments, "-o", "output"]
    task.log(f"$ {shlex.join(argv)}")
    recorder.start_tool()

    def follow(final: bool = False) -> None:
        for pipe in pipes:
            with contextlib.suppress(BlockingIOError):
                while data := os.read(pipe, 1 << 16):
                    reports.extend(data)
        for items in scanner.blocks(final=final):
            recorder.feed(items)
            running = scanner.unfinished.pass_name if scanner.unfinished else tool.name
            task.progress(len(recorder.index.stages), None, running)
            if recorder.reached_hivmc and not final:
                raise _NothingLeftToSee  # for Ascend950 it would try four more times
        if scanner.offset > MAX_LOG_BYTES:
            raise ToolError(f"its dumps are past the limit of {MAX_LOG_BYTES >> 30} GB")

    with _memory_report_pipes(work, step) as pipes:
        try:
            outcome = run_process(
                [*argv, *_DUMP_FLAGS, *step.reports],
                task=task,
                timeout=max(time_limit, 0.0),
                cwd=work,
                env=tool_environment(tool),
                stdout_to=work / "stdout",
                stderr_to=log,
                on_poll=follow,
                pass_fds=pipes,  # so that it has a reader even if we are killed
            )
        except _NothingLeftToSee:
            return ProcessOutcome(tuple(argv), 1, False, 0.0, "", "")
        follow(final=True)
    return outcome


@contextlib.contextmanager
def _memory_report_pipes(work: Path, step: ToolStep) -> Iterator[list[int]]:
    """Each kernel's report would overwrite the last one; a pipe keeps them all."""
    with contextlib.ExitStack() as stack:
        pipes = []
        for name in _MEMORY_REPORTS if step.tool == "bishengir-compile" else ():
            os.mkfifo(work / name)
            pipes.append(os.open(work / name, os.O_RDWR | os.O_NONBLOCK))
            stack.callback(os.close, pipes[-1])
        yield pipes


def _refusal(blank: PipelineRun, output: str, outcome: ProcessOutcome) -> InputError:
    """Why a tool ended before its first pass: the text or a flag is wrong."""
    for problem in read_problems(output, blank.source_map):
        if problem.severity == "error":
            path = problem.path or blank.source
            return InputError(problem.message, path, problem.line, problem.column)
    said = [
        line for line in output.splitlines() if line.strip() and "hivmc" not in line
    ]
    message = " ".join(said[:2]).replace(outcome.argv[0], Path(outcome.argv[0]).name)
    return InputError(message[:1000] or outcome.describe(), blank.source)
