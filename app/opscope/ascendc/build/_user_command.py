"""Running the user's own build command, and reading the compiler's complaints."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc.build._product import build_root
from opscope.base import InputError, Problem, Settings, Severity, Task, run_process

BUILD_TIME_LIMIT = 4 * 3600.0

_MAX_PROBLEMS = 500
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_DIAGNOSTIC = re.compile(
    r"^(?:\[[^\]\n]*\]\s*)*([^:\n]{1,1000}):(\d{1,9}):(?:(\d{1,9}):)? "
    r"(?:fatal )?(error|warning): (.*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class BuildOutcome:
    ok: bool
    summary: str
    problems: tuple[Problem, ...]


def run_build(
    kernel: KernelSource, sources: tuple[Path, ...], *, settings: Settings, task: Task
) -> BuildOutcome:
    """Runs beside ``build.sh``, with ``{soc}``, ``{op}`` and ``{folder}`` filled in."""
    values = {
        "soc": kernel.soc.short_name,
        "op": kernel.operator.name if kernel.operator else kernel.entry.stem,
        "folder": str(kernel.folder),
    }
    try:
        words = shlex.split(settings.build_command)
    except ValueError as error:
        raise InputError(
            f"the build command in Settings is malformed: {error}"
        ) from None
    if not words:
        raise InputError("no build command is set; give one in Settings: bash build.sh")
    argv = [re.sub(r"\{(soc|op|folder)\}", lambda m: values[m[1]], w) for w in words]
    root = build_root(kernel.folder)
    outcome = run_process(
        argv, task=task, timeout=BUILD_TIME_LIMIT, cwd=root, live_log=True
    )
    output = _COLOUR.sub("", f"{outcome.stdout}\n{outcome.stderr}")
    # The same complaint comes once for each key, core and variant.
    problems = list(dict.fromkeys(_diagnostics(output, root, sources)))
    problems = sorted(problems, key=lambda p: p.severity != "error")[:_MAX_PROBLEMS]
    if not outcome.ok and not any(problem.severity == "error" for problem in problems):
        last = output.strip().splitlines()[-1:]
        message = ": ".join([outcome.describe(), *last])
        problems.append(Problem("error", message, rule="build"))
    summary = (
        "The build succeeded"
        if outcome.ok
        else f"The build failed: {outcome.describe()}"
    )
    return BuildOutcome(outcome.ok, summary, tuple(problems))


def _diagnostics(
    output: str, root: Path, sources: tuple[Path, ...]
) -> Iterator[Problem]:
    by_name = {source.name: source for source in sources}
    for name, line, column, level, message in _DIAGNOSTIC.findall(output):
        path = root / name.strip()
        # The build compiles copies of the sources, and edits to those would be lost.
        path = path if path in sources else by_name.get(path.name, path)
        severity: Severity = "error" if level == "error" else "warning"
        yield Problem(
            severity, message, path, int(line), int(column or 0) or None, rule="build"
        )
