"""Holds `opscope trace`'s estimates against real 910B3 profiles.

    python -m benchmarks.estimate_error CHECKOUT

CHECKOUT is one of shane-kshongmo/vTriton, which has the scripts and their profiles.
"""

import csv
import statistics
import sys
from pathlib import Path

from opscope.base import Settings, Task
from opscope.case import Case
from opscope.check import check
from opscope.tools.trace import trace_launches

KERNELS = ("vector_add", "vector_add_2x", "softmax", "layernorm", "rmsnorm")


def main() -> None:
    checkout = Path(sys.argv[1])
    print("| Kernel | Estimated µs | Profiled µs | Ratio |\n|---|---|---|---|")
    for name in sys.argv[2:] or KERNELS:
        case = Case(checkout / "test" / f"{name}_bench.py").changed(soc="Ascend910B3")
        result = check(case, settings=Settings(), task=Task())
        (estimate,) = next(trace_launches(result, task=Task())).estimates
        assert estimate.microseconds
        profile = checkout / f"tests/perfbound/fixtures/{name}_op_summary_910b3.csv"
        with profile.open() as file:
            rows = [r for r in csv.DictReader(file) if r["Op Name"] == estimate.kernel]
        real = statistics.median(float(row["Task Duration(us)"]) for row in rows)
        ratio = estimate.microseconds / real
        print(f"| {name} | {estimate.microseconds:.0f} | {real:.0f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
