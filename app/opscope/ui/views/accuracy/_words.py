"""Numbers and the core's messages, as the panel words them."""

import functools
import math
import re
from collections.abc import Iterable

from opscope.accuracy import Tiling
from opscope.base import OpscopeError
from opscope.tensors import DType

# The core advises in terms of the command line.
_FLAGS = (
    (r"give (one|it) with --dtype", "choose its type"),
    (r"give --(\w+)-layout (\w+)", r"choose \2 as the layout"),
    (r"give --shape", "give the shape"),
    (r"choose a tensor with FILE:NAME", "choose one of its tensors"),
    (r" \(--third\)", ""),
    (r"--dtype", "the type"),
)


def sentence(text: str) -> str:
    for pattern, plain in _FLAGS:
        text = re.sub(pattern, plain, text)
    is_name = re.match(r"\w*[\d_]", text)  # such as float16
    return text if is_name else text[:1].upper() + text[1:]


def worth_reading(notes: Iterable[str]) -> list[str]:
    """Without those that only give a type and a shape, which captions show anyway."""
    return [f"{sentence(note)}." for note in notes if ": read as " not in note]


def trouble(error: OpscopeError) -> str:
    place = f"{error.path.name}: " if error.path else ""
    return place + sentence(error.message)


def digits_of(dtype: DType) -> int:
    """Enough to tell a value from its neighbours."""
    if not dtype.is_float:
        return 15
    return max(math.ceil(1 + (dtype.mantissa_bits + 1) * math.log10(2)), 4)


def exactly(value: float | complex, dtype: DType) -> str:
    if isinstance(value, int) or not dtype.is_float:
        return str(int(value.real))
    return briefly(value, digits_of(dtype))


def briefly(value: float | complex, digits: int = 3) -> str:
    if not isinstance(value, complex) and 10**digits <= abs(value) < 1e5:
        return f"{value:.0f}"
    return f"{value:.{digits}g}".replace("nan", "NaN").replace("inf", "Inf")


@functools.lru_cache(4096)  # the same cells are written in frame after frame
def fitted(value: float, characters: int, most: int) -> str:
    """As many digits as there is room for; nothing if not even one fits."""
    texts = (briefly(value + 0.0, n) for n in range(min(characters, most), 0, -1))
    short = (t.replace("e-0", "e-").replace("e+0", "e").replace("+", "") for t in texts)
    return next((text for text in short if len(text) <= characters), "")


def tiling_text(tiling: Tiling) -> str:
    parts = []
    if tiling.tile:
        parts.append(f"tiles of {' × '.join(map(str, tiling.tile))}")
    elif tiling.tile_edges:
        parts.append("tile boundaries")
    if tiling.cores:
        parts.append(f"{tiling.cores} core{'s' * (tiling.cores != 1)}")
    elif tiling.core_edges:
        parts.append("core boundaries")
    if tiling.block:
        parts.append(f"{tiling.block:,} elements per core")
    return ", ".join(parts) + (f" ({tiling.source})" if tiling.source else "")
