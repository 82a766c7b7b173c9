"""Checks a folder of Triton scripts or pytest files, each as it is, and counts.

    python -m benchmarks.python_corpus FOLDER_OR_FILE... --out results.json

A file counts as compilable unless triton-ascend or the Ascend compiler refuses one of
its kernels.
"""

import argparse
import json
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

from opscope.base import Cancelled, OpscopeError, Settings, Task
from opscope.case import Case
from opscope.check import ScriptResult, check

_REFUSALS = (
    "Triton cannot compile",
    "triton-ascend's adapter fails",
    "MLIRCompilation",
)


def examine(file: Path, seconds: float, arguments: list[str]) -> dict[str, Any]:
    task, started = Task(), time.monotonic()
    timer = threading.Timer(seconds, task.cancel)
    timer.start()
    case = Case(file).changed(directory=file.parent, arguments=tuple(arguments))
    try:
        result = check(case, settings=Settings(), task=task)
    except (Cancelled, OpscopeError) as error:
        return {"outcome": "unfinished", "findings": [str(error) or "out of time"]}
    finally:
        timer.cancel()
    assert isinstance(result, ScriptResult)
    launches, failures = result.launches, result.failures
    is_refused = any(not x.compiles and not result.expects_errors(x) for x in launches)
    is_refused |= any(sign in f.message for f in failures for sign in _REFUSALS)
    holds = not failures and bool(launches)
    doubts = (x.kernel.capture.doubt for x in launches if x.kernel and x.kernel.capture)
    return {
        "outcome": "does not compile" if is_refused else result.verdict,
        "asserts_hold": holds,
        "launches": len(launches),
        "passing_kernels": sorted(
            {x.name for x in launches}
            - {x.name for x in launches if x.verdict != "pass"}
            - {x.name for x in launches if any(f.test == x.test for f in failures)}
        ),
        "tests": dict(result.tests),
        "seconds": round(time.monotonic() - started, 1),
        "findings": [f.summary[:500] for f in result.findings if f.verdict != "pass"][
            :8
        ],
        "remarks": [f.summary[:200] for f in result.findings if f.kind == "remark"][:3],
        "doubts": dict(Counter(filter(None, doubts))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument(
        "--out", type=Path, required=True, help="added to, if it exists"
    )
    parser.add_argument("--seconds", type=float, default=600, help="for each file")
    parser.add_argument("--argument", action="append", default=[], help="for pytest")
    options = parser.parse_args()
    results = json.loads(options.out.read_text()) if options.out.exists() else {}
    for path in options.paths:
        files = sorted(path.glob("test_*.py")) or sorted(path.glob("*.py")) or [path]
        for file in (file for file in files if file.name not in results):
            found = results[file.name] = examine(
                file, options.seconds, options.argument
            )
            print(file.name, found["outcome"], found.get("seconds"), flush=True)
            options.out.write_text(json.dumps(results, indent=1))
    print(Counter(found["outcome"] for found in results.values()))


if __name__ == "__main__":
    main()
