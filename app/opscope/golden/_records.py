"""What is asked of a golden, and what comes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opscope.tensors import Array, dtype_of, save_npy


@dataclass(frozen=True, eq=False)
class Golden:
    """Scalars are arrays of rank 0. `label` says what produced the outputs."""

    entry: str
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]
    input_names: tuple[str, ...]
    input_sources: tuple[str, ...]
    label: str
    notes: tuple[str, ...] = ()
    output_names: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        inputs = zip(self.inputs, self.input_names, self.input_sources, strict=True)
        return {
            "entry": self.entry,
            "producer": self.label,
            "inputs": [_describe(x) | {"name": n, "source": s} for x, n, s in inputs],
            "outputs": [_describe(x) for x in self.outputs],
            "notes": list(self.notes),
        }

    def save(self, folder: Path) -> None:
        for kind, arrays in (("input", self.inputs), ("output", self.outputs)):
            for position, array in enumerate(arrays):
                save_npy(folder / f"{kind}_{position}.npy", array)


def _describe(array: Array) -> dict[str, Any]:
    return {"shape": list(array.shape), "dtype": dtype_of(array).name}
