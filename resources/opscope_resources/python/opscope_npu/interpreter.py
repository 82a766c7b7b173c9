"""Runs a launch in Triton's interpreter, which reads the Python and not the IR.

It patches Triton for good and writes through raw pointers, so it gets a fork.
"""

from __future__ import annotations

import itertools
import json
import os
import signal
import time
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter as stock

from .asserts import users_frame
from .device import bytes_of
from .failures import brief
from .interpreter_repairs import repair, scalar

# Of processor time. The simulation does not need the interpreter, so it waits no more.
_SECONDS = 10
_APART = 1 << 48  # more than any real address


def interpret(
    source: Any,
    grid: list[int],
    values: Any,
    storages: list[Any],
    folder: Path,
    needs_addresses: bool,
) -> dict[str, Any]:
    """It writes a file for each storage that `changed`, or says its `doubt`."""
    # Far apart, so that an overrun cannot reach whatever the allocator put next.
    shifts = [0 if needs_addresses else _APART * at for at in range(len(storages))]
    answer = folder / "interpreted.json"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of threads, which the child does not use
        child = os.fork()
    if not child:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS)
            found = _run(source, grid, values, storages, shifts, folder)
            answer.write_text(json.dumps(found))
        finally:
            os._exit(0)
    status = os.waitpid(child, 0)[1]
    if answer.exists():
        return dict(json.loads(answer.read_text()))
    is_slow = os.waitstatus_to_exitcode(status) == -signal.SIGVTALRM
    return {"doubt": f"it needs over {_SECONDS} s" if is_slow else "it crashed"}


def _run(
    source: Any,
    grid: list[int],
    values: Any,
    storages: list[Any],
    shifts: list[int],
    folder: Path,
) -> dict[str, Any]:
    memories = [bytes_of(storage) for storage in storages]
    before = [zlib.crc32(memory) for memory in memories]
    overruns = _guard(storages, shifts)
    warnings.simplefilter("ignore")
    builder, started = stock.interpreter_builder, time.process_time()
    try:
        repair()
        arguments = dict(source.constants)
        for name, value in values.items():
            if hasattr(value, "data_ptr"):
                storage = getattr(value, "base", value).untyped_storage()
                own = (by for s, by in zip(storages, shifts) if s is storage)
                value = value.data_ptr() + next(own, 0)
            if value is not None:
                arguments[name] = scalar(value, tl.str_to_ty(source.signature[name]))
        builder.set_grid_dim(*grid)
        for done, program in enumerate(itertools.product(*map(range, grid))):
            spent = time.process_time() - started
            if spent > 0.5 and done > 1 and spent * np.prod(grid) / done > _SECONDS:
                return {"doubt": f"it needs over {_SECONDS} s"}
            builder.set_grid_idx(*program)
            source.fn(**arguments)
    except Exception as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        return {"doubt": f"it stops with {type(cause).__name__}: {brief(cause)[:120]}"}
    changed = [at for at, m in enumerate(memories) if zlib.crc32(m) != before[at]]
    for index in changed:
        (folder / f"interpreted_{index}").write_bytes(memories[index])
    return {"changed": changed, "overruns": bool(overruns)}


def _guard(storages: list[Any], shifts: list[int]) -> list[Any]:
    """Masks off every access outside the tensors, and lists where there was one."""
    firsts = [s.data_ptr() + shift for s, shift in zip(storages, shifts)]
    spans = sorted((at, at + s.nbytes()) for at, s in zip(firsts, storages))
    starts, ends = np.array([(0, 0), *spans], np.uint64).T
    overruns: list[Any] = []
    memory = stock._interpreter

    def inside(pointers: Any, mask: Any) -> Any:
        fits = pointers < ends[starts.searchsorted(pointers, "right") - 1]
        if (mask & ~fits).any() and not overruns:
            overruns.append(users_frame())
        return mask & fits

    def real(pointers: Any) -> Any:
        return pointers % np.uint64(_APART)

    class Guarded:
        def load(self, pointers: Any, mask: Any, *rest: Any) -> Any:
            return memory.load(real(pointers), inside(pointers, mask), *rest)

        def store(self, pointers: Any, values: Any, mask: Any) -> Any:
            return memory.store(real(pointers), values, inside(pointers, mask))

        def atomic_rmw(self, op: Any, pointers: Any, values: Any, *rest: Any) -> Any:
            mask = inside(pointers, rest[0])
            return memory.atomic_rmw(op, real(pointers), values, mask, rest[1])

        def atomic_cas(self, pointers: Any, *rest: Any) -> Any:
            if not inside(pointers, np.ones(pointers.shape, bool)).all():
                raise IndexError("atomic_cas leaves its tensor")
            return memory.atomic_cas(real(pointers), *rest)

    stock._interpreter = Guarded()
    return overruns
