"""The Python that has PyTorch, triton-ascend and torch-mlir: the user's, or our own."""

import importlib.util
import platform
import shutil
import sys
from pathlib import Path

from opscope.base import (
    PYTHON_TOOL,
    InputError,
    MissingToolError,
    Settings,
    Task,
    ToolError,
    find_tool,
    private_python,
    read_text,
    resource_path,
    run_process,
)

SUPPORT = (
    "triton-ascend has wheels for Linux on x86-64 with Python 3.9 to 3.11; PyTorch and "
    "torch-mlir for Linux, macOS and Windows with Python 3.10 or later."
)
_BOTH = ("3.11", "3.10")
_TRITON = "triton-ascend"
_INSTALL_SECONDS = 3600


def find_python(chosen: Path | None, settings: Settings) -> Path:
    """`chosen` may be an environment's folder too. It is not resolved: a venv's Python
    is a link to one without its packages."""
    if chosen:
        chosen = chosen.expanduser()
        if found := shutil.which(chosen / "bin" / "python") or shutil.which(chosen):
            return Path(found).absolute()
        raise InputError("is no Python that can be run", chosen)
    try:
        return find_tool(PYTHON_TOOL, settings)
    except MissingToolError as error:
        if error.advice and importlib.util.find_spec("torch"):
            return Path(sys.executable)
        raise


def set_up_python(base: Path | None, *, task: Task) -> tuple[Path, str]:
    """Builds the private environment. Also returns what it lacks, if anything."""
    target = private_python()
    folder, pins = target.parents[1], read_text(resource_path("python", "pins.txt"))
    others = (shutil.which(f"python{version}") for version in _BOTH)
    is_fit = "{}.{}".format(*sys.version_info) in _BOTH
    python = base or (not is_fit and next(filter(None, others), None)) or sys.executable

    def run(step: int, title: str, *argv: str | Path) -> str:
        task.progress(step, 3, title)
        outcome = run_process(argv, task=task, timeout=_INSTALL_SECONDS, live_log=True)
        if not outcome.ok:
            raise ToolError(f"{title} failed. {outcome.describe_failure()}. {SUPPORT}")
        return outcome.stdout

    asking = "import sys; print(*sys.version_info[:2], sep='.')"
    version = run(0, "Looking at Python", python, "-c", asking).strip()
    system = f"{platform.system()} on {platform.machine()}"
    lack = f"Without {_TRITON}, as this is Python {version} for {system}. {SUPPORT}"
    lack *= version not in _BOTH or system != "Linux on x86_64"
    stamp = folder / "pins"
    if target.exists() and stamp.exists() and read_text(stamp) == version + pins:
        return target, lack
    wanted = [line for line in pins.splitlines() if line and line[0] != "#"]
    triton = [line for line in wanted if line.startswith(_TRITON)]
    pip = sys.executable, "-m", "pip", "--python", folder / "bin" / "python"
    making = "-m", "venv", "--clear", "--without-pip", folder
    run(0, "Making the environment", python, *making)
    rest = [line for line in wanted if line not in triton]
    run(1, "Installing PyTorch and torch-mlir", *pip, "install", *rest)
    if not lack:
        # A CUDA build of PyTorch brings plain Triton, which has the same files.
        run(2, "Removing plain Triton", *pip, "uninstall", "--yes", "triton")
        run(2, f"Installing {_TRITON}", *pip, "install", *triton)
    stamp.write_text(version + pins, "utf-8")
    target.symlink_to("python")  # last, so that half an environment is never used
    return target, lack
