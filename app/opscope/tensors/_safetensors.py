"""safetensors. The library would copy the data, and has no NumPy bf16 or fp8."""

import functools
import json
from pathlib import Path
from typing import Any

from opscope.base import InputError, UnsupportedError
from opscope.tensors._dtypes import find_dtype
from opscope.tensors._stored import (
    Bytes,
    Members,
    StoredTensor,
    checked_shape,
    from_bytes,
    length_prefixed,
    source_name,
)


def read_safetensors(path: Path, data: Bytes) -> Members:
    header, payloads = length_prefixed(data, path)
    try:
        entries = json.loads(header).items()
    except (ValueError, AttributeError, RecursionError):
        raise InputError("its safetensors header is not a JSON object", path) from None
    return {
        name: functools.partial(_tensor, entry, payloads, source_name(path, name))
        for name, entry in entries
        if name != "__metadata__"
    }


def _tensor(entry: Any, payloads: Bytes, source: str) -> StoredTensor:
    try:
        dtype = find_dtype(entry["dtype"])
        shape = checked_shape(entry["shape"], source)
        start, end = entry["data_offsets"]
        payload = payloads[start:end]
        if not 0 <= start <= end:
            raise ValueError
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError("its header entry is damaged", source) from None
    if dtype is None:
        raise UnsupportedError(f"dtype {entry['dtype']} is not supported", source)
    return StoredTensor(source, from_bytes(payload, dtype, shape, source), dtype, shape)
