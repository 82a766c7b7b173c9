"""Calling a function in a child process: for work that holds the GIL or may crash.

Pickled messages travel over the child's standard streams. Unlike `multiprocessing`,
this starts no helper process and does not import the parent's main module again.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import IO, Any, TypeVar

from opscope.base._errors import OpscopeError, ToolError
from opscope.base._inputs import known_inputs, note_input, protect_inputs
from opscope.base._process import POLL_SECONDS, describe_exit, kill_tree
from opscope.base._reuse import is_reusing
from opscope.base._scratch import scratch_folder
from opscope.base._task import Task

T = TypeVar("T")

# -P keeps the working directory, which may be an untrusted folder, off sys.path.
_ISOLATION = "-I" if sys.flags.isolated else "-P"
_COMMAND = (_ISOLATION, "-c", "from opscope.base._child import serve; serve()")
_GRACE_SECONDS = 0.5


def call_in_child(
    function: Callable[..., T],
    /,
    *args: Any,
    task: Task,
    time_limit: float | None = None,
    label: str = "the worker process",
    **kwargs: Any,
) -> T:
    """Return ``function(*args, task=..., **kwargs)``, computed in a new process.

    Progress, log lines, partial results and errors are passed on, and so is which
    files were read. A crash or an overrun of `time_limit` raises `ToolError`, worded
    with `label`.
    """
    task.check()
    if is_reusing() and time_limit is None:  # this is such a process already
        return function(*args, task=task, **kwargs)
    request = pickle.dumps(
        (function, args, kwargs, known_inputs()), pickle.HIGHEST_PROTOCOL
    )
    # A child that crashes or is killed cannot remove its own temporary files.
    cleanup = contextlib.ExitStack()
    scratch = cleanup.enter_context(scratch_folder())
    process = subprocess.Popen(
        [sys.executable, *_COMMAND],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(scratch)},
        start_new_session=True,
    )
    inbox: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    courier = threading.Thread(target=_exchange, args=(process, request, inbox))
    courier.start()
    started = time.monotonic()
    ended = False
    try:
        while True:
            task.check()
            if time_limit is not None and time.monotonic() - started > time_limit:
                raise ToolError(f"{label} ran past the time limit of {time_limit:g} s")
            try:
                kind, value = inbox.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            ended = kind in ("result", "error", "closed")
            if kind == "result":
                return value  # type: ignore[no-any-return]
            if kind == "error":
                raise value
            if kind == "closed":
                raise ToolError(f"{label} {describe_exit(process.wait())}")
            (note_input if kind == "read" else getattr(task, kind))(*value)
    finally:
        assert process.stdin
        assert process.stdout
        if not ended:
            _ask_to_stop(process)
        if process.returncode is None:
            kill_tree(process.pid)
        process.wait()
        courier.join()
        process.stdout.close()
        with contextlib.suppress(OSError):
            process.stdin.close()
        cleanup.close()


def call_off_gil(
    function: Callable[..., T], /, *args: Any, task: Task, **kwargs: Any
) -> T:
    """For work that only holds the GIL: a child is worth its start beside a window."""
    if task.beside_window:
        return call_in_child(function, *args, task=task, **kwargs)
    return function(*args, task=task, **kwargs)


def _ask_to_stop(process: "subprocess.Popen[bytes]") -> None:
    """Give the child a moment to unwind, so that it tidies up what it was writing."""
    assert process.stdin
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        process.stdin.close()
        process.wait(_GRACE_SECONDS)


def _exchange(
    process: "subprocess.Popen[bytes]",
    request: bytes,
    inbox: "queue.SimpleQueue[tuple[str, Any]]",
) -> None:
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(request)
        process.stdin.flush()
        while True:
            inbox.put(pickle.load(process.stdout))
    except (EOFError, OSError, ValueError, pickle.UnpicklingError):
        inbox.put(("closed", None))
    except Exception as error:
        inbox.put(("error", error))


def serve() -> None:
    """The child's main function."""
    outbox = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the function prints must stay out of the channel
    lock = threading.Lock()

    def send(kind: str, value: object) -> None:
        message = pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL)
        with lock:
            outbox.write(message)
            outbox.flush()

    task = Task(
        lambda *progress: send("progress", progress),
        lambda text: send("log", (text,)),
        lambda partial: send("publish", (partial,)),
    )
    try:
        function, args, kwargs, inputs = pickle.load(sys.stdin.buffer)
        threading.Thread(
            target=_stop_on_close, args=(sys.stdin.buffer, task), daemon=True
        ).start()
        with protect_inputs(inputs, lambda path: send("read", (path,))):
            result = function(*args, task=task, **kwargs)
        send("result", result)
    except (OpscopeError, MemoryError) as error:
        send("error", error)
    except Exception:
        send("error", RuntimeError(f"in a child process:\n{traceback.format_exc()}"))
    finally:
        os._exit(0)


def _stop_on_close(pipe: IO[bytes], task: Task) -> None:
    """The parent closes the pipe to cancel; it also closes when the parent dies."""
    pipe.read()
    task.cancel()
    time.sleep(2 * _GRACE_SECONDS)
    kill_tree(os.getpid())
