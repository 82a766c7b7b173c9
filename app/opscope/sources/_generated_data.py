"""An operator's own ``gen_data.py``, which writes its inputs and its golden."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from opscope.base import (
    InputError,
    Settings,
    Task,
    ToolError,
    cached,
    digest,
    read_text,
    resource_path,
    run_process,
)
from opscope.case import OUTPUT_MARK, Case
from opscope.tensors import dtype_of, format_shape, generated_spec, load_array

_GOLDEN = re.compile("golden|expect|output", re.IGNORECASE)


def with_generated_data(
    case: Case,
    inputs: Sequence[str],
    outputs: Sequence[str] | None,
    settings: Settings,
    task: Task,
) -> Case:
    """If the golden script is of that kind, the Case with its files in its place.

    Without `outputs`, they are among the `inputs`, as a direct launch's pointers are.
    """
    options = case.golden_options
    script = options.golden_script
    text = read_text(script) if script and script.is_file() else ""
    if not script or ".tofile(" not in text or "--out" in text:
        return case
    # Those that take arguments take the first input's shape and dtype.
    specs = filter(None, map(generated_spec, options.tensors.values()))
    words = next(([str(shape), dtype.name] for dtype, shape, _ in specs), [])
    words *= "sys.argv" in text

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
            raise ToolError(outcome.describe_failure(), script)

    folder = cached(digest([str(script.absolute()), text, *words]), run, task)
    files = [f for f in sorted(folder.glob("*.npy")) if "tiling" not in f.stem]
    goldens = [file for file in files if _GOLDEN.search(file.stem)]
    if not goldens:
        raise InputError("writes no file named golden, expect or output", script)
    sources = [file for file in files if file not in goldens]
    is_direct = outputs is None
    if outputs is None:
        inputs, outputs = inputs[: len(sources)], inputs[len(sources) :][: len(goldens)]
    given = _matched(sources, inputs, "inputs", script)
    expected = _matched(goldens, outputs, "goldens", script)
    for name in given.keys() & options.tensors.keys():
        asked = generated_spec(options.tensors[name])
        own = generated_spec(spec := _spec_of(given[name]))
        if not (asked and own) or asked[2] is not None or asked[:2] != own[:2]:
            message = f"makes {name} as {spec}, so it cannot be {options.tensors[name]}"
            raise InputError(message, script)
    if is_direct:
        given |= {name: _spec_of(file) for name, file in expected.items()}
    kept = {
        n: s
        for n, s in options.tensors.items()
        if n.removesuffix(OUTPUT_MARK) not in given
    }
    return case.changed(
        tensors=kept | given, expect=expected | dict(options.expect), golden_script=None
    )


def _spec_of(file: str) -> str:
    array = load_array(file)
    return f"{dtype_of(array)}{format_shape(array.shape)}"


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
