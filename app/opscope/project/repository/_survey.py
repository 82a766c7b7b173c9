"""Checks every operator of a repository, in as many processes as there are cores."""

import gc
import os
import signal
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from opscope import cpp
from opscope.base import InputError, Task, ToolError, call_in_child
from opscope.project.repository._folders import OperatorFolder, operator_folders
from opscope.project.repository._rows import OperatorRow, check_operator, failed_row
from opscope.project.repository._store import RowStore, Stamps, stamps_of

OPERATOR_SECONDS = 120

_MAX_WORKERS = 8
_OPERATORS_PER_WORKER = 4  # fewer are not worth starting a process for
_BATCH = 50

_Checked = tuple[OperatorRow, Stamps | None]  # without stamps it is not to be kept


def survey(
    root: Path,
    *,
    soc: str = "",
    wanted: Callable[[OperatorFolder], bool] | None = None,
    task: Task,
) -> list[OperatorRow]:
    """Publishes lists of rows as it goes; a later row replaces one of its operator."""
    root = root.resolve()
    store, folders = RowStore(root, soc), operator_folders(root, task)
    present: list[OperatorFolder] = []
    rows: dict[OperatorFolder, OperatorRow] = {}
    while batch := list(islice(folders, _BATCH)):
        present += batch
        new = {f: store.get(f) or OperatorRow(*f[:2]) for f in filter(wanted, batch)}
        rows |= new
        task.publish(list(new.values()))
    if not present:
        raise InputError(
            "holds no operator: no folder has an OpDef in op_host/, an op .ini or a "
            "kernel in op_kernel/",
            root,
        )
    left = [found for found, row in rows.items() if not row.is_checked]
    done: list[OperatorFolder] = []

    def take(found: OperatorFolder, checked: _Checked) -> None:
        rows[found], stamps = checked
        if stamps:
            store.put(found, rows[found], stamps)
        done.append(found)
        task.publish([rows[found]])
        task.progress(len(done), len(left), rows[found].name)

    count = min(os.cpu_count() or 1, _MAX_WORKERS)
    count = min(count, -(-len(left) // _OPERATORS_PER_WORKER)) or 1
    try:
        with ThreadPoolExecutor(count) as pool:
            shares = [left[index::count] for index in range(count)]
            try:
                list(pool.map(lambda share: _work(share, soc, take, task), shares))
            except (KeyboardInterrupt, SystemExit):
                task.cancel()
                raise
    finally:
        store.save(present)
    return list(rows.values())


def _work(
    share: list[OperatorFolder],
    soc: str,
    take: Callable[[OperatorFolder, _Checked], None],
    task: Task,
) -> None:
    """An operator that ends its process is put down as failed, and the rest go on."""
    inner = task.subtask(lambda checked: take(share.pop(0), checked))
    while share:
        try:
            call_in_child(_check_all, tuple(share), soc, task=inner, label="its check")
        except (ToolError, RuntimeError, MemoryError) as error:
            why = str(error).strip().rpartition("\n")[2] or "memory ran out"
            found = share.pop(0)
            take(found, (failed_row(found, why), None))


def _check_all(share: Sequence[OperatorFolder], soc: str, *, task: Task) -> None:
    def give_up(*_: object) -> None:
        raise ToolError(f"it took over {OPERATOR_SECONDS} s")

    signal.signal(signal.SIGALRM, give_up)
    gc.set_threshold(50_000, 20)  # nearly all that is made here lives to the end
    for found in share:
        started = time.time_ns()
        signal.alarm(OPERATOR_SECONDS)
        with cpp.dependencies() as paths:
            row = check_operator(found, soc, task)
        signal.alarm(0)
        stamps = stamps_of(found.path, paths)
        is_settled = max(stamps.values()) < started and row.unchecked != ("anything",)
        task.publish((row, stamps if is_settled else None))
