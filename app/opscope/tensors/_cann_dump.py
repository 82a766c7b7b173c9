"""CANN's offline dumps: a length, a DumpData protobuf message, then the payloads."""

import functools
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from opscope.base import InputError, UnsupportedError
from opscope.socs import DUMP_DATA_TYPES, FORMATS
from opscope.tensors._dtypes import dtype_named, find_dtype
from opscope.tensors._stored import (
    Bytes,
    Members,
    StoredTensor,
    checked_shape,
    from_bytes,
    length_prefixed,
    source_name,
)
from opscope.tensors._values import packed_size

# <type>.<op>.<task>[.<stream>].<time>
NAME = re.compile(r".+\..+\.\d+\.\d+$")

_DTYPES = {code: find_dtype(name) for name, code in DUMP_DATA_TYPES.items()} | {
    # As the vendor's reader has them: bytes of no type, and a handle.
    DUMP_DATA_TYPES["DT_UNDEFINED"]: dtype_named("int8"),
    DUMP_DATA_TYPES["DT_RESOURCE"]: dtype_named("int64"),
}
_LAYOUTS = {code: name.removeprefix("FORMAT_") for name, code in FORMATS.items()}
# The fields that are read, as "type name number"; * marks a repeated one.
_TENSOR = ("int32 dtype 1", "int32 format 2", "Shape shape 3")
_MESSAGES = {
    "Shape": ("*int64 dim 1",),
    "Input": (*_TENSOR, "bytes data 4", "uint64 size 5", "Shape original_shape 6"),
    "Output": (*_TENSOR, "bytes data 5", "uint64 size 6", "Shape original_shape 7"),
    "Memory": ("bytes data 2", "uint64 size 3"),
    "DumpData": (
        "*Output output 3",
        "*Input input 4",
        "*Memory buffer 5",
        "*Memory workspace 8",
    ),
}
_PAYLOAD_ORDER = ("input", "output", "buffer", "workspace")
# The runtime rounds allocations up to 32 bytes and adds 32, and may dump them whole.
_MAX_ALIGNMENT_BYTES = 64


def layout_of_code(code: int) -> str:
    """The bits above the low byte hold a sub-format and C0."""
    return _LAYOUTS.get(code & 0xFF, f"format {code & 0xFF}")


@functools.cache
def _dump_data_class() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="dump.proto", syntax="proto3")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for kind, name, number in map(str.split, fields):
            field = message.field.add(name=name, number=int(number))
            field.label = field.LABEL_REPEATED if "*" in kind else field.LABEL_OPTIONAL
            kind = kind.lstrip("*")
            if kind in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("DumpData"))


def looks_like_dump(data: Bytes) -> bool:
    """By content, for CANN renames long names to digits: field 1 is a version."""
    return bool(re.match(rb"(?s)....\0\0\0\0\x0a\x03\d\.\d", data[:13].tobytes()))


def read_cann_dump(path: Path, data: Bytes) -> Members:
    from google.protobuf.message import DecodeError

    header, payloads = length_prefixed(data, path)
    try:
        dump = _dump_data_class().FromString(header)
    except DecodeError:
        raise InputError("its CANN dump header is damaged", path) from None
    members, start = {}, 0
    for group in _PAYLOAD_ORDER:
        for position, entry in enumerate(getattr(dump, group)):
            if entry.data:  # the first version of the format held the data inline
                payload = np.frombuffer(entry.data, np.uint8)
            else:
                payload = payloads[start : start + entry.size]
                start += entry.size
            name = f"{group}.{position}"
            source = source_name(path, name)
            members[name] = functools.partial(_tensor, entry, payload, source)
    if start > payloads.size:
        raise InputError(
            f"cut short: its header lists {start} bytes of data, "
            f"but there are {payloads.size}",
            path,
        )
    return members


def _tensor(entry: Any, payload: Bytes, source: str) -> StoredTensor:
    if not hasattr(entry, "dtype"):
        return StoredTensor(source, payload, None, None, raw=True)
    if not (dtype := _DTYPES.get(entry.dtype)):
        raise UnsupportedError(f"dump dtype {entry.dtype} is not supported", source)
    if entry.dtype == DUMP_DATA_TYPES["DT_UNDEFINED"]:  # its shape means nothing
        return StoredTensor(source, payload.view(dtype.numpy), dtype, payload.shape)
    shape = checked_shape(entry.shape.dim, source)
    needed = packed_size(math.prod(shape), dtype)
    if 0 < payload.size - needed < _MAX_ALIGNMENT_BYTES:
        payload = payload[:needed]
    return StoredTensor(
        source,
        from_bytes(payload, dtype, shape, source),
        dtype,
        shape,
        layout=layout_of_code(entry.format),
        logical_shape=checked_shape(entry.original_shape.dim, source) or None,
    )
