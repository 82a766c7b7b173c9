"""Checking a Triton script, beside the import of torch that it cannot avoid."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Figure, best_time

_SCRIPT = Path(__file__).parents[1] / "tests/cases/python/ok_rmsnorm.py"
_IMPORT = "importing torch"


def figures(scratch: Path) -> Iterator[Figure]:
    # Where packaging/test builds the Python that has PyTorch and triton-ascend.
    python = Path(sys.prefix, "opscope/data/python/bin/torch-python")
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    torch = best_time(partial(run, [python, "-c", "import torch"]))
    command = [sys.executable, "-m", "opscope", "check", _SCRIPT, "--python", python]

    def first() -> None:
        shutil.rmtree(Path(os.environ["OPSCOPE_HOME"], "cache"), ignore_errors=True)
        run(command)

    for name, work, most in (("Check", first, 5), ("Again", partial(run, command), 2)):
        seconds = best_time(work)
        target, met = f"{most} s more", seconds <= torch + most
        yield Figure(
            f"{name}: an RMS norm script", seconds, "s", _IMPORT, torch, target, met
        )
