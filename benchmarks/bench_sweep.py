"""A sweep: the runs that it needs to reach a seeded fault, and its runs a second.

Uniform random sizes reach a fault in 1/p runs on average. Each fault's share p of the
sizes comes from its exact condition, which is held against every run of the sweep.
"""

import contextlib
import shutil
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from benchmarks.measure import Figure
from opscope.base import Settings, Task, resource_path
from opscope.case import Case
from opscope.check import check
from opscope.tools.sweep import Sweep, sweep

_ROWS, _COLUMNS, _SEEDS = 64, 9000, 3
_RANGES = {"m": f"1..{_ROWS}", "n": f"1..{_COLUMNS}"}
_EXPECT = {"scale_shift": "x * 1.5", "row_relu": "np.maximum(x, 0)"}
_TILES = "(length + tileLength - 1) / tileLength"
_TAIL = "tail / 8 > 0"


def _cores(total: Any) -> Any:
    return np.minimum(48, -(-total // 4096))


def _last_share(total: Any) -> Any:
    return total - (_cores(total) - 1) * (-(-total // _cores(total) // 8) * 8)


class Seeded(NamedTuple):
    name: str
    example: str
    changes: dict[str, str]
    fails: Callable[[Any, Any], Any]


_FAULTS = (
    Seeded(
        "a core's share is rounded down",
        "scale_shift",
        {"DivUp(total, cores)": "total / cores"},
        lambda m, n: (m * n // _cores(m * n) % 8 == 0) & (m * n % _cores(m * n) > 0),
    ),
    Seeded(
        "a last tile under one block is skipped",
        "scale_shift",
        {_TILES: "(length / 8 * 8 + tileLength - 1) / tileLength"},
        lambda m, n: (_last_share(m * n) - 1) % 1024 < 7,
    ),
    Seeded(
        "of several cores, the last skips a tile of 1",
        "scale_shift",
        {_TILES: "(length + tileLength - 1 - (GetBlockIdx() > 0)) / tileLength"},
        lambda m, n: (_last_share(m * n) % 1024 == 1) & (m * n > 4096),
    ),
    Seeded(
        "a row's tail under one block is skipped",
        "row_relu",
        {},
        lambda _, n: (n > 2048) & ((n - 1) % 2048 < 7),
    ),
    Seeded(
        "a key's limit is too high",
        "row_relu",
        {_TAIL: "tail > 0", "columns <= TILE_LENGTH": "columns <= TILE_LENGTH + 9"},
        lambda _, n: (n > 2048) & (n <= 2057),
    ),
    Seeded(
        "a tail one short of a tile is skipped",
        "row_relu",
        {_TAIL: "tail > 0 && tail + 1 < plan.tileLength"},
        lambda _, n: (n > 2048) & (n % 2048 == 2047),
    ),
    Seeded(
        "a tile that only the kernel knows loses a tail of 1",
        "row_relu",
        {
            _TAIL: "tail > 1",
            "const uint32_t tail": "plan.tileLength = 2048 - 728; const uint32_t tail",
        },
        lambda _, n: (n > 2048) & (n % 1320 == 1),
    ),
    Seeded(
        "a core's second row loses a tail of 1",
        "row_relu",
        {_TAIL: "tail > (row >= GetBlockNum())"},
        lambda m, n: (m > 48) & (n > 2048) & (n % 2048 == 1),
    ),
)


def _case(folder: Path, example: str, changes: dict[str, str]) -> Case:
    shutil.rmtree(folder / example, ignore_errors=True)
    copy = shutil.copytree(resource_path("examples", example), folder / example)
    for old, new in changes.items():
        (file,) = (f for f in copy.rglob("*.cpp") if old in f.read_text())
        file.write_text(file.read_text().replace(old, new))
    attributes = {"scale": "1.5", "shift": "0"} if example == "scale_shift" else {}
    return Case(copy).changed(
        tensors={"x": "float32[m,n]"},
        attributes=attributes,
        expect={"y": _EXPECT[example]},
        variant=0,  # float32 on 48 cores, as the conditions assume
        cores=48,
    )


def _runs_to_fail(case: Case, fault: Seeded) -> int:
    def stop(result: Any) -> None:
        if result.failures:
            task.cancel()

    task = Task(on_partial=stop)
    result = sweep(Sweep(case, _RANGES, 600, 2000), settings=Settings(), task=task)
    failed = [run.outcome.status == "fail" for run in result.runs]
    assert failed == [fault.fails(*run.point.sizes) for run in result.runs], fault.name
    return [*failed, True].index(True) + 1


def _processor_seconds() -> float:
    """Of this process and all below it, which leaves other load out."""
    total = 0.0
    for process in (own := psutil.Process(), *own.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def _speed(scratch: Path) -> Figure:
    """Of a whole sweep, with its tilings and the start of its workers."""
    case = _case(scratch, "scale_shift", {})
    plain = case.changed(tensors={"x": "float32[2,4500]"})
    check(plain, settings=Settings(), task=Task())
    started = _processor_seconds()
    for _ in range(5):
        check(plain, settings=Settings(), task=Task())
    one_by_one = 5 / (_processor_seconds() - started)
    started, rates = _processor_seconds(), []

    def sample(result: Any) -> None:
        if result.ending == "running":  # later its workers are gone
            rates.append(len(result.runs) / (_processor_seconds() - started))

    request = Sweep(case, {"m": "1..4", "n": "1..9000"}, 600, 900)
    sweep(request, settings=Settings(), task=Task(on_partial=sample))
    name, each = "A small run of a sweep, on one core", 1000 / rates[-1]
    alone = "a check by itself", 1000 / one_by_one
    return Figure(name, each, "ms", *alone, "20 a second", each <= 50)


def figures(scratch: Path) -> Iterator[Figure]:
    yield _speed(scratch)
    sizes = np.meshgrid(np.arange(1, _ROWS + 1), np.arange(1, _COLUMNS + 1))
    for fault in _FAULTS:
        case = _case(scratch, fault.example, fault.changes)
        runs = statistics.mean(
            _runs_to_fail(case.changed(seed=n), fault) for n in range(_SEEDS)
        )
        uniform = 1 / float(fault.fails(*sizes).mean())
        name = f"Runs to the fault: {fault.name}"
        yield Figure(
            name, runs, "runs", "uniform random sizes", uniform, "fewer", runs < uniform
        )
