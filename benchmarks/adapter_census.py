"""``python -m benchmarks.adapter_census FILE... --soc SOC``: how many stages run.

Each file is checked with all its stages. What is not clean is listed, to be read.
"""

import argparse
from collections import Counter
from pathlib import Path

from opscope.base import OpscopeError, Settings, Task
from opscope.case import Case
from opscope.check import check


def survey(path: Path, soc: str) -> Counter[str]:
    case = Case(path, all_stages=True).changed(soc=soc)
    try:
        result = check(case, settings=Settings(time_limit=60), task=Task())
    except OpscopeError as error:
        print(f"{path.name}: refused: {error.message}")
        return Counter(["files refused"])
    verdicts = result.stages.verdicts if result.stages else ()
    if not result.passed:
        print(f"{path.name}: {result.verdict}: {result.headline}")
    gaps = [s for s in verdicts if s.verdict == "unsupported" and not s.closed]
    for message, count in Counter(stage.message for stage in gaps).items():
        print(f"{path.name}: {count} stages: {message}")
    return Counter(
        {
            f"files with the verdict {result.verdict}": 1,
            "changed stages": len(verdicts),
            "run": sum(stage.verdict != "unsupported" for stage in verdicts),
            "closed": sum(stage.closed for stage in verdicts),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--soc", required=True)
    arguments = parser.parse_args()
    counts = (survey(path, arguments.soc) for path in arguments.files)
    for what, count in sum(counts, Counter[str]()).items():
        print(f"{what}: {count:,}")


if __name__ == "__main__":
    main()
