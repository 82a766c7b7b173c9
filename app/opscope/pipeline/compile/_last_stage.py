"""A compile of which only the end is kept, as printing stages is most of its time."""

import re
from dataclasses import replace
from pathlib import Path

from opscope.base import Settings, Task, find_tool, run_process, tool_environment
from opscope.case import CompileOptions
from opscope.pipeline._run import PipelineRun, Stage, ToolRun
from opscope.pipeline._run_folder import RunFolder
from opscope.pipeline._snapshots import FileSpan, Snapshot
from opscope.pipeline._source_map import SOURCE_NAME
from opscope.pipeline._targets import target_soc
from opscope.pipeline.compile._toolchains import plan
from opscope.pipeline.logs._diagnostics import lacks_hivmc
from opscope.pipeline.logs._recorder import STOPPED_MESSAGE
from opscope.pipeline.logs._scanner import DumpScanner, PassDump

# From this pass on, the program is calls into the vendor's binary library.
FIRST_OPAQUE_PASS = "convert-hivm-to-std"

_FLAGS = (
    f"--mlir-print-ir-before={FIRST_OPAQUE_PASS}",
    "--mlir-print-ir-module-scope",
    "--mlir-disable-threading",
    "--mlir-print-debuginfo",
)
_ERROR = re.compile(rb"error: (?!External hivmc)|Stack dump")


def compile_to_the_end(
    text: str, path: Path, options: CompileOptions, *, settings: Settings, task: Task
) -> PipelineRun | None:
    """Its stages are the input and the last that can be simulated.

    None unless the Ascend compiler takes `text` as it is, and has no error to report.
    """
    options = replace(
        options,
        soc=target_soc(text, options, path).name,
        timeout=options.timeout or settings.time_limit,
    )
    chosen = plan(text, path, options, settings)
    step, tool = chosen.steps[0], find_tool(chosen.steps[0].tool, settings)
    folder = RunFolder.create()
    source, log = folder.path / SOURCE_NAME, folder.path / "dumps.log"
    size = source.write_bytes(text.encode())
    outcome = run_process(
        [tool, SOURCE_NAME, *step.arguments, "-o", "output", *_FLAGS],
        task=task,
        timeout=options.timeout or settings.time_limit,
        cwd=folder.path,
        env=tool_environment(tool),
        stderr_to=log,
    )
    items = [item for block in DumpScanner(log).blocks(final=True) for item in block]
    dumps = [item for item in items if isinstance(item, PassDump)]
    said = b"".join(item for item in items if isinstance(item, bytes))
    has_ended = outcome.ok or lacks_hivmc(said.decode("utf-8", "replace"))
    if not (dumps and has_ended) or len(chosen.steps) > 1 or _ERROR.search(said):
        return None
    return PipelineRun(
        path,
        "ok" if outcome.ok else "stopped",
        (
            Stage(0, None, "Input", True, after=0),
            Stage(1, "all-passes", "All passes", True, before=0, after=1),
        ),
        (Snapshot(FileSpan(source, 0, size)), Snapshot(dumps[0].span)),
        text,
        options,
        chosen.reader,
        synchronised=True,
        message=STOPPED_MESSAGE * (not outcome.ok),
        commands=(ToolRun(tool, step.arguments, source, 0),),
        folder=folder,
    )
