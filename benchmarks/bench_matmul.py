"""The small f32 suite on IREE, against compiling its cases one at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Figure, best_time
from opscope.base import Settings, Task
from opscope.devices import open_device
from opscope.tools.matmul import MatmulCase, Suite, run_cases

_TARGET_SECONDS = 10


def _run(*cases: MatmulCase) -> None:
    results = run_cases(cases, open_device("iree", Settings()), task=Task())
    if failed := [result.case.name for result in results if not result.passed]:
        raise RuntimeError(f"failed: {', '.join(failed)}")


def figures(scratch: Path) -> Iterator[Figure]:
    cases = Suite(dynamic=("none", "all")).cases()
    singly = {case: best_time(partial(_run, case), rounds=1) for case in cases}
    static = [case for case in cases if not case.dynamic]
    for title, chosen in (("static", static), ("static and dynamic", cases)):
        seconds = best_time(partial(_run, *chosen), rounds=2)
        yield Figure(
            f"Small matmul set in f32, {title} ({len(chosen)} cases)",
            seconds,
            "s",
            "one compile per case",
            sum(singly[case] for case in chosen),
            f"under {_TARGET_SECONDS} s",
            seconds < _TARGET_SECONDS,
        )
