"""What else may be known about a result, besides the golden."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from opscope.tensors import Array

Edges = Mapping[int | None, tuple[int, ...]]

# Tiling structs have no fixed vocabulary. These are the usual names, in lower case
# and without underscores, most telling first.
_CORE_FIELDS = r"(?:used|need|real|actual)cores?(?:num|cnt|count)?|blockdim|numblocks"
_ALL_CORE_FIELDS = r"(?:ai[cv])?core(?:num|cnt|count)|cores|blocknum"
_TILE_FIELDS = r"tile(?:length|len|size|datanum|elements|elems)?|ub(?:factor|former)"
_BLOCK_FIELDS = r"block(?:length|len|former)|(?:elements?|elems|num|length)percore"


@dataclass(frozen=True)
class Tiling:
    """How a kernel splits its output.

    `tile` gives sizes along the last axes; a single size may also be a run of the
    flat tensor. `block` is the number of elements per core. Where the real boundaries
    are known, the edges list each piece's first index by axis; the axis None stands
    for flat offsets.
    """

    tile: tuple[int, ...] = ()
    cores: int | None = None
    block: int | None = None
    tile_edges: Edges = field(default_factory=dict)
    core_edges: Edges = field(default_factory=dict)
    source: str = ""

    @classmethod
    def from_fields(cls, fields: Mapping[str, object], source: str = "") -> "Tiling":
        """From decoded tiling data, going by the names of its fields."""
        values = {
            name.rpartition(".")[2].replace("_", "").lower(): value
            for name, value in fields.items()
            if isinstance(value, int) and value > 0
        }

        def find(*patterns: str) -> int | None:
            found = (
                v for p in patterns for n, v in values.items() if re.fullmatch(p, n)
            )
            return next(found, None)

        rows, columns = find("basem|tilem"), find("basen|tilen")
        length = find(_TILE_FIELDS)
        tile = (rows, columns) if rows and columns else (length,) if length else ()
        cores = find(_CORE_FIELDS, _ALL_CORE_FIELDS)
        return cls(tile, cores, find(_BLOCK_FIELDS), source=source)

    def tile_along(self, axis: int | None, rank: int) -> int | None:
        if axis is None:
            return self.tile[0] if len(self.tile) == 1 else None
        return self.tile[axis - rank] if rank - axis <= len(self.tile) else None


@dataclass(frozen=True, eq=False)
class Context:
    """Every array but `inputs` has the golden's shape, or broadcasts to it if noted.

    With `noise`, the default standard judges against `exact` (else the golden) and
    estimates nothing. Named standards and a given rtol or atol ignore the last two.
    """

    tiling: Tiling | None = None
    inputs: tuple[Array, ...] = ()
    previous: Array | None = None  # what the output buffer held before the run
    second_run: Array | None = None
    third: Array | None = None  # another device's output, for three-way standards
    exact: Array | None = None  # the golden, computed in float64
    resolution: float = 0.0  # the step of values that were read from printed text
    notes: tuple[str, ...] = ()  # on how the tensors were read
    noise: Array | None = None  # a correct program's standard deviation; broadcasts
    allowance: Array | None = None  # further absolute error allowed; broadcasts
