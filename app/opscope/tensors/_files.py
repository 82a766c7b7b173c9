"""The table of file formats, and opening ``FILE`` or ``FILE:NAME``."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from opscope.base import InputError
from opscope.tensors import _atb, _cann_dump, _npy, _zip
from opscope.tensors._dtypes import Array, DType
from opscope.tensors._dump_log import read_dump_log
from opscope.tensors._raw import read_raw
from opscope.tensors._safetensors import read_safetensors
from opscope.tensors._stored import Bytes, Members, StoredTensor, file_bytes
from opscope.tensors._torch import read_torch


def _starts_with(*magic: bytes) -> Callable[[Bytes], bool]:
    return lambda data: data[:16].tobytes().startswith(magic)


@dataclass(frozen=True)
class Format:
    """`recognise` finds the format by content in a file with a raw or unknown name."""

    read: Callable[[Path, Bytes], Members]
    suffixes: tuple[str, ...] = ()
    recognise: Callable[[Bytes], bool] = lambda _: False


FORMATS = (
    Format(_npy.read_npy, (".npy",), _starts_with(_npy.MAGIC)),
    Format(_npy.read_npz, (".npz",)),
    Format(read_torch, (".pt", ".pth"), _starts_with(*_zip.MAGIC)),
    Format(read_safetensors, (".safetensors",)),
    Format(_atb.read_atb, (), _starts_with(_atb.MAGIC)),
    Format(_cann_dump.read_cann_dump, (), _cann_dump.looks_like_dump),
    Format(
        read_dump_log, (".log", ".txt"), lambda d: b"DumpTensor" in bytes(d[:65536])
    ),
)
_RAW_SUFFIXES = (".bin", ".raw", ".dat")
_TEXT_SUFFIXES = (".log", ".txt")
_LISTED_MEMBERS = 20


def is_tensor_file(path: Path) -> bool:
    """By name alone. Logs do not count, as most hold no tensor."""
    suffix = path.suffix.lower()
    known = suffix in _RAW_SUFFIXES or bool(_format_by_suffix(path))
    return (known and suffix not in _TEXT_SUFFIXES) or _is_named_like_dump(path)


def names_a_tensor(spec: str) -> bool:
    """Whether it ends like a tensor's file, with or without ``:NAME``."""
    path, _, member = spec.rpartition(":")
    named = [spec, path] if member.replace(".", "_").isidentifier() else [spec]
    return any(is_tensor_file(Path(name)) for name in named)


def _is_named_like_dump(path: Path) -> bool:
    return bool(_cann_dump.NAME.match(path.name))


def split_spec(spec: str | Path) -> tuple[Path, str | None]:
    """The file and the member's name; either may itself contain colons."""
    text = str(spec)
    colons = [at for at, character in enumerate(text) if character == ":"]
    if not os.path.exists(text):  # noqa: PTH110 (Path.exists raises on long names)
        for at in reversed(colons):
            if os.path.isfile(text[:at]):  # noqa: PTH113
                return Path(text[:at]), text[at + 1 :]
    return Path(text), None


def _format_by_suffix(path: Path) -> Format | None:
    return next((f for f in FORMATS if path.suffix.lower() in f.suffixes), None)


def _members(path: Path) -> Members:
    data = file_bytes(path)
    if format := _format_by_suffix(path):
        return format.read(path, data)
    for format in FORMATS:
        if format.recognise(data):
            return format.read(path, data)
    if _is_named_like_dump(path):
        return _cann_dump.read_cann_dump(path, data)
    return read_raw(path, data)


def list_members(path: Path) -> tuple[str, ...]:
    """The names of the tensors in a file; none if it is a single, nameless one."""
    return tuple(name for name in _members(path) if name)


class AmbiguousMemberError(InputError):
    """The file holds several tensors, and none of them was named."""


def open_tensor(spec: str | Path) -> StoredTensor:
    """Open ``FILE`` or ``FILE:NAME``. A file's only tensor or output needs no name."""
    path, name = split_spec(spec)
    members = _members(path)
    if not members:
        raise InputError("holds no tensor", path)
    if name is None:
        outputs = [n for n in members if n.startswith("output.")]
        is_dump = len(outputs) == 1 and not _format_by_suffix(path)
        name = outputs[0] if is_dump else next(iter(members)) * (len(members) == 1)
    if name in members:
        return members[name]()
    listing = ", ".join(list(members)[:_LISTED_MEMBERS]) or "one tensor with no name"
    if len(members) > _LISTED_MEMBERS:
        listing += f" and {len(members) - _LISTED_MEMBERS:,} more"
    problem = f"has no tensor {name!r}" if name else "choose a tensor with FILE:NAME"
    raise AmbiguousMemberError(f"{problem}; it holds {listing}", path)


def load_array(
    spec: str | Path, *, dtype: DType | None = None, shape: Sequence[int] | None = None
) -> Array:
    """A read-only array, mapped if the file is large.

    `dtype` and `shape` only fill in what the file leaves open.
    """
    return open_tensor(spec).read(dtype, None if shape is None else tuple(shape))
