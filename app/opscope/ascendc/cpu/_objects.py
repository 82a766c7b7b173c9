"""A kernel's object files: what each calls, and keeping two apart in one program."""

import re
from pathlib import Path

import numpy as np

_SECTION = np.dtype(
    {
        "names": ["type", "offset", "size", "link"],
        "formats": ["<u4", "<u8", "<u8", "<u4"],
        "offsets": [4, 24, 32, 40],
        "itemsize": 64,
    }
)
_SYMBOL = np.dtype([("name", "<u4"), ("_", "V2"), ("section", "<u2"), ("__", "V16")])
_SYMBOL_TABLE = 2


def runtime_calls(file: Path) -> set[str]:
    """The runtime's functions that it names, such as `Elementwise` and `cube::Mmad`."""
    found = re.findall(rb"\0_ZN7opscope(4cube)?(\d+)(\w+)", file.read_bytes())
    return {
        "cube::" * bool(scope) + name[: int(length)].decode()
        for scope, length, name in found
    }


def with_suffix(file: Path, suffix: str) -> bytes:
    """The object, with every name that it defines made longer.

    Both passes of a mixed kernel define the same functions, with other bodies.
    """
    data = bytearray(file.read_bytes())
    start = int.from_bytes(data[40:48], "little")
    first = np.frombuffer(data, _SECTION, 1, start)
    count = int.from_bytes(data[60:62], "little") or int(first["size"][0])
    sections = np.frombuffer(data, _SECTION, count, start)
    table = sections[sections["type"] == _SYMBOL_TABLE][0]
    symbols = np.frombuffer(data, _SYMBOL, table["size"] // 24, table["offset"])
    strings = sections[table["link"]]
    names = data[strings["offset"] : strings["offset"] + strings["size"]]
    for at in np.flatnonzero((symbols["section"] != 0) & (symbols["name"] != 0)):
        old, symbols["name"][at] = int(symbols["name"][at]), len(names)
        names += names[old : names.index(0, old)] + f"{suffix}\0".encode()
    strings["offset"], strings["size"] = len(data), len(names)
    return bytes(data + names)
