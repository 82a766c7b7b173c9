"""A figure beside its baseline, and the timer that all benchmarks use."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """`value` and `baseline` share a unit and are measured in the same run."""

    name: str
    value: float
    unit: str
    baseline_name: str
    baseline: float
    target: str = ""
    met: bool | None = None


def best_time(work: Callable[[], object], rounds: int = 3) -> float:
    """The shortest wall time in seconds, which other load disturbs least."""
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)
