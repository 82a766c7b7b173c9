"""Reads ``data/socs.toml``, and finds a SoC by any of its names."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from opscope.base import InputError, read_text, resource_path


@dataclass(frozen=True)
class Soc:
    """One chip. What is not known about it is None or empty."""

    name: str
    short_name: str
    family: str
    archs: tuple[str, ...]
    npu_arch: int | None
    cce_aicore: int | None
    pass_macros: tuple[tuple[str, ...], ...]
    cube_cores: int | None  # AI cores, where a core has both kinds of unit
    vector_cores: int | None

    @property
    def unique_name(self) -> str:
        """A name for which `find_soc` gives this chip, even the old Ascend910B."""
        shadowed = self.name.lower() in _ROWS.keys() - {self.short_name}
        return f"{self.short_name}/{self.name}" if shadowed else self.name

    @property
    def split(self) -> bool:
        """Whether cube and vector cores are separate, and compiled for in turn."""
        return len(self.pass_macros) > 1

    def macros(self) -> tuple[dict[str, str], ...]:
        """What the compiler predefines in each pass: cube then vector, if `split`."""
        numbers = {"__NPU_ARCH__": self.npu_arch, "__CCE_AICORE__": self.cce_aicore}
        common = {name: str(value) for name, value in numbers.items() if value}
        return tuple(common | dict.fromkeys(names, "1") for names in self.pass_macros)


def _chips(short_name: str, row: Mapping[str, Any]) -> Iterator[Soc]:
    for group in row["chips"]:
        cube, vector = group.get("cores", (None, None))
        for name in group["names"].split():
            yield Soc(
                name=group.get("prefix", "") + name,
                short_name=short_name,
                family=row["family"],
                archs=tuple(row.get("archs", ())),
                npu_arch=row.get("npu_arch"),
                cce_aicore=row.get("cce_aicore"),
                pass_macros=tuple(map(tuple, row.get("macros", [[]]))),
                cube_cores=cube,
                vector_cores=vector,
            )


_ROWS = tomllib.loads(read_text(resource_path("data", "socs.toml")))

SOCS = tuple(soc for short, row in _ROWS.items() for soc in _chips(short, row))
_BY_NAME = {name.lower(): soc for soc in SOCS for name in (soc.name, soc.unique_name)}
SHORT_SOCS: Mapping[str, Soc] = {
    short: _BY_NAME[row["default"].lower()] for short, row in _ROWS.items()
}
DEFAULT_SOC = SHORT_SOCS["ascend910b"]
_BY_SHORT_NAME = {
    name: SHORT_SOCS[short]
    for short, row in _ROWS.items()
    for name in (short, *row.get("former_names", ()))
}


def find_soc(name: str, *, full_only: bool = False) -> Soc:
    """Look up a full or a short name, in any case; a short one gives its default chip.

    ``ascend910b`` is both: the short name of Ascend910B1 and its kin, and the full
    name of an older chip. People mean the former. CANN's tables of full names mean
    the latter, and so does `full_only`.
    """
    known = _BY_NAME if full_only else _BY_NAME | _BY_SHORT_NAME
    if soc := known.get(name.lower()):
        return soc
    close = difflib.get_close_matches(name.lower(), known, 3)
    names = ", ".join(known[n].name if n in _BY_NAME else n for n in close)
    advice = f"the nearest are {names}" if close else f"use {', '.join(SHORT_SOCS)}"
    raise InputError(f"unknown SoC {name!r}; {advice}")
