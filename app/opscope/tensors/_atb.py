"""Dumps of the Ascend Transformer Boost library: key=value lines, then the data."""

import re
from itertools import dropwhile
from pathlib import Path

from opscope.base import InputError, UnsupportedError
from opscope.socs import DATA_TYPES
from opscope.tensors._cann_dump import layout_of_code
from opscope.tensors._dtypes import find_dtype
from opscope.tensors._stored import (
    Bytes,
    Members,
    StoredTensor,
    checked_shape,
    file_bytes,
    from_bytes,
)

MAGIC = b"$Version"
_MAX_HEADER_BYTES = 1 << 16

_DTYPES = {code: find_dtype(name) for name, code in DATA_TYPES.items()}
_OP_FOLDER = re.compile(r"\d+_[A-Za-z].*")
# A tensor that several ops share is saved once. The others name its op's ids and file.
_REFERENCE = re.compile(r"(\d+(?:_\d+)*)_((in|out)tensor\d+\.bin)")


def _header(path: Path, data: Bytes) -> tuple[dict[str, str], Bytes]:
    fields: dict[str, str] = {}
    start = 0
    for line in data[:_MAX_HEADER_BYTES].tobytes().split(b"\n"):
        start += len(line) + 1
        key, _, value = line.decode("latin-1").strip().partition("=")
        if key == "$End":
            return fields, data[start:]
        fields[key] = value
    raise InputError("cut short: its ATB header has no $End line", path)


def _shared_data(path: Path, reference: str) -> Bytes:
    if match := _REFERENCE.fullmatch(reference):
        above = path.absolute().parents[1:]
        root = next(dropwhile(lambda p: _OP_FOLDER.fullmatch(p.name), above), path)
        ops = "/".join(f"{number}_*" for number in match[1].split("_"))
        when = "before" if match[3] == "in" else "after"
        for file in root.glob(f"{ops}/{when}/{match[2]}"):
            return _header(file, file_bytes(file))[1]
    raise InputError(f"holds no data, but refers to {reference}", path)


def read_atb(path: Path, data: Bytes) -> Members:
    fields, data = _header(path, data)
    if "data" in fields:
        data = _shared_data(path, fields["data"])
    try:
        code, layout = int(fields["dtype"]), int(fields.get("format", 2))
        sizes = [int(size) for size in fields["dims"].split(",") if size]
    except (KeyError, ValueError):
        raise InputError("its ATB header lacks a valid dtype or dims", path) from None
    if not (dtype := _DTYPES.get(code)):
        raise UnsupportedError(f"ACL dtype code {code} is not supported", path)
    shape = checked_shape(sizes, path)
    array = from_bytes(data, dtype, shape, str(path))
    tensor = StoredTensor(str(path), array, dtype, shape, layout=layout_of_code(layout))
    return {"": lambda: tensor}
