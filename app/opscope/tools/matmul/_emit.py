"""Writing cases to a folder, for use without Opscope."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from opscope.base import Task, write_atomically
from opscope.tensors import Array, dtype_of, save_npy
from opscope.tools.matmul._cases import MatmulCase
from opscope.tools.matmul._data import case_data
from opscope.tools.matmul._source import case_source

MANIFEST = "cases.json"


def emit_cases(cases: Sequence[MatmulCase], folder: Path, *, task: Task) -> None:
    """A folder per case, and a manifest of them all, which is written last."""
    entries = []
    for done, case in enumerate(cases):
        task.progress(done, len(cases), case.name)
        data = case_data(case)
        kernel = f"{case.name}/kernel.mlir"
        write_atomically(folder / kernel, case_source(case).encode())
        entries.append(
            {
                **describe_case(case),
                "kernel": kernel,
                "function": case.function,
                "iree_flags": case.tiling.iree_flags,
                "inputs": [
                    _save(folder, f"{case.name}/input_{index}.npy", array)
                    for index, array in enumerate(data.inputs)
                ],
                "expected": _save(folder, f"{case.name}/expected_0.npy", data.expected),
                "tolerance": None
                if data.tolerance is None
                else _save(folder, f"{case.name}/tolerance_0.npy", data.tolerance),
            }
        )
    manifest = json.dumps({"version": 1, "cases": entries}, indent=2)
    write_atomically(folder / MANIFEST, f"{manifest}\n".encode())


def describe_case(case: MatmulCase) -> dict[str, Any]:
    """The case's options, for JSON."""
    return {
        "name": case.name,
        "types": str(case.types),
        "shape": case.shape._asdict(),
        "accumulate": case.accumulate,
        "transpose_rhs": case.transpose_rhs,
        "dynamic": case.dynamic or "none",
        "tiling": case.tiling.name,
        "seed": case.seed,
    }


def _save(folder: Path, file: str, array: Array) -> dict[str, Any]:
    save_npy(folder / file, array)
    return {"file": file, "shape": array.shape, "dtype": dtype_of(array).mlir}
