"""Running the user's command in a fresh folder, on this machine or through ssh.

Both go through ``run_folder.sh``, over one connection. `run_process` does not serve
here, because the script's standard input has to stay open for as long as it runs.
"""

import contextlib
import math
import os
import select
import shlex
import shutil
import signal
import subprocess
import tarfile
import time
import uuid
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO

from opscope.base import (
    CustomDevice,
    InputError,
    Settings,
    Task,
    ToolError,
    find_tool,
    read_text,
    resource_path,
)

# After the user's own options, since ssh takes the first value that it is given.
_SSH_DEFAULTS = (
    *("-o", "BatchMode=yes"),  # there is no terminal to ask for a password in
    *("-o", "ConnectTimeout=15"),
    *("-o", "ServerAliveInterval=5"),
    "-T",
)
_SSH_ADVICE = {
    "Host key verification failed": "connect once in a terminal to check its host key",
    "Permission denied": "Opscope never asks for a password; use a key or ssh-agent",
}
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 5
_CHUNK = 1 << 16


class SetupError(ToolError):
    """The command was never started, so another call would fare no better."""


@dataclass(frozen=True)
class ShellOutcome:
    """`stale` outputs are older than the run; `changed_inputs` were rewritten by it."""

    status: int
    last_lines: tuple[str, ...]
    outputs: tuple[Path, ...]
    stale: tuple[str, ...]
    changed_inputs: tuple[str, ...]


def place_of(device: CustomDevice) -> str:
    return device.host.strip() or "this machine"


def run_in_folder(
    device: CustomDevice, command: str, scratch: Path, *, settings: Settings, task: Task
) -> ShellOutcome:
    """Run `command` among the files of ``scratch/send``, and fetch its outputs."""
    mark = uuid.uuid4().hex
    archive, request, reply = (scratch / n for n in ("send.tar", "request", "reply"))
    with tarfile.open(archive, "w") as tar:
        for file in sorted((scratch / "send").rglob("*")):
            if file.is_file():
                tar.add(file, file.relative_to(scratch / "send").as_posix())
    script = _script(device, command, archive.stat().st_size, settings, mark)
    with request.open("wb") as target, archive.open("rb") as source:
        target.write(script)
        shutil.copyfileobj(source, target)
    archive.unlink()

    log = _Log(task)
    argv = _argv(device, len(script), settings)
    with request.open("rb") as source, reply.open("wb") as target:
        in_time = _converse(argv, source, target, log, mark, settings.time_limit, task)
    with reply.open("rb") as source:
        said = _read_marks(source, mark)
        place = place_of(device)
        if "started" not in said:
            raise SetupError(_setup_failure(device, said, log, in_time))
        if not in_time:
            raise ToolError(
                f"the command on {place} was stopped at the time limit of "
                f"{settings.time_limit:g} s (see Settings)"
            )
        if not _has_ended(reply, mark):
            cut = f"the connection to {place} was lost" if device.host else "killed"
            raise ToolError(f"{cut} before the run had ended{log.last()}")
        files = _unpack(source, scratch / "output") if "archive" in said else {}
    before, after = _checksums(said["before"]), _checksums(said["after"])
    return ShellOutcome(
        int(said["status"]),
        tuple(log.tail),
        tuple(files),
        # Two seconds allow for file systems with coarse times.
        tuple(f.name for f, when in files.items() if when < int(said["started"]) - 2),
        tuple(name for name in before if after.get(name, before[name]) != before[name]),
    )


def _script(
    device: CustomDevice, command: str, size: int, settings: Settings, mark: str
) -> bytes:
    project = device.directory.strip()
    variables = {
        "command": command,
        # The script resolves a relative folder against the home folder.
        "project": f".{project[1:]}" if project.split("/")[0] == "~" else project,
        "size": str(size),
        "limit": str(math.ceil(min(settings.time_limit, 1e8)) + _GRACE_SECONDS),
        "mark": mark,
    }
    lines = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
    body = read_text(resource_path("devices", "run_folder.sh"))
    return "\n".join([*lines, body]).encode()


def _argv(device: CustomDevice, script_size: int, settings: Settings) -> list[str]:
    # The script comes over standard input, so no login shell ever parses user text.
    shell = ["sh", "-c", f'eval "$(dd bs=1 count={script_size} 2>/dev/null)"']
    if not device.host.strip():
        return shell
    try:
        options = shlex.split(device.ssh_options)
    except ValueError as error:
        raise InputError(f"ssh options {device.ssh_options!r}: {error}") from None
    ssh = str(find_tool("ssh", settings))
    remote = f"exec {shlex.join(shell)}"
    return [ssh, *options, *_SSH_DEFAULTS, "--", device.host.strip(), remote]


