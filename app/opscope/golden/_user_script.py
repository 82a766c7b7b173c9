"""Runs a golden script of the user's own, with the command line of an exported one."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from opscope.base import InputError, Settings, Task, ToolError, run_process
from opscope.golden._run import output_types
from opscope.mlir import ir
from opscope.tensors import Array, dtype_of, find_dtype, load_array, round_to, save_npy


def run_user_script(
    script: Path,
    entry: ir.Operation,
    inputs: Sequence[Array],
    settings: Settings,
    task: Task,
) -> tuple[Array, ...]:
    if not script.is_file():
        raise InputError("the golden script does not exist", script)
    with tempfile.TemporaryDirectory(prefix="opscope-") as scratch:
        files = [Path(scratch, f"input_{i}.npy") for i in range(len(inputs))]
        for file, array in zip(files, inputs, strict=True):
            save_npy(file, array)
        outcome = run_process(
            [sys.executable, script.absolute(), *files, "--out", scratch],
            task=task,
            timeout=settings.time_limit,
            live_log=True,
        )
        if not outcome.ok:
            lines = outcome.stderr.strip().splitlines()
            raise ToolError(f"{outcome.describe()}: {''.join(lines[-1:])}", script)
        return tuple(
            _read_output(Path(scratch, f"output_{position}.npy"), of, script)
            for position, of in enumerate(output_types(entry))
        )


def _read_output(file: Path, of: ir.Type, script: Path) -> Array:
    """Rounded to the declared type, since scripts often compute in a wider one."""
    if not file.exists():
        raise InputError(
            f"wrote no {file.name}; it is run as `python {script.name} INPUT.npy... "
            "--out DIR`, and must save output_N.npy in DIR",
            script,
        )
    shaped = of if isinstance(of, ir.ShapedType) else None
    dtype = find_dtype(str(shaped.element if shaped else of))
    if of.is_packed or of.is_quantised:
        dtype = dtype_of(of.dtype)
    try:
        array = np.array(load_array(file, dtype=dtype))
    except InputError as error:
        raise InputError(f"its {file.name}: {error.message}", script) from None
    if shaped and not shaped.admits(array.shape):
        raise InputError(
            f"its {file.name} has shape {list(array.shape)}, but the result is a {of}",
            script,
        )
    return round_to(array, dtype) if dtype else array
