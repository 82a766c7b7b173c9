"""Running an external program under a time limit and a cancel token."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import psutil

from opscope.base._errors import ToolError
from opscope.base._inputs import note_input
from opscope.base._scratch import scratch_folder
from opscope.base._task import Task

POLL_SECONDS = 0.02


@dataclass(frozen=True)
class ProcessOutcome:
    """How a program ended. A stream that was sent to a file is empty here."""

    argv: tuple[str, ...]
    returncode: int
    timed_out: bool
    seconds: float
    stdout: str
    stderr: str

    @property
    def ok(self) -> bool:
        return self.returncode == 0 and not self.timed_out

    @property
    def crashed(self) -> bool:
        return self.returncode < 0 and not self.timed_out

    def describe(self) -> str:
        name = Path(self.argv[0]).name
        if self.timed_out:
            seconds = format(self.seconds, ".0f" if self.seconds >= 1 else ".2f")
            return f"{name} was stopped at the time limit, after {seconds} s"
        return f"{name} {describe_exit(self.returncode)}"

    def describe_failure(self) -> str:
        """With its last line of errors, which is where a traceback has its cause."""
        return f"{self.describe()}: {''.join(self.stderr.strip().splitlines()[-1:])}"


def describe_exit(returncode: int) -> str:
    if returncode < 0:
        return f"crashed ({signal.strsignal(-returncode)})"
    return f"exited with status {returncode}"


def kill_tree(pid: int) -> None:
    """End a process group, and descendants that have left it."""
    family = []
    with contextlib.suppress(psutil.Error):
        leader = psutil.Process(pid)
        family = [*leader.children(recursive=True), leader]
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()
    _kill_group(pid)


def _kill_group(pid: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _limit_cpu_time(pid: int, timeout: float) -> None:
    """Make a spinning compiler end even if Opscope is killed and cannot end it."""
    if sys.platform == "linux" and timeout < 1e6:
        seconds = int(timeout * (os.cpu_count() or 1)) + 5
        with contextlib.suppress(psutil.Error, OSError, ValueError):
            psutil.Process(pid).rlimit(psutil.RLIMIT_CPU, (seconds, seconds))


def run_process(
    argv: Sequence[str | Path],
    *,
    task: Task,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    stdout_to: Path | None = None,
    stderr_to: Path | None = None,
    on_poll: Callable[[], None] | None = None,
    live_log: bool = False,
    pass_fds: Sequence[int] = (),
) -> ProcessOutcome:
    """Run `argv` without a shell, in a fresh temporary folder unless `cwd` is given.

    `env` adds to the environment. `on_poll` is called while the program runs, for
    callers that follow its output files. `live_log` sends the command and its output
    lines to the task's log. No process or temporary file outlives the call.
    """
    args = tuple(str(arg) for arg in argv)
    task.check()
    for arg in args:  # what the program reads is out of our sight
        note_input(Path(cwd or "/", arg))
    if live_log:
        task.log(f"$ {shlex.join(args)}")
    with contextlib.ExitStack() as stack:
        # Files rather than pipes: they never fill up, and need no reader threads.
        scratch = stack.enter_context(scratch_folder())
        (scratch / "cwd").mkdir()
        (scratch / "tmp").mkdir()  # a program that is killed cannot tidy up
        (scratch / "in").write_bytes(stdin)
        out, err = stdout_to or scratch / "out", stderr_to or scratch / "err"
        started = time.monotonic()
        try:
            process = subprocess.Popen(
                args,
                stdin=stack.enter_context((scratch / "in").open("rb")),
                stdout=stack.enter_context(out.open("wb")),
                stderr=stack.enter_context(err.open("wb")),
                cwd=cwd or scratch / "cwd",
                env={**os.environ, "TMPDIR": str(scratch / "tmp"), **(env or {})},
                start_new_session=True,
                pass_fds=pass_fds,
            )
        except OSError as error:
            raise ToolError(f"cannot be started: {error.strerror}", args[0]) from None
        logged = [stack.enter_context(p.open("rb")) for p in (out, err) if live_log]
        try:
            _limit_cpu_time(process.pid, timeout)
            while process.poll() is None and time.monotonic() - started < timeout:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
                task.check()
                log_lines(logged, task, finished=False)
                if on_poll:
                    on_poll()
        finally:
            timed_out = process.poll() is None
            (kill_tree if timed_out else _kill_group)(process.pid)
            process.wait()
        log_lines(logged, task, finished=True)
        return ProcessOutcome(
            args,
            process.returncode,
            timed_out,
            time.monotonic() - started,
            "" if stdout_to else out.read_text("utf-8", "replace"),
            "" if stderr_to else err.read_text("utf-8", "replace"),
        )


def log_lines(streams: Sequence[BinaryIO], task: Task, *, finished: bool) -> None:
    for stream in streams:
        # One bounded batch per poll, so that a chatty program cannot outrun its limit.
        for line in stream.readlines(-1 if finished else 1 << 16):
            if not finished and not line.endswith(b"\n"):
                stream.seek(-len(line), os.SEEK_CUR)
                break
            task.log(line.decode("utf-8", "replace").rstrip())
