"""Runs a few lines of Ascend C, or a changed copy of an example."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from opscope.base import Settings, Task, resource_path
from opscope.case import Case
from opscope.check import check
from opscope.tensors import dtype_of

C_TYPES = {"float32": "float", "float16": "half", "bfloat16": "bfloat16_t"}


def checked(source, settings=None, **choices):
    case = Case(source).changed(**choices)
    return check(case, settings=settings or Settings(), task=Task())


def run_body(body, tensors, expect=(), settings=None, cores="", **choices):
    """`body` starts on line 2, and sees each tensor as a GlobalTensor of its name."""
    names = {n: dtype_of(x).name for n, x in tensors.items()}
    types = {n: C_TYPES.get(name, f"{name}_t") for n, name in names.items()}
    head = (
        f"using namespace AscendC; __global__ {cores} __aicore__ void k("
        + ", ".join([*(f"GM_ADDR {n}_" for n in tensors), "int which"])
        + ") { "
        + "".join(
            f"GlobalTensor<{t}> {n}; {n}.SetGlobalBuffer((__gm__ {t}*){n}_); "
            for n, t in types.items()
        )
    )
    folder = Path(
        tempfile.gettempdir(), "opscope-test-kernel"
    )  # a build is by its path
    with tempfile.TemporaryDirectory() as scratch:
        files = {}
        for side, arrays in (("tensors", tensors), ("expect", dict(expect))):
            files[side] = {f"{n}_": f"{scratch}/{side}_{n}.npy" for n in arrays}
            for name, array in arrays.items():
                np.save(files[side][f"{name}_"], array)
        folder.mkdir(exist_ok=True)
        (source := folder / "k.cpp").touch()
        choices = {"attributes": {"which": "0"}, "block_dim": 1} | files | choices
        unsaved = {source: f"{head}\n{body}\n}}\n"}
        return checked(source, settings, unsaved=unsaved, **choices)


def example(name, folder, *changes):
    """Each change is a file's ending, an old text and a new one."""
    copy = shutil.copytree(resource_path("examples", name), folder / name)
    for ending, old, new in changes:
        (file,) = copy.rglob(ending)
        text = file.read_text()
        assert old in text
        file.write_text(text.replace(old, new))
    return copy


def line_with(file, text):
    return next(n for n, s in enumerate(file.read_text().splitlines(), 1) if text in s)
