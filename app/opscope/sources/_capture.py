"""What a Python program gave a kernel, and what Python itself made of that."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from opscope.base import InputError
from opscope.pipeline import RunFolder
from opscope.simulate import Pointer
from opscope.tensors import Array, DType, Shape

WITNESSES = {"pytorch": "eager PyTorch", "triton-interpreter": "Triton's interpreter"}


class RawTensor(NamedTuple):
    file: Path
    dtype: DType
    shape: Shape

    def load(self) -> Array:
        try:
            flat = np.fromfile(self.file, self.dtype.numpy, math.prod(self.shape))
        except FileNotFoundError:
            raise InputError(
                "the tensors of this launch were not kept, as the script has so many; "
                "check its test alone"
            ) from None
        return flat.reshape(self.shape)


@dataclass(frozen=True, eq=False)
class Capture:
    """The `witness` runs the Python and not the IR, so it can accuse the front end.

    `witnessed` is what it computed: by output for a module, and for a launch by the
    input that it changed. A launch's tensor input is its whole storage.
    """

    witness: Literal["pytorch", "triton-interpreter"]
    names: tuple[str, ...]
    inputs: tuple[RawTensor | Array, ...]
    folder: RunFolder  # which holds the files
    pointers: Mapping[int, Pointer] = field(default_factory=dict)  # by input
    witnessed: Mapping[int, RawTensor] = field(default_factory=dict)
    doubt: str = ""  # why the witness cannot judge
    overruns: bool = False  # whether it left the tensors too

    @property
    def label(self) -> str:
        return WITNESSES[self.witness]

    def describe(self) -> Iterator[tuple[str, str]]:
        """Each argument of a launch."""
        for at, (name, value) in enumerate(zip(self.names, self.inputs, strict=True)):
            if not isinstance(value, RawTensor):
                yield name, f"{value} ({value.dtype})"
                continue
            own = self.pointers[at]
            twins = [p.name for p in self.pointers.values() if p.storage == own.storage]
            facts = [f"{value.dtype}{list(own.shape)}"]
            facts += [f"strides {list(own.strides)}"] * (not own.is_dense)
            facts += [f"offset {own.offset:,}"] * bool(own.offset)
            facts += [f"in the storage of {twins[0]}"] * (twins[0] != name)
            yield name, ", ".join(facts)

    def load(self) -> tuple[Array, ...]:
        return tuple(x.load() if isinstance(x, RawTensor) else x for x in self.inputs)
