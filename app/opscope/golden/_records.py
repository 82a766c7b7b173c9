"""A kernel's inputs, and the outputs that it should give for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opscope.base import check_output
from opscope.chip import Hazard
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
    # What the kernel itself gives in its declared types, if it could be run.
    declared_outputs: tuple[Array, ...] = ()
    # The outputs that are the user's own, by position.
    given: frozenset[int] = frozenset()
    # Only a kernel on raw buffers has hazards, which may end its run, or can be `idle`:
    # why it stored nothing.
    hazards: tuple[Hazard, ...] = ()
    harmless: tuple[Hazard, ...] = ()
    finished: bool = True
    guessed: frozenset[int] = frozenset()  # the inputs whose length nobody stated
    idle: str = ""
    # After a run with no hazard: for each output, the input that it overwrites.
    held_by: tuple[int | None, ...] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    is_blank: bool = False  # whether the outputs that are not `given` hold nothing
    # The outputs by the Python that the kernel came from, to hold against its own.
    witnessed: tuple[Array, ...] = ()

    @classmethod
    def blank(cls, entry: str, label: str) -> "Golden":
        """For what has no inputs and outputs to show."""
        return cls(entry, (), (), (), (), label, is_blank=True)

    def to_json(self) -> dict[str, Any]:
        inputs = zip(self.inputs, self.input_names, self.input_sources, strict=True)
        return {
            "entry": self.entry,
            "producer": self.label,
            "inputs": [_describe(x) | {"name": n, "source": s} for x, n, s in inputs],
            "outputs": [_describe(x) for x in self.outputs],
            "notes": list(self.notes),
        }

    def save(
        self, folder: Path, kind: str = "output", actual: Sequence[Array] | None = None
    ) -> None:
        """As ``input_N.npy``, ``KIND_N.npy`` and ``actual_N.npy``; all, or none."""
        groups = {"input": self.inputs, kind: self.outputs, "actual": actual or ()}
        files = {
            folder / f"{name}_{at}.npy": array
            for name, arrays in groups.items()
            for at, array in enumerate(arrays)
        }
        for at, source in enumerate(self.input_sources):  # a rerun on saved inputs
            if (
                Path(source).absolute()
                == (own := folder / f"input_{at}.npy").absolute()
            ):
                del files[own]
        # An earlier run's output must not pass for this one's.
        numbers = () if actual is None else range(len(actual), len(self.outputs))
        stale = [folder / f"actual_{at}.npy" for at in numbers]
        for path in (*files, *stale):
            check_output(path)
        for path in stale:
            path.unlink(missing_ok=True)
        for path, array in files.items():
            save_npy(path, array)


def _describe(array: Array) -> dict[str, Any]:
    return {"shape": list(array.shape), "dtype": dtype_of(array).name}
