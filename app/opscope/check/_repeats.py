"""Running the same call many times: a result that varies points to a race."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from opscope.base import Task
from opscope.devices import Call, Device, Run
from opscope.sources import Kernel

_BATCH_BYTES = 256 << 20


@dataclass(frozen=True)
class Repeats:
    """`wrong` and `broken` number the runs, from 1, that mismatched or gave nothing."""

    runs: int
    distinct: int
    wrong: tuple[int, ...]
    broken: tuple[int, ...]
    first_error: str = ""

    @property
    def passed(self) -> bool:
        return not (self.wrong or self.broken)

    @property
    def identical(self) -> bool:
        return self.distinct == 1 and not self.broken

    @property
    def summary(self) -> str:
        if self.identical:
            return f"All {self.runs} runs gave the same bits, so no race showed"
        if self.broken:
            return (
                f"{len(self.broken)} of {self.runs} runs gave no result, and "
                f"{len(self.wrong)} a wrong one. "
                f"Run {self.broken[0]}: {self.first_error}"
            )
        varied = f"{self.runs} runs gave {self.distinct} different results"
        if self.passed:
            return f"{varied}, all within tolerance, as when atomics add in any order"
        return (
            f"{varied}, and {len(self.wrong)} of the runs failed (first run "
            f"{self.wrong[0]}): suspect a race or uninitialised memory"
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "distinct_results": self.distinct,
            "failed_runs": sorted(self.wrong + self.broken),
            "summary": self.summary,
        }


@dataclass(frozen=True)
class RepeatedRun:
    """`shown` is the first wrong run, else the first; `other` differs if any does."""

    shown: Run
    other: Run | None = None
    repeats: Repeats | None = None


def run_repeatedly(
    device: Device,
    kernel: Kernel,
    call: Call,
    count: int,
    is_right: Callable[[Run], bool],
    *,
    task: Task,
) -> RepeatedRun:
    """Raises the device's error if no run gives a result."""
    verdicts: dict[bytes, bool] = {}
    kept: list[Run] = []
    wrong: list[int] = []
    errors = {}
    for number, result in enumerate(_results(device, kernel, call, count, task), 1):
        if result.error:
            errors[number] = result.error
            continue
        if count == 1:
            return RepeatedRun(result)
        digest = hashlib.sha256()
        for output in result.outputs:
            digest.update(output.tobytes())
        if (key := digest.digest()) not in verdicts:
            verdicts[key] = is_right(result)
            first_wrong = not verdicts[key] and not wrong
            kept = ([result, *kept] if first_wrong else [*kept, result])[:2]
        if not verdicts[key]:
            wrong.append(number)
    if not kept:
        raise errors[1]
    first_error = str(next(iter(errors.values()), ""))
    repeats = Repeats(count, len(verdicts), tuple(wrong), tuple(errors), first_error)
    return RepeatedRun(kept[0], kept[-1], repeats)


def _results(
    device: Device, kernel: Kernel, call: Call, count: int, task: Task
) -> Iterator[Run]:
    """In batches: a device compiles once for each, and holds all its outputs."""
    size = max(1, _BATCH_BYTES // (1 + sum(spec.nbytes for spec in call.outputs)))
    for start in range(0, count, size):
        calls = [call] * min(size, count - start)
        yield from device.run(kernel, calls, task=task).results
