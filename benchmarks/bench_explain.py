"""``opscope explain`` on a gigabyte of log, beside grep."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measure import Figure
from opscope.base import resource_path

_BYTES = 1 << 30
_FAULT = resource_path("examples", "server_log", "server.log")


def _server(r: random.Random) -> str:
    return (
        f"(Worker_TP{r.randrange(8)} pid={r.randrange(9999)}) INFO 03-04 05:06:07 "
        f"[loggers.py:123] Engine 000: Avg prompt throughput: {r.random() * 99:.1f} "
        f"tokens/s, Running: {r.randrange(99)} reqs, failed: 0, timeout: 0\n"
    )


def _plog(r: random.Random) -> str:
    head = f"(300,python3):2026-03-04-05:06:07.{r.randrange(1000):03}.009"
    return r.choice(
        (
            f"[INFO] RUNTIME{head} [api_impl.cc:7]301 KernelLaunch:kernel_name=Add_1, "
            f"stream_id=2, task_id={r.randrange(65536)}, error code 0\n",
            f"[INFO] OP{head} [op_kernel.h:9][NNOP][Run][301] OpName:[aclnnAdd_3_Add] "
            f"Tiling Key: {r.randrange(99)}, len: 64, numBlocks: 48\n",
            f"[DEBUG] OP{head} [op_kernel.h:9][NNOP][Select][301] Cannot find static "
            "bin of op Add, simplified key Add/d=0,p=0/1,2/1,2.\n",
        )
    )


def _storm(r: random.Random) -> str:
    return _FAULT.read_text() if r.random() < 0.002 else _server(r)


def _cpu_time(run: Callable[[], None]) -> float:
    """The least of three. Both use one core, so other load matters little."""

    def once() -> float:
        before = sum(os.times()[2:4])
        run()
        return sum(os.times()[2:4]) - before

    return min(once() for _ in range(3))


def _figure(name: str, line: Callable[[random.Random], str], log: Path) -> Figure:
    r = random.Random(0)
    piece = "".join(line(r) for _ in range(50_000)).encode()
    with log.open("wb") as file:
        for index in range(count := _BYTES // len(piece) + 1):
            file.write(piece + _FAULT.read_bytes() * (index == count * 2 // 3))

    def explain() -> None:
        command = [sys.executable, "-m", "opscope", "explain", log, "--json"]
        printed = subprocess.run(command, capture_output=True).stdout
        assert json.loads(printed)["events"][0]["op"] == "RowGain"

    def grep() -> None:  # into a pipe: for /dev/null it stops at the first match
        subprocess.run(["grep", "-c", "EZ9999", log], capture_output=True, check=True)

    seconds, baseline = _cpu_time(explain), _cpu_time(grep)
    met = seconds <= 5 * baseline
    return Figure(name, seconds, "s", "grep -c EZ9999", baseline, "5 times", met)


def figures(scratch: Path) -> Iterator[Figure]:
    log = scratch / "big.log"
    yield _figure("One fault in 1 GB of a server's log", _server, log)
    yield _figure("One fault in 1 GB of debug plog", _plog, log)
    yield _figure("The fault 13,000 times in 1 GB", _storm, log)
