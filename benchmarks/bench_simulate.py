"""Checking a kernel and all its stages, against compiling it alone.

OPSCOPE_BENCH_KERNEL may name one more kernel, such as a public adapter file.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Figure, best_time
from opscope.base import Cancelled, Settings, Task, resource_path
from opscope.case import Case
from opscope.check import StageVerdict, check

_TARGET_SECONDS = 5
_CANCEL_SECONDS = 1
_LOOP = Path(__file__).parent / "kernels" / "long_loop.ttadapter"
_TARGET_RATIOS = {"check": 2, "check --all-stages": 4}
_KERNELS = ("bias_softmax", "rms_norm", "dynamic_axpy", "triton_dot_exp")


def _kernel(example: str) -> Path:
    return next(resource_path("examples", example).glob("*.mlir"))


def _command(*arguments: str | Path) -> None:
    argv = [sys.executable, "-m", "opscope", *arguments]
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)


def _time_to_cancel(path: Path) -> tuple[float, float]:
    """Seconds from Cancel, pressed at the first verdict, and seconds until then."""
    times = [time.perf_counter()]

    def press(partial_result: object) -> None:
        if isinstance(partial_result, StageVerdict) and not task.cancelled:
            times.append(time.perf_counter())
            task.cancel()

    task = Task(on_partial=press)
    try:
        check(Case(path, all_stages=True), settings=Settings(), task=task)
    except Cancelled:
        return time.perf_counter() - times[1], times[1] - times[0]
    raise RuntimeError("the check was not cancelled")


def _against_compile(name: str, path: Path, *launch: str) -> Iterator[Figure]:
    compiling = best_time(partial(_command, "stages", path), rounds=2)
    for command, ratio in _TARGET_RATIOS.items():
        run = partial(_command, *command.split(), path, *launch)
        seconds = best_time(run, rounds=1)
        yield Figure(
            f"opscope {command} on {name}",
            seconds,
            "s",
            "opscope stages, which only compiles",
            compiling,
            f"{ratio} times",
            seconds <= ratio * compiling,
        )


def _ten_times_the_data() -> Figure:
    small, large = (
        best_time(partial(_command, "check", _LOOP, *_launch(programs)), rounds=1)
        for programs in (6, 60)
    )
    name, limit = "opscope check on that loop, 60 programs", "about 10 times"
    return Figure(name, large, "s", "6 programs", small, limit, large < 11 * small)


def _launch(programs: int) -> tuple[str, ...]:
    return "--grid", str(programs), "--scalar", "4=512"


def ascend950_figures() -> Iterator[Figure]:
    for name in ("bias_softmax", "rms_norm", "triton_dot_exp"):
        arguments = _kernel(name), "--soc", "Ascend950"
        compiling = best_time(partial(_command, "stages", *arguments), rounds=1)
        run = partial(_command, "check", *arguments, "--all-stages")
        seconds, ratio = best_time(run, rounds=1), _TARGET_RATIOS["check --all-stages"]
        yield Figure(
            f"opscope check --all-stages on {name}, for Ascend950",
            seconds,
            "s",
            "opscope stages, which only compiles",
            compiling,
            f"{ratio} times",
            seconds <= ratio * compiling,
        )


def figures(scratch: Path) -> Iterator[Figure]:
    yield from _against_compile("a 512-step loop in 32 programs", _LOOP, *_launch(32))
    yield _ten_times_the_data()
    if other := os.environ.get("OPSCOPE_BENCH_KERNEL"):
        yield from _against_compile(Path(other).stem, Path(other))
    for name in _KERNELS:
        path = _kernel(name)
        seconds = best_time(partial(_command, "check", path, "--all-stages"), rounds=2)
        has_target = name == "bias_softmax"
        yield Figure(
            f"opscope check --all-stages on {name}, from process start",
            seconds,
            "s",
            "opscope stages, which only compiles",
            best_time(partial(_command, "stages", path), rounds=2),
            f"under {_TARGET_SECONDS} s" if has_target else "",
            seconds < _TARGET_SECONDS if has_target else None,
        )
    yield from ascend950_figures()
    stopping, running = _time_to_cancel(_kernel("bias_softmax"))
    yield Figure(
        "Cancel during the stages of bias_softmax",
        stopping,
        "s",
        "time to the first verdict",
        running,
        f"under {_CANCEL_SECONDS} s",
        stopping < _CANCEL_SECONDS,
    )
