"""The kernel compiled by IREE for this CPU, and run in a child process."""

import pickle
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from opscope.base import (
    CompileError,
    ProcessOutcome,
    Task,
    ToolError,
    call_in_child,
    find_tool,
    has_tool,
    reused,
    run_process,
    scratch_folder,
    tool_environment,
)
from opscope.devices._interface import (
    Call,
    Device,
    Run,
    Runs,
)
from opscope.devices._iree_runtime import run_calls
from opscope.sources import Kernel

_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",  # the default silently computes in f32
)
_SOURCE, _GENERIC = "kernel.mlir", "generic.mlir"
_GENERALIZE = "--linalg-generalize-named-ops"
_DROPPED_OP = re.compile(r"custom op 'linalg\.\w+' is unknown")
_ERROR = re.compile(r"^(?:(.*?):(\d+)(?::(\d+))?: )?(?:LLVM ERROR|error): (.*)", re.M)


class IreeDevice(Device):
    name = "iree"
    summary = "The kernel compiled by IREE, and run on this CPU."

    def suits(self, kernel: Kernel) -> bool:
        return True

    def label(self, kernel: Kernel) -> str:
        return "IREE on CPU"

    def run(self, kernel: Kernel, calls: Sequence[Call], *, task: Task) -> Runs:
        with scratch_folder() as scratch:
            module = Path(scratch, "kernel.vmfb")
            task.progress(0, None, "Compiling with IREE")
            outcome, binary = reused(
                (IreeDevice, kernel.text, kernel.iree_flags),
                lambda: (self._compile(kernel, module, task), module.read_bytes()),
            )
            module.write_bytes(binary)
            results: list[Run] = []
            while len(results) < len(calls):
                task.progress(0, None, "Running on IREE")
                results += self._run_some(module, calls[len(results) :], task)
        return Runs(tuple(results), outcome.seconds)

    def _compile(self, kernel: Kernel, module: Path, task: Task) -> ProcessOutcome:
        def run(name: str, *arguments: str | Path) -> ProcessOutcome:
            tool = find_tool(name, self.settings)
            return run_process(
                [tool, *arguments],
                task=task,
                timeout=self.settings.time_limit,
                cwd=module.parent,
                env=tool_environment(tool),
            )

        module.with_name(_SOURCE).write_text(kernel.text, "utf-8")
        flags = (*_FLAGS, *kernel.iree_flags, "-o", str(module))
        outcome = run("iree-compile", _SOURCE, *flags)
        # Ascend's MLIR has named ops, such as linalg.add, that IREE's has dropped.
        if (
            _DROPPED_OP.search(outcome.stderr)
            and has_tool("bishengir-opt", self.settings)
            and run("bishengir-opt", _SOURCE, _GENERALIZE, "-o", _GENERIC).ok
        ):
            outcome = run("iree-compile", _GENERIC, *flags)
        if not outcome.ok:
            task.log(outcome.stderr[:20_000])
            raise _compile_error(outcome, kernel.path)
        return outcome

    def _run_some(self, module: Path, calls: Sequence[Call], task: Task) -> list[Run]:
        """The results that one child process gets through; at least one."""
        with tempfile.TemporaryDirectory(dir=module.parent) as folder:
            files = [Path(folder, f"{index}.pickle") for index in range(len(calls))]
            failure = None
            try:
                call_in_child(
                    run_calls,
                    module,
                    calls,
                    files,
                    task=task,
                    time_limit=self.settings.time_limit,
                    label="the kernel on IREE",
                )
            except ToolError as error:
                failure = error
            done = [pickle.loads(file.read_bytes()) for file in files if file.exists()]
        # A call is blamed only if it fails in a fresh process: an earlier one may have
        # used up the time, or damaged the heap.
        return done or [Run(error=failure)]


def _compile_error(outcome: ProcessOutcome, path: Path | None) -> CompileError:
    found = _ERROR.search(outcome.stderr)
    if not found or outcome.timed_out:
        detail = outcome.stderr.strip().partition("\n")[0]
        reason = outcome.describe()
        if detail and not (outcome.timed_out or outcome.crashed):
            reason += f": {detail}"
        return CompileError(reason, path)
    file, line, column, reason = found.groups()
    place = [int(n) for n in (line, column) if n] if file == _SOURCE else []
    return CompileError(f"IREE cannot compile this: {reason[:500]}", path, *place)
