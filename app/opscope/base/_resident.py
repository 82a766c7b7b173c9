"""A program that stays running, and answers each line of its input with a line."""

import contextlib
import os
import select
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from opscope.base._errors import ToolError
from opscope.base._process import POLL_SECONDS, ProcessOutcome, kill_tree
from opscope.base._reuse import is_reusing, reused
from opscope.base._scratch import scratch_folder
from opscope.base._task import Task


class Resident(contextlib.AbstractContextManager["Resident"]):
    """It is started by the first question, and again by the next after it has ended.

    It must end when its input does, so that it cannot outlive Opscope.
    """

    def __init__(self, argv: Sequence[str | Path], greeting: bytes = b"") -> None:
        self._argv, self._greeting = tuple(map(str, argv)), greeting
        self._process: subprocess.Popen[bytes] | None = None
        self._cleanup = contextlib.ExitStack()

    def __exit__(self, *_: object) -> None:
        if process := self._process:
            self._process = None
            kill_tree(process.pid)
            with contextlib.suppress(BrokenPipeError):
                process.__exit__(None, None, None)
        self._cleanup.close()

    def ask(self, line: bytes, *, timeout: float, task: Task) -> ProcessOutcome:
        """If it is `ok`, the answer is its `stdout`."""
        task.check()
        started, greeting = time.monotonic(), b"" if self._process else self._greeting
        process = self._process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        answer, timed_out = bytearray(), False
        try:
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(greeting + line + b"\n")
                process.stdin.flush()
            pipe = select.poll()
            pipe.register(process.stdout)
            while not (answer.endswith(b"\n") or timed_out):
                task.check()
                if not pipe.poll(1000 * POLL_SECONDS):
                    timed_out = time.monotonic() - started > timeout
                elif part := os.read(process.stdout.fileno(), 1 << 16):
                    answer += part
                else:
                    break
            seconds = time.monotonic() - started
            if answer.endswith(b"\n"):
                text = answer[:-1].decode("utf-8", "replace")
                return ProcessOutcome(self._argv, 0, False, seconds, text, "")
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0 if timed_out else 1)
            said = self._errors.read_text("utf-8", "replace")
            status = process.returncode or 1
            return ProcessOutcome(self._argv, status, timed_out, seconds, "", said)
        finally:
            if not answer.endswith(b"\n"):
                self.__exit__()

    def _start(self) -> "subprocess.Popen[bytes]":
        # A program that is killed cannot remove its own temporary files.
        scratch = self._cleanup.enter_context(scratch_folder())
        self._errors = scratch / "errors"
        try:
            with self._errors.open("wb") as errors:
                return subprocess.Popen(
                    self._argv,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    cwd=scratch,
                    env={**os.environ, "TMPDIR": str(scratch)},
                    start_new_session=True,
                )
        except OSError as error:
            message = f"cannot be started: {error.strerror}"
            raise ToolError(message, self._argv[0]) from None


def ask_program(
    argv: Sequence[str | Path], line: bytes, *, timeout: float, task: Task
) -> ProcessOutcome:
    """One question to a `Resident`, which stays for the next only while `reusing`."""
    resident = reused(tuple(argv), lambda: Resident(argv))
    with contextlib.nullcontext() if is_reusing() else resident:
        return resident.ask(line, timeout=timeout, task=task)
