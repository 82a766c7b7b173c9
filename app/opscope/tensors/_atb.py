"""Dumps of the Ascend Transformer Boost library: key=value lines, then the data."""

from pathlib import Path

from opscope.base import InputError, UnsupportedError
from opscope.tensors._cann_dump import layout_of_code
from opscope.tensors._dtypes import dtype_named
from opscope.tensors._stored import (
    Bytes,
    Members,
    StoredTensor,
    checked_shape,
    from_bytes,
)

MAGIC = b"$Version"
_MAX_HEADER_BYTES = 1 << 16

_ACL_DTYPES = {
    0: "float32",
    1: "float16",
    2: "int8",
    3: "int32",
    4: "uint8",
    6: "int16",
    7: "uint16",
    8: "uint32",
    9: "int64",
    10: "uint64",
    11: "float64",
    12: "bool",
    16: "complex64",
    17: "complex128",
    27: "bfloat16",
    29: "int4",
    30: "uint1",
    34: "hifloat8",
    35: "float8_e5m2",
    36: "float8_e4m3fn",
    37: "float8_e8m0fnu",
    38: "float6_e3m2fn",
    39: "float6_e2m3fn",
    40: "float4_e2m1fn",
    41: "float4_e1m2",
}


def read_atb(path: Path, data: Bytes) -> Members:
    fields, start = {}, 0
    for line in data[:_MAX_HEADER_BYTES].tobytes().split(b"\n"):
        start += len(line) + 1
        key, _, value = line.decode("latin-1").strip().partition("=")
        if key == "$End":
            break
        fields[key] = value
    else:
        raise InputError("cut short: its ATB header has no $End line", path)
    if "data" in fields:
        raise InputError(f"holds no data, but refers to {fields['data']}", path)
    try:
        code, layout = int(fields["dtype"]), int(fields.get("format", 2))
        sizes = [int(size) for size in fields["dims"].split(",") if size]
    except (KeyError, ValueError):
        raise InputError("its ATB header lacks a valid dtype or dims", path) from None
    if code not in _ACL_DTYPES:
        raise UnsupportedError(f"ACL dtype code {code} is not supported", path)
    dtype, shape = dtype_named(_ACL_DTYPES[code]), checked_shape(sizes, path)
    array = from_bytes(data[start:], dtype, shape, str(path))
    tensor = StoredTensor(str(path), array, dtype, shape, layout=layout_of_code(layout))
    return {"": lambda: tensor}
