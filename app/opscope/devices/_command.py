"""The user's own device: a command from Settings, local or through ssh."""

import re
import shlex
import time
from collections.abc import Sequence

from opscope.base import (
    CustomDevice,
    InputError,
    Settings,
    Task,
    ToolError,
    scratch_folder,
)
from opscope.devices._interface import Call, PipelineDevice, Run, Runs
from opscope.devices._run_folder import read_outputs, write_run_folder
from opscope.devices._shell import SetupError, ShellOutcome, place_of, run_in_folder
from opscope.sources import Kernel

_NOT_FOUND = 127
# The first word after any VARIABLE=value, unless the shell has to expand it first.
_PROGRAM = re.compile(r"\s*(?:\w+=[^\s'\"]*\s+)*(~?[\w./+-]+)(?:[\s;&|]|$)")


class CommandDevice(PipelineDevice):
    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(settings)
        self.name = name
        self._device = settings.devices[name]
        self.summary = f"{place_of(self._device)}$ {self._device.command}"
        if not self._device.command.strip():
            raise InputError(f"the device {name!r} has no command in Settings")

    def toolchain(self, kernel: Kernel) -> str:
        return kernel.options.pipeline or "ascend"

    def label(self, kernel: Kernel) -> str:
        return f"{self.name} on {place_of(self._device)}"

    def run(self, kernel: Kernel, calls: Sequence[Call], *, task: Task) -> Runs:
        results = []
        for index, call in enumerate(calls):
            task.progress(index, len(calls), f"Running {self.label(kernel)}")
            task.log(self.summary)
            try:
                results.append(self._call(kernel, call, task))
            except SetupError:
                raise
            except ToolError as error:
                named = ToolError(f"device {self.name}: {error}")
                results.append(Run(error=named))
        return Runs(tuple(results))

    def _call(self, kernel: Kernel, call: Call, task: Task) -> Run:
        device = self._device
        with scratch_folder() as folder:
            inputs = write_run_folder(folder / "send", kernel, call, device.input_files)
            started = time.monotonic()
            outcome = run_in_folder(
                device, device.command, folder, settings=self.settings, task=task
            )
            seconds = time.monotonic() - started
            _require_fresh_result(outcome, inputs)
            return Run(read_outputs(outcome.outputs, call.outputs), seconds)


def _require_fresh_result(outcome: ShellOutcome, inputs: Sequence[str]) -> None:
    if outcome.status:
        said = "".join(f"\n  {line}" for line in outcome.last_lines)
        raise ToolError(
            f"the command exited with status {outcome.status} (input/ held "
            f"{', '.join(inputs) or 'nothing'}){':' if said else ''}{said}"
        )
    if outcome.changed_inputs:
        raise ToolError(
            f"the command rewrote {outcome.changed_inputs[0]}, so its outputs do not "
            "belong to the golden's inputs; it must not run gen_data.py or the like"
        )
    if outcome.stale:
        raise ToolError(
            f"output/{outcome.stale[0]} is older than this run, so it is not its result"
        )


def check_connection(device: CustomDevice, *, settings: Settings, task: Task) -> str:
    """Send a file, get one back and look for the command's program. It is not run."""
    found = _PROGRAM.match(device.command)
    program = found[1] if found else ""
    probe = "uname -sm && cp probe output/probe.bin"
    if program:
        probe += f" && {{ command -v {program} >/dev/null || exit {_NOT_FOUND}; }}"
    with scratch_folder() as folder:
        (folder / "send").mkdir()
        (folder / "send" / "probe").write_bytes(payload := bytes(range(256)))
        outcome = run_in_folder(device, probe, folder, settings=settings, task=task)
        returned = [file.read_bytes() for file in outcome.outputs]
    place = place_of(device)
    if outcome.status == _NOT_FOUND:
        raise ToolError(
            f"reached {place}, but {shlex.quote(program)} is not found there"
        )
    if outcome.status or returned != [payload]:
        raise ToolError(f"reached {place}, but a test file did not come back whole")
    system = f" ({outcome.last_lines[-1]})" if outcome.last_lines else ""
    has = f", and {program} is there" if program else ""
    return f"Reached {place}{system}. Files go both ways{has}."
