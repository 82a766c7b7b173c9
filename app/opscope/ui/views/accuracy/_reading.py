"""Reading tensor files for a panel, which keeps them for as long as it is open."""

import mmap
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from opscope.accuracy import Pair, load_like, load_pair
from opscope.base import InputError, Task, user_dir
from opscope.case import Case, Criteria, ReadOptions
from opscope.tensors import Array, split_spec

FILE_FILTER = (
    "Tensors (*.npy *.npz *.bin *.raw *.dat *.pt *.pth *.safetensors *.log);;"
    "All files (*)"
)
_COPY_BYTES = 8 << 20


@dataclass(frozen=True)
class Files:
    """Each side is ``FILE`` or ``FILE:NAME``."""

    golden: str
    actual: str
    options: ReadOptions

    @property
    def paths(self) -> list[Path]:
        return [split_spec(spec)[0] for spec in (self.golden, self.actual)]

    @property
    def labels(self) -> tuple[str, str]:
        golden, actual = name_of(self.golden), name_of(self.actual)
        if golden == actual:
            golden, actual = (f"{path.parent.name}/{golden}" for path in self.paths)
        return golden, actual

    def case(self, criteria: Criteria) -> Case:
        return Case(
            Path(self.actual),
            golden=Path(self.golden),
            criteria=criteria,
            read_options=self.options,
        )

    def read(self, task: Task) -> Pair:
        pair = load_pair(self.golden, self.actual, self.options)
        golden, actual = (_detached(x, task) for x in (pair.golden, pair.actual))
        return replace(pair, golden=golden, actual=actual)


def name_of(spec: str) -> str:
    path, member = split_spec(spec)
    return f"{path.name}:{member}" if member else path.name


def read_further(spec: str, like: Array, is_float64: bool, task: Task) -> Array:
    if is_float64:
        like = np.broadcast_to(np.float64(0), like.shape)
    return _detached(load_like(spec, like), task)


def _is_mapped(array: Array) -> bool:
    owner: object = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return isinstance(owner, mmap.mmap)


def _detached(array: Array, task: Task) -> Array:
    """A mapped array, moved to a nameless file of its own.

    The next run of a test rewrites its output, and touching the mapping of a file
    that has been cut meanwhile would kill the process.
    """
    if not array.size or not _is_mapped(array):
        return array
    if not array.flags.c_contiguous:
        return np.ascontiguousarray(array)
    folder = user_dir("cache")
    step = _COPY_BYTES // array.itemsize
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            flat = array.reshape(-1)
            for start in range(0, array.size, step):
                task.progress(start, array.size, "Reading")
                file.write(flat[start : start + step].view(np.uint8).data)
            file.flush()
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        message = f"cannot keep a working copy of the tensor here: {error.strerror}"
        raise InputError(message, folder) from None
    return np.frombuffer(data, np.uint8).view(array.dtype).reshape(array.shape)
