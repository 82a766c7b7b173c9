"""The user's Python in a process of its own, and the conversation with it."""

import contextlib
import json
import os
import re
import select
import signal
import socket
import subprocess
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from opscope.base import (
    CompileError,
    InputError,
    Settings,
    Task,
    ToolError,
    cached,
    describe_exit,
    digest,
    kill_tree,
    log_lines,
    resource_path,
)
from opscope.case import Case
from opscope.pipeline import RunFolder, target_soc
from opscope.socs import DEFAULT_SOC
from opscope.sources.python._environment import find_python
from opscope.sources.python._messages import End, Failure, Message, Note, Started

T = TypeVar("T")

_POLL_SECONDS = 0.05
_STARTING_SECONDS = 120
_KEPT_LINES = 2000
_MAX_MESSAGE_BYTES = 256 << 20
_FRAME = re.compile(r'File "([^"<]+)", line (\d+)')
_LIBRARY = re.compile(r"-packages/|/lib/python3|/opscope_npu/")
_DECODER = msgspec.json.Decoder(Message)


class Ended(CompileError):
    """The user's Python crashed, hung or left."""

    status = 1


class Session:
    """`output` has the last lines that the program printed."""

    def __init__(
        self, connection: socket.socket, case: Case, limit: float | None, task: Task
    ) -> None:
        self.folder = RunFolder.create()
        self.output: deque[str] = deque(maxlen=_KEPT_LINES)
        self.process: subprocess.Popen[bytes] | None = None
        self.log: BinaryIO | None = None
        self._connection, self._case = connection, case
        self._limit, self._task = limit, task
        self._unread = bytearray()
        self._grace = _STARTING_SECONDS

    def request(self, case: Case, run: str) -> None:
        """`run` is a method of the stand-in's runner. Another may follow its end."""
        soc = target_soc("", case.compile_options)
        absolute: Callable[[Path], str] = os.path.abspath  # which also tidies ".."
        file = absolute(case.source)
        self.send(
            run=run,
            file=file,
            entry=case.golden_options.entry or "Model" * (run in ("export", "model")),
            arguments=case.script_options.arguments,
            keywords={
                k: _value(v) for k, v in case.operator_options.attributes.items()
            },
            seed=case.golden_options.seed % 2**63,
            unsaved={absolute(path): text for path, text in case.unsaved.items()},
            folder=str(self.folder.path),
            cache=str(cached(digest(["triton", file]), lambda _: None, self._task)),
            soc={
                "name": soc.name,
                "cube_cores": soc.cube_cores or DEFAULT_SOC.cube_cores,
                "vector_cores": soc.vector_cores or DEFAULT_SOC.vector_cores,
                "register_based": soc.family == "c310",
            },
        )

    def send(self, **message: Any) -> None:
        with contextlib.suppress(OSError):  # its end shows at the next `receive`
            self._connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> Message:
        """Only silence counts against the time limit, as a suite may be long."""
        since, searched = time.monotonic(), 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            self._task.check()
            is_ready = select.select([self._connection], [], [], _POLL_SECONDS)[0]
            self.read_output()
            if is_ready:
                with contextlib.suppress(ConnectionError):
                    self._unread += self._connection.recv(1 << 20)
                if not searched < len(self._unread) < _MAX_MESSAGE_BYTES:
                    raise self._ended()
            elif self.process and self.process.poll() is not None:
                raise self._ended()  # while a child of its own holds the line
            elif self._limit and time.monotonic() - since > self._limit + self._grace:
                raise self._ended(hung=True)
        line, self._unread[: end + 1] = bytes(self._unread[:end]), b""
        try:
            message: Message = _DECODER.decode(line)
        except ValueError as error:
            raise ToolError(f"cannot be followed: {error}", self._case.source) from None
        if isinstance(message, Started):
            self._grace = 0
            return self.receive()
        return message

    def expect(self, kind: type[T]) -> T:
        """The program's failure is raised as ours."""
        while isinstance(message := self.receive(), Note):
            self._task.log(message.text)
        if isinstance(message, kind):
            return message
        if not isinstance(message, Failure):
            what = "ends early" if isinstance(message, End) else "launches a kernel"
            raise InputError(f"{what}, so it cannot be exported", self._case.source)
        error = InputError if message.cause == "unusable" else CompileError
        raise error(message.message, message.path or self._case.source, message.line)

    def read_output(self, finished: bool = False) -> None:
        def take(line: str) -> None:
            self.output.append(line[:1000])
            self._task.log(line)

        if self.log:
            log_lines([self.log], Task(on_log=take), finished=finished)

    def _ended(self, hung: bool = False) -> Ended:
        if not (process := self.process):
            return Ended("has ended")
        if hung:
            process.send_signal(signal.SIGUSR1)  # for its stack
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
        self.read_output(finished=True)
        status, stack = process.poll(), self.folder.path / "stack"
        if not stack.exists():
            said = "".join(list(self.output)[-1:])
            raise InputError(f"cannot run the stand-in: {said}", str(process.args[0]))  # type: ignore[index]
        what = f"Python {describe_exit(status or 0)}"
        if hung:
            what = f"Python is still here after {self._limit:g} s (--timeout)"
        frames = _FRAME.findall(stack.read_text("utf-8", "replace"))
        own = [(file, int(n)) for file, n in frames if not _LIBRARY.search(file)]
        error = Ended(what, *(own[0] if own else (self._case.source, None)))
        error.status = 1 if status is None else status
        return error


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


@contextlib.contextmanager
def started(case: Case, settings: Settings, task: Task) -> Iterator[Session]:
    """No process of the user's outlives it."""
    options = case.script_options
    python = find_python(options.python, settings)
    ours, theirs = socket.socketpair()
    limit = case.compile_options.timeout or settings.time_limit
    session = Session(ours, case, limit, task)
    log = session.folder.path / "output"
    with ours, log.open("wb") as sink, log.open("rb") as session.log:
        try:
            with theirs:
                process = session.process = subprocess.Popen(
                    [python, "-u", resource_path("python"), str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=sink,
                    stderr=sink,
                    cwd=options.directory,
                    env={**os.environ, "MPLBACKEND": "Agg"},  # a plot must not block
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
        except OSError as error:
            raise InputError(
                f"cannot be used: {error.strerror}", error.filename
            ) from None
        try:
            yield session
        finally:
            kill_tree(process.pid)
            process.wait()


def attached(descriptor: int, case: Case, task: Task) -> Session:
    """With a Python that has started Opscope, as the pytest plugin does."""
    return Session(socket.socket(fileno=descriptor), case, None, task)
