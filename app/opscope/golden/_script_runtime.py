"""The parts of an exported script that read and write files. They are only copied."""

import argparse
import base64
import pathlib
import sys
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np


def decode(text: str, dtype: Any, shape: list[int]) -> Any:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).reshape(shape)


def load(path: str, dtype: Any, shape: list[int | None] | None) -> Any:
    x, dtype = np.load(path), np.dtype(dtype)
    if dtype.isbuiltin == 2 and x.dtype.kind in "Viu" and x.itemsize == dtype.itemsize:
        x = x.view(dtype)  # .npy has no name for bfloat16 or float8
    if shape == [] and x.size == 1:
        x = x.reshape(())
    sizes = x.shape if shape is None else shape
    if x.ndim != len(sizes) or any(
        n not in (None, x.shape[i]) for i, n in enumerate(sizes)
    ):
        sys.exit(f"{path}: the shape is {list(x.shape)}, not {shape}")
    if dtype.kind in "biu" and not np.array_equal(x, x.astype(dtype)):
        sys.exit(f"{path}: its {x.dtype} values do not fit {dtype}")
    return x.astype(dtype)


def main(function: Callable[..., Any], inputs: list[Any]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="*", metavar="INPUT.npy")
    parser.add_argument("--out", type=pathlib.Path, default=".", metavar="DIR")
    args = parser.parse_args()
    if len(args.files) != len(inputs):
        parser.error(f"expected {len(inputs)} input files")
    with np.errstate(all="ignore"):
        outputs = function(*(load(f, *inputs[i]) for i, f in enumerate(args.files)))
    args.out.mkdir(parents=True, exist_ok=True)
    for i, y in enumerate(np.asarray(y) for y in outputs if y is not None):
        raw = y.dtype.isbuiltin == 2
        np.save(args.out / f"output_{i}.npy", y.view(f"V{y.itemsize}") if raw else y)
