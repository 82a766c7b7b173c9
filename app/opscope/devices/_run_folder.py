"""What the user's command finds in its folder, and how its outputs are read."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from opscope.base import InputError, ToolError
from opscope.devices._interface import Call, TensorSpec
from opscope.sources import Kernel
from opscope.tensors import dtype_of, load_array, save_npy, save_raw

FORMAT_VERSION = 1
DEFAULT_INPUT_FILES = "input_{index}.bin"

_WRITERS = {".bin": save_raw, ".npy": save_npy}
_NUMBERED = re.compile(r"output_(\d+)\.(?:bin|npy)")


def write_run_folder(
    folder: Path, kernel: Kernel, call: Call, input_files: str
) -> list[str]:
    """Write the kernel, ``run.json`` and the inputs; return the inputs' file names."""
    names = _input_file_names(input_files, call)
    (folder / "input").mkdir(parents=True)
    (folder / "kernel.mlir").write_text(kernel.text, "utf-8")
    for name, array in zip(names, call.inputs, strict=True):
        _WRITERS[Path(name).suffix](folder / "input" / name, array)
    manifest = {
        "version": FORMAT_VERSION,
        "kernel": "kernel.mlir",
        "function": call.function,
        "soc": kernel.soc,
        "block_dim": kernel.options.block_dim,
        "grid": kernel.launch.grid,
        "inputs": [
            _entry(f"input/{name}", TensorSpec.of(array))
            for name, array in zip(names, call.inputs, strict=True)
        ],
        "outputs": [
            _entry(f"output/output_{index}.bin", spec)
            for index, spec in enumerate(call.outputs)
        ],
    }
    (folder / "run.json").write_text(json.dumps(manifest, indent=2), "utf-8")
    return names


def _entry(file: str, spec: TensorSpec) -> dict[str, Any]:
    dtype = dtype_of(spec.dtype)
    return {"file": file, "shape": spec.shape, "dtype": dtype.name, "mlir": dtype.mlir}


def _input_file_names(setting: str, call: Call) -> list[str]:
    """`setting` is one pattern for all inputs, or one name for each."""
    count = len(call.inputs)
    try:
        patterns = shlex.split(setting) or [DEFAULT_INPUT_FILES]
    except ValueError as error:
        raise InputError(f"input files {setting!r}: {error}") from None
    if len(patterns) == 1:
        patterns *= count
    given = dict(enumerate(call.input_names))
    names = [
        pattern.replace("{index}", str(index)).replace(
            "{name}", given.get(index) or str(index)
        )
        for index, pattern in enumerate(patterns)
    ]
    if len(names) != count or len(set(names)) != count:
        raise InputError(
            f"the kernel has {count} inputs, but the device's input files "
            f"{setting!r} name {len(set(names))}"
        )
    for name in names:
        if not re.fullmatch(r"[^/\\{}\t\n]+\.(bin|npy)", name):
            raise InputError(
                f"the input file {name!r} must be a plain name that ends in .bin or "
                ".npy; {index} and {name} are filled in"
            )
    return names


def read_outputs(
    files: Sequence[Path], specs: Sequence[TensorSpec]
) -> tuple[NDArray[Any], ...]:
    """``output_N`` files by their number; otherwise all but goldens, by name."""
    chosen = natsorted(f for f in files if not f.name.lower().startswith("golden"))
    numbered = [(int(m[1]), f) for f in chosen if (m := _NUMBERED.fullmatch(f.name))]
    # Where an output is there in both forms the .npy wins, as it sorts last.
    by_number = dict(numbered)
    if 0 in by_number:
        for index in range(len(specs) or len(by_number)):
            if index not in by_number:
                raise ToolError(f"the command left no output/output_{index}.bin")
        chosen = [by_number[i] for i in range(len(specs) or len(by_number))]
    if not chosen:
        raise ToolError(
            "the command left no .bin or .npy file in output/ of the folder that it "
            "was started in ($OPSCOPE_RUN_DIR)"
        )
    if specs and len(chosen) != len(specs):
        raise ToolError(
            f"the kernel has {len(specs)} output(s), but the command left "
            f"{', '.join(f.name for f in chosen)} in output/; name them output_0.bin, "
            "output_1.bin and so on"
        )
    known = dict(enumerate(specs))
    return tuple(_read(file, known.get(index)) for index, file in enumerate(chosen))


def _read(file: Path, spec: TensorSpec | None) -> NDArray[Any]:
    dtype, shape = (dtype_of(spec.dtype), spec.shape) if spec else (None, None)
    try:
        return np.array(load_array(file, dtype=dtype, shape=shape))
    except InputError as error:
        raise ToolError(f"output/{file.name}: {error.message}") from None
