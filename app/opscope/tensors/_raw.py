"""Raw .bin files, described at most by their names."""

import json
import math
import re
from pathlib import Path

from opscope.base import InputError, read_text, write_atomically
from opscope.tensors._dtypes import Array, DType, find_dtype
from opscope.tensors._layouts import LAYOUTS, Shape
from opscope.tensors._stored import Bytes, Members, StoredTensor
from opscope.tensors._values import pack, packed_size

# msaccucmp: <dump>.<input|output>.<i>.<d0_d1_..>.<dtype>.<format>.bin
_EXPORT = re.compile(r"\.(?:input|output)\.\d+\.([\d_]*)\.(\w+)\.(\w+)\.bin$", re.ASCII)
# show_kernel_debug_data, which lists each index's dtype in index_dtype.json
_DEBUG_DATA = re.compile(r"_index_(\d+)_loop_\d+\.bin$")
_DIMENSIONS = re.compile(r"(?<![a-z\d])(\d+(?:x\d+)+)(?!\d)", re.ASCII)


def read_raw(path: Path, data: Bytes) -> Members:
    layout, shape = "", None
    if (export := _EXPORT.search(path.name)) and (dtype := find_dtype(export[2])):
        shape = tuple(int(size) for size in export[1].split("_") if size)
        layout = export[3]
    else:
        dtype = _listed_dtype(path) or dtype_in_name(path.stem)
        shape = _shape_in_name(path.stem, data.size, dtype)
        layout = next((n for n in LAYOUTS if n in path.stem.upper()), "")
    tensor = StoredTensor(str(path), data, dtype, shape, raw=True, layout=layout)
    return {"": lambda: tensor}


def dtype_in_name(name: str) -> DType | None:
    """The dtype that a name such as ``out_bf16`` states, if it states just one."""
    words = re.split(r"[^a-z\d]+|(?<=\d)x(?=[a-z])", name.lower())
    found = set()
    while words:
        length = next((n for n in (3, 2) if find_dtype("_".join(words[:n]))), 1)
        word, words = "_".join(words[:length]), words[length:]
        # "index", "long", "i1" and "f4" are more often plain parts of a name.
        if word == "bool" or (len(word) > 2 and not word.isalpha()):
            found.add(find_dtype(word))
    found.discard(None)
    return found.pop() if len(found) == 1 else None


def _shape_in_name(name: str, size: int, dtype: DType | None) -> Shape | None:
    """``32x64``, if the file has that size: it may as well be a matmul's MxKxN."""
    if not (match := _DIMENSIONS.search(name.lower())):
        return None
    shape = tuple(map(int, match[1].split("x")))
    count = math.prod(shape)
    sizes = [packed_size(count, dtype)] if dtype else [count * n for n in (1, 2, 4, 8)]
    return shape if size in sizes else None


def _listed_dtype(path: Path) -> DType | None:
    if not (match := _DEBUG_DATA.search(path.name)):
        return None
    for folder in path.absolute().parents[:2]:
        if (listing := folder / "index_dtype.json").is_file():
            try:
                return find_dtype(json.loads(read_text(listing)).get(match[1], ""))
            except (ValueError, AttributeError):
                raise InputError("not a JSON table of dtypes", listing) from None
    return None


def save_raw(path: Path, array: Array) -> None:
    """Little-endian and in C order, with elements under a byte packed."""
    write_atomically(path, pack(array).data)
