"""Reads ``data/socs.toml``, and finds a SoC by any of its names."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from opscope.base import InputError, read_text, resource_path


@dataclass(frozen=True)
class KernelBuild:
    """Where CANN's build of an Ascend C kernel differs between chips."""

    flags: str = "-O2 --cce-mask-opt --cce-long-call=true"
    sanitizer_flags: str = "--cce-enable-sanitizer -g +long-call +jump-expand=true"
    sanitizer_stubs: bool = True
    oom_flags: str = ""
    type_defines: Mapping[str, str] = field(default_factory=dict)  # by kernel type
    mix_parameters: str = ""  # come first in the entry function of a mix binary
    last_parameters: str = ""
    core_type: str = ""  # in the kernel's JSON, whatever the kernel's type


@dataclass(frozen=True)
class Soc:
    """One chip. What is not known about it is None or empty."""

    name: str
    short_name: str
    family: str
    cube_cores: int | None  # AI cores, where a core has both kinds of unit
    vector_cores: int | None
    memory: Mapping[str, int] = field(hash=False)  # bytes of UB, L1, L0A, L0B and L0C
    build: KernelBuild = field(hash=False)
    archs: Sequence[str] = ()  # --cce-aicore-arch values, the cube core's first
    npu_arch: int | None = None
    cce_aicore: int | None = None
    pass_macros: Sequence[Sequence[str]] = ((),)
    # What the build makes of KERNEL_TASK_TYPE and its kin.
    type_macros: Literal["taken", "ignored", "refused"] = "refused"
    super_kernel: bool = False
    arch_folders: Sequence[str] = ()  # of op_kernel, with code for it alone
    apt_kernels: bool = False  # whether <op>_apt.cpp is its entry file
    common: bool = False  # whether to compare keys on it, if an operator names no SoC
    ir_reader: str = ""  # the *-opt for its stages, if bishengir-compile targets it
    simulated: bool = False  # whether the simulator of IR stages models it
    ordered_pipes: Sequence[str] = ("S", "M")  # that need no barrier against themselves
    simt: bool = False  # whether its vector cores also run threads
    # What a block's cube core and its vector cores can write for one another.
    coupled_memories: Sequence[str] = ()
    # Bytes that Ascend C's libraries keep: of the workspace, and of UB and of L1. An
    # operator runs on the CPU only where the first is known.
    system_workspace: int = 0
    reserved_bytes: int = 0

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


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _chips(short_name: str, row: Mapping[str, Any]) -> Iterator[Soc]:
    for group in row["chips"]:
        facts = _TABLE["family"][row["family"]] | row | group
        cube, vector = facts.get("cores", (None, None))
        facts["memory"] = {n: kib << 10 for n, kib in facts.get("memory", {}).items()}
        facts["build"] = KernelBuild(**facts.get("build", {}))
        known = {key: _frozen(facts[key]) for key in facts.keys() - _NOT_FIELDS}
        for name in group["names"].split():
            yield Soc(
                group.get("prefix", "") + name,
                short_name,
                cube_cores=cube,
                vector_cores=vector,
                **known,
            )


_NOT_FIELDS = {"default", "former_names", "chips", "cores", "prefix", "names"}
_TABLE = tomllib.loads(read_text(resource_path("data", "socs.toml")))
_ROWS = _TABLE["soc"]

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


def socs_named_in(text: str) -> Iterator[Soc]:
    """The chips that IR or a log names. A newer one counts as its series' default."""
    for name in dict.fromkeys(re.findall(r"Ascend[0-9][\w-]*", text)):
        series = [short for short in _BY_SHORT_NAME if name.lower().startswith(short)]
        if soc := _BY_SHORT_NAME.get(name.lower()) or _BY_NAME.get(name.lower()):
            yield soc
        elif series:
            yield _BY_SHORT_NAME[max(series, key=len)]
