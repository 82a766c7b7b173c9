"""An operator's own ``gen_data.py``, which writes its inputs and its golden."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from opscope.ascendc.cpu import Definition, cached, digest
from opscope.base import (
    InputError,
    Settings,
    Task,
    ToolError,
    read_text,
    resource_path,
    run_process,
)
from opscope.case import OUTPUT_MARK, Case
from opscope.tensors import generated_spec

_GOLDEN = re.compile("golden|expect|output", re.IGNORECASE)


def with_generated_data(
    case: Case, definition: Definition, settings: Settings, task: Task
) -> Case:
    """If the golden script is of that kind, the Case with its files in its place."""
    options = case.golden_options
    script = options.golden_script
    text = read_text(script) if script and script.is_file() else ""
    if not script or ".tofile(" not in text or "--out" in text:
        return case
    # Those that take arguments take the first input's shape and dtype.
    specs = filter(None, map(generated_spec, options.tensors.values()))
    words = next(([str(shape), dtype.name] for dtype, shape, _ in specs), [])

    def run(folder: Path) -> None:
        runner = resource_path("scripts", "generate_data.py")
        command: list[str | Path] = [
            sys.executable,
            "-P",
            runner,
            script.absolute(),
            folder,
            *words,
        ]
        outcome = run_process(command, task=task, timeout=settings.time_limit)
        if not outcome.ok:
            said = "".join(outcome.stderr.strip().splitlines()[-1:])
            raise ToolError(f"{outcome.describe()}: {said}", script)

    folder = cached(digest([str(script.absolute()), text, *words]), run, task)
    files = [f for f in sorted(folder.glob("*.npy")) if "tiling" not in f.stem]
    goldens = [file for file in files if _GOLDEN.search(file.stem)]
    inputs = [p.name for p in definition.inputs if not p.optional]
    given = _matched([f for f in files if f not in goldens], inputs, "inputs", script)
    expected = _matched(
        goldens, [p.name for p in definition.outputs], "goldens", script
    )
    kept = {
        n: s
        for n, s in options.tensors.items()
        if n.removesuffix(OUTPUT_MARK) not in given
    }
    return case.changed(
        tensors=kept | given, expect=expected | dict(options.expect), golden_script=None
    )


def _matched(
    files: Sequence[Path], names: Sequence[str], what: str, script: Path
) -> dict[str, str]:
    """By name where each has one file that ends so; else in the order of writing."""
    named = {
        name: [f for f in files if re.search(rf"[\W_]{re.escape(name)}$", f.stem, re.I)]
        for name in names
    }
    if all(len(found) == 1 for found in named.values()):
        return {name: str(found[0]) for name, found in named.items()}
    if len(files) != len(names):
        written = ", ".join(file.stem.partition("-")[2] for file in files) or "nothing"
        raise InputError(
            f"writes {written} as {what}, but there are {', '.join(names)}", script
        )
    return dict(zip(names, map(str, files), strict=True))
