"""The system's C++ compiler, with our headers and runtime for one side built by it."""

import functools
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from opscope.ascendc.cpu._generated import generated_headers
from opscope.base import (
    MissingToolError,
    ProcessOutcome,
    Settings,
    Task,
    ToolError,
    cached,
    digest,
    find_tool,
    read_text,
    resource_path,
    run_process,
)

T = TypeVar("T")
U = TypeVar("U")
Side = Literal["host", "kernel"]

SOURCES = resource_path("ascendc")
# Frame pointers and fixed addresses lead from a call back to the user's line.
_COMMON = "-std=c++20 -fno-strict-aliasing -fwrapv -fno-pie -fno-omit-frame-pointer"
_USER = "-O0 -g1 -gdwarf-4 -w -fpermissive -Wno-narrowing -fsigned-char"
# The runtime answers the sanitizer's hooks itself, and so sees raw pointers.
_USER_FLAGS = {
    "host": f"{_USER} -std=c++17",  # as CANN builds it, and in half the time
    "kernel": f"{_USER} -fsanitize=thread",
}
_RUNTIME_FLAGS = {"host": "-O0", "kernel": "-O2 -ftree-vectorize -fno-math-errno"}
_BLOCKS = "-fsanitize-coverage=trace-pc"
_CLANG = "is-clang"
_TOOLKIT_SECONDS = 600  # zig first builds its own C++ library


def in_parallel(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, items))


def find_compiler(settings: Settings) -> tuple[str, ...]:
    try:
        return (str(find_tool("c++", settings)),)
    except MissingToolError:
        if "c++" in settings.tools or not importlib.util.find_spec("ziglang"):
            raise
    return sys.executable, "-m", "ziglang", "c++", "-fno-sanitize=undefined"


@dataclass(frozen=True)
class Toolkit:
    """`folder` holds the generated headers, the precompiled one and the runtime."""

    side: Side
    compiler: tuple[str, ...]
    folder: Path
    headers: str  # a digest of all that a user's object depends on

    @property
    def is_zig(self) -> bool:
        return "ziglang" in self.compiler

    @property
    def user_flags(self) -> list[str]:
        """With a call in every block, of which clang would leave some out."""
        blocks = _BLOCKS + ",bb,no-prune" * (self.folder / _CLANG).exists()
        return [*_USER_FLAGS[self.side].split(), blocks]

    @property
    def _includes(self) -> list[str]:
        own = (self.folder, SOURCES / self.side / "include", SOURCES / "common")
        return [word for folder in own for word in ("-iquote", str(folder))]

    def run(
        self, arguments: Sequence[str | Path], cwd: Path, timeout: float, task: Task
    ) -> ProcessOutcome:
        outcome = run_process(
            [*self.compiler, *_COMMON.split(), *self._includes, *arguments],
            cwd=cwd,
            env={"LC_ALL": "C"},  # its messages are read
            timeout=timeout,
            task=task,
        )
        if outcome.timed_out or outcome.crashed:
            raise ToolError(outcome.describe())
        return outcome

    def compile(self, folder: Path, timeout: float, task: Task) -> ProcessOutcome:
        """Makes unit.o of the user's unit.cpp."""
        flags = [*self.user_flags, "-include", f"{self.folder}/all.h"]
        flags += ["-fPIE"] * self.is_zig  # without which it refuses the sanitizer
        return self.run([*flags, "-c", "unit.cpp"], folder, timeout, task)

    def link(
        self, inputs: Sequence[str | Path], folder: Path, timeout: float, task: Task
    ) -> ProcessOutcome:
        runtime = sorted(self.folder.glob("*.o"))
        arguments = ["-no-pie", *inputs, *runtime, "-o", "program"]
        return self.run(arguments, folder, timeout, task)

    def cube_runtime(self, task: Task) -> Path:
        """Built apart and when first needed, so vector kernels do not wait for it."""

        def build(folder: Path) -> None:
            task.progress(0, None, "Building Opscope's cube runtime, once")
            own = "-iquote", SOURCES / "kernel" / "runtime"
            unit = _unit(folder / "cube.cpp", _files("kernel/cube"))
            _run_all(
                self, folder, [[*_RUNTIME_FLAGS["kernel"].split(), *own, *unit]], task
            )

        key = digest([self.folder.name, _digest_of("kernel/cube")])
        return cached(key, build, task) / "cube.o"


@functools.cache
def _digest_of(*folders: str) -> str:
    files = (file for name in folders for file in sorted((SOURCES / name).iterdir()))
    return digest([*map(read_text, files), *generated_headers().values()])


def toolkit_for(side: Side, settings: Settings, task: Task) -> Toolkit:
    compiler = find_compiler(settings)
    binary = Path(compiler[0]).resolve()
    flags = _COMMON, _USER_FLAGS[side], _RUNTIME_FLAGS[side], _BLOCKS
    identity = (*compiler, str(binary), str(binary.stat().st_mtime_ns), str(SOURCES))

    headers = digest([_digest_of(f"{side}/include"), *flags, *identity])

    def build(folder: Path) -> None:
        task.progress(0, None, f"Building Opscope's {side} runtime, once")
        _build(Toolkit(side, compiler, folder, headers), task)

    key = digest([headers, _digest_of(f"{side}/runtime", "common")])
    return Toolkit(side, compiler, cached(key, build, task), headers)


def _build(toolkit: Toolkit, task: Task) -> None:
    side, folder = toolkit.side, toolkit.folder
    (folder / "generated").mkdir(exist_ok=True)
    for name, text in generated_headers().items():
        (folder / "generated" / name).write_text(text)
    (folder / "all.h").write_text(f'#include "{side}.h"\n')
    if "clang" in toolkit.run(["--version"], folder, _TOOLKIT_SECONDS, task).stdout:
        (folder / _CLANG).touch()
    # In two units, so that the standard headers are read only once on each core.
    sources, flags = _files(f"{side}/runtime"), _RUNTIME_FLAGS[side].split()
    jobs: list[list[str | Path]] = [
        [*flags, *_unit(folder / f"runtime{half}.cpp", sources[half::2])]
        for half in range(2)
    ]
    if not toolkit.is_zig:
        header = "-c", "-x", "c++-header", folder / "all.h", "-o", "all.h.gch"
        jobs.append([*toolkit.user_flags, *header])
    _run_all(toolkit, folder, jobs, task)


def _files(folder: str) -> list[Path]:
    return sorted((SOURCES / folder).glob("*.cpp"))


def _unit(file: Path, sources: Sequence[Path]) -> list[str | Path]:
    """Writes a file that includes them all, and gives the arguments to compile it."""
    file.write_text("".join(f'#include "{source.name}"\n' for source in sources))
    return ["-iquote", sources[0].parent, "-c", file]


def _run_all(
    toolkit: Toolkit, folder: Path, jobs: Sequence[Sequence[str | Path]], task: Task
) -> None:
    run = functools.partial(
        toolkit.run, cwd=folder, timeout=_TOOLKIT_SECONDS, task=task
    )
    for outcome in in_parallel(run, jobs):
        if not outcome.ok:
            said = re.search(r".*error.*", outcome.stderr)
            raise ToolError(
                "cannot build Opscope's runtime, which needs g++ 12 or clang++ 16 or "
                f"newer: {said[0] if said else outcome.describe()}",
                toolkit.compiler[0],
            )
