"""NumPy's .npy and .npz. The header is parsed here, as np.load rejects fp8 files."""

import ast
import functools
import math
import re
import warnings
from pathlib import Path

import numpy as np

from opscope.base import InputError, UnsupportedError, write_atomically
from opscope.tensors._dtypes import Array, dtype_named, dtype_of, find_dtype
from opscope.tensors._raw import dtype_in_name
from opscope.tensors._stored import (
    Bytes,
    Members,
    StoredTensor,
    checked_shape,
    size_message,
    source_name,
)
from opscope.tensors._zip import Archive

MAGIC = b"\x93NUMPY"
_MAX_HEADER_BYTES = 1 << 16
# A descr cannot name the ml_dtypes types, so a comment that NumPy skips does.
_DTYPE_COMMENT = re.compile(r"# dtype: (\w+)")
# What np.save writes for float8_e5m2 and complex32, and np.load cannot read.
_ML_DTYPES_DESCRS = {"<f1": "V1", "|f1": "V1", "<W4": "complex32", "<c4": "complex32"}


def read_npy(path: Path, data: Bytes) -> Members:
    return {"": lambda: _parse(data, str(path), path.name)}


def read_npz(path: Path, data: Bytes) -> Members:
    archive = Archive(path, data)

    def load(name: str) -> StoredTensor:
        member = name.removesuffix(".npy")
        return _parse(archive.read(name), source_name(path, member), member)

    return {
        name.removesuffix(".npy"): functools.partial(load, name)
        for name in archive.names
        if name.endswith(".npy")
    }


def _parse(data: Bytes, source: str, name: str) -> StoredTensor:
    lead = data[:12].tobytes()
    if not lead.startswith(MAGIC):
        what = "empty" if not lead else "not a .npy file: it lacks NumPy's signature"
        raise InputError(f"{what} (raw data should be named .bin)", source)
    start = 10 if lead[6:7] == b"\x01" else 12
    end = start + int.from_bytes(lead[8:start], "little")
    if end > data.size:
        raise InputError(
            f"cut short: its header needs {end} bytes, but there are {data.size}",
            source,
        )
    text = data[start : min(end, _MAX_HEADER_BYTES)].tobytes().decode("latin-1")
    try:
        with warnings.catch_warnings(action="ignore"):
            header = ast.literal_eval(text)
            descr, fortran = header["descr"], header["fortran_order"]
            shape = checked_shape(header["shape"], source)
            numpy = np.dtype(_ML_DTYPES_DESCRS.get(str(descr), descr))
    except (SyntaxError, ValueError, TypeError, LookupError, RecursionError):
        raise InputError("its .npy header is damaged", source) from None
    if numpy.hasobject:
        raise InputError(
            "holds pickled Python objects, which are never loaded; "
            "save a numeric array instead",
            source,
        )
    if numpy.kind == "V" and not numpy.names and numpy.itemsize and not numpy.shape:
        stated = _DTYPE_COMMENT.search(text)
        by_descr = {"f1": "float8_e5m2", "V2": "bfloat16"}.get(str(descr)[1:], "")
        guesses = [find_dtype(stated[1] if stated else by_descr), dtype_in_name(name)]
        dtype = next(
            (d for d in guesses if d and d.numpy.itemsize == numpy.itemsize), None
        )
        numpy = dtype.numpy if dtype else numpy
    else:
        try:
            dtype = dtype_of(numpy)
        except UnsupportedError as error:
            raise UnsupportedError(error.message, source) from None
    payload, needed = data[end:], math.prod(shape) * numpy.itemsize
    if payload.size != needed:
        cause = "cut short" if payload.size < needed else "longer than its header says"
        sizes = size_message(payload.size, needed, dtype or dtype_named("uint8"), shape)
        raise InputError(f"{cause}: {sizes}", source)
    array = payload.view(numpy).reshape(shape, order="F" if fortran else "C")
    return StoredTensor(source, array, dtype, shape)


def save_npy(path: Path, array: Array) -> None:
    """np.load reads the file, and `load_array` gets the exact dtype back."""
    array = np.asarray(array)
    dtype = dtype_of(array)
    descr, comment = dtype.numpy.str, ""
    if dtype.numpy.isbuiltin != 1:
        descr, comment = f"<V{array.itemsize}", f" # dtype: {dtype.name}"
    fields = {"descr": descr, "fortran_order": False, "shape": array.shape}
    # IREE's reader needs the last comma, which NumPy also writes.
    header = f"{str(fields)[:-1]}, }}{comment}"
    header += " " * (-(len(header) + 11) % 64) + "\n"
    lead = MAGIC + b"\x01\x00" + len(header).to_bytes(2, "little") + header.encode()
    values = np.ascontiguousarray(array, dtype.numpy).reshape(-1).view(np.uint8)
    write_atomically(path, lead, values.data)
