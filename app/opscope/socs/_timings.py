"""Reads ``data/timings.toml``."""

import functools
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opscope.base import read_text, resource_path


@dataclass(frozen=True, eq=False)
class Timings:
    """The figures of the chip `name`; the file says what each is."""

    name: str
    socs: Sequence[str]
    gigahertz: float
    global_bytes: float
    program_start: float
    scalar: float
    vector_barrier: float
    cube_start: float
    cube_products: Mapping[str, float]
    copies: Mapping[str, Sequence[float]]
    vector: Mapping[str, float]

    def microseconds(self, cycles: float) -> float:
        return float(cycles) / self.gigahertz / 1000


@functools.cache
def timing_tables() -> tuple[Timings, ...]:
    tables = tomllib.loads(read_text(resource_path("data", "timings.toml")))
    for row in tables.values():
        listed = row["vector"].items()
        row["vector"] = {op: float(n) for n, names in listed for op in names.split()}
    return tuple(Timings(name, **row) for name, row in tables.items())
