"""PyTorch's .pt files, read without PyTorch and without running anything in them."""

import collections
import functools
import io
import pickle
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from opscope.base import InputError, OpscopeError, UnsupportedError
from opscope.tensors._dtypes import DType, find_dtype
from opscope.tensors._stored import (
    MAX_HEADER_BYTES,
    Bytes,
    Members,
    StoredTensor,
    checked_shape,
    source_name,
)
from opscope.tensors._values import unpack
from opscope.tensors._zip import Archive

_MAX_VALUES = 1_000_000
_STORAGE_DTYPES = {
    "Untyped": "uint8",
    "Byte": "uint8",
    "Char": "int8",
    "ComplexFloat": "complex64",
    "ComplexDouble": "complex128",
}


# Tuples, so that the pickle cannot set their attributes.
class _Type(NamedTuple):
    name: str


class _Storage(NamedTuple):
    type: _Type
    key: str


class _View(NamedTuple):
    """Offset and strides count elements. A view keeps its whole storage."""

    storage: _Storage
    offset: int
    size: tuple[int, ...]
    strides: tuple[int, ...]
    type: _Type | None = None
    flags: dict[str, bool] | None = None


class _Skipped:
    """Stands for a harmless value that is no tensor, such as a checkpoint's loss."""

    def __init__(self, *_: object) -> None: ...

    def __setstate__(self, _: object) -> None: ...


_SKIPPED = re.compile(
    r"numpy\.(dtype|ndarray|_?core\.multiarray\.(scalar|_reconstruct))"
    r"|(__builtin__|builtins)\.(set|frozenset|bytes|bytearray|complex)"
    r"|_codecs\.encode|argparse\.Namespace|torch_npu\.npu\._format\.Format"
)


def _allowed_callable(name: str) -> Any:
    """Our stand-in for one of the functions that a file of tensors calls."""
    return {
        "collections.OrderedDict": lambda *args: collections.OrderedDict(*args),
        "torch.Size": lambda sizes: tuple(sizes),
        "torch.device": lambda *_: None,
        "torch._utils._rebuild_tensor_v2": lambda *a: _View(*(*a[:4], None, *a[6:7])),
        "torch._utils._rebuild_tensor_v3": lambda *a: _View(*a[:4], *a[6:8]),
        "torch_npu.utils.storage._rebuild_npu_tensor": lambda *a: _View(*a[:4]),
        "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
        "torch._utils._rebuild_parameter_with_state": lambda tensor, *_: tensor,
        "torch._tensor._rebuild_from_type_v2": lambda make, _, args, __: make(*args),
    }.get(name)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str, /) -> Any:
        if function := _allowed_callable(f"{module}.{name}"):
            return function
        if _SKIPPED.fullmatch(f"{module}.{name}"):
            return type(
                "Skipped", (_Skipped,), {}
            )  # its own, for the pickle may set it
        if module in ("torch", "torch.storage"):
            kind = name.removesuffix("Storage")
            kind = _STORAGE_DTYPES.get(kind, kind)
            if kind == "Tensor" or find_dtype(kind):
                return _Type(kind)
        raise InputError(
            f"loading it would run {module}.{name}, and only plain tensors, lists and "
            "dicts are read; save the tensors alone, as with state_dict()"
        )

    def persistent_load(self, pid: Any, /) -> _Storage:
        return _Storage(pid[1], str(pid[2]))


def read_torch(path: Path, data: Bytes) -> Members:
    if data[:1].tobytes() == pickle.PROTO:
        raise UnsupportedError(
            "a bare pickle, as PyTorch wrote before 1.6; load it in PyTorch and save "
            "it again",
            path,
        )
    archive = Archive(path, data)
    index = next((n for n in archive.names if n.endswith("/data.pkl")), None)
    if index is None:
        raise InputError("not a PyTorch file: the archive has no data.pkl", path)
    root = index.removesuffix("data.pkl")
    order = f"{root}byteorder"
    if order in archive.names and archive.read(order).tobytes() != b"little":
        raise UnsupportedError("saved on a big-endian machine", path)
    try:
        pickled = archive.read(index)[:MAX_HEADER_BYTES].tobytes()
        views = dict(_named_views(_Unpickler(io.BytesIO(pickled)).load()))
    except OpscopeError as error:
        raise InputError(error.message, path) from None
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"its data.pkl is damaged: {error}", path) from None
    return {
        name: functools.partial(_tensor, view, archive, root, source_name(path, name))
        for name, view in views.items()
    }


def _named_views(content: object) -> Iterator[tuple[str, _View]]:
    """The tensors in nested containers, under their dotted paths."""
    pending, seen = [("", content)], set()
    while pending:
        name, value = pending.pop()
        if isinstance(value, _View):
            yield name, value
        elif isinstance(value, dict | list | tuple) and id(value) not in seen:
            seen.add(id(value))
            items = value.items() if isinstance(value, dict) else enumerate(value)
            pending += [(f"{name}.{k}" if name else str(k), v) for k, v in items][::-1]
        if len(pending) > _MAX_VALUES or len(name) > 1000:
            raise InputError(f"nested too deeply, or over {_MAX_VALUES:,} values")


def _tensor(view: _View, archive: Archive, root: str, source: str) -> StoredTensor:
    try:
        dtype = find_dtype((view.type or view.storage.type).name)
        assert isinstance(dtype, DType)
        shape = checked_shape(view.size, source)
        data = archive.read(f"{root}data/{view.storage.key}")
        # Sub-byte types are indexed by whole bytes here, and unpacked afterwards.
        width = dtype.numpy.itemsize
        array: Any = np.ndarray(
            shape,
            dtype.numpy,
            data,
            view.offset * width if all(shape) else 0,
            [stride * width for stride in view.strides],
        )
        flags = dict(view.flags or {})
    except (AssertionError, AttributeError, TypeError, ValueError, OverflowError):
        raise InputError(
            "its shape and strides do not fit its stored data", source
        ) from None
    if dtype.name == "float4_e2m1fn":  # torch counts pairs
        pairs = np.ascontiguousarray(array).view(np.uint8)
        shape = (*pairs.shape[:-1], 2 * pairs.shape[-1])
        array = unpack(pairs.reshape(-1), dtype, 2 * pairs.size).reshape(shape)
    if flags.get("conj"):
        array = np.conj(array)
    if flags.get("neg"):
        array = np.negative(array)
    return StoredTensor(source, array, dtype, shape)