class _Log:
    """Passes whole lines on as they come, and keeps the last few for messages."""

    def __init__(self, task: Task) -> None:
        self.tail: deque[str] = deque(maxlen=5)
        self._task = task
        self._pending = b""

    def feed(self, data: bytes) -> None:
        """No data means the end of the stream."""
        lines = (self._pending + data).splitlines(keepends=True)
        unfinished = data and data[-1:] not in b"\r\n" and len(lines[-1]) < _CHUNK
        self._pending = lines.pop() if unfinished else b""
        for line in lines:
            if text := line.decode("utf-8", "replace").rstrip():
                self.tail.append(text[:300])
                self._task.log(text)

    def last(self) -> str:
        return f": {self.tail[-1]}" if self.tail else ""


def _converse(
    argv: list[str],
    request: BinaryIO,
    reply: BinaryIO,
    log: _Log,
    mark: str,
    time_limit: float,
    task: Task,
) -> bool:
    """Feed the request and follow the log to the end. False at the time limit."""
    task.check()
    try:
        process = subprocess.Popen(
            argv,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=reply,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise SetupError(f"cannot be started: {error.strerror}", argv[0]) from None
    assert process.stdin
    assert process.stderr
    os.set_blocking(process.stdin.fileno(), False)
    deadline = time.monotonic() + time_limit
    sending = [process.stdin]
    listening = [process.stderr]
    try:
        while time.monotonic() < deadline:
            task.check()
            # Something left running may hold the pipes open, so their end is no sign.
            over = process.poll() is not None or _has_ended(Path(reply.name), mark)
            readable, writable, _ = select.select(listening, sending, [], _POLL_SECONDS)
            if writable and not _send_some(request, process.stdin):
                sending = []
            if readable:
                log.feed(data := process.stderr.read(_CHUNK))
                listening = listening if data else []
            elif over:
                log.feed(b"")
                return True
        return _has_ended(Path(reply.name), mark)
    finally:
        process.stdin.close()  # tells the script to stop everything and clean up
        with contextlib.suppress(subprocess.TimeoutExpired):
            # An ssh that has not got through yet has nothing to wait for.
            process.wait(_GRACE_SECONDS if os.fstat(reply.fileno()).st_size else 0.5)
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        process.stderr.close()


def _send_some(source: BinaryIO, pipe: IO[bytes]) -> bool:
    """Write what the pipe takes. False once there is nothing more to send."""
    chunk = source.read(_CHUNK)
    try:
        source.seek((pipe.write(chunk) or 0) - len(chunk), os.SEEK_CUR)
    except BrokenPipeError:
        return False
    return bool(chunk)


def _has_ended(reply: Path, mark: str) -> bool:
    end = f"{mark} end\n".encode()
    with reply.open("rb") as file:
        file.seek(max(0, reply.stat().st_size - len(end)))
        return file.read() == end


def _read_marks(reply: BinaryIO, mark: str) -> dict[str, str]:
    """The script's lines by their first word, up to the start of the archive."""
    said = {}
    while "archive" not in said and (line := reply.readline()):
        if line.startswith(mark.encode()):
            text = line[len(mark) :].decode("utf-8", "replace").strip()
            word, _, said[word] = text.partition(" ")
    return said


def _checksums(listing: str) -> dict[str, str]:
    rows = (row.split(" ", 2) for row in listing.split("\t") if row)
    return {name: f"{checksum} {size}" for checksum, size, name in rows}


def _unpack(archive: BinaryIO, folder: Path) -> dict[Path, float]:
    """The files with their times. The other host chooses no path on this one."""
    folder.mkdir()
    files = {}
    try:
        with tarfile.open(fileobj=archive, mode="r:") as tar:
            for member in tar:
                if source := tar.extractfile(member):
                    path = folder / Path(member.name).name
                    with path.open("wb") as target:
                        shutil.copyfileobj(source, target)
                    files[path] = member.mtime
    except tarfile.TarError as error:
        raise ToolError(f"the outputs arrived damaged: {error}") from None
    return files


def _setup_failure(
    device: CustomDevice, said: dict[str, str], log: _Log, in_time: bool
) -> str:
    place = place_of(device)
    if "no-project" in said:
        return f"the project folder {device.directory} does not exist on {place}"
    if "no-folder" in said:
        return f"cannot fill a temporary folder on {place}{log.last()}"
    if not in_time:
        return f"the inputs had not reached {place} at the time limit (see Settings)"
    if "connected" in said:
        return f"the connection to {place} was lost while sending inputs{log.last()}"
    advice = [text for sign, text in _SSH_ADVICE.items() if sign in log.last()]
    message = f"cannot connect to {place}{log.last()}".rstrip(".")
    return "; ".join([message, *advice])
